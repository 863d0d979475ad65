"""From an ONNX graph to a plan.

A value's axes say where it lies, and a step that depends on the story alone belongs to `write`. The layers' own
rules are not repeated here: the C library checks each step against them.
"""

import struct
from typing import Any

from memrt.errors import BackendError
from memrt.runtime.modelfile import BATCH, DOMAIN, INPUTS, QUESTION_WORDS, SLOTS, WORDS, ModelFile
from memrt.runtime.plan import NAME_FLOATS, Operand, Place, Plan, View, Weight
from memrt.runtime.schema import FLOAT16, FLOAT32, INT64

STANDARD = {"Add", "Sub", "Mul", "Relu", "Sigmoid", "Tanh", "Softmax", "MatMul"}
REARRANGING = {"Cast", "Concat", "Identity", "Slice", "Split"}
LOOKS_BACK = {"Resolve": (2, 4)}  # the inputs that a layer also reads in earlier slots

_PLACES: dict[tuple[int | str, ...], Place] = {
    (BATCH,): Place.QUESTION,
    (BATCH, SLOTS): Place.SENTENCE,
    (BATCH, SLOTS, WORDS): Place.WORD,
    (BATCH, QUESTION_WORDS): Place.WORD,
}


def lower(file: ModelFile) -> Plan:
    """Raises BackendError, with the reason, if the native runtime cannot run this graph."""
    if file.edited:
        raise BackendError("the file was edited, which the native kernels would not notice")
    if file.inlined:
        raise BackendError("the file was exported with --inline")
    foreign = {node.op_type for node in file.graph.node if node.domain != DOMAIN} - STANDARD - REARRANGING
    if foreign:
        raise BackendError(f"it has no kernel for {', '.join(sorted(foreign))[:200]}")
    try:
        return _Lowering(file).plan
    except (KeyError, IndexError, ValueError, struct.error) as error:
        raise BackendError(f"the graph is malformed ({error!r})") from error


class _Lowering:
    def __init__(self, file: ModelFile) -> None:
        self.file, self.plan = file, Plan(file)
        self.constants = {tensor.name: tensor for tensor in file.graph.initializer}
        self.views: dict[str, View] = {}
        self.of_story = set(INPUTS[:3])  # values that have a row for each sentence or for each of their words
        for node in file.graph.node:
            self._lower(node)
        scores, attention, *mentions = (self.views[name] for name in file.outputs)
        self.plan.finish(scores, attention, mentions)

    def _lower(self, node: Any) -> None:
        name, inputs = node.op_type, list(node.input)
        if name == "Cast" and inputs[0] in self.constants and self.file.values[node.output[0]].elem_type == FLOAT32:
            self.constants[node.output[0]] = self.constants[inputs[0]]
            return
        varying = [value for value in inputs if value not in self.constants]
        writing = self.of_story.issuperset(varying)
        if writing:
            self.of_story.update(node.output)
        steps = self.plan.write if writing else self.plan.read
        if name == "Identity" or (name == "Slice" and self._keeps_all(node)):
            self.views[node.output[0]] = self.views[inputs[0]]
        elif name in ("Slice", "Split"):
            column = self._slice_start(node) if name == "Slice" else 0
            self._check_axis(node, inputs[0], self._integers(inputs[3])[0] if name == "Slice" else _axis(node, 0))
            for output in node.output:
                self.views[output] = self.views[inputs[0]].part(column, self._layout(output)[1])
                column += self.views[output].width
        elif name == "Concat":
            self._check_axis(node, node.output[0], _axis(node, 0))
            whole, column = self._define(node.output[0]), 0
            for part in (self.views[value] for value in inputs):
                steps.append(("Copy", [whole.part(column, part.width), part]))
                column += part.width
        else:
            steps.append(self._step(node, writing))

    def _step(self, node: Any, writing: bool) -> tuple[str, list[Operand]]:
        name = node.op_type.partition("_")[0]
        if node.domain != DOMAIN:
            if name == "Cast" or any(map(self.file.holds_integers, node.output)):
                raise BackendError(f"it has no kernel for {name} on integers")
            if name == "Softmax":
                self._check_axis(node, node.output[0], _axis(node, -1))
        operands = [self._operand(value) for value in node.input if value not in INPUTS]
        for index, operand in enumerate(operands):
            if not writing or index in LOOKS_BACK.get(name, ()):
                self.plan.keep(operand)
        return name, [*map(self._define, node.output), *operands]

    def _layout(self, value: str) -> tuple[Place, int]:
        *rows, last = shape = self.file.shape(value)
        if len(shape) == 3 and (shape[0], last) == (BATCH, SLOTS) and isinstance(shape[1], int):
            return Place.SERIES, shape[1]
        if tuple(rows) not in _PLACES or not isinstance(last, int):
            raise BackendError(f"it has no kernels for values of shape {list(shape)}")
        return _PLACES[tuple(rows)], last * (NAME_FLOATS if self.file.holds_integers(value) else 1)

    def _define(self, value: str) -> View:
        view = self.views[value] = self.plan.value(*self._layout(value))
        return view

    def _operand(self, value: str) -> Operand:
        if value not in self.constants:
            return self.views[value]
        tensor = self.constants[value]
        if tensor.data_type not in (FLOAT32, FLOAT16) or len(tensor.dims) > 2:
            raise BackendError("its weights are floats with at most two axes")
        rows, columns = [1, 1, *tensor.dims][-2:]
        if not 0 < rows * columns * (2 if tensor.data_type == FLOAT16 else 4) == len(tensor.raw_data) or rows < 0:
            raise ValueError(f"the data of {value} does not fit its shape")
        return Weight(rows, columns, tensor.data_type == FLOAT16, tensor.raw_data)

    def _integers(self, value: str) -> tuple[int, ...]:
        if self.constants[value].data_type != INT64:
            raise ValueError(f"{value} holds no integers")
        return struct.unpack("<q", self.constants[value].raw_data)

    def _keeps_all(self, node: Any) -> bool:
        if len(node.input) > 4 and self._integers(node.input[4]) != (1,):
            raise BackendError("it has no kernel for a Slice with a step")
        return self.file.shape(node.input[0]) == self.file.shape(node.output[0])

    def _slice_start(self, node: Any) -> int:
        floats = NAME_FLOATS if self.file.holds_integers(node.input[0]) else 1
        return (
            floats * slice(self._integers(node.input[1])[0], None).indices(self.views[node.input[0]].width // floats)[0]
        )

    def _check_axis(self, node: Any, value: str, axis: int) -> None:
        place, rank = self._layout(value)[0], len(self.file.shape(value))
        if axis % rank != (1 if place is Place.SERIES else rank - 1):
            raise BackendError(f"it has no kernel for {node.op_type} across questions, slots or words")


def _axis(node: Any, default: int) -> int:
    return next((attribute.i for attribute in node.attribute if attribute.name == "axis"), default)
