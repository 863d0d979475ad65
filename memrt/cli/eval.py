"""`memrt eval`: scores a model on story files that have answers."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from contextlib import nullcontext
from typing import Any, BinaryIO, NamedTuple

from memrt.cli import options, report
from memrt.cli.answering import Answerer, is_miss
from memrt.cli.progress import progress
from memrt.errors import InputError
from memrt.files import atomic_write
from memrt.runtime import Answer
from memrt.text import Question
from memrt.text.display import counted, printable, warn
from memrt.text.sources import name_of
from memrt.text.tokens import words

_MOST_SPELLINGS = 20_000


class Score(NamedTuple):
    questions: int  # that have an answer in the file
    correct: int
    commonest: int  # what always giving the file's most common answer would get right
    abstained: int
    unlabelled: int

    def summary(self) -> dict[str, Any]:
        return {
            "questions": self.questions,
            "correct": self.correct,
            "accuracy": self.correct / self.questions,
            "baseline": self.commonest / self.questions,
            "abstained": self.abstained,
            "unlabelled": self.unlabelled,
        }


def _fraction(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number from 0 to 1, such as 0.95")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_files(parser)
    options.add_model(parser)
    options.add_format(parser, "json")
    parser.add_argument("--errors", metavar="OUT", help="write the misses, as a JSON Lines story file")
    parser.add_argument("--min-accuracy", type=_fraction, default=0, metavar="X", help="exit with 1 below X (0 to 1)")


def run(args: Namespace) -> int:
    files = options.input_files(args, args.errors)
    model = options.load_model(args)
    with atomic_write(args.errors) if args.errors else nullcontext() as misses, progress(files) as advance:
        answerer = Answerer(model, advance, evidence=1)
        scores = [_score(answerer, path, misses) for path in files]
    total = Score(*map(sum, zip(*scores, strict=True))).summary()
    rows = [{"file": path, **score.summary()} for path, score in zip(files, scores, strict=True)]
    if args.format == "json":
        print(json.dumps({**total, "files": rows}))
    else:
        _print_table(rows if len(rows) == 1 else [*rows, {"file": "all", **total}])
    if total["accuracy"] < args.min_accuracy:
        report(f"accuracy {total['accuracy']:.6g} is below --min-accuracy {args.min_accuracy:g}")
        return 1
    return 0


def _score(answerer: Answerer, path: str, misses: BinaryIO | None) -> Score:
    scored = missed = abstained = unlabelled = 0
    spellings: Counter[str | None] = Counter()
    for questions, answers in answerer.answer(path):
        for question, answer in zip(questions, answers, strict=True):
            if not question.labelled:
                unlabelled += 1
                continue
            scored += 1
            abstained += answer.text is None
            spellings[question.answer] += 1
            if is_miss(question, answer):
                missed += 1
                if misses:
                    misses.write(_miss_record(path, question, answer))
        if len(spellings) > _MOST_SPELLINGS:  # memory stays flat, and a common answer is never among those let go
            spellings = Counter(dict(spellings.most_common(_MOST_SPELLINGS // 2)))
    if not scored:
        raise InputError(
            f"{name_of(path)} gives no answers to score against: put each after its question and a tab "
            '(in JSON Lines, under "answer"), or use memrt infer'
        )
    if unlabelled:
        warn(f"{name_of(path)}: left out {counted(unlabelled, 'question')} with no answer")
    return Score(scored, scored - missed, _commonest(spellings), abstained, unlabelled)


def _commonest(spellings: Counter[str | None]) -> int:
    answers: Counter[tuple[str, ...] | None] = Counter()
    for spelling, count in spellings.items():
        answers[None if spelling is None else tuple(words(spelling))] += count
    return max(answers.values())


def _miss_record(path: str, question: Question, answer: Answer) -> bytes:
    record = {
        "question": question.text,
        "answer": question.answer,
        "predicted": answer.text,
        "probability": round(answer.probability, 7),
        "file": path,
        "line": question.line,
        **({} if question.id is None else {"id": question.id}),
        "support": question.support,
        "story": question.story[: question.seen],
    }
    return json.dumps(record).encode() + b"\n"


def _print_table(rows: list[dict[str, Any]]) -> None:
    names = [printable(name_of(row["file"])) for row in rows]
    width = max(map(len, ["file", *names]))
    print(f"{'file':<{width}}  questions   misses  accuracy  baseline")
    for name, row in zip(names, rows, strict=True):
        counts = f"{row['questions']:>9,}  {row['questions'] - row['correct']:>7,}"
        print(f"{name:<{width}}  {counts}  {row['accuracy']:>8.2%}  {row['baseline']:>8.2%}")
