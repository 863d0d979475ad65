"""Name people, places and things as a reader can follow: articles, possessives, prepositions and pronouns.

The forms of a role, as in `{place:to}`:

    (none)   a noun phrase; as the object of a verb it may be a pronoun
    subject  the same, as a subject
    full     never a pronoun
    to, at   with the preposition of going or being there; `far` is `to` for what is not a room
    from     with the preposition of taking from it
    in, on   a noun phrase, for only what takes that preposition
    new      the same, and indefinite
    single   a noun phrase, for only what goes with "is"
    own      the possessive pronoun; `pronoun`, `me` and `self` are the subject's, the object's and the reflexive
    there    "there", if that would mean this person's place, or else nothing
"""

import re
from random import Random

from .wording import pick
from .world import Entity, World

OBJECT = {"he": "him", "she": "her", "I": "me", "we": "us", "they": "them", "it": "it"}
POSSESSIVE = {"he": "his", "she": "her", "I": "my", "we": "our", "they": "their", "it": "its"}
REFLEXIVE = {"he": "himself", "she": "herself", "I": "myself", "we": "ourselves", "they": "themselves", "it": "itself"}
PRONOUN_REACH = {"person": 5, "thing": 3, "place": 3, "spot": 0}  # in sentences


def pronoun_of(entity: Entity) -> str:
    if entity.kind == "person" or entity.form == "we":
        return entity.form
    return "they" if entity.form == "many" else "it"


def _series(parts: list[str], serial_comma: bool) -> str:
    return ", ".join(parts[:-1]) + ("," if serial_comma and len(parts) > 2 else "") + " and " + parts[-1]


def fits(entity: Entity | None, form: str) -> bool:
    """Whether a role can be said in that form."""
    if entity is None:
        return False
    if form in ("in", "on"):
        return entity.form == form and "adverb" not in entity.tags
    if form == "single":
        return pronoun_of(entity) not in ("I", "we", "they")
    if form == "far":
        return "room" not in entity.tags and "adverb" not in entity.tags
    return form in ("to", "at") or "adverb" not in entity.tags


