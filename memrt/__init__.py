"""Memory networks: trained in PyTorch, exported to ONNX, answered on a SIMD kernel."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memrt.errors import MemrtError

if TYPE_CHECKING:
    from memrt._attention import Slots, attention
    from memrt.exporting import export
    from memrt.runtime import Answer, Evidence, Memory, Model, load
    from memrt.training import train

__version__ = "0.1.0"
__all__ = ["Answer", "Evidence", "Memory", "MemrtError", "Model", "Slots", "attention", "export", "load", "train"]

# Each name is imported at its first use, so that answering a question loads neither numpy nor torch.
_HOMES = {
    "Answer": "runtime",
    "Evidence": "runtime",
    "Memory": "runtime",
    "Model": "runtime",
    "load": "runtime",
    "Slots": "_attention",
    "attention": "_attention",
    "export": "exporting",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'memrt' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"memrt.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
