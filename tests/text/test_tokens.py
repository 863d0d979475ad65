import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memrt._native import span_names
from memrt.text.tokens import CAPITAL, JOINED, PAUSE, tokenize, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mary, went to guard_07's HUT.", "mary went to guard_07 s hut"),
        ("Ｚｏë and Zoe\u0308 in der Straße", "zoë and zoë in der strasse"),
        ("soft\u00adhy\u200dphen\u00a0«МОСКВА»", "softhyphen москва"),
        ("玛丽去了A区。", "玛 丽 去 了 a 区"),
        ("メアリーは庭へ", "メアリー は 庭 へ"),
        ("मैरी बगीचे में है।", "मैरी बगीचे में है"),
        (" ?! ", ""),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split()


def test_shapes_note_capitals_and_punctuation():
    assert list(tokenize("Then, Ann's TV")[1]) == [CAPITAL, CAPITAL + PAUSE, JOINED, 0]


def test_a_name_follows_the_rules_in_the_manual():
    name, bits = 0, (1 << 64) - 1
    for word in ("north", "tower"):
        spelling = 0xCBF29CE484222325
        for byte in word.encode():
            spelling = (spelling ^ byte) * 0x100000001B3 & bits
        name ^= spelling
        name = (name ^ name >> 30) * 0xBF58476D1CE4E5B9 & bits
        name = (name ^ name >> 27) * 0x94D049BB133111EB & bits
        name ^= name >> 31
    assert span_names("North  tower.", 3)[0][1:] == [name >> 16, 0]


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=30))
def test_composition_and_added_space_change_no_word(text):
    assert words(unicodedata.normalize("NFD", text)) == words(f"\t {text} ") == words(text)
