"""Memories on disk: a snapshot in JSON Lines, to which a journal may append. docs/embedding.md gives the format."""

import json
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from memrt import limits
from memrt.errors import InputError
from memrt.files import StrPath, atomic_write, explained

FORMAT = 1
_MOST_KEY = (1 << 63) - 1
_ENCODER = json.JSONEncoder(ensure_ascii=False)


class Contents(NamedTuple):
    items: list[tuple[int, str]]  # oldest first
    next_key: int
    capacity: int | None


def line(**record: object) -> bytes:
    if record.get("memory") == "":
        del record["memory"]
    return _ENCODER.encode(record).encode(errors="backslashreplace") + b"\n"


def write_memories(path: StrPath, memories: Mapping[str, Contents]) -> None:
    with atomic_write(path) as file:
        file.write(line(memrt_memory=FORMAT, lines=sum(len(contents.items) + 2 for contents in memories.values())))
        for name, (items, next_key, capacity) in memories.items():
            file.write(line(capacity=capacity, memory=name))
            file.writelines(line(add=sentence, key=key, memory=name) for key, sentence in items)
            file.write(line(next_key=next_key, memory=name))


def read_memory(path: StrPath, name: str) -> Contents:
    with explained("read", path), Path(path).open("rb") as file:
        memories = replay(iter(lambda: file.readline(limits.LINE_BYTES), b""), path)
    if name not in memories:
        raise InputError(f"{path} has no memory named {name!r}; it has {str(list(memories))[:200]}")
    return memories[name]


class _Replayed:
    def __init__(self) -> None:
        self.items: OrderedDict[int, str] = OrderedDict()
        self.next_key = 0
        self.capacity: int | None = None

    def apply(self, record: dict[str, Any]) -> None:
        match record:
            case {"add": str(sentence), "key": int(key)} if self.next_key <= key < _MOST_KEY:
                self.items[key], self.next_key = sentence, key + 1
            case {"forget": int(key)} if key in self.items:
                del self.items[key]
            case {"next_key": int(key)} if self.next_key <= key <= _MOST_KEY:
                self.next_key = key
            case {"capacity": capacity} if capacity is None or (type(capacity) is int and capacity > 0):
                self.capacity = capacity
            case _:
                raise ValueError("no such record")
        while self.capacity and len(self.items) > self.capacity:
            self.items.popitem(last=False)


def replay(lines: Iterable[bytes], path: StrPath) -> dict[str, Contents]:
    """A last line that is cut short, past the snapshot, was never acknowledged and does not count."""
    source = iter(lines)
    promised = _snapshot_lines(next(source, b""), path)
    memories: dict[str, _Replayed] = {}
    count = 0
    for data in filter(bytes.strip, source):
        try:
            record = json.loads(data)
            name = record.get("memory", "")
            if not isinstance(name, str):
                raise TypeError("a name is a string")
            if name not in memories:
                memories[name] = _Replayed()
            memories[name].apply(record)
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            if data.endswith(b"\n") or next(source, None):
                raise InputError(f"{path}, line {count + 2} is damaged: mend that line, or restore the file") from error
        else:
            count += 1
    if count < promised:
        raise InputError(f"{path} is cut short: it has {count + 1:,} of its {promised + 1:,} lines; restore the file")
    return {name: Contents(list(m.items.items()), m.next_key, m.capacity) for name, m in memories.items()}


def _snapshot_lines(first: bytes, path: StrPath) -> int:
    try:
        header = json.loads(first)
        version, lines = header["memrt_memory"], header.get("lines")
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"{path} is not a saved memory: give a file that save or chat --state wrote") from error
    if version != FORMAT or type(lines) is not int:
        raise InputError(f"{path} has memory format {version!r:.20}, and this memrt reads {FORMAT}: upgrade memrt")
    return lines
