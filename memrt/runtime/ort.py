"""The onnxruntime backend: runs a padded batch through the model's graph."""

from collections.abc import Sequence
from typing import Any

from memrt.errors import BackendError, ModelError
from memrt.extras import import_onnxruntime
from memrt.runtime.modelfile import INPUTS, ModelFile

_FATAL_ONLY = 4  # onnxruntime's log level: its errors reach the user as exceptions


class Graph:
    def __init__(self, file: ModelFile, threads: int, providers: Sequence[Any] | None) -> None:
        ort = import_onnxruntime()
        options = ort.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        options.log_severity_level = _FATAL_ONLY
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        providers = [providers] if isinstance(providers, str) else list(providers or ["CPUExecutionProvider"])
        wanted = [provider if isinstance(provider, str) else provider[0] for provider in providers]
        _require(wanted, ort.get_available_providers())
        try:
            self._session = ort.InferenceSession(file.data, options, providers, enable_fallback=False)
        except Exception as error:  # its errors share no base
            raise ModelError(f"onnxruntime cannot open {file.name}: {_first_line(error)}") from error
        self.providers: list[str] = self._session.get_providers()
        _require(wanted, self.providers)
        self._file = file
        self._inputs = [(INPUTS.index(value.name), value.name) for value in file.graph.input if value.name in INPUTS]

    def __call__(
        self, story: list[bytearray], lengths: bytearray, question: list[bytearray], sizes: tuple[int, int, int, int]
    ) -> list[bytes]:
        """The C library reads the results, so their shapes are checked here."""
        from numpy import ndarray

        file, (batch, slots, words, question_words) = self._file, sizes
        told, asked, roles = (batch, slots, words), (batch, question_words), file.roles
        shapes = told, told, (*told, file.span), (batch,), asked, asked, (*asked, file.span)
        buffers = [*story, lengths, *question]
        feed: dict[str, Any] = {name: ndarray(shapes[at], "q", buffers[at]) for at, name in self._inputs}
        try:
            results = self._session.run(file.outputs, feed)
        except Exception as error:
            raise ModelError(f"onnxruntime failed on {file.name}: {_first_line(error)}") from error
        expected = [((batch, file.scores), "float32"), ((batch, sum(file.heads), slots), "float32")]
        if roles:
            expected += [((batch, slots, roles), "int64"), ((batch, roles), "int64")]
            expected += [((batch, roles, slots), "float32")] * 3
        if [(result.shape, result.dtype) for result in results if type(result) is ndarray] != expected:
            raise ModelError(f"the outputs of {file.name} do not fit its metadata: export it again")
        return [result.tobytes() for result in results]


def _require(wanted: list[str], present: list[str]) -> None:
    if missing := [provider for provider in wanted if provider not in present]:
        raise BackendError(f"it cannot use {', '.join(missing)}, only {', '.join(present)}")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300]
