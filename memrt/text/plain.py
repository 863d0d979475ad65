"""Plain text: sentences and questions, one or several to a line, with `---` between stories."""

import re
from collections.abc import Iterable

from memrt._text import has_no_stop
from memrt.errors import InputError
from memrt.text.display import quoted
from memrt.text.punctuation import QUESTION_MARKS, has_full_stop, is_question, split_line
from memrt.text.reader import Question, Reader
from memrt.text.sentences import SCANNER, Paragraph, check_length, check_size, has_words, tidy

_SEPARATOR = re.compile(r"-{3,}|[-–]*[—―][-–—―]*|-+–|–-+")  # word processors turn --- into dashes
_HEADING = re.compile(r"#{1,6}\s|```")
_RECORD = re.compile(r'\[?\s*\{\s*"')
_ANSWER_LABEL = re.compile(r"(?i:a|answer):\s")
_SPACED_ANSWER = re.compile(rf"[{QUESTION_MARKS}](?P<gap> +)(?P<answer>\w[\w,' -]*)$")  # its tab became spaces
_TAIL = 200  # characters searched for such an answer


def is_decoration(line: str) -> bool:
    """Whether a tidied line is a rule, a heading or a code fence, and so no part of any story."""
    return not has_words(line) or (_HEADING.match(line) is not None and not is_question(line))


class PlainReader(Reader):
    NUMBERED = False

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.story: list[str] = []
        self.paragraph = Paragraph()
        self.asked = 0  # the story's length at its last question
        self.stored_at = 0  # the line of its last sentence
        self._after_question = False  # whether the held text shares its line with a question
        self._one_at = -1  # the last line that began with number 1

    def skim(self, lines: list[str], first: int) -> int:
        if held := self.paragraph.held:
            if (
                self.paragraph.punctuated
                or first == len(lines)
                or not (has_no_stop(held) and has_no_stop(lines[first]))
            ):
                return 0
            self.release()  # unpunctuated notes: nothing can carry it on
        count = SCANNER.skim_text(self, lines, first, self.NUMBERED)
        check_length(self.story)
        return count

    def finish(self) -> None:
        self.end_story()
        super().finish()

    def read_line(self, line: str) -> None:
        for part in line.splitlines() or [""]:  # word processors have line ends of their own
            line = tidy(part)
            if not line:
                self.end_paragraph()
            elif _SEPARATOR.fullmatch(line):
                self.end_story()
            elif is_decoration(line):
                self.end_paragraph()
                self.note(quoted(line), "is a heading or a rule, and was skipped; only --- ends a story")
            elif _RECORD.match(line):
                raise InputError("this is JSON, but the file does not start as JSON Lines; give one object a line")
            elif _ANSWER_LABEL.match(line) and len(self.story) == self.asked > 0 and not self.paragraph.held:
                self.note(quoted(line), "was skipped; an answer goes on its question's line, after a tab")
            else:
                self.read_words(line)

    def read_words(self, line: str) -> None:
        """Reads a tidied line that holds part of a story."""
        if line.startswith(("1 ", "1\t", "1. ", "1) ")) and not is_question(line):
            self._one_at = self.line
        elif line.startswith("2") and self._one_at == self.line - 1:
            remark = "does not start in the file's first two lines, so it is plain text: number 1 starts no story"
            self.note("the list", remark, self._one_at)
        text, columns = split_columns(line)
        if len(columns) > 1:
            self.note(quoted(" ".join(columns[1:])), "follows the answer, and was skipped")
        elif not columns and (spaced := _SPACED_ANSWER.search(line[-_TAIL:])):
            answer = spaced["answer"]
            if len(spaced["gap"]) > 2 or (answer.islower() and " " not in answer and not line.islower()):
                self.note(quoted(answer), "was read as an answer, though no tab stands before it")
                text, columns = line.removesuffix(answer).rstrip(), [answer]
        self.read_prose(text, columns[0] if columns else "")

    def read_prose(self, text: str, answer: str = "", support: tuple[int, ...] = ()) -> None:
        """Reads sentences and questions. An answer belongs to the last question."""
        if self.paragraph.held:
            self._settle_held(text)
        asked = len(self.questions)
        self._keep(self.paragraph.read(text))
        self._after_question = len(self.questions) > asked
        if self.paragraph.held:
            self.stored_at = self.line
        if answer and self._after_question:
            check_size(answer)
            self.questions[-1] = self.questions[-1]._replace(answer=answer, labelled=True, support=support)

    def _settle_held(self, text: str) -> None:
        """Ends the last line's unfinished sentence unless `text` carries it on, and says so where that is in doubt."""
        held = self.paragraph.held
        if not self.paragraph.continues(text):
            if not self._after_question and (self.paragraph.punctuated or any(map(has_full_stop, split_line(text)))):
                self.note(quoted(held), "has no full stop, and was ended with its line", self.stored_at)
            self.release()
        elif text[:1].islower() and (held[0].islower() or is_question(next(split_line(text)))):
            self.note(quoted(held), "has no full stop, and was joined to the next line", self.stored_at)

    def _keep(self, sentences: Iterable[str]) -> None:
        for sentence in sentences:
            if is_question(sentence):
                self.asked = len(self.story)
                self.questions.append(Question(sentence, self.story, self.asked, self.line))
            else:
                self.story.append(sentence)
                self.stored_at = self.line
                check_length(self.story)

    def release(self) -> None:
        """Stores the unfinished end of the last line as a sentence."""
        for sentence in self.paragraph.release():
            if self._after_question:
                self.note(quoted(sentence), "was read as a sentence; put a tab before an answer", self.stored_at)
            self.story.append(sentence)
            check_length(self.story)

    def end_paragraph(self) -> None:
        self.release()
        self.paragraph.punctuated = False

    def end_story(self) -> None:
        self.end_paragraph()
        if len(self.story) > self.asked:
            remark = "ends a story, and no question follows it; a question ends in a question mark"
            self.note(quoted(self.story[-1]), remark, self.stored_at)
        self.story, self.asked = [], 0


def split_columns(line: str) -> tuple[str, list[str]]:
    """Splits a line at the first tab after its last question: the text, and the columns that are not empty."""
    cells = [cell for cell in map(str.strip, line.split("\t", 64)) if cell]
    for count in range(len(cells), 0, -1):
        if is_question(cells[count - 1]):
            return " ".join(cells[:count]), cells[count:]
    return line, []
