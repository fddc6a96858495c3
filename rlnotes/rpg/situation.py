"""What a user's state, reward or policy function sees of a battle."""

import collections
import functools
from collections.abc import Callable, Sequence
from typing import Any, cast

from rlnotes._compile.jit import helper
from rlnotes._compile.numbered import numbered
from rlnotes._util.rows import Ints
from rlnotes.learning.game import State, allowing
from rlnotes.rpg.rules.rows import Combat, boss_of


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
    helped: tuple[bool, ...]  # by a status
    harmed: tuple[bool, ...]
    legal: tuple[int, ...]  # the actions allowed now
    boss_hp: float
    boss_max_hp: float
    boss_buffed: bool
    boss_helped: bool
    boss_harmed: bool
    damage_dealt: float
    pinch: float
    chance: float
    round: int

    def __repr__(self) -> str:
        facts = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"<Situation {int(self)}: {facts}>"


def situation(party: Sequence[str], combat: Combat, state: int) -> Situation:
    now: dict[str, Any] = dict(zip(combat.now.dtype.names, combat.now.tolist()[0], strict=True))
    rows = zip(*combat.fighters.tolist(), strict=True)
    stats = dict(zip(combat.fighters.dtype.names, rows, strict=True))
    seen = Situation(state)
    seen.hero, seen.job = now["hero"], party[now["hero"]]
    seen.hp, seen.max_hp = stats["hp"][:-1], stats["max_hp"][:-1]
    seen.mp, seen.max_mp = stats["mp"][:-1], stats["max_mp"][:-1]
    seen.buffed = tuple(turns > 0 for turns in stats["buff_turns"][:-1])
    seen.boss_hp, seen.boss_max_hp = stats["hp"][-1], stats["max_hp"][-1]
    seen.boss_buffed = stats["buff_turns"][-1] > 0
    seen.pinch, seen.chance, seen.round = now["pinch"], now["chance"], now["round_number"]
    seen.helped, seen.boss_helped = stats["helped"][:-1], stats["helped"][-1]
    seen.harmed, seen.boss_harmed = stats["harmed"][:-1], stats["harmed"][-1]
    seen.damage_dealt = now["dealt"]
    return allowing(seen, combat.legal)


_Facts = cast(Any, collections.namedtuple)("Situation", Situation.__annotations__, module=__name__)


@functools.cache
def sight(party: tuple[str, ...]) -> Callable[..., Any]:
    """`situation` for compiled code, in which a tuple's length must be known beforehand."""
    size = len(party)

    @helper
    def see(c: Combat, state: int, legal: Ints) -> Any:
        now, heroes, boss = c.now[0], c.fighters, c.fighters[boss_of(c)]
        w, x, y, z = heroes[0], heroes[min(1, size)], heroes[min(2, size)], heroes[min(3, size)]
        facts = _Facts(
            hero=now.hero,
            job=party[now.hero],
            hp=(w.hp, x.hp, y.hp, z.hp)[:size],
            max_hp=(w.max_hp, x.max_hp, y.max_hp, z.max_hp)[:size],
            mp=(w.mp, x.mp, y.mp, z.mp)[:size],
            max_mp=(w.max_mp, x.max_mp, y.max_mp, z.max_mp)[:size],
            buffed=(w.buff_turns > 0, x.buff_turns > 0, y.buff_turns > 0, z.buff_turns > 0)[:size],
            helped=(w.helped, x.helped, y.helped, z.helped)[:size],
            harmed=(w.harmed, x.harmed, y.harmed, z.harmed)[:size],
            legal=legal,
            boss_hp=boss.hp,
            boss_max_hp=boss.max_hp,
            boss_buffed=boss.buff_turns > 0,
            boss_helped=boss.helped,
            boss_harmed=boss.harmed,
            damage_dealt=now.dealt,
            pinch=now.pinch,
            chance=now.chance,
            round=now.round_number,
        )
        return numbered(state, facts)

    return see
