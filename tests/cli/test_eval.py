import json

import pytest

GARDEN = "Mary went to the garden.\nWhere is Mary?\t{}\n---\n"


@pytest.fixture
def files(story):
    return [
        story("".join(map(GARDEN.format, ["garden", " GARDEN.", "office", "Garden"])), "a.txt"),
        story(json.dumps({"story": [], "question": "Where is Mary?", "answer": None}), "b.jsonl"),
    ]


def test_scores_are_given_for_each_file_and_for_all(cli, files):
    (report,) = cli("eval", files[0].parent, "--format", "json").records
    rows = [
        (row["questions"], row["accuracy"], row["baseline"], row["abstained"]) for row in [*report["files"], report]
    ]
    assert rows == [(4, 0.75, 0.75, 0), (1, 1, 1, 1), (5, 0.8, 0.8, 1)]
    assert [line.split()[-4:] for line in cli("eval", *files).out.splitlines()] == [
        ["questions", "misses", "accuracy", "baseline"],
        ["4", "1", "75.00%", "75.00%"],
        ["1", "0", "100.00%", "100.00%"],
        ["5", "1", "80.00%", "80.00%"],
    ]


@pytest.mark.parametrize(("least", "status"), [(0.8, 0), (0.81, 1), (80, 2), ("nan", 2)])
def test_min_accuracy_sets_the_exit_status(cli, files, least, status):
    assert cli("eval", *files, "--min-accuracy", least).status == status


def test_the_misses_make_a_story_file(cli, files, tmp_path):
    misses = tmp_path / "misses.out"
    cli("eval", *files, "--errors", misses)
    miss = json.loads(misses.read_text())
    assert (miss["answer"], miss["predicted"], miss["line"]) == ("office", "garden", 8)
    (report,) = cli("eval", misses, "--format", "json").records
    assert (report["questions"], report["accuracy"]) == (1, 0)


def test_a_failed_run_leaves_the_earlier_misses(cli, files, story):
    misses = story("earlier", "misses.out")
    assert cli("eval", *files, story("{", "c.jsonl"), "--errors", misses).status == 1
    assert misses.read_text() == "earlier"


def test_questions_without_answers_are_counted_and_left_out(cli, story):
    result = cli("eval", story(GARDEN.format("garden") + GARDEN.format("")), "--format", "json")
    assert (result.records[0]["questions"], result.records[0]["unlabelled"]) == (1, 1)
    assert "left out 1 question" in result.err
    result = cli("eval", story(GARDEN.format("")))
    assert result.status == 1
    assert "gives no answers" in result.err


def test_the_bundled_model_passes_the_first_babi_task(cli, babi):
    assert cli("eval", *(babi / "en").glob("qa1_*test.txt"), "--min-accuracy", 0.99).status == 0
