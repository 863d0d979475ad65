import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

import memrt.cli


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capfd, caplog):
    """Runs a command in this process. Warnings are added to its standard error."""

    def cli(*arguments):
        caplog.clear()
        try:
            status = memrt.cli.main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        out, err = capfd.readouterr()
        return Result(status, out, "".join(f"{message}\n" for message in caplog.messages) + err)

    return cli


@pytest.fixture
def spawn():
    """Starts a command as a process, on pipes unless told otherwise, and ends it with the test."""
    processes = []
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on "ignore"

    def spawn(*arguments, env=(), **streams):
        home = {"PYTHONPATH": str(Path(memrt.__file__).parents[1]), "NO_COLOR": "", "TERM": "xterm"}
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, "-m", "memrt", *map(str, arguments)]
        processes.append(subprocess.Popen(command, env=os.environ | home | dict(env), **pipes | streams))
        return processes[-1]

    yield spawn
    signal.signal(signal.SIGINT, earlier)
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def story(tmp_path):
    """Writes a story file."""

    def story(text, name="story.txt"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return story
