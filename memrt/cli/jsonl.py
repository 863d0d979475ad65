"""Answers as JSON for programs. The output is ASCII, so no story can reach a terminal through it."""

import json
from typing import Any

from memrt._native import json_answer, json_string
from memrt.cli.answering import EVIDENCE, is_miss
from memrt.runtime import Answer
from memrt.text import Question


def answer_line(question: str, answer: Answer, alternatives: bool, more: str = "") -> str:
    """One object and its line end. `more` holds further members, as from `member`."""
    if alternatives:
        more += member(
            "alternatives", [{"answer": text, "probability": round(p, 7)} for text, p in answer.alternatives]
        )
    return json_answer(question, answer, EVIDENCE, more)


def answer_lines(path: str, questions: list[Question], answers: list[Answer], alternatives: bool) -> str:
    place = f'{member("file", path)}, "line": '
    lines = []
    for question, answer in zip(questions, answers, strict=True):
        more = f"{place}{question.line}"
        if question.id is not None:
            more += member("id", question.id)
        if question.labelled:
            correct = "false" if is_miss(question, answer) else "true"
            more += f', "expected": {json_string(question.answer)}, "correct": {correct}'
        lines.append(answer_line(question.text, answer, alternatives, more))
    return "".join(lines)


def member(key: str, value: Any) -> str:
    """A comma and one more member of an object."""
    text = value if type(value) is int else json_string(value) if isinstance(value, str) else json.dumps(value)
    return f', "{key}": {text}'
