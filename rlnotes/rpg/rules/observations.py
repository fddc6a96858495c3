"""The learner's observation, and its legal actions."""

from rlnotes._compile.jit import helper
from rlnotes.rpg.rules.combat import (
    ActionCoding,
    Combat,
    NoMp,
    boss_index,
    is_usable,
)

BINS = 10  # of pinch, and of chance


@helper
def observe(c: Combat) -> int:
    """The state: a number with one digit for each feature. This also updates `c.legal`."""
    now, heroes = c.now[0], boss_index(c)
    if now.masked:
        mark_legal(c)
    now.pinch, now.chance = pinch(c), chance(c)
    hero, boss, sees = c.fighters[now.hero], c.fighters[heroes], c.features
    state = binned(now.pinch, BINS) if sees.pinch else 0
    if sees.chance:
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
        state = state * 4 + binned(lowest_hp_share(c), 4)
    if sees.buff:
        state = state * 2 + int(hero.buff_turns > 0)
    if sees.fallen:
        state = state * heroes + min(heroes - now.living, heroes - 1)
    if sees.boss_hp:
        state = state * 4 + binned(boss.hp / boss.max_hp, 4)
    if sees.boss_buff:
        state = state * 2 + int(boss.buff_turns > 0 or boss.helped)
    if sees.statuses:
        harmed = helped = False
        for who in range(heroes):
            harmed |= c.fighters[who].harmed
            helped |= c.fighters[who].helped
        state = state * 8 + 4 * int(harmed) + 2 * int(helped) + int(boss.harmed)
    return int(state)


@helper
def binned(share: float, bins: int) -> int:
    return min(int(bins * share + 1e-9), bins - 1)  # 0.3 belongs in bin 3, however it was rounded


@helper
def pinch(c: Combat) -> float:
    """The study's measure of danger: the share of its HP and MP that the party has lost."""
    missing = 0.0
    for who in range(boss_index(c)):
        hero = c.fighters[who]
        missing += (hero.max_hp - hero.hp) + (hero.max_mp - hero.mp)
    now = c.now[0]
    return float(missing / (now.full_hp + now.full_mp))


@helper
def chance(c: Combat) -> float:
    """The study's measure of opportunity, from the damage dealt. It is not a probability."""
    boss = c.fighters[boss_index(c)]
    if c.rules.chance_is_hp_lost:
        return float((boss.max_hp - boss.hp) / boss.max_hp)
    return float(c.now[0].dealt / (c.now[0].round_number * boss.max_hp))


@helper
def lowest_hp_share(c: Combat) -> float:
    """The lowest share of HP among the living heroes."""
    lowest = 1.0
    for who in range(boss_index(c)):
        hero = c.fighters[who]
        if hero.hp > 0:
            lowest = min(lowest, hero.hp / hero.max_hp)
    return lowest


@helper
def commanded_slot(c: Combat, action: int, who: int) -> int:
    """The slot of the move that an action asks of a hero."""
    hero = c.fighters[who]
    if c.rules.coding == ActionCoding.JOINT:
        return int(hero.first_move + action // hero.place_value % hero.n_moves)
    return int(hero.first_move + (action if action < hero.n_moves else 0))


@helper
def mark_legal(c: Combat) -> None:
    """An action is legal if every living hero that it commands can make the move."""
    each, needs_mp = c.rules.coding == ActionCoding.EACH, c.rules.no_mp == NoMp.FORBIDDEN
    first, end = (c.now[0].hero, c.now[0].hero + 1) if each else (0, boss_index(c))
    for action in range(len(c.legal)):
        allowed = not each or action < c.fighters[first].n_moves
        for who in range(first, end):
            hero, move = c.fighters[who], c.moves[commanded_slot(c, action, who)]
            allowed &= hero.hp <= 0 or (is_usable(c, move) and not (needs_mp and move.mp > hero.mp))
        c.legal[action] = allowed
