"""`memrt bench`: times the attention kernel or a model against its peers."""

import json
import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeVar

import memrt
from memrt.bench import attention, cases, machine, model, peers, report
from memrt.bench.report import Row
from memrt.bench.stories import Teller
from memrt.cli import options
from memrt.errors import InputError
from memrt.limits import STORY_SENTENCES
from memrt.runtime.model import BACKENDS
from memrt.text import story_files

Item = TypeVar("Item")

_LENGTHS = [4, 10, 20, 40]
_LIVE_LENGTHS = [10**power for power in range(1, 7)]


def _listed(parse: Callable[[str], Item]) -> Callable[[str], list[Item]]:
    def parse_all(text: str) -> list[Item]:
        try:
            return list(dict.fromkeys(parse(item.strip()) for item in text.split(",")))
        except InputError as error:
            raise ArgumentTypeError(str(error)) from None

    return parse_all


def _some_of(choices: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> str:
        if text not in choices:
            raise ArgumentTypeError(f"{text!r} is not one of {', '.join(choices)}")
        return text

    return _listed(parse)


def amount(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ValueError(text)  # argparse words this with the function's name
    return float(text)


def add_arguments(parser: ArgumentParser) -> None:
    subjects = parser.add_subparsers(dest="subject", required=True)
    for name, summary, add_own in (
        ("attention", "time memrt.attention and memrt.Slots against onnxruntime, torch and numpy", _add_attention),
        ("model", "time a model from text to answer on each backend, or its live memory", _add_model),
    ):
        subject = subjects.add_parser(name, help=summary, description=f"{summary}. A LIST has commas: 1,2.")
        add_own(subject)
        add = subject.add_argument
        add("--threads", type=_listed(options.whole_number(1, 1024)), default=[1], metavar="LIST", help="default: 1")
        add("--seconds", type=amount, default=0.2, metavar="S", help="of timing for each row (default: 0.2)")
        add("--seed", type=options.whole_number(0, 2**32), default=0, metavar="N", help="of the data (default: 0)")
        add("--plot", metavar="OUT", help="draw a chart: a .png, .svg or .pdf file")
        options.add_format(subject, "jsonl")


def _add_attention(parser: ArgumentParser) -> None:
    def sweep(*flags: str, choices: Collection[str], default: str, what: str) -> None:
        text = f"{what}: {', '.join(choices)} (default: {default})"
        parser.add_argument(*flags, type=_some_of(choices), default=default, metavar="LIST", help=text)

    parser.add_argument(
        "--shapes",
        type=_listed(cases.Shape.parse),
        default=cases.GRID,
        metavar="LIST",
        help="memory:QUERIESxSLOTSxWIDTH, as in own:32x50x32,shared:64x1000x64 (default: a grid of 13)",
    )
    sweep("--dtypes", choices=["float32", "float16", "int8"], default="float32", what="types of Slots")
    sweep("--scores", choices=cases.SPREADS, default="flat", what="how far the scores spread")
    sweep("--peers", choices=[*peers.PEERS, "none"], default=",".join(peers.PEERS), what="whom to race")
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="MODULE:FUNCTION",
        help="also race your own kernel, written as prepare(keys, values) -> run(query); may be repeated",
    )
    parser.add_argument(
        "--tolerance", type=amount, default=1e-3, metavar="X", help="the largest error that is right (default: 0.001)"
    )


def _add_model(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="story files to cut stories from (default: the model's own words)")
    add("-m", "--model", help="an .onnx file from memrt export (default: the bundled model)")
    add(
        "--sentences",
        type=_listed(options.whole_number(1, STORY_SENTENCES)),
        metavar="LIST",
        help="lengths of story (default: 4,10,20,40; with --live, 10 to a million)",
    )
    add("--backends", type=_some_of(BACKENDS), default=BACKENDS, metavar="LIST", help="default: both")
    add(
        "--batch-sizes",
        type=_listed(options.whole_number(1, model.MOST_STORIES)),
        default="4,16,64,256",
        metavar="LIST",
        help="onnxruntime races at the best of these (default: 4,16,64,256)",
    )
    add("--live", action="store_true", help="time add and ask on a live memory instead")
    add("--pause", type=amount, default=0, metavar="MS", help="sleep before each single call (default: 0)")


def run(args: Namespace) -> int:
    if args.plot is not None:
        from memrt.bench import plot

        plot.check_path(args.plot)
    is_attention = args.subject == "attention"
    races = _attention_races(args) if is_attention else _model_races(args)
    host, rows = machine.describe(), []

    def show_text(lines: Iterator[str] | Sequence[str]) -> None:
        if args.format == "text":
            print(*lines, sep="\n", flush=True)

    show_text([report.banner(host)])
    for race in races:
        rows += race
        show_text(report.attention_table(race) if is_attention else report.model_table(race))
        if args.format == "jsonl":
            print(*(json.dumps(row | host) for row in race), sep="\n", flush=True)
    if is_attention:
        show_text(report.attention_summary(rows))
    if args.plot is not None:
        plot.draw(rows, report.banner(host), args.plot)

    if faulty := {row["name"]: None for row in rows if row["status"] in ("wrong", "failed")}:
        raise InputError(f"{', '.join(faulty)} failed the check that comes before timing: each row gives the reason")
    return 0


def _attention_races(args: Namespace) -> Iterator[list[Row]]:
    others = [*(peers.PEERS[name] for name in args.peers if name != "none"), *map(peers.plugin, args.plugin)]
    return attention.measure(
        attention.Sweep(
            args.shapes, args.dtypes, args.threads, args.scores, others, args.seconds, args.tolerance, args.seed
        )
    )


def _model_races(args: Namespace) -> Iterator[list[Row]]:
    if args.files:
        teller = Teller.from_files(story_files(args.files), args.seed)
    else:
        teller = Teller.from_words(memrt.load(args.model).words, args.seed)
    lengths = args.sentences or (_LIVE_LENGTHS if args.live else _LENGTHS)
    sweep = model.Sweep(
        args.model, teller, lengths, args.backends, args.threads, args.batch_sizes, args.seconds, args.pause / 1000
    )
    return model.measure_live(sweep) if args.live else model.measure(sweep)
