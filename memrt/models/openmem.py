"""memrt's own model. A slot keeps what a sentence says apart from whom it is about: see `memrt.nn.names`."""

from typing import NamedTuple

import torch
from torch import Tensor

from memrt import nn

HEADS, ROLES = 2, 4
COUNT_LEVELS = 8


class Slot(NamedTuple):
    meaning: Tensor  # [..., d]
    codes: Tensor  # from here to `names`, what `nn.Roles` returns
    traits: Tensor
    earlier: Tensor
    names: Tensor
    references: Tensor  # [..., ROLES * TRAITS] what each role looks for in earlier sentences


class Hop(torch.nn.Module):
    """Reads the memory, then updates the state from the meanings read and from which codes match which."""

    def __init__(self, dim: int, hidden: int, dropout: float, *, first: bool) -> None:
        super().__init__()
        read = HEADS * ROLES
        registers = ROLES if first else ROLES + read  # the question's codes, and those that the last hop read
        self.control = nn.Linear(dim, HEADS * (dim + ROLES * registers + 2 + (0 if first else 3 * HEADS)))
        self.control.weight.data *= 0.3
        self.recall, self.compare, self.norm = nn.Recall(HEADS, ROLES), nn.Compare(), nn.Normalize()
        self.up = nn.Linear(dim + HEADS * dim + read * (registers + read) + HEADS, 2 * hidden)
        self.drop = torch.nn.Dropout(dropout)
        self.down = nn.Linear(hidden, dim)

    def forward(
        self, u: Tensor, registers: Tensor, *memory: Tensor, copies: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        state = self.norm(u)
        meanings, codes, nothing, attention = self.recall(self.control(state), registers, *memory, copies=copies)
        matches = self.compare(codes, torch.cat([registers, codes], -1))
        gate, value = self.up(torch.cat([state, meanings, 2 * matches, nothing], -1)).chunk(2, -1)
        return u + self.down(self.drop(gate * gate.sigmoid() * value)), codes, attention


class OpenMem(nn.MemoryNetwork):
    """Answers with a fixed answer, a name from the story, or a list of names."""

    def __init__(
        self, vocabulary: nn.Vocabulary, *, hops: int = 4, dim: int = 64, hidden: int = 96, dropout: float = 0.0
    ) -> None:
        super().__init__(vocabulary, hops=hops, dim=dim, hidden=hidden, dropout=dropout)
        self.norm = nn.Normalize()
        self.context = nn.Context(vocabulary.size, dim // 2, dim)
        self.up, self.down = nn.Linear(dim, 2 * dim), nn.Linear(2 * dim, dim)
        self.role_queries, self.role_others = nn.Linear(dim, ROLES * 2 * dim), nn.Linear(dim, ROLES * 2)
        self.references = nn.Linear(dim, ROLES * nn.TRAITS)
        self.roles, self.resolve = nn.Roles(vocabulary.span), nn.Resolve(ROLES)

        self.tally_control, self.tally = nn.Linear(dim, 2 * ROLES * (dim + ROLES * ROLES + 1)), nn.Tally()
        self.tally_control.weight.data *= 0.3
        self.count_steps = torch.nn.Parameter(-4 * (torch.arange(COUNT_LEVELS) + 0.5), requires_grad=False)
        self.count = nn.Linear(COUNT_LEVELS, dim)
        self.hops = torch.nn.ModuleList(Hop(dim, hidden, dropout, first=not hop) for hop in range(hops))
        self.respond = nn.Linear(dim, len(vocabulary.answers) + 1 + ROLES * hops * HEADS)
        self.point = nn.Point()

    def write(self, sentences: nn.Sentences) -> Slot:
        features, total = self.context(sentences.words, sentences.shapes)
        meaning = self.norm(total)
        meaning = self.norm(meaning + self.down(self.up(meaning).relu()))
        roles = self.roles(features, sentences.spans, self.role_queries(meaning), self.role_others(meaning))
        return Slot._make([meaning, *roles, self.references(meaning)])

    def read(self, question: nn.Sentences, slots: Slot, lengths: Tensor, copies: Tensor | None = None) -> nn.Reading:
        codes, names = self.resolve(*slots[1:])
        memory = torch.cat([slots.meaning, codes], -1)  # [B, N, d + ROLES * CODE]: key and value both
        query = self.write(question)
        u, asked = query.meaning, query.codes

        count, members, joins = self.tally(self.tally_control(u), asked, memory, names, copies=copies)
        u = u + self.count((4 * count + self.count_steps).sigmoid())

        registers = asked
        attention: list[Tensor] = []
        for hop in self.hops:
            u, read, weights = hop(u, registers, memory, lengths, *attention[-1:], copies=copies)
            registers = torch.cat([asked, read], -1)
            attention.append(weights)

        scores = self.respond(self.norm(u))  # the fixed answers, "a list", then a gate for each role that was read
        gates = scores.softmax(-1)[:, len(self.vocabulary.answers) + 1 :]
        pointers = self.point(gates, torch.cat(attention, 1), memory, names)
        return nn.Reading(scores, attention, nn.Mentions(names, query.names, pointers, members, joins))
