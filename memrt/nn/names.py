"""G, the generalisation stage: layers that keep whom a sentence is about apart from what it says.

A name is a 48-bit hash of a span's spelling, and its code is those bits as signs, scaled to length 1. No learned
matrix touches a code, so a new name works as well as a known one. A slot has R roles, each holding one code.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from memrt.nn.network import Layer

CODE = 48  # signs in a code
TRAITS = 16  # the leading word features by which a later sentence can refer to a name
NEVER = -1e4  # a logit that gets no weight

_BYTE_CODES = ((torch.arange(256)[:, None] >> torch.arange(8) & 1) * 2 - 1) * CODE**-0.5


def code_of(names: Tensor) -> Tensor:
    """[...] -> [..., CODE]"""
    shifts = torch.arange(0, CODE, 8, device=names.device)
    return F.embedding(names.unsqueeze(-1) >> shifts & 255, _BYTE_CODES.to(names.device)).flatten(-2)


def _likeliest(names: Tensor, weights: Tensor) -> Tensor:
    """For each role of [..., R, choices], its best among `names` [..., n]; 0 if that is a choice past them."""
    return F.pad(names, (0, weights.shape[-1] - names.shape[-1])).gather(-1, weights.argmax(-1))


class Roles(Layer):
    """Each role takes a softmax over the sentence's spans, "nobody" and "someone from an earlier sentence".

    features [..., L, d], spans [..., L, span], queries [..., R * 2d] for a span's first and last word, and
    others [..., R * 2] for the two other choices -> codes [..., R * CODE], traits [..., R * TRAITS],
    the weight on "earlier" [..., R], and the likeliest names [..., R].
    """

    def __init__(self, span: int) -> None:
        super().__init__()
        self.length_bias = torch.nn.Parameter(-1.5 * torch.arange(span) ** 0.7)
        self.choose = torch.nn.Softmax(-1)  # a module, so that training can watch the choice

    def forward(
        self, features: Tensor, spans: Tensor, queries: Tensor, others: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        length, span = spans.shape[-2:]
        fit = queries.unflatten(-1, (-1, features.shape[-1])) @ features.mT * 0.35
        first, last = fit.unflatten(-2, (-1, 2)).unbind(-2)  # [..., R, L]
        last = F.pad(last, (0, span - 1))
        scores = first.unsqueeze(-1) + torch.stack([last[..., n : n + length] for n in range(span)], -1)
        names = spans.flatten(-2)
        scores = torch.where(names.unsqueeze(-2) > 0, (scores + 2 * self.length_bias).flatten(-2), NEVER)
        choice = self.choose(torch.cat([scores, others.unflatten(-1, (-1, 2))], -1))
        weights = choice[..., :-2]
        codes = weights @ code_of(names)
        traits = weights.unflatten(-1, (length, span)).sum(-1) @ features[..., :TRAITS]
        return codes.flatten(-2), traits.flatten(-2), choice[..., -1], _likeliest(names, choice)


class Resolve(Layer):
    """Fills the roles that refer back ("she", "it", "there") with a name from one of the WINDOW sentences before.

    Takes what `Roles` returned, for a whole story as [B, N, ...], and queries [B, N, R * TRAITS]. Returns codes and
    names. It is the one layer that looks past its own sentence; a live memory rewrites the slots that depend on
    a sentence when it forgets that one.
    """

    WINDOW = 6

    def __init__(self, roles: int) -> None:
        super().__init__()
        distance = torch.arange(self.WINDOW).repeat_interleave(roles)
        self.bias = torch.nn.Parameter(-0.2 * distance.expand(roles, -1))

    def _window(self, slots: Tensor) -> Tensor:
        padded = F.pad(slots, (0, 0, 0, self.WINDOW))
        return torch.cat([padded[:, age : age + slots.shape[1]] for age in range(1, self.WINDOW + 1)], -1)

    def forward(
        self, codes: Tensor, traits: Tensor, earlier: Tensor, names: Tensor, queries: Tensor
    ) -> tuple[Tensor, Tensor]:
        candidates = self._window(names)  # [B, N, WINDOW * R]
        fit = queries.unflatten(-1, (-1, TRAITS)) @ self._window(traits).unflatten(-1, (-1, TRAITS)).mT
        scores = torch.where(candidates.unsqueeze(-2) > 0, fit + 4 * self.bias, NEVER)
        choice = F.pad(scores, (0, 1)).softmax(-1)  # the last choice is "nobody"
        known = self._window(code_of(names).flatten(-2)).unflatten(-1, (-1, CODE))
        found = (choice[..., :-1] * earlier.unsqueeze(-1)) @ known
        return codes + found.flatten(-2), torch.where(earlier > 0.5, _likeliest(candidates, choice), names)


class Compare(Layer):
    """The dot product of each code in `a` with each in `b`: [B, m * CODE] and [B, n * CODE] -> [B, m * n]."""

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return (a.unflatten(-1, (-1, CODE)) @ b.unflatten(-1, (-1, CODE)).mT).flatten(-2)
