"""What a leader does in a round: its reflexes, its path, and its standing order."""

from rlnotes._compile.jit import helper, routine
from rlnotes.thule.rules.basics import (
    CASTLE,
    FAR,
    NONE,
    WARRIOR,
    Detail,
    Order,
    RoundEvent,
    discover,
    friendly,
    holder,
    log_event,
    path_length,
    random_below,
    report,
    strength,
)
from rlnotes.thule.rules.fights import duel, storm_castle, storm_village
from rlnotes.thule.rules.state import N_KINDS, World


@routine
def strongest_enemy_near(
    world: World, who: int, radius: int, seen_only: bool, random_ties: bool
) -> int:
    """The strongest unfriendly leader within `radius` hexes, or NONE."""
    player, here = who // N_KINDS, world.leaders[who].place
    found, most, tied = NONE, 0, 0
    for other in range(world.n_players * N_KINDS):
        there, its_strength = world.leaders[other].place, strength(world, other)
        if other // N_KINDS == player or its_strength == 0 or world.distances[here, there] > radius:
            continue
        if friendly(world, player, other // N_KINDS) or (
            seen_only and not world.known[player, there]
        ):
            continue
        if its_strength > most:
            found, most, tied = other, its_strength, 1
        elif its_strength == most and random_ties:
            tied += 1
            if random_below(world, tied) == 0:
                found = other
    return found


@helper
def threat(world: World, who: int, random_ties: bool) -> int:
    """A stronger unfriendly leader who is near and in sight, or NONE."""
    other = strongest_enemy_near(world, who, world.rules.threat_range, True, random_ties)
    return other if other != NONE and strength(world, other) > strength(world, who) else NONE


@helper
def target_distance(world: World, who: int, order: int, place: int) -> int:
    """The length of the path to a hex as a target for an order, or FAR if it cannot be one."""
    player, cell = who // N_KINDS, world.hexes[place]
    length = path_length(world, world.leaders[who].place, place)
    if order == Order.FORAGE:
        return length if cell.forest and world.known[player, place] else FAR
    if order == Order.SEARCH_MAP:
        return length if place != CASTLE and not world.known[player, place] else FAR
    village = world.villages[cell.village]
    if order == Order.ATTACK_VILLAGE:
        return FAR if village.owner == player else length
    if village.owner != player:
        return FAR
    if order == Order.GET_MORE_UNITS:
        can_pay = world.players[player].coins >= world.rules.minion_price
        return length if can_pay and village.invader == NONE and village.minions > 0 else FAR
    if order == Order.RETURN_TO_VILLAGE and village.invader != NONE:
        return length - FAR  # an invaded village comes before any other
    return length


@routine
def target(world: World, who: int, order: int, random_ties: bool) -> int:
    """The hex that an order sends a leader to, or NONE if the order is not possible.

    Without `random_ties` the first of equally near hexes is taken, and no random number is used.
    """
    leader = world.leaders[who]
    if order == Order.ATTACK_CASTLE:
        return CASTLE
    if order == Order.HEAL:
        return int(leader.place) if leader.wounds > 0 else NONE
    if order == Order.RUN_AWAY:
        other = threat(world, who, random_ties)
        return NONE if other == NONE else int(world.leaders[other].place)
    if order == Order.IDLE:
        return NONE
    anywhere = order == Order.FORAGE or order == Order.SEARCH_MAP
    found, least, tied = NONE, FAR, 0
    for number in range(len(world.hexes) if anywhere else world.n_players):
        place = number if anywhere else world.villages[number].place
        length = target_distance(world, who, order, place)
        if length < least:
            found, least, tied = place, length, 1
        elif length == least and least < FAR and random_ties:
            tied += 1
            if random_below(world, tied) == 0:
                found = place
    return found


