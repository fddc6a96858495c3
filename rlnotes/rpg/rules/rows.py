"""What a battle in progress is made of. Every rule takes it as `c`."""

from enum import IntEnum
from typing import NamedTuple

from rlnotes._compile.jit import helper, place
from rlnotes._util.rows import Flags, Floats, Ints, Row, Rows

NOBODY = -1


class Effect(IntEnum):
    PHYSICAL = 0
    MAGIC = 1
    AFFLICT = 2  # this and those above are aimed at the enemy
    HEAL = 3
    BUFF = 4
    AID = 5
    GUARD = 6
    REVIVE = 7
    RESTORE_MP = 8
    CURE = 9


class Aim(IntEnum):
    FIRST = 0
    RANDOM = 1
    LOWEST_HP = 2
    STRONGEST = 3
    MOST_HURT = 4
    NEEDIEST = 5  # whoever the skill can do most for
    SELF = 6
    ALL = 7


class NoMp(IntEnum):
    LOSE_TURN = 0
    ATTACK = 1
    FORBIDDEN = 2


class Coding(IntEnum):
    EACH = 0
    JOINT = 1
    SHARED = 2


class Event(IntEnum):
    WORKS = 0
    CRITICAL = 1
    MISSES = 2
    LACKS_MP = 3
    REGAINS = 4
    TAKES_HOLD = 5  # in this and those below, the slot is a status
    TICKS = 6
    SKIPS = 7


class Term(IntEnum):
    """The start of the tally: the rounds, then a sum for each reward term."""

    LENGTH = 0
    DAMAGE = 1
    NO_MP = 2
    HEAL = 3
    HEAL_LOW = 4
    BUFF = 5
    BUFFED_SKILL = 6
    PINCH_HEAL = 7
    CHANCE_ATTACK = 8
    WIN = 9
    LOSS = 10
    DAMAGE_TAKEN = 11
    HERO_FALLS = 12
    WASTED_HEAL = 13
    PER_ROUND = 14
    POTENTIAL_HEALTH = 15
    POTENTIAL_BUFF = 16
    BOSS_HEALS = 17
    SKILLS = 18  # each skill has a weight of its own


class Fact(IntEnum):
    """The middle of the tally. Move counts follow."""

    HP_LEFT = 19
    MP_LEFT = 20
    BOSS_HP_LOWEST = 21  # this and those above are shares
    FIRST_DEATH_ROUND = 22
    FIRST_DEATH_HERO = 23
    DEATHS = 24
    NEEDED_HEALS = 25
    WASTED_HEALS = 26


class Stats(Row):
    """Those that a status multiplies."""

    attack: float
    magic: float
    defence: float
    magic_defence: float
    speed: float
    hit: float


class Fighter(Stats):
    own: Stats  # before statuses
    hp: float
    mp: float
    max_hp: float
    max_mp: float
    evade: float
    critical: float
    regeneration: float  # HP, at the end of each round
    damage_taken: float  # a factor, from statuses
    guard: float  # another, until this fighter's next turn
    boost: float  # multiplies attack, for `buff_turns` more turns
    buff_turns: int
    pace: float  # speed, with this round's luck
    first_move: int  # its slot in `Combat.moves`
    n_moves: int
    place: int  # a hero's place value in a joint action
    first_count: int  # where a hero's move counts begin in the tally
    helped: bool  # by a status
    harmed: bool


class Move(Row):
    effect: int  # an Effect
    aim: int  # an Aim
    power: float
    amount: float  # added to what the power gives
    mp: float
    hit: float
    element: int  # this and the next two can be NOBODY
    status: int
    stock: int  # of the item that it uses up
    status_chance: float
    pay: float  # to a hero who uses it
    flat_amount: bool
    # For a boss:
    plain_aim: int  # of the attack that it makes when it cannot pay for the move
    hp_from: float
    hp_to: float
    weight: float
    cumulative: float  # scratch
    once: bool
    tried: bool


