"""What learners observe: the thesis's sub-states, and a coarse state that fits a table."""

import math

from rlnotes._compile.jit import helper, routine
from rlnotes.thule.rules.basics import (
    CASTLE,
    HUNTER,
    NONE,
    Order,
    castle_strength,
    enemy_strength,
    path_length,
    strength,
    strongest,
    village_strength,
)
from rlnotes.thule.rules.orders import target
from rlnotes.thule.rules.state import N_KINDS, N_ORDERS, World

MONEY_STEPS = (1, 2, 3, 5, 8, 12, 18, 26, 40, 60)  # finer when there is little
# How many values each fact of `summary_state` has. settings.py has their names.
SUMMARY_SIZES = (N_KINDS, N_ORDERS + 1, 7, 3, 3, 2, 2, 2, 2)
N_SUMMARY_STATES = math.prod(SUMMARY_SIZES)


@helper
def set_substate(world: World, column: int, value: int) -> int:
    """Store a sub-state of 0 to 10, cut down to the game's level of detail.

    Return the next column.
    """
    world.substates[column] = min(value, 10) * world.now.detail // 11
    return column + 1


@helper
def distance(world: World, who: int, place: int) -> int:
    if place == NONE or not world.leaders[who].alive:
        return int(world.now.absent_distance)
    return path_length(world, world.leaders[who].place, place)


@helper
def nearest_enemy_place(world: World, who: int) -> int:
    """The hex of the nearest leader of another player that is not in the fog, or NONE."""
    player, here, nearest = who // N_KINDS, world.leaders[who].place, NONE
    for other in range(world.n_players * N_KINDS):
        enemy = world.leaders[other]
        if other // N_KINDS == player or not enemy.alive or not world.known[player, enemy.place]:
            continue
        length = path_length(world, here, enemy.place)
        if nearest == NONE or length < path_length(world, here, nearest):
            nearest = enemy.place
    return nearest


@routine
def write_substates(world: World, player: int) -> None:
    """Fill `world.substates`, in the order of `KingOfThule.substates`."""
    now, n_players = world.now, world.n_players
    if now.summary:
        state, below = summary_state(world, player), N_SUMMARY_STATES
        for column, values in enumerate(SUMMARY_SIZES):
            below //= values
            world.substates[column] = state // below % values
        return
    column = set_substate(world, 0, (castle_strength(world) + 1) // 2)
    for offset in range(n_players):
        other, walls = (player + offset) % n_players, 0
        for number in range(n_players):
            if world.villages[number].owner == other:
                walls += village_strength(world.villages[number])
        column = set_substate(world, column, (walls + 1) // 2)
        for who in range(other * N_KINDS, other * N_KINDS + now.leaders):
            column = set_substate(world, column, (strength(world, who) + 1) // 2)
        if other != player:
            column = set_substate(world, column, world.diplomacy[player, other])
    for who in range(player * N_KINDS, player * N_KINDS + now.leaders):
        enemy = nearest_enemy_place(world, who)
        home = target(world, who, Order.RETURN_TO_VILLAGE.value, False)
        village = target(world, who, Order.ATTACK_VILLAGE.value, False)
        for place in (home, CASTLE, enemy, village):
            column = set_substate(world, column, distance(world, who, place))
    money = opponents = 0
    for step in MONEY_STEPS:
        money += int(world.players[player].coins >= step)
    for other in range(n_players):
        opponents += int(other != player and world.players[other].alive)
    column = set_substate(world, column, money)
    column = set_substate(world, column, now.tax)
    world.substates[column] = opponents


@helper
def siege_strength(world: World, who: int) -> int:
    """The strength that a leader brings against a building."""
    return int(strength(world, who) + (world.rules.volley if who % N_KINDS == HUNTER else 0))


@routine
def affordable(world: World, player: int) -> int:
    """How many minions the player could hire at one of its villages."""
    most = 0
    for number in range(world.n_players):
        village = world.villages[number]
        if village.owner == player and village.invader == NONE:
            most = max(most, village.minions)
    return int(min(most, world.players[player].coins // world.rules.minion_price))


@routine
def invasions(world: World, player: int) -> tuple[bool, bool]:
    """Whether the player is invaded, and whether it is invading."""
    invaded = invading = False
    for number in range(world.n_players):
        village = world.villages[number]
        invaded |= village.owner == player and village.invader != NONE
        invading |= village.invader == player
    return invaded, invading


@routine
def summary_state(world: World, player: int) -> int:
    """Nine facts, most of them about the strongest leader, as one number."""
    best = strongest(world, player)
    gap = castle_strength(world) - siege_strength(world, best)
    lead = strength(world, best) - enemy_strength(world, player)
    can_buy = affordable(world, player)
    invaded, invading = invasions(world, player)
    gap_step = 0
    for step in (0, 2, 4, 7, 10, 14):
        gap_step += int(gap >= step)
    # The facts are the digits of a number whose bases are `SUMMARY_SIZES`.
    state = (best % N_KINDS * (N_ORDERS + 1) + world.leaders[best].order) * 7 + gap_step
    state = state * 3 + int(lead >= 0) + int(lead >= 3)
    state = state * 3 + int(can_buy >= 2) + int(can_buy >= 5)
    state = (state * 2 + int(invaded)) * 2 + int(invading)
    state = state * 2 + int(target(world, best, Order.FORAGE.value, False) != NONE)
    return int(state * 2 + int(world.leaders[player * N_KINDS + HUNTER].order == Order.IDLE))
