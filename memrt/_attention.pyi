from typing import Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

_Floats: TypeAlias = NDArray[np.float32]

def available_isas() -> list[str]: ...
def isa() -> str: ...
def only_read(data: _Floats, streams: int, ahead: int, threads: int) -> None: ...
def only_multiply(count: int, threads: int) -> None: ...
@overload
def attention(
    query: ArrayLike,
    keys: ArrayLike,
    values: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    scale: float = 1.0,
    return_weights: Literal[False] = False,
    out: _Floats | None = None,
    threads: int = 1,
) -> _Floats: ...
@overload
def attention(
    query: ArrayLike,
    keys: ArrayLike,
    values: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    scale: float = 1.0,
    return_weights: Literal[True],
    out: _Floats | None = None,
    threads: int = 1,
) -> tuple[_Floats, _Floats]: ...

class Slots:
    def __init__(self, keys: ArrayLike, values: ArrayLike, dtype: DTypeLike = "float32") -> None: ...
    def __len__(self) -> int: ...
    @property
    def dtype(self) -> str: ...
    @property
    def key_width(self) -> int: ...
    @property
    def value_width(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    def attend(self, query: ArrayLike, scale: float = 1.0, out: _Floats | None = None, threads: int = 1) -> _Floats: ...
