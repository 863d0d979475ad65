"""torch's ONNX exporter, set up the same way for a model and for each of its layers."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import onnx
import onnxscript
import torch
from onnxscript import opset18
from torch import Tensor

from memrt.errors import ModelError
from memrt.runtime.modelfile import SLOTS, Shape

OPSET, IR_VERSION = 18, 8


class _Function(torch.nn.Module):
    def __init__(self, function: Callable[..., Any], owner: torch.nn.Module | None) -> None:
        super().__init__()
        self.function, self.owner = function, owner

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(*inputs)


def _linear(x: Any, weight: Any, bias: Any = None) -> Any:
    """MatMul and Add at any rank, with the weight stored as the product reads it."""
    product = opset18.MatMul(x, opset18.Transpose(weight, perm=[1, 0]))
    return product if bias is None else opset18.Add(product, bias)


def _shift_right(x: Any, bits: Any) -> Any:
    """For integers that are not negative. ONNX shifts only unsigned types."""
    unsigned: list[Any] = [opset18.Cast(operand, to=onnx.TensorProto.UINT64) for operand in (x, bits)]
    return opset18.Cast(opset18.BitShift(*unsigned, direction="RIGHT"), to=onnx.TensorProto.INT64)


_TRANSLATIONS: dict[Any, Any] = {torch.ops.aten.linear.default: _linear, torch.ops.aten.__rshift__.Tensor: _shift_right}


def trace(
    function: Callable[..., Any],
    examples: Sequence[Tensor],
    shapes: Sequence[Shape],
    capacity: int | None,
    *,
    owner: torch.nn.Module | None = None,
    **names: Sequence[str],
) -> onnx.ModelProto:
    """Axes that `shapes` names are dynamic. With an `owner` of the weights, operators are left as they are written."""
    axes = {axis for shape in shapes for axis in shape if isinstance(axis, str)}
    dims = {axis: torch.export.Dim(axis, max=capacity if axis == SLOTS else None) for axis in axes}
    dynamic = tuple({at: dims[axis] for at, axis in enumerate(shape) if isinstance(axis, str)} for shape in shapes)
    try:
        with _quiet():
            program = torch.onnx.export(
                _Function(function, owner).eval(),
                tuple(examples),
                dynamic_shapes=(dynamic,),
                opset_version=OPSET,
                custom_translation_table=_TRANSLATIONS,
                optimize=owner is None,
                verbose=False,
                **names,  # type: ignore[arg-type]
            )
            assert program
            if owner:
                onnxscript.optimizer.fold_constants(
                    program.model, should_fold=lambda node: True if not node.domain else None, onnx_shape_inference=True
                )
                onnxscript.optimizer.remove_unused_nodes(program.model)
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0][:300]
        raise ModelError(f"torch cannot export this model: {cause}") from error
    model = program.model_proto
    _strip_notes(model.graph)
    return model


def _strip_notes(graph: onnx.GraphProto) -> None:
    """The exporter notes stack traces, with local paths, all over a graph."""
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    for node in graph.node:
        node.ClearField("name")
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _strip_notes(attribute.g)


@contextmanager
def _quiet() -> Iterator[None]:
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(level)
