"""Named memories that outlive their process: each change is in the file before its call returns."""

import fcntl
import os
from collections.abc import Callable
from functools import partial
from io import FileIO
from pathlib import Path
from typing import Self, TypeVar

from memrt.errors import FileError, InputError
from memrt.files import StrPath, explained
from memrt.runtime.memory import Memory
from memrt.runtime.model import Model
from memrt.runtime.saved import line, replay, write_memories
from memrt.text.tokens import words

_SPARE_LINES = 1000

Result = TypeVar("Result")


class Journal:
    """With no `path`, the memories last only as long as the process. A `capacity` replaces any that was saved."""

    def __init__(self, path: StrPath | None, model: Model, capacity: int | None = None) -> None:
        self._path, self._model, self._capacity = path, model, capacity
        self._memories: dict[str, Memory] = {}
        self._empty = model.memory(capacity)
        self._file: FileIO | None = None
        self._lines_left = 0  # before the log is worth compacting

    def __enter__(self) -> Self:
        if self._path is None:
            return self
        with explained("write", self._path), self._locked(self._path) as earlier:
            earlier.seek(0)
            if lines := earlier.readall().splitlines(keepends=True):
                for name, contents in replay(lines, self._path).items():
                    contents = contents._replace(capacity=self._capacity or contents.capacity)
                    self._memories[name] = Memory.restored(self._model, contents)
            self._compact(self._path)
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()

    def memory(self, name: str) -> Memory:
        """For questions and listing: change it only through the journal."""
        return self._memories.get(name, self._empty)

    def add(self, name: str, sentence: str) -> int:
        new = name not in self._memories
        memory = self._model.memory(self._capacity) if new else self._memories[name]
        if self._path is None:
            key = memory.add(sentence)
        elif words(sentence):  # which also refuses too many: a kill must not leave a line that cannot be replayed
            opening = line(capacity=self._capacity, memory=name) if new else b""
            record = line(add=sentence, key=memory.next_key, memory=name)
            key = self._logged(self._path, opening + record, partial(memory.add, sentence))
        else:
            raise InputError("the sentence has no words")
        self._memories[name] = memory
        return key

    def forget(self, name: str, key: int) -> None:
        memory = self.memory(name)
        if self._path is None or key not in memory:
            memory.forget(key)
        else:
            self._logged(self._path, line(forget=key, memory=name), partial(memory.forget, key))

    def _logged(self, path: StrPath, lines: bytes, change: Callable[[], Result]) -> Result:
        """Writes first, since an eviction cannot be undone, and takes the lines back if the change fails."""
        with explained("write", path):
            if self._lines_left <= 0:
                self._compact(path)
            assert self._file
            size = self._file.seek(0, os.SEEK_END)
            self._lines_left -= 1
            try:
                while lines:
                    lines = lines[self._file.write(lines) :]
                return change()
            except Exception:
                self._file.truncate(size)
                raise

    def _compact(self, path: StrPath) -> None:
        write_memories(path, {name: memory.contents() for name, memory in self._memories.items()})
        earlier, self._file = self._file, self._locked(path)
        if earlier:
            earlier.close()
        self._lines_left = _SPARE_LINES + sum(len(memory) + 2 for memory in self._memories.values())

    @staticmethod
    def _locked(path: StrPath) -> FileIO:
        file = FileIO(path, "a+")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.path.samestat(os.fstat(file.fileno()), Path(path).stat()):  # its holder has just replaced it
                raise BlockingIOError
        except BlockingIOError:
            file.close()
            raise FileError(f"another process is using {path}: stop it, or choose another file") from None
        return file
