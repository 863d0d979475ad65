from collections.abc import Callable, Iterable
from typing import Any

from memrt.text.plain import PlainReader
from memrt.text.records import RecordReader

def has_no_stop(line: str) -> bool:
    """True only if the line has no full stop of any script."""

class Scanner:
    def __init__(self, abbreviations: Iterable[str]) -> None: ...
    def split(self, text: str) -> list[str] | None:
        """The sentences of `text`, if all are simple."""

    def skim_text(self, reader: PlainReader, lines: list[str], first: int, numbered: bool) -> int:
        """Reads the simple lines from `first` on as the reader's `read_line` would. Returns their count."""

    def skim_records(
        self, reader: RecordReader, lines: list[str], first: int, decode: Callable[[str, int], tuple[Any, int]]
    ) -> int:
        """The same for JSON Lines. `decode` gives the value at an index, and its end."""
