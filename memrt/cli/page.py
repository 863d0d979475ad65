"""The page that `infer --html` writes: for each question, a heat map of hops against sentences."""

from html import escape
from pathlib import Path
from string import Template

from memrt.cli.answering import dropped_sentences, is_miss, unknown_words
from memrt.cli.terminal import shown, strongest
from memrt.files import atomic_write
from memrt.runtime import Answer
from memrt.text import Question
from memrt.text.display import counted, printable

MOST_CARDS = 2000  # of misses, and as many of the rest: more would stall a browser


class Page:
    SHORT_STORY = 24  # sentences; a story up to this long is shown whole

    def __init__(self) -> None:
        self._cards: list[str] = []
        self._misses = self._others = self._labelled = 0

    def add(self, name: str, questions: list[Question], answers: list[Answer]) -> None:
        for question, answer in zip(questions, answers, strict=True):
            miss = is_miss(question, answer)
            self._labelled += question.labelled
            self._misses += miss
            self._others += not miss
            if (self._misses if miss else self._others) <= MOST_CARDS:
                self._cards.append(_card(name, question, answer, miss))

    def save(self, path: str) -> None:
        total = self._misses + self._others
        summary = counted(total, "question") + "."
        if self._labelled:
            summary += f" {self._labelled - self._misses:,} of {self._labelled:,} right."
        if total > len(self._cards):
            summary += f" Shown are {len(self._cards):,}: the first {MOST_CARDS:,} misses, and as many of the rest."
        template = Template(Path(__file__).with_name("page.html").read_text("utf-8"))
        page = template.substitute(summary=summary, hidden="" if self._misses else "hidden", cards="".join(self._cards))
        with atomic_write(path) as file:
            file.write(page.encode())


def _safe(text: str) -> str:
    return escape(printable(text))


def _card(name: str, question: Question, answer: Answer, miss: bool) -> str:
    verdict = ""
    if miss:
        verdict = f'<span class="verdict">✗ miss: expected {_safe(shown(question.answer))}</span>'
    elif question.labelled:
        verdict = '<span class="verdict">✓ right</span>'
    notes = [f"{name}, line {question.line}"]
    if runners_up := answer.alternatives[1:]:
        notes.append("or " + ", ".join(f"{shown(text)} ({p:.2f})" for text, p in runners_up))
    if answer.unknown_words:
        notes.append(unknown_words(answer.unknown_words))
    if answer.dropped_sentences:
        notes.append(dropped_sentences(answer.dropped_sentences))
    return (
        f"<article{' class=miss' if miss else ''}><h2><bdi>{_safe(question.text)}</bdi></h2>\n"
        f"<p><b><bdi>{_safe(shown(answer.text))}</bdi></b> ({answer.probability:.2f}) {verdict}</p>\n"
        f"{_heat_map(question, answer)}<footer>{' · '.join(map(_safe, notes))}</footer></article>\n"
    )


def _heat_map(question: Question, answer: Answer) -> str:
    if not question.seen:
        return "<p>The story is empty.</p>"
    weights = [{item.index: item.weight for item in hop} for hop in answer.evidence]
    indices = list(range(question.seen)) if question.seen <= Page.SHORT_STORY else _telling(question, answer)
    heads = "".join(f"<th>hop {number}</th>" for number in range(1, len(weights) + 1))
    rows = [f"<thead><tr><td></td>{heads}<td></td></tr></thead>"]
    expected = 0
    for index in [*indices, question.seen]:
        if index > expected:
            gap = counted(index - expected, "sentence")
            rows.append(f'<tr class=gap><td colspan="{len(weights) + 1}"></td><td>⋯ {gap}</td></tr>')
        if index < question.seen:
            cells = "".join(_cell(hop.get(index, 0.0)) for hop in weights)
            kind = " class=support" if index in question.support else ""
            rows.append(f"<tr{kind}><th>{index}</th>{cells}<td><bdi>{_safe(question.story[index])}</bdi></td></tr>")
        expected = index + 1
    return "<table>" + "\n".join(rows) + "</table>\n"


def _telling(question: Question, answer: Answer) -> list[int]:
    """The sentences of a long story that a hop read, or that the file gives as support."""
    read = {item.index for hop in answer.evidence for item in strongest(hop)}
    return sorted(read.union(question.support[: Page.SHORT_STORY]))


def _cell(weight: float) -> str:
    label = f"{weight:.2f}" if weight >= 0.005 else ""
    return f'<td class="heat{" hot" if weight > 0.6 else ""}" style="--w:{weight:.2f}">{label}</td>'
