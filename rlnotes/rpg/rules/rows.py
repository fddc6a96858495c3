"""The names that all the rules use, the reward and the log."""

from enum import IntEnum
from typing import Any, NamedTuple

from rlnotes._support.jit import helper

NOBODY = -1


class Effect(IntEnum):
    PHYSICAL = 0
    MAGIC = 1
    AFFLICT = 2  # this and those above are aimed at the enemy
    HEAL = 3
    BUFF = 4
    AID = 5
    GUARD = 6
    REVIVE = 7
    RESTORE_MP = 8
    CURE = 9


class Aim(IntEnum):
    FIRST = 0
    RANDOM = 1
    LOWEST_HP = 2
    STRONGEST = 3
    MOST_HURT = 4
    NEEDIEST = 5  # whoever the skill can do most for
    SELF = 6
    ALL = 7


class NoMp(IntEnum):
    LOSE_TURN = 0
    ATTACK = 1
    FORBIDDEN = 2


class Coding(IntEnum):
    EACH = 0
    JOINT = 1
    SHARED = 2


class Event(IntEnum):
    WORKS = 0
    CRITICAL = 1
    MISSES = 2
    LACKS_MP = 3
    TAKES_HOLD = 4  # in this and those below, the slot is a status
    TICKS = 5
    SKIPS = 6


class Term(IntEnum):
    """The start of the tally: the rounds, then a sum for each reward term."""

    LENGTH = 0
    DAMAGE = 1
    NO_MP = 2
    HEAL = 3
    HEAL_LOW = 4
    BUFF = 5
    BUFFED_SKILL = 6
    PINCH_HEAL = 7
    CHANCE_ATTACK = 8
    WIN = 9
    LOSS = 10
    DAMAGE_TAKEN = 11
    HERO_FALLS = 12
    WASTED_HEAL = 13
    PER_ROUND = 14
    POTENTIAL_HEALTH = 15
    POTENTIAL_BUFF = 16


class Fact(IntEnum):
    """The middle of the tally. Move counts follow."""

    HP_LEFT = 17
    MP_LEFT = 18
    FIRST_DEATH_ROUND = 19
    FIRST_DEATH_HERO = 20


class Rules(NamedTuple):
    stat_weight: float
    defence_weight: float
    power_on_stat: bool
    spread: float
    critical_damage: float
    speed_spread: float
    by_speed: bool  # whether the order of turns can differ from the party's
    buff_turns: int
    no_mp: int
    coding: int
    chance_is_hp_lost: bool
    script_checks_mp: bool
    script_buffs: bool
    max_rounds: int
    potential_gamma: float


@helper
def boss_of(c: Any) -> int:
    return len(c.fighters) - 1


@helper
def base_damage(c: Any, who: int, move: Any, whom: int, boost: float) -> float:
    """Damage before the roll. A buff raises the attack stat only."""
    user, target, rules = c.fighters[who], c.fighters[whom], c.rules
    if move.effect == Effect.PHYSICAL:
        stat, defence = user.attack * boost, target.defence
    else:
        stat, defence = user.magic, target.magic_defence
    if rules.power_on_stat:
        damage = stat * move.power * rules.stat_weight - defence * rules.defence_weight
    else:
        damage = (stat * rules.stat_weight - defence * rules.defence_weight) * move.power
    return float(max(damage, 0.0) + move.amount if move.amount else damage)


@helper
def hit_chance(user: Any, move: Any, target: Any) -> float:
    if move.effect == Effect.PHYSICAL:
        return float(move.hit * user.hit * (1 - target.evade))
    return float(move.hit)


@helper
def is_usable(c: Any, move: Any) -> bool:
    """Whether a hero's move can be chosen, MP aside."""
    if move.effect == Effect.REVIVE and c.now[0].living == boss_of(c):
        return False
    return bool(move.stock == NOBODY or c.stocks[move.stock].left > 0)


@helper
def earn(c: Any, term: Term, amount: float) -> None:
    now, reward = c.now[0], c.pay[term.value] * amount
    now.reward += reward
    c.tally[term.value] += reward
    if now.logged:
        c.events[now.logged - 1].reward += reward


@helper
def note(c: Any, what: Event, who: int, slot: int, whom: int, amount: float) -> None:
    now = c.now[0]
    if now.logged < len(c.events):
        event, target = c.events[now.logged], c.fighters[whom]
        event.what, event.round_number = what.value, now.round_number
        event.who, event.slot, event.whom = who, slot, whom
        event.amount, event.buffed, event.reward = amount, now.buffed, 0
        event.mp_left, event.their_hp, event.their_mp = c.fighters[who].mp, target.hp, target.mp
        now.logged += 1
