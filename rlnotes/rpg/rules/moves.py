"""What a move does, and to whom."""

import math

from rlnotes._compile.jit import helper
from rlnotes._compile.rng import Rng
from rlnotes.rpg.rules.combat import (
    NONE,
    Aim,
    Combat,
    Effect,
    EpisodeStat,
    EventKind,
    Fighter,
    Move,
    NoMp,
    Term,
    boss_index,
    is_usable,
    log_event,
)
from rlnotes.rpg.rules.damage import count_healing, hit_chance, strike
from rlnotes.rpg.rules.rewards import LOW_HP, add_reward, reward_heal
from rlnotes.rpg.rules.statuses import apply_status, clear_statuses


@helper
def take_turn(c: Combat, who: int, slot: int, rng: Rng) -> None:
    """Make one fighter's move: pay for it, find its targets, and apply it to each."""
    user, now, boss = c.fighters[who], c.now[0], boss_index(c)
    is_hero, aim = who != boss, c.moves[slot].aim
    now.buffed = user.buff_turns > 0
    boost = user.boost if now.buffed else 1.0
    if now.buffed:
        user.buff_turns -= 1

    # A move that was chosen at the start of the round may no longer be usable.
    if is_hero and now.masked and not is_usable(c, c.moves[slot]):
        slot = user.first_move
    if c.moves[slot].mp > user.mp:
        if is_hero:
            log_event(c, EventKind.LACKS_MP, who, slot, who, 0.0)
            add_reward(c, Term.NO_MP, 1.0)
            c.episode_stats[user.first_column + user.n_moves] += 1  # the "no MP" column
            if c.rules.no_mp != NoMp.ATTACK:
                return
        elif c.moves[slot].effect > Effect.AFFLICT or aim == Aim.ALL:
            aim = c.moves[slot].plain_aim
        slot = user.first_move
    move = c.moves[slot]
    user.mp -= move.mp
    if is_hero:
        c.episode_stats[user.first_column + slot - user.first_move] += 1
        if move.stock != NONE:
            c.stocks[move.stock].left -= 1

    hostile = move.effect <= Effect.AFFLICT
    if hostile == is_hero:  # a hero's attack, or the boss helping itself
        first = last = boss
    elif aim == Aim.ALL:
        first, last = 0, boss - 1
    else:
        first = last = who if aim == Aim.SELF else pick_hero(c, aim, move, rng)
    if is_hero and move.effect == Effect.HEAL:
        count_heal(c, first, last)
    for whom in range(first, last + 1):
        target = c.fighters[whom]
        if not can_target(move, target):
            continue
        chance = hit_chance(user, move, target)
        lands = chance >= 1 or rng.random() < chance
        if lands and move.effect <= Effect.MAGIC:
            strike(c, who, slot, whom, boost, rng)
        elif lands:
            support(c, who, slot, whom)
        if lands and move.status != NONE and target.hp > 0:
            lands = apply_status(c, who, move, whom, rng) or move.effect != Effect.AFFLICT
        if not lands:
            log_event(c, EventKind.MISSES, who, slot, whom, 0.0)
    if move.reward:
        add_reward(c, Term.SKILLS, move.reward)


@helper
def can_target(move: Move, target: Fighter) -> bool:
    """A revival works only on the fallen, and every other move only on the living."""
    return target.hp <= 0 if move.effect == Effect.REVIVE else target.hp > 0


@helper
def count_heal(c: Combat, first: int, last: int) -> None:
    """A heal is needed if it goes to anyone at half HP or less."""
    needed = False
    for whom in range(first, last + 1):
        needed |= 0 < c.fighters[whom].hp <= LOW_HP * c.fighters[whom].max_hp
    c.episode_stats[
        EpisodeStat.NEEDED_HEALS.value if needed else EpisodeStat.WASTED_HEALS.value
    ] += 1


@helper
def pick_hero(c: Combat, aim: int, move: Move, rng: Rng) -> int:
    """The hero who best fits the aim. Of equals, the earlier in the party."""
    chosen, best_fit = 0, -math.inf
    skip = int(rng.random() * c.now[0].living) if aim == Aim.RANDOM else 0
    for who in range(boss_index(c)):
        hero = c.fighters[who]
        if not can_target(move, hero):
            continue
        if aim == Aim.FIRST or aim == Aim.RANDOM:
            if skip == 0:
                return who
            skip -= 1
            continue
        if aim == Aim.LOWEST_HP:
            fit = -hero.hp
        elif aim == Aim.STRONGEST:
            fit = hero.attack
        elif aim == Aim.MOST_HURT:
            fit = -hero.hp / hero.max_hp
        elif move.effect == Effect.RESTORE_MP:  # this and the rest are for Aim.NEEDIEST
            fit = hero.max_mp - hero.mp
        elif move.effect == Effect.CURE:
            fit = 1.0 if hero.harmed else 0.0
        else:
            fit = float(-c.timers[who, move.status])
        if fit > best_fit:
            chosen, best_fit = who, fit
    return chosen


@helper
def support(c: Combat, who: int, slot: int, whom: int) -> None:
    """Apply a move that deals no damage."""
    move, target, now = c.moves[slot], c.fighters[whom], c.now[0]
    before, shown = target.hp, move.power
    if move.effect == Effect.HEAL or move.effect == Effect.REVIVE:
        target.hp = min(target.max_hp, max(before + restored_amount(move, target.max_hp), 1.0))
        shown = target.hp - before
        if move.effect == Effect.REVIVE:
            now.living += 1
    elif move.effect == Effect.BUFF:
        target.boost, target.buff_turns = move.power, c.rules.buff_turns
    elif move.effect == Effect.GUARD:
        target.guard = move.power
    elif move.effect == Effect.RESTORE_MP:
        shown = min(restored_amount(move, target.max_mp), target.max_mp - target.mp)
        target.mp += shown
    elif move.effect == Effect.CURE:
        clear_statuses(c, whom, False)
    log_event(c, EventKind.WORKS, who, slot, whom, shown)
    if who == boss_index(c):
        count_healing(c, whom, target.hp - before)
    elif move.effect == Effect.BUFF:
        add_reward(c, Term.BUFF, 1.0)
    elif move.effect == Effect.HEAL:
        reward_heal(c, restored_amount(move, target.max_hp), before, target.max_hp)


@helper
def restored_amount(move: Move, full: float) -> float:
    """The HP or MP that a move gives back to a fighter whose maximum is `full`."""
    return float(math.floor(move.power * full + move.amount + 1e-9))
