"""Battles: between leaders, for a village, and for the castle."""

from rlnotes._compile.jit import routine
from rlnotes.thule.rules.basics import (
    FAR,
    HUNTER,
    NONE,
    Detail,
    Ending,
    Order,
    RoundEvent,
    castle_strength,
    holder,
    log_event,
    path_length,
    report,
    set_diplomacy,
    strength,
    uniform,
    village_strength,
)
from rlnotes.thule.rules.state import N_KINDS, World


@routine
def battle(world: World, attacker: int, defender: int, defence: int) -> tuple[int, int]:
    """The points that each side has left. `defender` is NONE for a building."""
    attack, walls, volley = strength(world, attacker), defence, world.rules.volley
    if attacker % N_KINDS == HUNTER:
        defence = max(0, defence - volley)
    if defence > 0 and defender != NONE and defender % N_KINDS == HUNTER:
        attack = max(0, attack - volley)
    report(world, Detail.FIGHTS, attacker, defender, walls, attack, defence)
    while attack > 0 and defence > 0:
        if uniform(world) * (attack + defence) < attack:
            defence -= 1
        else:
            attack -= 1
    report(world, Detail.BATTLE_ENDS, attack, defence)
    return attack, defence


@routine
def apply_losses(world: World, who: int, left: int) -> None:
    """What a battle does to a leader who has `left` points at its end."""
    leader, player = world.leaders[who], who // N_KINDS
    if left > 0:
        lost = strength(world, who) - left
        killed = min(lost // 2, leader.minions)
        leader.minions -= killed
        leader.wounds += lost - killed
        report(world, Detail.SURVIVES, who, killed, lost - killed)
        return
    leader.minions, leader.order = 0, Order.IDLE.value
    refuge, nearest = NONE, FAR
    for number in range(world.n_players):
        village = world.villages[number]
        length = path_length(world, leader.place, village.place)
        if village.owner == player and village.invader == NONE and length < nearest:
            refuge, nearest = village.place, length
    if refuge == NONE or uniform(world) < world.rules.death_chance:
        leader.alive = False
        log_event(world, RoundEvent.DIES, who, NONE, 0)
    else:
        leader.place, leader.wounds, leader.shaken = refuge, leader.level - 1, 2
        log_event(world, RoundEvent.RETREATS, who, NONE, 0)


@routine
def duel(world: World, attacker: int, defender: int) -> bool:
    """Fight another leader, and return whether the attacker wins."""
    attack, defence = battle(world, attacker, defender, strength(world, defender))
    winner, loser = (attacker, defender) if attack > 0 else (defender, attacker)
    log_event(world, RoundEvent.BEATS, winner, loser, 0)
    apply_losses(world, attacker, attack)
    apply_losses(world, defender, defence)
    ours, theirs = attacker // N_KINDS, defender // N_KINDS
    set_diplomacy(world, ours, theirs, world.diplomacy[ours, theirs] - 1)
    return attack > 0


@routine
def storm_village(world: World, who: int, number: int) -> None:
    """Fight each leader who guards village `number`, and then its walls."""
    village, player = world.villages[number], who // N_KINDS
    held_by = holder(village)
    report(world, Detail.STORMS, who, held_by)
    set_diplomacy(world, player, held_by, 1)
    for guard in range(held_by * N_KINDS, (held_by + 1) * N_KINDS):
        on_guard = world.leaders[guard].alive and world.leaders[guard].place == village.place
        if on_guard and not duel(world, who, guard):
            return
    walls = village_strength(village)
    attack, defence = battle(world, who, NONE, walls)
    if defence > 0:
        village.minions -= min((walls - defence) // 2, village.minions)
        log_event(world, RoundEvent.REPELLED, who, village.owner, 0)
    elif village.owner == player:
        village.invader = NONE
        log_event(world, RoundEvent.FREES, who, NONE, 0)
    else:
        village.invader, village.minions = player, 0
        village.rounds_left = world.rules.invasion_rounds + 1  # this round's end counts it down too
        log_event(world, RoundEvent.INVADES, who, village.owner, 0)
    apply_losses(world, who, attack)


@routine
def storm_castle(world: World, who: int) -> None:
    attack, _ = battle(world, who, NONE, castle_strength(world))
    log_event(
        world, RoundEvent.TAKES_CASTLE if attack > 0 else RoundEvent.FAILS_AT_CASTLE, who, NONE, 0
    )
    apply_losses(world, who, attack)
    if attack > 0:
        world.now.winner, world.now.ending = who // N_KINDS, Ending.CASTLE.value
