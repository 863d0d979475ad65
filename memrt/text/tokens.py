"""Words as every model sees them. The tokenizer itself is kernels/tokenizer.c."""

from memrt._native import normalise, tokenize

__all__ = ["normalise", "tokenize", "words"]

PADDING, UNKNOWN, FIRST_WORD = range(3)  # word ids
CAPITAL, PAUSE, JOINED, SHAPES = 1, 2, 4, 6  # a word's shape: see kernels/tokenizer.h


def words(text: str) -> list[str]:
    """The folded words of one sentence."""
    return tokenize(text)[0]
