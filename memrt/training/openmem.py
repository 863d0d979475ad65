"""The recipe for `openmem`. It is the same for any language and any data: see docs/models.md for its reasons."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from memrt import nn
from memrt.models import OpenMem
from memrt.training.batches import parts
from memrt.training.corpus import ABSTAIN, Array, Corpus
from memrt.training.disguise import STORIES, Retold, retell
from memrt.training.muon import Muon
from memrt.training.names import Names
from memrt.training.recipe import Recipe

UNANSWERABLE = 0.03  # the share of examples that lose every sentence about their subject
LENGTHENED, MOST_COPIES = 0.3, 8000  # the share in which unrelated sentences count many times over
RELATED_COPIES = 40  # and those that are related, but known to be no supporting facts
SUPPORT_WEIGHT, ROLE_WEIGHT = 0.3, 0.3
WORD_RATE = 5  # a word is in few batches, so its vector learns this many times as fast
TINY = 1e-20


@dataclass
class Lesson:
    """A batch of examples, as the corpus numbers their sentences and answers."""

    rows: Array  # [B]
    stories: Array  # [B, N]
    lengths: Array  # [B]
    answers: Array  # [B]
    support: Array  # [B, supports] ages, then -1
    voices: Array  # [B]
    copies: Array  # [B, N]


class OpenMemRecipe(Recipe):
    """Muon for the matrices and AdamW for the rest, on retold stories, with files drawn by what is left to learn."""

    batch_size = 128
    steps_factor, steps_power = 230, 1 / 3
    network: OpenMem

    def __init__(self, corpus: Corpus, device: torch.device, *, steps: int | None = None, rate: float = 0.002) -> None:
        super().__init__(corpus, device, steps=steps, rate=rate)
        self.names = names = Names(corpus)
        self.pointable = names.found & names.is_name[corpus.answer]
        fixed = np.union1d(corpus.answer[corpus.train][~self.pointable[corpus.train]], [ABSTAIN])
        self.vocabulary = nn.Vocabulary(self.words, self.fixed_answers(fixed), names.span)
        self.settings = {"dropout": 0.1 if self.steps * self.batch_size > 20 * len(corpus.train) else 0.0}
        self.items = np.zeros((len(corpus.answers), max(1, *map(len, corpus.items))), np.int64)  # [answers, items]
        for answer in np.flatnonzero(names.is_name):
            self.items[answer, : len(corpus.items[answer])] = corpus.items[answer]
        self.support = np.where(self._trusted_support()[:, None], corpus.support, -1)

    def _trusted_support(self) -> Array:
        """A file's supporting facts count if they mostly share a name with their question or answer."""
        corpus, bits = self.corpus, self.names.bits
        given = corpus.supported()
        facts = corpus.told[(corpus.first + corpus.length - 1)[:, None] - corpus.support.clip(0)]
        named = bits[corpus.question] | bits[self.items[corpus.answer, 0]]
        apt = ((bits[facts] & named[:, None] > 0) & (corpus.support >= 0)).any(1) | (named == 0)
        trusted = np.bincount(corpus.file, apt & given) > 0.7 * np.bincount(corpus.file, given)
        return given & trusted[corpus.file]

    def make_optimizers(self) -> list[torch.optim.Optimizer]:
        network = self.network
        inner = (layer for layer in network.modules() if isinstance(layer, nn.Linear) and layer is not network.respond)
        matrices: list[Tensor] = [layer.weight for layer in inner if min(layer.weight.shape) > 8]
        words = network.context.table
        rest = [p for p in network.parameters() if p.requires_grad and all(p is not m for m in [words, *matrices])]
        return [
            Muon(matrices, self.rate, weight_decay=0.05),
            torch.optim.AdamW(rest, self.rate, weight_decay=0.05, fused=True),
            torch.optim.AdamW([words], self.rate * WORD_RATE, weight_decay=0.05 / WORD_RATE, fused=True),
        ]

    def _plain_lesson(self, rows: Array) -> Lesson:
        corpus = self.corpus
        stories, lengths = corpus.stories(rows, self.capacity), np.minimum(corpus.length[rows], self.capacity)
        support = np.where(self.support[rows] < self.capacity, self.support[rows], -1)
        return Lesson(rows, stories, lengths, corpus.answer[rows], support, rows * 0, np.ones(stories.shape, "f"))

    def _remove_subjects(self, lesson: Lesson, rng: np.random.Generator) -> None:
        """Teaches abstaining."""
        for row in np.flatnonzero(rng.random(len(lesson.rows)) < UNANSWERABLE):
            if subjects := self.names.presumed(self.corpus.question[lesson.rows[row]]):
                subject = subjects[rng.integers(len(subjects))]
                kept = [s for s in lesson.stories[row, : lesson.lengths[row]] if not self.names.mentions(s, subject)]
                if kept:
                    lesson.stories[row] = kept + [0] * (lesson.stories.shape[1] - len(kept))
                    lesson.lengths[row], lesson.answers[row], lesson.support[row] = len(kept), ABSTAIN, -1

    def _lengthen(self, lesson: Lesson, rng: np.random.Generator) -> None:
        """Teaches long stories. Saying a thing twice changes no answer, so a wrong guess at what is related is safe."""
        bits, told = self.names.bits, self.names.bits[lesson.stories]
        asked = bits[self.corpus.question[lesson.rows]][:, None]
        facts = (lesson.support[:, :, None] == np.arange(told.shape[1])).any(1)
        supported = facts.any(1, keepdims=True)
        facts = np.where(supported, facts, told & asked > 0)
        related = np.column_stack([asked, bits[self.items[lesson.answers]], told * facts])
        unrelated = (told & np.bitwise_or.reduce(related, 1, keepdims=True) == 0) & ~facts
        extent = rng.random((len(told), 1)) * (rng.random((len(told), 1)) < LENGTHENED)
        chained = supported & self.pointable[lesson.rows, None] & ~self.names.lists[lesson.rows, None]
        most = np.where(unrelated, MOST_COPIES, np.where(chained & ~facts, RELATED_COPIES, 1))
        lesson.copies = (most**extent).astype(np.float32)

    def loss(self, rng: np.random.Generator) -> Tensor:
        running = np.array(self.progress.file_losses)
        need = np.sqrt(running + 1e-3) * [len(rows) ** 0.5 for rows in self.corpus.by_file]
        files = rng.choice(len(need), self.batch_size, p=0.8 * need / need.sum() + 0.2 / len(need))
        choices = [self.corpus.by_file[file] for file in files]
        lesson = self._plain_lesson(
            np.array([rows[at] for rows, at in zip(choices, rng.integers(list(map(len, choices))), strict=True)])
        )
        lesson.voices = rng.choice(len(STORIES), len(files), p=STORIES)
        self._remove_subjects(lesson, rng)
        self._lengthen(lesson, rng)

        roles: list[Tensor] = []
        with self.network.roles.choose.register_forward_hook(lambda _module, _scores, choice: roles.append(choice)):
            text, losses, guidance = self._study(lesson, rng)
        plain = lesson.voices == 0
        np.add.at(running, files[plain], 0.003 * (losses.detach().cpu().numpy()[plain] - running[files[plain]]))
        self.progress.file_losses = running.clip(0).tolist()
        return losses.mean() + guidance / len(files) + ROLE_WEIGHT * text.role_loss(roles)

    def _study(self, lesson: Lesson, rng: np.random.Generator) -> tuple[Retold, Tensor, Tensor]:
        """Returns the text as the model saw it, each answer's loss, and the loss on the supporting facts."""
        items, count = self.items[lesson.answers], len(self.corpus.starts)
        asked = np.column_stack([self.corpus.question[lesson.rows], items, lesson.stories])
        keys, index = np.unique(asked + count * lesson.voices[:, None] * (asked > 0), return_inverse=True)
        questions, items, stories = np.split(index.reshape(asked.shape), [1, 1 + items.shape[1]], 1)
        text = retell(self.names, self.word_ids, keys % count, keys // count, np.isin(np.arange(len(keys)), items), rng)
        wanted = text.spans[items, 0, (text.sizes[items] - 1).clip(0)] * self.pointable[lesson.rows, None]

        losses, guidance = torch.zeros(len(asked), device=self.device), torch.zeros((), device=self.device)
        for part in parts(self.network, text, stories, lesson.lengths, questions[:, 0], self.device):
            copies = self.tensor(lesson.copies[part.rows, None, : part.slots.names.shape[1]])
            reading = self.network.read(*part[1:], copies=copies if self.network.training else None)
            lists = self.names.lists[lesson.rows[part.rows]]
            classes = self.classes[lesson.answers[part.rows]]
            targets = self.tensor(classes), self.tensor(wanted[part.rows]), self.tensor(lists)
            losses[part.rows] = _answer_loss(reading, *targets, copies, len(self.vocabulary.answers))
            # Head 0 of hop k should read the k-th supporting fact, where the facts form a short chain.
            chain = min(3, len(reading.attention))
            support = lesson.support[part.rows]
            row, hop = np.nonzero((support[:, :chain] >= 0) & ((support[:, chain] < 0) & ~lists)[:, None])
            first_heads = torch.stack([attention[:, 0] for attention in reading.attention[:chain]], 1)
            guidance = guidance - SUPPORT_WEIGHT * (first_heads[row, hop, support[row, hop]] + TINY).log().sum()
        return text, losses, guidance

    def judge_batch(self, rows: Array) -> Array:
        """An answer counts as right when it is likelier than all others together."""
        losses = self._study(self._plain_lesson(rows), np.random.default_rng(0))[1].cpu().numpy()
        return np.stack([losses > np.log(2), losses])

    def finish(self) -> None:
        """Rounds to 16 bits, which halves the file and the bytes that each question reads."""
        for weight in self.network.parameters():
            weight.data = weight.data.half().float()


def _answer_loss(
    reading: nn.Reading, classes: Tensor, wanted: Tensor, lists: Tensor, copies: Tensor, fixed: int
) -> Tensor:
    """[B] -log p(answer). `classes` [B] is -1 for no fixed answer, and `wanted` [B, items] holds names, then 0."""
    assert reading.mentions is not None
    names, _, pointers, members, _ = reading.mentions
    probabilities = reading.scores.softmax(-1)
    is_item = (names.mT.unsqueeze(1) == wanted[..., None, None]) & (wanted > 0)[..., None, None]  # [B, items, R, N]
    listed = lists & (wanted[:, 0] > 0)
    single = probabilities.gather(1, classes.clamp(min=0)[:, None])[:, 0] * (classes >= 0)
    single = single + (pointers * is_item[:, 0]).sum((1, 2))
    present = ((members.unsqueeze(1) * is_item).sum((2, 3)) + 1e-8).log() * is_item.flatten(2).any(-1)
    absent = (-members.clamp(max=1 - 1e-6)).log1p() * copies * ~is_item.any(1)
    set_loss = -(present.sum(1) + absent.sum((1, 2)).clamp(min=-1e4).neg().div(8).log1p().mul(-8))
    return -(torch.where(listed, probabilities[:, fixed], single) + 1e-8).log() + set_loss * lists
