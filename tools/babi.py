"""The bAbI files, in the folder that MEMRT_BABI_DIR names."""

import os
import re
import sys
from pathlib import Path

import memrt
from memrt.text import read_stories
from memrt.text.tokens import words

TASKS = range(1, 21)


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


def test_error(model: "memrt.Model", path: Path) -> float:
    """The percentage of a file's questions that the model gets wrong."""
    questions = [question for story in read_stories(path) for question in story.questions]
    answers = model.ask_many([(question.story[: question.seen], question.text) for question in questions])
    wrong = sum(words(a.text or "") != words(q.answer or "") for q, a in zip(questions, answers, strict=True))
    return 100 * wrong / len(questions)
