"""The names that all the rules use, the dice, and small facts about a position."""

from enum import IntEnum

from rlnotes._compile.jit import helper, routine
from rlnotes._compile.rng import Rng
from rlnotes.thule.rules.rows import KINDS, NO_ACTION, Village, World
from rlnotes.thule.rules.witness import witness

NONE = -1
CASTLE = 0  # its hex
FAR = 99  # the length of a path that does not exist
CAPTAIN, HUNTER, WARRIOR = range(KINDS)


class Order(IntEnum):
    ATTACK_CASTLE = 0
    ATTACK_VILLAGE = 1
    FORAGE = 2
    GET_MORE_UNITS = 3
    HEAL = 4
    RETURN_TO_VILLAGE = 5
    RUN_AWAY = 6
    SEARCH_MAP = 7
    IDLE = 8


VOTE_YES, VOTE_NO, SURRENDER = NO_ACTION + 1, NO_ACTION + 2, NO_ACTION + 3


class Ending(IntEnum):
    OPEN = 0
    CASTLE = 1
    VILLAGES = 2
    LEADERS = 3
    SURRENDER = 4
    ABORTED = 5


class Event(IntEnum):
    BEATS = 0
    DIES = 1
    RETREATS = 2
    FLEES = 3
    TRADES = 4
    FORAGES = 5
    RECRUITS = 6
    HEALS = 7
    SCOUTS = 8
    INVADES = 9
    FREES = 10
    REPELLED = 11
    FAILS_AT_CASTLE = 12
    TAKES_CASTLE = 13
    CONQUERS = 14
    LAW = 15
    OUT = 16


@helper
def seed_dice(g: World, seed: int) -> None:
    now = g.now
    now.die_1 = 1 + (seed % 2147483562 * 1103515245 + 12345) % 2147483562
    now.die_2 = 1 + (seed % 2147483398 * (seed % 65521 + 69069) + seed // 7) % 2147483398


@helper
def draw_seed(rng: Rng) -> int:
    return int(rng.random() * 2**40)


@helper
def roll(g: World) -> float:
    """A number from 0 to 1, by L'Ecuyer's combined generator of 1988.

    A recorded game seeds it once, so that the seed and the commands are a whole record. A game that
    is stepped seeds it at every step from the caller's generator, so a copy foretells nothing.
    """
    now = g.now
    now.die_1 = now.die_1 * 40014 % 2147483563
    now.die_2 = now.die_2 * 40692 % 2147483399
    return float((now.die_1 - now.die_2) % 2147483562 / 2147483562)


@helper
def lot(g: World, options: int) -> int:
    return int(roll(g) * options) if options > 1 else 0


@helper
def note(g: World, event: Event, who: int, whom: int, amount: int) -> None:
    witness(g, event, who, whom, amount)
    now = g.now
    if now.logged < len(g.events):
        row = g.events[now.logged]
        row.round_number, row.event = now.round_number, event.value
        row.who, row.whom, row.amount = who, whom, amount
        now.logged += 1


@helper
def strength(g: World, who: int) -> int:
    leader = g.leaders[who]
    return int(leader.level + leader.minions - leader.wounds) if leader.alive else 0


@helper
def village_strength(village: Village) -> int:
    return int(1 + village.minions) if village.invader == NONE else 0


@helper
def castle_strength(g: World) -> int:
    rules = g.rules
    return int(max(1, rules.castle_strength - rules.castle_decay * g.now.round_number))


@helper
def holder(village: Village) -> int:
    return int(village.owner if village.invader == NONE else village.invader)


@helper
def path_length(g: World, start: int, end: int) -> int:
    return int(g.paths[g.now.layout, start, end])


@helper
def friendly(g: World, player: int, other: int) -> bool:
    return bool(g.diplomacy[player, other] >= g.rules.friendly_from)


@helper
def set_diplomacy(g: World, player: int, other: int, level: int) -> None:
    g.diplomacy[player, other] = g.diplomacy[other, player] = min(max(level, 1), 5)


@routine
def strongest(g: World, player: int) -> int:
    """The player's strongest leader, the first of equals; a dead one only if all are."""
    best = player * KINDS
    for who in range(best + 1, best + KINDS):
        if strength(g, who) > strength(g, best):
            best = who
    return best


@routine
def enemy_strength(g: World, player: int) -> int:
    most = 0
    for who in range(g.seats * KINDS):
        if who // KINDS != player:
            most = max(most, strength(g, who))
    return most


@routine
def discover(g: World, player: int, centre: int, reach: int) -> None:
    for rank in range(len(g.hexes)):
        place = g.by_distance[centre, rank]
        if g.apart[centre, place] > reach:
            break
        g.known[player, place] = True
