import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import memrt
from memrt import limits
from memrt.errors import InputError, InputTypeError, LimitError

STORY = ["Mary went to the kitchen.", "John went to the office.", "Mary moved to the garden."]


@pytest.mark.parametrize("name", ["memn2n", "memnn", "bundled"])
@pytest.mark.parametrize("backend", ["native", "onnxruntime"])
def test_the_answer_comes_with_the_sentence_behind_it(exported, name, backend):
    answer = memrt.load(exported(name), backend).ask(STORY, "Where is Mary?")
    assert (answer.text, answer.unknown_words, answer.dropped_sentences) == ("garden", [], 0)
    assert (2, STORY[2]) in [hop[0][:2] for hop in answer.evidence if hop]


def test_a_story_may_be_text_or_any_sequence(model):
    expected = model.ask(STORY, "Where is John?")
    assert [model.ask(story, "Where is John?") for story in (" ".join(STORY), tuple(STORY), iter(STORY))] == [
        expected
    ] * 3


@pytest.mark.parametrize("story", [[], "", ["", " ... "]])
def test_an_empty_story_abstains(model, story):
    answer = model.ask(story, "Where is Mary?")
    assert (answer.text, answer.evidence) == (None, [[]] * model.hops)


def test_sentences_with_no_words_keep_their_indices_and_take_no_slot(tiny):
    answer = memrt.load(tiny).ask([*STORY, *["..."] * 80], "Where is Mary?")
    assert (answer.text, answer.dropped_sentences) == ("garden", 0)


def test_unknown_words_are_listed_once_in_order(tiny):
    answer = memrt.load(tiny).ask(["Mary RAN to the Éden.", "John ran to the office."], "Where is Mary now?")
    assert answer.unknown_words == ["ran", "éden", "now"]


def test_sentences_past_the_capacity_are_counted_and_have_no_effect(tiny, teller):
    model, story = memrt.load(tiny), ["Xyzzy went home."] * 30 + [teller.move() for _ in range(50)]
    long, short = model.ask(story, "Where is Mary?"), model.ask(story[30:], "Where is Mary?")
    assert (long.dropped_sentences, long.probability, long.unknown_words) == (30, short.probability, [])
    assert long.evidence[0][0].index == short.evidence[0][0].index + 30


def test_alternatives_are_distinct_and_in_order(model, teller):
    for _ in range(20):
        answer = model.ask(teller.story(12), teller.question(), top=64)
        texts, shares = zip(*answer.alternatives, strict=True)
        assert (texts[0], shares[0]) == (answer.text, answer.probability)
        assert len(set(texts)) == len(texts) > 1
        assert list(shares) == sorted(shares, reverse=True)
        assert sum(shares) <= 1.001


def test_a_batch_answers_as_single_calls_do(model, teller):
    story = teller.story(130)
    pairs = [(story[:length], teller.question()) for length in (0, 3, 3, 60, 64, 65, 130, 2)]
    pairs += [(teller.story(length), teller.question()) for length in range(20)]
    for many, pair in zip(model.ask_many(pairs), pairs, strict=True):
        one = model.ask(*pair)
        assert (many.text, many.dropped_sentences) == (one.text, one.dropped_sentences)
        assert many.probability == pytest.approx(one.probability, abs=1e-5)


def test_a_story_that_changes_within_a_batch_is_read_again(tiny):
    story = list(STORY)

    def pairs():
        yield story, "Where is Mary?"
        story[2] = "Mary moved to the hallway."
        yield story, "Where is Mary?"

    first, second = memrt.load(tiny).ask_many(pairs())
    assert (first.text, second.text) == ("garden", "hallway")
    assert STORY[2] in [item.sentence for item in first.evidence[0]]


@pytest.mark.parametrize(
    ("story", "question", "options", "error"),
    [
        (None, "Where?", {}, InputTypeError),
        (b"bytes", "Where?", {}, InputTypeError),
        ([1], "Where?", {}, InputTypeError),
        (STORY, None, {}, InputTypeError),
        (STORY, " ?", {}, InputError),
        (STORY, "Where?", {"top": 0}, InputError),
        (STORY, "Where?", {"evidence": "all"}, InputTypeError),
        (["a " * (limits.SENTENCE_WORDS + 1)], "Where?", {}, LimitError),
        (STORY, "é" * limits.SENTENCE_BYTES, {}, LimitError),
    ],
)
@pytest.mark.parametrize("backend", ["native", "onnxruntime"])
def test_bad_input_is_refused(tiny, backend, story, question, options, error):
    model = memrt.load(tiny, backend)
    with pytest.raises(error):
        model.ask(story, question, **options)
    assert model.ask(STORY, "Where is John?").text == "office"


def test_a_story_past_the_limit_is_refused(model):
    with pytest.raises(LimitError):
        model.ask(["Mary went home."] * (limits.STORY_SENTENCES + 1), "Where is Mary?")


def test_the_longest_sentences_are_read(model, same):
    story = [" ".join(["Mary went to the garden"] * 204), *STORY, "x " * limits.SENTENCE_WORDS]
    reference = memrt.load(model.info()["file"], "onnxruntime")
    same(model.ask(story, story[0]), reference.ask(story, story[0]), tolerance=2e-3)


def test_eight_threads_give_the_serial_answers(model, teller):
    pairs = [(teller.story(teller.randint(1, 150)), teller.question()) for _ in range(200)]
    serial = [model.ask(*pair) for pair in pairs]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: [model.ask(*pair) for pair in pairs], range(8))) == [serial] * 8
    assert memrt.load(model.info()["file"], threads=3).ask_many(pairs) == serial


@pytest.mark.parametrize("backend", ["native", "onnxruntime"])
def test_a_model_survives_pickling_and_forking(tiny, backend):
    model = memrt.load(tiny, backend)
    expected = model.ask(STORY, "Where is John?", top=3)
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.backend, copy.ask(STORY, "Where is John?", top=3)) == (backend, expected)
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    child = context.Process(target=lambda: results.put(model.ask(STORY, "Where is John?", top=3)))
    child.start()
    child.join()
    assert (child.exitcode, results.get()) == (0, expected)


def test_answering_is_a_quiet_guest():
    script = """
import os, sys, threading
environment = dict(os.environ)
import memrt
memrt.load().ask("Mary went to the garden.", "Where is Mary?")
assert not {"numpy", "onnx", "onnxruntime", "torch"} & set(sys.modules)
assert threading.active_count() == 1 and os.environ == environment
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
