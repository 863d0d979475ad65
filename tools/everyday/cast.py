"""Choose a story's people, places, things and spots."""

from dataclasses import replace
from functools import cache
from random import Random
from typing import NamedTuple

from .wording import Weighted, data, entries, pick
from .world import Entity


class Cast(NamedTuple):
    people: list[Entity]
    places: list[Entity]
    things: list[Entity]
    spots: list[Entity]


@cache
def _stock(kind: str) -> Weighted[Weighted[Entity]]:
    """The groups of names of one kind, in each of which the earlier names are somewhat commoner."""
    return Weighted(
        (
            Weighted(
                (Entity(name, kind, form, frozenset(group.get("tags", ()))), (rank + 3) ** -0.5)
                for form, names in group["names"].items()
                for rank, name in enumerate(entries(names))
            ),
            group["weight"],
        )
        for group in data("names")[kind]
    )


@cache
def _modifiers(name: str) -> list[str]:
    return entries(data("names")["modifiers"][name])


def _confusable(one: str, other: str) -> bool:
    """Whether one name could be taken as short for the other, as "keys" for "car keys" or "cup" for "cup of tea"."""
    short, long = (one, other) if len(one) < len(other) else (other, one)
    return long.endswith(short) or long.startswith((short + " of ", short + "s"))


def _draw(rng: Random, kind: str, count: int, taken: list[str]) -> list[Entity]:
    drawn: list[Entity] = []
    group = _stock(kind).draw(rng)
    while len(drawn) < count:
        if rng.random() < (0.45 if kind == "place" else 0.9):
            group = _stock(kind).draw(rng)
        model = group.draw(rng)
        if "kin" in model.tags and not (drawn and "proper" in drawn[0].tags):
            group = _stock(kind).draw(rng)
            continue
        if not any(_confusable(model.name, name) for name in taken):
            taken.append(model.name)
            drawn.append(Entity(model.name, kind, model.form, model.tags))
    return drawn


def _describe(rng: Random, entities: list[Entity]) -> None:
    """Give some entities an adjective to be introduced with, or a longer name and perhaps a near twin."""
    for entity in list(entities):
        chance = rng.random()
        if chance > 0.17 or "proper" in entity.tags or entity.form == "mass":
            continue
        if chance < 0.09:
            entity.adjective = pick(rng, _modifiers(f"{entity.kind}_adjectives"))
        elif " " not in entity.name:
            mark, other = rng.sample(_modifiers(f"{entity.kind}_marks"), 2)
            if chance < 0.12:
                entity.adjective = mark
                entity.tags |= {"shortened"}  # "ball" and "red ball" would both be right, so it is never an answer
                continue
            if chance < 0.155:
                entities.insert(0, replace(entity, name=f"{other} {entity.name}"))
            entity.name = f"{mark} {entity.name}"


def draw_cast(rng: Random, sentences: int) -> Cast:
    taken: list[str] = []
    people = _draw(rng, "person", min(sentences, pick(rng, (1, 2, 2, 2, 2, 3, 3, 3, 4))), taken)
    if rng.random() < 0.07:
        people[0] = Entity("I", "person", "I", frozenset({"proper"}))
    for person in people:
        if "titled" in person.tags:
            titles = _modifiers(f"{person.form}_titles")
            person.name = f"{pick(rng, titles)} {person.name}"
        if "kin" in person.tags:
            person.owner = people[0]
        elif person is not people[0] and person.tags == {"proper"} and rng.random() < 0.12:
            relation = pick(rng, _modifiers(f"{person.form}_relations"))
            if not any(_confusable(relation, name) for name in taken):
                person.relation = people[0], relation
    places = _draw(rng, "place", rng.randint(2, 3 + sentences // 3), taken)
    things = _draw(rng, "thing", rng.randint(1, 2 + sentences // 3) + 3 * (rng.random() < 0.1), taken)
    spots = _draw(rng, "spot", 2, taken)
    for entities in (places, things, spots):
        _describe(rng, entities)
    return Cast(people, places, things, spots)
