import onnx
import pytest
import torch

import memrt
from examples.gated_model import Gated
from memrt import nn
from memrt.errors import BackendError, InputError, ModelError

PAIR = ["Mary went to the garden.", "John went to the office."], "Where is Mary?"
VOCABULARY = nn.Vocabulary(["mary", "garden"], ["garden", "office"])


class Plain(nn.MemoryNetwork):
    def __init__(self, vocabulary, last=lambda x: x):
        super().__init__(vocabulary)
        self.words, self.attend, self.last = nn.BagOfWords(vocabulary.size, 2), nn.Attend(), last

    def write(self, sentences):
        return self.words(sentences.words)

    def read(self, question, slots, lengths):
        o, p = self.attend(self.write(question), slots, slots, lengths)
        return nn.Reading(self.last(o), [p])


def test_the_file_is_standard_onnx_and_names_no_local_path(exported, recipe):
    model = onnx.load(exported(recipe))
    onnx.checker.check_model(model, full_check=True)
    assert (model.ir_version, {opset.domain: opset.version for opset in model.opset_import}) == (
        8,
        {"": 18, "memrt": 1},
    )
    assert b".py" not in exported(recipe).read_bytes()
    assert list(exported(recipe).parent.iterdir()) == [exported(recipe)]


def test_an_inlined_file_has_no_functions_and_needs_onnxruntime(trained, tiny, tmp_path, same):
    path = tmp_path / "inlined.onnx"
    assert memrt.export(trained("memn2n"), path, inline=True) == ["onnxruntime"]
    assert not onnx.load(path).functions
    same(memrt.load(path).ask(*PAIR), memrt.load(tiny).ask(*PAIR))
    with pytest.raises(BackendError, match="--inline"):
        memrt.load(path, "native")


def test_an_operator_with_no_kernel_is_named_and_runs_on_onnxruntime(tmp_path, caplog):
    assert memrt.export(Plain(VOCABULARY, torch.sin), tmp_path / "model.onnx") == ["onnxruntime"]
    assert "Sin" in caplog.text and "will need onnxruntime" in caplog.text
    assert memrt.load(tmp_path / "model.onnx").backend == "onnxruntime"


def test_a_mismatch_fails_and_leaves_the_earlier_file(tmp_path):
    (tmp_path / "model.onnx").write_text("earlier")
    two_faced = Plain(VOCABULARY, lambda x: x * 30 if torch.compiler.is_exporting() else x)
    with pytest.raises(ModelError, match="differs from PyTorch"):
        memrt.export(two_faced, tmp_path / "model.onnx")
    assert (tmp_path / "model.onnx").read_text() == "earlier"


def test_a_checkpoint_is_not_overwritten_by_its_export(trained, tmp_path):
    memrt.training.save(trained("memn2n"), tmp_path / "model.pt")
    with pytest.raises(InputError, match="also an input"):
        memrt.export(tmp_path / "model.pt", tmp_path / "model.pt")


def test_a_checkpoint_of_ones_own_class_needs_that_class(trained, tmp_path):
    memrt.training.save(trained("gated"), tmp_path / "model.pt")
    with pytest.raises(ModelError, match="arch=YourClass"):
        memrt.export(tmp_path / "model.pt", tmp_path / "model.onnx")
    assert torch.equal(memrt.training.load(tmp_path / "model.pt", Gated).respond.bias, trained("gated").respond.bias)
