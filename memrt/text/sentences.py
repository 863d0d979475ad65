"""From lines of prose, notes or lists to sentences."""

import re
from collections.abc import Iterator

from memrt import limits
from memrt._text import Scanner
from memrt.errors import LimitError
from memrt.text.display import quoted
from memrt.text.punctuation import INVISIBLE, SHORT_FORMS, TITLES, has_full_stop, is_finished, is_question, split_line
from memrt.text.tokens import words

SCANNER = Scanner(TITLES | SHORT_FORMS)  # the short cut for text that needs none of the finer rules

_BULLET = r"[-*+–—]\s|-(?=[^\W\d])|[•◦‣⁃∙·▪▫■□●○►▶➢➤→✓✔☐☑・\uf0b7]|\[[ xX]\]\s"
_ORDINAL = r"\(?\d{1,9}[.)]\s|\(?[a-z]\)\s|[a-z]\.\s"
_LABEL = r"(?:Q|Question|Story) ?\d{0,9}:\s|Q\d{1,9}[.)]\s"
_LIST_MARKER = re.compile(rf"(?:(?:{_BULLET}|{_ORDINAL}|{_LABEL})\s*){{1,3}}")
_WORD = re.compile(r"[^\W_]")


def tidy(line: str) -> str:
    """A line without its indentation, or the ">" of a quoted passage."""
    return line.strip().strip(INVISIBLE).lstrip("> ").strip()


def has_words(text: str) -> bool:
    return _WORD.search(text) is not None


def check_size(sentence: str) -> None:
    """Raises LimitError for a sentence that no model would take."""
    if len(sentence) <= limits.SENTENCE_WORDS:
        return
    if len(sentence) > limits.SENTENCE_BYTES or len(sentence.encode(errors="replace")) > limits.SENTENCE_BYTES:
        raise LimitError(
            f"the sentence {quoted(sentence)} is over the limit of {limits.SENTENCE_BYTES:,} bytes; break it up"
        )
    words(sentence)  # the tokenizer refuses too many


def check_length(sentences: list[str]) -> None:
    """Raises LimitError for a story that no model would take."""
    if len(sentences) > limits.STORY_SENTENCES:
        raise LimitError(f"the story is over the limit of {limits.STORY_SENTENCES:,} sentences; break it up")


class Paragraph:
    """Joins sentences that were wrapped over lines, and keeps unpunctuated notes apart.

    A line's end ends a sentence, unless the next line starts in lower case and the paragraph has a full stop by the
    end of that line. So the unfinished end of a line is held back until the next line, or `close`, settles it.
    """

    def __init__(self) -> None:
        self.held = ""
        self.punctuated = False

    def continues(self, line: str) -> bool:
        """Whether a tidied line carries on the sentence that is held."""
        if not self.held or _LIST_MARKER.match(line):
            return False
        if self.held.endswith("."):  # "Dr." and then a name
            return True
        return line[:1].islower() and (self.punctuated or any(map(has_full_stop, split_line(line))))

    def read(self, line: str) -> Iterator[str]:
        """Yields the sentences that a tidied line completes."""
        begun = ""
        if self.continues(line):
            begun, self.held = self.held + " ", ""
        yield from self.release()
        if marker := _LIST_MARKER.match(line):
            line = line[marker.end() :]
        for piece in split_line(line):
            yield from self.release()
            check_size(begun + piece)
            sentence, begun = " ".join((begun + piece).split()), ""
            self.punctuated = self.punctuated or has_full_stop(sentence)
            if has_words(sentence) or is_question(sentence):
                self.held = sentence
        if is_finished(self.held):
            yield from self.release()

    def release(self) -> Iterator[str]:
        """Yields the held sentence, if there is one, as it stands."""
        held, self.held = self.held, ""
        if held:
            yield held

    def close(self) -> Iterator[str]:
        """Ends the paragraph."""
        self.punctuated = False
        return self.release()


def split_sentences(text: str) -> list[str]:
    """The sentences of a story given as one string, by the rules of plain text. A question is one more sentence."""
    if sentences := SCANNER.split(text):
        check_length(sentences)
        return sentences
    sentences = []
    paragraph = Paragraph()
    for line in map(tidy, [*text.splitlines(), ""]):
        for sentence in paragraph.read(line) if line else paragraph.close():
            sentences.append(sentence)
            check_length(sentences)
    return sentences
