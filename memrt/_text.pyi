from collections.abc import Iterable
from typing import Any

class Scanner:
    def __init__(self, abbreviations: Iterable[str]) -> None: ...
    def split(self, text: str, most: int) -> list[str] | None:
        """The sentences of `text` if all are simple. Like the next two, it stops once there are more than `most`."""

    def statements(self, lines: list[str], index: int, story: list[str], most: int) -> int:
        """Adds to `story` the lines from `index` on that are simple and ask nothing. Returns the next line's index."""

    def numbered_statements(
        self, lines: list[str], index: int, story: list[str], most: int, number: int, starts: dict[int, int]
    ) -> int:
        """The same for lines that count on from `number`. `starts` gets each one's place in the story."""

    def question(
        self, line: str, number: int = 0, starts: dict[int, int] | None = None
    ) -> tuple[str, str | None, tuple[int, ...]] | None:
        """The text, answer and support of a line that is one simple question, with this number unless that is 0."""

def all_short(sentences: list[Any]) -> bool:
    """Whether all are strings, too short to be past a limit."""

def json_string(text: str | None) -> str: ...
def json_answer(question: str, answer: Any, most_evidence: int, more: str) -> str:
    """An answer as one line of JSON, with the members in `more` after its probability."""
