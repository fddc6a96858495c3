"""Timed statuses, such as poison."""

from rlnotes._compile.jit import helper, routine
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Ints, Rows
from rlnotes.rpg.rules.combat import (
    NONE,
    Combat,
    EventKind,
    Fighter,
    Move,
    StatusRow,
    log_event,
)

# A timer counts ticks: one passes as its bearer's turn begins, and one as that turn ends.
# So a status that is given during a turn does not lose that turn.
TICKS_PER_TURN = 2


def turns_left(c: Combat) -> Ints:
    """By fighter and status. A turn that is under way counts."""
    return (c.timers + 1) // TICKS_PER_TURN


@helper
def apply_status(c: Combat, who: int, move: Move, whom: int, rng: Rng) -> bool:
    """Try to give a move's status. Giving it again starts its turns afresh."""
    chance = move.status_chance * c.affinities[whom, move.status]
    if chance < 1 and rng.random() >= chance:
        return False
    c.timers[whom, move.status] = TICKS_PER_TURN * c.statuses[move.status].turns
    recompute_stats(c.fighters[whom], c.statuses, c.timers[whom])
    log_event(c, EventKind.TAKES_HOLD, who, move.status, whom, 0.0)
    return True


@helper
def clear_statuses(c: Combat, who: int, helpful_too: bool) -> None:
    if len(c.statuses):
        for number in range(len(c.statuses)):
            if helpful_too or c.statuses[number].harmful:
                c.timers[who, number] = 0
        recompute_stats(c.fighters[who], c.statuses, c.timers[who])


@helper
def resistance(c: Combat, who: int, element: int) -> float:
    """What a fighter's statuses multiply the damage of one element by."""
    scale = 1.0
    for number in range(len(c.statuses)):
        if c.statuses[number].element == element and c.timers[who, number] > 0:
            scale *= c.statuses[number].damage_taken
    return scale


@helper
def apply_initial_statuses(c: Combat, who: int) -> None:
    for number in range(len(c.statuses)):
        c.timers[who, number] = c.first_timers[who, number]
        if c.timers[who, number]:
            log_event(c, EventKind.TAKES_HOLD, who, number, who, 0.0)
    if len(c.statuses):
        recompute_stats(c.fighters[who], c.statuses, c.timers[who])


@routine
def recompute_stats(fighter: Fighter, statuses: Rows[StatusRow], timers: Ints) -> None:
    """Work out a fighter's stats from its base stats and its statuses."""
    base = fighter.base_stats
    fighter.attack, fighter.magic, fighter.speed = base.attack, base.magic, base.speed
    fighter.defence, fighter.magic_defence = base.defence, base.magic_defence
    fighter.hit, fighter.damage_taken = base.hit, 1.0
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
            if status.element == NONE:  # `resistance` deals with the others
                fighter.damage_taken *= status.damage_taken
            fighter.harmed |= status.harmful
            fighter.helped |= not status.harmful
