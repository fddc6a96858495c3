"""What a user's state, reward or policy function sees of a battle."""

from typing import TYPE_CHECKING, Any

from rlnotes.rpg.rules.rounds import Combat

if TYPE_CHECKING:
    from rlnotes.rpg.battle import Battle


class Situation(int):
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


def situation(battle: "Battle", combat: Combat, state: int) -> Situation:
    now: dict[str, Any] = dict(zip(combat.now.dtype.names, combat.now.item(0), strict=True))
    rows = zip(*combat.fighters.tolist(), strict=True)
    stats = dict(zip(combat.fighters.dtype.names, rows, strict=True))
    seen = Situation(state)
    seen.hero, seen.job = now["hero"], battle.party[now["hero"]]
    seen.hp, seen.max_hp = stats["hp"][:-1], stats["max_hp"][:-1]
    seen.mp, seen.max_mp = stats["mp"][:-1], stats["max_mp"][:-1]
    seen.buffed = tuple(turns > 0 for turns in stats["buff_turns"][:-1])
    seen.boss_hp, seen.boss_max_hp = stats["hp"][-1], stats["max_hp"][-1]
    seen.boss_buffed = stats["buff_turns"][-1] > 0
    seen.pinch, seen.chance, seen.round = now["pinch"], now["chance"], now["round_number"]
    seen.helped, seen.boss_helped = stats["helped"][:-1], stats["helped"][-1]
    seen.harmed, seen.boss_harmed = stats["harmed"][:-1], stats["harmed"][-1]
    seen.damage_dealt, seen.legal = now["dealt"], tuple(combat.legal.nonzero()[0].tolist())
    return seen
