import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from tools.everyday import Line, numbered, stories
from tools.everyday.narrator import Narrator
from tools.everyday.plot import Event, group
from tools.everyday.questions import COUNTS, Examiner
from tools.everyday.reference import Referrer
from tools.everyday.wording import conjugate, data, entries, held_out, phrases
from tools.everyday.world import Entity, World

FIXED_ANSWERS = {"yes", "no", "nothing", "nobody", *COUNTS}
PROPER = frozenset({"proper"})
ANN, SUE = Entity("Ann", "person", "she", PROPER), Entity("Sue", "person", "she", PROPER)
TOM = Entity("Tom", "person", "he", PROPER)
SHED, YARD = Entity("shed", "place", "in"), Entity("yard", "place", "in")
KEY, CUP = Entity("key", "thing", "one"), Entity("cup", "thing", "one")
POCKET = Entity("pocket", "spot", "in", frozenset({"portable"}))


@pytest.fixture(scope="module")
def train():
    return list(stories(1000, seed=1, split="train"))


def words(told):
    return set(re.findall(r"[a-z]+", " ".join(line.text for story in told for line in story).lower()))


def play(*steps):
    """A world after one step a line."""
    world = World()
    for world.line, (method, *arguments) in enumerate(steps, 1):
        getattr(world, method)(*arguments)
    return world


def answers(world, rule, topic):
    examiner = Examiner(Random(0), world)
    return {question.answer for _ in range(40) if (question := rule(examiner, topic))}


def generate(*arguments):
    command = [sys.executable, "-m", "tools.everyday", *map(str, arguments)]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)


def test_the_seed_decides_the_stories_in_any_process(train, tmp_path):
    assert generate("--stories", 200, "--seed", 1, "-o", tmp_path / "out.txt").returncode == 0
    assert (tmp_path / "out.txt").read_text() == "".join(map(numbered, train[:200]))
    assert list(stories(5, seed=2)) != train[:5]


def test_an_unwritable_output_gets_one_line(tmp_path):
    result = generate("-o", tmp_path / "missing" / "out.txt")
    assert result.returncode == 1
    assert re.fullmatch(r"cannot write .*out\.txt: .+\n", result.stderr)


def test_an_unknown_split_is_refused():
    with pytest.raises(ValueError, match="held-out"):
        next(stories(1, split="test"))


def test_stories_are_numbered_as_in_babi():
    story = [Line("Ann ran home."), Line("Where is Ann?", "home", (1,))]
    assert numbered(story) == "1 Ann ran home.\n2 Where is Ann?\thome\t1\n"


def test_answers_are_short_names_from_earlier_sentences(train):
    for story in train:
        for index, line in enumerate(story):
            if line.answer and line.answer not in FIXED_ANSWERS:
                told = " ".join(earlier.text for earlier in story[:index] if not earlier.answer)
                for name in line.answer.split(","):
                    assert re.search(rf"\b{re.escape(name)}\b", told), numbered(story)
                    assert len(name.split()) <= 3
                    assert name.split()[0] not in ("the", "a", "an", "some", "in", "on", "at")


def test_support_points_back_at_sentences(train):
    for story in train:
        assert story[-1].answer
        for number, line in enumerate(story, 1):
            assert bool(line.support) == bool(line.answer) == line.text.endswith("?")
            assert all(0 < fact < number and not story[fact - 1].answer for fact in line.support)


def test_no_notation_leaks_into_the_text(train):
    for story in train:
        for line in story:
            assert re.fullmatch(r"[A-Z][\w',;.-]*( \w[\w',;.-]*)*[.!?]", line.text)


def test_yes_and_no_are_about_as_common(train):
    counts = Counter(line.answer for story in train for line in story)
    assert 0.6 < counts["yes"] / counts["no"] < 1.6


def test_held_out_verbs_are_in_the_held_out_split_alone(train):
    forms = {form for verb in held_out("verbs") for form in conjugate(verb)}
    assert len(held_out("verbs")) >= 30
    assert not forms & words(train)
    assert len(forms & words(stories(200, split="held-out"))) >= 30


