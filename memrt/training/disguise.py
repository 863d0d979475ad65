"""Retelling sentences as a stranger would: with unknown names of several words, unknown fillers, and other capitals."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from memrt import nn
from memrt.text.tokens import CAPITAL, JOINED, UNKNOWN
from memrt.training.batches import Text
from memrt.training.corpus import Array
from memrt.training.names import SHORTEST_SPAN, Names

# A story is told in one of three voices, the first of which changes nothing. For each voice, the share of:
STORIES = np.array([0.4, 0.25, 0.35])
NAMES_HIDDEN = np.array([0.0, 0.5, 0.9])
RARE_WORDS_HIDDEN = np.array([0.0, 0.2, 0.03])  # they are most like the words that a model will not know
OTHER_WORDS_HIDDEN = np.array([0.0, 0.02, 0.0])
GAPS_FILLED = np.array([0.0, 0.02, 0.005])
SENTENCES_IN_LOWER_CASE = np.array([0.0, 0.25, 0.15])
# And of the hidden names, the share that are:
STRETCHED, RECASED = 0.6, 0.15
# In a large cast, some codes are alike by chance. A small one gets that from bits that all its codes share, up to:
SHARED_BITS = np.array([0, 14, 14])


@dataclass
class Retold(Text):
    """Text that knows where its names are."""

    whole: Array = field(init=False)  # [S, L, span] this span is a name
    needed: Array = field(init=False)  # [S, L, span] and part of no longer one
    taken: list[Array] = field(default_factory=list)  # the rows of each call to `write`, in order

    def take(self, rows: Array, device: torch.device) -> nn.Sentences:
        self.taken.append(rows)
        return super().take(rows, device)

    def role_loss(self, choices: list[Tensor]) -> Tensor:
        """A role should hold one whole name or none, and each name should have a role to itself."""
        losses = []
        for rows, choice in zip(self.taken, choices, strict=True):
            whole, needed = (
                torch.from_numpy(mask.reshape(len(mask), -1)[rows, : choice.shape[-1] - 2]).to(choice.device)
                for mask in (self.whole, self.needed)
            )
            spans = choice[..., :-2]
            tidy = (spans.square() * whole.unsqueeze(1)).sum(-1) + choice[..., -2:].sum(-1).square()
            held = spans.mT[needed].amax(-1)
            losses.append(-(tidy + 1e-8).log().sum() / 2 - (held + 1e-4).log().sum())
        return torch.stack(losses).sum() / sum(choice.shape[:2].numel() for choice in choices)


def _aliases(names: Names, ids: Array, rng: np.random.Generator) -> tuple[Array, Array, Array, Array]:
    """What each word becomes in each voice. Returns how many words it stretches to where it is a whole name, or 0
    [voices, types]; ids and hashes [..., 4], of the word and then of those; and whether to toggle its capital."""
    shape = (len(STORIES), len(ids))
    others = np.where(names.rare, RARE_WORDS_HIDDEN[:, None], OTHER_WORDS_HIDDEN[:, None])
    hidden = rng.random(shape) < np.where(names.words, NAMES_HIDDEN[:, None], others)
    hashes = rng.integers(1 << 62, size=len(ids) + SHORTEST_SPAN)
    sizes = np.zeros(shape, np.int64)
    new_ids = np.where(hidden, UNKNOWN, ids)[..., None].repeat(1 + SHORTEST_SPAN, -1)
    new_hashes = np.broadcast_to(hashes[: len(ids), None], new_ids.shape).copy()

    # Stretched names share their extra words, so that "north tower" must be told from "south tower".
    voice, word = at = np.nonzero(hidden & names.words & (rng.random(shape) < STRETCHED))
    sizes[at] = rng.choice([2, 2, 3], len(at[0]))
    extra = np.arange(SHORTEST_SPAN) != rng.integers(sizes[at])[:, None]
    shared = rng.integers(SHORTEST_SPAN, size=extra.shape)
    familiar = rng.random(extra.shape) < 0.15
    new_ids[voice, word, 1:] = np.where(
        familiar, rng.choice(ids[names.words], extra.shape) if extra.size else 0, UNKNOWN
    )
    new_hashes[voice, word, 1:] = np.where(extra, hashes[len(ids) + shared], new_hashes[voice, word, 1:])
    return sizes, new_ids, new_hashes, hidden & names.words & (rng.random(shape) < RECASED)


def retell(
    names: Names, ids: Array, sentences: Array, voices: Array, verbatim: Array, rng: np.random.Generator
) -> Retold:
    """`verbatim` marks the sentences that get no fillers: the answers, which must still match the story's spans."""
    corpus = names.corpus
    sizes, new_ids, new_hashes, recased = _aliases(names, ids, rng)
    places = corpus.places(sentences)
    owner = np.repeat(np.arange(len(sentences)), corpus.sizes(sentences) + 1)
    word, voice = corpus.tokens[places], voices[owner]
    filler = (rng.random(len(word)) < GAPS_FILLED[voice]) & ~names.inside[places] & ~verbatim[owner]
    stretch = sizes[voice, word] * (names.longest[places] == 1)
    count = filler + np.maximum(stretch, word > 0)
    end = np.cumsum(count)
    begin = end - count + filler

    source = np.repeat(np.arange(len(word)), count)  # for each new word, the old one that it comes from
    part = np.arange(len(source)) - begin[source]  # -1 for a filler
    alias = (voice[source], word[source], part + (stretch[source] > 0))
    shapes = (corpus.shapes[places] ^ recased[voice, word] * CAPITAL)[source]
    shapes = np.where(part > 0, shapes & CAPITAL | JOINED * (new_hashes[alias] % 10 == 0), shapes)
    lowered = rng.random(len(sentences)) < SENTENCES_IN_LOWER_CASE[voices]
    shapes = np.where(lowered[owner[source]], shapes & JOINED, shapes) * (part >= 0)
    new_sizes = np.bincount(owner, count).astype(np.int64)
    text = Retold.pad(
        new_sizes,
        np.where(part < 0, UNKNOWN, new_ids[alias]),
        shapes,
        np.where(part < 0, rng.integers(1 << 62, size=len(part)), new_hashes[alias]),
        names.span,
    )
    shared_bits = (1 << rng.integers(SHARED_BITS + 1)) - 1
    text.spans |= shared_bits[voices, None, None] * (text.spans > 0)

    old, extent = np.nonzero(names.starts[places])
    at = begin - (np.cumsum(new_sizes) - new_sizes)[owner]  # each old word's new place in its sentence
    span = (owner[old], at[old], end[old + extent] - begin[old] - 1)
    text.whole, text.needed = np.zeros((2, *text.spans.shape), bool)
    text.whole[span], text.needed[span] = True, names.longest[places[old]] == extent + 1
    link = np.flatnonzero(names.links[places])
    span = (owner[link], at[link], link * 0)
    text.whole[span] = text.needed[span] = True
    return text
