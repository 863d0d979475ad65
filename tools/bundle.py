"""Rebuilds the bundled model from bAbI and generated everyday stories: python -m tools.bundle

An interrupted run goes on where it stopped.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import memrt
from tools.babi import TASKS, task_file

STORIES, STEPS = 60_000, 36_000


def stories_in(path: Path) -> list[str]:
    return re.split(r"(?m)^(?=1 )", path.read_text(encoding="utf-8"))[1:]


def training_files(folder: Path) -> list[Path]:
    """Writes the data into `folder`, less every story that also stands in one of bAbI's test files."""
    everyday = folder / "everyday.txt"
    generate = ["tools.everyday", "--stories", str(STORIES), "--seed", "0", "--split", "train", "-o", str(everyday)]
    if not everyday.exists():
        subprocess.run([sys.executable, "-m", *generate], check=True)
    tests = {story for task in TASKS for story in stories_in(task_file(task, "test"))}
    files = []
    for source in [*(task_file(task, "train", "en-10k") for task in TASKS), everyday]:
        files.append(folder / f"kept-{source.name}")
        files[-1].write_text("".join(story for story in stories_in(source) if story not in tests), encoding="utf-8")
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("build/bundle"), help="a folder for data and checkpoints")
    parser.add_argument("-o", "--output", type=Path, default=Path(memrt.__file__).parent / "runtime" / "bundled.onnx")
    args = parser.parse_args()
    folder = args.work
    folder.mkdir(parents=True, exist_ok=True)
    resume = (folder / "model.pt.partial").exists()
    model = memrt.train(training_files(folder), output=folder / "model.pt", resume=resume, steps=STEPS)
    memrt.export(model, args.output)


if __name__ == "__main__":
    main()