class Status(Stats):
    damage_taken: float
    element: int  # the only one that `damage_taken` is for, or NOBODY
    hp_per_turn: float
    turns: int
    skips_turn: bool
    harmful: bool


class Stock(Row):
    left: int
    full: int


class Test(Row):
    """It holds if a sign, which tactics.py reads, is at least `low` and under `high`."""

    sign: int
    status: int  # that the sign is about
    low: float
    high: float


class Tactic(Row):
    """One rule of a hero's: take this action if both tests hold."""

    action: int
    first: Test
    second: Test


class Now(Row):
    round_number: int
    turn: int  # a place in `Combat.order`
    hero: int  # whose choice it is
    living: int  # heroes
    outcome: int
    logged: int  # rows of the log
    dealt: float  # to the boss, so far
    reward: float  # earned since the party's last choice
    pinch: float
    chance: float
    full_hp: float  # of the party
    full_mp: float
    was_well: float  # the two potentials, at the party's last choice
    was_ready: float
    masked: bool  # whether some action is ever not allowed
    shaped: bool  # whether the potentials are paid for
    buffed: bool  # whether the move being made is


class Line(Row):
    """One of the log's."""

    what: int  # an Event
    round_number: int
    who: int
    slot: int
    whom: int
    amount: float
    reward: float
    mp_left: float
    their_hp: float
    their_mp: float
    buffed: bool


class Rules(NamedTuple):
    stat_weight: float
    defence_weight: float
    power_on_stat: bool
    spread: float
    critical_damage: float
    speed_spread: float
    extra_turn: float  # the chance that the boss gets the last of its turns, or 0 if that is sure
    by_speed: bool  # whether the order of turns can differ from the party's
    buff_turns: int
    no_mp: int
    coding: int
    chance_is_hp_lost: bool
    script_checks_mp: bool
    script_buffs: bool
    max_rounds: int
    potential_gamma: float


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


class Combat(NamedTuple):
    fighters: Rows[Fighter]  # the heroes in party order, then the boss
    moves: Rows[Move]  # each fighter has a stretch of these, which begins with the plain attack
    now: Rows[Now]  # a single row
    events: Rows[Line]  # the log; it has no rows unless a log is wanted
    statuses: Rows[Status]
    stocks: Rows[Stock]  # of each item
    timers: Ints  # by fighter and status
    first_timers: Ints  # the same, as a battle opens
    affinities: Floats  # by fighter, and by status and then element
    order: Ints  # whose each turn of this round is
    tactics: Rows[Tactic]  # the same number for each hero, if the party plays by rules
    sees: Sees
    rules: Rules
    pay: Floats  # the weight of each reward term, by `Term`
    legal: Flags
    episode_stats: Floats


@helper
def boss_of(c: Combat) -> int:
    return place(len(c.fighters) - 1)


@helper
def health(c: Combat) -> float:
    total = 0.0
    for who in range(boss_of(c)):
        total += c.fighters[who].hp
    return float(total / c.now[0].full_hp)


@helper
def is_usable(c: Combat, move: Move) -> bool:
    """Whether a hero's move can be chosen, MP aside."""
    if move.effect == Effect.REVIVE and c.now[0].living == boss_of(c):
        return False
    return bool(move.stock == NOBODY or c.stocks[move.stock].left > 0)


@helper
def note(c: Combat, what: Event, who: int, slot: int, whom: int, amount: float) -> None:
    now = c.now[0]
    if now.logged < len(c.events):
        event, target = c.events[now.logged], c.fighters[whom]
        event.what, event.round_number = what.value, now.round_number
        event.who, event.slot, event.whom = who, slot, whom
        event.amount, event.buffed, event.reward = amount, now.buffed, 0
        event.mp_left, event.their_hp, event.their_mp = c.fighters[who].mp, target.hp, target.mp
        now.logged += 1