@routine
def take_step(world: World, who: int, goal: int, away: bool) -> None:
    """One hex along a shortest path to `goal`, or straight away from it."""
    leader = world.leaders[who]
    found, least, tied = leader.place, FAR, 0
    for side in range(6):
        place = world.neighbours[leader.place, side]
        if place == NONE or place == CASTLE or world.hexes[place].lake:
            continue
        length = -world.distances[place, goal] if away else path_length(world, place, goal)
        if length < least:
            found, least, tied = place, length, 1
        elif length == least:
            tied += 1
            if random_below(world, tied) == 0:
                found = place
    report(world, Detail.STEPS, who, leader.place, found)
    leader.place = found
    discover(world, who // N_KINDS, found, 1)


@routine
def trade(world: World, who: int) -> None:
    """Trade with each friendly player who has a leader alongside, at most once a round."""
    player, here = who // N_KINDS, world.leaders[who].place
    for other in range(world.n_players * N_KINDS):
        partner = other // N_KINDS
        if (
            partner == player
            or not world.leaders[other].alive
            or not friendly(world, player, partner)
        ):
            continue
        if (
            world.distances[here, world.leaders[other].place] <= 1
            and not world.traded[player, partner]
        ):
            world.traded[player, partner] = world.traded[partner, player] = True
            world.players[player].coins += world.rules.trade_coins
            world.players[partner].coins += world.rules.trade_coins
            log_event(world, RoundEvent.TRADES, who, other, world.rules.trade_coins)


@routine
def react(world: World, who: int) -> bool:
    """Trade, fight or flee, whatever the order. Return whether that ends the leader's move."""
    trade(world, who)
    other = strongest_enemy_near(world, who, 1, False, True) if world.now.reflexes else NONE
    if other == NONE:
        return False
    if strength(world, who) >= strength(world, other):
        duel(world, who, other)
        return True
    leader = world.leaders[who]
    number = world.hexes[leader.place].village
    if number != NONE and holder(world.villages[number]) == who // N_KINDS:
        return False
    log_event(world, RoundEvent.FLEES, who, other, 0)
    take_step(world, who, world.leaders[other].place, True)
    leader.order, leader.shaken = Order.IDLE.value, 2
    return True


@routine
def act(world: World, who: int) -> None:
    """Carry out a leader's standing order for one round."""
    leader = world.leaders[who]
    order = leader.order
    goal = target(world, who, order, True)
    if goal == NONE:
        order = leader.order = Order.IDLE.value
    if order == Order.RUN_AWAY:
        for _ in range(world.rules.run_speed):
            take_step(world, who, goal, True)
        leader.order = Order.IDLE.value
        return
    if react(world, who) or order == Order.IDLE:
        return
    if goal == CASTLE and world.distances[leader.place, CASTLE] == 1:
        storm_castle(world, who)
        return
    stop_at = 1 if goal == CASTLE else 0  # nobody stands on the castle's hex
    for _ in range(world.rules.speed):
        if world.distances[leader.place, goal] == stop_at:
            break
        take_step(world, who, goal, False)
        if react(world, who):
            return
    if leader.place == goal:
        arrive(world, who, order)


@routine
def arrive(world: World, who: int, order: int) -> None:
    """Do what the order asks for at its target."""
    leader, player, rules = world.leaders[who], who // N_KINDS, world.rules
    cell, clan = world.hexes[leader.place], world.players[player]
    if order == Order.ATTACK_VILLAGE or order == Order.RETURN_TO_VILLAGE:  # these never finish
        if holder(world.villages[cell.village]) != player:
            storm_village(world, who, cell.village)
        return
    leader.order = Order.IDLE.value
    if order == Order.HEAL:
        log_event(world, RoundEvent.HEALS, who, NONE, leader.wounds)
        leader.wounds = 0
    elif order == Order.SEARCH_MAP:
        discover(world, player, leader.place, rules.search_range)
        log_event(world, RoundEvent.SCOUTS, who, NONE, 0)
    elif order == Order.GET_MORE_UNITS:
        village = world.villages[cell.village]
        hired = min(village.minions, clan.coins // rules.minion_price)
        village.minions -= hired
        leader.minions += hired
        clan.coins -= hired * rules.minion_price
        log_event(world, RoundEvent.RECRUITS, who, NONE, hired)
    else:  # Order.FORAGE
        cell.forest = False
        tax = min((world.now.tax + 1) // 2, rules.forage_coins)
        clan.coins += rules.forage_coins - tax
        if cell.land != NONE:
            world.players[world.villages[cell.land].owner].coins += tax
        is_warrior = who % N_KINDS == WARRIOR
        leader.experience += rules.warrior_experience if is_warrior else rules.forage_experience
        leader.level += leader.experience // rules.experience_a_level
        leader.experience %= rules.experience_a_level
        log_event(world, RoundEvent.FORAGES, who, NONE, rules.forage_coins - tax)
