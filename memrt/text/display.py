"""Showing text that came from a file, so that it cannot drive the terminal."""

import unicodedata

_BIDI_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
_QUOTED_CHARACTERS = 60


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out as escapes."""
    return text if text.isprintable() else "".join(map(_shown, text))


def _shown(character: str) -> str:
    if character in _BIDI_CONTROLS or unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp"):
        return character.encode("unicode_escape").decode()
    return character


def quoted(text: str) -> str:
    """The start of `text` in quotation marks, for a message."""
    more = "..." if len(text) > _QUOTED_CHARACTERS else ""
    return f'"{printable(text[:_QUOTED_CHARACTERS])}{more}"'


def counted(count: int, noun: str) -> str:
    """For instance "1 sentence" or "2,000 sentences"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def warn(message: str) -> None:
    """Sends a warning to the `memrt` logger, which prints to standard error unless the host has set it up."""
    import logging  # slow to import, and most runs have nothing to say

    logging.getLogger("memrt").warning("%s", printable(message))
