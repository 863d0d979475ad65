"""Plain text: sentences and questions, one or several to a line, with `---` between stories."""

import re
from collections.abc import Iterable

from memrt import limits
from memrt.errors import InputError
from memrt.text.display import quoted
from memrt.text.punctuation import is_question
from memrt.text.reader import Question, Reader
from memrt.text.sentences import SCANNER, Paragraph, check_length, has_words, tidy

_SEPARATOR = re.compile(r"-{3,}|[-–]*[—―][-–—―]*|-+–|–-+")  # word processors turn --- into dashes
_HEADING = re.compile(r"#{1,6}\s|```")
_RECORD = re.compile(r'\[?\s*\{\s*"')


def is_decoration(line: str) -> bool:
    """Whether a tidied line is a rule, a heading or a code fence, and so no part of any story."""
    return not has_words(line) or (_HEADING.match(line) is not None and not is_question(line))


class PlainReader(Reader):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.story: list[str] = []
        self.paragraph = Paragraph()
        self._asked = 0  # the story's length at its last question
        self._stored_at = 0  # the line of its last sentence
        self._after_question = False  # whether the held text shares its line with a question
        self._one_at = -1  # the last line that began with a bare 1

    def read(self, lines: list[str]) -> None:
        index = 0
        while index < len(lines):
            taken = 0 if self.paragraph.held else self.skim(lines, index)
            if not taken:
                self.line += 1
                self.read_line(lines[index])
            index += taken or 1

    def skim(self, lines: list[str], first: int) -> int:
        """Reads the simple lines from `first` on as `read_line` would, but faster. Returns their count."""
        index = first
        while True:
            if count := SCANNER.statements(lines, index, self.story, limits.STORY_SENTENCES) - index:
                self.skimmed(count)
                self.paragraph.punctuated = self.paragraph.punctuated or any(
                    "." in line for line in lines[index : index + count]
                )
                index += count
            if index == len(lines):
                break
            if lines[index] == "---":
                self.line += 1
                self.end_story()
            elif question := SCANNER.question(lines[index]):
                self.line += 1
                self.ask(*question)
            else:
                break
            index += 1
        return index - first

    def skimmed(self, count: int) -> None:
        self._stored_at = self.line = self.line + count
        check_length(self.story)

    def finish(self) -> None:
        self.end_story()
        super().finish()

    def read_line(self, whole_line: str) -> None:
        for line in map(tidy, whole_line.splitlines() or [""]):  # word processors have line ends of their own
            if not line:
                self.end_paragraph()
            elif _SEPARATOR.fullmatch(line):
                self.end_story()
            elif is_decoration(line) and not (self.paragraph.held and is_question(line)):
                self.end_paragraph()
                self.note(quoted(line), "is a heading or a rule, and was skipped; only --- ends a story")
            elif _RECORD.match(line):
                raise InputError("this is JSON, but the file does not start as JSON Lines; give one object a line")
            else:
                self.read_words(line)

    def read_words(self, line: str) -> None:
        """Reads a tidied line that holds part of a story."""
        if line.startswith(("1 ", "1\t", "1. ", "1) ")):
            self._one_at = self.line
        elif line.startswith("2") and self._one_at == self.line - 1:
            self.note(
                "the list",
                "does not start in the file's first two lines, so it is plain text: number 1 starts no story",
                self._one_at,
            )
        text, columns = split_columns(line)
        self.read_prose(text, columns[0] if columns else "")

    def read_prose(self, text: str, answer: str = "", support: tuple[int, ...] = ()) -> None:
        """Reads sentences and questions. An answer belongs to the last question."""
        if self.paragraph.held and not self.paragraph.continues(text):
            if self.paragraph.punctuated and not self._after_question:
                self.note(quoted(self.paragraph.held), "has no full stop, and was ended with its line", self._stored_at)
            self.release()
        asked = len(self.questions)
        self._keep(self.paragraph.read(text))
        self._after_question = len(self.questions) > asked
        if self.paragraph.held:
            self._stored_at = self.line
        if answer and self._after_question:
            self.questions[-1] = self.questions[-1]._replace(answer=answer, labelled=True, support=support)

    def _keep(self, sentences: Iterable[str]) -> None:
        for sentence in sentences:
            if is_question(sentence):
                self.ask(sentence)
            else:
                self.story.append(sentence)
                self._stored_at = self.line
                check_length(self.story)

    def ask(self, text: str, answer: str | None = None, support: tuple[int, ...] = ()) -> None:
        self._asked = len(self.story)
        self.questions.append(Question(text, self.story, self._asked, self.line, answer, answer is not None, support))

    def release(self) -> None:
        """Stores the unfinished end of the last line as a sentence."""
        for sentence in self.paragraph.release():
            if self._after_question:
                self.note(quoted(sentence), "was read as a sentence; put a tab before an answer", self._stored_at)
            self.story.append(sentence)
            check_length(self.story)

    def end_paragraph(self) -> None:
        self.release()
        self.paragraph.punctuated = False

    def end_story(self) -> None:
        self.end_paragraph()
        if len(self.story) > self._asked:
            remark = "ends a story, and no question follows it; a question ends in a question mark"
            self.note(quoted(self.story[-1]), remark, self._stored_at)
        self.story, self._asked = [], 0


def split_columns(line: str) -> tuple[str, list[str]]:
    """Splits a line at the first tab after its last question: the text, and the columns that are not empty."""
    cells = [cell for cell in map(str.strip, line.split("\t", 64)) if cell]
    for count in range(len(cells), 0, -1):
        if is_question(cells[count - 1]):
            return " ".join(cells[:count]), cells[count:]
    return line, []
