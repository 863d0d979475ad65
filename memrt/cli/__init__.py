"""The `memrt` command. Each subcommand is a module here, with `add_arguments(parser)` and `run(args)`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from memrt import __version__
from memrt.errors import MemrtError
from memrt.text.display import printable

COMMANDS = {
    "infer": "answer the questions in story files",
    "eval": "score a model on story files that have answers",
    "chat": "tell a live memory facts and ask it questions",
    "train": "train a model on story files",
    "export": "write a trained model as ONNX, or an ONNX model as C",
    "bench": "time the attention kernel or a model against its peers",
    "info": "describe a model, and the backend that would run it",
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status. Wrong usage exits with 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            return _run(sys.argv[1:] if argv is None else argv)
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        _discard_output()
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        return _INTERRUPTED
    except MemrtError as error:
        report(error)
    except MemoryError:
        report("out of memory; give a smaller input, or raise the limit on memory")
    except OSError as error:  # standard output on a full disk, say
        _discard_output()
        report(error)
    return 1


def report(error: object) -> None:
    """Prints an error as one line."""
    print(f"memrt: error: {printable(str(error))}", file=sys.stderr)


def _run(argv: Sequence[str]) -> int:
    if argv and argv[0] in COMMANDS:
        command = import_module(f"memrt.cli.{argv[0]}")
        parser = argparse.ArgumentParser(f"memrt {argv[0]}", description=COMMANDS[argv[0]])
        command.add_arguments(parser)
        args, left_over = parser.parse_known_args(argv[1:])
        if left_over:  # a file after an option, or else a mistake
            args = parser.parse_intermixed_args(argv[1:])
        return command.run(args)
    parser = argparse.ArgumentParser("memrt", description="Answer questions about stories with memory networks.")
    parser.add_argument("--version", action="version", version=f"memrt {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(argv)
    parser.error("the command must come first")


def _discard_output() -> None:
    """Keeps Python from failing again when it flushes standard output at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
