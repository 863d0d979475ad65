"""A live memory: a story that changes one sentence at a time."""

from itertools import groupby
from typing import Any, Self

from memrt import _native, limits
from memrt.errors import InputError
from memrt.files import StrPath
from memrt.runtime.saved import Contents, write_memories


class Memory(_native.LiveMemory):
    """Made by `Model.memory`. It shares the model's weights, and threads may share it."""

    def __init__(self, model: _native.Engine, capacity: int | None = None) -> None:
        if capacity is not None and not (type(capacity) is int and 1 <= capacity <= limits.STORY_SENTENCES):
            raise InputError(f"capacity must be None or from 1 to {limits.STORY_SENTENCES:,}, not {capacity!r}")
        super().__init__(model, capacity or 0)
        self._model, self._capacity = model, capacity

    @classmethod
    def restored(cls, model: _native.Engine, contents: Contents) -> Self:
        memory = cls(model, contents.capacity)
        for _, run in groupby(enumerate(contents.items), key=lambda entry: entry[1][0] - entry[0]):  # keys in a row
            keys, sentences = zip(*(item for _, item in run), strict=True)
            memory._skip_to(keys[0])
            memory.extend(sentences)
        memory._skip_to(contents.next_key)
        return memory

    @property
    def capacity(self) -> int | None:
        return self._capacity

    def contents(self) -> Contents:
        """All that `restored` needs, as of one moment."""
        return Contents(*self._contents(), self._capacity)

    def items(self) -> list[tuple[int, str]]:
        """Each key and its sentence, oldest first."""
        return self._contents()[0]

    def save(self, path: StrPath) -> None:
        """Writes the sentences and their keys, atomically. `Model.load_memory` opens them."""
        write_memories(path, {"": self.contents()})

    def __reduce__(self) -> tuple[Any, ...]:
        return Memory.restored, (self._model, self.contents())

    def __repr__(self) -> str:
        return f"<memrt.Memory of {len(self):,} sentences>"
