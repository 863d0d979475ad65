"""Stories and small models that many tests share. Each model is trained and exported once a session."""

import os
import random
from functools import cache
from pathlib import Path

import pytest
import torch

import memrt
from examples.gated_model import Gated
from memrt import nn
from memrt.runtime import BUNDLED

PEOPLE, PLACES = ["Mary", "John", "Sandra", "Daniel"], ["garden", "kitchen", "office", "hallway", "bathroom"]


class Teller(random.Random):
    """Stories of people who move, and of things that they take and drop."""

    def move(self):
        return f"{self.choice(PEOPLE)} {self.choice(['went', 'moved', 'travelled'])} to the {self.choice(PLACES)}."

    def sentence(self):
        who, thing = self.choice([*PEOPLE, "Zoë", "She", "He", "Then he"]), self.choice(["milk", "apple", "red lamp"])
        return self.choice([self.move(), self.move(), f"{who} took the {thing}.", f"{who} dropped the {thing} there."])

    def story(self, length):
        return [self.sentence() for _ in range(length)]

    def question(self):
        who = self.choice(PEOPLE)
        return self.choice([f"Where is {who}?", "Where is the milk?", f"What is {who} carrying?", "Who has the apple?"])

    def numbered(self, stories):
        """A training file: where is someone?"""
        lines = []
        for _ in range(stories):
            told = [self.move() for _ in range(self.randint(2, 8))]
            who = self.choice(told).split()[0]
            fact = max(at for at, sentence in enumerate(told) if sentence.startswith(who))
            asked = f"Where is {who}?\t{told[fact].split()[-1][:-1]}\t{fact + 1}"
            lines += [f"{number} {line}\n" for number, line in enumerate([*told, asked], 1)]
        return "".join(lines)


class Assorted(nn.MemoryNetwork):
    """Uses what no built-in model does, at widths that fill no vector."""

    def __init__(self, vocabulary):
        super().__init__(vocabulary)
        self.words, self.mix = nn.BagOfWords(vocabulary.size, 70), nn.Linear(70, 37)
        self.attend, self.respond = nn.Attend(), nn.Linear(18 + 19, len(vocabulary.answers), bias=False)

    def write(self, sentences):
        return self.mix(self.words(sentences.words)).tanh()

    def read(self, question, slots, lengths):
        u = self.write(question)
        o, p = self.attend(u[:, :19] * 3, slots[..., :19], slots[..., 19:], lengths)
        return nn.Reading(self.respond(torch.cat([o, (1 - u[:, -19:]).softmax(-1)], -1)), [p])


RECIPES = {
    "memn2n": ("memn2n", {"epochs": 12, "linear_start": 2}),
    "layerwise": ("memn2n", {"epochs": 4, "tying": "layerwise", "encoding": "bow", "hops": 2, "capacity": 70}),
    "memnn": ("memnn", {"steps": 200, "dim": 24}),
    "openmem": ("openmem", {"steps": 250, "rate": 0.02, "hops": 2, "dim": 24, "hidden": 20}),
    "gated": (Gated, {"steps": 100}),
    "assorted": (Assorted, {"steps": 100}),
}


@pytest.fixture
def teller():
    return Teller(0)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "moves.txt"
    path.write_text(Teller(1).numbered(1000), "utf-8")
    return path


@pytest.fixture(scope="session")
def trained(corpus):
    return cache(lambda name: memrt.train(corpus, RECIPES[name][0], quiet=True, **RECIPES[name][1]))


@pytest.fixture(scope="session")
def exported(trained, tmp_path_factory):
    @cache
    def exported(name):
        if name == "bundled":
            return BUNDLED
        path = tmp_path_factory.mktemp("models") / f"{name}.onnx"
        assert memrt.export(trained(name), path) == ["native", "onnxruntime"]
        return path

    return exported


@pytest.fixture(scope="session")
def tiny(exported):
    """The path of a MemN2N that holds 50 sentences."""
    return exported("memn2n")


@pytest.fixture(params=list(RECIPES))
def recipe(request):
    return request.param


@pytest.fixture(params=["memn2n", "memnn", "assorted", "bundled"])
def model(request, exported):
    return memrt.load(exported(request.param), "native")


@pytest.fixture(scope="session")
def same():
    """Asserts that two answers differ by rounding alone. `keys` turns the first one's indices into the second's."""

    def same(one, other, keys=None, tolerance=1e-4):
        assert one.probability == pytest.approx(other.probability, abs=tolerance)
        assert one.text == other.text or one.probability <= 0.5 + tolerance
        assert one.unknown_words == other.unknown_words
        for hop, other_hop in zip(one.evidence, other.evidence, strict=True):
            weights = [[item.weight for item in items] + [0] * (5 - len(items)) for items in (hop, other_hop)]
            assert weights[0] == pytest.approx(weights[1], abs=10 * tolerance)
            if weights[0][0] > weights[0][1] + 20 * tolerance:
                assert (keys[hop[0].index] if keys else hop[0].index, hop[0].sentence) == other_hop[0][:2]

    return same


@pytest.fixture
def babi():
    if "MEMRT_BABI_DIR" not in os.environ:
        pytest.skip("set MEMRT_BABI_DIR to the folder that holds bAbI's en/")
    return Path(os.environ["MEMRT_BABI_DIR"])
