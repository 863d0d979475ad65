import struct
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
    for word in ("northeasternmost", "tower_of_the_winds"):
        spelling = 0
        for a, b in struct.iter_unpack("<QQ", word.encode() + bytes(-len(word) % 16)):
            spelling = (spelling ^ a) * 0xBF58476D1CE4E5B9 & bits
            spelling = (spelling ^ spelling >> 32 ^ b) * 0x94D049BB133111EB & bits
            spelling ^= spelling >> 32
        name ^= spelling
        name = (name ^ name >> 30) * 0xBF58476D1CE4E5B9 & bits
        name = (name ^ name >> 27) * 0x94D049BB133111EB & bits
        name ^= name >> 31
    assert span_names("Northeasternmost  tower_of_the_winds.", 3)[0][1:] == [name >> 16, 0]


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=30))
def test_composition_and_added_space_change_no_word(text):
    assert words(unicodedata.normalize("NFD", text)) == words(f"\t {text} ") == words(text)


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.text("aZZq09_  ,-\t@[`{\x7f", max_size=64))
def test_short_ascii_is_read_as_any_other_text_is(text):
    assert (tokenize(text), span_names(text, 2)) == (tokenize(text + " " * 65), span_names(text + " " * 65, 2))
