"""The recipes of the two papers."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from memrt import nn
from memrt.errors import InputError
from memrt.models import MemNN
from memrt.training.batches import Part
from memrt.training.corpus import Array, Corpus
from memrt.training.recipe import Recipe


class MemN2NRecipe(Recipe):
    """Plain SGD as in the authors' code: linear start, then epochs in which the rate is halved three times."""

    CLIP = 40

    def __init__(
        self,
        corpus: Corpus,
        device: torch.device,
        *,
        epochs: int | None = None,
        linear_start: int | None = None,
        rate: float | None = None,
    ) -> None:
        joint = len(corpus.by_file) > 1
        epochs = epochs or (60 if joint else 100)
        if linear_start is None:
            linear_start = epochs // (2 if joint else 5)
        epoch = -(-len(corpus.train) // self.batch_size)
        self.linear_steps, self.halving_steps = linear_start * epoch, epochs * epoch / 4
        rate = rate or (0.005 if linear_start else 0.01)
        super().__init__(corpus, device, steps=(linear_start + epochs) * epoch, rate=rate)
        self.settings = {"dim": 50 if joint else 20}

    def make_optimizers(self) -> list[torch.optim.Optimizer]:
        return [torch.optim.SGD(self.network.parameters(), self.rate, fused=True)]

    def pace(self) -> float:
        return 0.5 ** (max(0, self.progress.step - self.linear_steps) // self.halving_steps)

    def loss(self, rng: np.random.Generator) -> Tensor:
        for hop in self.network.get_submodule("hops").children():
            assert isinstance(hop, nn.TimedAttend)
            hop.linear = self.progress.step < self.linear_steps
        return super().loss(rng) * self.batch_size

    def clip(self) -> None:
        """By the spectral norm, taken as the 16th root of the norm of (G'G)^8: that is far cheaper than exact."""
        gradients = [weight.grad for weight in self.network.parameters() if weight.grad is not None]
        powers = torch.stack([gradient.T @ gradient for gradient in gradients])
        scale = powers.norm(dim=(1, 2)) + 1e-12
        powers /= scale[:, None, None]
        for _ in range(3):
            powers = powers @ powers
        spectral = (scale * powers.norm(dim=(1, 2)) ** (1 / 8)).sqrt()
        torch._foreach_mul_(gradients, (self.CLIP / spectral).clamp(max=1).unbind())

    def review(self) -> None:
        """The schedule is fixed, so there is nothing to decide between rounds."""


class MemNNRecipe(Recipe):
    """A margin loss on each of the three choices, given the right earlier ones, against all the wrong candidates."""

    MARGIN = 1.0
    steps_factor = 40
    network: MemNN

    def __init__(self, corpus: Corpus, device: torch.device, *, steps: int | None = None, rate: float = 0.01) -> None:
        if missing := int((~corpus.supported()[corpus.train]).sum()):
            raise InputError(
                f"memnn learns from supporting facts, and {missing:,} of {len(corpus.train):,} questions have none: "
                "add them, or train openmem or memn2n, which need answers alone"
            )
        super().__init__(corpus, device, steps=steps, rate=rate)

    def part_loss(self, rows: Array, part: Part) -> Tensor:
        network, keys = self.network, part.slots[0]
        support = np.minimum(self.corpus.support[rows], keys.shape[1] - 1)
        ages = self.tensor(np.stack([support[:, 0], np.where(support[:, 1] < 0, support[:, 0], support[:, 1])])).long()
        first, second = F.one_hot(ages, keys.shape[1]).unsqueeze(2).float()
        age = torch.arange(keys.shape[1], device=self.device)

        scores, targets = network.respond(part.question, part.slots, first, second), self.targets(rows)
        loss = F.multi_margin_loss(scores, targets, margin=self.MARGIN, reduction="sum") * scores.shape[1]
        for right, anchor in zip(ages.unsqueeze(-1), (None, first), strict=True):
            holding, challenging = nn.Pick.strengths(*network.query(part.question, part.slots, anchor), keys, anchor)
            # The right slot must beat each older holder, and hold off each newer challenger.
            lead = torch.where(
                age > right, challenging.gather(1, right) - holding, holding.gather(1, right) - challenging
            )
            loss = loss + ((self.MARGIN - lead).relu() * ((age != right) & (age < part.lengths[:, None]))).sum()
        return loss
