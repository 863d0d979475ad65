import json
import re
from html.parser import HTMLParser

import pytest

import memrt
from memrt.cli import page

STORY = ["Mary went to the garden.", "John moved to the office.", "Mary travelled to the kitchen."]
TEXT = f"{STORY[0]}\n{STORY[1]}\nWhere is Mary?\tGarden\n{STORY[2]}\nWhere is Mary?\thallway\nWhere is John?\n"
HOSTILE = (
    "Mary went to the garden <script>alert(1)</script> \x1b[2J\x9b\u202e.\nWhere is <b>Mary\x1b]0;x\x07?\t<i>\x1b\n"
)


def test_text_gives_a_line_a_question_and_marks_the_misses(cli, story):
    result = cli("infer", story(TEXT))
    assert re.sub(r"\(\d\.\d\d\)", "(p)", result.out).splitlines() == [
        "Where is Mary?  garden  (p)",
        "Where is Mary?  kitchen  (p)  expected: hallway",
        "Where is John?  office  (p)",
    ]
    assert (result.status, result.err) == (0, "")


@pytest.mark.parametrize("backend", ["native", "onnxruntime"])
@pytest.mark.parametrize("filler", [0, 200])
def test_jsonl_holds_what_the_python_api_gives(cli, story, backend, filler):
    above = ["Sandra went to the hallway."] * filler
    path = story("\n".join([*above, TEXT]))
    records = cli("infer", path, "--format", "jsonl", "--top", 3, "--backend", backend).records
    model = memrt.load(backend=backend)
    for record, seen in zip(records, [2, 3, 3], strict=True):
        answer = model.ask(above + STORY[:seen], record["question"], top=3)
        assert (record["answer"], record["dropped_sentences"]) == (answer.text, answer.dropped_sentences)
        assert record["probability"] == pytest.approx(answer.probability, abs=1e-5)
        assert [item["answer"] for item in record["alternatives"]] == [text for text, _ in answer.alternatives]
        for written, hop in zip(record["evidence"], answer.evidence, strict=True):
            assert [item["weight"] for item in written] == pytest.approx([item.weight for item in hop], abs=1e-5)
            assert all((above + STORY)[item["index"]] == item["sentence"] for item in written)
    assert [record["line"] - filler for record in records] == [3, 5, 6]
    assert [record.get("correct") for record in records] == [True, False, None]


def test_ids_come_back_as_they_were_given(cli, story):
    ids = [0, "é\n", [1, {"a": None}], 2.5, 10**30, False]
    lines = [json.dumps({"story": STORY, "question": "Where is John?", "id": given}) for given in ids]
    assert [record["id"] for record in cli("infer", story("\n".join(lines)), "--format", "jsonl").records] == ids


def test_files_are_answered_in_order_wherever_the_options_stand(cli, story):
    first, second = story(TEXT, "b.txt"), story("Where is Mary?", "a.txt")
    records = cli("infer", first, "--format", "jsonl", second).records
    assert [(record["file"], record["answer"]) for record in records[2:]] == [
        (str(first), "office"),
        (str(second), None),
    ]


def test_explain_and_top_show_each_hop_and_the_runners_up(cli, story):
    out = cli("infer", story(f"{STORY[0]} {STORY[1]} Where is John?"), "--explain", "--top", 3).out
    assert len(re.findall(r"^  or ", out, re.MULTILINE)) == 2
    assert len(re.findall(r"^  hop \d", out, re.MULTILINE)) == memrt.load().hops
    assert re.search(rf"\d\.\d\d  \[1\] {STORY[1]}", out)


def test_unknown_words_and_dropped_sentences_are_reported(cli, story, tiny):
    result = cli("infer", "-m", tiny, story("Mary went to the garden.\n" * 500 + "Where is zorblat?\nWhere is Mary?"))
    assert re.search(r"line 501: unknown words?: .*zorblat", result.err)
    assert re.search(r"line 501: .* dropped the oldest \d+ sentences", result.err)
    assert "2 questions had sentences dropped" in result.err


@pytest.mark.parametrize("options", [["--explain", "--top", 2], ["--format", "jsonl"]])
def test_a_story_cannot_drive_the_terminal(cli, story, options):
    result = cli("infer", story(HOSTILE, "a\x1b.txt"), story(TEXT), *options)
    assert "<script>" in result.out
    assert (result.out + result.err).replace("\n", "").isprintable()


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes).get("class")))
        assert not {"src", "href"} & set(dict(attributes))

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def html(cli, story, tmp_path):
    def html(text):
        assert cli("infer", story(text), "--html", tmp_path / "page.html").status == 0
        return Parsed(tmp_path / "page.html")

    return html


def test_the_page_has_a_cell_for_each_hop_and_sentence_and_marks_the_misses(html):
    parsed = html(TEXT)
    assert [kind for tag, kind in parsed.tags if tag == "article"] == [None, "miss", None]
    assert sum("heat" in (kind or "") for _, kind in parsed.tags) == (2 + 3 + 3) * memrt.load().hops
    assert "1 of 2 right" in parsed.text


def test_a_story_stays_text_in_the_page(html):
    parsed = html(HOSTILE)
    assert "<script>alert(1)</script>" in parsed.text
    assert not {"script", "i"} & {tag for tag, _ in parsed.tags}


def test_the_page_shows_what_matters_of_a_long_story(html):
    parsed = html("Sandra went to the hallway.\n" * 1000 + f"{STORY[1]}\nWhere is John?")
    assert STORY[1] in parsed.text
    assert parsed.text.count("Sandra") < 50
    assert ("tr", "gap") in parsed.tags


def test_a_full_page_says_what_it_left_out(html, monkeypatch):
    monkeypatch.setattr(page, "MOST_CARDS", 1)
    parsed = html(TEXT)
    assert [kind for tag, kind in parsed.tags if tag == "article"] == [None, "miss"]
    assert "Shown are 2" in parsed.text
