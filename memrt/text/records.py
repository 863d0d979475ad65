"""JSON Lines: one object a line, with a story and one question about it."""

import json
import math
from typing import Any

from memrt._text import all_short
from memrt.errors import InputError
from memrt.text.display import quoted
from memrt.text.reader import Question, Reader
from memrt.text.sentences import check_length, check_size, split_sentences


def _finite(number: str) -> float:
    if not math.isfinite(float(number)):
        raise ValueError(f"{quoted(number)} is not a finite number")
    return float(number)


_DECODER = json.JSONDecoder(parse_constant=_finite, parse_float=_finite)


def parse_object(line: str) -> dict[str, Any]:
    """The JSON object on a line that has been stripped."""
    try:
        record, end = _DECODER.raw_decode(line)
        if end < len(line):
            raise json.JSONDecodeError("extra data", line, end)
        if "\\" in line and "\\ud" in line.lower():
            json.dumps(record, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
        raise InputError(f"not valid JSON ({cause}); give one whole object a line") from None
    except UnicodeEncodeError:
        raise InputError("a \\u escape is half of a surrogate pair, which is not text; remove it") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON ({error})") from None
    if not isinstance(record, dict):
        raise InputError("not a JSON object; give one {...} a line")
    return record


class RecordReader(Reader):
    def read(self, lines: list[str]) -> None:
        for line in lines:
            self.line += 1
            if line := line.strip():
                self.questions.append(self._question(parse_object(line)))

    def _question(self, record: dict[str, Any]) -> Question:
        for key in ("story", "question"):
            if key not in record:
                found = ", ".join(map(quoted, list(record)[:8])) or "no keys"
                raise InputError(f'the record has no "{key}" key (it has {found}); add one')
        story, text = _story(record["story"]), record["question"]
        if not isinstance(text, str) or not text.strip():
            raise InputError('"question" must be a string, and not an empty one')
        check_size(text)
        answer = _answer(record.get("answer"))
        labelled = "answer" in record and answer != ""
        support = _support(record.get("support"), len(story))
        return Question(text, story, len(story), self.line, answer or None, labelled, support, record.get("id"))


def _story(story: object) -> list[str]:
    if isinstance(story, str):
        return split_sentences(story)
    if isinstance(story, list):
        check_length(story)
        if all_short(story):
            return story
        if all(isinstance(sentence, str) for sentence in story):
            for sentence in story:
                check_size(sentence)
            return story
    raise InputError('"story" must be a string or a list of strings')


def _answer(answer: object) -> str | None:
    if answer is None:
        return None
    parts = answer if isinstance(answer, list) else [answer]
    if not all(type(part) in (str, int, float) for part in parts):
        raise InputError('"answer" must be a string, a number, a list of them, or null')
    text = ",".join(str(part).strip() for part in parts)
    check_size(text)
    return text


def _support(support: object, length: int) -> tuple[int, ...]:
    if support is None:
        return ()
    indices: list[Any] = support if isinstance(support, list) else [support]
    if not all(type(index) is int for index in indices):
        raise InputError('"support" must be a list of whole numbers, counting sentences from 0')
    return tuple(index for index in indices if 0 <= index < length)
