"""What the three forms of story file share: the questions they yield, and how they report a line."""

from abc import ABC, abstractmethod
from collections import Counter
from typing import Any, NamedTuple

from memrt.text.display import counted, warn

_NOTES_OF_A_KIND = 3


class Question(NamedTuple):
    """A question, with its story and whatever else the file says about it."""

    text: str
    story: list[str]  # shared by the story's questions; it grows as the file is read
    seen: int  # how many of those sentences stand above this question
    line: int
    answer: str | None = None
    labelled: bool = False  # True with no answer means that abstaining is right
    support: tuple[int, ...] = ()  # indices into `story`, in the file's order
    id: Any = None


class Reader(ABC):
    """Takes a file's lines as they arrive, and collects its questions."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.line = 0  # the number of the line being read
        self.questions: list[Question] = []
        self._notes: Counter[str] = Counter()

    def read(self, lines: list[str]) -> None:
        """Reads the next lines. An InputError is about `self.line`."""
        index = self.skim(lines, 0)
        while index < len(lines):
            self.line += 1
            self.read_line(lines[index])
            index += 1 + self.skim(lines, index + 1)

    @abstractmethod
    def read_line(self, line: str) -> None:
        """Reads any line, by the full rules."""

    @abstractmethod
    def skim(self, lines: list[str], first: int) -> int:
        """Reads the simple lines from `first` on as `read_line` would, but faster. Returns their count."""

    def finish(self) -> None:
        """Reads the end of the file."""
        for remark, count in self._notes.items():
            if count > _NOTES_OF_A_KIND:
                warn(f"{self.name}: likewise on {counted(count - _NOTES_OF_A_KIND, 'more line')}: {remark}")

    def take(self) -> list[Question]:
        """Hands over the questions read since the last call."""
        questions, self.questions = self.questions, []
        return questions

    def note(self, subject: str, remark: str, line: int | None = None) -> None:
        """Says how doubtful input was read. The same remark is made a few times, and after that counted."""
        self._notes[remark] += 1
        if self._notes[remark] <= _NOTES_OF_A_KIND:
            warn(f"{self.name}, line {line or self.line}: {subject} {remark}")
