"""Setting up, taking commands, and the course of a round."""

from rlnotes._compile.jit import helper, routine
from rlnotes.thule.rules.basics import (
    CASTLE,
    HUNTER,
    NONE,
    SURRENDER,
    VOTE_NO,
    VOTE_YES,
    WARRIOR,
    Ending,
    Event,
    Order,
    castle_strength,
    discover,
    lot,
    note,
    roll,
    seed_dice,
    set_diplomacy,
    strength,
    village_strength,
)
from rlnotes.thule.rules.orders import act, target
from rlnotes.thule.rules.rows import FREE_HEXES, KINDS, NO_ACTION, ORDERS, World

OLDEST_START = 12  # rounds


@routine
def shuffle(g: World, length: int) -> None:
    """Put the numbers up to `length` in `g.drawn`, in an order drawn by lot."""
    for last in range(length):
        swap = lot(g, last + 1)
        g.drawn[last] = g.drawn[swap]
        g.drawn[swap] = last


@routine
def set_up(g: World, seed: int) -> None:
    now, rules = g.now, g.rules
    now.seed = seed
    seed_dice(g, seed)
    now.round_number, now.tax, now.logged = 0, rules.start_tax, 0
    now.winner, now.ending = NONE, Ending.OPEN.value

    now.layout = lot(g, g.layouts)
    shuffle(g, FREE_HEXES - 1)
    lake = g.lakes[now.layout]
    for place in range(len(g.hexes)):
        spot = g.hexes[place]
        spot.lake = spot.slot == lake
        free = spot.slot != NONE and not spot.lake
        spot.forest = free and g.drawn[spot.slot - int(spot.slot > lake)] < rules.forests

    shuffle(g, g.seats)
    for player in range(g.seats):
        village = g.villages[g.drawn[player]]
        village.owner, village.invader = player, NONE
        village.villagers, village.minions = rules.start_villagers, rules.start_minions
        seat = g.players[player]
        seat.alive, seat.coins, seat.command, seat.gave_up = True, 0, NO_ACTION, False
        for place in range(len(g.hexes)):
            g.known[player, place] = place == village.place
        for other in range(g.seats):
            g.diplomacy[player, other] = rules.start_diplomacy
        for kind in range(KINDS):
            leader = g.leaders[player * KINDS + kind]
            leader.alive, leader.place = kind < now.leaders, village.place
            leader.level = rules.captain_level
            if kind == HUNTER or kind == WARRIOR:
                leader.level = rules.hunter_level if kind == HUNTER else rules.warrior_level
            leader.minions = leader.wounds = leader.experience = leader.shaken = 0
            leader.order = Order.IDLE.value
    if now.anywhere:
        scatter(g)
    open_round(g)


