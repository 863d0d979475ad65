"""A plan: the bytes from which the C library builds a model. kernels/plan.c gives their layout."""

import struct
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple, TypeAlias

from memrt.errors import ModelError
from memrt.runtime.modelfile import ModelFile

VERSION = 1
NAME_FLOATS = 2


class Place(IntEnum):
    """Where a value lies: see `location` in kernels/model.h."""

    SENTENCE = 1
    QUESTION = 2
    SLOT = 3
    WORD = 4
    SERIES = 5


class View(NamedTuple):
    """Some columns of a value."""

    value: int
    column: int
    width: int

    def part(self, column: int, width: int) -> "View":
        return View(self.value, self.column + column, width)


class Weight(NamedTuple):
    rows: int
    columns: int
    half: bool
    data: bytes


Operand: TypeAlias = View | Weight | None
Step: TypeAlias = tuple[str, list[Operand]]


class Plan:
    """Two programs of steps over numbered values."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        self.places: list[Place] = []
        self.widths: list[int] = []
        self.write: list[Step] = []
        self.read: list[Step] = []
        self.weights: dict[Weight, int] = {}
        self.results: list[Operand] = []
        self.attention: list[Operand] = []

    def value(self, place: Place, width: int) -> View:
        self.places.append(place)
        self.widths.append(width)
        return View(len(self.widths) - 1, 0, width)

    def keep(self, operand: Operand) -> None:
        """Makes a sentence's value part of its slot."""
        if isinstance(operand, View) and self.places[operand.value] is Place.SENTENCE:
            self.places[operand.value] = Place.SLOT

    def finish(self, scores: View, attention: View, mentions: Sequence[Operand]) -> "Plan":
        """Takes what the graph's outputs hold."""
        probabilities = self.value(Place.QUESTION, scores.width)
        self.read.append(("Softmax", [probabilities, scores]))
        self.results = [scores, probabilities, *(mentions or [None] * 5)]
        self.keep(self.results[2])
        heads = self.file.heads
        self.attention = [attention.part(sum(heads[:hop]), count) for hop, count in enumerate(heads)]
        return self

    @property
    def slot_width(self) -> int:
        """The floats in a slot that a hop reads."""
        read = [x for _, operands in self.read for x in operands if isinstance(x, View)]
        return max((x.width for x in read if self.places[x.value] is Place.SLOT), default=0)

    @property
    def question_work(self) -> int:
        """Roughly what the weights cost a question, in floats of slots read."""
        matrices = [operands[-1] for name, operands in self.read if name == "MatMul" and operands]
        return sum(matrix.rows * matrix.columns for matrix in matrices if isinstance(matrix, Weight)) // 16

    def __bytes__(self) -> bytes:
        file = self.file
        programs = _listed(map(self._step, self.write)) + _listed(map(self._step, self.read))
        results = b"".join(map(self._operand, self.results)) + _listed(map(self._operand, self.attention))
        return b"".join(
            [
                _numbers(VERSION, file.capacity or 0, file.span),
                _listed(map(_text, file.words)),
                _listed(_numbers(0) if answer is None else _numbers(1) + _text(answer) for answer in file.answers),
                _listed(map(_numbers, self.places, self.widths)),
                _listed(_numbers(w.rows, w.columns, w.half) + w.data for w in self.weights),
                programs,
                results,
            ]
        )

    def _step(self, step: Step) -> bytes:
        return _text(step[0]) + _listed(map(self._operand, step[1]))

    def _operand(self, operand: Operand) -> bytes:
        if isinstance(operand, Weight):
            return _numbers(1, self.weights.setdefault(operand, len(self.weights)))
        return _numbers(0) if operand is None else _numbers(2, *operand)


def without_layers(file: ModelFile) -> Plan:
    """For another runtime: C then only tokenizes, keeps the memory, and turns the graph's outputs into answers."""
    plan, roles = Plan(file), file.roles
    mentions = []
    if roles:
        mentions = [plan.value(place, roles * NAME_FLOATS) for place in (Place.SLOT, Place.QUESTION)]
        mentions += [plan.value(Place.SERIES, roles) for _ in range(3)]
    return plan.finish(plan.value(Place.QUESTION, file.scores), plan.value(Place.SERIES, sum(file.heads)), mentions)


def _numbers(*numbers: int) -> bytes:
    try:
        return struct.pack(f"<{len(numbers)}I", *numbers)
    except struct.error as error:
        raise ModelError("a size in the model is negative or far too large") from error


def _text(text: str) -> bytes:
    data = text.encode(errors="replace")
    return len(data).to_bytes(4, "little") + data


def _listed(items: Iterable[bytes]) -> bytes:
    parts = list(items)
    return b"".join([_numbers(len(parts)), *parts])
