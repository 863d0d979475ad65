import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import memrt
from memrt import limits
from memrt.errors import InputError, LimitError, UnknownKeyError


@pytest.mark.parametrize("capacity", [None, 1, 5, 64, 150])
def test_any_mix_of_changes_answers_as_a_fresh_call_does(model, teller, same, capacity):
    memory, held = model.memory(capacity), {}
    for _ in range(120):
        match teller.choice(["add", "add", "extend", "forget", "thin out"]):
            case "add":
                sentence = teller.sentence()
                held[memory.add(sentence)] = sentence
            case "extend":
                story = teller.story(teller.choice([0, 3, 70]))
                held |= zip(memory.extend(story), story, strict=True)
            case action:
                for key in teller.sample(list(held), min(len(held), 1) if action == "forget" else len(held) // 4):
                    memory.forget(key)
                    del held[key]
        held = dict(list(held.items())[-(capacity or len(held)) :])
        assert (memory.items(), len(memory)) == (list(held.items()), len(held))
        question = teller.question()
        same(model.ask(list(held.values()), question), memory.ask(question), keys=list(held))


@pytest.mark.parametrize("backend", ["native", "onnxruntime"])
def test_a_pronoun_follows_what_is_left(backend):
    memory = memrt.load(backend=backend).memory()
    _, second, _ = memory.extend(
        ["Mary went to the office.", "Sandra went to the garden.", "Then she went to the kitchen."]
    )
    assert memory.ask("Where is Mary?").text == "office"
    memory.forget(second)
    assert memory.ask("Where is Mary?").text == "kitchen"


def test_keys_are_never_used_again(model):
    memory = model.memory(2)
    assert [memory.add(f"Fact {number}.") for number in range(3)] == [0, 1, 2]
    assert memory.ask("Where is Mary?").dropped_sentences == 1
    for key in (0, 3, -1, 1 << 70):
        with pytest.raises(UnknownKeyError):
            memory.forget(key)
    memory.clear()
    assert (len(memory), memory.add("Another.")) == (0, 3)


def test_a_refused_change_changes_nothing(model):
    memory = model.memory(2)
    memory.add("Mary went to the garden.")
    with pytest.raises(LimitError):
        memory.extend(["One.", "Two.", "a " * (limits.SENTENCE_WORDS + 1)])
    with pytest.raises(InputError, match="no words"):
        memory.add("...")
    assert (memory.items(), memory.next_key) == ([(0, "Mary went to the garden.")], 1)


@pytest.mark.parametrize("capacity", [0, -1, 1.5, limits.STORY_SENTENCES + 1])
def test_a_bad_capacity_is_refused(tiny, capacity):
    with pytest.raises(InputError):
        memrt.load(tiny).memory(capacity)


def test_threads_that_share_a_memory_do_not_corrupt_it(model, teller, same):
    memory, stories = model.memory(), [teller.story(100) for _ in range(8)]

    def work(story):
        kept = {}
        for number, sentence in enumerate(story):
            kept[key := memory.add(sentence)] = sentence
            memory.ask("Where is Mary?")
            if number % 3 == 0:
                memory.forget(key)
                del kept[key]
        return kept.items()

    with ThreadPoolExecutor(8) as pool:
        keys, sentences = zip(*sorted(item for items in pool.map(work, stories) for item in items), strict=True)
    assert memory.items() == list(zip(keys, sentences, strict=True))
    same(model.ask(sentences, "Where is Mary?"), memory.ask("Where is Mary?"), keys)


def test_a_memory_pickles(model, teller):
    memory = model.memory(10)
    memory.extend(teller.story(15))
    assert pickle.loads(pickle.dumps(memory)).contents() == memory.contents()
