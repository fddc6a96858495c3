"""What a move does, and to whom."""

import math

from rlnotes._compile.jit import helper
from rlnotes._compile.rng import Rng
from rlnotes.rpg.rules.damage import count_healing, hit_chance, strike
from rlnotes.rpg.rules.rewards import LOW_HP, earn, pay_for_heal
from rlnotes.rpg.rules.rows import (
    NOBODY,
    Aim,
    Combat,
    Effect,
    Event,
    Fact,
    Move,
    NoMp,
    Term,
    boss_of,
    is_usable,
    note,
)
from rlnotes.rpg.rules.statuses import bestow, clear


@helper
def take_turn(c: Combat, who: int, slot: int, rng: Rng) -> None:
    user, now, boss = c.fighters[who], c.now[0], boss_of(c)
    is_hero, aim = who != boss, c.moves[slot].aim
    now.buffed = user.buff_turns > 0
    boost = user.boost if now.buffed else 1.0
    if now.buffed:
        user.buff_turns -= 1

    if is_hero and now.masked and not is_usable(c, c.moves[slot]):  # chosen earlier in the round
        slot = user.first_move
    if c.moves[slot].mp > user.mp:
        if is_hero:
            note(c, Event.LACKS_MP, who, slot, who, 0.0)
            earn(c, Term.NO_MP, 1.0)
            c.episode_stats[user.first_count + user.n_moves] += 1
            if c.rules.no_mp != NoMp.ATTACK:
                return
        elif c.moves[slot].effect > Effect.AFFLICT or aim == Aim.ALL:
            aim = c.moves[slot].plain_aim
        slot = user.first_move
    move = c.moves[slot]
    user.mp -= move.mp
    if is_hero:
        c.episode_stats[user.first_count + slot - user.first_move] += 1
        if move.stock != NOBODY:
            c.stocks[move.stock].left -= 1

    hostile = move.effect <= Effect.AFFLICT
    if hostile == is_hero:
        first = last = boss
    elif aim == Aim.ALL:
        first, last = 0, boss - 1
    else:
        first = last = who if aim == Aim.SELF else pick_hero(c, aim, move, rng)
    if is_hero and move.effect == Effect.HEAL:
        count_heal(c, first, last)
    for whom in range(first, last + 1):
        target = c.fighters[whom]
        if (target.hp > 0) == (move.effect == Effect.REVIVE):
            continue
        chance = hit_chance(user, move, target)
        lands = chance >= 1 or rng.random() < chance
        if lands and move.effect <= Effect.MAGIC:
            strike(c, who, slot, whom, boost, rng)
        elif lands:
            support(c, who, slot, whom)
        if lands and move.status != NOBODY and target.hp > 0:
            lands = bestow(c, who, move, whom, rng) or move.effect != Effect.AFFLICT
        if not lands:
            note(c, Event.MISSES, who, slot, whom, 0.0)
    if move.pay:
        earn(c, Term.SKILLS, move.pay)


@helper
def count_heal(c: Combat, first: int, last: int) -> None:
    """A heal is needed if it goes to anyone at half HP or less."""
    needed = False
    for whom in range(first, last + 1):
        needed |= 0 < c.fighters[whom].hp <= LOW_HP * c.fighters[whom].max_hp
    c.episode_stats[Fact.NEEDED_HEALS.value if needed else Fact.WASTED_HEALS.value] += 1


@helper
def pick_hero(c: Combat, aim: int, move: Move, rng: Rng) -> int:
    """The hero who best fits the aim. Of equals, the earlier in the party."""
    chosen, most = 0, -math.inf
    skip = int(rng.random() * c.now[0].living) if aim == Aim.RANDOM else 0
    for who in range(boss_of(c)):
        hero = c.fighters[who]
        if (hero.hp > 0) == (move.effect == Effect.REVIVE):
            continue
        if aim <= Aim.RANDOM:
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
        elif move.effect == Effect.RESTORE_MP:
            fit = hero.max_mp - hero.mp
        else:
            fit = float(hero.harmed if move.effect == Effect.CURE else -c.timers[who, move.status])
        if fit > most:
            chosen, most = who, fit
    return chosen


@helper
def support(c: Combat, who: int, slot: int, whom: int) -> None:
    move, target, now = c.moves[slot], c.fighters[whom], c.now[0]
    before, shown = target.hp, move.power
    if move.effect == Effect.HEAL or move.effect == Effect.REVIVE:
        target.hp = min(target.max_hp, max(before + portion(move, target.max_hp), 1.0))
        shown = target.hp - before
        now.living += int(move.effect == Effect.REVIVE)
    elif move.effect == Effect.BUFF:
        target.boost, target.buff_turns = move.power, c.rules.buff_turns
    elif move.effect == Effect.GUARD:
        target.guard = move.power
    elif move.effect == Effect.RESTORE_MP:
        shown = min(portion(move, target.max_mp), target.max_mp - target.mp)
        target.mp += shown
    elif move.effect == Effect.CURE:
        clear(c, whom, False)
    note(c, Event.WORKS, who, slot, whom, shown)
    if who == boss_of(c):
        count_healing(c, whom, target.hp - before)
    elif move.effect == Effect.BUFF:
        earn(c, Term.BUFF, 1.0)
    elif move.effect == Effect.HEAL:
        pay_for_heal(c, portion(move, target.max_hp), before, target.max_hp)


@helper
def portion(move: Move, full: float) -> float:
    return float(math.floor(move.power * full + move.amount + 1e-9))
