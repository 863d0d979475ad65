"""Fuzzes the story readers. Needs atheris; tests/text/test_properties.py runs the same checks without it.

    python tools/fuzz_readers.py -max_total_time=600 CORPUS_FOLDER tests/cases

To watch the Cython scanner too, build with CFLAGS="-fsanitize=address,undefined -fsanitize-undefined-trap-on-error
-static-libasan". Then run with PYTHONMALLOC=malloc, ASAN_OPTIONS=detect_leaks=0, and LD_PRELOAD naming atheris's
asan_with_fuzzer.so.
"""

import gc
import re
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

from memrt.errors import InputError
from memrt.text import Question, read_questions, reader, sentences, sources
from memrt.text.plain import PlainReader
from memrt.text.records import RecordReader

_WORD = re.compile(r"[a-z]{2,}")
_LABELS = {"uestion", "tory"}  # of "Question:" and "Story:", which are no part of a sentence


class Outcome(NamedTuple):
    questions: list[Question]
    notes: list[str]  # sorted: those on two neighbouring lines may come in either order
    error: str | None


def read(path: Path, *, scanner: bool = True, block_bytes: int = sources.BLOCK_BYTES) -> Outcome:
    """All that reading a file gives. Any error but InputError gets through."""
    questions: list[Question] = []
    notes: list[str] = []
    with ExitStack() as stack:
        stack.enter_context(patch.object(reader, "warn", notes.append))
        stack.enter_context(patch.object(sources, "BLOCK_BYTES", block_bytes))
        if not scanner:
            stack.enter_context(patch.object(sentences, "SCANNER", SimpleNamespace(split=lambda text: None)))
            for kind in (PlainReader, RecordReader):
                stack.enter_context(patch.object(kind, "skim", lambda *_: 0))
        try:
            for batch in read_questions(path):
                questions += batch
        except InputError as error:
            # What follows the last question may be half read.
            return Outcome([q._replace(story=q.story[: q.seen]) for q in questions], [], str(error))
    return Outcome(questions, sorted(notes), None)


def check(path: Path) -> None:
    """Asserts what must hold for any file at all."""
    outcome = read(path)
    assert outcome == read(path, scanner=False), "the scanner and the full rules differ"
    for question in outcome.questions:
        assert question.text.strip()
        assert question.seen <= len(question.story)
        assert all(0 <= index <= question.seen for index in question.support)
    if outcome.error is None and not outcome.notes:
        assert outcome == read(path, block_bytes=7), "the result depends on how the bytes arrive"
        text = sources.COLOUR.sub("", path.read_text("utf-8").replace("\ufeff", ""))
        kept = " ".join(" ".join([*q.story, q.text, q.answer or ""]) for q in outcome.questions)
        lost = [word for word in _WORD.findall(text) if word not in kept and word not in _LABELS]
        assert "{" in text or not lost, f"{lost} went missing in silence"


def main() -> None:
    import atheris  # type: ignore[import-not-found, import-untyped, unused-ignore]

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "story.txt")

        def check_bytes(data: bytes) -> None:
            path.write_bytes(data)
            check(path)

        for item in gc.get_objects():
            if isinstance(item, FunctionType) and (item.__module__ or "").startswith("memrt.text"):
                atheris.instrument_func(item)
        atheris.Setup(sys.argv, check_bytes)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
