import json

import pytest

from memrt.errors import InputError

GOOD = '{"story": ["Bo left."], "question": "who"}\n'


def record(**members):
    return json.dumps({"story": ["Bo left."], "question": "who", **members})


def test_a_string_is_split_and_a_list_is_taken_as_it_stands(read):
    text = "Dr. Ng left. Why? Bo came."
    assert read(record(story=text) + "\n\n " + record(story=[text, ""], extra=float("nan"))) == [
        (["Dr. Ng left.", "Why?", "Bo came."], "who"),
        ([text, ""], "who"),
    ]


@pytest.mark.parametrize(
    ("answer", "kept"), [("Bo", ["Bo"]), (" Bo ", ["Bo"]), (None, [None]), (3, ["3"]), (["a", "b"], ["a,b"]), ("", [])]
)
def test_null_means_abstain_and_an_empty_answer_means_none_is_given(read, answer, kept):
    assert read(record(answer=answer)) == [(["Bo left."], "who", *kept)]


def test_records_pasted_with_their_code_fence_or_from_a_data_frame_are_read(read, caplog):
    assert read(f"```jsonl\n{record(support=[0.0])}\n```\n") == [(["Bo left."], "who")]
    assert 'line 3: "```" is a code fence' in caplog.text


def test_support_outside_the_story_is_reported(read, caplog):
    read(record(support=[1]))
    assert "indices count from 0" in caplog.text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"story": []}', 'no "question" key'),
        ('{"Story": [], "question": "who"}', 'no "story" key .it has "Story"'),
        (GOOD[:20], "not valid JSON"),
        (GOOD.strip() + ",", "one whole object a line"),
        ("[1]", "not a JSON object"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
        (record(story=[1]), '"story" must be'),
        (record(story=None), '"story" must be'),
        (record(question=" "), '"question" must be'),
        (record(answer={}), '"answer" must be'),
        (record(answer=float("nan")), '"answer" must be'),
        (record(support=["1"]), '"support" must be'),
        (record(id=float("inf")), '"id" cannot be written'),
        (record(question="\ud800"), "surrogate"),
    ],
)
def test_a_bad_record_names_its_file_line_and_cause(read, line, cause):
    with pytest.raises(InputError, match=rf"story\.txt, line 2: .*{cause}"):
        read(GOOD + line)


def test_a_json_array_is_not_read_as_prose(read):
    with pytest.raises(InputError, match="one object a line"):
        read(f"[{GOOD.strip()}]")
