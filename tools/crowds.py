"""Long stories with a large cast, woven from short ones of bAbI that are each given names of their own."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from random import Random

from memrt.text import Question
from memrt.text.tokens import words
from tools.everyday.wording import data, entries

_PRONOUN = re.compile(r"\bs?he\b")
_NAME = re.compile(
    r"(?P<person>\b(?!Where|Then|After|Following)[A-Z]\w+)|(?<=to the )(?P<place>\w+)|(?<=the )(?P<thing>\w+)"
)
_WOMEN = tuple(f"{name} " for group in data("names")["person"] for name in entries(group["names"].get("she", "")))
_LONGEST_THREAD, _MOST_THREADS = 12, 20


def _stock(known: Collection[str]) -> dict[str, list[str]]:
    """Each kind's names that fit where bAbI's stand, and are made of known words. None is of two kinds."""
    kinds = {
        name: kind
        for kind in ("person", "place", "thing")
        for group in data("names")[kind]
        if ("proper" in (tags := group.get("tags", ()))) == (kind == "person") and "adverb" not in tags
        for names in group["names"].values()
        for name in entries(names)
        if all(word in known for word in words(name))
    }
    return {kind: [name for name in kinds if kinds[name] == kind] for kind in ("person", "place", "thing")}


def _renamed(question: Question, fresh: dict[str, list[str]]) -> Question:
    new: dict[str, str] = {}

    def rename(match: re.Match[str]) -> str:
        if match[0] not in new:
            new[match[0]] = fresh[str(match.lastgroup)].pop()
        return new[match[0]]

    story = [_NAME.sub(rename, sentence) for sentence in question.story[: question.seen]]
    for at in range(1, len(story)):
        story[at] = _PRONOUN.sub("she" if story[at - 1].startswith(_WOMEN) else "he", story[at])
    return question._replace(story=story, text=_NAME.sub(rename, question.text), answer=new[str(question.answer)])


def crowds(questions: Sequence[Question], known: Collection[str], count: int, rng: Random) -> Iterator[str]:
    """Numbered stories. `questions` ask where someone or something is, and each one's story becomes a thread."""
    stock, short = _stock(known), [question for question in questions if question.seen <= _LONGEST_THREAD]
    for _ in range(count):
        fresh = {kind: rng.sample(names, len(names)) for kind, names in stock.items()}
        threads = [_renamed(question, fresh) for question in rng.sample(short, rng.randint(3, _MOST_THREADS))]
        turns = [at for at, thread in enumerate(threads) for line in thread.story if not _PRONOUN.search(line)]
        rng.shuffle(turns)
        lines: list[str] = []
        numbers: list[list[int]] = [[] for _ in threads]  # of each thread's sentences
        for at in turns:
            first, *rest = threads[at].story[len(numbers[at]) :]
            for line in (first, *takewhile(_PRONOUN.search, rest)):  # a pronoun stays next to whom it means
                lines.append(line)
                numbers[at].append(len(lines))
        for thread, own in zip(threads, numbers, strict=True):
            lines.append(f"{thread.text}\t{thread.answer}\t{' '.join(str(own[index]) for index in thread.support)}")
        yield "".join(f"{number} {line}\n" for number, line in enumerate(lines, 1))