@helper
def scatter(g: World) -> None:
    """Jump to a position such as might arise a random number of rounds into a game."""
    age = g.now.round_number = lot(g, min(OLDEST_START, g.rules.max_rounds))
    for player in range(g.seats):
        g.players[player].coins = lot(g, 2 * age + 1)
        g.villages[player].minions += lot(g, age + 1)
        for who in range(player * KINDS, player * KINDS + g.now.leaders):
            leader, place = g.leaders[who], lot(g, len(g.hexes))
            leader.level += lot(g, age // 3 + 1)
            leader.minions = lot(g, age + 1) if lot(g, KINDS) == 0 else 0
            if age and place != CASTLE and not g.hexes[place].lake:
                leader.place = place
                discover(g, player, place, 2)


@helper
def open_round(g: World) -> None:
    now = g.now
    now.round_number += 1
    now.proposal = g.rules.tax_step * (2 * lot(g, 2) - 1)
    pass_turn(g, 0)


@helper
def pass_turn(g: World, player: int) -> None:
    while player < g.seats and not g.players[player].alive:
        player += 1
    g.now.turn, g.now.voted = player, g.now.votes_by_lot
    if g.now.votes_by_lot and player < g.seats:
        g.players[player].vote = lot(g, 2) == 0


@helper
def can_command(g: World, who: int, order: int) -> bool:
    leader = g.leaders[who]
    place = target(g, who, order, False) if leader.alive and leader.shaken == 0 else NONE
    if place == NONE:
        return False
    if order == Order.ATTACK_CASTLE or order == Order.ATTACK_VILLAGE:
        village = g.villages[g.hexes[place].village]
        walls = castle_strength(g) if place == CASTLE else village_strength(village)
        return bool(strength(g, who) + g.now.attack_margin >= walls)
    if order == Order.RETURN_TO_VILLAGE and not g.now.return_at_home:
        return bool(place != leader.place or g.villages[g.hexes[place].village].invader != NONE)
    return True


@routine
def mark_commands(g: World, player: int) -> None:
    g.legal[NO_ACTION] = True
    for command in range(NO_ACTION):
        g.legal[command] = can_command(g, player * KINDS + command // ORDERS, command % ORDERS)
        if g.legal[command]:
            g.legal[NO_ACTION] = False


@routine
def submit(g: World, action: int) -> None:
    """Take a vote or a command from the player whose turn it is. The last sets the round going."""
    now = g.now
    seat = g.players[now.turn]
    if action == VOTE_YES or action == VOTE_NO:
        seat.vote, now.voted = action == VOTE_YES, True
        return
    if not now.voted:  # or else a vote from an earlier round, or game, would count
        seat.vote = False
    seat.gave_up = action == SURRENDER
    seat.command = min(action, NO_ACTION)
    pass_turn(g, now.turn + 1)
    if now.turn == g.seats:
        play_round(g)


@routine
def play_round(g: World) -> None:
    now = g.now
    now.logged = 0
    for player in range(g.seats):
        seat = g.players[player]
        if seat.alive and seat.command != NO_ACTION:
            g.leaders[player * KINDS + seat.command // ORDERS].order = seat.command % ORDERS
        for other in range(g.seats):
            g.traded[player, other] = False
    shuffle(g, g.seats * KINDS)
    for rank in range(g.seats * KINDS):
        who = g.drawn[rank]
        leader = g.leaders[who]
        if leader.alive and leader.shaken == 0 and not g.players[who // KINDS].gave_up:
            act(g, who)
            if now.ending != Ending.OPEN:
                return
    for who in range(g.seats * KINDS):
        g.leaders[who].shaken = max(0, g.leaders[who].shaken - 1)
    count_votes(g)
    tend_villages(g)
    count_losses(g)
    if now.ending == Ending.OPEN:
        if now.round_number == g.rules.max_rounds:
            now.ending = Ending.ABORTED.value
        else:
            open_round(g)


@helper
def count_votes(g: World) -> None:
    now, margin = g.now, 0
    for number in range(g.seats):
        village = g.villages[number]
        if g.players[village.owner].alive:
            margin += village.villagers if g.players[village.owner].vote else -village.villagers
    if margin > 0:
        now.tax = min(max(now.tax + now.proposal, 0), 10)
    note(g, Event.LAW, NONE, int(margin > 0), now.tax)
    for player in range(g.seats):
        for other in range(player):
            if g.players[player].alive and g.players[other].alive:
                change = 1 if g.players[player].vote == g.players[other].vote else -1
                set_diplomacy(g, player, other, g.diplomacy[player, other] + change)


@helper
def tend_villages(g: World) -> None:
    for number in range(g.seats):
        village = g.villages[number]
        if village.invader != NONE:
            village.rounds_left -= 1
            if village.rounds_left == 0:
                note(g, Event.CONQUERS, village.invader, village.owner, 0)
                village.owner, village.invader = village.invader, NONE
        if village.invader == NONE:
            for _ in range(g.rules.births):
                is_minion = int(roll(g) < g.rules.minion_chance)
                village.minions += is_minion
                village.villagers += 1 - is_minion


@helper
def fate(g: World, player: int) -> int:
    """Why a player is out, or OPEN."""
    villages = leaders = 0
    for number in range(g.seats):
        villages += int(g.villages[number].owner == player)
    for who in range(player * KINDS, (player + 1) * KINDS):
        leaders += int(g.leaders[who].alive)
    if g.players[player].gave_up:
        return Ending.SURRENDER.value
    if villages == 0:
        return Ending.VILLAGES.value
    return Ending.LEADERS.value if leaders == 0 else Ending.OPEN.value


@helper
def count_losses(g: World) -> None:
    left = fallen = 0
    winner, cause = NONE, Ending.OPEN.value
    for player in range(g.seats):
        if not g.players[player].alive:
            continue
        why = fate(g, player)
        if why == Ending.OPEN:
            left, winner = left + 1, player
            continue
        g.players[player].alive, cause, fallen = False, why, fallen + 1
        note(g, Event.OUT, player, NONE, why)
        for who in range(player * KINDS, (player + 1) * KINDS):
            g.leaders[who].alive = False
        for number in range(g.seats):
            if g.villages[number].invader == player:
                g.villages[number].invader = NONE
        if left == 0 and lot(g, fallen) == 0:  # it stands only if nobody is left
            winner = player
    if left <= 1:
        g.now.winner, g.now.ending = winner, cause
