"""The state of a battle in progress, `Combat`, which every rule takes as `c`.

Fighters and moves are referred to by index: `who` acts, `whom` is acted on, and `slot` is a move.
"""

from enum import IntEnum
from typing import NamedTuple

from rlnotes._compile.jit import helper, unsigned
from rlnotes._util.rows import Flags, Floats, Ints, Row, Rows

NONE = -1  # in place of an index: no element, status, item or action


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
    """Which hero a move is used on."""

    FIRST = 0
    RANDOM = 1
    LOWEST_HP = 2
    STRONGEST = 3
    MOST_HURT = 4
    NEEDIEST = 5  # whoever the skill can do most for
    SELF = 6
    ALL = 7


class NoMp(IntEnum):
    """What happens to a skill that a hero cannot pay for: `Battle.without_mp`."""

    LOSE_TURN = 0
    ATTACK = 1
    FORBIDDEN = 2


class ActionCoding(IntEnum):
    """What one action commands: `Battle.actions`."""

    EACH = 0  # the hero whose turn it is
    JOINT = 1  # the whole party for a round, with a digit for each hero
    SHARED = 2  # the whole party for a round, with the same move number for each hero


class EventKind(IntEnum):
    """The kinds of entry in the log."""

    WORKS = 0
    CRITICAL = 1
    MISSES = 2
    LACKS_MP = 3
    REGAINS = 4
    TAKES_HOLD = 5  # in this and those below, the slot is a status
    TICKS = 6
    SKIPS = 7


class Term(IntEnum):
    """The first columns of `episode_stats`: the rounds played, then each reward term's sum."""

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


class EpisodeStat(IntEnum):
    """The next columns of `episode_stats`. The heroes' move counts follow them."""

    HP_LEFT = 19
    MP_LEFT = 20
    BOSS_HP_LOWEST = 21  # this and those above are shares
    FIRST_DEATH_ROUND = 22
    FIRST_DEATH_HERO = 23
    DEATHS = 24
    NEEDED_HEALS = 25
    WASTED_HEALS = 26


class Stats(Row):
    """The stats that a status multiplies."""

    attack: float
    magic: float
    defence: float
    magic_defence: float
    speed: float
    hit: float


class Fighter(Stats):
    base_stats: Stats  # before statuses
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
    rolled_speed: float  # speed, with this round's luck
    first_move: int  # its slot in `Combat.moves`
    n_moves: int
    place_value: int  # of a hero's digit in a joint action
    first_column: int  # where a hero's move counts begin in `episode_stats`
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
    reward: float  # for a hero who uses it
    flat_amount: bool
    # For a boss:
    plain_aim: int  # of the attack that it makes when it cannot pay for the move
    hp_from: float
    hp_to: float
    weight: float
    cumulative: float  # the running sum of the weights, while a move is being drawn
    once: bool  # whether it is used once, as soon as the boss's HP is in its range
    tried: bool  # whether that has happened


class StatusRow(Stats):
    damage_taken: float
    element: int  # the only one that `damage_taken` is for, or NOBODY
    hp_per_turn: float
    turns: int
    skips_turn: bool
    harmful: bool


class Stock(Row):
    """How many of one item the party has."""

    left: int
    full: int


class TacticCondition(Row):
    """A condition that holds if a quantity (see tactics.py) is at least `low` and under `high`."""

    quantity: int
    status: int  # that the quantity is about
    low: float
    high: float


class Tactic(Row):
    """One rule of a hero's: take this action if both conditions hold."""

    action: int
    first: TacticCondition
    second: TacticCondition


class CombatState(Row):
    """The part of the state that belongs to no one fighter."""

    round_number: int
    turn: int  # a place in `Combat.order`
    hero: int  # whose choice it is
    living: int  # heroes
    outcome: int
    n_events: int  # rows of the log that are filled
    dealt: float  # damage to the boss, so far
    reward: float  # earned since the party's last choice
    pinch: float
    chance: float
    full_hp: float  # of the party
    full_mp: float
    health_potential: float  # the two potentials, at the party's last choice
    buff_potential: float
    masked: bool  # whether some action is ever not allowed
    shaped: bool  # whether the potentials are paid for
    buffed: bool  # whether the fighter who is moving is buffed


class EventRow(Row):
    """One entry of the log, as the rules write it."""

    kind: int  # an Event
    round_number: int
    who: int
    slot: int
    whom: int
    amount: float
    reward: float
    mp_left: float  # of the fighter who acted
    target_hp: float
    target_mp: float
    buffed: bool


class Rules(NamedTuple):
    """The settings that the rules read, from the `Battle` and its roster."""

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


class FeatureFlags(NamedTuple):
    """Which features the state is made of. rpg/features.py describes each."""

    pinch: bool
    chance: bool
    hero: bool
    mp: bool
    weakest: bool
    buff: bool
    fallen: bool
    boss_hp: bool
    boss_buff: bool
    statuses: bool


class Combat(NamedTuple):
    fighters: Rows[Fighter]  # the heroes in party order, then the boss
    moves: Rows[Move]  # each fighter has a stretch of these, which begins with the plain attack
    now: Rows[CombatState]  # a single row
    events: Rows[EventRow]  # the log; it has no rows unless a log is wanted
    statuses: Rows[StatusRow]
    stocks: Rows[Stock]  # of each item
    timers: Ints  # the ticks that are left, by fighter and status
    first_timers: Ints  # the same, as a battle opens
    affinities: Floats  # by fighter, and by status and then element
    order: Ints  # whose each turn of this round is
    tactics: Rows[Tactic]  # the same number for each hero, if the party plays by rules
    features: FeatureFlags
    rules: Rules
    reward_weights: Floats  # by `Term`
    legal: Flags
    episode_stats: Floats


# The arrays that change in play. Apart from them, only the log, `legal` and `Move.tried` do.
MUTABLE_ARRAYS = ("fighters", "now", "stocks", "timers", "order", "episode_stats")


@helper
def boss_index(c: Combat) -> int:
    return unsigned(len(c.fighters) - 1)


@helper
def party_health(c: Combat) -> float:
    """The party's HP, as a share of its full HP."""
    total = 0.0
    for who in range(boss_index(c)):
        total += c.fighters[who].hp
    return float(total / c.now[0].full_hp)


@helper
def is_usable(c: Combat, move: Move) -> bool:
    """Whether a hero's move can be chosen, MP aside."""
    if move.effect == Effect.REVIVE and c.now[0].living == boss_index(c):
        return False
    return bool(move.stock == NONE or c.stocks[move.stock].left > 0)


@helper
def log_event(c: Combat, kind: EventKind, who: int, slot: int, whom: int, amount: float) -> None:
    """Add an entry to the log, if one is kept."""
    now = c.now[0]
    if now.n_events < len(c.events):
        event, target = c.events[now.n_events], c.fighters[whom]
        event.kind, event.round_number = kind.value, now.round_number
        event.who, event.slot, event.whom = who, slot, whom
        event.amount, event.buffed, event.reward = amount, now.buffed, 0
        event.mp_left, event.target_hp, event.target_mp = c.fighters[who].mp, target.hp, target.mp
        now.n_events += 1
