"""O, the output stage: layers that read the memory once. Each returns its attention as [B, heads, N]."""

import torch
from torch import Tensor
from torch._higher_order_ops import scan

from memrt.nn.network import Layer, filled


class Attend(Layer):
    """softmax(keys . query) applied to the values: query [B, d], keys [B, N, d], values [B, N, e] -> [B, e]."""

    def forward(self, query: Tensor, keys: Tensor, values: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        real = filled(keys, lengths)
        attention = torch.where(real, query.unsqueeze(1) @ keys.mT, -1e30).softmax(-1) * real
        return (attention @ values).squeeze(1), attention


class TimedAttend(Layer):
    """`Attend` in a memory of fixed capacity, with a learned row for each age added to keys and values.

    Empty slots stay in the softmax with a score of 0, so a hop can attend to nothing.
    """

    def __init__(self, key_time: torch.nn.Parameter, value_time: torch.nn.Parameter) -> None:
        """Both are [capacity, width], and hops may share them. The model's `capacity` must not be larger."""
        super().__init__()
        self.key_time = key_time
        self.value_time = value_time
        self.linear = False  # True during linear start, when the scores themselves are the weights

    def forward(
        self, query: Tensor, keys: Tensor, values: Tensor, lengths: Tensor, *, ages: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """`ages` [B, N] replaces 0, 1, 2, ... in training, for time noise."""
        count, capacity, query = keys.shape[1], len(self.key_time), query.unsqueeze(1)
        by_age = query @ self.key_time.T  # [B, 1, capacity]
        scores = (keys @ query.mT).mT + (by_age[..., :count] if ages is None else by_age.gather(-1, ages.unsqueeze(1)))
        if self.linear:
            attention = scores * filled(keys, lengths)
        else:
            empty = (capacity - lengths).to(scores.dtype).log()[:, None, None]
            attention = torch.cat([torch.where(filled(keys, lengths), scores, -1e30), empty], -1).softmax(-1)[..., :-1]
        if ages is None:
            time = attention @ self.value_time[:count]
        else:
            time = torch.zeros_like(by_age).scatter_add(-1, ages.unsqueeze(1), attention) @ self.value_time
        return (attention @ values + time).squeeze(1), attention


class Pick(Layer):
    """A hard hop: one pass from the oldest slot to the newest, in which each slot challenges the best so far.

    `time` [B, 3] weighs three flags: the anchor is older than the holder, the anchor is older than the challenger,
    and the holder is older than the challenger. The anchor is an earlier pick's attention; without one it is the
    question, which is newer than every slot. A tie keeps the holder.
    """

    @staticmethod
    def strengths(query: Tensor, time: Tensor, keys: Tensor, anchor: Tensor | None) -> tuple[Tensor, Tensor]:
        """[B, N] each: a newer slot wins if its strength as challenger exceeds the older one's as holder."""
        scores = (keys @ query.unsqueeze(-1)).squeeze(-1)
        if anchor is None:
            return scores + time[:, 2:], scores
        after = 1 - anchor.squeeze(1).cumsum(-1)
        return scores + after * time[:, :1] + time[:, 2:], scores - after * time[:, 1:2]

    def forward(
        self, query: Tensor, time: Tensor, keys: Tensor, lengths: Tensor, anchor: Tensor | None = None
    ) -> Tensor:
        holding, challenging = self.strengths(query, time, keys, anchor)
        real = filled(keys, lengths).squeeze(1)
        rounds = torch.stack([torch.where(real, holding, -1e30), torch.where(real, challenging, -2e30)], -1)
        rounds = rounds.transpose(0, 1).flip(0).contiguous()  # [N, B, 2], oldest first

        def challenge(best: Tensor, slot: Tensor) -> tuple[Tensor, Tensor]:
            wins = slot[:, 1] > best
            return torch.where(wins, slot[:, 0], best), wins.to(best.dtype)

        best = time.new_full([time.shape[0]], -1e30)
        if torch.compiler.is_exporting():  # a Python loop would freeze N, and scan is slow outside an export
            wins = scan(challenge, best, rounds)[1]
        else:
            wins = torch.empty_like(rounds[..., 0])
            for index, slot in enumerate(rounds):
                best, wins[index] = challenge(best, slot)
        wins = wins.flip(0).T
        return (wins * (wins.cumsum(-1) == 1)).unsqueeze(1)


class Fetch(Layer):
    """The values weighted by a hop's attention: [B, 1, N] and [B, N, e] -> [B, e]."""

    def forward(self, attention: Tensor, values: Tensor) -> Tensor:
        return (attention @ values).squeeze(1)
