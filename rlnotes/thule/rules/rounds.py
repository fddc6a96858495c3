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
    Order,
    RoundEvent,
    castle_strength,
    discover,
    log_event,
    random_below,
    seed_rng,
    set_diplomacy,
    strength,
    uniform,
    village_strength,
)
from rlnotes.thule.rules.orders import act, target
from rlnotes.thule.rules.state import FREE_HEXES, N_KINDS, N_ORDERS, NO_ACTION, World

LATEST_START = 12  # the last round in which a game can start "anywhere"


@routine
def shuffle(world: World, length: int) -> None:
    """Put the numbers up to `length` in `world.shuffled`, in a random order."""
    for last in range(length):
        swap = random_below(world, last + 1)
        world.shuffled[last] = world.shuffled[swap]
        world.shuffled[swap] = last


@routine
def start_game(world: World, seed: int) -> None:
    """Deal the map and the villages from a seed, and open the first round."""
    now, rules = world.now, world.rules
    now.seed = seed
    seed_rng(world, seed)
    now.round_number, now.tax, now.n_events = 0, rules.start_tax, 0
    now.winner, now.ending = NONE, Ending.OPEN.value

    now.layout = random_below(world, world.n_layouts)
    shuffle(world, FREE_HEXES - 1)
    lake = world.lakes[now.layout]
    for place in range(len(world.hexes)):
        cell = world.hexes[place]
        cell.lake = cell.slot == lake
        free = cell.slot != NONE and not cell.lake
        slot = cell.slot - 1 if cell.slot > lake else cell.slot  # counted without the lake's
        cell.forest = free and world.shuffled[slot] < rules.forests

    shuffle(world, world.n_players)
    for player in range(world.n_players):
        village = world.villages[world.shuffled[player]]
        village.owner, village.invader = player, NONE
        village.villagers, village.minions = rules.start_villagers, rules.start_minions
        clan = world.players[player]
        clan.alive, clan.coins, clan.command, clan.gave_up = True, 0, NO_ACTION, False
        for place in range(len(world.hexes)):
            world.known[player, place] = place == village.place
        for other in range(world.n_players):
            world.diplomacy[player, other] = rules.start_diplomacy
        for kind in range(N_KINDS):
            leader = world.leaders[player * N_KINDS + kind]
            leader.alive, leader.place = kind < now.leaders, village.place
            if kind == HUNTER:
                leader.level = rules.hunter_level
            elif kind == WARRIOR:
                leader.level = rules.warrior_level
            else:
                leader.level = rules.captain_level
            leader.minions = leader.wounds = leader.experience = leader.shaken = 0
            leader.order = Order.IDLE.value
    if now.anywhere:
        randomise_position(world)
    open_round(world)


