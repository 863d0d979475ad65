"""Optional dependencies: the one place that imports onnxruntime, and the error for a missing extra."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from memrt.errors import MissingExtraError


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Turns a failed import in the block into an error that names the extra to install."""
    try:
        yield
    except MissingExtraError:
        raise
    except Exception as error:  # a broken install can raise anything while it loads
        cause = str(error).strip().partition("\n")[0]
        raise MissingExtraError(
            f"this needs memrt's '{extra}' extra ({cause}): run pip install \".[{extra}]\" in memrt's source folder"
        ) from error


def import_onnxruntime() -> ModuleType:
    """Imports onnxruntime with its telemetry off, unless the user has chosen otherwise."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    with needs("onnxruntime"):
        import onnxruntime

    return onnxruntime
