"""What learners see: the thesis's sub-states, and a coarse state that fits a table."""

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
from rlnotes.thule.rules.rows import KINDS, ORDERS, World

MONEY_STEPS = (1, 2, 3, 5, 8, 12, 18, 26, 40, 60)  # finer when there is little
SUMMARY = (
    KINDS,
    ORDERS + 1,
    7,
    3,
    3,
    2,
    2,
    2,
    2,
)  # how many values each fact of `coarse_state` has
COARSE_STATES = math.prod(SUMMARY)


@helper
def put(g: World, column: int, value: int) -> int:
    """Store a sub-state of 0 to 10, cut down to the game's level of detail."""
    g.senses[column] = min(value, 10) * g.now.detail // 11
    return column + 1


@helper
def distance(g: World, who: int, place: int) -> int:
    if place == NONE or not g.leaders[who].alive:
        return int(g.now.absent_distance)
    return path_length(g, g.leaders[who].place, place)


@routine
def describe(g: World, player: int) -> None:
    """Fill `g.senses`, in the order of `KingOfThule.substates`."""
    now, seats = g.now, g.seats
    if now.summary:
        state, below = coarse_state(g, player), COARSE_STATES
        for column, values in enumerate(SUMMARY):
            below //= values
            g.senses[column] = state // below % values
        return
    column = put(g, 0, (castle_strength(g) + 1) // 2)
    for offset in range(seats):
        other, walls = (player + offset) % seats, 0
        for number in range(g.seats):
            if g.villages[number].owner == other:
                walls += village_strength(g.villages[number])
        column = put(g, column, (walls + 1) // 2)
        for who in range(other * KINDS, other * KINDS + now.leaders):
            column = put(g, column, (strength(g, who) + 1) // 2)
        if offset:
            column = put(g, column, g.diplomacy[player, other])
    for who in range(player * KINDS, player * KINDS + now.leaders):
        here, enemy = g.leaders[who].place, NONE
        for other in range(g.seats * KINDS):
            there = g.leaders[other].place
            seen = other // KINDS != player and g.leaders[other].alive and g.known[player, there]
            if seen and (
                enemy == NONE or path_length(g, here, there) < path_length(g, here, enemy)
            ):
                enemy = there
        home = target(g, who, Order.RETURN_TO_VILLAGE.value, False)
        village = target(g, who, Order.ATTACK_VILLAGE.value, False)
        for place in (home, CASTLE, enemy, village):
            column = put(g, column, distance(g, who, place))
    money = opponents = 0
    for step in MONEY_STEPS:
        money += int(g.players[player].coins >= step)
    for other in range(seats):
        opponents += int(other != player and g.players[other].alive)
    column = put(g, put(g, column, money), now.tax)
    g.senses[column] = opponents


@helper
def reach(g: World, who: int) -> int:
    """The strength that a leader brings against a building."""
    return int(strength(g, who) + (g.rules.volley if who % KINDS == HUNTER else 0))


@routine
def affordable(g: World, player: int) -> int:
    most = 0
    for number in range(g.seats):
        village = g.villages[number]
        if village.owner == player and village.invader == NONE:
            most = max(most, village.minions)
    return int(min(most, g.players[player].coins // g.rules.minion_price))


@routine
def invasions(g: World, player: int) -> tuple[bool, bool]:
    """Whether the player is invaded, and whether it is invading."""
    invaded = invading = False
    for number in range(g.seats):
        village = g.villages[number]
        invaded |= village.owner == player and village.invader != NONE
        invading |= village.invader == player
    return invaded, invading


@routine
def coarse_state(g: World, player: int) -> int:
    """Nine facts, most of them about the strongest leader, as one number."""
    best = strongest(g, player)
    gap = castle_strength(g) - reach(g, best)
    lead = strength(g, best) - enemy_strength(g, player)
    can_buy = affordable(g, player)
    invaded, invading = invasions(g, player)
    gap_step = 0
    for step in (0, 2, 4, 7, 10, 14):
        gap_step += int(gap >= step)
    state = (best % KINDS * (ORDERS + 1) + g.leaders[best].order) * 7 + gap_step
    state = state * 3 + int(lead >= 0) + int(lead >= 3)
    state = state * 3 + int(can_buy >= 2) + int(can_buy >= 5)
    state = (state * 2 + int(invaded)) * 2 + int(invading)
    state = state * 2 + int(target(g, best, Order.FORAGE.value, False) != NONE)
    return int(state * 2 + int(g.leaders[player * KINDS + HUNTER].order == Order.IDLE))
