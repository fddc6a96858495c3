"""What a user's state, reward or policy function sees of a battle."""

import collections
import functools
from collections.abc import Callable
from typing import Any

from rlnotes._compile.jit import helper
from rlnotes._compile.numbered import numbered
from rlnotes._util.rows import Ints, Rows, rows
from rlnotes.learning.game import State
from rlnotes.rpg.rules.combat import Combat, CombatState, Fighter


class Situation(State):
    """A moment in a battle: the state's number, which also carries all that the number hides.

    All tuples but `legal` have an entry for each hero, in party order.
    """

    hero: int  # whose turn it is
    job: str  # and that hero's job
    hp: tuple[float, ...]
    max_hp: tuple[float, ...]
    mp: tuple[float, ...]
    max_mp: tuple[float, ...]
    buffed: tuple[bool, ...]
    boss_hp: float
    boss_max_hp: float
    boss_buffed: bool
    pinch: float
    chance: float
    round: int
    helped: tuple[bool, ...]  # by a status
    boss_helped: bool
    harmed: tuple[bool, ...]
    boss_harmed: bool
    damage_dealt: float
    legal: tuple[int, ...]  # the actions allowed now

    def __repr__(self) -> str:
        facts = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"<Situation {int(self)}: {facts}>"


def _tuple_class(name: str, fields: list[str]) -> Any:
    return collections.namedtuple(name, fields, module=__name__)


_SituationTuple = _tuple_class("Situation", list(Situation.__annotations__))
# Python reads these far faster than NumPy's records, and they hold Python's own numbers.
_PlainNow = _tuple_class("_PlainNow", list(rows(CombatState).dtype.names))
_PlainFighter = _tuple_class("_PlainFighter", list(rows(Fighter).dtype.names))


def situation(party: tuple[str, ...], combat: Combat, state: int) -> Situation:
    now = _PlainNow(*combat.now.tolist()[0])
    fighters = [_PlainFighter(*row) for row in combat.fighters.tolist()]
    legal = tuple(combat.legal.nonzero()[0].tolist())
    seen = Situation(state)
    vars(seen).update(
        zip(_SituationTuple._fields, _field_reader(party)(now, fighters, legal), strict=True)
    )
    return seen


@functools.cache
def compiled_situation(party: tuple[str, ...]) -> Callable[[Combat, int, Ints], object]:
    """`situation` for compiled code, which cannot subclass int."""
    read_fields = _field_reader(party)

    @helper
    def see(c: Combat, state: int, legal: Ints) -> object:
        return numbered(state, read_fields(c.now[0], c.fighters, legal))

    return see


@functools.cache
def _field_reader(party: tuple[str, ...]) -> Callable[..., tuple[object, ...]]:
    """The function that gives a situation's fields, in Python and in compiled code alike.

    numba must know a tuple's length beforehand. So there is a function for each party, which reads
    four fighters and cuts each tuple to the party's size.
    """
    size = len(party)
    second, third, fourth = (min(place, size) for place in (1, 2, 3))

    @helper
    def read_fields(now: CombatState, fighters: Rows[Fighter], legal: object) -> tuple[object, ...]:
        a, b, c, d = fighters[0], fighters[second], fighters[third], fighters[fourth]
        boss = fighters[size]
        fields: tuple[object, ...] = _SituationTuple(
            hero=now.hero,
            job=party[now.hero],
            hp=(a.hp, b.hp, c.hp, d.hp)[:size],
            max_hp=(a.max_hp, b.max_hp, c.max_hp, d.max_hp)[:size],
            mp=(a.mp, b.mp, c.mp, d.mp)[:size],
            max_mp=(a.max_mp, b.max_mp, c.max_mp, d.max_mp)[:size],
            buffed=(a.buff_turns > 0, b.buff_turns > 0, c.buff_turns > 0, d.buff_turns > 0)[:size],
            boss_hp=boss.hp,
            boss_max_hp=boss.max_hp,
            boss_buffed=boss.buff_turns > 0,
            pinch=now.pinch,
            chance=now.chance,
            round=now.round_number,
            helped=(a.helped, b.helped, c.helped, d.helped)[:size],
            boss_helped=boss.helped,
            harmed=(a.harmed, b.harmed, c.harmed, d.harmed)[:size],
            boss_harmed=boss.harmed,
            damage_dealt=now.dealt,
            legal=legal,
        )
        return fields

    return read_fields
