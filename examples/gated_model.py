"""A model of your own, trained, exported and run on the native kernels: python examples/gated_model.py STORIES OUT.onnx

It is a MemN2N in which a gate decides how much of each hop to keep.
"""

import sys

import torch
from torch import Tensor

import memrt
from memrt import nn

Slots = tuple[Tensor, Tensor]


class Gated(nn.MemoryNetwork):
    capacity = 50

    def __init__(self, vocabulary: nn.Vocabulary, *, hops: int = 2, dim: int = 32) -> None:
        super().__init__(vocabulary, hops=hops, dim=dim)
        self.keys, self.values, self.question = (nn.PositionEncoding(vocabulary.size, dim) for _ in range(3))
        self.attend = nn.TimedAttend(nn.normal(self.capacity, dim), nn.normal(self.capacity, dim))
        self.gates = torch.nn.ModuleList(nn.Linear(dim, dim) for _ in range(hops))
        self.respond = nn.Linear(dim, len(vocabulary.answers))

    def write(self, sentences: nn.Sentences) -> Slots:
        return self.keys(sentences.words), self.values(sentences.words)

    def read(self, question: nn.Sentences, slots: Slots, lengths: Tensor) -> nn.Reading:
        u, attention = self.question(question.words), []
        for gate in self.gates:
            o, p = self.attend(u, *slots, lengths)
            keep = gate(u).sigmoid()
            u = keep * o + (1 - keep) * u
            attention.append(p)
        return nn.Reading(self.respond(u), attention)


if __name__ == "__main__":
    stories, output = sys.argv[1:]
    memrt.export(memrt.train(stories, arch=Gated, steps=400), output)
    model = memrt.load(output, backend="native")
    print(model.ask(["Mary went to the kitchen.", "Mary went to the garden."], "Where is Mary?").text)
