"""The names that all the rules use, the random numbers, and small facts about a position."""

from enum import IntEnum
from types import SimpleNamespace

from rlnotes._compile.jit import helper, python_only, routine
from rlnotes._compile.rng import Rng
from rlnotes.thule.rules.state import N_KINDS, NO_ACTION, Village, World

NONE = -1
CASTLE = 0  # its hex
FAR = 99  # the length of a path that does not exist
CAPTAIN, HUNTER, WARRIOR = range(N_KINDS)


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


class RoundEvent(IntEnum):
    """What the log tells. `who` is a leader, but a player in CONQUERS and OUT, and NONE in LAW."""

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


class Detail(IntEnum):
    """What `report` passes on besides events, and with which facts."""

    STEPS = 0  # who, from where, to where
    STORMS = 1  # who, the village's holder
    FIGHTS = 2  # attacker, defender, defence, then both sides' points after the volley
    SURVIVES = 3  # who, minions lost, wounds taken
    BATTLE_ENDS = 4  # both sides' points


@python_only
def report(world: World, what: RoundEvent | Detail, *facts: int) -> None:
    """Call the listener that round_log.py has set on a snapshot of the world."""
    if isinstance(world, SimpleNamespace):
        world.listener(what, *map(int, facts))


@helper
def seed_rng(world: World, seed: int) -> None:
    """Scramble a seed into the two halves of the state of `uniform`."""
    now = world.now
    now.rng_1 = 1 + (seed % 2147483562 * 1103515245 + 12345) % 2147483562
    now.rng_2 = 1 + (seed % 2147483398 * (seed % 65521 + 69069) + seed // 7) % 2147483398


@helper
def draw_seed(rng: Rng) -> int:
    return int(rng.random() * 2**40)


@helper
def uniform(world: World) -> float:
    """A number from 0 to 1, by L'Ecuyer's combined generator of 1988.

    A recorded game seeds it once, so that the seed and the commands are a whole record. A game that
    is stepped seeds it at every step from the caller's generator, so copies play on differently.
    """
    now = world.now
    now.rng_1 = now.rng_1 * 40014 % 2147483563
    now.rng_2 = now.rng_2 * 40692 % 2147483399
    return float((now.rng_1 - now.rng_2) % 2147483562 / 2147483562)


@helper
def random_below(world: World, limit: int) -> int:
    """A random whole number from 0 to `limit - 1`. With only one choice, nothing is drawn."""
    return int(uniform(world) * limit) if limit > 1 else 0


@helper
def log_event(world: World, event: RoundEvent, who: int, whom: int, amount: int) -> None:
    report(world, event, who, whom, amount)
    now = world.now
    if now.n_events < len(world.events):
        row = world.events[now.n_events]
        row.round_number, row.event = now.round_number, event.value
        row.who, row.whom, row.amount = who, whom, amount
        now.n_events += 1


@helper
def strength(world: World, who: int) -> int:
    leader = world.leaders[who]
    return int(leader.level + leader.minions - leader.wounds) if leader.alive else 0


@helper
def village_strength(village: Village) -> int:
    return int(1 + village.minions) if village.invader == NONE else 0


@helper
def castle_strength(world: World) -> int:
    rules = world.rules
    return int(max(1, rules.castle_strength - rules.castle_decay * world.now.round_number))


@helper
def holder(village: Village) -> int:
    """The player who occupies a village: its invader, or else its owner."""
    return int(village.owner if village.invader == NONE else village.invader)


@helper
def path_length(world: World, start: int, end: int) -> int:
    return int(world.paths[world.now.layout, start, end])


@helper
def friendly(world: World, player: int, other: int) -> bool:
    return bool(world.diplomacy[player, other] >= world.rules.friendly_from)


@helper
def set_diplomacy(world: World, player: int, other: int, level: int) -> None:
    world.diplomacy[player, other] = world.diplomacy[other, player] = min(max(level, 1), 5)


@routine
def strongest(world: World, player: int) -> int:
    """The player's strongest leader, the first of equals; a dead one only if all are."""
    best = player * N_KINDS
    for who in range(best + 1, best + N_KINDS):
        if strength(world, who) > strength(world, best):
            best = who
    return best


@routine
def enemy_strength(world: World, player: int) -> int:
    """The strength of the strongest leader of any other player."""
    most = 0
    for who in range(world.n_players * N_KINDS):
        if who // N_KINDS != player:
            most = max(most, strength(world, who))
    return most


@routine
def discover(world: World, player: int, centre: int, radius: int) -> None:
    """Lift the player's fog from every hex within `radius` of `centre`."""
    for rank in range(len(world.hexes)):
        place = world.by_distance[centre, rank]
        if world.distances[centre, place] > radius:
            break
        world.known[player, place] = True
