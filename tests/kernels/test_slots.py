"""`Slots` stays inside the error bounds of docs/attention.md, on every instruction set."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import memrt

STEP = {"float32": 0, "float16": 2**-11, "int8": 1 / 254}  # of a stored number, relative to the largest in its row
each_dtype = pytest.mark.parametrize("dtype", STEP)


def bound(query, keys, values, dtype, scale=1.0):
    """The documented bound on each query's error."""
    query, keys, values = (np.abs(array.astype(np.float64)) for array in (query, keys, values))
    drift = (STEP[dtype] + 2**-22) * query.sum(1) * keys.max()
    if dtype == "int8":
        drift += 2**-16 * query.max(1) * keys.sum(1).max()
    return (values.max() * (STEP[dtype] + np.minimum(2, abs(scale) * drift) + 1e-5))[:, None]


@each_dtype
@pytest.mark.parametrize("queries", [1, 2, 7, 40])
@pytest.mark.parametrize("spread", [0.1, 1, 8])
def test_error_is_within_the_bound(kernel, normal, exact, dtype, queries, spread):
    sizes = [(1, 1, 1), (10, 20, 3), (65, 33, 17), (300, 64, 64), (1100, 31, 200), (700, 130, 50), (270, 1030, 8)]
    for slots, width, value_width in sizes:
        query, keys, values = normal(queries, width), normal(slots, width), normal(slots, value_width)
        scale = spread / width**0.5
        error = kernel.Slots(keys, values, dtype).attend(query, scale) - exact(query, keys, values, scale=scale)[0]
        assert (np.abs(error) <= bound(query, keys, values, dtype, scale)).all(), (slots, width)


@each_dtype
@pytest.mark.parametrize("queries", [1, 3, 20])
def test_numbers_that_the_type_holds_give_float32_accuracy(kernel, exact, dtype, queries):
    """The bound is loose enough to hide a misplaced row or scale. With nothing to round, those show."""
    rng = np.random.default_rng(0)
    for slots, width in [(9, 5), (64, 32), (333, 48), (1100, 64), (5000, 100), (17_000, 64), (900, 300)]:
        rows = rng.integers(-127, 128, (2, slots, width))
        rows[:, :, 0] = 127
        keys, values = rows * 2.0 ** rng.integers(-9, -6, (2, slots, 1))
        query = rng.integers(-32767, 32768, (queries, width)) * 2.0**-15
        query[:, -1] = 32767 * 2.0**-15
        packed = kernel.Slots(keys, values, dtype)
        for scale in 0.3, 4:
            expected = exact(query, keys, values, scale=scale)[0]
            assert_allclose(packed.attend(query, scale), expected, atol=2e-5 * scale, err_msg=f"{slots} x {width}")


@each_dtype
@pytest.mark.parametrize("magnitude", [1e-30, 1e-6, 1, 1e6, 1e30])
def test_each_stored_number_is_within_a_step_at_any_magnitude(kernel, normal, dtype, magnitude):
    values = normal(40, 50) * np.float32(magnitude) * np.logspace(0, -3, 40, dtype=np.float32)[:, None]
    picks = np.eye(40, dtype=np.float32)
    stored = kernel.Slots(picks, values, dtype).attend(picks, scale=200)
    assert (np.abs(stored - values) <= (STEP[dtype] + 2**-22) * np.abs(values).max(1, keepdims=True)).all()


@each_dtype
@pytest.mark.parametrize(("slots", "value_width"), [(30_001, 37), (150_000, 64)])
def test_sharp_scores_on_memories_large_enough_to_skip_rows(kernel, normal, dtype, slots, value_width):
    """Two queries read every row, so they show what one must give."""
    packed = kernel.Slots(normal(slots, 64), normal(slots, value_width), dtype)
    for query in (
        np.sign(normal(4, 1, 64)) * np.float32([0.5, 1, 2, 8])[:, None, None]
    ):  # which rounding leaves as it is
        assert_allclose(packed.attend(query)[0], packed.attend(np.tile(query, (2, 1)))[0], atol=2e-4)


@pytest.mark.parametrize("gap", [12, 18, 22, 24, 25, 26, 30])
@pytest.mark.parametrize("heavy", [0, 20_000, -1])
def test_skipped_rows_add_up_to_no_more_than_the_bound(kernel, exact, gap, heavy):
    """The worst case for skipping: very many light rows, whose values all pull the same way."""
    keys, values = np.full((40_000, 1), -gap, np.float32), np.ones((40_000, 16), np.float32)
    keys[heavy], values[heavy] = 0, 0
    query = np.ones((1, 1), np.float32)
    assert_allclose(kernel.Slots(keys, values).attend(query), exact(query, keys, values)[0], rtol=0, atol=2e-6)


@each_dtype
@pytest.mark.parametrize("queries", [1, 20])
def test_nan_shows_however_light_its_slot(kernel, normal, dtype, queries):
    query, keys, values = np.abs(normal(queries, 8)), normal(20_000, 8), normal(20_000, 64)
    keys[7777], values[7777, 5] = -100, np.nan
    assert np.isnan(kernel.Slots(keys, values, dtype).attend(query, 8)[:, 5]).all()
    keys[7777, 1], values[7777, 5] = np.nan, 0
    assert np.isnan(kernel.Slots(keys, values, dtype).attend(query, 8)).all()


@each_dtype
def test_nan_in_a_lone_query_shows(kernel, normal, dtype):
    query = normal(1, 8)
    query[0, 3] = np.nan
    assert np.isnan(kernel.Slots(normal(20_000, 8), normal(20_000, 64), dtype).attend(query)).all()


@each_dtype
@pytest.mark.parametrize("queries", [1, 20])
def test_scores_of_minus_infinity_get_no_weight(kernel, normal, dtype, queries):
    query, keys, values = np.abs(normal(queries, 8)), normal(1000, 8), normal(1000, 8)
    expected = kernel.Slots(keys[900:], values[900:], dtype).attend(query)
    keys[:900, 2] = -np.inf
    assert_allclose(kernel.Slots(keys, values, dtype).attend(query), expected, atol=1e-5)


@each_dtype
def test_empty_and_all_zero_memories_give_zeros(kernel, normal, dtype):
    for slots in 0, 300:
        packed = kernel.Slots(np.zeros((slots, 4)), np.zeros((slots, 3)), dtype)
        for queries in 1, 20:
            assert_array_equal(packed.attend(normal(queries, 4)), np.zeros((queries, 3)))


def test_slots_are_a_copy(normal):
    query, keys, values = normal(2, 8), normal(50, 8), normal(50, 4)
    slots = memrt.Slots(keys, values)
    before = slots.attend(query)
    keys[:], values[:] = np.nan, np.nan
    assert_array_equal(slots.attend(query), before)


@pytest.mark.parametrize(("dtype", "row_bytes"), [("float32", 256), (np.float16, 132), ("int8", 68)])
def test_size_and_one_copy_of_keys_that_are_values(normal, dtype, row_bytes):
    keys = normal(1000, 64)
    slots = memrt.Slots(keys, keys.copy(), dtype)
    assert (len(slots), slots.key_width, slots.value_width, slots.dtype) == (1000, 64, 64, np.dtype(dtype).name)
    assert slots.nbytes == pytest.approx(2000 * row_bytes, rel=0.01)
    assert memrt.Slots(keys, keys, dtype).nbytes == pytest.approx(1000 * row_bytes, rel=0.01)
    assert_allclose(memrt.Slots(keys, keys, dtype).attend(keys[:1] / 8), slots.attend(keys[:1] / 8), atol=1e-6)
