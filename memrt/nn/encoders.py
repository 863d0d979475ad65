"""I, the input stage: layers that turn a sentence's words into vectors."""

import torch
from torch import Tensor
from torch.nn import functional as F

from memrt.nn.network import Layer, normal
from memrt.text.tokens import FIRST_WORD, PADDING, SHAPES


class BagOfWords(Layer):
    """The sum of the word vectors: words [..., L] -> [..., d]. Unknown words add nothing."""

    def __init__(self, rows: int, dim: int) -> None:
        super().__init__()
        self.table = normal(rows, dim)

    def sums(self, words: Tensor, weights: Tensor) -> Tensor:
        """[n, ..., d]: the word vectors summed with each of `weights` [n, L], in one product for all sentences."""
        table = F.pad(self.table[FIRST_WORD:], (0, 0, FIRST_WORD, 0))  # zeros for padding and unknown words
        vectors = table.index_select(0, words.movedim(-1, 0).flatten()).view(words.shape[-1], -1)
        return (weights @ vectors).view(-1, *words.shape[:-1], table.shape[1])

    def forward(self, words: Tensor) -> Tensor:
        return self.sums(words, self.table.new_ones(1, words.shape[-1])).squeeze(0)


class PositionEncoding(BagOfWords):
    """Weights component k of word j of J by 1 + 4 (k - (d + 1) / 2) (j - (J + 1) / 2) / (d J), then adds them up."""

    def forward(self, words: Tensor) -> Tensor:
        dim = self.table.shape[1]
        j = torch.arange(words.shape[-1], device=words.device) + 0.5
        k = (torch.arange(dim, device=words.device) + 0.5) * (4 / dim) - 2
        count = (words > PADDING).to(j.dtype) @ torch.ones_like(j).unsqueeze(-1)
        plain, placed = self.sums(words, torch.stack([torch.ones_like(j), j])).chunk(2)
        return (plain * (1 - k / 2) + placed * (count.clamp(min=1).reciprocal() @ k.unsqueeze(0))).squeeze(0)


def _sum_rows(table: Tensor, rows: Tensor) -> Tensor:
    if torch.compiler.is_exporting():  # embedding_bag trains far faster, but exports as a loop
        vectors = F.embedding(rows.movedim(-1, 0), table)
        return (table.new_ones(1, rows.shape[-1]) @ vectors.flatten(1)).view(vectors.shape[1:])
    return F.embedding_bag(rows.flatten(0, -2), table, mode="sum").unflatten(0, rows.shape[:-1])


class Context(Layer):
    """Features of each word among its neighbours: words and shapes [..., L] -> [..., L, d], and their sum [..., d].

    A word's features come from the three words before it, itself, the two after it, its distance from both ends,
    and its own and the next word's shape. That is all table look-ups: no matrix product runs for each word.
    """

    BEFORE, TAPS, PLACES = 3, 6, 12

    def __init__(self, rows: int, word_dim: int, dim: int) -> None:
        super().__init__()
        self.table = normal(rows, word_dim, std=0.5)
        self.taps = normal(word_dim, self.TAPS * dim, std=0.5 * word_dim**-0.5)
        self.marks = normal(2 * self.PLACES + 2 * SHAPES, dim, std=0.15)

    def forward(self, words: Tensor, shapes: Tensor) -> tuple[Tensor, Tensor]:
        length, real = words.shape[-1], words > PADDING
        table: Tensor = self.table
        padded = F.pad(words, (self.BEFORE, self.TAPS - 1 - self.BEFORE))
        if self.training:  # only the rows in use are worth multiplying
            used, padded = padded.unique(return_inverse=True)
            table = table[used]
        neighbours = torch.stack([padded[..., tap : tap + length] * self.TAPS + tap for tap in range(self.TAPS)], -1)
        place = torch.arange(length, device=words.device)
        marks = [
            place.clamp(max=self.PLACES - 1).expand_as(words),
            self.PLACES + (real.sum(-1, keepdim=True) - 1 - place).clamp(0, self.PLACES - 1),
            2 * self.PLACES + shapes,
            2 * self.PLACES + SHAPES + F.pad(shapes, (0, 1))[..., 1:],
        ]
        tapped = (table @ self.taps).view(-1, self.marks.shape[1])
        features = _sum_rows(tapped, neighbours) + _sum_rows(self.marks, torch.stack(marks, -1))
        features = features.relu() * real.unsqueeze(-1)
        return features, features.sum(-2)


class Normalize(Layer):
    """Scales a vector to a root mean square of 1."""

    def forward(self, x: Tensor) -> Tensor:
        return x * torch.rsqrt((x * x).mean(-1, keepdim=True) + 1e-6)
