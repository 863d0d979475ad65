"""The shapes that attention is timed on, and their data."""

import re
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from memrt.errors import InputError

Floats: TypeAlias = NDArray[np.float32]

SPREADS = {"flat": 1.0, "sharp": 8.0}  # the standard deviation of the scores
_MOST_NUMBERS = 1 << 40


class Shape(NamedTuple):
    memory: str  # "own" or "shared"
    queries: int
    slots: int
    width: int

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"(?:(own|shared):)?([1-9]\d{0,11})x([1-9]\d{0,11})x([1-9]\d{0,11})", text)
        if not found:
            raise InputError(f"{text!r} is not a shape: write own:QUERIESxSLOTSxWIDTH or shared:QUERIESxSLOTSxWIDTH")
        shape = cls(found[1] or "own", *map(int, found.groups()[1:]))
        if shape.flops > _MOST_NUMBERS:
            raise InputError(f"{text} is too large to time: give fewer queries or slots")
        return shape

    def __str__(self) -> str:
        return f"{self.memory}:{self.queries}x{self.slots}x{self.width}"

    @property
    def memories(self) -> int:
        return self.queries if self.memory == "own" else 1

    @property
    def flops(self) -> int:
        """Of the two products. The softmax is not counted."""
        return 4 * self.queries * self.slots * self.width

    @property
    def bytes(self) -> int:
        """Of the keys and values in float32."""
        return 8 * self.memories * self.slots * self.width


GRID = [
    Shape("own", 1, 10, 20),
    Shape("own", 1, 50, 32),
    Shape("own", 1, 320, 64),
    Shape("own", 32, 50, 32),
    Shape("own", 256, 50, 20),
    Shape("own", 1024, 10, 50),
    Shape("own", 64, 320, 64),
    Shape("own", 1, 4096, 64),
    Shape("own", 1, 100_000, 64),
    Shape("own", 1, 1_000_000, 64),
    Shape("shared", 64, 1000, 64),
    Shape("shared", 256, 10_000, 64),
    Shape("shared", 16, 100_000, 128),
]


def make_memory(shape: Shape, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Keys and values, [B, N, d] if each query has its own and [N, d] if not."""
    size = (shape.queries, shape.slots, shape.width)[shape.memory == "shared" :]
    return rng.standard_normal(size, np.float32), rng.standard_normal(size, np.float32)


def make_query(shape: Shape, scores: str, rng: np.random.Generator) -> Floats:
    query = rng.standard_normal((shape.queries, shape.width))
    return (query * SPREADS[scores] / np.linalg.norm(query, axis=1, keepdims=True)).astype(np.float32)
