"""What every command does as a process: exit statuses, pipes, terminals and start-up."""

import os
import pty
import select
import signal
import tracemalloc
from contextlib import suppress

import pytest

from memrt.cli import progress

TEXT = "Mary went to the garden.\nWhere is Mary?\tgarden\n---\n"


def read_terminal(leader):
    data = b""
    with suppress(OSError):  # Linux reports the other end's closing as an error
        while block := os.read(leader, 4096):
            data += block
    os.close(leader)
    return data


@pytest.mark.parametrize("arguments", [[], ["guess"], ["infer"], ["infer", "-", "--top", 0], ["info", "a", "-m", "b"]])
def test_wrong_usage_exits_with_2(cli, arguments):
    result = cli(*arguments)
    assert (result.status, result.out) == (2, "")
    assert "usage:" in result.err


@pytest.mark.parametrize(("command", "option"), [("infer", "--html"), ("eval", "--errors")])
def test_an_output_that_is_an_input_or_cannot_be_written_fails_first(cli, story, command, option):
    path = story(TEXT)
    for output in (path, path.parent, path.parent / "missing" / "out"):
        result = cli(command, path.parent, option, output)
        assert (result.status, result.out, len(result.err.splitlines())) == (1, "", 1)
    assert path.read_text() == TEXT


def test_standard_output_may_not_be_an_input(spawn, story):
    path = story(TEXT)
    with path.open("ab") as output:
        assert spawn("infer", path, stdout=output).wait() == 1
    assert path.read_text() == TEXT


@pytest.mark.parametrize(
    "text",
    [
        "Mary went to the garden. Where is Mary?\n",
        "1 Mary went to the garden.\n2 Where is Mary?\n",
        '{"story": "Mary went to the garden.", "question": "Where is Mary?"}\n',
    ],
)
def test_an_answer_comes_as_soon_as_its_question_and_ctrl_c_is_quiet(spawn, text):
    process = spawn("infer", "-")
    for _ in range(2):
        process.stdin.write(text.encode())
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 60)[0]
        assert b"garden" in process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert (process.wait(60), process.stderr.read()) == (130, b"")


def test_a_closed_pipe_is_quiet(spawn, story):
    process = spawn("infer", story(TEXT * 10_000))
    process.stdout.readline()
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (141, b"")


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(spawn, story, no_color, coloured):
    leader, follower = pty.openpty()
    spawn("infer", story(TEXT), "--explain", stdout=follower, env={"NO_COLOR": no_color})
    os.close(follower)
    shown = read_terminal(leader)
    assert b"hop 1" in shown
    assert (b"\x1b[" in shown) == coloured


def test_a_long_run_shows_progress_only_at_a_terminal(cli, story, monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    assert cli("eval", story(TEXT)).err == ""
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    assert "answering" in cli("eval", story(TEXT)).err


def test_answering_imports_nothing_heavy(spawn, story):
    out, err = spawn("infer", story(TEXT), env={"PYTHONPROFILEIMPORTTIME": "1"}).communicate()
    imported = {line.rpartition("|")[2].strip() for line in err.decode().splitlines()}
    assert b"garden" in out
    assert "memrt._native" in imported
    assert not imported & {"numpy", "torch", "onnx", "onnxruntime", "tqdm", "logging"}


def test_memory_does_not_grow_with_the_number_of_stories(cli, story):
    peaks = []
    for stories in (1, 4_000, 20_000):
        path = story(TEXT * stories)
        tracemalloc.start()
        assert cli("eval", path).status == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
