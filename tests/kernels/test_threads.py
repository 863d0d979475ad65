"""Threads change no result, leave nothing behind, and survive fork. Each case is large enough to be shared out."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import memrt

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

SPLITS = {
    "own memories by queries": (130, (130, 700)),
    "own memories by slots": (3, (3, 30_001)),
    "one memory by queries": (1030, (500,)),
    "one memory by slots": (19, (20_001,)),
}


@pytest.mark.parametrize(("queries", "memory"), SPLITS.values(), ids=SPLITS)
@pytest.mark.parametrize("ragged", [False, True])
def test_threads_give_the_exact_result_and_weights(kernel, normal, exact, queries, memory, ragged):
    arrays = normal(queries, 64) / 4, normal(*memory, 64), normal(*memory, 65)
    lengths = np.linspace(0, memory[-1] ** 4, queries) ** 0.25 if ragged else None
    lengths = lengths if lengths is None else lengths.astype(int)
    expected, expected_weights = exact(*arrays, lengths)
    out, weights = kernel.attention(*arrays, lengths, return_weights=True, threads=3)
    assert_allclose(out, expected, atol=5e-6)
    assert_allclose(weights, expected_weights, atol=3e-6)
    assert_allclose(kernel.attention(*arrays, lengths, threads=10**9), expected, atol=5e-6)


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8"])
def test_slots_on_threads_agree_with_one_thread(kernel, normal, dtype):
    slots = kernel.Slots(normal(60_001, 64), normal(60_001, 64), dtype)
    for query in normal(1, 64) / 8, normal(1, 64), normal(20, 64) / 8:
        assert_allclose(slots.attend(query, threads=2), slots.attend(query), atol=1e-3 if dtype == "int8" else 1e-5)


def test_parts_with_no_weight_or_a_nan_are_merged_rightly(normal, exact):
    query, keys, values = np.abs(normal(1, 64)) / 8, normal(60_000, 64), normal(60_000, 64)
    keys[:40_000, 0] = -np.inf
    assert_allclose(memrt.attention(query, keys, values, threads=2), exact(query, keys, values)[0], atol=3e-6)
    keys[5, 1] = np.nan
    assert np.isnan(memrt.attention(query, keys, values, threads=2)).all()


@pytest.fixture
def large_call(normal):
    slots, query = memrt.Slots(normal(20_000, 64), normal(20_000, 64)), normal(32, 64) / 8
    return lambda: slots.attend(query, threads=2)


def test_callers_may_share_slots_and_always_get_the_same_bits(large_call):
    expected = large_call()
    with ThreadPoolExecutor(8) as pool:
        for result in pool.map(lambda _: large_call(), range(32)):
            assert_array_equal(result, expected)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_use_threads(large_call):
    expected = large_call()
    if (child := os.fork()) == 0:
        same = False
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(30)  # a hang ends as a failure
            same = np.array_equal(large_call(), expected)
        finally:
            os._exit(0 if same else 1)
    assert os.waitpid(child, 0)[1] == 0


@on_linux
def test_no_thread_is_left_after_a_call(large_call):
    def threads():
        return set(Path("/proc/self/task").iterdir())

    before = threads()
    large_call()
    deadline = time.monotonic() + 10  # a helper ends by itself, just after its last part
    while threads() - before and time.monotonic() < deadline:
        time.sleep(0.001)
    assert not threads() - before


@on_linux
def test_working_memory_does_not_grow_with_queries_times_slots():
    program = """
import resource, numpy as np, memrt
query, keys = np.ones((2000, 2), np.float32), np.ones((50_000, 2), np.float32)  # the scores would take 400 MB
memrt.attention(query[:1], keys, keys)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
memrt.attention(query, keys, keys, threads=2)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
"""
    kilobytes = int(subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout)
    assert kilobytes < 10_000
