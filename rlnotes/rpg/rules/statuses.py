"""Timed statuses, falling, and the order of turns."""

import math
from typing import Any

from rlnotes._support.jit import helper, routine
from rlnotes.learning.game import Rng
from rlnotes.rpg.rules.rows import Event, Fact, Term, boss_of, earn, note

# A timer counts half turns: one passes as its bearer's turn begins, and one as that turn ends.
# So a status that is given during a turn does not lose that turn.
HALVES = 2


@routine
def restate(fighter: Any, statuses: Any, timers: Any) -> None:
    """Work out a fighter's stats from its own and from its statuses."""
    own = fighter.own
    fighter.attack, fighter.magic, fighter.speed = own.attack, own.magic, own.speed
    fighter.defence, fighter.magic_defence = own.defence, own.magic_defence
    fighter.hit, fighter.damage_taken = own.hit, 1.0
    fighter.helped = fighter.harmed = False
    for number in range(len(statuses)):
        if timers[number] > 0:
            status = statuses[number]
            fighter.attack *= status.attack
            fighter.magic *= status.magic
            fighter.defence *= status.defence
            fighter.magic_defence *= status.magic_defence
            fighter.speed *= status.speed
            fighter.hit *= status.hit
            fighter.damage_taken *= status.damage_taken
            fighter.harmed |= status.harmful
            fighter.helped |= not status.harmful


@helper
def clear(c: Any, who: int, helpful_too: bool) -> None:
    if len(c.statuses):
        for number in range(len(c.statuses)):
            if helpful_too or c.statuses[number].harmful:
                c.timers[who, number] = 0
        restate(c.fighters[who], c.statuses, c.timers[who])


@helper
def bestow(c: Any, who: int, move: Any, whom: int, rng: Rng) -> bool:
    """Try to give a move's status. Giving it again starts its turns afresh."""
    chance = move.status_chance * c.affinities[whom, move.status]
    if chance < 1 and rng.random() >= chance:
        return False
    c.timers[whom, move.status] = HALVES * c.statuses[move.status].turns
    restate(c.fighters[whom], c.statuses, c.timers[whom])
    note(c, Event.TAKES_HOLD, who, move.status, whom, 0.0)
    return True


@helper
def count_damage(c: Any, whom: int, damage: float) -> None:
    target, now = c.fighters[whom], c.now[0]
    if whom == boss_of(c):
        now.dealt += damage
        earn(c, Term.DAMAGE, damage / target.max_hp)
        return
    earn(c, Term.DAMAGE_TAKEN, damage / target.max_hp)
    if target.hp <= 0:
        now.living -= 1
        target.buff_turns, target.guard = 0, 1.0
        clear(c, whom, True)
        earn(c, Term.HERO_FALLS, 1.0)
        if not c.tally[Fact.FIRST_DEATH_ROUND.value]:
            c.tally[Fact.FIRST_DEATH_ROUND.value] = now.round_number
            c.tally[Fact.FIRST_DEATH_HERO.value] = whom + 1


@helper
def begin_turn(c: Any, who: int) -> bool:
    """Let statuses work, and return whether the fighter gets to act."""
    fighter, acts = c.fighters[who], True
    fighter.guard = 1.0
    for number in range(len(c.statuses) if fighter.helped or fighter.harmed else 0):
        if c.timers[who, number] > 0:
            status, before = c.statuses[number], fighter.hp
            c.timers[who, number] -= 1
            if status.hp_per_turn:
                change = max(1.0, math.floor(abs(status.hp_per_turn) * fighter.max_hp + 1e-9))
                change = -change if status.hp_per_turn < 0 else change
                fighter.hp = min(max(before + change, 0.0), fighter.max_hp)
                note(c, Event.TICKS, who, number, who, fighter.hp - before)
                if change < 0:
                    count_damage(c, who, -change)
            if status.skips_turn and acts and fighter.hp > 0:
                acts = False
                note(c, Event.SKIPS, who, number, who, 0.0)
    return bool(acts and fighter.hp > 0)


@helper
def end_turn(c: Any, who: int) -> None:
    fighter = c.fighters[who]
    if fighter.helped or fighter.harmed:
        for number in range(len(c.statuses)):
            c.timers[who, number] -= c.timers[who, number] % HALVES
        restate(fighter, c.statuses, c.timers[who])


@routine
def line_up(fighters: Any, order: Any, spread: float, rng: Rng) -> None:
    """Sort the turns, fastest first. Of equals, heroes go in party order, and the boss last."""
    for who in range(len(fighters)):
        luck = 1 + spread * (2 * rng.random() - 1) if spread else 1.0
        fighters[who].pace = fighters[who].speed * luck
    for turn in range(len(order)):
        who, place = min(turn, len(fighters) - 1), turn
        while place and fighters[order[place - 1]].pace < fighters[who].pace:
            order[place] = order[place - 1]
            place -= 1
        order[place] = who
