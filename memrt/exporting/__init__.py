"""From a PyTorch model to one ONNX file, which is kept only if every backend agrees with PyTorch."""

import copy
import json

from memrt import __version__
from memrt.errors import InputTypeError
from memrt.extras import needs
from memrt.files import StrPath, atomic_write, check_output
from memrt.runtime.modelfile import BLANK_CHECKSUM, FORMAT, checksum

with needs("train"):
    import onnx
    import onnx.inliner

    from memrt import nn, training
    from memrt.exporting.check import check
    from memrt.exporting.graph import build_graph

__all__ = ["export"]


def export(model: nn.MemoryNetwork | StrPath, path: StrPath, *, inline: bool = False) -> list[str]:
    """Writes a trained model, or the checkpoint at a path, as ONNX. Returns the backends that it was checked on.

    `inline` replaces memrt's functions with their bodies, for runtimes that refuse functions. The native backend
    cannot run such a file.
    """
    if isinstance(model, nn.MemoryNetwork):
        check_output(path)
        network = copy.deepcopy(model)
    elif isinstance(model, str) or hasattr(model, "__fspath__"):
        check_output(path, [model])
        network = training.load(model)
    else:
        raise InputTypeError(f"export takes a trained model or a checkpoint's path, not {type(model).__name__}")
    network = network.cpu().float().eval().requires_grad_(False)
    graph, heads = build_graph(network)
    if inline:
        graph = onnx.inliner.inline_local_functions(graph)
        standard = [opset for opset in graph.opset_import if not opset.domain]
        graph.ClearField("opset_import")
        graph.opset_import.extend(standard)
    data = _stamped(graph, network, heads, inline)
    backends = check(network, data, warn=not inline)
    with atomic_write(path) as file:
        file.write(data)
    return backends


def _stamped(graph: onnx.ModelProto, network: nn.MemoryNetwork, heads: list[int], inlined: bool) -> bytes:
    vocabulary = network.vocabulary
    about = {
        "arch": network.arch,
        "settings": network.settings,
        "capacity": network.capacity,
        "span": vocabulary.span,
        "heads": heads,
        "inlined": inlined,
    }
    metadata = {"model": about, "words": list(vocabulary.words), "answers": list(vocabulary.answers)}
    graph.producer_name, graph.producer_version = "memrt", __version__
    onnx.helper.set_model_props(
        graph,
        {
            "memrt.format": FORMAT,
            **{
                f"memrt.{key}": json.dumps(value, separators=(",", ":"), default=str) for key, value in metadata.items()
            },
            "memrt.checksum": BLANK_CHECKSUM,
        },
    )
    graph.metadata_props[-1].value = checksum(graph.SerializeToString())
    return bytes(graph.SerializeToString())
