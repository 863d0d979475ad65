"""The contenders in `memrt bench attention`. Each is `prepare(keys, values, threads) -> run(query)`.

A peer gets its best ordinary use: whatever can be reshaped or built once is, before the clock starts.
"""

import runpy
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import memrt
from memrt.bench.cases import Floats
from memrt.errors import InputError
from memrt.extras import import_onnxruntime, needs

Run: TypeAlias = Callable[[Floats], Any]


class Contender(NamedTuple):
    name: str
    kind: str  # "memrt", "peer" or "plugin"
    prepare: Callable[[Floats, Floats, int], Run]
    dtype: str = "float32"


def _attention(keys: Floats, values: Floats, threads: int) -> Run:
    attention = memrt.attention
    return lambda query: attention(query, keys, values, threads=threads)


def _slots(dtype: str, keys: Floats, values: Floats, threads: int) -> Run:
    rows = keys.reshape(-1, keys.shape[-1]), values.reshape(-1, values.shape[-1])
    attend = memrt.Slots(*rows, dtype).attend
    return lambda query: attend(query, threads=threads)


def _numpy(keys: Floats, values: Floats, threads: int) -> Run:
    """Its threads are the BLAS library's, which the caller limits."""
    if keys.ndim == 3 and len(keys) == 1:
        keys, values = keys[0], values[0]
    columns, batched = keys.swapaxes(-1, -2), keys.ndim == 3

    def run(query: Floats) -> Floats:
        weights = (query[:, None] if batched else query) @ columns
        weights -= weights.max(-1, keepdims=True)
        np.exp(weights, out=weights)
        result = weights @ values
        result /= weights.sum(-1, keepdims=True)
        return result

    return run


def _as_heads(keys: Floats, values: Floats) -> tuple[Floats, Floats, tuple[int, ...]]:
    """Keys and values as [batch, one head, slots, width], and the shape that a query then needs."""
    keys, values = (rows.reshape(-1, 1, *rows.shape[-2:]) for rows in (keys, values))
    return keys, values, (len(keys), 1, -1, keys.shape[-1])


def _torch(keys: Floats, values: Floats, threads: int) -> Run:
    with needs("train"):
        import torch

    torch.set_num_threads(threads)
    keys, values, shape = _as_heads(keys, values)
    k, v = torch.from_numpy(keys), torch.from_numpy(values)
    attend = torch.nn.functional.scaled_dot_product_attention
    given, tensor = None, k

    def run(query: Floats) -> Any:
        nonlocal given, tensor
        if query is not given:  # a torch user holds tensors already, so converting is not timed
            given, tensor = query, torch.from_numpy(query.reshape(shape))
        return attend(tensor, k, v, scale=1.0)

    return run


def _onnxruntime(nodes: str, keys: Floats, values: Floats, threads: int) -> Run:
    onnxruntime = import_onnxruntime()
    with needs("train"):
        import onnx.parser

    keys, values, shape = _as_heads(keys, values)
    batch, _, slots, width = keys.shape
    memory = f"float[{batch}, 1, {slots}, {width}]"
    rows = f"float[{batch}, 1, queries, {width}]"
    model = onnx.parser.parse_model(
        f'<ir_version: 11, opset_import: ["": 23]> attend ({rows} q, {memory} k, {memory} v) => ({rows} y) {{{nodes}}}'
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.force_spinning_stop", "1")  # it spins within a call, not into the next
    run = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"]).run
    return lambda query: run(["y"], {"q": query.reshape(shape), "k": keys, "v": values})[0]


_MATMULS = "t = Transpose<perm=[0,1,3,2]>(k)  s = MatMul(q, t)  w = Softmax<axis=-1>(s)  y = MatMul(w, v)"

ATTENTION = Contender("memrt", "memrt", _attention)
PEERS = {
    peer.name: peer
    for peer in (
        Contender("ort-matmul", "peer", partial(_onnxruntime, _MATMULS)),
        Contender("ort-attention", "peer", partial(_onnxruntime, "y = Attention<scale=1.0>(q, k, v)")),
        Contender("torch", "peer", _torch),
        Contender("numpy", "peer", _numpy),
    )
}


def slots(dtype: str) -> Contender:
    return Contender(f"memrt-slots-{dtype}", "memrt", partial(_slots, dtype), dtype)


def plugin(name: str) -> Contender:
    """A user's `prepare(keys, values) -> run(query)`, named as `module:function` or `file.py:function`."""
    source, _, function = name.rpartition(":")
    if not source or not function:
        raise InputError(f"{name!r} does not name a plugin: write module:function")
    sys.path.append(str(Path.cwd()))  # `python -m` looks there, and an installed command does not
    try:
        prepare = (runpy.run_path(source) if source.endswith(".py") else vars(import_module(source))).get(function)
    except Exception as error:  # the user's module can raise anything
        raise InputError(f"cannot load the plugin {name}: {type(error).__name__}: {error}") from error
    if not callable(prepare):
        raise InputError(f"cannot load the plugin {name}: {source} has no function {function!r}")
    return Contender(name, "plugin", lambda keys, values, threads: prepare(keys, values))