class Referrer:
    def __init__(self, rng: Random, world: World) -> None:
        self.rng = rng
        self.world = world
        self.pronoun_rate = pick(rng, (0.0, 0.5, 0.8, 0.9, 0.95, 0.95))
        self.named: dict[Entity, int] = {}  # the sentence of each one's last mention, oldest first
        self.sentence = 0
        self.last_subject: Entity | None = None
        self._subject: Entity | None = None  # of the clause being said, in a sentence or a question
        self._told_subject: Entity | None = None
        self._asking = False
        self._in_order = True

    def begin_sentence(self, *, in_order: bool) -> None:
        self.sentence += 1
        self.last_subject, self._told_subject, self._subject = self._told_subject, None, None
        self._asking = False
        self._in_order = in_order

    def begin_question(self) -> None:
        self._asking = True
        self._subject = None

    def names_in_sentence(self) -> int:
        return sum(sentence == self.sentence and not entity.members for entity, sentence in self.named.items())

    def refer(self, entity: Entity, form: str) -> str:
        words = self._refer(entity, form)
        if form == "subject":
            self._subject = entity
            if not self._asking:
                self._told_subject = entity
        return words

    def _refer(self, entity: Entity, form: str) -> str:
        if form == "own":
            return POSSESSIVE[pronoun_of(entity)]
        if form == "self":
            return REFLEXIVE[pronoun_of(entity)]
        if form in ("pronoun", "me"):
            return OBJECT[pronoun_of(entity)] if form == "me" else pronoun_of(entity)
        if form == "there":
            place = self.world.place_of(entity)
            return "there" if place and self._in_order and self._is_evident(place) else ""
        if form in ("to", "far", "at", "from"):
            return self._locate(entity, form)
        pronoun = pronoun_of(entity)
        if pronoun == "I" or (form in ("", "subject") and self._may_be_pronoun(entity, form)):
            self._note(entity)
            return pronoun if form == "subject" else OBJECT[pronoun]
        if entity.members:
            parts = ["I" if member.form == "I" else self._noun(member, form == "new") for member in entity.members]
            self._note(entity)
            return _series(parts, self.rng.random() < 0.5)
        return self._noun(entity, form == "new")

    def _locate(self, where: Entity, form: str) -> str:
        chance = self.rng.random()
        if "adverb" in where.tags:
            self._note(where)
            return "at home" if form == "at" and where.name == "home" and chance < 0.85 else where.name
        if form == "from":
            preposition = "from" if chance < 0.65 else "out of" if where.form == "in" else "off"
        elif where.kind == "spot":
            variants = {"in": ("inside", "into"), "on": ("on top of", "onto")}.get(where.form)
            preposition = where.form
            if variants and chance < (0.05 if form == "at" else 0.25):
                preposition = variants[form == "to" and chance > 0.04]
        elif form == "at":
            preposition = where.form if chance < 0.85 or "either" not in where.tags else "in"
        else:
            preposition = "into" if form == "to" and where.form == "in" and chance < 0.25 else "to"
        return f"{preposition} {self._noun(where)}"

    def _noun(self, entity: Entity, indefinite: bool = False) -> str:
        new = entity not in self.named and not self._asking
        name = f"{entity.adjective} {entity.name}" if new and entity.adjective else entity.name
        if "proper" not in entity.tags:
            determiner = self._determiner(entity, name, new, indefinite)
        elif new and entity.relation and self._is_evident(entity.relation[0]):
            determiner = f"{POSSESSIVE[entity.relation[0].form]} {entity.relation[1]}"  # "her brother" Max
        else:
            determiner = ""
        self._note(entity)
        return f"{determiner} {name}" if determiner else name

    def _determiner(self, entity: Entity, name: str, new: bool, indefinite: bool) -> str:
        chance = 1.0 if indefinite else self.rng.random()
        subject = self._subject
        if new and subject and subject.kind == "person" and subject.form != "it" and entity.kind != "person":
            if "portable" in entity.tags and chance < 0.75:
                entity.owner = subject
            elif chance < (0.2 if entity.kind == "thing" else 0.25 if "personal" in entity.tags else 0):
                others = [known for known in self.named if known.kind == "person" and "proper" in known.tags]
                entity.owner = pick(self.rng, others) if others and chance < 0.035 else subject
        owner = entity.owner
        if owner and (new or entity.kind == "person" or chance < (0.6 if owner is subject else 0.2)):
            if owner.form == "I":
                return "my"
            if owner is subject or (not self._asking and entity.kind == "person" and self._is_evident(owner)):
                return POSSESSIVE[owner.form]
            return f"{self._noun(owner)}'s"
        if new and chance > {"thing": 0.55, "person": 0.75}.get(entity.kind, 0.93):
            return "some" if entity.form in ("many", "mass") else "an" if re.match(r"[aeio]|u[^nkst]", name) else "a"
        return "the"

    def _note(self, entity: Entity) -> None:
        if not self._asking:
            for each in (*entity.members, entity):
                self.named.pop(each, None)
                self.named[each] = self.sentence

    def _may_be_pronoun(self, entity: Entity, form: str) -> bool:
        if self._asking or entity.kind in ("place", "spot") or not all(each in self.named for each in entity.each):
            return False
        if entity.members:
            return self._stand_alone(entity.members) and self.rng.random() < 0.9
        age = self.sentence - self.named[entity]
        if entity.kind == "person" and entity.form == "it":
            return form == "subject" and entity is self.last_subject and self.rng.random() < 0.85
        rate = 0.95 if age == 0 else self.pronoun_rate * (1 if age == 1 else 0.6 if entity.kind == "person" else 0.35)
        if entity.kind == "thing" and age:
            rate *= 0.5 if form == "subject" else 0.85
        return self.rng.random() < rate and self._is_evident(entity)

    def _stand_alone(self, members: tuple[Entity, ...]) -> bool:
        """Whether they were named in this sentence or the last, and no other of their kind was."""
        since = min(self.named[member] for member in members)
        kind = members[0].kind
        lately = {entity for entity, sentence in self.named.items() if sentence >= since and entity.kind == kind}
        return since >= self.sentence - 1 and lately == set(members)

    def _is_evident(self, entity: Entity) -> bool:
        """Whether it was named lately, and nothing that takes the same pronoun was named then or since."""
        last = self.named.get(entity)
        if last is None or self.sentence - last > PRONOUN_REACH[entity.kind]:
            return False
        for other, sentence in reversed(self.named.items()):
            if sentence < last:
                break
            if other is entity:
                continue
            if other.members and entity in other.members:
                if entity.kind == "thing":
                    return False
            elif other.members and entity.form == "many":
                return False
            elif other.kind == entity.kind:
                either = "neutral" in other.tags or "neutral" in entity.tags
                if (either and other.form != "I") or pronoun_of(other) == pronoun_of(entity):
                    return False
        return True
