"""O and R for slots that hold names: a meaning of width d, then R codes.

Each head is steered by a control vector: a query for the meaning [d], for each role a mix of the G codes in
the registers [R * G], and a bias.

In training, `copies` [B, 1, N] lets a slot count as that many, which teaches long stories at the cost of short ones.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from memrt.nn.names import CODE
from memrt.nn.network import Layer, filled

IGNORED = -60.0  # a score whose softplus is 0


def _match(control: Tensor, registers: Tensor, slots: Tensor, roles: int) -> tuple[Tensor, Tensor]:
    """Scores [B, heads, N] for control [B, heads, width], and what is left of the control."""
    dim, registers = slots.shape[-1] - roles * CODE, registers.unflatten(-1, (-1, CODE))
    mixes = roles * registers.shape[1]
    meaning, mix, bias, rest = control.split([dim, mixes, 1, control.shape[-1] - dim - mixes - 1], -1)
    codes = mix.reshape(-1, control.shape[1] * roles, registers.shape[1]) @ registers
    queries = torch.cat([meaning * (2 * dim**-0.5), 4 * codes.reshape(-1, control.shape[1], roles * CODE)], -1)
    return queries @ slots.mT + (4 * bias - 2), rest


class Recall(Layer):
    """A hop with a learned taste for the newest match, at any story length.

    With scores z, the logit of slot i is z_i - recency * sum_{j <= i} softplus(z_j), and a null slot follows the
    oldest. At a recency of 1 the newest match wins, however old; at 0 this is a plain softmax. After its bias, a
    head's control holds the recency's logit and, given the hop before, three weights for each of that hop's heads:
    on its attention, on the running sum of that ("before that fact"), and on the slot next after it in time.

    Returns the meanings read [B, heads * d], the codes read [B, heads * R * CODE], the weight of the null slot
    [B, heads], and the attention.
    """

    def __init__(self, heads: int, roles: int) -> None:
        super().__init__()
        self.heads, self.roles = heads, roles

    def forward(
        self,
        control: Tensor,
        registers: Tensor,
        slots: Tensor,
        lengths: Tensor,
        before: Tensor | None = None,
        *,
        copies: Tensor | None = None,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        scores, rest = _match(control.unflatten(-1, (self.heads, -1)), registers, slots, self.roles)
        if before is not None:
            cues = torch.cat([before, before.cumsum(-1), F.pad(before, (0, 1))[..., 1:]], 1)
            scores = scores + 4 * rest[..., 1:] @ cues
        scores = torch.where(filled(slots, lengths), scores, IGNORED)
        recency, passed = torch.sigmoid(rest[..., :1] + 1), F.softplus(scores)
        if copies is not None:
            scores, passed = scores + copies.log() + recency * passed * (copies - 1), passed * copies
        penalty = recency * passed.cumsum(-1)
        weights = torch.cat([scores - penalty, -penalty[..., -1:]], -1).softmax(-1)
        attention = weights[..., :-1]
        meanings, codes = (attention @ slots).split([slots.shape[-1] - self.roles * CODE, self.roles * CODE], -1)
        return meanings.flatten(1), codes.flatten(1), weights[..., -1], attention


def _sum_of_earlier(values: Tensor, groups: Tensor) -> Tensor:
    """For each of [B, M] values, the sum of those before it in its group."""
    place = torch.arange(groups.shape[1], device=groups.device)
    order = ((groups & (1 << 39) - 1) * (1 << 24) + place).sort(-1).indices  # a stable sort, in terms that export
    groups, ordered = groups.gather(-1, order), values.gather(-1, order).double()
    sums = ordered.cumsum(-1) - ordered
    first = groups != F.pad(groups, (1, 0), value=-1)[:, :-1]
    rank = first.long().cumsum(-1) - 1
    sums = sums - torch.zeros_like(sums).scatter_add(-1, rank, sums * first).gather(-1, rank)
    return torch.zeros_like(values).scatter(-1, order, sums.to(values.dtype))


class Tally(Layer):
    """Lists and counts names, however many: for each name, the newest mention that settles the matter decides.

    Of 2R heads, head r says whether the mention in role r settles it, and head R + r whether the name then belongs.
    Returns the count [B, 1], and `members` and `joins` as in `Mentions`.
    """

    def forward(
        self, control: Tensor, registers: Tensor, slots: Tensor, names: Tensor, *, copies: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        roles = names.shape[-1]
        settles, belongs = _match(control.unflatten(-1, (2 * roles, -1)), registers, slots, roles)[0].chunk(2, 1)
        settles = torch.where(names.mT > 0, settles, IGNORED)
        joins = settles.sigmoid() * belongs.sigmoid()
        overruled = _sum_of_earlier(F.softplus(settles).mT.flatten(1), names.flatten(1))
        members = joins * (-overruled).exp().unflatten(1, (-1, roles)).mT
        count = (members if copies is None else members * copies).flatten(1).sum(-1, keepdim=True)
        return count, members, joins


class Point(Layer):
    """R, the response stage: answers with a name that a hop read, and is as sure of it as its role was.

    gates [B, R * heads] are probabilities, for each role and each head in `attention`. Returns `Mentions.pointers`.
    """

    def forward(self, gates: Tensor, attention: Tensor, slots: Tensor, names: Tensor) -> Tensor:
        roles = names.shape[-1]
        codes = slots[..., -roles * CODE :].unflatten(-1, (roles, CODE))
        sure = (codes * codes).sum(-1).clamp(max=1) * (names > 0)
        return (gates.unflatten(-1, (roles, -1)) @ attention) * sure.mT
