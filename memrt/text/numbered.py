"""The numbered form of bAbI: `N sentence`, or `N question?` with an answer and supporting numbers."""

import re

from memrt.text.display import quoted
from memrt.text.plain import PlainReader, split_columns
from memrt.text.punctuation import CLOSERS, QUESTION_MARKS, is_finished
from memrt.text.sentences import check_size

NUMBER = re.compile(r"\(?(\d{1,9})(?:[.):．）、](?!\d)|(?=\s)|$)\s*")
_MARK = re.compile(rf"[{QUESTION_MARKS}]!*([{re.escape(CLOSERS)}]*)")
_SUPPORT = re.compile(r"\d[\d,; ]*")


class NumberedReader(PlainReader):
    """A line without a number is read as plain text, so wrapped lines and a question below a list both work."""

    NUMBERED = True

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.number = 0
        self.starts: dict[int, int] = {}  # for each numbered sentence, its index in the story

    def end_story(self) -> None:
        super().end_story()
        self.number, self.starts = 0, {}

    def read_words(self, line: str) -> None:
        if numbered := NUMBER.match(line):
            self._count(int(numbered[1]))
            line = line[numbered.end() :]
        elif not self.paragraph.continues(line) and not _last_mark(line):
            self.note(quoted(line), "has no number, and was read as part of the story above it")
        text, columns = split_columns(line)
        if not columns:
            text, columns = self._split_at_spaces(line)
        start = len(self.story)
        if columns:
            check_size(" ".join(columns))
            answer, support = columns[0], self._support(columns[1:])
            if len(columns) == 1 and "\t\t" in line and _SUPPORT.fullmatch(answer):  # the answer's column is empty
                answer = ""
            self.read_prose(text, answer, support)
        else:
            self.read_prose(text)
        if numbered and len(self.story) + bool(self.paragraph.held) > start:
            self.starts[self.number] = start
        self.paragraph.punctuated = True  # numbers end sentences here, so a line in lower case is a wrapped one

    def _count(self, number: int) -> None:
        self.end_paragraph()
        if number == 1:
            self.end_story()
        elif number != self.number + 1:
            self.note(f"number {number}, after {self.number},", "is out of order; only number 1 starts a story")
        self.number = number

    def _split_at_spaces(self, line: str) -> tuple[str, list[str]]:
        """Finds the columns of a question that lacks either its tabs or its question mark."""
        question = _last_mark(line)
        if not question:
            cells = [cell.strip() for cell in line.split("\t", 2)]
            if len(cells) == 3 and cells[1] and _SUPPORT.fullmatch(cells[2]):
                return cells[0].rstrip(".") + "?", cells[1:]
            if len(cells) > 1:
                self.note(quoted(line), "has a tab but no question mark, and was read as a sentence")
            return line, []
        rest = line[question.end() :].strip()
        if not rest or (is_finished(rest) and (question[1] or (" " in rest and not rest[0].islower()))):
            return line, []  # '"Why?" she asked.' and "Why? Ann left." are prose
        check_size(rest)
        columns = re.split(r"\s{2,}|\t", rest)
        if len(columns) > 1:
            return line[: question.end()], columns
        words = rest.split()
        length = len(words)
        while length > 1 and self._may_be_support(words[length - 1]):
            length -= 1
        return line[: question.end()], [" ".join(words[:length]), *words[length:]]

    def _may_be_support(self, word: str) -> bool:
        """The 2 of "garden 2" may be a line above; the 101 of "room 101" is not."""
        return _SUPPORT.fullmatch(word) is not None and all(number < self.number for number in _numbers(word))

    def _support(self, columns: list[str]) -> tuple[int, ...]:
        text = " ".join(columns)
        numbers = _numbers(text)
        support = tuple(self.starts[number] for number in numbers if number in self.starts)
        if len(support) < len(numbers) or any(map(str.isalpha, text)):
            self.note(f"the support {quoted(text)}", "has more than numbers of sentences above it; those alone count")
        return support


def _last_mark(line: str) -> re.Match[str] | None:
    """The line's last question mark, with the marks that close it."""
    return _MARK.match(line, max(0, *map(line.rfind, QUESTION_MARKS)))


def _numbers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,9}", text)]
