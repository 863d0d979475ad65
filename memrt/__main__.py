"""`python -m memrt`."""

import sys

from memrt.cli import main

sys.exit(main())
