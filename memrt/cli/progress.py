"""A progress bar for long runs at a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from memrt.text.sources import STDIN

PATIENCE_SECONDS = 1.0


@contextmanager
def progress(files: list[str], wanted: bool = True) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with each count of bytes read. A short run never imports the bar."""
    if not wanted or not sys.stderr.isatty() or (STDIN in files and sys.stdin.isatty()):
        yield lambda size: None
        return
    due = time.monotonic() + PATIENCE_SECONDS
    done = 0
    update: Callable[[int], object] | None = None

    def advance(size: int) -> None:
        nonlocal done, update
        done += size
        if update:
            update(size)
        elif time.monotonic() >= due:
            update = stack.enter_context(_bar(files, done))

    with ExitStack() as stack:
        yield advance


@contextmanager
def _bar(files: list[str], done: int) -> Iterator[Callable[[int], object]]:
    from tqdm.contrib.logging import tqdm_logging_redirect  # keeps warnings clear of the bar

    sized = all(file != STDIN and Path(file).is_file() for file in files)
    total = sum(Path(file).stat().st_size for file in files) if sized else None
    with tqdm_logging_redirect(
        desc="answering", total=total, initial=done, unit="B", unit_scale=True, leave=False
    ) as bar:
        yield bar.update
