"""Load the wording in `data/`, weight it, and split it into what training sees and what is held out.

A list of phrases is a string of entries set off by `|` or line ends, commonest first. In an entry,

    <list>       is an entry of another list, and `?<list>` is one now and then;
    *verb        is inflected for the subject, or as `*verb:role` for that role (a verb list's first words are too);
    ^particle    stands before or after the next role ("picked up the cup", "picked it up");
    {role:form}  names one of the event's people, places or things (the forms are in `reference.py`).

An entry that starts with `N:` is N times as common as its rank would make it.
"""

import re
import tomllib
import zlib
from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any, Generic, NamedTuple, TypeVar

SPLITS = ("train", "held-out", "all")
COMMONEST = 4  # so many entries at the head of each list are never held out
HELD_OUT_PERCENT = {"verbs": 14, "patterns": 12}  # of those that may be, which is about 8% of all
STEEPNESS = {"verbs": 0.85, "patterns": 0.9, "fillers": 0.4, "questions": 0.9}  # weight falls as this power of rank

T = TypeVar("T")


class Weighted(Generic[T]):
    def __init__(self, pairs: Iterable[tuple[T, float]]) -> None:
        listed = list(pairs)
        self.items = [item for item, _ in listed]
        self._bounds = list(accumulate(weight for _, weight in listed))

    def draw(self, rng: Random) -> T:
        return self.items[bisect(self._bounds, rng.random() * self._bounds[-1])]


def pick(rng: Random, items: Sequence[T]) -> T:
    return items[int(rng.random() * len(items))]


class Token(NamedTuple):
    mark: str  # empty for plain words
    text: str
    form: str


class Phrase(NamedTuple):
    tokens: tuple[Token, ...]
    roles: tuple[Token, ...]
    held_out: bool


class Verb(NamedTuple):
    base: str
    present: str
    past: str
    perfect: str
    ing: str


@cache
def data(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text(encoding="utf-8"))


def entries(text: str) -> list[str]:
    return [entry.strip() for entry in re.split(r"[|\n]", text) if entry.strip()]


@cache
def conjugate(verb: str) -> Verb:
    grammar = data("grammar")
    consonant_y = re.search(r"[^aeiou]y$", verb)
    present = verb[:-1] + "ies" if consonant_y else verb + ("es" if re.search(r"(s|sh|ch|x|z|o)$", verb) else "s")
    doubles = re.fullmatch(r"(qu|[^aeiou])*[aeiou][^aeiouwxy]", verb) or verb in entries(grammar["doubling"])
    stem = verb + verb[-1] if doubles else verb.removesuffix("e")
    past = verb[:-1] + "ied" if consonant_y else stem + "ed"
    ing = verb[:-2] + "ying" if verb.endswith("ie") else (verb if verb.endswith(("ee", "oe", "be")) else stem) + "ing"
    irregular = {base: forms for base, *forms in map(str.split, entries(grammar["irregular"]))}
    forms = irregular.get(verb, [past])
    return Verb(verb, {"be": "is", "have": "has"}.get(verb, present), forms[0], forms[-1], ing)


def _listed(section: str) -> dict[str, list[tuple[str, float]]]:
    lists: dict[str, list[tuple[str, float]]] = {}
    for name, text in data(section).items():
        lists[name] = []
        for rank, entry in enumerate(entries(text), 1):
            boost, phrase = entry.split(":", 1) if re.match(r"[\d.]+:", entry) else ("1", entry)
            lists[name].append((phrase.strip(), float(boost) / rank ** STEEPNESS[section]))
    return lists


def _key(section: str, phrase: str) -> str:
    """What is held out as a whole: a pattern, or a verb in all its uses."""
    return phrase.split()[0] if section == "verbs" else phrase


@cache
def held_out(section: str) -> frozenset[str]:
    """The verbs or patterns that training never has. A verb with any form in the other wording stays in."""
    if section not in HELD_OUT_PERCENT:
        return frozenset()
    lists = [[_key(section, phrase) for phrase, _ in listed] for listed in _listed(section).values()]
    keys = {key for listed in lists for key in listed} - {key for listed in lists for key in listed[:COMMONEST]}
    keys = {key for key in keys if zlib.crc32(key.encode()) % 100 < HELD_OUT_PERCENT[section]}
    if section == "verbs":
        texts = [repr(data(name)).replace("\\n", " ") for name in ("patterns", "fillers", "questions", "names")]
        texts += [phrase.partition(" ")[2] for listed in _listed(section).values() for phrase, _ in listed]
        elsewhere = set(re.findall(r"[a-z]+", " ".join(texts).lower()))
        keys = {key for key in keys if elsewhere.isdisjoint(conjugate(key))}
    return frozenset(keys)


def _parse(text: str, is_held_out: bool) -> Phrase:
    tokens = []
    for mark, name, form, plain in re.findall(r"(\?<|[<{*^])([\w-]+)(?::(\w+))?[>}]?|([^<{*^?]+)", text):
        if mark or plain.strip():
            tokens.append(Token(mark, name or plain.strip(), form))
    return Phrase(tuple(tokens), tuple(token for token in tokens if token.mark == "{"), is_held_out)


@cache
def phrases(split: str) -> dict[str, Weighted[Phrase]]:
    """Every list of phrases by name. In the held-out split, held-out entries weigh as much as the others together."""
    lists = {}
    for section in ("verbs", "patterns", "fillers", "questions"):
        for name, listed in _listed(section).items():
            marked = [(text, weight, _key(section, text) in held_out(section)) for text, weight in listed]
            if split == "train":
                marked = [entry for entry in marked if not entry[2]]
            elif split == "held-out":
                share = sum(weight for _, weight, _ in marked) / max(1, sum(held for _, _, held in marked))
                marked = [(text, share if held else weight, held) for text, weight, held in marked]
            prefix = "*" if section == "verbs" else ""
            lists[name] = Weighted((_parse(prefix + text, held), weight) for text, weight, held in marked)
    return lists
