"""What a model is: `write` turns a sentence into a slot, and `read` turns a question and the slots into scores.

Shapes in this package: B questions, N slots (newest first, padding last), L words, d the width of a vector.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from memrt.text.tokens import FIRST_WORD


@dataclass(frozen=True)
class Vocabulary:
    """The words that a model knows and the fixed answers that it can give."""

    words: Sequence[str]  # as the tokenizer folds them; words[i] has the id i + 2, after padding and "unknown"
    answers: Sequence[str | None]  # None abstains
    span: int = 0  # the most words in a name; 0 for a model that reads no names

    @property
    def size(self) -> int:
        """The rows that a table of word vectors needs."""
        return FIRST_WORD + len(self.words)


class Sentences(NamedTuple):
    """Tokenized sentences, padded with zeros."""

    words: Tensor  # [..., L] ids
    shapes: Tensor  # [..., L] capitals and punctuation
    spans: Tensor  # [..., L, span] the name of the 1, 2, ... words that start at each word


class Mentions(NamedTuple):
    """How a model answers with names from the story. R is the number of roles in a slot."""

    names: Tensor  # [B, N, R]
    asked: Tensor  # [B, R] the names in the question
    pointers: Tensor  # [B, R, N] summed over a name's mentions, the probability that it is the answer
    members: Tensor  # [B, R, N] likewise, that it belongs to the answer if that is a list
    joins: Tensor  # [B, R, N] near 1 where a name joins that list, which is given in order of first joining


class Reading(NamedTuple):
    """What `read` returns."""

    scores: Tensor  # [B, answers] logits; with `mentions`, then one for "a list" and any that `pointers` spend
    attention: Sequence[Tensor]  # [B, heads, N] for each hop
    mentions: Mentions | None = None


class Layer(torch.nn.Module):
    """A module that exports as one ONNX function, and that the native runtime runs as one fused kernel."""


class MemoryNetwork(torch.nn.Module):
    """Base of every model. Subclasses take a `Vocabulary` and then keyword options, and define the two functions."""

    capacity: int | None = None  # the newest sentences that it reads; None for all

    def __init__(self, vocabulary: Vocabulary, **settings: int | float | str) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.settings = settings

    @property
    def arch(self) -> str:
        """The model's name in checkpoints and ONNX files."""
        return type(self).__name__.lower()

    def write(self, sentences: Sentences) -> Any:
        """I and G: returns each sentence's slot, as one [..., width] tensor or a tuple of them."""
        raise NotImplementedError

    def read(self, question: Sentences, slots: Any, lengths: Tensor) -> Reading:
        """O and R: `slots` is what `write` returned, as [B, N, width], and `lengths` [B] counts each story's slots."""
        raise NotImplementedError

    def forward(self, story: Sentences, lengths: Tensor, question: Sentences) -> Reading:
        return self.read(question, self.write(story), lengths)


def filled(slots: Tensor, lengths: Tensor) -> Tensor:
    """[B, 1, N]: which of [B, N, width] slots hold a sentence."""
    return torch.arange(slots.shape[1], device=slots.device) < lengths[:, None, None]


def normal(*shape: int, std: float = 0.1) -> torch.nn.Parameter:
    """A weight drawn from a normal distribution."""
    return torch.nn.Parameter(torch.randn(*shape) * std)
