"""The loader trusts nothing."""

import random

import onnx
import pytest
from google.protobuf.descriptor import FieldDescriptor

import memrt
from memrt import limits
from memrt.errors import BackendError, LimitError, MemrtError, MissingFileError, ModelError
from memrt.runtime.schema import ModelProto
from tools.fuzz_loader import mutated, restamped, survives

PAIR = ["Mary went to the garden.", "John went to the office."], "Where is Mary?"


def test_the_schema_matches_onnx():
    pending, seen = [(ModelProto.DESCRIPTOR, onnx.ModelProto.DESCRIPTOR)], set()
    for ours, theirs in pending:
        for field in ours.fields:
            real = theirs.fields_by_name[field.name]
            kind = FieldDescriptor.TYPE_INT32 if real.type == FieldDescriptor.TYPE_ENUM else real.type
            assert (field.number, field.type, field.is_repeated) == (real.number, kind, real.is_repeated)
            if field.message_type and field.message_type.name not in seen:
                seen.add(field.message_type.name)
                pending.append((field.message_type, real.message_type))


@pytest.mark.parametrize("backend", ["native", "onnxruntime"])
def test_any_cut_or_flipped_byte_is_refused(tiny, backend):
    data, rng = tiny.read_bytes(), random.Random(0)
    for at in [0, len(data) - 1, *rng.sample(range(len(data)), 150), *range(len(data) - 700, len(data), 5)]:
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]):
            with pytest.raises(ModelError):
                memrt.load(damaged, backend)


def test_an_edited_model_runs_only_on_request_and_on_onnxruntime(tiny):
    model = onnx.load(tiny)
    model.doc_string = "mine"
    data = model.SerializeToString()
    with pytest.raises(ModelError, match="--no-verify"):
        memrt.load(data)
    with pytest.raises(BackendError, match="edited"):
        memrt.load(data, "native", verify=False)
    edited = memrt.load(data, verify=False)
    assert (edited.backend, edited.ask(*PAIR).text) == ("onnxruntime", "garden")


@pytest.mark.parametrize("where", ["graph", "function"])
@pytest.mark.parametrize("verify", [True, False])
def test_external_data_is_never_read(tiny, where, verify):
    model = onnx.load(tiny)
    constants = [node.attribute[0].t for node in model.functions[0].node if node.op_type == "Constant"]
    tensor = (model.graph.initializer if where == "graph" else constants)[0]
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="weights.bin")
    with pytest.raises(ModelError, match="external data"):
        memrt.load(restamped(model), "onnxruntime", verify=verify)


def test_a_split_that_would_abort_onnxruntime_is_refused(exported):
    model = onnx.load(exported("bundled"))
    next(a for node in model.graph.node for a in node.attribute if a.name == "num_outputs").i = 1
    with pytest.raises(ModelError, match="Split"):
        memrt.load(restamped(model), "onnxruntime")


def test_a_table_with_too_few_rows_is_refused(tiny):
    model = onnx.load(tiny)
    words = next(entry for entry in model.metadata_props if entry.key == "memrt.words")
    words.value = words.value.replace("[", "[" + "".join(f'"w{number}",' for number in range(500)))
    for backend in ("native", "onnxruntime"):
        with pytest.raises(MemrtError):
            memrt.load(restamped(model), backend).ask(*PAIR)


@pytest.mark.parametrize("name", ["memn2n", "memnn", "assorted", "openmem"])
def test_mutations_under_a_good_checksum_are_answered_or_refused(exported, name):
    model, rng = onnx.load(exported(name)), random.Random(0)
    assert {survives(restamped(mutated(model, rng)), "native") for _ in range(150)} == {True, False}


def test_other_files_are_named_for_what_they_are(tiny, trained, tmp_path):
    stranger = onnx.load(tiny)
    stranger.ClearField("metadata_props")
    with pytest.raises(ModelError, match="not a model that memrt exported"):
        memrt.load(stranger.SerializeToString())
    memrt.training.save(trained("memn2n"), tmp_path / "model.pt")
    with pytest.raises(ModelError, match="memrt export"):
        memrt.load(tmp_path / "model.pt")
    with pytest.raises(MissingFileError):
        memrt.load(tmp_path / "absent.onnx")
    with (tmp_path / "huge.onnx").open("wb") as file:
        file.truncate(limits.MODEL_BYTES + 1)
    with pytest.raises(LimitError):
        memrt.load(tmp_path / "huge.onnx")


def test_a_later_format_asks_for_an_upgrade(tiny):
    model = onnx.load(tiny)
    model.metadata_props[0].value = "2"
    with pytest.raises(ModelError, match="upgrade"):
        memrt.load(restamped(model))
