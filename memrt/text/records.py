"""JSON Lines: one object a line, with a story and one question about it."""

import json
from typing import Any

from memrt.errors import InputError
from memrt.text.display import quoted
from memrt.text.reader import Question, Reader
from memrt.text.sentences import SCANNER, check_length, check_size, split_sentences

_DECODER = json.JSONDecoder()


def parse_object(line: str) -> dict[str, Any]:
    """The JSON object on a line. Its "id", if it has one, can be written out again."""
    try:
        record = _DECODER.decode(line)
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
    if isinstance(record.get("id"), float | list | dict):
        try:
            json.dumps(record["id"], allow_nan=False)
        except (ValueError, RecursionError):
            raise InputError('"id" cannot be written back as JSON; make it a string or a number') from None
    return record


class RecordReader(Reader):
    def skim(self, lines: list[str], first: int) -> int:
        return SCANNER.skim_records(self, lines, first, _DECODER.scan_once)  # type: ignore[attr-defined]

    def read_line(self, line: str) -> None:
        line = line.strip()
        if line.startswith("```"):
            self.note(quoted(line), "is a code fence, and was skipped")
        elif line:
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
        given = _support(record.get("support"))
        support = tuple(index for index in given if 0 <= index < len(story))
        if len(support) < len(given):
            self.note('"support"', "points outside the story, and was left out there; indices count from 0")
        return Question(text, story, len(story), self.line, answer or None, labelled, support, record.get("id"))


def _story(story: object) -> list[str]:
    if isinstance(story, str):
        return split_sentences(story)
    if isinstance(story, list):
        check_length(story)
        if all(isinstance(sentence, str) for sentence in story):
            for sentence in story:
                check_size(sentence)
            return story
    raise InputError('"story" must be a string or a list of strings')


def _answer(answer: object) -> str | None:
    if answer is None:
        return None
    parts = answer if isinstance(answer, list) else [answer]
    if not all(type(part) in (str, int, float) and part == part for part in parts):  # NaN is no answer
        raise InputError('"answer" must be a string, a number, a list of them, or null')
    text = ",".join(str(part).strip() for part in parts)
    check_size(text)
    return text


def _support(support: object) -> list[int]:
    if support is None:
        return []
    indices: list[Any] = support if isinstance(support, list) else [support]
    if not all(type(index) in (int, float) and index % 1 == 0 for index in indices):  # data frames write 2.0
        raise InputError('"support" must be a list of whole numbers, counting sentences from 0')
    return list(map(int, indices))
