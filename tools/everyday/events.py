"""What can happen next. Each event checks that it makes sense, changes the world, and returns its roles."""

from .plot import Plot, Roles, group
from .wording import pick
from .world import Entity


def _lead(plot: Plot, who: Entity, travelled: bool) -> Roles | None:
    """Put `who` where the line before put someone else, a place that this sentence does not name."""
    other = next(reversed(plot.world.places), who)
    there = plot.world.where(other)
    if not there or there.value is plot.world.place_of(who) or plot.world.travellers.get(other) is not travelled:
        return None
    if there.support[0] != plot.world.line - 1 or there.value.kind == "spot":
        return None
    plot.world.arrive(who, there.value, travelled=travelled, because=there.support)
    return {"other": other}


def move(plot: Plot, who: Entity) -> Roles | None:
    if not (place := plot.elsewhere(who)):
        return None
    plot.world.arrive(who, place)
    return {"place": place}


def move_from(plot: Plot, who: Entity) -> Roles | None:
    origin = plot.here_or_anywhere(who)
    if who in plot.world.absences or "adverb" in origin.tags:
        return None
    if not plot.world.place_of(who):
        plot.world.arrive(who, origin)
    roles = move(plot, who)
    return roles and {"origin": origin, **roles}


def move_with(plot: Plot, who: Entity) -> Roles | None:
    other = plot.company(who)
    roles = move(plot, group([who, other])) if other else None
    return {"other": other, **roles} if other and roles else None


def join(plot: Plot, who: Entity) -> Roles | None:
    other = pick(plot.rng, plot.cast.people)
    there = plot.world.where(other)
    if not there or there.value is plot.world.place_of(who) or there.value.kind == "spot":
        return None
    plot.world.arrive(who, there.value)
    return {"other": other, "place": there.value}


def follow(plot: Plot, who: Entity) -> Roles | None:
    return _lead(plot, who, travelled=True)


def be_too(plot: Plot, who: Entity) -> Roles | None:
    return None if who in plot.world.places else _lead(plot, who, travelled=False)


def move_for(plot: Plot, who: Entity) -> Roles | None:
    sought = not_take(plot, who)
    roles = sought and move(plot, who)
    return {**sought, **roles} if sought and roles else None


def perch(plot: Plot, who: Entity) -> Roles | None:
    """An animal gets on, in or under furniture, which then is where it is."""
    spot = plot.spot(who) if who.form == "it" else None
    if not spot or "portable" in spot.tags or spot is plot.world.place_of(who):
        return None
    plot.world.arrive(who, spot, travelled=False)
    return {"spot": spot}


def leave(plot: Plot, who: Entity) -> Roles | None:
    place = plot.here_or_anywhere(who)
    if who in plot.world.absences or "adverb" in place.tags:
        return None
    plot.world.leave(who, place)
    return {"place": place}


def be(plot: Plot, who: Entity) -> Roles | None:
    placed = any(person in plot.world.places for person in who.each)
    if (placed and plot.rng.random() < 0.93) or not (place := plot.elsewhere(who)):
        return None
    plot.world.arrive(who, place, travelled=False)
    return {"place": place}


def be_together(plot: Plot, who: Entity) -> Roles | None:
    other = pick(plot.rng, plot.cast.people)
    roles = be(plot, group([who, other])) if other is not who else None
    return roles and {"other": other, **roles}


def be_with(plot: Plot, who: Entity) -> Roles | None:
    thing = plot.one_of(plot.new())
    if not thing or not (roles := be(plot, who)):
        return None
    plot.world.take(who, thing)
    return {"thing": thing, **roles}


def stay(plot: Plot, who: Entity) -> Roles | None:
    here = plot.world.where(who)
    return {"place": here.value} if here else None


def lie(plot: Plot, who: Entity) -> Roles | None:
    if not (thing := plot.some(plot.new())):
        return None
    where = pick(plot.rng, plot.cast.spots if plot.rng.random() < 0.55 else plot.cast.places)
    if "portable" in where.tags and plot.rng.random() < 0.7:
        return None
    plot.world.lie(thing, where)
    return {"thing": thing, "where": where}


def _take(plot: Plot, who: Entity, things: list[Entity]) -> Roles | None:
    if not (thing := plot.some(things)):
        return None
    if len({plot.world.place_of(member) for member in thing.each} - {None}) > 1:
        return None
    plot.world.take(who, thing)
    return {"thing": thing}


def take(plot: Plot, who: Entity) -> Roles | None:
    return _take(plot, who, plot.loose(who) or plot.new())


def acquire(plot: Plot, who: Entity) -> Roles | None:
    return _take(plot, who, plot.new())


def have(plot: Plot, who: Entity) -> Roles | None:
    return _take(plot, who, plot.new())


def wear(plot: Plot, who: Entity) -> Roles | None:
    if not (thing := plot.one_of([thing for thing in plot.new() if "clothing" in thing.tags])):
        return None
    plot.world.take(who, thing, worn=True)
    return {"thing": thing}


def take_out(plot: Plot, who: Entity) -> Roles | None:
    thing = plot.one_of([thing for thing in plot.loose(who) if plot.world.positions[thing].spot] or plot.new())
    if not thing:
        return None
    position = plot.world.positions.get(thing)
    if not (spot := position.spot if position else plot.spot(who)):
        return None
    plot.world.take(who, thing)
    return {"thing": thing, "spot": spot}


