"""Stories to time a model on: drawn from its own words, or cut from story files."""

import random
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Self, TypeAlias

from memrt.errors import InputError
from memrt.text import read_stories

Pair: TypeAlias = tuple[list[str], str]

_POOL = 20_000  # sentences, and questions
_SENTENCE_WORDS = (4, 8)
_QUESTION_WORDS = (3, 5)


class Teller:
    """Makes any number of stories of any length from a pool of sentences and one of questions."""

    def __init__(self, sentences: Sequence[str], questions: Sequence[str], seed: int) -> None:
        self._sentences, self._questions, self._random = sentences, questions, random.Random(seed)

    @classmethod
    def from_words(cls, words: Iterable[str], seed: int) -> Self:
        known = [word for word in words if word.isalnum()]
        if not known:
            raise InputError("this model has no words to make stories from: give story files")
        draw = random.Random(seed)

        def lines(lengths: tuple[int, int], end: str) -> list[str]:
            return [" ".join(draw.choices(known, k=draw.randint(*lengths))).capitalize() + end for _ in range(_POOL)]

        return cls(lines(_SENTENCE_WORDS, "."), lines(_QUESTION_WORDS, "?"), seed)

    @classmethod
    def from_files(cls, files: Iterable[str], seed: int) -> Self:
        stories = list(islice(chain.from_iterable(map(read_stories, files)), _POOL))
        sentences = [sentence for story in stories for sentence in story.sentences]
        if not sentences:
            raise InputError("the story files hold questions but no sentences: give files with both")
        return cls(sentences, [question.text for story in stories for question in story.questions], seed)

    def story(self, length: int) -> list[str]:
        """Consecutive sentences, from a random place in the pool and round its end."""
        start = self._random.randrange(len(self._sentences))
        return [self._sentences[(start + i) % len(self._sentences)] for i in range(length)]

    def question(self) -> str:
        return self._random.choice(self._questions)

    def pairs(self, count: int, length: int) -> list[Pair]:
        return [(self.story(length), self.question()) for _ in range(count)]
