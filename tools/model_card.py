"""Measures what the model card states: python -m tools.model_card [MODEL.onnx] [--chart OUT]"""

import argparse
import random
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import memrt
from tools.babi import TASKS, Case, cases_in, is_right, task_file, test_error

FREELY_WRITTEN = sorted((Path(__file__).parents[1] / "tests" / "everyday").glob("*.txt"))
LENGTHS = (10, 100, 1000, 10_000, 100_000)
MOVES = ("went to", "moved to", "journeyed to", "travelled to", "went back to")
TAKES, DROPS = ("got", "took", "grabbed", "picked up"), ("dropped", "left", "discarded", "put down")


class Strangers(random.Random):
    """Stories in bAbI's verbs, in which every name is made up and has one to three words."""

    def names(self, count: int, capital: bool) -> list[str]:
        """Many of them share a word."""

        def word() -> str:
            return "".join(self.choice("bdfgklmnprstvz") + self.choice("aeiou") for _ in range(self.randint(3, 4)))

        shared = [word() for _ in range(max(2, count // 4))]
        names: dict[str, None] = {}
        while len(names) < count:
            parts = [word(), *self.sample(shared, self.randint(0, 2))]
            self.shuffle(parts)
            names[" ".join(parts).title() if capital else " ".join(parts)] = None
        return list(names)

    def cases(self, length: int, people: int) -> dict[str, Case]:
        *cast, absent = self.names(people + 1, True)
        others = self.names(2 * people + 2, False)
        places, things = others[: people + 2], others[people + 2 :]
        at: dict[str, str] = {}  # of people, and of things that nobody holds
        holder: dict[str, str] = {}
        story: list[str] = []
        while len(story) < length or not (holder or at.keys() & things):
            who, thing = self.choice(cast), self.choice(things)
            if who not in at or self.random() < 0.3:
                at[who] = self.choice(places)
                story.append(f"{who} {self.choice(MOVES)} the {at[who]}.")
            elif holder.get(thing) == who:
                at[thing] = at[holder.pop(thing)]
                story.append(f"{who} {self.choice(DROPS)} the {thing}.")
            elif thing not in holder and at.get(thing, at[who]) == at[who]:
                holder[thing] = who
                story.append(f"{who} {self.choice(TAKES)} the {thing}.")
        who = self.choice([who for who in cast if who in at])
        thing = self.choice([thing for thing in things if thing in at or thing in holder])
        return {
            "person": Case(story, f"Where is {who}?", at[who]),
            "thing": Case(story, f"Where is the {thing}?", at[holder.get(thing, thing)]),
            "absent": Case(story, f"Where is {absent}?", None),
        }


def on_strangers(model: memrt.Model, length: int, people: int, stories: int) -> dict[str, float]:
    """The percentage right, for each kind of question."""
    teller = Strangers(length)
    results: dict[str, list[bool]] = {}
    for _ in range(stories):
        cases = teller.cases(length, people)
        for (kind, case), answer in zip(cases.items(), model.ask_many(c[:2] for c in cases.values()), strict=True):
            results.setdefault(kind, []).append(is_right(case, answer))
    return {kind: 100 * mean(right) for kind, right in results.items()}


def summary(model: memrt.Model, cases: Sequence[Case]) -> str:
    answers = model.ask_many(case[:2] for case in cases)
    wrong = [answer for case, answer in zip(cases, answers, strict=True) if not is_right(case, answer)]
    sure = sum(answer.probability > 0.9 for answer in wrong)
    return f"{1 - len(wrong) / len(cases):.1%} of {len(cases):,} right, {sure / len(cases):.1%} wrong at over 0.9"


def generated(split: str) -> list[Case]:
    with TemporaryDirectory() as folder:
        options = ["--stories", "1000", "--seed", "1", "--split", split, "-o", f"{folder}/stories.txt"]
        subprocess.run([sys.executable, "-m", "tools.everyday", *options], check=True)
        return cases_in(Path(folder, "stories.txt"))


def draw(rows: Iterable[dict[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure, listed = Figure((6, 3.2), layout="constrained"), list(rows)
    axes = figure.subplots()
    for kind, label in (
        ("person", "Where is a person?"),
        ("thing", "Where is a thing?"),
        ("absent", "Never mentioned"),
    ):
        axes.semilogx(LENGTHS, [row[kind] for row in listed], "o-", label=label)
    axes.set(xlabel="Sentences in the story", ylabel="Right, %", title="30 people, and only made-up names")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", help="default: the bundled one")
    parser.add_argument("--chart", type=Path, help="draw accuracy against story length")
    args = parser.parse_args()
    model = memrt.load(args.model)
    errors = [test_error(model, task_file(task, "test")) for task in TASKS]
    print(f"bAbI error: {' '.join(f'{error:.1f}' for error in errors)}, mean {mean(errors):.3f}")
    for path in FREELY_WRITTEN:
        print(f"freely written, {path.name}:", summary(model, cases_in(path)))
    for split in ("train", "held-out"):
        print(f"generated, from the {split} split:", summary(model, generated(split)))
    print("made-up names, 4 people, 15 sentences:", on_strangers(model, 15, 4, 2000))
    rows = []
    for length in LENGTHS if args.chart else LENGTHS[:3]:
        rows.append(on_strangers(model, length, 30, stories := max(50, min(1000, 10**6 // length))))
        print(f"made-up names, 30 people, {length:,} sentences, {stories:,} stories:", rows[-1], flush=True)
    if args.chart:
        draw(rows, args.chart)


if __name__ == "__main__":
    main()
