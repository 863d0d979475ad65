import json
from pathlib import Path

import pytest

from memrt import limits
from memrt.errors import InputError, LimitError
from memrt.text import read_questions, story_files
from memrt.text.display import printable


def test_a_folder_stands_for_its_story_files_in_natural_order(tmp_path, caplog):
    for name in ("qa10.txt", "qa2.TXT", "more.jsonl", ".hidden.txt", "notes.docx"):
        (tmp_path / name).touch()
    assert [Path(file).name for file in story_files(tmp_path)] == ["more.jsonl", "qa2.TXT", "qa10.txt"]
    assert "notes.docx" in caplog.text


def test_a_missing_file_and_an_empty_folder_are_errors(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere\.txt"):
        story_files([tmp_path / "nowhere.txt"])
    with pytest.raises(InputError, match="holds no story files"):
        story_files([tmp_path])


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1), ("utf-16-le", 1)])
def test_other_encodings_are_refused(read, encoding, line):
    with pytest.raises(InputError, match=f"line {line}: the file is not UTF-8"):
        read(("Bo left.\nZoë came.\nWho?" if encoding == "cp1252" else "Bo left.\nWho?").encode(encoding))


def test_questions_above_a_faulty_line_are_still_given(tmp_path):
    (tmp_path / "story.txt").write_text('{"story": [], "question": "who"}\n{')
    batches = read_questions(tmp_path / "story.txt")
    assert [question.text for question in next(batches)] == ["who"]
    with pytest.raises(InputError, match="line 2"):
        next(batches)


FORMS = {
    "plain": lambda story: "\n".join([*story, "Who?"]),
    "one line": lambda story: " ".join([*story, "Who?"]),
    "bullets": lambda story: "".join(f"- {line}\n" for line in [*story, "Who?"]),
    "numbered": lambda story: "".join(f"{number} {line}\n" for number, line in enumerate([*story, "Who?"], 1)),
    "list": lambda story: json.dumps({"story": story, "question": "Who?"}),
    "string": lambda story: json.dumps({"story": " ".join(story), "question": "Who?"}),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(
    ("at", "past"),
    [
        (["Bo left."] * 100, ["Bo left."] * 101),
        (["Go " * (limits.SENTENCE_WORDS - 1) + "now."], ["Go " * limits.SENTENCE_WORDS + "now."]),
        (["é" * (limits.SENTENCE_BYTES // 2 - 1) + "e."], ["é" * (limits.SENTENCE_BYTES // 2) + "."]),
    ],
    ids=["sentences", "words", "bytes"],
)
def test_a_limit_is_allowed_and_one_more_is_refused(read, monkeypatch, form, at, past):
    monkeypatch.setattr(limits, "STORY_SENTENCES", 100)
    assert read(form(at)) == [(at, "Who?")]
    with pytest.raises(LimitError, match=r"story\.txt, line \d+: "):
        read(form(past))


def test_a_line_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 100_000)
    assert read("Who?\n" + " " * 100_000 + "\n")
    with pytest.raises(LimitError, match="line 2: the line is over the limit"):
        read("Who?\n" + " " * 100_001 + "\n")


def test_control_characters_are_spelled_out_and_other_text_is_kept():
    assert printable("a\x1b[2J\x9b\u202e\n") == r"a\x1b[2J\x9b\u202e\n"
    assert printable("Zoë\u00a0花园 👩\u200d💻") == "Zoë\u00a0花园 👩\u200d💻"


@pytest.mark.parametrize(
    "text",
    [
        "\x1b[1;31mMary left.\x1b[0m\nWho?\x1b[m",
        "\x1b[32m1\x1b[0m Mary left.\n2 Who?",
        '{"story": ["\\u001b[31mMary\\u001b[0m left."], "question": "Who?"}',
    ],
)
def test_colour_codes_are_no_part_of_a_story(read, text):
    assert read(text) == [(["Mary left."], "Who?")]
