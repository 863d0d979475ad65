"""PyTorch's own answer to a question in text, which exports and tests hold the backends to."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from memrt import _native, nn
from memrt.text.tokens import FIRST_WORD, UNKNOWN, tokenize, words


class Reference:
    def __init__(self, network: nn.MemoryNetwork) -> None:
        self.network, self.span = network, network.vocabulary.span
        self.ids = {word: index for index, word in enumerate(network.vocabulary.words, FIRST_WORD)}

    def sentences(self, texts: Sequence[str]) -> nn.Sentences:
        """[len(texts), L]"""
        rows = []
        for text in texts:
            spelled, shapes = tokenize(text)
            spans = _native.span_names(text, self.span)
            rows.append(
                torch.tensor(
                    [[self.ids.get(w, UNKNOWN), s, *n] for w, s, n in zip(spelled, shapes, spans, strict=True)]
                )
            )
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        return nn.Sentences(padded[..., 0], padded[..., 1], padded[..., 2:])

    def read(self, story: Sequence[str], question: str) -> nn.Reading:
        told = story[::-1][: self.network.capacity]
        with torch.no_grad():
            slots = nn.Sentences(*(part.unsqueeze(0) for part in self.sentences(told)))
            return self.network(slots, torch.tensor([len(told)]), self.sentences([question]))

    def probability(self, reading: nn.Reading, answer: str | None) -> float:
        """What a reading gives to an answer: see kernels/respond.c."""
        answers = self.network.vocabulary.answers
        probabilities = reading.scores[0].softmax(-1)
        if reading.mentions is None:
            return float(probabilities[answers.index(answer)])
        names, _, pointers, members, _ = (part[0] for part in reading.mentions)
        given = [self._name(item) for item in answer.split(",")] if answer else []
        whole = self._name(answer) if answer else -1
        same = [at for at, text in enumerate(answers) if text == answer or (text and self._name(text) == whole)]
        total = float(probabilities[same].sum() + pointers[whole == names.T].sum())
        membership = _summed(names.T, members)
        if {name for name, share in membership.items() if share > 0.5} in ({*given}, {whole}) and answer:
            shares = [min(share, 1) if share > 0.5 else 1 - share for share in membership.values()]
            total += float(probabilities[len(answers)] * torch.tensor(shares).prod())
        return min(total, 1)

    @staticmethod
    def _name(text: str) -> int:
        count = len(words(text))
        return _native.span_names(text, count)[0][-1] if count else -1


def _summed(names: Tensor, weights: Tensor) -> dict[int, float]:
    sums: dict[int, float] = defaultdict(float)
    for name, weight in zip(names[names > 0].tolist(), weights[names > 0].tolist(), strict=True):
        sums[name] += weight
    return sums
