"""Writing files so that a failure leaves the earlier one whole, and naming what went wrong."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from memrt.errors import FileError, InputError, MemrtError, MissingFileError

StrPath: TypeAlias = str | os.PathLike[str]


@contextmanager
def explained(action: str, path: StrPath) -> Iterator[None]:
    """Turns an OSError in the block into "cannot <action> <path>: <cause>"."""
    try:
        yield
    except (MemrtError, BrokenPipeError):
        raise
    except FileNotFoundError as error:
        raise MissingFileError(f"cannot {action} {path}: no such file or folder; check the path") from error
    except OSError as error:
        raise FileError(f"cannot {action} {path}: {(error.strerror or str(error)).lower()}") from error


def _draft_of(target: Path) -> Path:
    return target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")


def _is_stream(path: StrPath) -> bool:
    return Path(path).is_char_device() or Path(path).is_fifo()


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Yields a file that takes the place of `path`, with its permissions, only if the block finishes."""
    with explained("write", path):
        if _is_stream(path):  # /dev/null or a pipe must be written to, not replaced
            with Path(path).open("wb") as file:
                yield file
            return
        target = Path(path).resolve()
        draft = _draft_of(target)
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def check_output(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Fails before long work starts if `path` cannot be written, or is one of that work's inputs."""
    with explained("write", path):
        target = Path(path).resolve()
        if target.is_dir():
            raise FileError(f"cannot write {path}: it is a folder; give a file name")
        if _is_stream(path):
            return
        if target.exists() and any(Path(source).exists() and target.samefile(source) for source in inputs):
            raise InputError(f"{path} is also an input, and would be overwritten: choose another output path")
        draft = _draft_of(target)
        draft.touch(exist_ok=False)
        draft.unlink()
