"""Story files as people write them, through the bundled model."""

import json
from pathlib import Path

import pytest

CASES = Path(__file__).parents[1] / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))
ERRORS = {"no-question.txt": ["no question"], "latin1.txt": ["not UTF-8"], "broken.jsonl": ["line 2", '"question"']}


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "answers" in case])
def test_a_case_gets_its_answers(cli, name):
    result = cli("infer", CASES / name, "--format", "jsonl")
    assert result.status == 0
    assert [record["answer"] for record in result.records] == EXPECTED[name]["answers"]


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "error_names" in case])
@pytest.mark.parametrize("command", ["infer", "eval"])
def test_a_bad_case_gets_one_line_that_names_the_cause(cli, command, name):
    result = cli(command, CASES / name)
    assert result.status == 1
    (line,) = result.err.splitlines()
    assert all(part in line for part in [name, *ERRORS[name]])
