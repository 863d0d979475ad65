"""Fixtures that put every instruction set of the host, and attention in float64, in a test's hands."""

import shutil
from collections.abc import Callable
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType
from typing import Any

import numpy as np
import pytest

from memrt import _attention


@pytest.fixture(scope="session", params=_attention.available_isas())
def kernel(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> ModuleType:
    """`memrt._attention` on one instruction set. A library chooses its set once, so each gets a copy of the library."""
    copy = shutil.copy(_attention.__file__, tmp_path_factory.mktemp(request.param))
    spec = spec_from_file_location(_attention.__name__, copy)
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEMRT_ISA", request.param)
        assert module.isa() == request.param
    return module


@pytest.fixture
def normal() -> Callable[..., Any]:
    """Seeded float32 arrays of a given shape."""
    rng = np.random.default_rng(0)
    return lambda *shape: rng.standard_normal(shape, np.float32)


def _exact(query: Any, keys: Any, values: Any, lengths: Any = None, scale: float = 1) -> tuple[Any, Any]:
    out, weights = np.zeros((len(query), values.shape[-1])), np.zeros((len(query), keys.shape[-2]))
    keys, values = keys.astype(np.float64), values.astype(np.float64)
    for b, row in enumerate(query):
        n = keys.shape[-2] if lengths is None else lengths[b]
        own_keys, own_values = (keys[b], values[b]) if keys.ndim == 3 else (keys, values)
        if n:
            scores = scale * (own_keys[:n] @ row.astype(np.float64))
            weights[b, :n] = np.exp(scores - scores.max())
            weights[b] /= weights[b].sum()
            out[b] = weights[b, :n] @ own_values[:n]
    return out, weights


@pytest.fixture
def exact() -> Callable[..., tuple[Any, Any]]:
    """The result and the weights in float64, one query at a time, sharing no code with memrt."""
    return _exact
