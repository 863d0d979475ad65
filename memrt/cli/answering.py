"""From story files to a stream of answers: what `infer` and `eval` share."""

from collections.abc import Callable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import TypeAlias

from memrt.errors import LimitError
from memrt.runtime import Answer, Memory, Model
from memrt.text import Question, read_questions
from memrt.text.display import counted, warn
from memrt.text.sources import name_of
from memrt.text.tokens import words

Batch: TypeAlias = tuple[list[Question], list[Answer]]

EVIDENCE = 5  # sentences a hop
_BATCH_SENTENCES = 1 << 16
_LONG_STORY = 256
_WORD_WARNINGS = 10
_WORDS_NAMED = 20


def is_miss(question: Question, answer: Answer) -> bool:
    """Whether the file gives another answer, as the tokenizer sees them."""
    expected, given = question.answer, answer.text
    if expected == given or not question.labelled:
        return False
    return expected is None or given is None or words(expected) != words(given)


class Answerer:
    """Answers files batch by batch, holding one story at a time."""

    def __init__(self, model: Model, progress: Callable[[int], None], top: int = 1, evidence: int = EVIDENCE) -> None:
        self._model, self._progress, self._top, self._evidence = model, progress, top, evidence
        self._story: list[str] | None = None
        self._memory: Memory | None = None  # of that story

    def answer(self, path: str) -> Iterator[Batch]:
        caveats = Caveats(name_of(path))
        for questions in read_questions(path, self._progress):
            for batch in self._batches(name_of(path), questions):
                yield batch
                caveats.look_at(*batch)
        caveats.sum_up()
        self._story = self._memory = None

    def _batches(self, name: str, questions: list[Question]) -> Iterator[Batch]:
        size = max(1, _BATCH_SENTENCES // max(1, *map(attrgetter("seen"), questions)))
        for start in range(0, len(questions), size):
            part = questions[start : start + size]
            try:
                answers = self._ask(part)
            except LimitError as error:
                self._story = self._memory = None
                if len(part) == 1:
                    raise LimitError(f"{name}, line {part[0].line}: in this question or its story, {error}") from None
                for question in part:  # to find the one at fault
                    yield from self._batches(name, [question])
            else:
                yield part, answers

    def _ask(self, questions: list[Question]) -> list[Answer]:
        answers: list[Answer] = []
        for long, run in groupby(questions, key=lambda question: question.seen > _LONG_STORY):
            if long:
                answers += map(self._ask_memory, run)
            else:
                pairs = [(question.story[: question.seen], question.text) for question in run]
                answers += self._model.ask_many(pairs, top=self._top, evidence=self._evidence)
        return answers

    def _ask_memory(self, question: Question) -> Answer:
        """Encodes each sentence of a long story once, however many batches its questions span."""
        if question.story is not self._story or self._memory is None:
            self._story, self._memory = question.story, self._model.memory(self._model.capacity)
        self._memory.extend(question.story[self._memory.next_key : question.seen])
        return self._memory.ask(question.text, top=self._top, evidence=self._evidence)


def unknown_words(unknown: list[str]) -> str:
    more = f" and {len(unknown) - _WORDS_NAMED:,} more" if len(unknown) > _WORDS_NAMED else ""
    return f"unknown {'word' if len(unknown) == 1 else 'words'}: {', '.join(unknown[:_WORDS_NAMED])}{more}"


def dropped_sentences(count: int) -> str:
    return f"the model's memory is full, so it dropped the oldest {counted(count, 'sentence')}"


class Caveats:
    """Warns of what a model could not read in one file, without repeating itself."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._named: set[str] = set()
        self._warnings = self._with_unknown = self._with_dropped = self._most_dropped = 0

    def look_at(self, questions: list[Question], answers: list[Answer]) -> None:
        for question, answer in zip(questions, answers, strict=True):
            if answer.unknown_words:
                self._with_unknown += 1
                if self._warnings < _WORD_WARNINGS and not self._named.issuperset(answer.unknown_words):
                    new = [word for word in answer.unknown_words if word not in self._named]
                    self._named.update(new)
                    self._warnings += 1
                    warn(f"{self._name}, line {question.line}: {unknown_words(new)}")
            if answer.dropped_sentences:
                if not self._with_dropped:
                    warn(f"{self._name}, line {question.line}: {dropped_sentences(answer.dropped_sentences)}")
                self._with_dropped += 1
                self._most_dropped = max(self._most_dropped, answer.dropped_sentences)

    def sum_up(self) -> None:
        if self._with_unknown > _WORD_WARNINGS:
            warn(f"{self._name}: {self._with_unknown:,} questions met unknown words; infer --format jsonl lists them")
        if self._with_dropped > 1:
            warn(f"{self._name}: {self._with_dropped:,} questions had sentences dropped, up to {self._most_dropped:,}")
