"""Constructs the situations in which a small mistake in a port of some rules changes the move."""

import itertools
from collections.abc import Iterator

import numpy as np

from rlnotes._compile.jit import helper, jit_enabled
from rlnotes._compile.kernels import Kernel
from rlnotes._compile.rng import Rng
from rlnotes.designer.rollouts import RolloutRng
from rlnotes.designer.rules import MAX_RULES
from rlnotes.rpg.rules.combat import (
    Combat,
    Tactic,
    TacticCondition,
    boss_index,
    is_usable,
    party_health,
)
from rlnotes.rpg.rules.statuses import TICKS_PER_TURN, clear_statuses, recompute_stats
from rlnotes.rpg.rules.tactics import Quantity, holds, measure_quantity

_STEPS = 400_000  # after which a situation is taken to be impossible
_NOISE = 0.002  # the probability of keeping a change for the worse
_OF_THE_LIVING = Quantity.LOWEST_HP, Quantity.LOWEST_MP, Quantity.PARTY_STATUS
_HP, _MP, _TIMER, _BUFF, _ROUND, _STOCK = range(6)  # of the numbers in a situation


def edge_cases(c: Combat) -> Iterator[None]:
    """Put the battle into each such situation in turn, for the hero whose turn it is. In each, one
    condition decides the move, and is at its level, or would change if the fallen counted."""
    first, rng = int(c.now[0].hero) * MAX_RULES, RolloutRng(jit_enabled())
    for number, side in itertools.product(range(first, first + MAX_RULES), ("first", "second")):
        quantity = c.tactics[number][side].quantity
        for of_fallen in (False, True) if quantity in _OF_THE_LIVING else (False,):
            if quantity != Quantity.NOTHING and reach(
                c, number, side == "first", of_fallen, rng.rng
            ):
                for who in np.flatnonzero(c.fighters["hp"] == 0).tolist():
                    clear_statuses(c, who, True)
                yield


def _reach(c: Combat, number: int, is_first: bool, of_fallen: bool, rng: Rng) -> bool:
    """A local search, which changes one number at a time until nothing is amiss."""
    first, least = number - number % MAX_RULES, np.inf
    for _ in range(_STEPS):
        kind, who = _below(_STOCK + 1, rng), _below(len(c.fighters), rng)
        slot = _below(len(c.stocks) if kind == _STOCK else len(c.statuses), rng)
        rule = c.tactics[number if rng.random() < 0.5 else first + _below(MAX_RULES, rng)]
        level = _level(rule.first if rng.random() < 0.5 else rule.second)
        before = _swap(c, kind, who, slot, _candidate(c, kind, who, level, rng))
        amiss = _amiss(c, number, is_first, of_fallen)
        if amiss == 0:
            return True
        if amiss <= least or rng.random() < _NOISE:
            least = amiss
        else:
            _swap(c, kind, who, slot, before)
    return False


reach = Kernel(_reach)


@helper
def _amiss(c: Combat, number: int, is_first: bool, of_fallen: bool) -> float:
    """How far the situation is from the one that is wanted for a condition of this rule."""
    rule, first = c.tactics[number], number - number % MAX_RULES
    condition, other = (rule.first, rule.second) if is_first else (rule.second, rule.first)
    # The rule's own needs weigh most, or spending all MP would be an easy way past its rivals.
    amiss, instead = float(MAX_RULES * (2 - int(_can_make(c, rule)) - int(_is_met(c, other)))), 0
    for rival in range(first + MAX_RULES - 1, first - 1, -1):
        row = c.tactics[rival]
        if (
            rival != number
            and _can_make(c, row)
            and _is_met(c, row.first)
            and _is_met(c, row.second)
        ):
            amiss, instead = (amiss + 1, instead) if rival < number else (amiss, row.action)
    amiss += instead == rule.action
    value = measure_quantity(c, condition.quantity, condition.status)
    if not of_fallen:
        return amiss + min(abs(value - _level(condition)), 1.0)
    lowest = 1.0  # among the fallen, who have no HP and no status
    for who in range(boss_index(c)):
        hero = c.fighters[who]
        if hero.hp == 0 and condition.quantity != Quantity.LOWEST_MP:
            lowest = 0.0
        elif hero.hp == 0 and hero.max_mp:
            lowest = min(lowest, hero.mp / hero.max_mp)
    return amiss + int(value < _level(condition)) + int(lowest >= _level(condition))


@helper
def _candidate(c: Combat, kind: int, who: int, level: float, rng: Rng) -> float:
    """A new value for a number: one that puts a quantity at the level, an extreme, or any."""
    fighter, roll = c.fighters[who], rng.random()
    if kind > _MP:
        return level if roll < 0.4 else 0.0 if roll < 0.6 else level + 1 + _below(4, rng)
    full = fighter.max_hp if kind == _HP else fighter.max_mp
    value = level * full if roll < 0.3 else float(int((4 * rng.random() - 1) * full))
    if roll > 0.8 and kind == _HP:
        value = fighter.hp + (level - party_health(c)) * c.now[0].full_hp
    must_live = kind == _HP and (who == c.now[0].hero or who == boss_index(c))
    return float(min(max(round(value * 1e6) / 1e6, 1.0 if must_live else 0.0), full))


@helper
def _swap(c: Combat, kind: int, who: int, slot: int, value: float) -> float:
    """Set a number, within its limits, and return what it was."""
    fighter, now, before = c.fighters[who], c.now[0], 0.0
    if kind == _HP:
        now.living += int(value > 0) - int(fighter.hp > 0)
        before, fighter.hp = fighter.hp, value
    elif kind == _MP:
        before, fighter.mp = fighter.mp, value
    elif kind == _BUFF:
        before, fighter.buff_turns = fighter.buff_turns, int(value)
    elif kind == _ROUND:
        before, now.round_number = now.round_number, max(1, int(value))
    elif kind == _STOCK and len(c.stocks):
        before, c.stocks[slot].left = c.stocks[slot].left, min(int(value), c.stocks[slot].full)
    elif kind == _TIMER and len(c.statuses):
        before = c.timers[who, slot] // TICKS_PER_TURN
        c.timers[who, slot] = TICKS_PER_TURN * min(int(value), c.statuses[slot].turns)
        recompute_stats(fighter, c.statuses, c.timers[who])
    return float(before)


@helper
def _can_make(c: Combat, rule: Tactic) -> bool:
    hero = c.fighters[c.now[0].hero]
    move = c.moves[hero.first_move + rule.action]
    return bool(move.mp <= hero.mp and is_usable(c, move))


@helper
def _is_met(c: Combat, condition: TacticCondition) -> bool:
    return bool(condition.quantity == Quantity.NOTHING or holds(c, condition))


@helper
def _level(condition: TacticCondition) -> float:
    return float(condition.high if condition.high < np.inf else condition.low)


@helper
def _below(count: int, rng: Rng) -> int:
    return int(rng.random() * count)
