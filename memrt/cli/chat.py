"""`memrt chat`: a live memory, for a person at a terminal or a program on a pipe."""

import io
import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memrt import limits
from memrt.cli import options, report
from memrt.cli.answering import dropped_sentences, unknown_words
from memrt.cli.jsonl import answer_line, member
from memrt.cli.terminal import Terminal
from memrt.errors import InputError, MemrtError
from memrt.runtime.journal import Journal
from memrt.text import split_sentences
from memrt.text.display import counted, printable, quoted, warn
from memrt.text.punctuation import is_question
from memrt.text.records import parse_object
from memrt.text.sources import STDIN, decode_line, undecoded_lines

_HELP = """\
Type facts, and questions that end in a question mark.
  /list         show the facts and their keys
  /forget KEY   forget one fact
  /clear        forget them all
  /memory NAME  switch to another memory, or with no name back to the first
  /quit         leave, as Ctrl-D does"""


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_format(parser, "jsonl")
    options.add_top(parser)
    parser.add_argument("--state", metavar="FILE", help="keep the memories in this file, and go on from it")
    parser.add_argument(
        "--capacity",
        type=options.whole_number(1, limits.STORY_SENTENCES),
        metavar="N",
        help="keep only the newest N facts of each memory",
    )


def run(args: Namespace) -> int:
    options.protect_inputs(args, [STDIN], args.state)
    with Journal(args.state, options.load_model(args), capacity=args.capacity) as journal:
        if args.format == "jsonl":
            _serve(journal, args.top)
        else:
            Conversation(journal, args.top).hold()
    return 0


class _Input(io.RawIOBase):
    """Standard input, which sends the replies so far whenever it may have to wait: a burst of facts takes one write."""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        sys.stdout.flush()
        return sys.stdin.buffer.readinto1(buffer)  # type: ignore[union-attr]


def _piped() -> Iterator[bytes]:
    return undecoded_lines(io.BufferedReader(_Input()))


def _serve(journal: Journal, top: int) -> None:
    """Replies to each line that is not blank. A change is on disk before its reply is written."""
    for data in _piped():
        tag = ""
        try:
            line = decode_line(data).strip()
            if not line:
                continue
            request = parse_object(line)
            tag = member("id", request["id"]) if "id" in request else ""
            print(_reply(journal, request, top, tag), end="", flush="ask" in request)
        except MemrtError as error:
            print(f'{{"error": {json.dumps(str(error))}{tag}}}')


def _reply(journal: Journal, request: dict[str, Any], top: int, tag: str) -> str:
    verbs = [verb for verb in ("add", "ask", "forget") if verb in request]
    if len(verbs) != 1:
        raise InputError('a request has exactly one of "add", "ask" and "forget"')
    verb, value = verbs[0], request[verbs[0]]
    name = "" if request.get("memory") is None else request["memory"]
    if not isinstance(name, str):
        raise InputError('"memory" must be a string')
    if verb == "forget":
        if type(value) is not int:
            raise InputError('"forget" takes the whole number that "add" replied with')
        journal.forget(name, value)
        return f"{{{tag.removeprefix(', ')}}}\n"
    if not isinstance(value, str) or not value.strip():
        raise InputError(f'"{verb}" takes a string, and not an empty one')
    if verb == "add":
        return f'{{"key": {journal.add(name, value)}{tag}}}\n'
    return answer_line(value, journal.memory(name).ask(value, top=top), top > 1, tag)


class Conversation:
    """The text form: every line is facts, questions or a command."""

    def __init__(self, journal: Journal, top: int) -> None:
        self._journal, self._top = journal, top
        self._name = ""
        self._terminal = Terminal(explain=True)

    def hold(self) -> None:
        for data in self._typed() if sys.stdin.isatty() else _piped():
            try:
                line = decode_line(data).strip()
                if line in ("/quit", "/exit"):
                    return
                if line.startswith("/"):
                    self._obey(line)
                else:
                    self._hear(line)
            except MemrtError as error:
                sys.stdout.flush()
                report(error)

    def _typed(self) -> Iterator[bytes]:
        with suppress(ImportError):
            import readline  # noqa: F401 (gives input() editing and history)
        held = counted(len(self._journal.memory(self._name)), "fact")
        print(f"Type facts and questions, or /help. The memory holds {held}.", file=sys.stderr)
        while True:
            try:
                yield input(f"{printable(self._name)}> ").encode(errors="surrogateescape")
            except UnicodeDecodeError as error:
                yield bytes(error.object)
            except EOFError:
                print()
                return

    def _hear(self, line: str) -> None:
        sentences = split_sentences(line)
        if line and not sentences:
            raise InputError(f"{quoted(line)} has no words; /clear starts a new story")
        for sentence in sentences:
            if not is_question(sentence):
                sys.stdout.write(f"[{self._journal.add(self._name, sentence)}] {printable(sentence)}\n")
                continue
            answer = self._journal.memory(self._name).ask(sentence, top=self._top)
            print(self._terminal.answer(answer) + self._terminal.details(answer), end="", flush=True)
            if answer.unknown_words:
                warn(unknown_words(answer.unknown_words))
            if answer.dropped_sentences:
                warn(dropped_sentences(answer.dropped_sentences))

    def _obey(self, line: str) -> None:
        match line.split(maxsplit=1):
            case ["/help"]:
                print(_HELP)
            case ["/list"]:
                for key, sentence in self._journal.memory(self._name).items():
                    print(f"[{key}] {printable(sentence)}")
            case ["/forget", number] if number.isdecimal() and len(number) < 20:
                self._journal.forget(self._name, int(number))
            case ["/clear"]:
                for key, _ in reversed(self._journal.memory(self._name).items()):  # so that no slot is rewritten
                    self._journal.forget(self._name, key)
            case ["/memory", *name]:
                self._name = "".join(name)
            case _:
                raise InputError(f"{quoted(line)} is not a command; /help lists them")