def fetch(plot: Plot, who: Entity) -> Roles | None:
    """Take something from a place. Whether `who` is still there afterwards is left open."""
    lying = [thing for thing in plot.loose(who) if not plot.world.positions[thing].spot]
    if not (thing := plot.one_of(lying or plot.new())):
        return None
    place = plot.world.place_of(thing) or pick(plot.rng, plot.cast.places)
    if "adverb" in place.tags:
        return None
    plot.world.imply(who, place)
    plot.world.take(who, thing)
    return {"thing": thing, "place": place}


def make(plot: Plot, who: Entity) -> Roles | None:
    """Cook something, which does not yet say who has it."""
    if not (thing := plot.one_of([t for t in plot.new() if "food" in t.tags and t not in plot.made])):
        return None
    plot.made.append(thing)
    return {"thing": thing}


def take_from(plot: Plot, who: Entity) -> Roles | None:
    other = plot.company(who)
    if not other or not (thing := plot.to_hand(other)):
        return None
    plot.world.meet(who, other)
    plot.world.take(who, thing)
    return {"thing": thing, "other": other}


def find(plot: Plot, who: Entity) -> Roles | None:
    thing = pick(plot.rng, plot.cast.things)
    position = plot.world.positions.get(thing)
    if position and (position.holder or position.spot or position.line == plot.world.line):
        return None
    place = plot.world.place_of(thing) if position else plot.here_or_anywhere(who)
    if not place:
        return None
    if not plot.world.where(who) or plot.world.place_of(who) is not place:
        plot.world.arrive(who, place, travelled=False)
    plot.world.take(who, thing)
    return {"thing": thing, "place": place}


def carry(plot: Plot, who: Entity) -> Roles | None:
    thing = plot.one_of(plot.world.carried(who) or plot.loose(who) or plot.new())
    if not thing or not (place := plot.elsewhere(who)) or place is plot.world.place_of(thing):
        return None
    if thing not in plot.world.carried(who):
        plot.world.take(who, thing)
    plot.world.arrive(who, place)
    return {"thing": thing, "place": place}


def carry_from(plot: Plot, who: Entity) -> Roles | None:
    origin = plot.world.place_of(who)
    roles = carry(plot, who) if origin and "adverb" not in origin.tags else None
    return {"origin": origin, **roles} if origin and roles else None


def drop(plot: Plot, who: Entity) -> Roles | None:
    if not (thing := plot.to_hand(who)):
        return None
    plot.world.drop(who, thing)
    return {"thing": thing}


def drop_at(plot: Plot, who: Entity) -> Roles | None:
    if not (thing := plot.to_hand(who)):
        return None
    place = plot.here_or_anywhere(who) if plot.rng.random() < 0.75 else pick(plot.rng, plot.cast.places)
    plot.world.drop(who, thing, place)
    return {"thing": thing, "place": place}


def put_away(plot: Plot, who: Entity) -> Roles | None:
    thing, spot = plot.to_pass_on(who), plot.spot(who)
    if not thing or not spot or thing in plot.world.contents(spot):
        return None
    plot.world.drop(who, thing, spot)
    return {"thing": thing, "spot": spot}


def give(plot: Plot, who: Entity) -> Roles | None:
    other = plot.company(who)
    if not other or not (thing := plot.to_pass_on(who)):
        return None
    plot.world.give(who, thing, other)
    return {"thing": thing, "other": other}


def give_back(plot: Plot, who: Entity) -> Roles | None:
    lately = [thing for thing, gift in plot.world.gifts.items() if plot.world.line - gift.line <= 4]
    thing = plot.one_of([thing for thing in plot.world.carried(who) if thing in lately])
    if not thing or not plot.within_reach(who, other := plot.world.gifts[thing].giver):
        return None
    plot.world.give(who, thing, other)
    return {"thing": thing, "other": other}


def receive(plot: Plot, who: Entity) -> Roles | None:
    other = plot.company(who)
    if not other or not (thing := plot.to_hand(other)):
        return None
    plot.world.give(other, thing, who)
    return {"thing": thing, "other": other}


def not_move(plot: Plot, who: Entity) -> Roles | None:
    place = plot.elsewhere(who)
    return {"place": place} if place else None


def not_take(plot: Plot, who: Entity) -> Roles | None:
    thing = plot.one_of([thing for thing in plot.cast.things if thing not in plot.world.carried(who)])
    return {"thing": thing} if thing else None


def keep(plot: Plot, who: Entity) -> Roles | None:
    if not (thing := plot.one_of(plot.world.carried(who))):
        return None
    roles = {"thing": thing, "spot": pick(plot.rng, plot.cast.spots)}
    other = plot.company(who)
    return {"other": other, **roles} if other else roles


def tend(plot: Plot, who: Entity) -> Roles | None:
    spot = plot.spot(who)
    return {"spot": spot} if spot else None


def chat(plot: Plot, who: Entity) -> Roles | None:
    other = pick(plot.rng, plot.cast.people)
    return None if other is who else {"other": other}


def idle(plot: Plot, who: Entity) -> Roles | None:
    return {}


def describe(plot: Plot, who: Entity) -> Roles | None:
    here = plot.world.where(who)
    topic = plot.one_of(plot.world.carried(who) + ([here.value] if here else []))
    return {"topic": topic} if topic and "adverb" not in topic.tags else None


def scenery(plot: Plot, who: Entity) -> Roles | None:
    return {}
