"""Words as every model sees them. The tokenizer itself is kernels/tokenizer.c."""

import re
import unicodedata

from memrt import _native

PADDING, UNKNOWN, FIRST_WORD = range(3)  # word ids
CAPITAL, PAUSE, JOINED, SHAPES = 1, 2, 4, 6  # a word's shape: see kernels/tokenizer.h


def normalise(text: str) -> str:
    """NFKC and case folding for all but ASCII, which the tokenizer folds itself after noting the capitals."""
    if text.isascii():
        return text
    folded = re.sub(r"[^\x00-\x7f]+", lambda run: run[0].casefold(), unicodedata.normalize("NFKC", text))
    return unicodedata.normalize("NFKC", folded)


def tokenize(text: str) -> tuple[list[str], bytes]:
    """The folded words of one sentence, and the shape of each."""
    return _native.split(normalise(text).encode(errors="replace"))


def words(text: str) -> list[str]:
    """The folded words of one sentence."""
    return tokenize(text)[0]
