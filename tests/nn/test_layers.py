"""Layers against their definitions, written out slowly."""

import pytest
import torch

from memrt import nn


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_position_encoding_uses_the_true_length():
    layer, words = nn.PositionEncoding(9, 6), [4, 1, 7]
    expected = [
        sum(
            (1 + 4 * (k - 3.5) * (j - 2) / 18) * layer.table[word, k - 1] for j, word in enumerate(words, 1) if word > 1
        )
        for k in range(1, 7)
    ]
    torch.testing.assert_close(layer(torch.tensor([[*words, 0, 0]]))[0], torch.stack(expected))


def test_empty_slots_stay_in_the_timed_softmax_with_a_score_of_zero():
    layer = nn.TimedAttend(nn.normal(10, 4), nn.normal(10, 5))
    query, keys, values = torch.randn(1, 4), torch.randn(1, 6, 4), torch.randn(1, 6, 5)
    weights = torch.cat([(keys[0, :3] + layer.key_time[:3]) @ query[0], torch.zeros(7)]).softmax(0)[:3]
    out, attention = layer(query, keys, values, torch.tensor([3]))
    torch.testing.assert_close(attention[0, 0], torch.cat([weights, torch.zeros(3)]))
    torch.testing.assert_close(out[0], weights @ (values[0, :3] + layer.value_time[:3]))


@pytest.mark.parametrize("anchor", range(7))
def test_a_pick_is_one_pass_from_the_oldest_slot(anchor):
    query, time, keys = torch.randn(20, 4), torch.randn(20, 3) * 2, torch.randn(20, 9, 4)
    picked = nn.Pick()(query, time, keys, torch.full([20], 7), torch.eye(9)[anchor].expand(20, 1, 9))
    for row in range(20):
        holder = 6
        for challenger in reversed(range(6)):
            flags = torch.tensor([anchor > holder, anchor > challenger, True]).float()
            if query[row] @ (keys[row, holder] - keys[row, challenger]) + time[row] @ flags < 0:
                holder = challenger
        assert picked[row, 0].tolist() == torch.eye(9)[holder].tolist()


def test_recall_finds_the_newest_match_however_old():
    code = torch.randn(nn.CODE).sign() * nn.CODE**-0.5
    slots = torch.zeros(1, 5000, 1 + nn.CODE)
    slots[0, [3000, 3001, 4999], 1:] = code
    control = torch.tensor([[0, 10, -5, 20.0]])  # no meaning, the register's code, a bias against, and full recency
    *_, attention = nn.Recall(1, 1)(control, code[None], slots, torch.tensor([5000]))
    assert attention[0, 0, 3000] > 0.999
