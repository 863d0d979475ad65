import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import memrt
from memrt.cli.jsonl import answer_line


@pytest.fixture(scope="module")
def bundled():
    return memrt.load()


@settings(derandomize=True, deadline=None)
@given(story=st.lists(st.text(max_size=20), max_size=8), question=st.text(max_size=20))
def test_a_line_is_ascii_json_that_says_what_the_answer_does(bundled, story, question):
    answer = bundled.ask(story, f"Where is {question}", evidence=7)
    line = answer_line(question, answer, alternatives=False)
    assert line.isascii() and line[:-1].isprintable()
    assert json.loads(line) == {
        "question": question,
        "answer": answer.text,
        "probability": pytest.approx(answer.probability, abs=1e-7),
        "unknown_words": answer.unknown_words,
        "dropped_sentences": 0,
        "evidence": [
            [item._asdict() | {"weight": pytest.approx(item.weight, abs=1e-7)} for item in hop[:5]]
            for hop in answer.evidence
        ],
    }
