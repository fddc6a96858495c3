"""What a user's state, reward or policy function sees of a battle."""

import collections
import functools
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from rlnotes._compile.jit import helper, refusal
from rlnotes._compile.numbered import observer
from rlnotes._compile.subset.registry import jitable
from rlnotes._util.rows import Flags, Ints, Rows, rows
from rlnotes._util.validation import InputError
from rlnotes.learning.game import State
from rlnotes.rpg.rules.combat import ActionCoding, Combat, CombatState, Fighter, Rules
from rlnotes.rpg.rules.observations import commanded_slot
from rlnotes.rpg.rules.statuses import turns_left
from rlnotes.rpg.rules.tactics import Quantity, measure_quantity
from rlnotes.rpg.setup import Setup


class _Names(NamedTuple):
    """All that a compiled situation depends on. Numbers, such as the rewards, are not among it."""

    party: tuple[str, ...]
    moves: tuple[str, ...]  # the heroes', by slot
    statuses: tuple[str, ...]  # and then "", since numba cannot index an empty tuple


class _Snapshot(NamedTuple):
    """Stands in for the `Combat` as it was, with the parts that a situation's properties read."""

    now: Rows[CombatState]
    fighters: Rows[Fighter]
    timers: Ints
    rules: Rules
    legal: Flags  # only for its length


class Situation(State):
    """A moment in a battle: the state's number, which also carries all that the number hides.

    hero, job: whose turn it is, from 0, and that hero's job.
    hp, max_hp, mp, max_mp, buffed: tuples with an entry for each hero, in party order.
    helped, harmed: the same, for whether the hero has a helpful or a harmful status.
    boss_hp, boss_max_hp, boss_buffed, boss_helped, boss_harmed: the same of the boss.
    round, damage_dealt, pinch, chance: as docs/battle.md defines them.
    legal: the actions allowed now.

    The properties give names of moves and statuses, and what a searched rule looks at.
    """

    hero: int
    job: str
    hp: tuple[float, ...]
    max_hp: tuple[float, ...]
    mp: tuple[float, ...]
    max_mp: tuple[float, ...]
    buffed: tuple[bool, ...]
    boss_hp: float
    boss_max_hp: float
    boss_buffed: bool
    pinch: float
    chance: float
    round: int
    helped: tuple[bool, ...]
    boss_helped: bool
    harmed: tuple[bool, ...]
    boss_harmed: bool
    damage_dealt: float
    legal: tuple[int, ...]
    _snapshot: Combat
    _names: _Names

    @property
    def moves(self) -> list[str]:
        """The names of the hero's moves, by action."""
        c = self._snapshot
        if c.rules.coding != ActionCoding.EACH and len(self.hp) > 1:
            _refuse_moves()
        hero, names = c.fighters[self.hero], self._names.moves
        return [names[hero.first_move + action] for action in range(hero.n_moves)]

    @property
    def party_moves(self) -> list[list[str]]:
        """By action, the names of the moves that it asks of all the heroes whom it commands."""
        c, names = self._snapshot, self._names.moves
        heroes = [who for who in range(len(self.hp)) if self.hp[who] > 0]
        if c.rules.coding == ActionCoding.EACH:
            heroes = [self.hero]
        actions = range(len(c.legal))
        return [[names[commanded_slot(c, action, who)] for who in heroes] for action in actions]

    @property
    def statuses(self) -> list[dict[str, int]]:
        """For each hero, the turns that each of its statuses has left, by name."""
        turns = turns_left(self._snapshot)
        return [_by_name(self._names.statuses, turns[who]) for who in range(len(self.hp))]

    @property
    def boss_statuses(self) -> dict[str, int]:
        """The turns that each of the boss's statuses has left, by name."""
        return _by_name(self._names.statuses, turns_left(self._snapshot)[-1])

    @property
    def party_statuses(self) -> dict[str, int]:
        """The statuses that every living hero has, each with the fewest turns left on any."""
        c = self._snapshot
        turns = [int(_measure(c, Quantity.PARTY_STATUS, n)) for n in range(c.timers.shape[1])]
        return _by_name(self._names.statuses, turns)

    @property
    def fallen(self) -> int:
        """How many heroes have fallen."""
        return int(measure_quantity(self._snapshot, Quantity.FALLEN, 0))

    @property
    def party_hp(self) -> float:
        """The party's HP, as a share of its full HP."""
        return _measure(self._snapshot, Quantity.PARTY_HP, 0)

    @property
    def lowest_hp(self) -> float:
        """The lowest share of HP among the living heroes, or 0 if there are none."""
        return _measure(self._snapshot, Quantity.LOWEST_HP, 0)

    @property
    def lowest_mp(self) -> float:
        """The same for MP. A hero whose max MP is 0 counts as full."""
        return _measure(self._snapshot, Quantity.LOWEST_MP, 0)

    @property
    def own_hp(self) -> float:
        """The share of its HP that the hero has."""
        return _measure(self._snapshot, Quantity.OWN_HP, 0) if self.hp[self.hero] > 0 else 0.0

    @property
    def own_mp(self) -> float:
        """The share of its MP that the hero has, or 0 if it has fallen."""
        return _measure(self._snapshot, Quantity.OWN_MP, 0) if self.hp[self.hero] > 0 else 0.0

    def __repr__(self) -> str:
        facts = ", ".join(f"{name}={getattr(self, name)!r}" for name in _SituationTuple._fields)
        return f"<Situation {int(self)}: {facts}>"


