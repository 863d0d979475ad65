"""Answers as text for people: one line each, and on request the runners-up and what each hop read."""

import os
import sys

from memrt.cli.answering import EVIDENCE, is_miss
from memrt.runtime import Answer, Evidence
from memrt.text import Question
from memrt.text.display import printable

NO_ANSWER = "(no answer)"
_FAINT_WEIGHT = 0.01
_BAR_CELLS = 10


def shown(answer: str | None) -> str:
    return NO_ANSWER if answer is None else printable(answer)


def strongest(hop: list[Evidence]) -> list[Evidence]:
    """The sentences of a hop that are worth showing."""
    return hop[:1] + [item for item in hop[1:EVIDENCE] if item.weight >= _FAINT_WEIGHT]


class Terminal:
    """Formats for standard output, in colour only if that is a terminal and NO_COLOR is not set."""

    def __init__(self, explain: bool) -> None:
        self._explain = explain
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._bold, self._dim, self._red, self._cyan, self._plain = (
            f"\x1b[{code}m" if colour else "" for code in (1, 2, 31, 36, 0)
        )
        self._full, self._empty = "█·" if (sys.stdout.encoding or "").lower().startswith("utf") else "#."
        self._bars = list(map(self._bar, range(101))) if explain else []

    def heading(self, text: str) -> str:
        return f"{self._bold}==> {printable(text)} <=={self._plain}\n"

    def answer(self, answer: Answer, question: Question | None = None) -> str:
        """The answer's lines, after its question if that is given."""
        text = f"{self._bold}{shown(answer.text)}{self._plain}  {self._dim}({answer.probability:.2f}){self._plain}"
        if question:
            text = f"{printable(question.text)}  {text}"
            if is_miss(question, answer):
                text += f"  {self._red}expected: {shown(question.answer)}{self._plain}"
        return text + "\n"

    def details(self, answer: Answer) -> str:
        """The runners-up, if any were asked for, and the explanation."""
        lines = [f"  or {shown(text)}  {self._dim}({p:.2f}){self._plain}\n" for text, p in answer.alternatives[1:]]
        if self._explain:
            hops = list(map(strongest, answer.evidence))
            width = len(str(max([item.index for hop in hops for item in hop], default=0)))
            for number, hop in enumerate(hops, 1):
                label = f"hop {number}"
                for index, sentence, weight in hop:
                    bar = self._bars[round(weight * 100) if 0 <= weight < 1.005 else 0]
                    lines.append(f"  {label}  {bar}[{str(index).rjust(width)}]{self._plain} {printable(sentence)}\n")
                    label = " " * len(label)
        return "".join(lines)

    def _bar(self, percent: int) -> str:
        """A weight, up to where its sentence's index begins."""
        full = (percent * _BAR_CELLS + 50) // 100
        cells = f"{self._cyan}{self._full * full}{self._plain}{self._empty * (_BAR_CELLS - full)}"
        return f"{cells} {percent / 100:.2f}  {self._dim}"