def test_training_has_no_held_out_pattern():
    def count(split):
        return sum(phrase.held_out for listed in phrases(split).values() for phrase in listed.items)

    assert len(held_out("patterns")) >= 30
    assert count("train") == 0
    assert count("all") == count("held-out") >= len(held_out("patterns")) + len(held_out("verbs"))


def test_every_list_that_a_phrase_names_exists():
    lists = phrases("all")
    tokens = [token for listed in lists.values() for phrase in listed.items for token in phrase.tokens]
    assert {token.text for token in tokens if "<" in token.mark} <= set(lists)


def test_no_listed_name_has_over_three_words():
    for kind in ("person", "place", "spot", "thing"):
        names = [name for stock in data("names")[kind] for text in stock["names"].values() for name in entries(text)]
        assert max(len(name.split()) for name in names) <= 3


@pytest.mark.parametrize(
    "forms",
    [
        "go goes went gone going",
        "drop drops dropped dropped dropping",
        "carry carries carried carried carrying",
        "lie lies lay lain lying",
        "place places placed placed placing",
    ],
)
def test_verbs_are_conjugated(forms):
    assert list(conjugate(forms.split()[0])) == forms.split()


def test_a_carried_thing_moves_and_a_dropped_thing_stays():
    world = play(("take", ANN, group([KEY, CUP])), ("arrive", ANN, SHED), ("drop", ANN, CUP), ("arrive", ANN, YARD))
    assert world.where(KEY) == (YARD, (1, 4))
    assert world.where(CUP) == (SHED, (3, 2))
    assert answers(world, Examiner.carrying, ANN) == {"key", "yes"}
    assert answers(world, Examiner.before, ANN) == {"shed"}


def test_a_gift_follows_its_receiver():
    world = play(("take", ANN, KEY), ("give", ANN, KEY, TOM), ("arrive", TOM, SHED), ("arrive", ANN, YARD))
    assert answers(world, Examiner.where, KEY) == {"shed"}
    assert answers(world, Examiner.who_has, KEY) == {"Tom"}
    assert answers(world, Examiner.how_many, ANN) == {"none"}


@pytest.mark.parametrize(
    ("steps", "rule", "topic"),
    [
        ([("arrive", ANN, SHED), ("give", ANN, KEY, TOM)], Examiner.where, TOM),
        ([("arrive", ANN, SHED), ("leave", ANN, SHED)], Examiner.where, ANN),
        ([("drop", ANN, KEY, POCKET), ("arrive", ANN, SHED)], Examiner.where, KEY),
        ([("drop", ANN, KEY, POCKET)], Examiner.carrying, ANN),
    ],
)
def test_what_readers_would_differ_on_is_not_asked(steps, rule, topic):
    assert not answers(play(*steps), rule, topic)


def test_lists_are_in_order_of_joining_and_asked_only_while_that_is_plain():
    steps = [("take", ANN, KEY), ("take", ANN, CUP)]
    assert answers(play(*steps), Examiner.carrying, ANN) - {"yes"} == {"key,cup"}
    assert not answers(play(*steps, ("drop", ANN, KEY), ("take", ANN, KEY)), Examiner.carrying, ANN) - {"yes"}


@pytest.mark.parametrize(
    ("between", "expected"), [([], {"Ann", "she"}), ([TOM], {"Ann", "she"}), ([SUE], {"Ann"}), ([TOM] * 5, {"Ann"})]
)
def test_a_pronoun_needs_a_near_antecedent_with_no_rival(between, expected):
    said = set()
    for seed in range(60):
        referrer = Referrer(Random(seed), World())
        for person in (ANN, *between, ANN):
            referrer.begin_sentence(in_order=True)
            last = referrer.refer(person, "subject")
        said.add(last)
    assert said == expected


def test_a_sentence_names_all_its_roles():
    for seed in range(200):
        narrator = Narrator(Random(seed), phrases("all"), World())
        sentence = narrator.tell("single", [Event("carry", {"who": ANN, "thing": KEY, "place": SHED})])
        assert all(name in sentence for name in ("Ann", "key", "shed"))
        assert narrator.referrer.names_in_sentence() == 3
