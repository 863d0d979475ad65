import pytest
import torch

import memrt
from memrt.errors import InputError, MissingFileError
from memrt.exporting.reference import Reference
from memrt.training import run
from memrt.training.recipe import Recipe

QUICK = {
    "memn2n": {"epochs": 8, "linear_start": 1},
    "memnn": {"steps": 250, "dim": 8},
    "openmem": {"steps": 12, "hops": 1, "dim": 16, "hidden": 8},
}


def same_weights(one, other):
    return all(map(torch.equal, one.state_dict().values(), other.state_dict().values()))


@pytest.mark.parametrize("name", ["memn2n", "memnn", "openmem"])
def test_a_model_learns_where_people_are(exported, teller, name):
    stories = [[teller.move() for _ in range(5)] for _ in range(200)]
    answers = memrt.load(exported(name)).ask_many([(story, f"Where is {story[2].split()[0]}?") for story in stories])
    places = [[s.split()[-1][:-1] for s in story if s.split()[0] == story[2].split()[0]][-1] for story in stories]
    assert sum(answer.text == place for answer, place in zip(answers, places, strict=True)) >= 180


@pytest.mark.parametrize("arch", QUICK)
def test_an_interrupted_run_resumes_to_the_model_of_its_seed(corpus, tmp_path, monkeypatch, arch):
    if arch == "openmem":
        monkeypatch.setattr(Recipe, "round_steps", 5)
    options = {"arch": arch, "seed": 3, "quiet": True, **QUICK[arch]}
    unbroken, step = memrt.train(corpus, **options), Recipe.step

    def interrupted(recipe, rng):
        if recipe.progress.step > recipe.round_steps:
            raise KeyboardInterrupt
        step(recipe, rng)

    (output := tmp_path / "model.pt").write_text("earlier")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(run, "SAVE_SECONDS", 0)
        patch.setattr(Recipe, "step", interrupted)
        memrt.train(corpus, output=output, **options)
    assert output.read_text() == "earlier"
    with pytest.raises(InputError, match="other files or options"):
        memrt.train(corpus, output=output, resume=True, **options | {"seed": 4})
    assert same_weights(memrt.train(corpus, output=output, resume=True, **options), unbroken)
    assert same_weights(memrt.training.load(output), unbroken)
    assert "weights" in torch.load(output, weights_only=True)
    assert list(tmp_path.iterdir()) == [output]


def test_another_seed_gives_another_model_and_torch_is_left_as_it_was(corpus):
    state = torch.get_rng_state(), torch.get_num_threads()
    assert not same_weights(*(memrt.train(corpus, "memn2n", seed=seed, epochs=1, quiet=True) for seed in (0, 1)))
    assert torch.equal(torch.get_rng_state(), state[0]) and torch.get_num_threads() == state[1]


def test_answers_may_be_phrases_lists_or_abstentions(tmp_path):
    records = [
        ("Ann is out.", '"not at home"'),
        ("Ann shops.", '"apple,milk"'),
        ("Bob is out.", "null"),
    ]
    lines = [f'{{"story": "{s} Day {n}.", "question": "Ann?", "answer": {a}}}\n' for n in range(40) for s, a in records]
    (tmp_path / "stories.jsonl").write_text("".join(lines))
    reference = Reference(
        memrt.train(tmp_path / "stories.jsonl", "memn2n", epochs=200, linear_start=0, rate=0.03, quiet=True)
    )
    for (story, _), answer in zip(records, ["not at home", "apple,milk", None], strict=True):
        assert reference.probability(reference.read([story, "Day 1."], "Ann?"), answer) > 0.5


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("Mary went home.\nWhere is Mary?\thome\n---\n" * 20, {"arch": "memnn"}, "supporting"),
        ("Mary went home.\nWhere is Mary?\n", {}, "answer"),
        ("Mary went home.\nWhere is Mary?\thome\n", {"arch": "memnn", "hops": 2}, "no option 'hops'"),
        ("Mary went home.\nWhere is Mary?\thome\n", {"device": "abacus"}, "device"),
        ("Mary went home.\nWhere is Mary?\thome\n", {"resume": True}, "no interrupted run"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, text, options, cause):
    (tmp_path / "story.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        memrt.train(tmp_path / "story.txt", quiet=True, **options)


def test_a_bad_output_path_is_reported_before_training(corpus, tmp_path, monkeypatch):
    monkeypatch.delattr(Recipe, "step")
    with pytest.raises(MissingFileError):
        memrt.train(corpus, output=tmp_path / "absent" / "model.pt")
    with pytest.raises(InputError, match="also an input"):
        memrt.train(corpus, output=corpus)
