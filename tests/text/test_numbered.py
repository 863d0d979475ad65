import pytest

from memrt.text import read_stories

CLEAN = "1 Ann went home.\n2 Bo left.\n3 Where is Ann?\tat home\t1\n1 Cy left.\n2 Who left?\tCy\t1\n"


@pytest.fixture
def questions(tmp_path):
    def questions(text):
        (tmp_path / "story.txt").write_text(text, "utf-8")
        return [
            (q.story[: q.seen], q.text, q.answer, q.support)
            for story in read_stories(tmp_path / "story.txt")
            for q in story.questions
        ]

    return questions


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\t", " "),
        CLEAN.replace("\t", "    "),
        CLEAN.replace("\n", "\t\t\n\n"),
        CLEAN.replace("1 ", "1. ").replace("2 ", "2) ").replace("3 ", "  03\t"),
        CLEAN.replace("went home", "went\n   home"),
        CLEAN.replace("?", ""),
        CLEAN.replace("\n1 Cy", "\n\ufeff1 Cy"),
    ],
)
def test_ordinary_forms_read_as_the_clean_one(questions, caplog, text):
    assert questions(text) == [
        (["Ann went home.", "Bo left."], "Where is Ann?", "at home", (0,)),
        (["Cy left."], "Who left?", "Cy", (0,)),
    ]
    assert not caplog.messages


def test_a_title_is_skipped_with_a_note(questions, caplog):
    assert questions("Practice\n========\n\n" + CLEAN) == questions(CLEAN)
    assert 'line 1: "Practice" was skipped as a title' in caplog.text


def test_a_list_further_down_is_plain_text_and_says_so(read, caplog):
    assert len(read("Practice\nWeek one\n" + CLEAN)[1][0]) == 5
    assert "line 3: the list does not start in the file's first two lines" in caplog.text


def test_support_counts_sentences_and_not_lines(questions):
    text = "1 Ann left. Bo left.\n2 Who?\n3 Cy left.\n4 Who?\tCy\t3 1\n"
    assert questions(text)[1][3] == (2, 0)


def test_a_number_that_cannot_be_support_belongs_to_the_answer(questions):
    assert questions("1 Ann left.\n2 Where? room 101 1")[0][2:] == ("room 101", (0,))


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("1 Ann left.\n3 Who?", "line 2: number 3, after 1, is out of order"),
        ("1 Ann left.\nBo left.\n2 Who?", 'line 2: "Bo left." has no number'),
        ("1 Ann left.\n2 Who?\tAnn\t7", 'line 2: the support "7"'),
        ("1 Ann left.\n1 Who?", 'line 1: "Ann left." ends a story'),
    ],
)
def test_doubtful_numbers_are_reported(questions, caplog, text, remark):
    assert len(questions(text)) == 1
    assert remark in caplog.text
