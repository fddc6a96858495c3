"""The scripted players, and the player who follows a table."""

from enum import IntEnum

from rlnotes._compile.jit import helper, routine
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Floats
from rlnotes.learning.choices import best_action, random_action
from rlnotes.thule.rules.basics import (
    CAPTAIN,
    HUNTER,
    VOTE_NO,
    VOTE_YES,
    WARRIOR,
    Order,
    castle_strength,
    enemy_strength,
    strength,
    strongest,
    village_strength,
)
from rlnotes.thule.rules.orders import target
from rlnotes.thule.rules.rounds import mark_commands
from rlnotes.thule.rules.rows import KINDS, NO_ACTION, ORDERS, World
from rlnotes.thule.rules.senses import affordable, coarse_state, invasions, reach


class Script(IntEnum):
    BALANCED = 0
    RUSH = 1
    FORAGER = 2
    RAIDER = 3
    LATE_BUYER = 4
    RANDOM = 5
    TABLE = 6  # and upward, one for each of the tables


class Reason(IntEnum):
    CASTLE_IS_WEAK = 0
    HOME_IS_INVADED = 1
    WOUNDED = 2
    VILLAGE_IS_WEAK = 3
    ARMY_IN_DANGER = 4
    CAN_RECRUIT = 5
    IDLE = 6
    NOTHING_BETTER = 7
    HABIT = 8


@routine
def vote(g: World, script: int, rng: Rng) -> int:
    """Scripts and tables want higher tax when they are behind. Random play votes by lot."""
    if script == Script.RANDOM:
        return VOTE_YES if rng.random() < 0.5 else VOTE_NO
    player = g.now.turn
    behind = strength(g, strongest(g, player)) < enemy_strength(g, player)
    return VOTE_YES if behind == (g.now.proposal > 0) else VOTE_NO


@routine
def command(g: World, tables: Floats, script: int, rng: Rng) -> int:
    player = g.now.turn
    mark_commands(g, player)
    g.now.reason = Reason.HABIT.value
    if g.legal[NO_ACTION]:
        return NO_ACTION
    if script == Script.RANDOM:
        return random_action(g.legal, rng)
    if script >= Script.TABLE:
        table = tables[script - Script.TABLE.value]
        return best_action(table[coarse_state(g, player)], g.legal, True, rng)
    if script == Script.BALANCED or script == Script.LATE_BUYER:
        return balanced(g, player, script == Script.LATE_BUYER)
    return one_note(g, player, script)


@helper
def can(g: World, who: int, order: Order) -> bool:
    return bool(g.legal[who % KINDS * ORDERS + order.value])


@helper
def give(g: World, who: int, order: Order, reason: Reason) -> int:
    g.now.reason = reason.value
    return who % KINDS * ORDERS + order.value


@helper
def is_idle(g: World, who: int, invaded: bool) -> bool:
    order = g.leaders[who].order
    return bool(order == Order.IDLE or (order == Order.RETURN_TO_VILLAGE and not invaded))


@routine
def carry_on(g: World, player: int) -> int:
    """Repeat a standing order, or else send someone home, or else give any command."""
    g.now.reason = Reason.NOTHING_BETTER.value
    for kind in range(KINDS):
        order = g.leaders[player * KINDS + kind].order
        if order != Order.IDLE and g.legal[kind * ORDERS + order]:
            return int(kind * ORDERS + order)
    for kind in range(KINDS):
        if can(g, kind, Order.RETURN_TO_VILLAGE):
            return kind * ORDERS + Order.RETURN_TO_VILLAGE.value
    action = NO_ACTION
    while not g.legal[action]:
        action -= 1
    return action


@routine
def one_note(g: World, player: int, script: int) -> int:
    """Every leader gets the script's one order. The forager turns on the castle when done."""
    for who in range(player * KINDS, (player + 1) * KINDS):
        order = Order.ATTACK_VILLAGE if script == Script.RAIDER else Order.ATTACK_CASTLE
        if script == Script.FORAGER and can(g, who, Order.FORAGE):
            order = Order.FORAGE
        elif script == Script.FORAGER and can(g, who, Order.SEARCH_MAP):
            order = Order.SEARCH_MAP
        if g.leaders[who].order == Order.IDLE and can(g, who, order):
            return give(g, who, order, Reason.HABIT)
    return carry_on(g, player)


@routine
def balanced(g: World, player: int, late_buyer: bool) -> int:
    first, best = player * KINDS, strongest(g, player)
    castle, enemy = castle_strength(g), enemy_strength(g, player)
    invaded, _ = invasions(g, player)
    bound = g.leaders[best].order == Order.ATTACK_CASTLE

    if reach(g, best) >= castle - 1 and not bound and can(g, best, Order.ATTACK_CASTLE):
        return give(g, best, Order.ATTACK_CASTLE, Reason.CASTLE_IS_WEAK)
    can_defend = strength(g, best) >= enemy and can(g, best, Order.RETURN_TO_VILLAGE)
    if invaded and can_defend and not bound:
        return give(g, best, Order.RETURN_TO_VILLAGE, Reason.HOME_IS_INVADED)
    for who in range(first, first + KINDS):
        order = g.leaders[who].order
        busy = order == Order.ATTACK_CASTLE or order == Order.RETURN_TO_VILLAGE
        if g.leaders[who].wounds >= 2 and not busy and can(g, who, Order.HEAL):
            return give(g, who, Order.HEAL, Reason.WOUNDED)
    if not late_buyer and is_idle(g, best, invaded) and can(g, best, Order.ATTACK_VILLAGE):
        place = target(g, best, Order.ATTACK_VILLAGE.value, False)
        walls = village_strength(g.villages[g.hexes[place].village])
        if strength(g, best) >= max(walls, enemy) + 2:
            return give(g, best, Order.ATTACK_VILLAGE, Reason.VILLAGE_IS_WEAK)

    carrier = first + (WARRIOR if late_buyer else HUNTER)
    if not g.leaders[carrier].alive:
        carrier = best
    army = g.leaders[carrier]
    if army.minions > 0 and army.order != Order.ATTACK_CASTLE and can(g, carrier, Order.RUN_AWAY):
        return give(g, carrier, Order.RUN_AWAY, Reason.ARMY_IN_DANGER)
    if is_idle(g, carrier, invaded) and can(g, carrier, Order.GET_MORE_UNITS):
        can_buy = affordable(g, player)
        enough = reach(g, carrier) + can_buy >= castle - g.rules.castle_decay - 1
        if enough or (can_buy >= 5 and not late_buyer):
            return give(g, carrier, Order.GET_MORE_UNITS, Reason.CAN_RECRUIT)

    for kind in (WARRIOR, HUNTER, CAPTAIN) if late_buyer else (HUNTER, WARRIOR, CAPTAIN):
        for work in (Order.FORAGE, Order.SEARCH_MAP):
            if is_idle(g, first + kind, invaded) and can(g, kind, work):
                return give(g, kind, work, Reason.IDLE)
    return carry_on(g, player)
