"""A model's calls to the built-in layers, each of which becomes a call to an ONNX function."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import onnx
import torch
from torch import Tensor

from memrt import nn
from memrt.exporting.tracing import OPSET, trace
from memrt.nn.network import Layer
from memrt.runtime.modelfile import DOMAIN, Shape

Handler = Callable[[Layer, list[Tensor]], Sequence[Tensor]]


@dataclass
class Call:
    layer: Layer
    inputs: list[Tensor]  # the layer's weights, then its arguments
    outputs: Sequence[Tensor]


def weights_of(layer: Layer) -> dict[str, Tensor]:
    return dict(layer.named_parameters(recurse=False, remove_duplicate=False))


def run_layer(layer: Layer, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
    """The layer's own code, as a function of its weights too."""
    names = list(weights_of(layer))
    stand_in = type(layer).__new__(type(layer))
    stand_in.__dict__ = layer.__dict__ | {"_parameters": dict(zip(names, inputs, strict=False))}
    outputs = type(layer).forward(stand_in, *inputs[len(names) :])
    return outputs if isinstance(outputs, tuple) else (outputs,)


@contextmanager
def intercepted(network: nn.MemoryNetwork, handler: Handler) -> Iterator[None]:
    """Sends each call of a built-in layer to `handler`. A subclass may differ from the kernel, so it is left alone."""

    def forward(layer: Layer, *args: Any, **kwargs: Any) -> Any:
        bound = inspect.signature(type(layer).forward).bind(layer, *args, **kwargs)
        if any(value is not None for value in bound.kwargs.values()):
            return type(layer).forward(layer, *args, **kwargs)
        outputs = handler(layer, [*weights_of(layer).values(), *(x for x in bound.args[1:] if x is not None)])
        return tuple(outputs) if len(outputs) > 1 else outputs[0]

    layers = [m for m in network.modules() if isinstance(m, Layer) and getattr(nn, type(m).__name__, None) is type(m)]
    for layer in layers:
        layer.forward = partial(forward, layer)
    try:
        yield
    finally:
        for layer in layers:
            del layer.forward


def record(network: nn.MemoryNetwork, run: Callable[[], object]) -> list[Call]:
    calls = []

    def note(layer: Layer, inputs: list[Tensor]) -> Sequence[Tensor]:
        calls.append(Call(layer, inputs, run_layer(layer, inputs)))
        return calls[-1].outputs

    with intercepted(network, note):
        run()
    return calls


def function_of(call: Call, name: str, shapes: Sequence[Shape], capacity: int | None) -> onnx.FunctionProto:
    """The layer's PyTorch code as standard operators."""
    examples = [x.detach().clone() for x in call.inputs]
    graph = trace(lambda *inputs: run_layer(call.layer, inputs), examples, shapes, capacity).graph
    constants = [onnx.helper.make_node("Constant", [], [tensor.name], value=tensor) for tensor in graph.initializer]
    return onnx.helper.make_function(
        DOMAIN,
        name,
        [value.name for value in graph.input],
        [value.name for value in graph.output],
        [*constants, *graph.node],
        [onnx.helper.make_opsetid("", OPSET)],
    )


def emit(name: str, inputs: list[Tensor], call: Call, shapes: Sequence[Sequence[int]]) -> Sequence[Tensor]:
    """Stands in for a layer while the model is traced."""
    dtypes = [output.dtype for output in call.outputs]
    return torch.onnx.ops.symbolic_multi_out(f"{DOMAIN}::{name}", inputs, dtypes=dtypes, shapes=shapes, version=1)
