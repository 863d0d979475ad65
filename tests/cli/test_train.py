import pytest


def test_train_export_and_eval(cli, corpus, tmp_path):
    checkpoint, model = tmp_path / "model.pt", tmp_path / "model.onnx"
    trained = cli(
        "train", corpus, "-o", checkpoint, "--arch", "memn2n", "--epochs", 12, "--linear-start", 0, "--hops", 1
    )
    assert (trained.status, trained.out) == (0, "")
    assert "questions to train on" in trained.err
    assert cli("export", checkpoint, "-o", model).status == 0
    assert cli("eval", "-m", model, corpus, "--min-accuracy", 0.9).status == 0
    assert cli("export", model, "--format", "c", "-o", tmp_path / "c").status == 0
    assert (tmp_path / "c" / "memrt.h").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["export", "absent.pt", "-o", "x.onnx"], 1, "no such file"),
        (["export", "x.onnx", "-o", "y.onnx"], 1, "--format c"),
        (["export", "-o", "x.onnx"], 2, "checkpoint"),
        (["export", "--format", "c", "--inline", "-o", "x"], 2, "--inline"),
        (["train", "absent.txt", "-o", "x.pt"], 1, "absent.txt"),
        (["train", "absent.txt", "-o", "x.pt", "--hops", "0"], 2, "whole number"),
    ],
)
def test_a_mistake_names_its_cause(cli, tmp_path, monkeypatch, arguments, status, cause):
    monkeypatch.chdir(tmp_path)
    result = cli(*arguments)
    assert (result.status, list(tmp_path.iterdir())) == (status, [])
    assert cause in result.err.splitlines()[-1]