@helper
def _measure(c: Combat, quantity: Quantity, status: int) -> float:
    """A rule never looks at a beaten party, but a reward does."""
    return measure_quantity(c, quantity, status) if c.now[0].living else 0.0


def _by_name(names: tuple[str, ...], turns: Ints | list[int]) -> dict[str, int]:
    return {names[n]: int(turns[n]) for n in range(len(turns)) if turns[n]}


# These two allocate, which a `helper` may not.
jitable(_by_name)
jitable(turns_left)


@refusal
def _refuse_moves() -> NoReturn:
    raise InputError(
        "In this battle an action commands the whole party, so it has no one name in `moves`. "
        'Use `party_moves`, as in: "Heal" in step.state.party_moves[step.action].'
    )


def _tuple_class(name: str, fields: list[str]) -> Any:
    return collections.namedtuple(name, fields, module=__name__)


_SituationTuple = _tuple_class("Situation", [n for n in Situation.__annotations__ if n[0] != "_"])
# Python reads these far faster than NumPy's records, and they hold Python's own numbers.
_PlainNow = _tuple_class("_PlainNow", list(rows(CombatState).dtype.names))
_PlainFighter = _tuple_class("_PlainFighter", list(rows(Fighter).dtype.names))


def observers(setup: Setup) -> dict[str, Any]:
    """A battle's `Spec.observe` and `Spec.compiled_observe`."""
    moves = tuple(skill.name for skill in setup.skills[: sum(setup.n_moves)])
    names = _Names(tuple(setup.party), moves, (*setup.status_names, ""))
    return {
        "observe": functools.partial(situation, names.party, names=names),
        "compiled_observe": functools.partial(_compiled_situation, names),
    }


def situation(
    party: tuple[str, ...], combat: Combat, state: int, names: _Names | None = None
) -> Situation:
    """Without `names` it has no properties, and its `vars` are what a policy file holds."""
    now: Any = [_PlainNow(*combat.now.tolist()[0])]
    fighters: Any = [_PlainFighter(*row) for row in combat.fighters.tolist()]
    legal = tuple(combat.legal.nonzero()[0].tolist())
    seen = Situation(state)
    vars(seen).update(
        zip(_SituationTuple._fields, _field_reader(party)(now[0], fighters, legal), strict=True)
    )
    if names:
        snapshot = _Snapshot(now, fighters, combat.timers.copy(), combat.rules, combat.legal)
        vars(seen).update(_snapshot=snapshot, _names=names)
    return seen


@functools.cache
def _compiled_situation(names: _Names) -> Callable[[Combat, int, Ints], object]:
    """`situation` for compiled code, which cannot subclass int."""
    read_fields, n_fighters = _field_reader(names.party), len(names.party) + 1

    def read(c: Combat, legal: Ints) -> object:
        snapshot = _Snapshot(c.now, c.fighters, c.timers, c.rules, c.legal)
        return read_fields(c.now[0], c.fighters, legal), snapshot

    sizes = {"now": 1, "fighters": n_fighters, "timers": n_fighters * (len(names.statuses) - 1)}
    return observer(Situation, read, sizes, names)


@functools.cache
def _field_reader(party: tuple[str, ...]) -> Callable[..., tuple[object, ...]]:
    """The function that gives a situation's fields, in Python and in compiled code alike.

    numba must know a tuple's length beforehand. So there is a function for each party, which reads
    four fighters and cuts each tuple to the party's size.
    """
    size = len(party)
    second, third, fourth = (min(place, size) for place in (1, 2, 3))

    @helper
    def read_fields(now: CombatState, fighters: Rows[Fighter], legal: object) -> tuple[object, ...]:
        a, b, c, d = fighters[0], fighters[second], fighters[third], fighters[fourth]
        boss = fighters[size]
        fields: tuple[object, ...] = _SituationTuple(
            hero=now.hero,
            job=party[now.hero],
            hp=(a.hp, b.hp, c.hp, d.hp)[:size],
            max_hp=(a.max_hp, b.max_hp, c.max_hp, d.max_hp)[:size],
            mp=(a.mp, b.mp, c.mp, d.mp)[:size],
            max_mp=(a.max_mp, b.max_mp, c.max_mp, d.max_mp)[:size],
            buffed=(a.buff_turns > 0, b.buff_turns > 0, c.buff_turns > 0, d.buff_turns > 0)[:size],
            boss_hp=boss.hp,
            boss_max_hp=boss.max_hp,
            boss_buffed=boss.buff_turns > 0,
            pinch=now.pinch,
            chance=now.chance,
            round=now.round_number,
            helped=(a.helped, b.helped, c.helped, d.helped)[:size],
            boss_helped=boss.helped,
            harmed=(a.harmed, b.harmed, c.harmed, d.harmed)[:size],
            boss_harmed=boss.harmed,
            damage_dealt=now.dealt,
            legal=legal,
        )
        return fields

    return read_fields
