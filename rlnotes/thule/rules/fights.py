"""Battles: between leaders, for a village, and for the castle."""

from rlnotes._compile.jit import routine
from rlnotes.thule.rules.basics import (
    FAR,
    HUNTER,
    NONE,
    Ending,
    Event,
    Order,
    castle_strength,
    holder,
    note,
    path_length,
    roll,
    set_diplomacy,
    strength,
    village_strength,
)
from rlnotes.thule.rules.rows import KINDS, World
from rlnotes.thule.rules.witness import Detail, witness


@routine
def battle(g: World, attacker: int, defender: int, defence: int) -> tuple[int, int]:
    """The points that each side has left. `defender` is NONE for a building."""
    attack, walls, volley = strength(g, attacker), defence, g.rules.volley
    if attacker % KINDS == HUNTER:
        defence = max(0, defence - volley)
    if defence > 0 and defender != NONE and defender % KINDS == HUNTER:
        attack = max(0, attack - volley)
    witness(g, Detail.FIGHTS, attacker, defender, walls, attack, defence)
    while attack > 0 and defence > 0:
        if roll(g) * (attack + defence) < attack:
            defence -= 1
        else:
            attack -= 1
    witness(g, Detail.BATTLE_ENDS, attack, defence)
    return attack, defence


@routine
def settle(g: World, who: int, left: int) -> None:
    """What a battle does to a leader who has `left` points at its end."""
    leader, player = g.leaders[who], who // KINDS
    if left > 0:
        lost = strength(g, who) - left
        killed = min(lost // 2, leader.minions)
        leader.minions -= killed
        leader.wounds += lost - killed
        witness(g, Detail.SURVIVES, who, killed, lost - killed)
        return
    leader.minions, leader.order = 0, Order.IDLE.value
    refuge, nearest = NONE, FAR
    for number in range(g.seats):
        village = g.villages[number]
        length = path_length(g, leader.place, village.place)
        if village.owner == player and village.invader == NONE and length < nearest:
            refuge, nearest = village.place, length
    if refuge == NONE or roll(g) < g.rules.death_chance:
        leader.alive = False
        note(g, Event.DIES, who, NONE, 0)
    else:
        leader.place, leader.wounds, leader.shaken = refuge, leader.level - 1, 2
        note(g, Event.RETREATS, who, NONE, 0)


@routine
def duel(g: World, attacker: int, defender: int) -> bool:
    """Whether the attacker wins."""
    attack, defence = battle(g, attacker, defender, strength(g, defender))
    winner, loser = (attacker, defender) if attack > 0 else (defender, attacker)
    note(g, Event.BEATS, winner, loser, 0)
    settle(g, attacker, attack)
    settle(g, defender, defence)
    ours, theirs = attacker // KINDS, defender // KINDS
    set_diplomacy(g, ours, theirs, g.diplomacy[ours, theirs] - 1)
    return attack > 0


@routine
def storm_village(g: World, who: int, number: int) -> None:
    village, player = g.villages[number], who // KINDS
    held_by = holder(village)
    witness(g, Detail.STORMS, who, held_by)
    set_diplomacy(g, player, held_by, 1)
    for guard in range(held_by * KINDS, (held_by + 1) * KINDS):
        on_guard = g.leaders[guard].alive and g.leaders[guard].place == village.place
        if on_guard and not duel(g, who, guard):
            return
    walls = village_strength(village)
    attack, defence = battle(g, who, NONE, walls)
    if defence > 0:
        village.minions -= min((walls - defence) // 2, village.minions)
        note(g, Event.REPELLED, who, village.owner, 0)
    elif village.owner == player:
        village.invader = NONE
        note(g, Event.FREES, who, NONE, 0)
    else:
        village.invader, village.minions = player, 0
        village.rounds_left = g.rules.invasion_rounds + 1  # this round's end counts it down too
        note(g, Event.INVADES, who, village.owner, 0)
    settle(g, who, attack)


@routine
def storm_castle(g: World, who: int) -> None:
    attack, _ = battle(g, who, NONE, castle_strength(g))
    note(g, Event.TAKES_CASTLE if attack > 0 else Event.FAILS_AT_CASTLE, who, NONE, 0)
    settle(g, who, attack)
    if attack > 0:
        g.now.winner, g.now.ending = who // KINDS, Ending.CASTLE.value
