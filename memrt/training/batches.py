"""Running a network on a batch with little padding, and with each distinct sentence written once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.utils._pytree import tree_map

from memrt import nn
from memrt.training.corpus import Array, ranges

# The padding that costs as much as one more call does.
WRITE_CALL_WORDS = 2500
READ_CALL_SLOTS = 1500


@dataclass
class Text:
    """A batch's distinct sentences, padded to one length."""

    sizes: Array  # [S]
    words: Array  # [S, L]
    shapes: Array  # [S, L]
    spans: Array  # [S, L, span]

    @classmethod
    def pad(cls, sizes: Array, words: Array, shapes: Array, hashes: Array, span: int) -> Self:
        """From the sentences' words in one run. Any hashes will do: a model cannot tell one code from another."""
        length = max(1, sizes.max())
        padded = np.zeros((3, len(sizes), length + span), np.int64)
        padded.reshape(3, -1)[:, ranges(np.arange(len(sizes)) * (length + span), sizes)] = words, shapes, hashes
        spans, mixed = np.zeros((len(sizes), length, span), np.int64), padded[2, :, :length] * 0
        for last in range(span):
            mixed = (mixed ^ (mixed >> 29) ^ padded[2, :, last : last + length]) * 0x2545F4914F6CDD1D
            spans[..., last] = (mixed >> 16 & (1 << 48) - 1) * (padded[0, :, last : last + length] > 0)
        return cls(sizes, padded[0, :, :length], padded[1, :, :length], spans)

    def take(self, rows: Array, device: torch.device) -> nn.Sentences:
        length = max(1, self.sizes[rows].max())
        return nn.Sentences(
            *(torch.from_numpy(a[rows, :length]).to(device) for a in (self.words, self.shapes, self.spans))
        )


class Part(NamedTuple):
    """Questions of a batch whose stories have similar lengths, ready for `read`."""

    rows: Array  # in the batch
    question: nn.Sentences
    slots: Any
    lengths: Tensor


def buckets(sizes: Array, overhead: int) -> list[Array]:
    """Splits indices by size, for as long as a split saves more padding than `overhead`."""

    def split(order: Array) -> list[Array]:
        saved = np.arange(1, len(order) + 1) * (sizes[order[-1]] - sizes[order])
        cut = saved.argmax() + 1
        return [order] if saved[cut - 1] <= overhead else split(order[:cut]) + split(order[cut:])

    return split(np.argsort(sizes, kind="stable"))


def parts(
    network: nn.MemoryNetwork, text: Text, stories: Array, lengths: Array, questions: Array, device: torch.device
) -> Iterator[Part]:
    """`stories` [B, N] and `questions` [B] are rows of `text`."""
    used = np.flatnonzero(np.bincount(stories.ravel()))
    groups = [used[group] for group in buckets(text.sizes[used], WRITE_CALL_WORDS)]
    written = [network.write(text.take(group, device)) for group in groups]
    table = tree_map(lambda *columns: torch.cat(columns), *written) if len(written) > 1 else written[0]
    place = np.zeros(len(text.sizes), np.int64)
    place[np.concatenate(groups)] = np.arange(len(used))
    for rows in buckets(lengths, READ_CALL_SLOTS):
        index = torch.from_numpy(place[stories[rows, : max(1, lengths[rows].max())]]).to(device)
        slots = tree_map(lambda column, i=index: column.index_select(0, i.flatten()).unflatten(0, i.shape), table)
        yield Part(rows, text.take(questions[rows], device), slots, torch.from_numpy(lengths[rows]).long().to(device))
