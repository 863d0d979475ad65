"""Put a story together: who acts in each sentence, how many events it holds, and where the questions fall."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from . import odds
from .cast import draw_cast
from .narrator import Narrator
from .plot import Event, Plot, Roles, group
from .questions import Examiner
from .wording import SPLITS, Weighted, phrases, pick
from .world import Entity, Support, World

MAX_WORDS = 22
MAX_NAMES = 4  # in a sentence, pronouns included
LENGTHS = Weighted(
    [*zip(range(2, 15), (8, 15, 17, 15, 12, 9, 7, 4, 3, 2, 2, 1, 1), strict=True), *((n, 0.15) for n in range(15, 31))]
)


class Line(NamedTuple):
    """A sentence, or a question with its answer and the numbers of its supporting lines, counted from 1."""

    text: str
    answer: str | None = None
    support: Support = ()


def stories(count: int, seed: int = 0, split: str = "train") -> Iterator[list[Line]]:
    """Yield `count` stories. Each story of the held-out split has a verb or a pattern that `train` never has."""
    if split not in SPLITS:
        raise ValueError(f"split must be one of {', '.join(SPLITS)}, not {split!r}")
    rng = Random(f"{split} {seed}")
    while count > 0:
        draft = _Draft(rng, split)
        if draft.write() and (split != "held-out" or draft.narrator.used_held_out):
            count -= 1
            yield draft.lines


def numbered(story: list[Line]) -> str:
    """A story in bAbI's form."""
    return "".join(
        f"{number} {text}\t{answer}\t{' '.join(map(str, support))}\n" if answer else f"{number} {text}\n"
        for number, (text, answer, support) in enumerate(story, 1)
    )


class _Draft:
    def __init__(self, rng: Random, split: str) -> None:
        self.rng = rng
        self.length = LENGTHS.draw(rng)
        self.cast = draw_cast(rng, self.length)
        self.world = World()
        self.plot = Plot(rng, self.cast, self.world)
        self.narrator = Narrator(rng, phrases(split), self.world)
        self.examiner = Examiner(rng, self.world)
        self.lines: list[Line] = []
        self._asked: set[tuple[object, ...]] = set()
        self._last: Roles = {}

    def write(self) -> bool:
        """Write the story, and say whether it is fit to keep."""
        for index in range(self.length):
            self.world.line = len(self.lines) + 1
            frame, told = self._happen()
            sentence = self.narrator.tell(frame, told)
            if sentence.count(" ") >= MAX_WORDS or self.narrator.referrer.names_in_sentence() > MAX_NAMES:
                return False
            if any(sentence.startswith(place.name.title()) for place in self.cast.places if "adverb" in place.tags):
                return False  # "Upstairs, ..." would not spell the name as its answer does
            self.lines.append(Line(sentence))
            self._last = told[-1].roles
            if index == self.length - 1:
                self._ask(told, self.rng.randint(3, 5))
            elif self.rng.random() < (0.22 if index else 0.05):
                self._ask(told, 1)
        return self.lines[-1].answer is not None and not self._names_clash()

    def _names_clash(self) -> bool:
        """Whether an aside such as "to make tea" happens to name one of the cast."""
        plain = set(" ".join(self.narrator.plain).split())
        return any(entity.name.rpartition(" ")[2] in plain for entity in self.examiner.named if entity.form != "I")

    def _actor(self) -> Entity:
        people = self.cast.people
        last, other = self._last.get("who"), self._last.get("other")
        chance = self.rng.random()
        if last is None:
            return people[0] if len(people) == 1 or chance < 0.92 else group(people[:2])
        here = self.world.place_of(last)
        if other and here and here is self.world.place_of(other) and chance > 0.8:
            return group([last, other])
        if other and chance < 0.5:
            return other
        if chance < 0.42:
            return last
        if chance > 0.96 and len(people) > 1:
            return group(self.rng.sample(people, min(len(people), pick(self.rng, (2, 2, 2, 3)))))
        return pick(self.rng, people)

    def _happen(self) -> tuple[str, list[Event]]:
        """The events of the next sentence, and the name of the patterns that join them."""
        who, chance = self._actor(), self.rng.random()
        if who.members:
            return "pair" if len(who.members) == 2 else "several", [self.plot.next(who, odds.TOGETHER)]
        if chance < 0.72:
            return "single", [self.plot.next(who, odds.ANY if self.lines else odds.OPENING)]
        other = pick(self.rng, self.cast.people)
        if chance < 0.79 and other is not who:
            return "parallel", [self.plot.next(actor, odds.PARALLEL) for actor in (who, other)]
        told = [self.plot.next(who, odds.CHAINED) for _ in range(3 if chance > 0.975 else 2)]
        if len(told) == 3:
            return "triple", told
        if told[0].kind == "move" and told[1].kind in odds.HANDLING and self.rng.random() < 0.12:
            return "on_arrival", told
        kinds = {event.kind for event in told}
        may_reverse = "move" in kinds and not kinds.isdisjoint(odds.HANDLING)
        return "reversed" if may_reverse and self.rng.random() < 0.1 else "double", told

    def _ask(self, told: list[Event], count: int) -> None:
        named = self.narrator.referrer.named
        self.examiner.named = [entity for entity in named if not entity.members]
        self.examiner.recent = [
            entity for event in told for role in event.roles.values() for entity in role.each if entity in named
        ]
        for _ in range(5 * count if named else 0):
            question = self.examiner.draw()
            if question is None:
                continue
            key = (question.kind, question.answer, *question.roles.values())
            if key not in self._asked:
                self._asked.add(key)
                text = self.narrator.ask(question.kind, question.roles)
                self.lines.append(Line(text, question.answer, tuple(dict.fromkeys(question.support))))
                count -= 1
                if not count:
                    return
