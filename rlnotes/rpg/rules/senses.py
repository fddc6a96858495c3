"""What the learner sees, what it may do, and the rewards that depend on the situation alone."""

from typing import Any, NamedTuple

from rlnotes._support.jit import helper
from rlnotes.rpg.rules.rows import Coding, NoMp, Term, boss_of, earn, is_usable

BINS = 10  # of pinch, and of chance


class Sees(NamedTuple):
    """Which parts the state is made of."""

    pinch_bin: bool
    chance_bin: bool
    hero: bool
    mp: bool
    weakest: bool
    buff: bool
    fallen: bool
    boss_hp: bool
    boss_buff: bool
    effects: bool


@helper
def binned(share: float, bins: int) -> int:
    return min(int(bins * share + 1e-9), bins - 1)  # 0.3 belongs in bin 3, however it was rounded


@helper
def pinch(c: Any) -> float:
    missing = 0.0
    for who in range(boss_of(c)):
        hero = c.fighters[who]
        missing += (hero.max_hp - hero.hp) + (hero.max_mp - hero.mp)
    now = c.now[0]
    return float(missing / (now.full_hp + now.full_mp))


@helper
def chance(c: Any) -> float:
    boss = c.fighters[boss_of(c)]
    if c.rules.chance_is_hp_lost:
        return float((boss.max_hp - boss.hp) / boss.max_hp)
    return float(c.now[0].dealt / (c.now[0].round_number * boss.max_hp))


@helper
def lowest_share(c: Any) -> float:
    """Of HP, among the living heroes."""
    lowest = 1.0
    for who in range(boss_of(c)):
        hero = c.fighters[who]
        if hero.hp > 0:
            lowest = min(lowest, hero.hp / hero.max_hp)
    return lowest


@helper
def health(c: Any) -> float:
    total = 0.0
    for who in range(boss_of(c)):
        total += c.fighters[who].hp
    return float(total / c.now[0].full_hp)


@helper
def observe(c: Any) -> int:
    now, heroes = c.now[0], boss_of(c)
    if now.masked:
        mark_legal(c)
    now.pinch, now.chance = pinch(c), chance(c)
    hero, boss, sees = c.fighters[now.hero], c.fighters[heroes], c.sees
    state = binned(now.pinch, BINS) if sees.pinch_bin else 0
    if sees.chance_bin:
        state = state * BINS + binned(now.chance, BINS)
    if sees.hero:
        state = state * heroes + now.hero
    if sees.mp:  # whether the hero can pay for no skill that costs MP, some or all
        can_pay = cannot = False
        for slot in range(hero.first_move + 1, hero.first_move + hero.n_moves):
            can_pay |= 0 < c.moves[slot].mp <= hero.mp
            cannot |= c.moves[slot].mp > hero.mp
        state = state * 3 + int(can_pay) + int(not cannot)
    if sees.weakest:
        state = state * 4 + binned(lowest_share(c), 4)
    if sees.buff:
        state = state * 2 + int(hero.buff_turns > 0)
    if sees.fallen:
        state = state * heroes + min(heroes - now.living, heroes - 1)
    if sees.boss_hp:
        state = state * 4 + binned(boss.hp / boss.max_hp, 4)
    if sees.boss_buff:
        state = state * 2 + int(boss.buff_turns > 0 or boss.helped)
    if sees.effects:
        harmed = helped = False
        for who in range(heroes):
            harmed |= c.fighters[who].harmed
            helped |= c.fighters[who].helped
        state = state * 8 + 4 * int(harmed) + 2 * int(helped) + int(boss.harmed)
    return int(state)


@helper
def command(c: Any, action: int, who: int) -> int:
    """The slot of the move that an action asks of a hero."""
    hero = c.fighters[who]
    if c.rules.coding == Coding.JOINT:
        return int(hero.first_move + action // hero.place % hero.n_moves)
    return int(hero.first_move + (action if action < hero.n_moves else 0))


@helper
def mark_legal(c: Any) -> None:
    each, needs_mp = c.rules.coding == Coding.EACH, c.rules.no_mp == NoMp.FORBIDDEN
    first, end = (c.now[0].hero, c.now[0].hero + 1) if each else (0, boss_of(c))
    for action in range(len(c.legal)):
        allowed = not each or action < c.fighters[first].n_moves
        for who in range(first, end):
            hero, move = c.fighters[who], c.moves[command(c, action, who)]
            allowed &= hero.hp <= 0 or (is_usable(c, move) and not (needs_mp and move.mp > hero.mp))
        c.legal[action] = allowed


@helper
def shape(c: Any, over: bool) -> None:
    """Pay the discounted potential of this situation, less that of the last. An ending has none."""
    now, buffed = c.now[0], False
    for who in range(boss_of(c)):
        buffed |= c.fighters[who].buff_turns > 0
    well, ready = (0.0, 0.0) if over else (health(c), 1.0 * buffed)
    earn(c, Term.POTENTIAL_HEALTH, c.rules.potential_gamma * well - now.was_well)
    earn(c, Term.POTENTIAL_BUFF, c.rules.potential_gamma * ready - now.was_ready)
    now.was_well, now.was_ready = well, ready
