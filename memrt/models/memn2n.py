"""End-To-End Memory Networks (Sukhbaatar, Szlam, Weston and Fergus, arXiv:1503.08895)."""

import torch
from torch import Tensor

from memrt import nn
from memrt.errors import InputError
from memrt.text.tokens import FIRST_WORD, words

ENCODINGS = {"bow": nn.BagOfWords, "position": nn.PositionEncoding}


class MemN2N(nn.MemoryNetwork):
    """Each hop computes p = softmax(u . m), o = sum(p c) and u <- u + o. The answer is softmax(W u)."""

    capacity: int
    answer_rows: Tensor

    def __init__(
        self,
        vocabulary: nn.Vocabulary,
        *,
        hops: int = 3,
        dim: int = 20,
        encoding: str = "position",
        tying: str = "adjacent",
        capacity: int = 50,
        time_noise: float = 0.1,
    ) -> None:
        super().__init__(
            vocabulary, hops=hops, dim=dim, encoding=encoding, tying=tying, capacity=capacity, time_noise=time_noise
        )
        if encoding not in ENCODINGS or tying not in ("adjacent", "layerwise"):
            raise InputError("encoding must be 'bow' or 'position', and tying 'adjacent' or 'layerwise'")
        self.capacity, self.time_noise, self.adjacent = capacity, time_noise, tying == "adjacent"
        encoder, rows = ENCODINGS[encoding], _answer_rows(vocabulary)
        self.register_buffer("answer_rows", torch.tensor(rows), persistent=False)

        # Adjacent: a hop's A is the C before it, B is the first A, and W the last C. Layer-wise: one A and one C.
        count = hops + 1 if self.adjacent else 2
        self.tables = torch.nn.ModuleList(encoder(max(vocabulary.size, max(rows) + 1), dim) for _ in range(count))
        self.first_table = list(range(hops)) if self.adjacent else [0] * hops
        time = [nn.normal(capacity, dim) for _ in range(count)]
        self.hops = torch.nn.ModuleList(nn.TimedAttend(time[a], time[a + 1]) for a in self.first_table)
        if not self.adjacent:
            self.B = encoder(vocabulary.size, dim)
            self.H = nn.normal(dim, dim)
            self.W = nn.normal(len(rows), dim)

    def write(self, sentences: nn.Sentences) -> tuple[Tensor, ...]:
        return tuple(table(sentences.words) for table in self.tables)

    def read(self, question: nn.Sentences, slots: tuple[Tensor, ...], lengths: Tensor) -> nn.Reading:
        noise = {"ages": self._noisy_ages(slots[0].shape[1], lengths)} if self.training and self.time_noise else {}
        u = (self.tables[0] if self.adjacent else self.B)(question.words)  # [B, d]
        attention = []
        for hop, a in zip(self.hops, self.first_table, strict=True):
            o, p = hop(u, slots[a], slots[a + 1], lengths, **noise)
            u = (u if self.adjacent else u @ self.H) + o
            attention.append(p)
        W = self.tables[-1].get_parameter("table")[self.answer_rows] if self.adjacent else self.W
        return nn.Reading(u @ W.T, attention)

    def _noisy_ages(self, slots: int, lengths: Tensor) -> Tensor:
        """[B, N]: ages as if a random number of empty memories, up to `time_noise` of them, had been put in."""
        place = torch.arange(slots + int(slots * self.time_noise) + 1, device=lengths.device)
        blanks = (torch.rand(len(lengths), device=lengths.device) * ((lengths * self.time_noise).ceil() + 1)).long()
        shuffled = torch.rand(len(lengths), len(place), device=lengths.device) + (place >= (lengths + blanks)[:, None])
        ages = torch.where(place < lengths[:, None], shuffled.argsort(-1), self.capacity).sort(-1).values
        return ages[:, :slots].clamp(max=self.capacity - 1)


def _answer_rows(vocabulary: nn.Vocabulary) -> list[int]:
    """An answer of one known word shares that word's row in the last table. Any other gets a row past the words."""
    rows: dict[tuple[str, ...], int] = {(word,): row for row, word in enumerate(vocabulary.words, FIRST_WORD)}
    return [rows.setdefault(tuple(words(answer or "")), FIRST_WORD + len(rows)) for answer in vocabulary.answers]
