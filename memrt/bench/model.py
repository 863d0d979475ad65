"""`memrt bench model`: from text to answer on each backend, and a live memory beside the attention that it needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle
from typing import Any

import numpy as np

import memrt
from memrt.bench.cases import Shape, make_query
from memrt.bench.report import Row
from memrt.bench.stories import Pair, Teller
from memrt.bench.timing import fastest, race
from memrt.errors import BackendError, MissingExtraError

TOLERANCE = 1e-4  # in probability
_SENTENCES_IN_ALL = 20_000  # of the stories of one length
MOST_STORIES = 256
_CHECKED_STORIES = 16  # one at a time; every story is checked in batches


@dataclass(frozen=True)
class Sweep:
    path: str | None
    teller: Teller
    sentences: Sequence[int]
    backends: Sequence[str]
    threads: Sequence[int]
    batch_sizes: Sequence[int]  # for onnxruntime to choose from
    seconds: float
    pause: float


def measure(sweep: Sweep) -> Iterator[list[Row]]:
    """Yields the rows of one race at a time: one length of story and number of threads, singly and then in batches."""
    for threads in sweep.threads:
        load = cache(partial(memrt.load, sweep.path, threads=threads))
        backends, skipped = [], []
        for backend in sweep.backends:
            try:
                load(backend=backend)
                backends.append(backend)
            except (MissingExtraError, BackendError) as error:
                skipped.append({"name": backend, "status": "skipped", "reason": str(error)})
        for length in sweep.sentences:
            pairs = sweep.teller.pairs(min(MOST_STORIES, max(2, _SENTENCES_IN_ALL // length)), length)
            case = {"sentences": length, "threads": threads}
            models = {backend: load(backend=backend) for backend in backends}
            rows = _race_singly(models, pairs, sweep)
            yield [case | {"mode": "single", "pause_ms": sweep.pause * 1000} | row for row in rows + skipped]

            size = len(pairs)
            if "onnxruntime" in models:
                sizes = {min(size, wanted) for wanted in sweep.batch_sizes}
                trials = {n: partial(_read_all, load(backend="onnxruntime", batch_size=n), pairs) for n in sizes}
                size = fastest(trials, sweep.seconds / 10)
                models["onnxruntime"] = load(backend="onnxruntime", batch_size=size)
            rows = _race_in_batches(models, pairs, sweep.seconds)
            for row in rows:
                row["batch_size"] = size if row["name"] == "onnxruntime" else len(pairs)
            yield [case | {"mode": "batch"} | row for row in rows + skipped]


def _read_all(model: "memrt.Model", pairs: list[Pair]) -> list[str | None]:
    return [answer.text for answer in model.ask_many(pairs)]


def _verdict(name: str, answers: Sequence["memrt.Answer"], expected: Sequence["memrt.Answer"]) -> Row:
    """Two texts may differ only in a tie, which needs a probability of a half or less."""
    pairs = list(zip(answers, expected, strict=True))
    error = float(np.max([abs(one.probability - other.probability) for one, other in pairs]))
    differing = sum(one.text != other.text and one.probability > 0.5 + TOLERANCE for one, other in pairs)
    if error <= TOLERANCE and not differing:
        return {"name": name, "status": "ok", "error": error}
    reason = f"{differing} of {len(pairs)} answers differ, and probabilities by up to {error:.1e}"
    return {"name": name, "status": "wrong", "reason": reason}


def _race_singly(models: dict[str, "memrt.Model"], pairs: list[Pair], sweep: Sweep) -> list[Row]:
    def asking(model: "memrt.Model") -> Callable[[], object]:
        ask, take = model.ask, cycle(pairs).__next__
        return lambda: ask(*take()).text

    checked = pairs[:_CHECKED_STORIES]
    rows = [
        _verdict(name, [model.ask(*pair) for pair in checked], _judge(models).ask_many(checked))
        for name, model in models.items()
    ]
    return _timed(rows, {name: asking(model) for name, model in models.items()}, sweep.seconds, sweep.pause)


def _race_in_batches(models: dict[str, "memrt.Model"], pairs: list[Pair], seconds: float) -> list[Row]:
    expected = [_judge(models).ask(*pair) for pair in pairs] if models else []
    rows = [_verdict(name, model.ask_many(pairs), expected) for name, model in models.items()]
    calls = {name: partial(_read_all, model, pairs) for name, model in models.items()}
    return _timed(rows, calls, seconds, questions=len(pairs))


def _judge(models: dict[str, "memrt.Model"]) -> "memrt.Model":
    """The model whose answers count as right: onnxruntime's, which runs the file's own graph, if it is there."""
    return models.get("onnxruntime") or models["native"]


def _timed(rows: list[Row], calls: dict[str, Any], seconds: float, pause: float = 0, questions: int = 1) -> list[Row]:
    """Races the rows that are right, and adds their times."""
    right = [row for row in rows if row["status"] == "ok"]
    timings = race({row["name"]: calls[row["name"]] for row in right}, seconds, pause)
    baseline = timings.get("onnxruntime") or timings.get("attend")
    for row in right:
        timing = timings[row["name"]]
        row |= {"median_us": timing.median_us / questions, "p99_us": timing.p99_us / questions, "calls": timing.calls}
        row["speedup"] = baseline.median_us / timing.median_us if baseline and row["name"] != "add" else None
    return rows


def measure_live(sweep: Sweep) -> Iterator[list[Row]]:
    """Yields `add`, `ask` and `attend` for each size of memory. `attend` is one `Slots.attend` for each hop."""
    for threads in sweep.threads:
        model = memrt.load(sweep.path, backend="native", threads=threads)
        for length in sweep.sentences:
            case = {"mode": "live", "sentences": length, "threads": threads, "pause_ms": sweep.pause * 1000}
            yield [case | row for row in _race_live(model, length, threads, sweep)]


def _race_live(model: "memrt.Model", length: int, threads: int, sweep: Sweep) -> list[Row]:
    story = sweep.teller.story(length)
    questions = [sweep.teller.question() for _ in range(MOST_STORIES)]
    memory = model.memory(capacity=length)  # each add evicts a sentence, so the size holds
    memory.extend(story)
    verdict = _verdict("ask", [memory.ask(questions[0])], [model.ask(story, questions[0])])

    rng = np.random.default_rng(0)
    shape = Shape("own", 1, min(length, model.capacity or length), model.slot_width)  # the slots that a hop reads
    keys, values = rng.standard_normal((2, shape.slots, shape.width), np.float32)
    slots, query = memrt.Slots(keys, values), make_query(shape, "flat", rng)
    del keys, values
    next_sentence, next_question = cycle(sweep.teller.story(_SENTENCES_IN_ALL)).__next__, cycle(questions).__next__
    hops = range(model.hops)
    calls = {
        "add": lambda: memory.add(next_sentence()),
        "ask": lambda: memory.ask(next_question()).text,
        "attend": lambda: [slots.attend(query, threads=threads) for _ in hops],
    }
    rows = [{"name": "add", "status": "ok"}, verdict, {"name": "attend", "status": "ok"}]
    return _timed(rows, calls, sweep.seconds, sweep.pause)
