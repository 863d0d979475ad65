"""Rebuilds the bundled model from bAbI and generated everyday stories: python -m tools.bundle

The first stage leaves some wording out, so that `first.pt` can be measured on phrasings that it never saw. A short
second stage adds that wording, and stories with dozens of people. An interrupted run goes on where it stopped.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import memrt
from memrt import nn, training
from memrt.models import OpenMem
from memrt.text import read_stories
from memrt.text.tokens import FIRST_WORD, UNKNOWN
from tools.babi import TASKS, task_file
from tools.crowds import crowds

STORIES, STEPS = 60_000, 36_000
LATER_STORIES, CROWDS, LATER_STEPS, LATER_RATE = 10_000, 2000, 3000, 0.0006
CROWD_TASKS = 1, 2, 2, 2, 2, 11  # most stories of task 2 are too long to be woven in


def stories_in(path: Path) -> list[str]:
    return re.split(r"(?m)^(?=1 )", path.read_text(encoding="utf-8"))[1:]


def everyday(split: str, count: int, path: Path) -> Path:
    options = ["--stories", str(count), "--seed", "0", "--split", split, "-o", str(path)]
    subprocess.run([sys.executable, "-m", "tools.everyday", *options], check=True)
    return path


def less_tests(sources: Sequence[Path], folder: Path) -> list[Path]:
    """Copies the files into `folder`, less every story that also stands in one of bAbI's test files."""
    tests = {story for task in TASKS for story in stories_in(task_file(task, "test"))}
    copies = [folder / f"kept-{source.name}" for source in sources]
    for source, copy in zip(sources, copies, strict=True):
        copy.write_text("".join(story for story in stories_in(source) if story not in tests), encoding="utf-8")
    return copies


def crowd_file(sources: Sequence[Path], known: Sequence[str], path: Path) -> Path:
    questions = [question for source in sources for story in read_stories(source) for question in story.questions]
    path.write_text("".join(crowds(questions, set(known), CROWDS, Random(0))), encoding="utf-8")
    return path


def going_on_from(first: nn.MemoryNetwork) -> type[OpenMem]:
    """A new word starts as the unknown one."""
    weights, ids = first.state_dict(), {word: at for at, word in enumerate(first.vocabulary.words, FIRST_WORD)}

    class Continued(OpenMem):
        def __init__(self, vocabulary: nn.Vocabulary, **settings: Any) -> None:
            super().__init__(vocabulary, **settings)
            rows = [*range(FIRST_WORD), *(ids.get(word, UNKNOWN) for word in vocabulary.words)]
            self.load_state_dict(weights | {"context.table": weights["context.table"][rows]})

        @property
        def arch(self) -> str:
            return first.arch

    return Continued


def trained(files: list[Path], arch: type[OpenMem], output: Path, **options: Any) -> nn.MemoryNetwork:
    if not output.exists():
        memrt.train(files, arch, output=output, resume=Path(f"{output}.partial").exists(), **options)
    return training.load(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("build/bundle"), help="a folder for data and checkpoints")
    parser.add_argument("-o", "--output", type=Path, default=Path(memrt.__file__).parent / "runtime" / "bundled.onnx")
    args = parser.parse_args()
    folder = args.work
    folder.mkdir(parents=True, exist_ok=True)
    babi = [task_file(task, "train", "en-10k") for task in TASKS]
    files = less_tests([*babi, everyday("train", STORIES, folder / "everyday.txt")], folder)
    first = trained(files, OpenMem, folder / "first.pt", steps=STEPS)

    files.append(crowd_file([files[task - 1] for task in CROWD_TASKS], first.vocabulary.words, folder / "crowds.txt"))
    files += less_tests([everyday("held-out", LATER_STORIES, folder / "held-out.txt")], folder)
    second = trained(files, going_on_from(first), folder / "second.pt", steps=LATER_STEPS, rate=LATER_RATE)
    memrt.export(second, args.output)


if __name__ == "__main__":
    main()
