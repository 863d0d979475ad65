"""Turn events into sentences: choose patterns, add openers and asides, and inflect verbs."""

import re
from random import Random

from .odds import ACTIONS, HANDLING, STATES
from .plot import Event, Roles
from .reference import OBJECT, Referrer, fits, pronoun_of
from .wording import Phrase, Weighted, conjugate
from .world import Entity, World

SIMPLE = ("past", "present")
OPTIONAL = 0.13  # how often `?<list>` is said
_AUXILIARIES = {  # the auxiliary, its tense if not the story's, and the form of the verbs that follow
    "perfect": ("have", "present", "participle"),
    "pluperfect": ("have", "past", "participle"),
    "progressive": ("be", "", "ing"),
}
_OF_THE_PRESENT = re.compile(r"\b(now|currently|moment|point|got)\b")
_CONTRACTIONS = re.compile(r"\b(?:(did|does|do|was|is|could|would|has) not|([Ss]?[Hh]e) is|I am)\b")


def _contract(match: re.Match[str]) -> str:
    return f"{match[1]}n't" if match[1] else f"{match[2]}'s" if match[2] else "I'm"


class Narrator:
    def __init__(self, rng: Random, lists: dict[str, Weighted[Phrase]], world: World) -> None:
        self.rng = rng
        self.lists = lists
        self.referrer = Referrer(rng, world)
        self.tense = "past" if rng.random() < 0.78 else "present"
        self.plain: list[str] = []  # all the words said that are not names
        self.used_held_out = False
        self._told_time = False
        self._arrived: Entity | None = None  # who got somewhere at the end of the last sentence
        self._form = self.tense
        self._particle = ""

    def tell(self, frame: str, events: list[Event]) -> str:
        """One sentence, in which `frame` joins the events. They are given in the order in which they happened."""
        rng = self.rng
        self.referrer.begin_sentence(in_order=frame != "reversed")
        first = events[0]
        just_arrived = first.roles["who"] is self._arrived
        self._arrived = events[-1].roles["who"] if events[-1].kind == "move" else None
        tense = self._tense_of(events)
        whole = f"{first.kind}_sentence"
        share = 0.3 if first.kind == "find" else 0.07
        if frame == "single" and whole in self.lists and (first.kind not in self.lists or rng.random() < share):
            self._form = tense if tense in SIMPLE else self.tense
            return self._finish(self._say(whole, first.roles), ".")
        phrase = self._choose(frame, None)
        words = [self._opener(first, just_arrived)] if phrase.tokens[0].mark == "{" and tense in SIMPLE else []
        # The subject comes first even where it is said later, so that no pronoun in an opening clause can mean it.
        subject = self._introduce(first.roles["who"], tense, frame == "single")
        for mark, text, form in phrase.tokens:
            if not mark:
                words.append(text)
            elif mark != "{":
                words.append(self._say(text, {}))
            elif text == "who":
                words.append(subject)
            elif text == "again":
                words.append(self._introduce(events[-1].roles["who"], tense, False))
            else:
                words.append(self._predicate(events[int(text) - 1], form or tense, len(events) == 1))
        return self._finish(" ".join(words), ".")

    def ask(self, kind: str, roles: Roles) -> str:
        self.referrer.begin_question()
        past = self.tense == "past" and kind in ("where", "carrying") and self.rng.random() < 0.06
        self._form = "past" if past else "present"
        text = self._say(kind, roles)
        if past and _OF_THE_PRESENT.search(text):
            return self.ask(kind, roles)
        return self._finish(text, "?")

    def _tense_of(self, events: list[Event]) -> str:
        chance = self.rng.random()
        if all(event.kind in STATES for event in events):
            return "present" if chance < 0.3 else self.tense
        if len(events) == 1 and events[0].kind in ACTIONS:
            if chance < (0.09 if self.tense == "present" else 0.03):
                return "perfect" if self.tense == "present" or chance < 0.015 else "pluperfect"
            if events[0].kind in ("move", "carry") and chance > (0.94 if self.tense == "present" else 0.985):
                return "progressive"
        return self.tense

    def _opener(self, event: Event, just_arrived: bool) -> str:
        chance = self.rng.random()
        if just_arrived and event.kind in HANDLING and chance > 0.86:
            return self._say("there_opener", {})
        if chance > (0.3 if event.kind in ACTIONS else 0.08):
            return ""
        if self.referrer.sentence == 1:
            name = "first_opener" if self.tense == "past" else "time_opener"
        elif event.roles["who"] is not self.referrer.last_subject and chance < 0.06:
            name = "aside_opener"
        else:
            name = "time_opener" if chance > 0.25 and not self._told_time else "next_opener"
        # One time of day a story: a second could put its events out of the order in which they are told.
        self._told_time |= name in ("first_opener", "time_opener")
        opener = self._say(name, {})
        return opener + " ," if opener != "then" and self.rng.random() < 0.6 else opener

    def _introduce(self, who: Entity, tense: str, with_aside: bool) -> str:
        subject = self.referrer.refer(who, "subject")
        if with_aside and subject not in OBJECT and self.rng.random() < 0.04:
            self._form = tense if tense in SIMPLE else self.tense
            return f"{subject} , {self._say('subject_aside', {'who': who})} ,"
        return subject

    def _predicate(self, event: Event, form: str, alone: bool) -> str:
        self._form = form
        words = self._say(event.kind, event.roles)
        chance = self.rng.random() * (1 if alone else 3)
        if event.kind in ACTIONS and form in (*SIMPLE, "ing") and chance < 0.09:
            return f"{self._say('adverb', {})} {words}"
        if event.kind in ("move", "move_from", "move_with") and 0.8 < chance < 0.92:
            return f"{words} {self._say('purpose', event.roles)}"
        if event.kind in ACTIONS and alone and form in SIMPLE and chance > 0.93:
            return f"{words} {self._say('manner', event.roles)}"
        return words

    def _finish(self, text: str, stop: str) -> str:
        text = (
            " ".join(text.split())
            .replace(" ,", ",")
            .replace(" ;", ";")
            .replace(" 's", "'s")
            .replace(",,", ",")
            .replace(",;", ";")
            .rstrip(",")
        )
        if self.rng.random() < 0.5:
            text = _CONTRACTIONS.sub(_contract, text)
        if stop == "." and self.rng.random() < 0.01:
            stop = "!"
        return text[0].upper() + text[1:] + stop

    def _choose(self, name: str, roles: Roles | None) -> Phrase:
        while True:
            phrase = self.lists[name].draw(self.rng)
            if (
                roles is None
                or not phrase.roles
                or all(fits(roles.get(token.text), token.form) for token in phrase.roles)
            ):
                self.used_held_out |= phrase.held_out
                return phrase

    def _say(self, name: str, roles: Roles) -> str:
        words = []
        for mark, text, form in self._choose(name, roles).tokens:
            if not mark:
                words.append(text)
                self.plain.append(text)
            elif mark == "{":
                words.append(self._with_particle(self.referrer.refer(roles[text], form)))
            elif mark == "*":
                words.append(self._inflect(text, roles.get(form or "who")))
            elif mark == "^":
                self._particle = text
            elif mark == "<" or self.rng.random() < OPTIONAL:
                words.append(self._say(text, roles))
        return " ".join(words)

    def _with_particle(self, noun: str) -> str:
        particle, self._particle = self._particle, ""
        if not particle:
            return noun
        after = noun in OBJECT.values() or (self.rng.random() < 0.25 and " and " not in noun)
        return f"{noun} {particle}" if after else f"{particle} {noun}"

    def _inflect(self, verb: str, subject: Entity | None) -> str:
        forms = conjugate(verb)
        pronoun = pronoun_of(subject) if subject else "it"
        third = pronoun not in ("I", "we", "they")
        if self._form == "past":
            return "were" if verb == "be" and pronoun in ("we", "they") else forms.past
        if self._form == "present":
            if third:
                return forms.present
            return verb if verb != "be" else "am" if pronoun == "I" else "are"
        if self._form in _AUXILIARIES:
            auxiliary, tense, form = _AUXILIARIES[self._form]
            self._form = tense or self.tense
            words = self._inflect(auxiliary, subject)
            if self.rng.random() < 0.25:
                words += " " + self._say("after_auxiliary", {})
            self._form = form
            return f"{words} {self._inflect(verb, subject)}"
        return forms.ing if self._form == "ing" else forms.perfect
