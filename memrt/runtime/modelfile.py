"""A memrt ONNX file, opened and checked. docs/onnx.md describes the format."""

import hashlib
import json
from typing import Any

from google.protobuf.message import DecodeError

from memrt import limits
from memrt.errors import LimitError, ModelError
from memrt.runtime.schema import INT64, ModelProto

FORMAT = "1"
DOMAIN = "memrt"  # of the layers' functions
BLANK_CHECKSUM = "0" * 64
BATCH, SLOTS, WORDS, QUESTION_WORDS = AXES = "batch", "slots", "words", "question_words"
INPUTS = "story_words", "story_shapes", "story_spans", "lengths", "question_words", "question_shapes", "question_spans"
OUTPUTS = "scores", "attention", "names", "asked", "pointers", "members", "joins"

Shape = tuple[int | str, ...]

_REMEDY = "export or copy it again, or run a file that you edited on purpose with --no-verify (verify=False)"


def checksum(data: bytes) -> str:
    """Of a file whose own checksum is BLANK_CHECKSUM."""
    return hashlib.sha256(data).hexdigest()


def output_names(mentions: bool) -> tuple[str, ...]:
    """A model that does not answer with names has only scores and attention."""
    return OUTPUTS if mentions else OUTPUTS[:2]


def check_size(size: int, name: str) -> None:
    if size > limits.MODEL_BYTES:
        raise LimitError(f"{name} is over the limit of {limits.MODEL_BYTES >> 20} MB for a model")


class ModelFile:
    """The graph and what its metadata says. `edited` is true only if the checksum failed and `verify` was off."""

    def __init__(self, data: bytes, name: str, verify: bool = True) -> None:
        check_size(len(data), name)
        self.data, self.name = data, name
        if data.startswith(b"PK\x03\x04"):
            raise ModelError(f"{name} is a checkpoint, not an ONNX file: run memrt export on it first")
        try:
            model = ModelProto.FromString(data)
        except DecodeError as error:
            raise ModelError(f"{name} is cut short, damaged or no ONNX file: {_REMEDY}") from error
        metadata = {entry.key: entry.value for entry in model.metadata_props}
        if "memrt.format" not in metadata:
            raise ModelError(f"{name} is damaged, or is not a model that memrt exported: {_REMEDY}")
        if _points_outside(model):
            raise ModelError(f"{name} points at external data, which memrt never reads: save it as one file")
        stated = metadata.get("memrt.checksum", "")
        self.edited = len(stated) != 64 or stated != checksum(data.replace(stated.encode(), BLANK_CHECKSUM.encode()))
        if self.edited and verify:
            raise ModelError(f"{name} does not match its checksum: {_REMEDY}")
        if metadata["memrt.format"] != FORMAT:
            found = metadata["memrt.format"][:20]
            raise ModelError(f"{name} has format {found!r}, and this memrt reads format {FORMAT}: upgrade memrt")
        self.graph = model.graph
        if any(a.name == "num_outputs" and a.i != len(node.output) for node in self.graph.node for a in node.attribute):
            raise ModelError(f"{name} has a Split that miscounts its outputs: export it again")  # onnxruntime aborts
        self.values = {
            v.name: v.type.tensor_type for v in (*self.graph.input, *self.graph.output, *self.graph.value_info)
        }
        try:
            self._describe(metadata)
        except (KeyError, IndexError, TypeError, ValueError, RecursionError) as error:
            raise ModelError(f"{name} has malformed metadata or outputs ({error!r}): export it again") from error

    def _describe(self, metadata: dict[str, str]) -> None:
        about = json.loads(metadata["memrt.model"])
        self.arch: str = str(about["arch"])
        self.settings: dict[str, Any] = dict(about["settings"])
        self.inlined: bool = bool(about["inlined"])
        self.span: int = _count(about["span"], 0)
        self.capacity: int | None = None if about["capacity"] is None else _count(about["capacity"], 1)
        self.heads: list[int] = [_count(heads, 1) for heads in about["heads"]]
        self.words: list[str] = _texts(metadata["memrt.words"], {str})
        self.answers: list[str | None] = _texts(metadata["memrt.answers"], {str, type(None)})
        self.scores: int = _count(self.shape("scores")[1], 1)
        self.roles: int = _count(self.shape("asked")[1], 1) if "asked" in self.values else 0
        self.outputs = output_names(self.roles > 0)

    def shape(self, name: str) -> Shape:
        return tuple(axis.dim_param or axis.dim_value for axis in self.values[name].shape.dim)

    def holds_integers(self, name: str) -> bool:
        return self.values[name].elem_type == INT64


def _count(value: object, least: int) -> int:
    if type(value) is not int or not least <= value <= limits.STORY_SENTENCES:
        raise ValueError(f"{str(value)[:20]} is out of range")
    return value


def _texts(text: str, types: set[type]) -> list[Any]:
    items = json.loads(text)
    if type(items) is not list or not types.issuperset(map(type, items)):
        raise TypeError("words and answers must be lists of strings")
    return items


def _points_outside(message: Any) -> bool:
    """Whether any tensor, however deep in the file, keeps its data in another one."""
    if message.DESCRIPTOR.name == "Tensor":
        return bool(message.data_location or message.external_data)
    if message.DESCRIPTOR.name == "Node":  # most have no attributes, and a file has hundreds
        return any(map(_points_outside, message.attribute))
    return any(
        _points_outside(part)
        for field, value in message.ListFields()
        if field.message_type and field.message_type.name not in ("Value", "Entry")
        for part in ([value] if hasattr(value, "ListFields") else value)
    )
