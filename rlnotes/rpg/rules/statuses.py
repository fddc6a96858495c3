"""Timed statuses, such as poison."""

from rlnotes._compile.jit import helper, routine
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Ints, Rows
from rlnotes.rpg.rules.rows import (
    NOBODY,
    Combat,
    Event,
    Fighter,
    Move,
    Status,
    note,
)

# A timer counts half turns: one passes as its bearer's turn begins, and one as that turn ends.
# So a status that is given during a turn does not lose that turn.
HALVES = 2


@helper
def bestow(c: Combat, who: int, move: Move, whom: int, rng: Rng) -> bool:
    """Try to give a move's status. Giving it again starts its turns afresh."""
    chance = move.status_chance * c.affinities[whom, move.status]
    if chance < 1 and rng.random() >= chance:
        return False
    c.timers[whom, move.status] = HALVES * c.statuses[move.status].turns
    restate(c.fighters[whom], c.statuses, c.timers[whom])
    note(c, Event.TAKES_HOLD, who, move.status, whom, 0.0)
    return True


@helper
def clear(c: Combat, who: int, helpful_too: bool) -> None:
    if len(c.statuses):
        for number in range(len(c.statuses)):
            if helpful_too or c.statuses[number].harmful:
                c.timers[who, number] = 0
        restate(c.fighters[who], c.statuses, c.timers[who])


@helper
def resistance(c: Combat, who: int, element: int) -> float:
    """What a fighter's statuses multiply the damage of one element by."""
    scale = 1.0
    for number in range(len(c.statuses)):
        if c.statuses[number].element == element and c.timers[who, number] > 0:
            scale *= c.statuses[number].damage_taken
    return scale


@helper
def open_with_statuses(c: Combat, who: int) -> None:
    for number in range(len(c.statuses)):
        c.timers[who, number] = c.first_timers[who, number]
        if c.timers[who, number]:
            note(c, Event.TAKES_HOLD, who, number, who, 0.0)
    if len(c.statuses):
        restate(c.fighters[who], c.statuses, c.timers[who])


@routine
def restate(fighter: Fighter, statuses: Rows[Status], timers: Ints) -> None:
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
            fighter.damage_taken *= status.damage_taken if status.element == NOBODY else 1.0
            fighter.harmed |= status.harmful
            fighter.helped |= not status.harmful
