"""How the boss and the scripted parties choose their moves."""

import math

from rlnotes._compile.jit import helper
from rlnotes._compile.rng import Rng
from rlnotes.rpg.rules.combat import NONE, Combat, Effect, boss_index, is_usable
from rlnotes.rpg.rules.damage import base_damage, hit_chance
from rlnotes.rpg.rules.moves import restored_amount
from rlnotes.rpg.rules.observations import lowest_hp_share

SCRIPTS = ("aggressive", "cautious")
HEAL_UNDER = (0.1, 0.5)  # the share of HP under which each script heals


@helper
def boss_move(c: Combat, rng: Rng) -> int:
    """A move for the boss's HP: one marked `once` if it is untried, or else one by weight."""
    boss = c.fighters[boss_index(c)]
    share, total = boss.hp / boss.max_hp, 0.0
    first, end = boss.first_move + 1, boss.first_move + boss.n_moves
    for slot in range(first, end):
        move = c.moves[slot]
        if move.hp_from <= share < move.hp_to:
            if move.once and not move.tried:
                move.tried = True
                return slot
            total += move.weight
        move.cumulative = total
    roll, chosen = rng.random() * total, first
    for slot in range(first, end - 1):  # counting is faster than a branch that is hard to predict
        chosen += int(c.moves[slot].cumulative <= roll)
    return int(chosen)


@helper
def hero_move(c: Combat, script: int) -> int:
    """Revive the fallen, heal if an ally is low enough, or else use the strongest attack."""
    who, boss = c.now[0].hero, boss_index(c)
    hero = c.fighters[who]
    boost = hero.boost if hero.buff_turns > 0 else 1.0
    attack = heal = buff = 0  # action 0 is the plain attack, so here it also means "none"
    most_damage, most_healing = -math.inf, 0.0
    for action in range(hero.n_moves):
        move = c.moves[hero.first_move + action]
        if (c.rules.script_checks_mp and move.mp > hero.mp) or not is_usable(c, move):
            continue
        if move.effect <= Effect.MAGIC:
            damage = base_damage(hero, move, c.fighters[boss], boost, c.rules)
            damage *= hit_chance(hero, move, c.fighters[boss])
            if move.element != NONE:
                damage *= c.affinities[boss, move.element]
            if damage > most_damage:
                attack, most_damage = action, damage
        elif move.effect == Effect.REVIVE:
            return action
        elif move.effect == Effect.BUFF:
            buff = action
        elif move.effect == Effect.HEAL and restored_amount(move, hero.max_hp) > most_healing:
            heal, most_healing = action, restored_amount(move, hero.max_hp)
    if heal and lowest_hp_share(c) < HEAL_UNDER[script]:
        return heal
    return buff if c.rules.script_buffs and not attack else attack
