"""Timing several calls fairly: in turns, so that a change in the machine's speed reaches them all."""

import gc
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np

Key = TypeVar("Key", bound=Hashable)

ROUNDS = 5


class Timing(NamedTuple):
    median_us: float
    p99_us: float
    calls: int


@cache
def _clock_cost() -> float:
    """The least time between two readings of the clock. Every sample includes it, and no call is to blame."""
    clock = time.perf_counter_ns
    return float(np.percentile(np.diff([clock() for _ in range(1000)]), 5))


def summarise(nanoseconds: Sequence[float]) -> Timing:
    median, p99 = np.maximum(np.percentile(nanoseconds, [50, 99]) - _clock_cost(), 1) / 1000
    return Timing(float(median), float(p99), len(nanoseconds))


def sample(call: Callable[[], object], seconds: float, pause: float = 0) -> list[int]:
    """The nanoseconds of each call, for about `seconds` and at least one call, with `pause` seconds before each."""
    clock, samples = time.perf_counter_ns, []
    deadline = clock() + seconds * 1e9
    collecting = gc.isenabled()
    gc.disable()
    try:
        while True:
            if pause:
                time.sleep(pause)
            start = clock()
            call()
            end = clock()
            samples.append(end - start)
            if end >= deadline:
                return samples
    finally:
        if collecting:
            gc.enable()


def race(
    calls: Mapping[Key, Callable[[], object]], seconds: float, pause: float = 0, settle: float = 0
) -> dict[Key, Timing]:
    """Gives each call about `seconds`, in ROUNDS turns.

    A turn starts with `settle` seconds of untimed calls, or one, to fill the caches and outlast another's idle threads.
    """
    samples: dict[Key, list[int]] = {key: [] for key in calls}
    for _ in range(ROUNDS):
        for key, call in calls.items():
            sample(call, settle)
            samples[key] += sample(call, seconds / ROUNDS, pause)
    return {key: summarise(times) for key, times in samples.items()}


def fastest(calls: Mapping[Key, Callable[[], object]], seconds: float) -> Key:
    """A quick trial, to choose the settings that then enter a race."""
    return min(calls, key=lambda key: np.median(sample(calls[key], 0) + sample(calls[key], seconds)))