@helper
def randomise_position(world: World) -> None:
    """Jump to a position such as might arise a random number of rounds into a game."""
    age = world.now.round_number = random_below(world, min(LATEST_START, world.rules.max_rounds))
    for player in range(world.n_players):
        world.players[player].coins = random_below(world, 2 * age + 1)
        world.villages[player].minions += random_below(world, age + 1)
        for who in range(player * N_KINDS, player * N_KINDS + world.now.leaders):
            leader, place = world.leaders[who], random_below(world, len(world.hexes))
            leader.level += random_below(world, age // 3 + 1)
            leader.minions = (
                random_below(world, age + 1) if random_below(world, N_KINDS) == 0 else 0
            )
            if age and place != CASTLE and not world.hexes[place].lake:
                leader.place = place
                discover(world, player, place, 2)


@helper
def open_round(world: World) -> None:
    """Count the round, propose to raise or lower the tax, and give the first player the turn."""
    now = world.now
    now.round_number += 1
    now.proposal = world.rules.tax_step * (2 * random_below(world, 2) - 1)
    pass_turn(world, 0)


@helper
def pass_turn(world: World, player: int) -> None:
    """Give the turn to the first player who is still in, from `player` on."""
    while player < world.n_players and not world.players[player].alive:
        player += 1
    world.now.turn, world.now.voted = player, world.now.votes_by_lot
    if world.now.votes_by_lot and player < world.n_players:
        world.players[player].vote = random_below(world, 2) == 0


@helper
def can_command(world: World, who: int, order: int) -> bool:
    leader = world.leaders[who]
    place = target(world, who, order, False) if leader.alive and leader.shaken == 0 else NONE
    if place == NONE:
        return False
    if order == Order.ATTACK_CASTLE or order == Order.ATTACK_VILLAGE:
        village = world.villages[world.hexes[place].village]
        walls = castle_strength(world) if place == CASTLE else village_strength(village)
        return bool(strength(world, who) + world.now.attack_margin >= walls)
    if order == Order.RETURN_TO_VILLAGE and not world.now.return_at_home:
        return bool(
            place != leader.place or world.villages[world.hexes[place].village].invader != NONE
        )
    return True


@routine
def update_legal(world: World, player: int) -> None:
    """Fill `world.legal`. No action is legal only when no command is."""
    world.legal[NO_ACTION] = True
    for command in range(NO_ACTION):
        world.legal[command] = can_command(
            world, player * N_KINDS + command // N_ORDERS, command % N_ORDERS
        )
        if world.legal[command]:
            world.legal[NO_ACTION] = False


@routine
def submit(world: World, action: int) -> None:
    """Take a vote or a command from the player whose turn it is. The last sets the round going."""
    now = world.now
    clan = world.players[now.turn]
    if action == VOTE_YES or action == VOTE_NO:
        clan.vote, now.voted = action == VOTE_YES, True
        return
    if not now.voted:  # or else a vote from an earlier round, or game, would count
        clan.vote = False
    clan.gave_up = action == SURRENDER
    clan.command = min(action, NO_ACTION)
    pass_turn(world, now.turn + 1)
    if now.turn == world.n_players:
        play_round(world)


@routine
def play_round(world: World) -> None:
    """Give the commands, let the leaders act in a random order, and then end the round."""
    now = world.now
    now.n_events = 0
    for player in range(world.n_players):
        clan = world.players[player]
        if clan.alive and clan.command != NO_ACTION:
            world.leaders[player * N_KINDS + clan.command // N_ORDERS].order = (
                clan.command % N_ORDERS
            )
        for other in range(world.n_players):
            world.traded[player, other] = False
    shuffle(world, world.n_players * N_KINDS)
    for rank in range(world.n_players * N_KINDS):
        who = world.shuffled[rank]
        leader = world.leaders[who]
        if leader.alive and leader.shaken == 0 and not world.players[who // N_KINDS].gave_up:
            act(world, who)
            if now.ending != Ending.OPEN:
                return
    for who in range(world.n_players * N_KINDS):
        world.leaders[who].shaken = max(0, world.leaders[who].shaken - 1)
    count_votes(world)
    update_villages(world)
    eliminate_players(world)
    if now.ending == Ending.OPEN:
        if now.round_number == world.rules.max_rounds:
            now.ending = Ending.ABORTED.value
        else:
            open_round(world)


@helper
def count_votes(world: World) -> None:
    """Decide the law by villagers, and move diplomacy by who voted alike."""
    now, margin = world.now, 0
    for number in range(world.n_players):
        village = world.villages[number]
        if world.players[village.owner].alive:
            margin += village.villagers if world.players[village.owner].vote else -village.villagers
    if margin > 0:
        now.tax = min(max(now.tax + now.proposal, 0), 10)
    log_event(world, RoundEvent.LAW, NONE, int(margin > 0), now.tax)
    for player in range(world.n_players):
        for other in range(player):
            if world.players[player].alive and world.players[other].alive:
                change = 1 if world.players[player].vote == world.players[other].vote else -1
                set_diplomacy(world, player, other, world.diplomacy[player, other] + change)


@helper
def update_villages(world: World) -> None:
    """Count down the invasions, and add the births."""
    for number in range(world.n_players):
        village = world.villages[number]
        if village.invader != NONE:
            village.rounds_left -= 1
            if village.rounds_left == 0:
                log_event(world, RoundEvent.CONQUERS, village.invader, village.owner, 0)
                village.owner, village.invader = village.invader, NONE
        if village.invader == NONE:
            for _ in range(world.rules.births):
                # Without a branch, which the processor could not predict.
                is_minion = int(uniform(world) < world.rules.minion_chance)
                village.minions += is_minion
                village.villagers += 1 - is_minion


@helper
def elimination_cause(world: World, player: int) -> int:
    """Why a player is out, or OPEN."""
    villages = leaders = 0
    for number in range(world.n_players):
        villages += int(world.villages[number].owner == player)
    for who in range(player * N_KINDS, (player + 1) * N_KINDS):
        leaders += int(world.leaders[who].alive)
    if world.players[player].gave_up:
        return Ending.SURRENDER.value
    if villages == 0:
        return Ending.VILLAGES.value
    return Ending.LEADERS.value if leaders == 0 else Ending.OPEN.value


@helper
def eliminate_players(world: World) -> None:
    """Remove the players who are out, and end the game if at most one is left."""
    left = fallen = 0
    winner, cause = NONE, Ending.OPEN.value
    for player in range(world.n_players):
        if not world.players[player].alive:
            continue
        why = elimination_cause(world, player)
        if why == Ending.OPEN:
            left, winner = left + 1, player
            continue
        world.players[player].alive, cause, fallen = False, why, fallen + 1
        log_event(world, RoundEvent.OUT, player, NONE, why)
        for who in range(player * N_KINDS, (player + 1) * N_KINDS):
            world.leaders[who].alive = False
        for number in range(world.n_players):
            if world.villages[number].invader == player:
                world.villages[number].invader = NONE
        # If the last players all go out at once, one of them wins at random.
        if left == 0 and random_below(world, fallen) == 0:
            winner = player
    if left <= 1:
        world.now.winner, world.now.ending = winner, cause
