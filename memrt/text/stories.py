"""Reading a story file in any of its forms, as a stream of questions or story by story."""

from collections.abc import Callable, Iterator
from itertools import chain, groupby
from typing import NamedTuple

from memrt.errors import InputError
from memrt.files import StrPath
from memrt.text.display import quoted
from memrt.text.numbered import NUMBER, NumberedReader
from memrt.text.plain import PlainReader, is_decoration, split_columns
from memrt.text.punctuation import has_full_stop, is_question, split_line
from memrt.text.reader import Question, Reader
from memrt.text.sentences import tidy
from memrt.text.sources import name_of, read_lines

_PEEK = 10_000  # the most lines, and characters of a line, that are looked at to tell the form


class Story(NamedTuple):
    sentences: list[str]
    questions: list[Question]


def read_stories(path: StrPath) -> Iterator[Story]:
    """Yields the stories of a file that have questions."""
    for _, group in groupby(chain.from_iterable(read_questions(path)), key=lambda question: id(question.story)):
        questions = list(group)
        yield Story(questions[0].story, questions)


def read_questions(path: StrPath, progress: Callable[[int], None] | None = None) -> Iterator[list[Question]]:
    """Yields a file's questions in batches, each as soon as its lines have arrived. `-` is standard input.

    The questions above a faulty line are yielded before its InputError is raised.
    """
    blocks = read_lines(path, progress)
    reader, first = _choose_reader(name_of(path), blocks)
    asked = False
    for lines in chain([first], blocks):
        try:
            reader.read(lines)
        except InputError as error:
            if reader.questions:
                yield reader.take()
            raise type(error)(f"{reader.name}, line {reader.line}: {error}") from None
        if reader.questions:
            asked = True
            yield reader.take()
    if not asked:
        raise InputError(f"{reader.name} holds no question: add one that ends in a question mark")
    reader.finish()


def _choose_reader(name: str, blocks: Iterator[list[str]]) -> tuple[Reader, list[str]]:
    """Reads until the form is known. Returns its reader, and the lines that it has yet to read."""
    head: list[str] = []
    skipped = 0  # blank lines at the very top
    worded = 0  # lines that are neither blank nor decoration
    settled = False
    for lines in blocks:
        for index, line in enumerate(map(tidy, lines)):
            if (reader := _marked_reader(name, line)) and not _is_worksheet(head, line):
                for number, title in enumerate(map(tidy, head), skipped + 1):
                    if title:
                        reader.note(quoted(title), "was skipped as a title", number)
                reader.line = skipped + len(head)
                return reader, lines[index:]
            if not head and not line:
                skipped += 1
                continue
            head.append(lines[index])
            if not is_decoration(line):
                worded += 1
                settled = any(map(is_question, split_line(split_columns(line[:_PEEK])[0])))
            if worded == 2 or len(head) == _PEEK:
                head += lines[index + 1 :]
                settled = True
                break
        if settled:  # whoever typed a question wants its answer before typing a second line
            break
    reader = PlainReader(name)
    reader.line = skipped
    return reader, head


def _is_worksheet(head: list[str], line: str) -> bool:
    """Whether `line` numbers a question about the sentences above it, which are then no title."""
    return is_question(split_columns(line)[0]) and any(has_full_stop(above.strip()) for above in head)


def _marked_reader(name: str, line: str) -> Reader | None:
    if line.startswith("{"):
        from memrt.text.records import RecordReader  # only this form needs the json module

        return RecordReader(name)
    numbered = NUMBER.match(line)
    return NumberedReader(name) if numbered and int(numbered[1]) == 1 else None
