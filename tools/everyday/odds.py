"""How often each event happens, in each kind of sentence. An event that makes no sense just then is drawn again."""

from . import events as e
from .plot import Rule
from .wording import Weighted

_MOVES: dict[Rule, float] = {e.move: 25, e.carry: 4, e.join: 3}
_HANDLING: dict[Rule, float] = {
    e.take: 13,
    e.acquire: 3.5,
    e.take_out: 3.5,
    e.wear: 2,
    e.drop: 9,
    e.put_away: 12,
    e.give: 15,
    e.give_back: 10,
    e.take_from: 5,
}
_STATES: dict[Rule, float] = {e.be: 14, e.have: 6, e.be_with: 1, e.be_together: 1, e.stay: 1.5}
_ACTIONS: dict[Rule, float] = {
    e.move_from: 3,
    e.move_for: 1,
    e.carry_from: 1,
    e.drop_at: 5,
    e.receive: 3,
    e.find: 2.5,
    e.fetch: 1.5,
    e.make: 3,
}
_STILL: dict[Rule, float] = {e.not_move: 4.5, e.not_take: 3, e.keep: 3.5, e.chat: 1.2, e.idle: 3.5, e.tend: 1}
_ALONE: dict[Rule, float] = {
    e.lie: 6,
    e.scenery: 2.5,
    e.describe: 1.5,
    e.leave: 1.5,
    e.follow: 8,
    e.be_too: 6,
    e.move_with: 2,
    e.perch: 15,
}

ANY = Weighted((_MOVES | _HANDLING | _STATES | _ACTIONS | _STILL | _ALONE).items())
OPENING = Weighted(
    (_MOVES | _HANDLING | _ACTIONS | _STATES | {e.be: 22, e.have: 13, e.lie: 13, e.scenery: 4, e.move_with: 2}).items()
)
CHAINED = Weighted((_MOVES | _HANDLING | {e.move: 34, e.idle: 6, e.tend: 1.5, e.drop_at: 3, e.make: 2}).items())
PARALLEL = Weighted((_MOVES | _HANDLING | _STATES | {e.stay: 8, e.idle: 3}).items())
TOGETHER: Weighted[Rule] = Weighted([(e.move, 3), (e.be, 1.5), (e.idle, 0.3)])

HANDLING = frozenset(rule.__name__ for rule in _HANDLING)
STATES = frozenset(rule.__name__ for rule in _STATES) | {"lie", "be_too"}
ACTIONS = frozenset(rule.__name__ for rule in _MOVES | _HANDLING | _ACTIONS)
