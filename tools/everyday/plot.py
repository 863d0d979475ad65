"""What the events of a story choose from: who is within reach, what lies loose, where there is to go."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from .cast import Cast
from .wording import Weighted, pick
from .world import Entity, World

Roles = dict[str, Entity]


class Event(NamedTuple):
    kind: str  # names its list of patterns
    roles: Roles


Rule = Callable[["Plot", Entity], Roles | None]


def group(members: list[Entity]) -> Entity:
    if len(members) == 1:
        return members[0]
    with_me = any(member.form == "I" for member in members)
    ordered = sorted(members, key=lambda member: member.form == "I")
    return Entity("", "group", "we" if with_me else "many", members=tuple(ordered))


class Plot:
    def __init__(self, rng: Random, cast: Cast, world: World) -> None:
        self.rng = rng
        self.cast = cast
        self.world = world
        self.made: list[Entity] = []
        self._sites: dict[Entity, Entity] = {}  # the place that each spot has been seen in

    def next(self, who: Entity, choices: Weighted[Rule]) -> Event:
        while True:
            rule = choices.draw(self.rng)
            roles = rule(self, who)
            if roles is not None:
                return Event(rule.__name__, {"who": who, **roles})

    def one_of(self, entities: list[Entity]) -> Entity | None:
        return pick(self.rng, entities) if entities else None

    def some(self, things: list[Entity]) -> Entity | None:
        """One of `things`, or now and then several."""
        if len(things) > 1 and self.rng.random() < 0.25:
            return group(self.rng.sample(things, min(len(things), pick(self.rng, (2, 2, 2, 2, 3, 3, 4)))))
        return self.one_of(things)

    def elsewhere(self, who: Entity) -> Entity | None:
        """A place that none of `who` is in, by preference one that they have not been to."""
        here = [self.world.place_of(person) for person in who.each]
        place = self.one_of([place for place in self.cast.places if place not in here])
        if any(step.value is place for step in self.world.trails.get(who, ())):
            return self.one_of([place for place in self.cast.places if place not in here])
        return place

    def within_reach(self, who: Entity, other: Entity) -> bool:
        here, there = self.world.place_of(who), self.world.place_of(other)
        position = self.world.positions.get(other)
        if position and not there and position.left_by is who and self.world.moved_since(who, position.line):
            return False
        if here and there:
            return here is there
        gone = self.world.absences.get(other if here else who)
        return gone is None or gone.value is not (here or there)

    def company(self, who: Entity) -> Entity | None:
        return self.one_of([other for other in self.cast.people if other is not who and self.within_reach(who, other)])

    def new(self) -> list[Entity]:
        return [thing for thing in self.cast.things if thing not in self.world.positions]

    def loose(self, who: Entity) -> list[Entity]:
        """Things that `who` could pick up, less any that this very sentence put down."""
        return [
            thing
            for thing, position in self.world.positions.items()
            if not position.holder and position.line < self.world.line and self.within_reach(who, thing)
        ]

    def to_hand(self, who: Entity) -> Entity | None:
        """What `who` holds, or now and then something that they turn out to have had."""
        return self.some(self.world.carried(who) or (self.new() if self.rng.random() < 0.25 else []))

    def to_pass_on(self, who: Entity) -> Entity | None:
        """The same, or something that `who` picks up without the story saying so."""
        made = [thing for thing in self.made if thing not in self.world.positions]
        loose = self.loose(who) if self.rng.random() < 0.3 else []
        return self.one_of(made) or (self.one_of(loose) if not self.world.carried(who) else None) or self.to_hand(who)

    def spot(self, who: Entity) -> Entity | None:
        """A spot that the story has not shown to be in some other place than `who`."""
        spot, here = pick(self.rng, self.cast.spots), self.world.place_of(who)
        return None if here and "portable" not in spot.tags and self._sites.setdefault(spot, here) is not here else spot

    def here_or_anywhere(self, who: Entity) -> Entity:
        return self.world.place_of(who) or pick(self.rng, self.cast.places)
