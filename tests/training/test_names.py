import random

import numpy as np
import pytest
import torch

from memrt.training.corpus import Corpus
from memrt.training.disguise import retell
from memrt.training.names import Names

PEOPLE = ["Ann", "Bob", "Cy", "Dee", "Eve", "Fay", "Gus", "Hal"]
TRADES = ["baker", "smith", "tailor", "cook", "miller"]
PLACES = ["north tower", "south tower", "mill", "yard"]


def guild_corpus(folder, supports):
    """People of one trade live in one place, and no question or answer ever names a trade."""
    rng, lines = random.Random(0), []
    for _ in range(300):
        one, other = rng.sample(PEOPLE, 2)
        trade, place = rng.choice(TRADES), rng.choice(PLACES)
        facts = [f"{one} is a {trade}.", f"{one} lives in the {place}.", f"{other} is a {trade}."]
        order = rng.sample(range(3), 3)
        lines += [f"{number} {facts[at]}" for number, at in enumerate(order, 1)]
        support = " ".join(str(order.index(at) + 1) for at in (2, 0, 1)) if supports else ""
        lines.append(f"4 Where does {other} live?\t{place}\t{support}")
    (folder / "guilds.txt").write_text("\n".join(lines))
    return Corpus([folder / "guilds.txt"], [], 0)


def spelled(corpus, types):
    return {word for word, index in corpus.types.items() if index in types}


def test_names_are_found_in_the_data_alone(tmp_path):
    names = Names(corpus := guild_corpus(tmp_path, supports=False))
    assert spelled(corpus, np.flatnonzero(names.words)) == set(" ".join(PEOPLE + PLACES).lower().split())


@pytest.mark.parametrize(("supports", "expected"), [(False, set(TRADES)), (True, set())])
def test_words_that_tie_names_together_get_a_role_unless_supporting_facts_lead_there(tmp_path, supports, expected):
    names = Names(corpus := guild_corpus(tmp_path, supports))
    assert spelled(corpus, corpus.tokens[names.links]) == expected


@pytest.fixture
def retold(tmp_path):
    names = Names(corpus := guild_corpus(tmp_path, supports=False))
    sentences = np.unique(corpus.told)
    voices = np.arange(len(sentences)) % 3
    return retell(names, corpus.word_ids()[1], sentences, voices, voices < 0, np.random.default_rng(0))


def test_each_name_and_link_is_still_marked_after_retelling(retold):
    assert (retold.needed.sum((1, 2)) == 2).all()
    assert (retold.spans[retold.needed] > 0).all()


def test_two_roles_may_not_share_two_names(retold):
    retold.take(np.array([0]), torch.device("cpu"))
    first, second = np.flatnonzero(retold.needed[0])

    def loss(share):
        choice = torch.zeros(1, 2, retold.sizes[0] * retold.spans.shape[-1] + 2)
        choice[0, :, [first, second]] = torch.tensor([[share, 1 - share], [1 - share, share]])
        return float(retold.role_loss([choice]))

    assert loss(1.0) == pytest.approx(0, abs=1e-3)
    assert loss(0.65) > 0.7
