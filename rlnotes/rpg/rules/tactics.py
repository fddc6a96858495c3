"""A party that plays by rules: each hero follows the first of its own that applies."""

from enum import IntEnum

from rlnotes._compile.jit import helper
from rlnotes.rpg.rules.rows import Combat, Test, boss_of, health, is_usable
from rlnotes.rpg.rules.scripts import SCRIPTS
from rlnotes.rpg.rules.senses import lowest_share
from rlnotes.rpg.rules.statuses import HALVES

TACTICS = len(SCRIPTS)  # their number, as a script


class Sign(IntEnum):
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
def by_tactics(c: Combat) -> int:
    who, each = c.now[0].hero, len(c.tactics) // boss_of(c)
    hero = c.fighters[who]
    for number in range(who * each, (who + 1) * each):
        rule = c.tactics[number]
        move = c.moves[hero.first_move + rule.action]
        applies = move.mp <= hero.mp and is_usable(c, move)
        for test in (rule.first, rule.second):
            applies = applies and (test.sign == Sign.NOTHING or holds(c, test))
        if applies:
            return int(rule.action)
    return 0


@helper
def holds(c: Combat, test: Test) -> bool:
    return bool(test.low <= reading(c, test.sign, test.status) < test.high)


@helper
def reading(c: Combat, sign: int, status: int) -> float:
    now, boss = c.now[0], boss_of(c)
    if sign == Sign.LOWEST_HP:
        return lowest_share(c)
    if sign == Sign.PARTY_HP:
        return health(c)
    if sign == Sign.ROUND:
        return float(now.round_number)
    if sign == Sign.FALLEN:
        return float(boss - now.living)

    # The rest are about the boss, the hero, or whichever living hero is worst off.
    first, last = now.hero, now.hero
    if sign == Sign.BOSS_HP or sign == Sign.BOSS_BUFFED or sign == Sign.BOSS_STATUS:
        first, last = boss, boss
    elif sign == Sign.LOWEST_MP or sign == Sign.HARMED or sign == Sign.PARTY_STATUS:
        first, last = 0, boss - 1
    least, harmed = 1e9, 0.0
    for who in range(first, last + 1):
        fighter = c.fighters[who]
        if fighter.hp <= 0:
            continue
        harmed += fighter.harmed
        if sign >= Sign.BOSS_STATUS:
            least = min(least, float((c.timers[who, status] + 1) // HALVES))
        elif sign >= Sign.BUFFED:
            least = 1.0 * (fighter.buff_turns > 0)
        elif sign >= Sign.LOWEST_MP:
            least = min(least, fighter.mp / fighter.max_mp if fighter.max_mp else 1.0)
        else:
            least = fighter.hp / fighter.max_hp
    return harmed if sign == Sign.HARMED else least
