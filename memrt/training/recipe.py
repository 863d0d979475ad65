"""How a model learns. This recipe serves any model; the built-in ones refine it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from memrt import nn
from memrt.training.batches import Part, Text, parts
from memrt.training.corpus import Array, Corpus

LONGEST_STORY = 512  # sentences that training reads for a model with no capacity of its own
VALIDATION_SAMPLE = 4000  # questions checked between rounds


@dataclass
class Progress:
    """Where one run stands. With the weights and the optimisers, this is all that resuming needs."""

    steps: int  # planned; the validation curve may shorten it
    cooling: int  # the step from which the learning rate falls
    step: int = 0
    file_losses: list[float] = field(default_factory=list)


class Recipe:
    """Adam on the cross-entropy of the answers, for a number of steps that follows from the data.

    The rate stays up, which is what gets a model off a plateau, until each file is learned or over half of the
    steps are gone. Then it falls to nothing.
    """

    batch_size = 32
    round_steps = 200  # between validations and checkpoints
    steps_factor, steps_power = 60, 1 / 2  # the steps for n questions: factor * n ** power

    def __init__(self, corpus: Corpus, device: torch.device, *, steps: int | None = None, rate: float = 0.01) -> None:
        self.corpus, self.device, self.rate = corpus, device, rate
        self.fixed_length = steps is not None
        self.steps = steps or max(self.round_steps, round(self.steps_factor * len(corpus.train) ** self.steps_power))
        self.words, self.word_ids = corpus.word_ids()
        self.settings: dict[str, Any] = {}  # defaults for the model's options that depend on the data
        self.vocabulary = nn.Vocabulary(self.words, self.fixed_answers(np.unique(corpus.answer[corpus.train])))

    def fixed_answers(self, answers: Array) -> list[str | None]:
        """Makes these of the corpus's answers the model's classes."""
        self.classes = np.full(len(self.corpus.answers), -1)
        self.classes[answers] = np.arange(len(answers))
        return [self.corpus.answers[answer] for answer in answers]

    def start(self, network: nn.MemoryNetwork) -> None:
        """Begins a run."""
        self.network = network.to(self.device)
        self.capacity = network.capacity or LONGEST_STORY
        self.optimizers = self.make_optimizers()
        self.progress = Progress(self.steps, round(self.steps * 0.55), file_losses=[1.0] * len(self.corpus.by_file))

    def make_optimizers(self) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adam(self.network.parameters(), self.rate, fused=True)]

    def pace(self) -> float:
        """The share of each optimiser's rate that applies now."""
        now = self.progress
        return min(1, (now.step + 1) / 100, (now.steps - now.step) / (now.steps - now.cooling + 1))

    def clip(self) -> None:
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)

    def step(self, rng: np.random.Generator) -> None:
        """One update."""
        self.network.zero_grad()
        self.loss(rng).backward()
        self.clip()
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * self.pace()
            optimizer.step()
        self.progress.step += 1

    def review(self) -> float | None:
        """Called after each round. Returns the validation error, and ends the run early if all is learned."""
        corpus, now = self.corpus, self.progress
        rows = corpus.valid[:: 1 + len(corpus.valid) // VALIDATION_SAMPLE]
        wrong = self.judge(rows)[0]
        worst = max(wrong[corpus.file[rows] == file].mean() for file in np.unique(corpus.file[rows]))
        if worst <= 0.005 and now.step < now.cooling and not self.fixed_length:
            now.cooling, now.steps = now.step, min(now.steps, now.step + max(2 * self.round_steps, now.step * 4 // 5))
        return float(wrong.mean())

    def loss(self, rng: np.random.Generator) -> Tensor:
        rows = rng.choice(self.corpus.train, self.batch_size)
        losses = [self.part_loss(rows[part.rows], part) for part in self.parts(rows)]
        return torch.stack(losses).sum() / len(rows)

    def part_loss(self, rows: Array, part: Part) -> Tensor:
        return F.cross_entropy(self.network.read(*part[1:]).scores, self.targets(rows), reduction="sum")

    def targets(self, rows: Array) -> Tensor:
        return self.tensor(self.classes[self.corpus.answer[rows]])

    def tensor(self, values: Array) -> Tensor:
        return torch.from_numpy(values).to(self.device)

    def parts(self, rows: Array) -> Iterator[Part]:
        corpus = self.corpus
        asked = np.column_stack([corpus.question[rows], corpus.stories(rows, self.capacity)])
        sentences, index = np.unique(asked, return_inverse=True)
        places = corpus.places(sentences)
        places = places[corpus.tokens[places] > 0]
        types = corpus.tokens[places]
        text = Text.pad(corpus.sizes(sentences), self.word_ids[types], corpus.shapes[places], types, span=0)
        index, lengths = index.reshape(asked.shape), np.minimum(corpus.length[rows], self.capacity)
        return parts(self.network, text, index[:, 1:], lengths, index[:, 0], self.device)

    def judge(self, rows: Array) -> tuple[Array, Array]:
        """For each of these examples, whether the model gets it wrong, and its loss."""
        self.network.eval()
        with torch.no_grad():
            verdicts = [self.judge_batch(rows[at : at + 256]) for at in range(0, len(rows), 256)]
        self.network.train()
        wrong, losses = np.concatenate(verdicts, 1)
        return wrong, losses

    def judge_batch(self, rows: Array) -> Array:
        verdicts = np.zeros((2, len(rows)))
        for part in self.parts(rows):
            scores, targets = self.network.read(*part[1:]).scores, self.targets(rows[part.rows])
            losses = F.cross_entropy(scores, targets, ignore_index=-1, reduction="none")
            verdicts[:, part.rows] = torch.stack([scores.argmax(-1) != targets, losses]).cpu()
        return verdicts

    def finish(self) -> None:
        """Ends a run."""
