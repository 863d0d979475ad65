"""The machine that a benchmark runs on: what it is, and the least time in which it can read and multiply."""

import os
import platform
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib import metadata
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import memrt
from memrt import _attention
from memrt.bench.timing import fastest

_STREAMS = (1, 2, 4, 8)
_PREFETCH_BYTES = (0, 1024)
_HUGE_PAGES_FROM = 4 << 20  # numpy asks for them from this size on


@cache
def describe() -> dict[str, Any]:
    versions = {"memrt": memrt.__version__, "python": platform.python_version(), "numpy": np.__version__}
    for package in ("onnxruntime", "torch"):
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return {"cpu": _cpu_name(), "cores": os.cpu_count(), "isa": _attention.isa(), "versions": versions}


def _cpu_name() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def reading(size: int, threads: int) -> Callable[[], object]:
    """A call that only reads `size` bytes, in the quickest of several patterns."""
    data = np.ones(max(size, _HUGE_PAGES_FROM) // 4, np.float32)[: size // 4]
    calls = {
        pattern: partial(_attention.only_read, data, *pattern, threads)
        for pattern in product(_STREAMS, _PREFETCH_BYTES)
    }
    return calls[fastest(calls, 0.004)]


def multiplying(flops: int, threads: int) -> Callable[[], object]:
    """A call that only does `flops` operations, as multiply-adds in registers."""
    return partial(_attention.only_multiply, flops // 2, threads)
