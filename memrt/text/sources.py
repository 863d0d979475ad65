"""From paths to lines of text, read in blocks so that memory stays flat and a pipe is never waited on for more."""

import codecs
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from memrt import limits
from memrt.errors import InputError, LimitError
from memrt.files import StrPath, explained
from memrt.text.display import counted, quoted, warn

STDIN = "-"
_SUFFIXES = (".txt", ".jsonl", ".ndjson")
COLOUR = re.compile(r"(?:\x1b|\\(?<!\\\\)u001[bB])\[[\d;]*m")  # as a terminal or JSON writes it
BLOCK_BYTES = 1 << 16


def name_of(path: StrPath) -> str:
    """What messages call this file."""
    return "standard input" if path == STDIN else os.fspath(path)


def story_files(paths: StrPath | Iterable[StrPath]) -> list[str]:
    """The files that `paths` name. A folder stands for its story files, with "qa2" before "qa10"."""
    files = []
    for path in [str(paths)] if isinstance(paths, str | os.PathLike) else map(str, paths):
        with explained("read", path):
            if path != STDIN:
                os.stat(path)  # noqa: PTH116 (Path would take "" for the current folder)
            files += _files_in(Path(path)) if path != STDIN and Path(path).is_dir() else [path]
    return files


def _files_in(folder: Path) -> list[str]:
    entries = sorted((entry for entry in folder.iterdir() if not entry.name.startswith(".")), key=_natural_order)
    files: list[Path] = []
    others: list[Path] = []
    for entry in entries:
        (files if entry.suffix.lower() in _SUFFIXES and not entry.is_dir() else others).append(entry)
    kinds = ", ".join(_SUFFIXES)
    if not files:
        raise InputError(f"{folder} holds no story files ({kinds}): name the files, or the folder that holds them")
    if others:
        warn(f"{folder}: passed over {counted(len(others), 'item')}, such as {quoted(others[0].name)}: not {kinds}")
    return [str(file) for file in files]


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", path.name.casefold())
    return [int(part) if part.isdecimal() else part for part in parts], path.name


def read_lines(path: StrPath, progress: Callable[[int], None] | None = None) -> Iterator[list[str]]:
    """Yields the file's lines, without their ends, in lists of as many as have arrived.

    `progress` is told the size of each block.
    """
    name = name_of(path)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8")(), translate=True)
    number = 1  # of the line being read
    begun: list[str] = []  # its pieces so far
    size = 0  # and their bytes
    with explained("read", name), open(0 if path == STDIN else path, "rb", buffering=0, closefd=path != STDIN) as file:
        while True:
            block = file.read(BLOCK_BYTES)
            if progress:
                progress(len(block))
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeDecodeError as error:
                raise _not_utf8(name, number + error.object.count(b"\n", 0, error.start)) from None
            if "\0" in text:
                raise _not_utf8(name, number + text.count("\n", 0, text.index("\0")), " (it has a NUL byte)")
            lines = text.replace("\ufeff", "").split("\n")  # joined files have byte-order marks in the middle too
            if size + len(lines[0].encode()) > limits.LINE_BYTES:
                raise LimitError(f"{name}, line {number}: {_too_long()}")
            rest = lines.pop() if block else ""
            if lines:
                lines[0] = "".join([*begun, lines[0]])
                number, begun, size = number + len(lines), [], 0
                coloured = COLOUR.search(lines[0]) or "\x1b" in text or "\\u001" in text
                yield [COLOUR.sub("", line) for line in lines] if coloured else lines
            if not block:
                return
            begun.append(rest)
            size += len(rest.encode())


def undecoded_lines(file: BinaryIO) -> Iterator[bytes]:
    """The lines of a conversation, where a bad one must not end the rest. A line past the limit is cut short."""
    while line := file.readline(limits.LINE_BYTES + 1):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = file.readline(BLOCK_BYTES)
        yield line.removesuffix(b"\n")


def decode_line(line: bytes) -> str:
    if len(line) > limits.LINE_BYTES:
        raise LimitError(_too_long())
    try:
        return line.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise InputError("the line is not UTF-8 text; send it as UTF-8") from None


def _too_long() -> str:
    return f"the line is over the limit of {limits.LINE_BYTES >> 20} MiB; break it up"


def _not_utf8(name: str, line: int, sign: str = "") -> InputError:
    return InputError(f"{name}, line {line}: the file is not UTF-8 text{sign}; save it as UTF-8")
