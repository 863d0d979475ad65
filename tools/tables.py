"""Trains each row of the accuracy tables and prints its test error, task by task: python -m tools.tables [ROW...]

Checkpoints are kept, so an interrupted run goes on where it stopped. Test files are read only for the final figures.
"""

import argparse
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean
from typing import Any

import memrt
from memrt import training
from tools.babi import TASKS, task_file, test_error, without_supports


@dataclass(frozen=True)
class Row:
    arch: str
    joint: bool
    options: dict[str, Any] = field(default_factory=dict)
    size: str = "en"
    supports: bool = True


ROWS = {
    "memn2n-joint": Row("memn2n", True, {"restarts": 3}),
    "memn2n": Row("memn2n", False, {"restarts": 5}),
    "memn2n-bow": Row("memn2n", False, {"encoding": "bow", "linear_start": 0, "time_noise": 0.0, "restarts": 1}),
    "memn2n-layerwise": Row("memn2n", True, {"tying": "layerwise"}),
    "memn2n-1-hop": Row("memn2n", True, {"hops": 1, "time_noise": 0.0}),
    "memn2n-2-hops": Row("memn2n", True, {"hops": 2, "time_noise": 0.0}),
    "memnn": Row("memnn", False),
    "openmem-1k": Row("openmem", True),
    "openmem-10k": Row("openmem", True, size="en-10k"),
    "openmem-10k-answers": Row("openmem", True, size="en-10k", supports=False),
}


def trained(row: Row, tasks: list[int], seed: int, checkpoint: Path) -> Path:
    if not checkpoint.exists():
        files = [task_file(task, "train", row.size) for task in tasks]
        files = files if row.supports else [without_supports(file, checkpoint.parent) for file in files]
        resume = Path(f"{checkpoint}.partial").exists()
        memrt.train(files, row.arch, seed=seed, output=checkpoint, resume=resume, **row.options)
    return checkpoint


def errors(name: str, seed: int, folder: Path) -> list[float]:
    row, results = ROWS[name], []
    groups = [list(TASKS)] if row.joint else [[task] for task in TASKS]
    checkpoints = [trained(row, tasks, seed, folder / f"{name}-{seed}-{tasks[0]}.pt") for tasks in groups]
    for tasks, checkpoint in zip(groups, checkpoints, strict=True):
        exported = checkpoint.with_suffix(".onnx")
        if not exported.exists():
            memrt.export(training.load(checkpoint), exported)
        results += [test_error(memrt.load(exported), task_file(task, "test")) for task in tasks]
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"default: all of {', '.join(ROWS)}")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", type=Path, default=Path("build/tables"), help="a folder for the checkpoints")
    args = parser.parse_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"there is no row named {', '.join(unknown)}")
    args.work.mkdir(parents=True, exist_ok=True)
    print(f"| Error, % | {' | '.join(map(str, TASKS))} | Mean |")
    for name in args.rows or ROWS:
        cells = errors(name, args.seed, args.work)
        print(f"| {name} | {' | '.join(f'{cell:.1f}' for cell in cells)} | {mean(cells):.2f} |", flush=True)


if __name__ == "__main__":
    main()
