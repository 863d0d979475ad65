"""What the model card promises."""

import pytest

import memrt
from tools import model_card
from tools.babi import TASKS, cases_in, is_right, task_file
from tools.babi import test_error as error_on


@pytest.fixture(scope="module")
def model():
    return memrt.load()


@pytest.mark.parametrize(
    ("story", "question", "expected"),
    [
        ("Guard_07 went to the north tower. Guard_08 went to the south tower.", "Where is guard_07?", "north tower"),
        ("Zoë went to the Straße. Ann went to the garden.", "Where is ZOE\u0308?", "Straße"),
        ("Иван went to the garden. Иван picked up the milk.", "Who has the milk?", "Иван"),
        ("JOHN MOVED TO THE OFFICE", "where is john", "office"),
        (
            "Ann took the lamp. Ann took the rope. Ann took the map. Ann dropped the rope.",
            "What is Ann carrying?",
            "lamp,map",
        ),
        ("Ann went to the garden.", "Where is Priya?", None),
    ],
)
def test_names_come_back_as_the_story_spells_them(model, story, question, expected):
    assert model.ask(story, question).text == expected


@pytest.mark.parametrize(
    ("story", "question", "expected"),
    [
        ("Bob picked up a sandwich and an apple.", "What is Bob carrying?", "sandwich,apple"),
        ("Lucas ran downstairs. Sofia stayed in the study.", "Where is Sofia?", "study"),
        ("Chloe took the scissors. She handed them to her brother Max.", "Who has the scissors?", "Max"),
        ("Paul is in the workshop. Paul never went to the attic.", "Where is Paul?", "workshop"),
    ],
)
def test_everyday_turns_of_phrase(model, story, question, expected):
    assert model.ask(story, question).text == expected


def test_a_sentence_that_makes_no_sense_lowers_the_confidence(model):
    assert model.ask("Ann went to the hall. Ann walked to the garden.", "Where is Ann?").probability > 0.95
    assert model.ask("Ann went to the hall. Ann blick frob garden wug.", "Where is Ann?").probability < 0.9


def test_an_unknown_verb_is_reported_and_an_unknown_name_is_not(model):
    assert model.ask("Xanthe zorped to the garden.", "Where is Xanthe?").unknown_words == ["zorped"]


def test_made_up_names_in_short_and_long_stories(model):
    assert min(model_card.on_strangers(model, 15, 4, 200).values()) >= 97
    assert min(model_card.on_strangers(model, 100, 30, 100).values()) >= 97
    assert min(model_card.on_strangers(model, 1000, 30, 100).values()) >= 97


@pytest.mark.parametrize("path", model_card.FREELY_WRITTEN, ids=lambda path: path.name)
def test_freely_written_stories(model, path):
    cases = cases_in(path)
    answers = model.ask_many(case[:2] for case in cases)
    wrong = [answer for case, answer in zip(cases, answers, strict=True) if not is_right(case, answer)]
    assert len(wrong) <= 0.1 * len(cases)
    assert sum(answer.probability > 0.9 for answer in wrong) <= 0.03 * len(cases)


def test_all_of_babi(model, babi):
    assert sum(error_on(model, task_file(task, "test")) for task in TASKS) / len(TASKS) <= 0.1
