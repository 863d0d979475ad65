"""Where sentences end within one line, and which of them are questions."""

import re
from collections.abc import Iterator

from memrt import limits

FULL_STOPS = ".。．｡।॥۔։።။។"
QUESTION_MARKS = "?？﹖؟፧\u037e⁇⁈⁉‽"
STOPS = FULL_STOPS + QUESTION_MARKS + "!！‼…"
CLOSERS = "\"'”’“‘»«›‹)]）」』】》*_`"  # German closes a quotation with the marks that open an English one
OPENERS = "\"'“‘„‚«»‹›([（「『【《*_`¿¡"
INVISIBLE = "\u200b\u200e\u200f\u2060\u061c"

# These stand before what they belong to, so they never end a sentence.
TITLES = frozenset("mr mrs ms mx dr prof rev fr capt sgt lt mt mme mlle sra dra hr vs cf e.g i.e z.b".split())  # noqa: SIM905
# These end a sentence only if a capital follows.
SHORT_FORMS = frozenset(
    "etc st jr sr inc ltd co corp dept ave rd blvd apt rm bldg no nr approx fig vol ft oz lb lbs min hrs "  # noqa: SIM905
    "jan feb aug sep sept oct nov dec".split()
)

_STOP = re.compile(rf"[{STOPS};]+(?:[{re.escape(CLOSERS)}{INVISIBLE}]|\s»(?!\w))*")
_NOT_SPACE = re.compile(r"\S")
_REPORTED = re.compile(r"\w[,，] ?[\"“„«「‘'] ?[\w¿]")  # Ann said, "Why?"
_CONTEXT = 80  # characters looked at on either side of a stop, which keeps splitting linear


def split_line(line: str) -> Iterator[str]:
    """Yields the sentences of a stripped line. The last may be unfinished; past the limit, it is all the rest."""
    start = searched = 0
    while stop := _STOP.search(line, searched, start + limits.SENTENCE_BYTES + _CONTEXT):
        mark = stop.group()
        end = searched = stop.end()
        if not mark.isascii() and not line[end : end + 1].isspace() and end < len(line):
            end -= len(mark) - len(mark.rstrip("“‘\"'") if mark.count("“") else mark)  # it opens the next sentence
        before = line[max(start, stop.start() - _CONTEXT) : stop.start()]
        if _ends_sentence(before, mark, line[end : end + _CONTEXT]):
            yield line[start:end].strip()
            following = _NOT_SPACE.search(line, end)
            start = following.start() if following else len(line)
            searched = max(searched, start)
    if rest := line[start:].strip():
        yield rest


def _ends_sentence(before: str, mark: str, after: str) -> bool:
    """Whether `mark`, a run of stops and closing marks, ends the sentence `before` it."""
    if not before.strip(OPENERS + " "):
        return False
    if mark[0] == ";":
        return _is_greek(before[-1])
    following = after.lstrip().lstrip(OPENERS)
    if not following:
        return True
    stops = mark.rstrip(CLOSERS + INVISIBLE + " ")
    if stops[0] == "．" and before[-1].isdigit() and after[0].isdigit():
        return False
    if stops[0] not in ".?!…":
        return True
    if not after[0].isspace():  # "garden.John" lacks a space, but "3.5", "notes.txt" and "U.S" are words
        uncased = after[0].isalpha() and not after[0].islower() and not after[0].isupper()
        if not (uncased or (after[:2].istitle() and after[1:2].isalpha())):
            return False
    if following[0].islower() and (mark != stops or stops.endswith(("..", "…"))):  # "Stop!" she said
        return stops == "."
    return mark != "." or not _is_abbreviation(before.split() or [""], following)


def _is_abbreviation(words: list[str], following: str) -> bool:
    """Whether the full stop after `words` belongs to the last of them."""
    word = words[-1].lstrip(OPENERS)
    folded = word.lower()
    if folded in TITLES:
        return not (len(words) > 1 and words[-2].isdigit() and word.islower())  # but "5 ms" is a unit
    if word == "I" and len(words) > 1 and words[-2].islower():  # "So did I."
        return False
    if len(word) == 1 and word.isupper():
        # An initial, unless both sides can stand alone: "Ann went to gate B. Bob went home."
        ahead = following.split()
        return len(words) <= 3 or (len(words[-2]) == 2 and words[-2][1] == ".") or ahead[0][-1] in STOPS
    if folded == "st" and not (len(words) > 2 and words[-2][0].isupper()):  # "St. Paul", unlike "Baker St."
        return True
    if folded == "no":
        return following[0].isdigit()
    dotted = "." in word and all(part.isalpha() and len(part) <= 2 for part in word.split("."))  # "p.m", "Ph.D"
    if dotted and word.isupper() and len(words) <= 3:  # "J.R. Smith"
        return True
    return (dotted or folded in SHORT_FORMS) and not following[0].isupper()


def _is_greek(character: str) -> bool:
    """Greek writes its question mark as a semicolon."""
    return "\u0386" <= character <= "\u03ce"


def _bare(sentence: str) -> str:
    return sentence.rstrip(CLOSERS + INVISIBLE + " ")


def is_question(sentence: str) -> bool:
    """Whether the sentence ends in a question mark, in any script, and does not just report someone's question."""
    bare = _bare(sentence)
    if len(bare) < len(sentence) and _REPORTED.search(sentence):
        return False
    bare = bare.rstrip("!！.")
    if bare.endswith(";"):
        return _is_greek(bare[-2:-1])
    return bare.endswith(tuple(QUESTION_MARKS)) or "՞" in bare  # Armenian marks the word asked about


def is_finished(sentence: str) -> bool:
    """Whether the sentence ends in a stop of its own, and so cannot go on in the next line."""
    if sentence.endswith(".") and sentence[:-1].rpartition(" ")[2].lower() in TITLES:
        return False
    return _bare(sentence).endswith(tuple(STOPS)) or is_question(sentence)


def has_full_stop(sentence: str) -> bool:
    return _bare(sentence).endswith(tuple(FULL_STOPS))
