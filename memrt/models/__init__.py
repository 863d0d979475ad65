"""The built-in models, by the names that `--arch` takes."""

from memrt.models.memn2n import MemN2N
from memrt.models.memnn import MemNN
from memrt.models.openmem import OpenMem
from memrt.nn import MemoryNetwork

ARCHITECTURES: dict[str, type[MemoryNetwork]] = {"openmem": OpenMem, "memn2n": MemN2N, "memnn": MemNN}

__all__ = ["ARCHITECTURES", "MemN2N", "MemNN", "OpenMem"]
