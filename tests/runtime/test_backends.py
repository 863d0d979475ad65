import os
import subprocess
import sys

import pytest

import memrt
from memrt._attention import available_isas
from memrt.errors import BackendError, InputError, MissingExtraError
from memrt.exporting.reference import Reference


def test_both_backends_agree_with_pytorch_alone_and_in_batches(trained, exported, recipe, teller, same):
    reference = Reference(trained(recipe))
    native, other = (memrt.load(exported(recipe), backend, batch_size=5) for backend in ("native", "onnxruntime"))
    pairs = [(teller.story(length), teller.question()) for length in (1, 2, 7, 15, 16, 17, 49, 50, 51, 64, 65, 200)]
    for pair, in_batch in zip(pairs, other.ask_many(pairs), strict=True):
        answer = native.ask(*pair)
        assert answer.probability == pytest.approx(reference.probability(reference.read(*pair), answer.text), abs=1e-4)
        same(answer, in_batch)
        same(answer, other.ask(*pair))


def test_the_backends_agree_on_the_bundled_model(teller, same):
    pairs = [(teller.story(teller.choice([1, 3, 8, 20, 70])), teller.question()) for _ in range(100)]
    for answers in zip(*(memrt.load(backend=name).ask_many(pairs) for name in ("native", "onnxruntime")), strict=True):
        same(*answers, tolerance=3e-4)


@pytest.mark.parametrize("isa", available_isas())
def test_every_instruction_set_gives_the_same_answers(exported, teller, isa):
    paths = [str(exported(name)) for name in ("memn2n", "layerwise", "memnn", "assorted", "openmem", "bundled")]
    pairs = [(teller.story(length), teller.question()) for length in (1, 4, 9, 33, 70)]
    script = f"""
import memrt
for path in {paths}:
    model = memrt.load(path)
    assert model.info()["instruction_set"] == {isa!r}
    print(*(answer.probability for answer in model.ask_many({pairs})))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"MEMRT_ISA": isa})
    expected = [answer.probability for path in paths for answer in memrt.load(path, "onnxruntime").ask_many(pairs)]
    assert list(map(float, printed.split())) == pytest.approx(expected, abs=1e-4)


def test_a_list_is_an_order_of_preference(tiny):
    assert [memrt.load(tiny, names).backend for names in (None, "auto", "onnxruntime,native", ["native"])] == [
        "native",
        "native",
        "onnxruntime",
        "native",
    ]


@pytest.fixture(params=["absent", "broken"])
def no_onnxruntime(request, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    if request.param == "broken":
        (tmp_path / "onnxruntime.py").write_text("raise OSError('libonnxruntime.so: wrong ELF class')")
        monkeypatch.syspath_prepend(tmp_path)
        del sys.modules["onnxruntime"]


def test_without_onnxruntime_a_list_falls_back_and_a_name_does_not(tiny, no_onnxruntime):
    model = memrt.load(tiny, "onnxruntime,native")
    assert model.backend == "native"
    assert "'onnxruntime' extra" in model.info()["reason"]
    with pytest.raises(MissingExtraError, match="pip install"):
        memrt.load(tiny, "onnxruntime")


def test_the_environment_sets_the_default(tiny, monkeypatch):
    monkeypatch.setenv("MEMRT_BACKEND", "onnxruntime")
    assert (memrt.load(tiny).backend, memrt.load(tiny, "native").backend) == ("onnxruntime", "native")


def test_a_provider_is_never_swapped(tiny):
    assert memrt.load(tiny, providers=["CPUExecutionProvider"]).info()["providers"] == ["CPUExecutionProvider"]
    with pytest.raises(BackendError, match="NoSuchProvider"):
        memrt.load(tiny, "onnxruntime", providers=["NoSuchProvider"])


@pytest.mark.parametrize("options", [{"backend": "tensorrt"}, {"backend": "auto,native"}, {"threads": 0}])
def test_bad_options_are_refused(tiny, options):
    with pytest.raises(InputError):
        memrt.load(tiny, **options)


@pytest.mark.parametrize("backend", ["native", "onnxruntime"])
def test_a_name_that_a_pronoun_stands_for_is_spelled_out(backend):
    story = ["Tom took the lamp.", "He gave it to Ann."]
    assert memrt.load(backend=backend).ask(story, "What did Tom give to Ann?").text == "lamp"
