"""A model as an ONNX graph: a straight list of standard operators and calls to one function for each layer."""

from collections.abc import Sequence

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor

from memrt import nn
from memrt.errors import ModelError
from memrt.exporting import calls
from memrt.exporting.tracing import IR_VERSION, trace
from memrt.nn.network import Layer
from memrt.runtime.modelfile import AXES, INPUTS, Shape, output_names

_SMALLEST_HALVED = 256  # elements: a Cast is not worth it for fewer


def build_graph(network: nn.MemoryNetwork) -> tuple[onnx.ModelProto, list[int]]:
    """Returns the graph, and the number of heads in each hop."""
    if network.capacity is not None and network.capacity < 2:
        raise ModelError("a model's capacity must be at least 2 sentences")

    # The model runs at two sets of sizes. The pair of sizes that an axis then takes tells which axis it is.
    slots = min(6, network.capacity or 6)
    sizes, other_sizes = (3, slots, 5, 4), (7, slots - 1, 9, 11)
    axes: dict[tuple[int, int], str] = dict(zip(zip(sizes, other_sizes, strict=True), AXES, strict=True))

    def shapes_of(tensors: Sequence[Tensor], others: Sequence[Tensor]) -> tuple[Shape, ...]:
        pairs = (zip(x.shape, y.shape, strict=True) for x, y in zip(tensors, others, strict=True))
        return tuple(tuple(axes.get(pair, pair[0]) for pair in shape) for shape in pairs)

    inputs, other_inputs = _examples(network, *sizes), _examples(network, *other_sizes)
    made = calls.record(network, lambda: _read(network, *inputs))
    other_made = calls.record(network, lambda: _read(network, *other_inputs))

    functions: dict[object, onnx.FunctionProto] = {}
    stubs = []
    for call, other in zip(made, other_made, strict=True):
        taken, given = shapes_of(call.inputs, other.inputs), shapes_of(call.outputs, other.outputs)
        if (kind := (type(call.layer), taken, given)) not in functions:
            name = f"{type(call.layer).__name__}_{len(functions)}"
            functions[kind] = calls.function_of(call, name, taken, network.capacity)
        stubs.append((functions[kind].name, call, given))

    def outputs(*inputs: Tensor) -> tuple[Tensor, ...]:
        size_of, pending = dict(zip(AXES, (*inputs[0].shape, inputs[4].shape[1]), strict=True)), iter(stubs)

        def stub(_: Layer, operands: list[Tensor]) -> Sequence[Tensor]:
            name, call, shapes = next(pending)
            return calls.emit(
                name, operands, call, [[size_of[n] if isinstance(n, str) else n for n in shape] for shape in shapes]
            )

        with calls.intercepted(network, stub):
            scores, attention, mentions = _read(network, *inputs)
        return scores, torch.cat(list(attention), 1), *(mentions or ())

    reading = _read(network, *inputs)
    model = trace(
        outputs,
        inputs,
        shapes_of(inputs, other_inputs),
        network.capacity,
        owner=network,
        input_names=INPUTS,
        output_names=output_names(reading.mentions is not None),
    )
    model.functions.extend(functions.values())
    model.ir_version = IR_VERSION
    _tidy(model.graph)
    onnx.checker.check_model(model)
    return model, [attention.shape[1] for attention in reading.attention]


def _examples(network: nn.MemoryNetwork, batch: int, slots: int, words: int, question_words: int) -> list[Tensor]:
    def sentences(*shape: int) -> list[Tensor]:
        return [torch.ones(size, dtype=torch.int64) for size in (shape, shape, (*shape, network.vocabulary.span))]

    return [*sentences(batch, slots, words), torch.full([batch], slots), *sentences(batch, question_words)]


def _read(network: nn.MemoryNetwork, *inputs: Tensor) -> nn.Reading:
    reading = network(nn.Sentences(*inputs[:3]), inputs[3], nn.Sentences(*inputs[4:]))
    if not isinstance(reading, nn.Reading) or not reading.attention or any(a.dim() != 3 for a in reading.attention):
        raise ModelError("read must return a memrt.nn.Reading, with attention of shape [B, heads, N] for each hop")
    return reading


def _tidy(graph: onnx.GraphProto) -> None:
    """Makes every constant an initializer, in 16 bits where that loses nothing, and drops the inputs not in use."""
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        if node.op_type == "Constant":
            value = onnx.helper.get_attribute_value(node.attribute[0])
            array = numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.array(value)
            constants[node.output[0]] = (
                array.astype(np.float32) if node.attribute[0].name.startswith("value_float") else array
            )
        else:
            nodes.append(node)
    casts = []
    for name, array in list(constants.items()):
        with np.errstate(over="ignore"):
            if (
                array.dtype == np.float32
                and array.size >= _SMALLEST_HALVED
                and (array.astype(np.float16) == array).all()
            ):
                constants[f"{name}.float16"] = constants.pop(name).astype(np.float16)
                casts.append(onnx.helper.make_node("Cast", [f"{name}.float16"], [name], to=onnx.TensorProto.FLOAT))
    used = {name for node in nodes for name in node.input}
    inputs = [value for value in graph.input if value.name in used]
    known = [value for value in graph.value_info if value.name not in constants]
    tensors = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    graph.CopyFrom(onnx.helper.make_graph(casts + nodes, "memrt", inputs, graph.output, tensors, value_info=known))
