"""A party that plays by rules: each hero follows the first of its own that applies."""

from enum import IntEnum

from rlnotes._compile.jit import helper
from rlnotes.rpg.rules.combat import Combat, TacticCondition, boss_index, is_usable, party_health
from rlnotes.rpg.rules.observations import lowest_hp_share
from rlnotes.rpg.rules.scripts import SCRIPTS
from rlnotes.rpg.rules.statuses import TICKS_PER_TURN

TACTICS = len(SCRIPTS)  # the script number that means playing by `c.tactics`


class Quantity(IntEnum):
    """What a rule can look at. designer/rules.py has the words for each."""

    NOTHING = 0
    LOWEST_HP = 1
    PARTY_HP = 2
    OWN_HP = 3
    BOSS_HP = 4
    LOWEST_MP = 5
    OWN_MP = 6
    ROUND = 7
    FALLEN = 8
    HARMED = 9
    BUFFED = 10
    BOSS_BUFFED = 11
    BOSS_STATUS = 12  # this and those below are the turns that a status has left
    OWN_STATUS = 13
    PARTY_STATUS = 14


@helper
def tactics_move(c: Combat) -> int:
    """The action of the hero's first rule that applies, or else the plain attack."""
    who, per_hero = c.now[0].hero, len(c.tactics) // boss_index(c)
    hero = c.fighters[who]
    for number in range(who * per_hero, (who + 1) * per_hero):
        rule = c.tactics[number]
        move = c.moves[hero.first_move + rule.action]
        applies = move.mp <= hero.mp and is_usable(c, move)
        for condition in (rule.first, rule.second):
            applies = applies and (condition.quantity == Quantity.NOTHING or holds(c, condition))
        if applies:
            return int(rule.action)
    return 0


@helper
def holds(c: Combat, condition: TacticCondition) -> bool:
    return bool(
        condition.low <= measure_quantity(c, condition.quantity, condition.status) < condition.high
    )


@helper
def measure_quantity(c: Combat, quantity: int, status: int) -> float:
    """The present value of a quantity."""
    now, boss = c.now[0], boss_index(c)
    if quantity == Quantity.LOWEST_HP:
        return lowest_hp_share(c)
    if quantity == Quantity.PARTY_HP:
        return party_health(c)
    if quantity == Quantity.ROUND:
        return float(now.round_number)
    if quantity == Quantity.FALLEN:
        return float(boss - now.living)

    # The rest are about the boss, the hero, or whichever living hero is worst off.
    first, last = now.hero, now.hero
    if (
        quantity == Quantity.BOSS_HP
        or quantity == Quantity.BOSS_BUFFED
        or quantity == Quantity.BOSS_STATUS
    ):
        first, last = boss, boss
    elif (
        quantity == Quantity.LOWEST_MP
        or quantity == Quantity.HARMED
        or quantity == Quantity.PARTY_STATUS
    ):
        first, last = 0, boss - 1
    least, harmed = 1e9, 0.0
    for who in range(first, last + 1):
        fighter = c.fighters[who]
        if fighter.hp <= 0:
            continue
        if fighter.harmed:
            harmed += 1
        if quantity >= Quantity.BOSS_STATUS:
            least = min(least, float((c.timers[who, status] + 1) // TICKS_PER_TURN))
        elif quantity >= Quantity.BUFFED:
            least = 1.0 if fighter.buff_turns > 0 else 0.0
        elif quantity >= Quantity.LOWEST_MP:
            least = min(least, fighter.mp / fighter.max_mp if fighter.max_mp else 1.0)
        else:
            least = fighter.hp / fighter.max_hp
    return harmed if quantity == Quantity.HARMED else least
