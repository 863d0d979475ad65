"""`attention` against float64 on every instruction set, at sizes below, at and above each tile and block."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

WIDTHS = [*range(1, 35), 47, 48, 49, 50, 63, 64, 65, 80, 96, 97, 112, 127, 128, 129, 200, 256, 300, 1030]
SLOTS = [*range(1, 19), 31, 32, 33, 50, 63, 64, 65, 95, 96, 97, 127, 128, 129, 200, 511, 512, 513, 1025, 4097, 33_000]
QUERIES = [*range(1, 19), 31, 32, 33, 48, 65, 255, 256, 257, 300]

# One (queries, slots, shared) for each form of the kernel: short, long, a few queries on one memory, and many.
FORMS = [
    (1, 10, False),
    (19, 10, False),
    (19, 50, False),
    (19, 150, False),
    (3, 700, False),
    (2, 700, True),
    (40, 700, True),
]
each_form = pytest.mark.parametrize(("queries", "slots", "shared"), FORMS)


@pytest.fixture
def arrays(normal):
    def make(queries, slots, shared, width=24, value_width=20):
        memory = (slots,) if shared else (queries, slots)
        return normal(queries, width) * width**-0.5, normal(*memory, width), normal(*memory, value_width)

    return make


@pytest.fixture
def check(kernel, exact):
    def compare(query, keys, values, lengths=None, scale=1.0, tolerance=3e-6):
        expected, expected_weights = exact(query, keys, values, lengths, scale)
        where = f"query {query.shape}, keys {keys.shape}, values {values.shape}"
        alone = kernel.attention(query, keys, values, lengths, scale=scale)
        out, weights = kernel.attention(query, keys, values, lengths, scale=scale, return_weights=True)
        for result, wanted in (alone, expected), (out, expected), (weights, expected_weights):
            assert result.dtype == np.float32
            assert_allclose(result, wanted, rtol=0, atol=tolerance, equal_nan=False, err_msg=where)

    return compare


@each_form
def test_any_width_of_keys_and_of_values(check, arrays, queries, slots, shared):
    for width, value_width in zip(WIDTHS, reversed(WIDTHS), strict=True):
        check(*arrays(queries, min(slots, 200 if shared else 520), shared, width, value_width))


@pytest.mark.parametrize(("queries", "shared"), [(1, False), (5, False), (2, True), (20, True)])
@pytest.mark.parametrize("width", [20, 130])
def test_any_number_of_slots(check, arrays, queries, shared, width):
    for slots in SLOTS:
        check(*arrays(queries, slots, shared, width, width))


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("slots", [7, 100])
def test_any_number_of_queries(check, arrays, shared, slots):
    for queries in QUERIES:
        check(*arrays(queries, slots, shared))


@each_form
@pytest.mark.parametrize("scale", [0.0, -1.5, 0.125, 30.0])
def test_scale_multiplies_the_scores(check, arrays, queries, slots, shared, scale):
    check(*arrays(queries, slots, shared), scale=scale, tolerance=3e-6 * max(1, scale))


@each_form
@pytest.mark.parametrize("padding", [np.nan, np.inf, 1e38])
def test_what_lies_beyond_lengths_has_no_effect(check, arrays, queries, slots, shared, padding):
    query, keys, values = arrays(queries, slots, shared)
    lengths = np.linspace(slots - 1, 0, queries).astype(int)
    for rows in keys, values:
        rows[np.arange(slots) >= (lengths.max() if shared else lengths[:, None])] = padding
    check(query, keys, values, lengths)


@each_form
def test_keys_may_serve_as_values(check, arrays, queries, slots, shared):
    query, keys, _ = arrays(queries, slots, shared)
    check(query, keys, keys)


@pytest.mark.parametrize("shared", [False, True])
def test_empty_memory_gives_zeros(kernel, arrays, shared):
    out = np.full((20, 20), np.nan, np.float32)
    kernel.attention(*arrays(20, 0, shared), out=out)
    assert_array_equal(out, 0)


def test_no_queries_and_no_columns(kernel, arrays, normal):
    assert kernel.attention(*arrays(0, 5, True)).shape == (0, 20)
    assert kernel.attention(*arrays(20, 5, True, value_width=0)).shape == (20, 0)
    values = normal(100, 3)
    for queries in 1, 20:
        out = kernel.attention(normal(queries, 0), normal(100, 0), values)
        assert_allclose(out, np.tile(values.mean(0), (queries, 1)), atol=1e-6)


@each_form
@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_nan_in_a_key_or_value_shows(kernel, arrays, queries, slots, shared, place):
    query, keys, values = arrays(queries, slots, shared)
    slot = round(place * (slots - 1))
    (values if shared else values[-1])[slot, 3] = np.nan
    expected = np.zeros((queries, 20), bool)
    expected[0 if shared else -1 :, 3] = True
    assert_array_equal(np.isnan(kernel.attention(query, keys, values, scale=100)), expected)  # however light the slot

    (keys if shared else keys[-1])[slot, -1] = np.nan
    expected[0 if shared else -1 :] = True
    assert_array_equal(np.isnan(kernel.attention(query, keys, values)), expected)


@each_form
def test_nan_in_a_query_stays_in_its_row(kernel, arrays, queries, slots, shared):
    query, keys, values = arrays(queries, slots, shared)
    query[queries // 2, 0] = np.nan
    expected = np.broadcast_to(np.isnan(query[:, :1]), (queries, 20))
    assert_array_equal(np.isnan(kernel.attention(query, keys, values)), expected)


@each_form
def test_scores_of_minus_infinity_get_no_weight(kernel, check, arrays, queries, slots, shared):
    query, keys, values = arrays(queries, slots, shared)
    query[:, 0] = 1
    keys[..., : slots // 2, 0] = -np.inf  # whole blocks of them, before any finite score
    check(query, keys, values)
    assert_array_equal(kernel.attention(query, keys, values, return_weights=True)[1][:, : slots // 2], 0)

    keys[..., 0] = -np.inf
    assert_array_equal(kernel.attention(query, keys, values), 0)


@each_form
@pytest.mark.parametrize(("first", "last"), [(-1e30, 1e30), (1e30, -1e30), (-1e4 - 50, -1e4), (0, 300)])
def test_huge_and_ever_rising_scores(check, normal, queries, slots, shared, first, last):
    memory = (slots,) if shared else (queries, slots)
    keys = np.broadcast_to(np.linspace(first, last, slots, dtype=np.float32)[:, None], (*memory, 1))
    check(np.ones((queries, 1), np.float32), keys, normal(*memory, 20))


@pytest.mark.parametrize("queries", [1, 3, 16])
def test_a_million_like_terms_keep_their_digits(kernel, queries):
    keys, values = np.zeros((1_000_000, 1), np.float32), np.full((1_000_000, 2), 0.7, np.float32)
    keys[1:] = -0.3
    assert_allclose(kernel.attention(np.ones((queries, 1), np.float32), keys, values), 0.7, rtol=1e-5)


def test_arrays_that_c_can_read_are_not_copied(kernel, arrays):
    query, keys, values = arrays(4, 20_000, True)
    tracemalloc.start()
    kernel.attention(query, keys[::2, :24], values[::-2, 2:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000
