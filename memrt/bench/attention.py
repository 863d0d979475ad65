"""`memrt bench attention`: checks each contender against float64, and then races those that are right."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from memrt.bench import machine, peers, reference
from memrt.bench.cases import Floats, Shape, make_memory, make_query
from memrt.bench.peers import Contender
from memrt.bench.report import Row
from memrt.bench.timing import Timing, race
from memrt.errors import MissingExtraError

_SETTLE_SECONDS = 0.1  # BLAS and OpenMP threads spin for about this long after a call
_MOST_FLOPS = 10**9  # enough to measure the peak


@dataclass(frozen=True)
class Sweep:
    shapes: Sequence[Shape]
    dtypes: Sequence[str]
    threads: Sequence[int]
    scores: Sequence[str]
    others: Sequence[Contender]  # peers and plugins
    seconds: float
    tolerance: float
    seed: int


def measure(sweep: Sweep) -> Iterator[list[Row]]:
    """Yields the rows of one race at a time: one shape, kind of scores and number of threads."""
    for shape in sweep.shapes:
        rng = np.random.default_rng(sweep.seed)
        keys, values = make_memory(shape, rng)
        packed = [peers.slots(dtype) for dtype in sweep.dtypes if shape.memories == 1]
        for scores in sweep.scores:
            query = make_query(shape, scores, rng)
            expected = cache(partial(reference.attention, query, keys, values))
            for threads in sweep.threads:
                case = {"shape": str(shape), **shape._asdict(), "scores": scores, "threads": threads}
                with threadpool_limits(threads, "blas"):
                    entries = [
                        _enter(contender, query, keys, values, threads, expected, sweep.tolerance)
                        for contender in (peers.ATTENTION, *packed, *sweep.others)
                    ]
                    rows = _race(entries, shape, threads, sweep.seconds)
                del entries  # before the next race packs its own copies
                yield [case | row for row in rows]


def _enter(
    contender: Contender,
    query: Floats,
    keys: Floats,
    values: Floats,
    threads: int,
    expected: Callable[[str], Any],
    tolerance: float,
) -> tuple[Row, Callable[[], object] | None]:
    """Prepares and checks a contender. Returns its row so far, and its call if it may race."""
    row: Row = {"name": contender.name, "kind": contender.kind, "dtype": contender.dtype}
    try:
        if contender.kind == "plugin":  # whatever it does to its arguments must not reach the others
            query, keys, values = query.copy(), keys.copy(), values.copy()
        start = time.perf_counter()
        run = contender.prepare(keys, values, threads)
        row["prepare_us"] = (time.perf_counter() - start) * 1e6
        result = np.asarray(run(query), np.float64).reshape(query.shape)
    except MissingExtraError as error:
        return row | {"status": "skipped", "reason": str(error)}, None
    except Exception as error:  # an old peer lacks an operator, or a plugin has a fault
        if contender.kind == "memrt":
            raise
        reason = f"{type(error).__name__}: {error}".partition("\n")[0]
        return row | {"status": "skipped" if contender.kind == "peer" else "failed", "reason": reason}, None

    miss = float(np.abs(result - expected(contender.dtype)).max())
    error_in_all = float(np.abs(result - expected("float32")).max())
    row["error"] = error_in_all if np.isfinite(error_in_all) else None
    if not miss <= tolerance:
        return row | {"status": "wrong", "reason": f"off by {miss:.1e}, and --tolerance is {tolerance:g}"}, None
    return row | {"status": "ok"}, partial(run, query)


def _race(
    entries: list[tuple[Row, Callable[[], object] | None]], shape: Shape, threads: int, seconds: float
) -> list[Row]:
    calls: dict[object, Callable[[], object]] = {index: call for index, (_, call) in enumerate(entries) if call}
    sizes = {row["dtype"]: _bytes_held(shape, row["dtype"]) for row, call in entries if call}
    flops = min(shape.flops, _MOST_FLOPS)
    calls |= {dtype: machine.reading(size, threads) for dtype, size in sizes.items()}
    calls["multiply"] = machine.multiplying(flops, threads)
    timings = race(calls, seconds, settle=min(_SETTLE_SECONDS, 2 * seconds) if threads > 1 else 0)

    rows = [row for row, _ in entries]
    peer_times = [timings[i].median_us for i, row in enumerate(rows) if i in timings and row["kind"] == "peer"]
    multiply_us = timings["multiply"].median_us * shape.flops / flops
    for index, row in enumerate(rows):
        if timing := timings.get(index):
            row |= timing._asdict()
            row |= _rates(timing, shape.flops, multiply_us, sizes[row["dtype"]], timings[row["dtype"]].median_us)
            row["speedup"] = min(peer_times) / timing.median_us if peer_times else None
    return rows


def _bytes_held(shape: Shape, dtype: str) -> int:
    scales = 0 if dtype == "float32" else 8 * shape.slots
    return shape.bytes * np.dtype(dtype).itemsize // 4 + scales


def _rates(timing: Timing, flops: int, multiply_us: float, size: int, read_us: float) -> Row:
    return {
        "gb_per_s": size / timing.median_us / 1000,
        "limit_gb_per_s": size / read_us / 1000,
        "gflop_per_s": flops / timing.median_us / 1000,
        "limit_gflop_per_s": flops / multiply_us / 1000,
        "limited_by": "reading" if read_us > multiply_us else "arithmetic",
        "share_of_limit": max(read_us, multiply_us) / timing.median_us,
    }
