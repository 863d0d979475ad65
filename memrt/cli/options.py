"""Options that several commands share."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

import memrt
from memrt.errors import InputError
from memrt.files import check_output
from memrt.text import story_files
from memrt.text.sources import STDIN

MOST_ALTERNATIVES = 64


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise ArgumentTypeError(f"{text!r} is not a whole number from {least:,} to {most:,}")
        return int(text)

    return parse


def add_files(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a story file, a folder of them, or - for stdin")


def add_format(parser: ArgumentParser, other: str) -> None:
    parser.add_argument("--format", choices=["text", other], default="text", help="default: text")


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("-m", "--model", help="an .onnx file from memrt export (default: the bundled model)")
    parser.add_argument(
        "--backend",
        metavar="B",
        help="native, onnxruntime, or both with a comma, in order of preference (default: $MEMRT_BACKEND, or auto)",
    )
    parser.add_argument("--threads", type=whole_number(1, 1024), default=1, metavar="N", help="default: 1")
    parser.add_argument("--no-verify", action="store_true", help="run a model that was edited, on onnxruntime")


def add_top(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--top", type=whole_number(1, MOST_ALTERNATIVES), default=1, metavar="K", help="list the K likeliest answers"
    )


def load_model(args: Namespace) -> "memrt.Model":
    return memrt.load(args.model, backend=args.backend, threads=args.threads, verify=not args.no_verify)


def input_files(args: Namespace, output: str | None) -> list[str]:
    """The story files to read, once it is certain that no output would land in one of them."""
    files = story_files(args.files)
    protect_inputs(args, files, output)
    return files


def protect_inputs(args: Namespace, files: Sequence[str], output: str | None) -> None:
    from memrt.runtime import BUNDLED  # training shares this module, and needs no runtime

    paths = ["/dev/stdin" if file == STDIN else file for file in files]
    if output is not None:
        check_output(output, [*paths, args.model or BUNDLED])
    if Path("/dev/stdout").is_file():
        for path in paths:
            if Path(path).exists() and os.path.samestat(Path(path).stat(), os.fstat(1)):
                raise InputError(f"{path} is both an input and standard output: send the output elsewhere")
