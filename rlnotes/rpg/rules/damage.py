"""The damage rule, and what a blow does to whoever takes it."""

import numpy as np

from rlnotes._compile.jit import helper
from rlnotes._compile.rng import Rng
from rlnotes.rpg.rules.combat import (
    NONE,
    Combat,
    Effect,
    EpisodeStat,
    EventKind,
    Fighter,
    Move,
    Rules,
    Term,
    boss_index,
    log_event,
)
from rlnotes.rpg.rules.rewards import add_reward, reward_hit
from rlnotes.rpg.rules.statuses import clear_statuses, resistance


@helper
def base_damage(user: Fighter, move: Move, target: Fighter, boost: float, rules: Rules) -> float:
    """Damage before luck. By default it is (attack / 2 - defence / 4) * power."""
    if move.effect == Effect.PHYSICAL:
        stat, defence = user.attack * boost, target.defence  # a buff raises this stat only
    else:
        stat, defence = user.magic, target.magic_defence
    if rules.power_on_stat:  # another reading: power multiplies the stat, and not the defence
        damage = stat * move.power * rules.stat_weight - defence * rules.defence_weight
    else:
        damage = (stat * rules.stat_weight - defence * rules.defence_weight) * move.power
    if move.flat_amount:  # no defence can take anything off the skill's `amount`
        damage = max(damage, 0.0)
    return damage + move.amount


@helper
def strike(c: Combat, who: int, slot: int, whom: int, boost: float, rng: Rng) -> None:
    """Deal a hit: the base damage, times a random roll, times every other multiplier."""
    user, move, target = c.fighters[who], c.moves[slot], c.fighters[whom]
    roll = 1 + c.rules.spread * (2 * rng.random() - 1)
    scale, kind = target.guard * target.damage_taken, EventKind.WORKS
    if move.element != NONE:  # it has an element
        scale *= c.affinities[whom, move.element] * resistance(c, whom, move.element)
    if user.critical and move.effect == Effect.PHYSICAL and rng.random() < user.critical:
        scale, kind = scale * c.rules.critical_damage, EventKind.CRITICAL

    exact = base_damage(user, move, target, boost, c.rules) * roll * scale
    damage = max(1.0, np.floor(exact + 1e-9)) if scale else 0.0  # only immunity gives 0
    target.hp = max(0.0, target.hp - damage)

    log_event(c, kind, who, slot, whom, damage)
    count_damage(c, whom, damage)
    if whom == boss_index(c):
        reward_hit(c, slot != user.first_move)


@helper
def hit_chance(user: Fighter, move: Move, target: Fighter) -> float:
    if move.effect == Effect.PHYSICAL:
        return float(move.hit * user.hit * (1 - target.evade))
    return float(move.hit)


@helper
def count_damage(c: Combat, whom: int, damage: float) -> None:
    """Give the reward for HP that a fighter has just lost. A hero who has none left falls."""
    target, now = c.fighters[whom], c.now[0]
    if whom == boss_index(c):
        now.dealt += damage
        add_reward(c, Term.DAMAGE, damage / target.max_hp)
        lowest = EpisodeStat.BOSS_HP_LOWEST.value
        c.episode_stats[lowest] = min(c.episode_stats[lowest], target.hp / target.max_hp)
        return
    add_reward(c, Term.DAMAGE_TAKEN, damage / target.max_hp)
    if target.hp <= 0:
        now.living -= 1
        target.buff_turns, target.guard = 0, 1.0
        clear_statuses(c, whom, True)
        add_reward(c, Term.HERO_FALLS, 1.0)
        c.episode_stats[EpisodeStat.DEATHS.value] += 1
        if not c.episode_stats[EpisodeStat.FIRST_DEATH_ROUND.value]:
            c.episode_stats[EpisodeStat.FIRST_DEATH_ROUND.value] = now.round_number
            c.episode_stats[EpisodeStat.FIRST_DEATH_HERO.value] = whom + 1


@helper
def count_healing(c: Combat, whom: int, hp: float) -> None:
    """Give the reward for HP that a fighter has just got back, in whatever way."""
    if whom == boss_index(c):
        add_reward(c, Term.BOSS_HEALS, hp / c.fighters[whom].max_hp)
