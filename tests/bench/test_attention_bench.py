"""`memrt bench attention`: what it checks and reports. No test depends on how fast anything is."""

import json
import sys

import pytest

from memrt import _attention
from memrt.cli import main

PLUGINS = """
import numpy as np

def right(keys, values):
    def run(query):
        weights = np.exp(query @ keys.T)
        return weights @ values / weights.sum(1, keepdims=True)
    return run

def wrong(keys, values):
    keys[:] = 0
    return right(keys, values)

def not_a_number(keys, values):
    return lambda query: query * np.nan

def broken(keys, values):
    raise RuntimeError("no such device")
"""


@pytest.fixture
def bench(capsys):
    def run(*options, status=0):
        assert main(["bench", "attention", "--seconds", "0", "--shapes", "shared:3x70x8", *options]) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def rows(bench):
    return lambda *options, **how: list(map(json.loads, bench("--format", "jsonl", *options, **how).out.splitlines()))


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    (tmp_path / "my_kernels.py").write_text(PLUGINS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("my_kernels", None)


def test_every_peer_is_right_on_both_kinds_of_memory(rows):
    for package in "torch", "onnx", "onnxruntime":
        pytest.importorskip(package)
    found = rows("--shapes", "own:3x10x5,own:1x10x5,shared:3x70x8")
    assert {row["name"] for row in found} >= {"memrt", "ort-matmul", "ort-attention", "torch", "numpy"}
    assert all(row["status"] == "ok" and row["error"] < 1e-5 for row in found)


def test_rows_hold_times_rates_limits_and_the_machine(rows):
    ours, _, peer = rows("--peers", "numpy")
    assert 0 < ours["median_us"] <= ours["p99_us"]
    assert ours["speedup"] == pytest.approx(peer["median_us"] / ours["median_us"])
    assert ours["gflop_per_s"] == pytest.approx(4 * 3 * 70 * 8 / ours["median_us"] / 1000)
    assert ours["gb_per_s"] == pytest.approx(2 * 4 * 70 * 8 / ours["median_us"] / 1000)
    shares = ours["gb_per_s"] / ours["limit_gb_per_s"], ours["gflop_per_s"] / ours["limit_gflop_per_s"]
    assert ours["share_of_limit"] == pytest.approx(max(shares))
    assert ours["cpu"] and ours["isa"] == _attention.isa() and {"memrt", "numpy"} <= ours["versions"].keys()


def test_sweeps_give_every_combination(rows):
    found = rows("--peers", "none", "--dtypes", "float16,int8", "--scores", "flat,sharp", "--threads", "1,2")
    assert [(row["scores"], row["threads"], row["name"], row["status"]) for row in found] == [
        (scores, threads, name, "ok")
        for scores in ("flat", "sharp")
        for threads in (1, 2)
        for name in ("memrt", "memrt-slots-float16", "memrt-slots-int8")
    ]
    assert found[0]["error"] < found[1]["error"] < found[2]["error"]


def test_a_missing_peer_shows_as_skipped(bench, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    lines = bench("--peers", "torch,numpy").out.splitlines()
    assert any(line.split()[:2] == ["torch", "skipped:"] for line in lines)
    assert any("geometric mean" in line for line in lines)


@pytest.mark.parametrize("name", ["my_kernels:right", "my_kernels.py:right"])
def test_a_plugin_races_with_its_preparation_timed_apart(rows, plugins, name):
    row = rows("--peers", "none", "--plugin", name)[-1]
    assert (row["name"], row["status"]) == (name, "ok")
    assert row["prepare_us"] > 0 and row["median_us"] > 0


@pytest.mark.parametrize(("function", "status"), [("wrong", "wrong"), ("not_a_number", "wrong"), ("broken", "failed")])
def test_a_faulty_plugin_is_not_timed_and_spoils_nobody_else(rows, plugins, function, status):
    found = rows("--peers", "none", "--plugin", f"my_kernels:{function}", "--plugin", "my_kernels:right", status=1)
    assert [row["status"] for row in found] == ["ok", "ok", status, "ok"]
    assert "median_us" not in found[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--plugin", "my_kernels"], "write module:function"),
        (["--plugin", "my_kernels:absent"], "has no function 'absent'"),
        (["--plugin", "absent:right"], "cannot load the plugin"),
        (["--plot", "chart.gif"], "end its name in"),
        (["--plot", "absent/chart.png"], "absent"),
    ],
)
def test_mistakes_are_reported_before_any_timing(bench, plugins, options, message):
    pytest.importorskip("matplotlib")
    output = bench(*options, status=1)
    assert not output.out and message in output.err and output.err.count("\n") == 1


@pytest.mark.parametrize("option", ["--shapes=1x2", "--shapes=0x1x1", "--dtypes=int4", "--threads=0", "--seconds=nan"])
def test_wrong_usage_exits_with_2(bench, option):
    with pytest.raises(SystemExit, match="2"):
        bench(option)


def test_plot_draws_each_contender(bench, tmp_path):
    pytest.importorskip("matplotlib")
    bench("--peers", "numpy", "--plot", str(tmp_path / "chart.svg"))
    chart = (tmp_path / "chart.svg").read_text()
    assert all(f">{label}<" in chart for label in ("memrt", "memrt-slots-float32", "numpy", "shared:3x70x8"))
