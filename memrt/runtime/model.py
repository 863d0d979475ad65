"""Opening a model, and choosing the backend that runs it."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from memrt import _native, limits
from memrt.errors import BackendError, InputError, InputTypeError, MissingExtraError, ModelError
from memrt.files import StrPath, explained
from memrt.runtime.lowering import lower
from memrt.runtime.memory import Memory
from memrt.runtime.modelfile import FORMAT, ModelFile, check_size
from memrt.runtime.ort import Graph
from memrt.runtime.plan import Plan, without_layers
from memrt.runtime.saved import read_memory

BUNDLED = Path(__file__).with_name("bundled.onnx")
BACKENDS = ("native", "onnxruntime")  # fastest first
_THREAD_SHARE = 64  # questions that are worth a thread

Story: TypeAlias = str | Iterable[str]


def load(
    source: StrPath | bytes | None = None,
    backend: str | Sequence[str] | None = None,
    threads: int = 1,
    *,
    verify: bool = True,
    providers: Sequence[Any] | None = None,
    batch_size: int = 16,
) -> "Model":
    """Opens an exported model from a path or from bytes, or else the bundled one.

    `backend` is "native", "onnxruntime", both in order of preference, or "auto"; the default is MEMRT_BACKEND, then
    "auto". `verify=False` lets onnxruntime run an edited file. `providers` and `batch_size` are for onnxruntime.
    """
    for name, count in (("threads", threads), ("batch_size", batch_size)):
        if not isinstance(count, int) or not 1 <= count <= 1024:
            raise InputError(f"{name} must be a whole number from 1 to 1,024, not {count!r}")
    preferences = _preferences(backend)
    return Model(open_file(source, verify), preferences, threads, providers, batch_size)


def open_file(source: StrPath | bytes | None, verify: bool = True) -> ModelFile:
    if isinstance(source, bytes | bytearray | memoryview):
        return ModelFile(bytes(source), "the model", verify)
    if not isinstance(source, str | os.PathLike | None):
        raise InputTypeError(f"a model is a path or bytes, not {type(source).__name__}")
    path = BUNDLED if source is None else source
    with explained("read", path), Path(path).open("rb") as file:
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        check_size(size, os.fspath(path))
        return ModelFile(file.read(size or limits.MODEL_BYTES + 1), os.fspath(path), verify)


def _preferences(backend: str | Sequence[str] | None) -> list[str]:
    backend = backend or os.environ.get("MEMRT_BACKEND") or "auto"
    names = [name.strip().lower() for name in backend.split(",")] if isinstance(backend, str) else list(backend)
    if names == ["auto"]:
        return list(BACKENDS)
    if not set(names) <= set(BACKENDS):
        raise InputError(f"there is no backend {backend!r}: use auto, native, onnxruntime, or a list of the last two")
    return list(dict.fromkeys(names))


class Model(_native.Engine):
    """A model that is ready to answer. It is read-only: threads may share it, and it may be forked or pickled."""

    def __init__(
        self, file: ModelFile, preferences: list[str], threads: int, providers: Sequence[Any] | None, batch_size: int
    ) -> None:
        self._file, self._threads, self._providers, self._batch_size = file, threads, providers, batch_size
        self._passed_over: dict[str, Exception] = {}
        self._graph: Graph | None = None
        for backend in preferences:
            try:
                self._start_native() if backend == "native" else self._start_onnxruntime()
            except (BackendError, MissingExtraError) as error:
                self._passed_over[backend] = error
                continue
            self.backend = backend
            return
        causes = list(self._passed_over.values())
        kind = type(causes[0]) if len(causes) == 1 else BackendError
        raise kind(f"cannot run {file.name} {self._reasons()}") from causes[-1]

    def _start_native(self) -> None:
        if self._providers is not None:
            raise BackendError("providers are for onnxruntime")
        try:
            self._start(lower(self._file))
        except ModelError as error:
            raise BackendError("it has no kernels for the way in which the model joins its layers") from error

    def _start_onnxruntime(self) -> None:
        self._graph = Graph(self._file, self._threads, self._providers)
        self._start(without_layers(self._file))

    def _start(self, plan: Plan) -> None:
        self.slot_width = plan.slot_width
        super().__init__(
            bytes(plan),
            capacity=self.capacity,
            hops=self.hops,
            span=self._file.span,
            slot_width=plan.slot_width,
            question_work=plan.question_work,
            graph=self._graph,
            batch_size=self._batch_size,
        )

    def _reasons(self) -> str:
        return "; nor ".join(f"on {backend}: {error}" for backend, error in self._passed_over.items())

    @property
    def hops(self) -> int:
        return len(self._file.heads)

    @property
    def capacity(self) -> int | None:
        """The newest sentences that the model reads; None for all."""
        return self._file.capacity

    @property
    def words(self) -> list[str]:
        return list(self._file.words)

    def ask_many(self, pairs: Iterable[tuple[Story, str]], *, top: int = 1, evidence: int = 5) -> list[_native.Answer]:
        """Answers (story, question) pairs, each as `ask` would."""
        if not isinstance(pairs, Iterable):
            raise InputTypeError("ask_many takes (story, question) pairs")
        if self._threads == 1 or self._graph is not None:
            return self._ask_many(pairs, top, evidence)
        listed = list(pairs)
        share = max(_THREAD_SHARE, -(-len(listed) // self._threads))
        if len(listed) <= share or not self._frees_gil(listed[0]):
            return self._ask_many(listed, top, evidence)
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(self._threads) as pool:
            shares = [listed[start : start + share] for start in range(0, len(listed), share)]
            return list(chain(*pool.map(partial(self._ask_many, top=top, evidence=evidence), shares)))

    def memory(self, capacity: int | None = None) -> Memory:
        """An empty live memory. With a `capacity`, adding to a full one evicts its oldest sentence."""
        return Memory(self, capacity)

    def load_memory(self, path: StrPath, name: str = "") -> Memory:
        """Opens what `Memory.save` wrote, with any model. `name` picks one memory of a `memrt chat --state` file."""
        return Memory.restored(self, read_memory(path, name))

    def info(self) -> dict[str, Any]:
        """What `memrt info` prints."""
        file = self._file
        return {
            "file": file.name,
            "bytes": len(file.data),
            "format": int(FORMAT),
            "verified": not file.edited,
            "arch": file.arch,
            "settings": dict(file.settings),
            "hops": self.hops,
            "capacity": self.capacity,
            "words": len(file.words),
            "fixed_answers": len(file.answers),
            "answers_with_names": file.roles > 0,
            "backend": self.backend,
            "reason": f"it cannot run {self._reasons()}"
            if self._passed_over
            else "it is the first choice, and can run this file",
            **({"providers": self._graph.providers} if self._graph else {"instruction_set": _native.isa()}),
        }

    def __reduce__(self) -> tuple[Any, ...]:
        options = {"verify": not self._file.edited, "providers": self._providers, "batch_size": self._batch_size}
        return partial(load, **options), (self._file.data, self.backend, self._threads)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return f"<memrt.Model {self._file.arch} on {self.backend}>"
