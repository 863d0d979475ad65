"""Attention in float64, which the benchmark and the tests hold every contender to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_CHUNK = 1 << 20  # numbers converted at a time, so that a large memory is never copied whole


def rounded(rows: NDArray[Any], dtype: str) -> NDArray[np.float64]:
    """Finite rows as `Slots` of this type holds them: each relative to the largest magnitude in its row."""
    exact = rows.astype(np.float64)
    if dtype == "float32":
        return exact
    largest = np.maximum(np.abs(rows).max(-1, keepdims=True), np.finfo(np.float32).tiny)
    if dtype == "float16":
        scale = np.exp2(np.floor(np.log2(largest.astype(np.float64))))
        return (exact / scale).astype(np.float16) * scale
    step = (largest / 127).astype(np.float64)
    return np.rint(exact / step) * step


def attention(
    query: NDArray[Any], keys: NDArray[Any], values: NDArray[Any], dtype: str = "float32"
) -> NDArray[np.float64]:
    """softmax(keys . query) applied to the values, once both are rounded to `dtype`."""
    rows = query.astype(np.float64)[:, None] if keys.ndim == 3 else query.astype(np.float64)
    step = max(1, _CHUNK * keys.shape[-2] // max(keys.size, values.size))
    parts = [slice(first, first + step) for first in range(0, keys.shape[-2], step)]
    weights = np.concatenate([rows @ rounded(keys[..., part, :], dtype).swapaxes(-1, -2) for part in parts], -1)
    weights -= weights.max(-1, keepdims=True)
    np.exp(weights, out=weights)
    sums = sum(weights[..., part] @ rounded(values[..., part, :], dtype) for part in parts)
    return (sums / weights.sum(-1, keepdims=True)).reshape(len(query), -1)
