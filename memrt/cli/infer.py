"""`memrt infer`: answers the questions in story files."""

import sys
from argparse import ArgumentParser, Namespace

from memrt.cli import options
from memrt.cli.answering import EVIDENCE, Answerer
from memrt.cli.jsonl import answer_lines
from memrt.cli.progress import progress
from memrt.cli.terminal import Terminal
from memrt.text.sources import name_of


def add_arguments(parser: ArgumentParser) -> None:
    options.add_files(parser)
    options.add_model(parser)
    options.add_format(parser, "jsonl")
    parser.add_argument("--explain", action="store_true", help="show the sentences that each hop read")
    options.add_top(parser)
    parser.add_argument("--html", metavar="OUT", help="write a page with a heat map of hops against sentences")


def run(args: Namespace) -> int:
    files = options.input_files(args, args.html)
    model = options.load_model(args)
    terminal = Terminal(args.explain)
    page = None
    if args.html:
        from memrt.cli.page import Page

        page = Page()
    with progress(files, wanted=not sys.stdout.isatty()) as advance:  # answers on the screen are progress enough
        answerer = Answerer(model, advance, args.top, page.SHORT_STORY if page else EVIDENCE)
        for path in files:
            if args.format == "text" and len(files) > 1:
                sys.stdout.write(terminal.heading(name_of(path)))
            for questions, answers in answerer.answer(path):
                if args.format == "jsonl":
                    sys.stdout.write(answer_lines(path, questions, answers, args.top > 1))
                else:
                    lines = map(terminal.answer, answers, questions)
                    if args.explain or args.top > 1:
                        lines = map(str.__add__, lines, map(terminal.details, answers))
                    sys.stdout.write("".join(lines))
                sys.stdout.flush()
                if page:
                    page.add(name_of(path), questions, answers)
    if page:
        page.save(args.html)
    return 0
