"""Arrays as users hold them give the right result, and wrong ones a clear error."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import memrt


def unaligned(array):
    copy = np.empty(array.nbytes + 1, np.uint8)[1:].view(np.float32).reshape(array.shape)
    copy[...] = array
    return copy


def read_only(array):
    return np.frombuffer(array.tobytes(), np.float32).reshape(array.shape)


def as_tensor(array):
    return pytest.importorskip("torch").tensor(array, requires_grad=True)


DISGUISES = {
    "every other row": lambda array: np.repeat(array, 2, -2)[..., ::2, :],
    "every other column": lambda array: np.repeat(array, 2, -1)[..., ::2],
    "padded rows": lambda array: np.concatenate([array, array * np.nan], -1)[..., : array.shape[-1]],
    "reversed rows": lambda array: array[..., ::-1, :].copy()[..., ::-1, :],
    "reversed batch": lambda array: array[::-1].copy()[::-1],
    "column major": np.asfortranarray,
    "unaligned": unaligned,
    "read only": read_only,
    "float64": lambda array: array.astype(np.float64),
    "byte swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "lists": lambda array: array.tolist(),
    "torch": as_tensor,
}


@pytest.mark.parametrize("disguise", DISGUISES.values(), ids=DISGUISES)
@pytest.mark.parametrize(("queries", "memory"), [(5, (5, 9)), (2, (2, 600)), (20, (600,))])
def test_any_layout_gives_the_same_result(kernel, normal, exact, disguise, queries, memory):
    query, keys, values = normal(queries, 21) / 4, normal(*memory, 21), normal(*memory, 13)
    expected = exact(query, keys, values)[0]
    assert_allclose(kernel.attention(*map(disguise, (query, keys, values))), expected, atol=3e-6)
    if len(memory) == 1:
        assert_allclose(kernel.Slots(disguise(keys), disguise(values)).attend(disguise(query)), expected, atol=3e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_broadcast_keys_with_values_of_their_own(normal, exact, dtype):
    query, keys, values = normal(20, 8), np.broadcast_to(normal(70, 8).astype(dtype), (20, 70, 8)), normal(20, 70, 4)
    assert_allclose(memrt.attention(query, keys, values), exact(query, keys, values)[0], atol=1e-5)


@pytest.mark.parametrize("lengths", [[3, 0], (3, 0), np.uint8([3, 0]), np.int64([3, 9, 0])[::2]])
def test_lengths_may_be_any_integers(normal, exact, lengths):
    arrays = normal(2, 4), normal(2, 5, 4), normal(2, 5, 3)
    assert_allclose(memrt.attention(*arrays, lengths), exact(*arrays, [3, 0])[0], atol=3e-6)


def test_out_receives_the_result_and_nothing_around_it_changes(kernel, normal):
    for queries, memory in (3, (3, 9)), (3, (3, 200)), (21, (200,)):
        arrays = normal(queries, 7), normal(*memory, 7), normal(*memory, 19)
        room = np.full((queries + 2, 19), np.nan, np.float32)
        out = room[1:-1]
        assert kernel.attention(*arrays, out=out) is out
        assert_array_equal(out, kernel.attention(*arrays))
        assert np.isnan(room[[0, -1]]).all()


def zeros(*shape):
    return np.zeros(shape, np.float32)


GOOD = {"query": zeros(2, 4), "keys": zeros(2, 5, 4), "values": zeros(2, 5, 4)}


@pytest.mark.parametrize(
    ("change", "kind", "message"),
    [
        ({"query": zeros(4)}, ValueError, r"query \[4\], keys \[2, 5, 4\].* do not fit"),
        ({"query": zeros(2, 3)}, ValueError, "do not fit"),
        ({"query": zeros(3, 4)}, ValueError, "do not fit"),
        ({"query": 1.0}, ValueError, "do not fit"),
        ({"keys": zeros(5, 4)}, ValueError, "do not fit"),
        ({"values": zeros(2, 6, 4)}, ValueError, "do not fit"),
        ({"keys": zeros(1, 2, 5, 4), "values": zeros(1, 2, 5, 4)}, ValueError, "do not fit"),
        ({"query": [[1, 2], [3]]}, ValueError, "query cannot be read"),
        ({"keys": None}, TypeError, "keys must hold real numbers"),
        ({"values": zeros(2, 5, 4) + 1j}, TypeError, "values must hold real numbers"),
        ({"lengths": [1, 6]}, ValueError, r"lengths\[1\] is 6"),
        ({"lengths": [-1, 2]}, ValueError, r"lengths\[0\] is -1"),
        ({"lengths": np.uint64([2**64 - 1, 2])}, ValueError, r"lengths\[0\] is 18446744073709551615"),
        ({"lengths": [1]}, ValueError, "one number for each query"),
        ({"lengths": [1.0, 2.0]}, TypeError, "lengths must hold integers"),
        ({"scale": np.nan}, ValueError, "scale must be finite"),
        ({"scale": 1e39}, ValueError, "scale must be finite"),
        ({"scale": "1"}, TypeError, "scale must be one real number"),
        ({"threads": 0}, ValueError, "threads must be at least 1"),
        ({"threads": 1.5}, TypeError, "threads must be an integer"),
        ({"out": [[0] * 4] * 2}, TypeError, "out must be a numpy array"),
        ({"out": zeros(2, 5)}, ValueError, "the result's shape"),
        ({"out": np.zeros((2, 4))}, ValueError, "out must be float32"),
        ({"out": read_only(zeros(2, 4))}, ValueError, "out must be writable"),
        ({"out": unaligned(zeros(2, 4))}, ValueError, "out must be writable"),
        ({"out": zeros(2, 8)[:, ::2]}, ValueError, "out must be writable"),
        ({"out": GOOD["query"]}, ValueError, "out overlaps query"),
        ({"out": GOOD["keys"][1, 3:]}, ValueError, "out overlaps keys"),
        ({"values": GOOD["values"][::-1], "out": GOOD["values"][0, :2]}, ValueError, "out overlaps values"),
    ],
)
def test_wrong_arguments_are_named(change, kind, message):
    with pytest.raises(kind, match=message) as caught:
        memrt.attention(**GOOD | change)
    assert isinstance(caught.value, memrt.MemrtError)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: memrt.Slots(zeros(5, 4), zeros(6, 4)), "do not fit"),
        (lambda: memrt.Slots(zeros(2, 5, 4), zeros(2, 5, 4)), "do not fit"),
        (lambda: memrt.Slots(zeros(5, 4), zeros(5, 4), "int4"), "choose from float32, float16, int8"),
        (lambda: memrt.Slots(zeros(5, 4), zeros(5, 4)).attend(zeros(2, 3)), r"give \[B, 4\]"),
        (lambda: memrt.Slots(zeros(5, 4), zeros(5, 4)).attend(GOOD["query"], out=GOOD["query"]), "out overlaps query"),
    ],
)
def test_wrong_arguments_of_slots_are_named(call, message):
    with pytest.raises(memrt.MemrtError, match=message):
        call()


def test_an_instruction_set_that_cannot_run_is_not_swapped_silently():
    program = "import memrt; memrt.attention([[1]], [[1]], [[1]])"
    environment = os.environ | {"MEMRT_ISA": "mmx"}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert "BackendError: MEMRT_ISA=mmx cannot run on this CPU" in done.stderr
