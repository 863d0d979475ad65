"""Times every way of asking on the same stories: python -m tools.interfaces [MODEL.onnx] --stories FILE...

Each figure is microseconds a question, as the best of three runs. Commands run as processes, less their start-up.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

import memrt
from memrt.bench.stories import Pair, Teller
from memrt.runtime.c_project import write_c_project

SENTENCES_IN_ALL = 120_000
COMMANDS = {  # and the form of their input
    "infer, plain text": ("infer -", "plain"),
    "infer, numbered": ("infer -", "numbered"),
    "infer, JSON Lines": ("infer - --format jsonl", "records"),
    "infer --explain": ("infer - --explain", "numbered"),
    "eval": ("eval -", "numbered"),
    "chat": ("chat", "typed"),
    "chat --format jsonl": ("chat --format jsonl", "requests"),
}


def seconds(work: Callable[[], object]) -> float:
    return min(repeat(work, "import gc; gc.enable()", number=1, repeat=3))


def lines(form: str, pairs: list[Pair]) -> Iterator[str]:
    for number, (story, question) in enumerate(pairs):
        if form == "plain":
            yield from (*story, question, "---")
        elif form == "typed":
            yield from (*story, question, "/clear")
        elif form == "numbered":
            yield from (f"{at} {line}" for at, line in enumerate([*story, f"{question}\tgarden"], 1))
        elif form == "records":
            yield json.dumps({"story": story, "question": question})
        else:
            yield from (json.dumps({"add": sentence, "memory": str(number)}) for sentence in story)
            yield json.dumps({"ask": question, "memory": str(number)})


def as_a_process(command: list[str], form: str, pairs: list[Pair]) -> float:
    def whole(some: list[Pair]) -> float:
        with TemporaryDirectory() as folder:
            (path := Path(folder, "input")).write_text("\n".join(lines(form, some)) + "\n", encoding="utf-8")

            def run() -> None:
                with path.open() as file:
                    subprocess.run(
                        command, stdin=file, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
                    )

            return seconds(run)

    return whole(pairs) - whole([(pairs[0][0][:1], pairs[0][1])])


def in_python(model: memrt.Model, pairs: list[Pair]) -> dict[str, float]:
    memory, texts = model.memory(), [(" ".join(story), question) for story, question in pairs]

    def live() -> None:
        for story, question in pairs:
            memory.clear()
            for sentence in story:
                memory.add(sentence)
            memory.ask(question)

    return {
        "ask_many": seconds(lambda: [answer.text for answer in model.ask_many(pairs)]),
        "ask": seconds(lambda: [model.ask(*pair).text for pair in pairs]),
        "ask, on one string": seconds(lambda: [model.ask(*pair).text for pair in texts]),
        "Memory.add and ask": seconds(live),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", help="default: the bundled one")
    parser.add_argument("--stories", nargs="+", required=True, metavar="FILE", help="where the sentences come from")
    parser.add_argument("--sentences", nargs="+", type=int, default=[6, 600], metavar="N", help="in each story")
    args = parser.parse_args()
    model, teller, columns = memrt.load(args.model), Teller.from_files(args.stories, seed=0), []
    with TemporaryDirectory() as folder:
        write_c_project(args.model, folder)
        sources = map(str, Path(folder).glob("*.c"))
        subprocess.run([os.environ.get("CC", "cc"), "-O2", *sources, "-lm", "-lpthread"], cwd=folder, check=True)
        for length in args.sentences:
            pairs = teller.pairs(max(2, SENTENCES_IN_ALL // length), length)
            timed, times = partial(as_a_process, pairs=pairs), in_python(model, pairs)
            times["C example"] = timed([f"{folder}/a.out"], "plain")
            for name, (command, form) in COMMANDS.items():
                chosen = ["--model", args.model] if args.model else []
                times[name] = timed([sys.executable, "-m", "memrt", *command.split(), *chosen], form)
            columns.append({name: 1e6 * time / len(pairs) for name, time in times.items()})
    print(f"| Sentences | {' | '.join(f'{length:,}' for length in args.sentences)} |")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{column[name]:,.1f}' for column in columns)} |")


if __name__ == "__main__":
    main()
