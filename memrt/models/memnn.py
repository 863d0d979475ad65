"""Memory Networks (Weston, Chopra and Bordes, arXiv:1410.3916)."""

import torch
from torch import Tensor

from memrt import nn

Slots = tuple[Tensor, Tensor, Tensor]  # a sentence as O's candidate, as O's context, and as R's context


class MemNN(nn.MemoryNetwork):
    """O picks two sentences, and R the best answer given both. Each score is (U phi(x)) . (U phi(y)).

    A word has one column of U for each part that it can play, so each U is three tables.
    """

    def __init__(self, vocabulary: nn.Vocabulary, *, dim: int = 100) -> None:
        super().__init__(vocabulary, dim=dim)
        self.O_question, self.O_picked, self.O_candidate, self.R_question, self.R_picked = (
            nn.BagOfWords(vocabulary.size, dim) for _ in range(5)
        )
        self.O_time = nn.normal(dim, 3)
        self.R_second = torch.nn.Parameter(torch.ones(dim))  # without it, R cannot tell which pick a word came from
        self.R_candidate = nn.normal(dim, len(vocabulary.answers))
        self.pick, self.fetch = nn.Pick(), nn.Fetch()

    def write(self, sentences: nn.Sentences) -> Slots:
        """I makes a bag of words, and G writes it to the next slot."""
        return self.O_candidate(sentences.words), self.O_picked(sentences.words), self.R_picked(sentences.words)

    def read(self, question: nn.Sentences, slots: Slots, lengths: Tensor) -> nn.Reading:
        first = self.pick(*self.query(question, slots, None), slots[0], lengths)
        second = self.pick(*self.query(question, slots, first), slots[0], lengths, first)
        return nn.Reading(self.respond(question, slots, first, second), [first, second])

    def query(self, question: nn.Sentences, slots: Slots, first: Tensor | None) -> tuple[Tensor, Tensor]:
        """O: U phi(x) for the question and any sentence picked so far, and its weights on the three time flags."""
        x = self.O_question(question.words)
        if first is not None:
            x = x + self.fetch(first, slots[1])
        return x, torch.matmul(x, self.O_time)

    def respond(self, question: nn.Sentences, slots: Slots, first: Tensor, second: Tensor) -> Tensor:
        """R: a score for each answer."""
        x = self.R_question(question.words) + self.fetch(first, slots[2]) + self.R_second * self.fetch(second, slots[2])
        return x @ self.R_candidate
