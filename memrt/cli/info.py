"""`memrt info`: describes a model, and the backend that would run it."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from memrt.cli import options
from memrt.text.display import printable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="MODEL", help="the same as -m")
    options.add_model(parser)
    options.add_format(parser, "json")
    parser.set_defaults(misuse=parser.error)


def run(args: Namespace) -> int:
    if args.path is not None:
        if args.model is not None:
            args.misuse("give one model")
        args.model = args.path
    info = options.load_model(args).info()
    if args.format == "json":
        print(json.dumps(info))
        return 0
    rows = list(_rows(info))
    width = max(len(label) for label, _ in rows)
    for label, value in rows:
        print(printable(f"{label:<{width}}  {value}").rstrip())
    return 0


def _rows(info: dict[str, Any], indent: str = "") -> Iterator[tuple[str, str]]:
    for key, value in info.items():
        label = indent + key.replace("_", " ")
        if isinstance(value, dict):
            yield label, ""
            yield from _rows(value, indent + "  ")
        else:
            yield label, _shown(value)


def _shown(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
