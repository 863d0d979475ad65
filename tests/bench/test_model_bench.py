"""`memrt bench model` on the bundled model. No test depends on how fast anything is."""

import json
import sys

import pytest

import memrt
from memrt.bench import timing
from memrt.bench.stories import Teller
from memrt.cli import main


@pytest.fixture
def bench(capsys, monkeypatch):
    monkeypatch.setattr("memrt.bench.model.MOST_STORIES", 8)

    def run(*options, status=0):
        assert (
            main(["bench", "model", "--seconds", "0", "--sentences", "3", "--batch-sizes", "2,4", *options]) == status
        )
        return capsys.readouterr()

    return run


@pytest.fixture
def rows(bench):
    return lambda *options, **how: list(map(json.loads, bench("--format", "jsonl", *options, **how).out.splitlines()))


def test_both_backends_race_singly_and_in_batches(rows):
    pytest.importorskip("onnxruntime")
    found = rows("--sentences", "3,9")
    assert [(row["sentences"], row["mode"], row["name"], row["status"]) for row in found] == [
        (sentences, mode, name, "ok")
        for sentences in (3, 9)
        for mode in ("single", "batch")
        for name in ("native", "onnxruntime")
    ]
    native, peer = found[2:4]
    assert native["speedup"] == pytest.approx(peer["median_us"] / native["median_us"])
    assert native["error"] <= 1e-4 and peer["batch_size"] in (2, 4) and native["isa"]


def test_a_missing_backend_shows_as_skipped(bench, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    lines = [line.split() for line in bench().out.splitlines()]
    assert sum(line[:2] == ["onnxruntime", "skipped:"] for line in lines) == 2
    assert sum(line[:1] == ["native"] for line in lines) == 2


def test_a_backend_that_answers_differently_is_not_timed(rows, monkeypatch):
    pytest.importorskip("onnxruntime")
    ask_many = memrt.Model.ask_many

    def forgetful(self, pairs):
        return ask_many(self, [([], question) for _, question in pairs] if self.backend == "native" else pairs)

    monkeypatch.setattr(memrt.Model, "ask_many", forgetful)
    native, peer = rows(status=1)[2:]
    assert (native["status"], peer["status"]) == ("wrong", "ok") and "median_us" not in native


def test_a_live_memory_gives_add_ask_and_attend_with_pauses(rows, monkeypatch):
    pauses = []
    monkeypatch.setattr(timing.time, "sleep", pauses.append)
    found = rows("--live", "--sentences", "5,70", "--pause", "16")
    assert [(row["sentences"], row["name"]) for row in found] == [
        (sentences, name) for sentences in (5, 70) for name in ("add", "ask", "attend")
    ]
    assert all(0 < row["median_us"] <= row["p99_us"] and row["pause_ms"] == 16 for row in found)
    assert pauses == [0.016] * sum(row["calls"] for row in found)


def test_a_live_memory_prints_a_table_and_draws_a_chart(bench, tmp_path):
    pytest.importorskip("matplotlib")
    assert "3 sentences, a live memory, 1 thread" in bench("--live", "--plot", str(tmp_path / "chart.svg")).out
    assert ">ask, live<" in (tmp_path / "chart.svg").read_text()


def test_stories_are_cut_from_files(rows, tmp_path):
    path = tmp_path / "story.txt"
    path.write_text("Ann went to the shed.\nBob went home.\nWhere is Ann?\n")
    (story, question), *_ = Teller.from_files([str(path)], seed=0).pairs(1, 5)
    assert len(story) == 5 and set(story) == {"Ann went to the shed.", "Bob went home."} and question == "Where is Ann?"
    assert [row["status"] for row in rows(str(path), "--backends", "native")] == ["ok", "ok"]


def test_a_missing_model_gets_one_line(bench):
    error = bench("-m", "absent.onnx", status=1).err
    assert "absent.onnx" in error and error.count("\n") == 1
