"""The bAbI files, in the folder that MEMRT_BABI_DIR names."""

import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

import memrt
from memrt.text import read_stories
from memrt.text.tokens import words

TASKS = range(1, 21)


class Case(NamedTuple):
    story: list[str]
    question: str
    answer: str | None


def task_file(task: int, part: str, size: str = "en") -> Path:
    """`part` is "train" or "test", and `size` is "en" for 1,000 questions a task or "en-10k"."""
    folder = Path(os.environ.get("MEMRT_BABI_DIR", ""), size)
    found = sorted(folder.glob(f"qa{task}_*_{part}*.txt"))
    if not found:
        sys.exit(f"{folder} has no {part} file for task {task}: set MEMRT_BABI_DIR to the folder that holds en/")
    return found[0]


def without_supports(path: Path, folder: Path) -> Path:
    """Writes a copy that has answers alone."""
    copy = folder / f"answers-{path.name}"
    copy.write_text(re.sub(r"(?m)\t[\d ]+$", "", path.read_text(encoding="utf-8")), encoding="utf-8")
    return copy


def cases_in(path: Path) -> list[Case]:
    return [Case(q.story[: q.seen], q.text, q.answer) for story in read_stories(path) for q in story.questions]


def is_right(case: Case, answer: memrt.Answer) -> bool:
    return words(case.answer or "") == words(answer.text or "")


def test_error(model: memrt.Model, path: Path) -> float:
    """The percentage of a file's questions that the model gets wrong."""
    cases = cases_in(path)
    return 100 - 100 * sum(map(is_right, cases, model.ask_many(case[:2] for case in cases))) / len(cases)
