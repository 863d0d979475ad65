"""The questions that a story has settled beyond doubt, with their answers and supporting lines."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from .plot import Roles, group
from .wording import Weighted, pick
from .world import Entity, Support, World

COUNTS = ("none", "one", "two", "three", "four", "five")


class Question(NamedTuple):
    kind: str  # names its list of phrasings
    roles: Roles
    answer: str
    support: Support


def overlap(one: Entity, other: Entity) -> bool:
    """Whether to be in one might be to be in the other, as with "upstairs" or "home" and "bedroom"."""
    if one is other:
        return False
    if one.kind != other.kind or "vague" in one.tags or "vague" in other.tags:
        return True
    return ("room" in one.tags and "wide" in other.tags) or ("wide" in one.tags and "room" in other.tags)


def _naming(kind: str, roles: Roles, answers: list[Entity], support: Support, empty: str = "") -> Question | None:
    if any(answer.form == "I" or "shortened" in answer.tags for answer in answers):
        return None
    return Question(kind, roles, ",".join(answer.name for answer in answers) or empty, support)


class Examiner:
    def __init__(self, rng: Random, world: World) -> None:
        self.rng = rng
        self.world = world
        self.named: list[Entity] = []  # all that the story has named
        self.recent: list[Entity] = []  # those in its newest sentence

    def draw(self) -> Question | None:
        """Try for a question, about the newest sentence as often as about anything else."""
        topic = pick(self.rng, self.recent if self.recent and self.rng.random() < 0.45 else self.named)
        rules = RULES.get(topic.kind)
        return rules.draw(self.rng)(self, topic) if rules else None

    def _decoy(self, truth: Entity | None, kind: str, likely: list[Entity]) -> Entity | None:
        """A wrong answer to offer, by preference one that the story makes tempting."""
        pool = self.recent + likely if self.rng.random() < 0.6 else self.named
        for entities in (pool, self.named):
            if wrong := [entity for entity in entities if entity.kind == kind and entity is not truth]:
                return pick(self.rng, wrong)
        return None

    def _is_at(self, topic: Entity, place: Entity, answer: str, support: Support) -> Question:
        kind = "is_still_at" if (place, topic) in self.world.joined and self.rng.random() < 0.16 else "is_at"
        return Question(kind, {"who": topic, "place": place}, answer, support)

    def _list(self, kind: str, role: str, host: Entity, members: list[Entity], support: Support) -> Question | None:
        """Ask for a list, unless one who left and came back makes its order a matter of opinion."""
        if members != sorted(members, key=lambda member: self.world.joined[host, member]):
            return None
        return _naming(kind, {role: host}, members, support, "nobody" if kind == "who_is_in" else "nothing")

    def where(self, topic: Entity) -> Question | None:
        if not (fact := self.world.where(topic)):
            return None
        kind, roles = "where", {"who": topic}
        position = self.world.positions.get(topic)
        if position and position.left_by and self.rng.random() < 0.2:
            kind, roles = "where_put", {"who": position.left_by, "thing": topic}
        elif self.world.travellers.get(topic) and self.rng.random() < 0.1:
            kind = "where_went"
        elif "room" in fact.value.tags and fact.value.form == "in" and self.rng.random() < 0.05:
            kind = "which_room"
        elif not position and self.rng.random() < 0.15:
            people = self.world.occupants(fact.value)
            if len(people) == 2 and all(self.world.where(person) for person in people):
                support = tuple(line for person in people for line in self.world.places[person].support)
                return _naming("where", {"who": group(people)}, [fact.value], support)
        return _naming(kind, roles, [fact.value], fact.support)

    def before(self, person: Entity) -> Question | None:
        if not (steps := self.world.before(person)):
            return None
        place, fact = pick(self.rng, steps)
        only_move = len(self.world.trails[person]) == 2 and person in self.world.places
        kind = "where_earlier" if only_move and self.rng.random() < 0.25 else "where_before"
        return _naming(kind, {"who": person, "place": place}, [fact.value], fact.support)

    def is_at(self, topic: Entity) -> Question | None:
        position = self.world.positions.get(topic)
        person = position.holder if position and position.holder else topic
        if gone := self.world.absences.get(person):
            support = (position.line, *gone.support) if position else gone.support
            return self._is_at(topic, gone.value, "no", support)
        if position and position.holder and self.rng.random() < 0.5:
            for spot in self.named:
                if spot.kind == "spot" and (spot, topic) in self.world.joined and "portable" not in spot.tags:
                    on_it = self.world.place_of(position.holder) is spot
                    return None if on_it else self._is_at(topic, spot, "no", (position.line,))
        if not (fact := self.world.where(topic)):
            return None
        if self.rng.random() < 0.46:
            return self._is_at(topic, fact.value, "yes", fact.support)
        kind = "spot" if position and not position.place and self.rng.random() < 0.25 else fact.value.kind
        decoy = self._decoy(fact.value, kind, [step.value for step in self.world.trails.get(person, ())])
        if not decoy or (overlap(decoy, fact.value) and not (decoy.kind == "spot" and person is not topic)):
            return None
        return self._is_at(topic, decoy, "no", fact.support)

    def who_has(self, thing: Entity) -> Question | None:
        position = self.world.positions.get(thing)
        if not position or position.worn_by or not (position.holder or self.rng.random() < 0.4):
            return None
        holders = [position.holder] if position.holder else []
        return _naming("who_has", {"thing": thing}, holders, (position.line,), "nobody")

    def has(self, thing: Entity) -> Question | None:
        position = self.world.positions.get(thing)
        if not position or position.worn_by:
            return None
        person, gift = position.holder, self.world.gifts.get(thing)
        last = position.left_by or (gift and gift.giver)
        if not person and self.rng.random() < 0.4:
            return None
        if not person or self.rng.random() < 0.35:
            person = self._decoy(person, "person", [last] if last else [])
        if not person:
            return None
        answer = "yes" if person is position.holder else "no"
        kind = "does_still_have" if person in (position.holder, last) and self.rng.random() < 0.15 else "does_have"
        return Question(kind, {"who": person, "thing": thing}, answer, (position.line,))

    def who_is_in(self, place: Entity) -> Question | None:
        if any(not fact.support or overlap(fact.value, place) for fact in self.world.places.values()):
            return None
        people = self.world.occupants(place)
        support = tuple(self.world.places[person].support[0] for person in people)
        if not people:
            if place not in self.world.vacated or self.rng.random() < 0.6:
                return None
            support = (self.world.vacated[place],)
        chance = self.rng.random()
        if chance < 0.07:
            return Question("is_anyone_in", {"place": place}, "yes" if people else "no", support)
        if chance < 0.15 and all(person.form != "it" for person in people):
            return Question("how_many_people", {"place": place}, COUNTS[len(people)], support)
        return self._list("who_is_in", "place", place, people, support)

    def contents(self, spot: Entity) -> Question | None:
        things = self.world.contents(spot)
        if not things or (spot in self.world.vacated or self.world.occupants(spot)):
            return None
        return self._list("contents", "spot", spot, things, tuple(self.world.positions[thing].line for thing in things))

    def _load(self, person: Entity) -> tuple[list[Entity], Support] | None:
        if any(position.worn_by is person for position in self.world.positions.values()):
            return None
        if things := self.world.carried(person):
            return things, tuple(self.world.positions[thing].line for thing in things)
        emptied = self.world.emptied.get(person)
        return ([], (emptied,)) if emptied and self.rng.random() < 0.6 else None

    def carrying(self, person: Entity) -> Question | None:
        load = self._load(person)
        if load and self.rng.random() < 0.05:
            return Question("has_anything", {"who": person}, "yes" if load[0] else "no", load[1])
        return self._list("carrying", "who", person, *load) if load else None

    def how_many(self, person: Entity) -> Question | None:
        load = self._load(person)
        if not load or len(load[0]) >= len(COUNTS) or any(thing.form == "many" for thing in load[0]):
            return None
        return Question("how_many", {"who": person}, COUNTS[len(load[0])], load[1])

    def gift(self, thing: Entity) -> Question | None:
        if not (gift := self.world.gifts.get(thing)):
            return None
        roles = {"who": gift.giver, "other": gift.receiver, "thing": thing}
        kind, answer = pick(self.rng, (("who_gave", gift.giver), ("who_received", gift.receiver), ("what_gave", thing)))
        if answer is thing and self.world.handovers.count((gift.giver, gift.receiver)) > 1:
            return None
        return _naming(kind, roles, [answer], (gift.line,))


RULES: dict[str, Weighted[Callable[[Examiner, Entity], Question | None]]] = {
    "person": Weighted(
        [(Examiner.where, 8), (Examiner.is_at, 4), (Examiner.before, 4), (Examiner.carrying, 6), (Examiner.how_many, 2)]
    ),
    "thing": Weighted(
        [(Examiner.where, 12), (Examiner.who_has, 5), (Examiner.has, 3), (Examiner.is_at, 2.5), (Examiner.gift, 3)]
    ),
    "place": Weighted([(Examiner.who_is_in, 1), (lambda examiner, place: None, 1.5)]),
    "spot": Weighted([(Examiner.contents, 1), (lambda examiner, spot: None, 3)]),
}
