"""Write everyday stories with questions, in bAbI's numbered form."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from . import SPLITS, numbered, stories


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.everyday", description=__doc__)
    parser.add_argument("--stories", type=int, default=10, metavar="N", help="how many to write (default: 10)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--split", choices=SPLITS, default="train", help="held-out has wording that train never has")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    args = parser.parse_args()
    text = map(numbered, stories(args.stories, args.seed, args.split))
    if args.output is None:
        with suppress(BrokenPipeError):  # as into `head`
            sys.stdout.writelines(text)
        return
    try:
        with args.output.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(text)
    except OSError as error:
        parser.exit(1, f"cannot write {args.output}: {error.strerror}\n")


if __name__ == "__main__":
    main()
