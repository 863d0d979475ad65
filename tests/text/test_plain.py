import pytest

from memrt.errors import InputError
from memrt.text import split_sentences

STORY = ["Ann went home.", "Bo left."]
CLEAN = [(STORY, "Where is Ann?")]


@pytest.mark.parametrize(
    "text",
    [
        "Ann went home. Bo left. Where is Ann?",
        "Ann went\nhome. Bo\nleft.\n\nWhere is Ann?\n",
        "\ufeffAnn went home.\r\n\r\nBo left.\r\nWhere is Ann?",
        "Ann went home.\rBo left.\rWhere is Ann?\r",
        "Ann went home.\u2028Bo left.\vWhere is Ann?\u2029",
        "\n\n    Ann  went\thome.  \n\tBo\u00a0left.\n  Where is Ann? \t\n",
        "- Ann went home.\n* Bo left.\n•\tWhere is Ann?",
        "- [x] Ann went home.\na) Bo left.\n(3) Where is Ann?",
        "> Ann went home.\n> Bo left.\n>\n> Where is Ann?",
        "Ann went home.Bo left.Where is Ann?",
        "Story: Ann went home. Bo left.\nQ: Where is Ann?",
        "Ann went home. Bo left.\n\n1. Where is Ann?",
        "---\nAnn went home.\nBo left.\nWhere is Ann?\n---\n",
    ],
)
def test_ordinary_forms_read_as_the_clean_one_with_no_remark(read, caplog, text):
    assert read(text) == CLEAN
    assert not caplog.messages


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("# Day one\n\nAnn went home. Bo left.\nWhere is Ann?", 'line 1: "# Day one" is a heading'),
        ("Ann went home.\n* * *\nBo left.\nWhere is Ann?", "only --- ends a story"),
        ("Day one\n-------\nAnn went home. Bo left.\nWhere is Ann?", 'line 1: "Day one" ends a story'),
        ("Ann went home. Bo left.\nWhere is Ann?\nWhere is Bo", 'line 3: "Where is Bo" ends a story'),
        ("Ann went home. Bo left.\nQ: Where is Ann?\nA: home", 'line 3: "A: home" was skipped'),
    ],
)
def test_what_is_left_out_is_named(read, caplog, text, remark):
    assert read(text) == CLEAN
    assert remark in caplog.text


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee went to St. Paul.", "Mr. Ng left at 5 p.m.", "He took 3.5 kg, e.g. rice, to No. 7."],
        ["J. R. Smith went to gate B.", "Bo saw notes.txt.", "So did I.", "Ann went to Baker St.", "Cy left."],
        ['"Stop!" she said.', '"Where is Bo?" asked Ann.', "“Bo left.”", "(So did Cy.)"],
        ["Ann waited... and left.", "Bo ran!", "Why?!"],
        ["安去了花园。", "波走了！", "安在哪里？"],
        ["राम घर गया।", "ذهب علي.", "أين علي؟", "¿Dónde está Ana?", "Où est Zoé ?"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@pytest.mark.parametrize("question", ["安在哪里？", "أين علي؟", "Πού είναι;", '"Where is Ann?"', "**Where is Ann?**"])
def test_questions_are_known_in_any_script_and_in_quotation_marks(read, question):
    assert read(f"Bo left.\n{question}\thome") == [(["Bo left."], question, "home")]


def test_a_reported_question_belongs_to_the_story(read):
    assert read('Ann said, "Where is Bo?" Who spoke?') == [(['Ann said, "Where is Bo?"'], "Who spoke?")]


def test_unpunctuated_notes_keep_their_lines(read, caplog):
    assert read("ann went home\nbo left\nwhere is ann ?") == [(["ann went home", "bo left"], "where is ann ?")]
    assert not caplog.messages


def test_doubtful_line_ends_are_reported(read, caplog):
    assert read("Ann saw\nBo. Cy left\nwhere is Cy?") == [(["Ann saw", "Bo."], "Cy left where is Cy?")]
    assert 'line 1: "Ann saw" has no full stop, and was ended' in caplog.text
    assert 'line 2: "Cy left" has no full stop, and was joined' in caplog.text


def test_only_a_separator_ends_a_story_and_questions_are_not_stored(read):
    assert read("Ann left.\nWho?\n\nBo left.\nWhy?\tcold\n—\nHow?") == [
        (["Ann left."], "Who?"),
        (["Ann left.", "Bo left."], "Why?", "cold"),
        ([], "How?"),
    ]


@pytest.mark.parametrize(("tail", "answer"), [(" home", "home"), ("    North Tower", "North Tower")])
def test_an_answer_whose_tab_became_spaces_stays_out_of_the_story(read, caplog, tail, answer):
    assert read(f"Bo left.\nWhere?{tail}\nWho?") == [(["Bo left."], "Where?", answer), (["Bo left."], "Who?")]
    assert "was read as an answer" in caplog.text


def test_a_wrapped_sentence_after_a_question_is_no_answer(read):
    assert read("Bo left. Who? Ann\nwent home. Why?")[1] == (["Bo left.", "Ann went home."], "Why?")


def test_a_remark_is_made_three_times_and_then_counted(read, caplog):
    read("# Part\nBo left.\n" * 10 + "Who?")
    assert len(caplog.messages) == 4
    assert "7 more lines" in caplog.messages[-1]


@pytest.mark.parametrize("text", ["", "\n\n", "Bo left.", "Bo left\nWhere is Bo"])
def test_a_file_without_a_question_is_an_error(read, text):
    with pytest.raises(InputError, match=r"story\.txt holds no question"):
        read(text)


def test_a_full_stop_after_many_tabs_loses_no_word(read):
    ((story, question),) = read("1 Mary left" + "\t" * 300 + ". John came.\n2 Who?")
    assert (" ".join(story).split(), question) == (["Mary", "left", ".", "John", "came."], "Who?")
