"""What a story has settled so far, and which lines settled it. Nothing here knows any wording."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

Support = tuple[int, ...]


@dataclass(eq=False, slots=True)
class Entity:
    """A person, place, thing or spot (a container or surface), or a group of them."""

    name: str
    kind: str
    form: str = ""  # a person's pronoun, a place's or spot's preposition, or a thing's one, many or mass
    tags: frozenset[str] = frozenset()
    owner: Entity | None = None
    adjective: str = ""  # said on first mention only
    members: tuple[Entity, ...] = ()
    relation: tuple[Entity, str] | None = None  # whose friend or brother they are, said on first mention only

    @property
    def each(self) -> tuple[Entity, ...]:
        return self.members or (self,)


class Fact(NamedTuple):
    """A value and the lines that give it. With no lines it is only implied, and is never asked about."""

    value: Entity
    support: Support


class Position(NamedTuple):
    """Where the newest event left a thing."""

    line: int
    holder: Entity | None = None
    spot: Entity | None = None
    place: Fact | None = None
    left_by: Entity | None = None
    worn_by: Entity | None = None  # worn or pocketed: readers would differ on whether that is carrying


class Gift(NamedTuple):
    giver: Entity
    receiver: Entity
    line: int


class World:
    """The state of one story. `places` and `positions` are ordered by their entries' last change, oldest first."""

    def __init__(self) -> None:
        self.line = 1
        self.places: dict[Entity, Fact] = {}  # of people
        self.trails: dict[Entity, list[Fact]] = {}
        self.absences: dict[Entity, Fact] = {}  # people known only not to be somewhere
        self.travellers: dict[Entity, bool] = {}  # whether each was told as going, or as being, there
        self.vacated: dict[Entity, int] = {}
        self.positions: dict[Entity, Position] = {}
        self.emptied: dict[Entity, int] = {}
        self.gifts: dict[Entity, Gift] = {}
        self.handovers: list[tuple[Entity, Entity]] = []  # the giver and receiver of every gift
        self.joined: dict[tuple[Entity, Entity], int] = {}  # each (host, member) there has been, numbered by first time

    def arrive(self, people: Entity, place: Entity, *, travelled: bool = True, because: Support = ()) -> None:
        for person in people.each:
            self._settle(person, Fact(place, (self.line, *because)))
            self.travellers[person] = travelled

    def imply(self, person: Entity, place: Entity | None) -> None:
        """Note that `person` must be in `place`, though the story does not say so."""
        if place and self.place_of(person) is not place:
            self._settle(person, Fact(place, ()))

    def leave(self, person: Entity, place: Entity) -> None:
        self.places.pop(person, None)
        self.absences[person] = Fact(place, (self.line,))
        self.joined.setdefault((place, person), len(self.joined))
        self.vacated[place] = self.line
        self._extend_trail(person, Fact(place, (self.line,)))

    def meet(self, one: Entity, other: Entity) -> None:
        self.imply(one, self.place_of(other))
        self.imply(other, self.place_of(one))

    def take(self, person: Entity, things: Entity, *, worn: bool = False) -> None:
        for thing in things.each:
            self.imply(person, self.place_of(thing))
            self.gifts.pop(thing, None)
            self._put(thing, Position(self.line, holder=person, worn_by=person if worn else None))

    def give(self, giver: Entity, things: Entity, receiver: Entity) -> None:
        self.meet(giver, receiver)
        self.take(receiver, things)
        self.emptied[giver] = self.line
        for thing in things.each:
            self.gifts[thing] = Gift(giver, receiver, self.line)
            self.handovers.append((giver, receiver))

    def drop(self, person: Entity, things: Entity, where: Entity | None = None) -> None:
        """Put things down in a place, in a spot, or else wherever `person` is."""
        self.emptied[person] = self.line
        for thing in things.each:
            if where is None:
                position = Position(self.line, place=self.places.get(person))
            elif where.kind == "place":
                self.imply(person, where)
                position = self._at(where)
            else:
                around = self.place_of(person)
                position = self._at(where)._replace(
                    place=Fact(around, ()) if around and "portable" not in where.tags else None,
                    worn_by=person if "portable" in where.tags else None,
                )
            self._put(thing, position._replace(left_by=person))

    def lie(self, things: Entity, where: Entity) -> None:
        for thing in things.each:
            self._put(thing, self._at(where))

    def place_of(self, entity: Entity) -> Entity | None:
        """The place that a person or thing is in, stated or implied."""
        position = self.positions.get(entity)
        if position is None:
            fact = self.places.get(entity)
        else:
            bearer = position.holder or position.worn_by
            fact = self.places.get(bearer) if bearer else position.place
        return fact.value if fact else None

    def where(self, entity: Entity) -> Fact | None:
        """The place or spot that the story gives for a person or thing."""
        position = self.positions.get(entity)
        if position and position.spot:
            if position.worn_by and self.moved_since(position.worn_by, position.line):
                return None  # in a pocket that has gone elsewhere, so both answers would do
            return Fact(position.spot, (position.line,))
        fact = self.places.get(entity)
        if position:
            fact = self.places.get(position.holder) if position.holder else position.place
        if fact is None or not fact.support:
            return None
        return Fact(fact.value, (position.line, *fact.support)) if position else fact

    def before(self, person: Entity) -> list[tuple[Entity, Fact]]:
        """Each place that `person` came to just once, with where they were before it."""
        trail = self.trails.get(person, [])
        visited = [step.value for step in trail]
        return [
            (step.value, Fact(earlier.value, step.support + earlier.support))
            for earlier, step in pairwise(trail)
            if step.support and earlier.support and visited.count(step.value) == 1
        ]

    def carried(self, person: Entity) -> list[Entity]:
        return [thing for thing, position in self.positions.items() if position.holder is person]

    def occupants(self, place: Entity) -> list[Entity]:
        return [person for person, fact in self.places.items() if fact.value is place]

    def contents(self, spot: Entity) -> list[Entity]:
        return [thing for thing, position in self.positions.items() if position.spot is spot]

    def moved_since(self, person: Entity, line: int) -> bool:
        """Whether `person` changed place on that line or a later one."""
        fact = self.places.get(person) or self.absences.get(person)
        return bool(fact and fact.support and fact.support[0] >= line)

    def _at(self, where: Entity) -> Position:
        if where.kind == "spot":
            return Position(self.line, spot=where)
        return Position(self.line, place=Fact(where, (self.line,)))

    def _settle(self, person: Entity, fact: Fact) -> None:
        old = self.places.pop(person, None)
        if old:
            self.vacated[old.value] = self.line
        self.absences.pop(person, None)
        self.places[person] = fact
        self.joined.setdefault((fact.value, person), len(self.joined))
        self._extend_trail(person, fact)

    def _extend_trail(self, person: Entity, fact: Fact) -> None:
        trail = self.trails.setdefault(person, [])
        if not trail or trail[-1].value is not fact.value:
            trail.append(fact)

    def _put(self, thing: Entity, position: Position) -> None:
        old = self.positions.pop(thing, None)
        if old and old.holder:
            self.emptied[old.holder] = self.line
        self.positions[thing] = position
        if host := position.holder or position.spot or (position.place and position.place.value):
            self.joined.setdefault((host, thing), len(self.joined))
