"""Labelled story files as arrays, with each distinct sentence stored once, and a validation split by story."""

from array import array
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from memrt.errors import InputError
from memrt.files import StrPath
from memrt.text import Story, read_stories
from memrt.text.tokens import FIRST_WORD, UNKNOWN, tokenize, words

Array: TypeAlias = NDArray[Any]

HELD_OUT = 0.1  # of each file's stories, unless validation files are given
MOST_SUPPORTS = 8
ABSTAIN = 0  # the index of the null answer


class Corpus:
    """Words are numbered as "types" from 1, whether or not a model will know them. Sentence 0 is empty."""

    def __init__(self, files: Sequence[StrPath], valid: Sequence[StrPath], seed: int) -> None:
        self.files = [str(path) for path in (*files, *valid)]
        self.types = {"": 0}
        self.answers: list[str | None] = [None]  # as first spelled
        self.skipped = 0  # questions with no answer, or no sentence above them
        self._sentences: dict[str, int] = {"": 0}
        self._answers: dict[str | None, int] = {None: ABSTAIN}
        self._answers_by_words: dict[tuple[str, ...], int] = {}
        self._stories: dict[tuple[int, ...], int] = {}
        self._tokens, self._shapes, self._starts = array("i", [0]), bytearray(1), array("q", [0, 1])
        self._told, self._examples = array("i"), array("i")
        for index, path in enumerate((*files, *valid)):
            before = len(self._examples)
            for story in read_stories(path):
                self._add(index, story)
            if len(self._examples) == before:
                raise InputError(
                    f"{path} holds no question with an answer: put each answer after its question and a tab"
                )
        self.items = [[self._sentence(item) for item in text.split(",")] if text else [] for text in self.answers]

        # Sentence s is tokens[starts[s] : starts[s + 1]], and ends in a 0.
        self.tokens, self.shapes, self.starts = map(np.array, (self._tokens, self._shapes, self._starts))
        # Example i asks `question[i]` after the sentences told[first[i] : first[i] + length[i]].
        self.told = np.array(self._told)
        columns = np.array(self._examples).reshape(-1, 5 + MOST_SUPPORTS)
        self.file, self.first, self.length, self.question, self.answer = np.ascontiguousarray(columns[:, :5].T)
        self.support = columns[:, 5:]  # ages, with 0 the newest, then -1
        held = self.file >= len(files) if valid else self._hold_out(np.random.default_rng(seed))
        self.train = np.flatnonzero(~held)
        self.valid = np.flatnonzero(held) if held.any() else self.train
        self.by_file = [self.train[self.file[self.train] == index] for index in np.unique(self.file[self.train])]

    def _sentence(self, text: str) -> int:
        index = self._sentences.get(text)
        if index is None:
            index = self._sentences[text] = len(self._sentences)
            spellings, shapes = tokenize(text)
            self._tokens.extend([self.types.setdefault(word, len(self.types)) for word in spellings] + [0])
            self._shapes += shapes + b"\0"
            self._starts.append(len(self._tokens))
        return index

    def _answer(self, text: str | None) -> int:
        if text is not None and text not in self._answers:
            self._answers[text] = self._answers_by_words.setdefault(tuple(words(text) or [text]), len(self.answers))
            if self._answers[text] == len(self.answers):
                self.answers.append(text)
        return self._answers[text]

    def _add(self, file: int, story: Story) -> None:
        sentences = tuple(map(self._sentence, story.sentences))
        first = self._stories.setdefault(sentences, len(self._told))
        if first == len(self._told):
            self._told.extend(sentences)
        for question in story.questions:
            if not question.labelled or not question.seen:
                self.skipped += 1
                continue
            ages = [question.seen - 1 - index for index in question.support[:MOST_SUPPORTS]]
            example = [file, first, question.seen, self._sentence(question.text), self._answer(question.answer)]
            self._examples.extend(example + ages + [-1] * (MOST_SUPPORTS - len(ages)))

    def _hold_out(self, rng: np.random.Generator) -> Array:
        stories = (np.unique(self.first[self.file == index]) for index in range(len(self.files)))
        return np.isin(self.first, np.concatenate([rng.permutation(s)[: int(len(s) * HELD_OUT)] for s in stories]))

    def word_ids(self) -> tuple[list[str], Array]:
        """The words of the training stories and questions, and each type's id in a model that knows those."""
        spans = np.unique(np.stack([self.first[self.train], self.length[self.train]], 1), axis=0)
        sentences = np.union1d(self.told[ranges(spans[:, 0], spans[:, 1])], self.question[self.train])
        known = np.setdiff1d(self.tokens[self.places(sentences)], [0])
        ids = np.full(len(self.types), UNKNOWN)
        ids[0], ids[known] = 0, FIRST_WORD + np.arange(len(known))
        spellings = list(self.types)
        return [spellings[index] for index in known], ids

    def sizes(self, sentences: Array) -> Array:
        """How many words each sentence has."""
        return self.starts[sentences + 1] - self.starts[sentences] - 1

    def places(self, sentences: Array) -> Array:
        """Where these sentences' words, and the 0 after each sentence, stand in `tokens`."""
        return ranges(self.starts[sentences], self.sizes(sentences) + 1)

    def stories(self, rows: Array, capacity: int) -> Array:
        """[B, N]: the sentences of these examples, newest first, padded with the empty one."""
        lengths = np.minimum(self.length[rows], capacity)
        age = np.arange(lengths.max())
        newest = (self.first[rows] + self.length[rows] - 1)[:, None]
        return np.where(age < lengths[:, None], self.told[np.maximum(newest - age, 0)], 0)

    def supported(self) -> Array:
        """Which examples have real supporting facts. A file that gives one and the same number for all has none."""
        given = self.support[:, 0] >= 0
        for index in range(len(self.files)):
            rows = np.flatnonzero(given & (self.file == index))
            constant = len(np.unique(self.length[rows] - self.support[rows, 0])) == 1
            if constant and len(rows) > 20 and self.length[rows].max() > 1 and (self.support[rows, 1] < 0).all():
                given[rows] = False
        return given

    def summary(self, capacity: int) -> str:
        """What is about to be learned from, in a few lines."""
        held = 0 if self.valid is self.train else len(self.valid)
        lines = [
            f"{len(self.train):,} questions to train on and {held:,} to validate on, "
            f"from {len(self._stories):,} stories in {len(self.files)} file{'s' * (len(self.files) > 1)}",
            f"{len(self.types) - 1:,} words, {len(np.unique(self.answer)):,} answers, "
            f"stories of up to {self.length.max():,} sentences, supporting facts for {self.supported().mean():.0%}",
        ]
        if not held:
            lines.append("too few stories to hold any out: the validation error below is on the training questions")
        if self.skipped:
            lines.append(f"{self.skipped:,} questions have no answer, or no sentence above them, and are left out")
        if cut := int((self.length > capacity).sum()):
            lines.append(
                f"{cut:,} questions follow over {capacity} sentences, and training reads the newest {capacity}"
            )
        return "\n".join(lines)


def ranges(starts: Array, sizes: Array) -> Array:
    """range(start, start + size) for each pair, joined."""
    ends = np.cumsum(sizes)
    return np.arange(ends[-1] if len(ends) else 0) + np.repeat(starts - ends + sizes, sizes)
