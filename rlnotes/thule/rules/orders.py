"""What a leader does in a round: its reflexes, its path, and its standing order."""

from rlnotes._compile.jit import helper, routine
from rlnotes.thule.rules.basics import (
    CASTLE,
    FAR,
    NONE,
    WARRIOR,
    Event,
    Order,
    discover,
    friendly,
    holder,
    lot,
    note,
    path_length,
    strength,
)
from rlnotes.thule.rules.fights import duel, storm_castle, storm_village
from rlnotes.thule.rules.rows import KINDS, World
from rlnotes.thule.rules.witness import Detail, witness


@routine
def foe(g: World, who: int, reach: int, seen_only: bool, by_lot: bool) -> int:
    """The strongest unfriendly leader within reach."""
    player, here = who // KINDS, g.leaders[who].place
    found, most, tied = NONE, 0, 0
    for other in range(g.seats * KINDS):
        there, power = g.leaders[other].place, strength(g, other)
        if other // KINDS == player or power == 0 or g.apart[here, there] > reach:
            continue
        if friendly(g, player, other // KINDS) or (seen_only and not g.known[player, there]):
            continue
        if power > most:
            found, most, tied = other, power, 1
        elif power == most and by_lot:
            tied += 1
            found = other if lot(g, tied) == 0 else found
    return found


@helper
def threat(g: World, who: int, by_lot: bool) -> int:
    other = foe(g, who, g.rules.threat_range, True, by_lot)
    return other if other != NONE and strength(g, other) > strength(g, who) else NONE


@helper
def appeal(g: World, who: int, order: int, place: int) -> int:
    """How far a hex is as a target for an order: FAR if it is none."""
    player, spot = who // KINDS, g.hexes[place]
    length = path_length(g, g.leaders[who].place, place)
    if order == Order.FORAGE:
        return length if spot.forest and g.known[player, place] else FAR
    if order == Order.SEARCH_MAP:
        return length if place != CASTLE and not g.known[player, place] else FAR
    village = g.villages[spot.village]
    if (village.owner == player) == (order == Order.ATTACK_VILLAGE):
        return FAR
    if order == Order.GET_MORE_UNITS:
        can_pay = g.players[player].coins >= g.rules.minion_price
        return length if can_pay and village.invader == NONE and village.minions > 0 else FAR
    if order == Order.RETURN_TO_VILLAGE and village.invader != NONE:
        return length - FAR  # an invaded village comes before any other
    return length


@routine
def target(g: World, who: int, order: int, by_lot: bool) -> int:
    """The hex that an order sends a leader to, or NONE if the order is not possible."""
    leader = g.leaders[who]
    if order == Order.ATTACK_CASTLE:
        return CASTLE
    if order == Order.HEAL:
        return int(leader.place) if leader.wounds > 0 else NONE
    if order == Order.RUN_AWAY:
        other = threat(g, who, by_lot)
        return NONE if other == NONE else int(g.leaders[other].place)
    if order == Order.IDLE:
        return NONE
    anywhere = order == Order.FORAGE or order == Order.SEARCH_MAP
    found, least, tied = NONE, FAR, 0
    for number in range(len(g.hexes) if anywhere else g.seats):
        place = number if anywhere else g.villages[number].place
        length = appeal(g, who, order, place)
        if length < least:
            found, least, tied = place, length, 1
        elif length == least and least < FAR and by_lot:
            tied += 1
            found = place if lot(g, tied) == 0 else found
    return found


@routine
def stride(g: World, who: int, mark: int, away: bool) -> None:
    """One hex along a shortest path to `mark`, or straight away from it."""
    leader = g.leaders[who]
    found, least, tied = leader.place, FAR, 0
    for side in range(6):
        place = g.sides[leader.place, side]
        if place == NONE or place == CASTLE or g.hexes[place].lake:
            continue
        length = -g.apart[place, mark] if away else path_length(g, place, mark)
        if length < least:
            found, least, tied = place, length, 1
        elif length == least:
            tied += 1
            found = place if lot(g, tied) == 0 else found
    witness(g, Detail.STEPS, who, leader.place, found)
    leader.place = found
    discover(g, who // KINDS, found, 1)


@routine
def trade(g: World, who: int) -> None:
    player, here = who // KINDS, g.leaders[who].place
    for other in range(g.seats * KINDS):
        partner = other // KINDS
        if partner == player or not g.leaders[other].alive or not friendly(g, player, partner):
            continue
        if g.apart[here, g.leaders[other].place] <= 1 and not g.traded[player, partner]:
            g.traded[player, partner] = g.traded[partner, player] = True
            g.players[player].coins += g.rules.trade_coins
            g.players[partner].coins += g.rules.trade_coins
            note(g, Event.TRADES, who, other, g.rules.trade_coins)


@routine
def react(g: World, who: int) -> bool:
    """Trade, fight or flee, whatever the order. Return whether that ends the leader's move."""
    trade(g, who)
    other = foe(g, who, 1, False, True) if g.now.reflexes else NONE
    if other == NONE:
        return False
    if strength(g, who) >= strength(g, other):
        duel(g, who, other)
        return True
    leader = g.leaders[who]
    number = g.hexes[leader.place].village
    if number != NONE and holder(g.villages[number]) == who // KINDS:
        return False
    note(g, Event.FLEES, who, other, 0)
    stride(g, who, g.leaders[other].place, True)
    leader.order, leader.shaken = Order.IDLE.value, 2
    return True


@routine
def act(g: World, who: int) -> None:
    leader = g.leaders[who]
    order = leader.order
    mark = target(g, who, order, True)
    if mark == NONE:
        order = leader.order = Order.IDLE.value
    if order == Order.RUN_AWAY:
        for _ in range(g.rules.run_speed):
            stride(g, who, mark, True)
        leader.order = Order.IDLE.value
        return
    if react(g, who) or order == Order.IDLE:
        return
    if mark == CASTLE and g.apart[leader.place, CASTLE] == 1:
        storm_castle(g, who)
        return
    for _ in range(g.rules.speed):
        if g.apart[leader.place, mark] == int(mark == CASTLE):
            break
        stride(g, who, mark, False)
        if react(g, who):
            return
    if leader.place == mark:
        arrive(g, who, order)


@routine
def arrive(g: World, who: int, order: int) -> None:
    leader, player, rules = g.leaders[who], who // KINDS, g.rules
    spot, purse = g.hexes[leader.place], g.players[player]
    if order == Order.ATTACK_VILLAGE or order == Order.RETURN_TO_VILLAGE:  # these never finish
        if holder(g.villages[spot.village]) != player:
            storm_village(g, who, spot.village)
        return
    leader.order = Order.IDLE.value
    if order == Order.HEAL:
        note(g, Event.HEALS, who, NONE, leader.wounds)
        leader.wounds = 0
    elif order == Order.SEARCH_MAP:
        discover(g, player, leader.place, rules.search_range)
        note(g, Event.SCOUTS, who, NONE, 0)
    elif order == Order.GET_MORE_UNITS:
        village = g.villages[spot.village]
        hired = min(village.minions, purse.coins // rules.minion_price)
        village.minions -= hired
        leader.minions += hired
        purse.coins -= hired * rules.minion_price
        note(g, Event.RECRUITS, who, NONE, hired)
    else:
        spot.forest = False
        tax = min((g.now.tax + 1) // 2, rules.forage_coins)
        purse.coins += rules.forage_coins - tax
        if spot.land != NONE:
            g.players[g.villages[spot.land].owner].coins += tax
        is_warrior = who % KINDS == WARRIOR
        leader.experience += rules.warrior_experience if is_warrior else rules.forage_experience
        leader.level += leader.experience // rules.experience_a_level
        leader.experience %= rules.experience_a_level
        note(g, Event.FORAGES, who, NONE, rules.forage_coins - tax)
