"""A player that tries each move in its head before it makes one."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self
from weakref import WeakKeyDictionary

import numpy as np

from rlnotes._compile.jit import helper, is_compiled
from rlnotes._compile.kernels import Kernel
from rlnotes._compile.rng import Rng, native_rng, state_of
from rlnotes._util.rows import Flags, Floats, Ints, Rows
from rlnotes._util.validation import InputError, Settings, whole
from rlnotes.designer.playouts import Goal, lead, play_out
from rlnotes.designer.rule_search import TURNS, Search
from rlnotes.designer.rules import RuleBook, battle_in
from rlnotes.learning.game import Core, Spec
from rlnotes.learning.links import playing
from rlnotes.learning.policy import Strategist
from rlnotes.rpg.rules.rounds import BattleCore
from rlnotes.rpg.rules.rows import Fighter
from rlnotes.rpg.rules.scripts import SCRIPTS
from rlnotes.rpg.setup import Setup

_CHANGING = ("fighters", "moves", "now", "stocks", "timers", "order", "episode_stats")
_GLANCE = 8  # rollouts after which a move that is plainly worse is given up
_SURE = 1.5  # standard errors by which a move must beat the base's
_found: WeakKeyDictionary[Setup, dict[str, RuleBook]] = WeakKeyDictionary()  # by battle and goal


@dataclass(frozen=True, kw_only=True, repr=False)
class Planner(Settings, Strategist):
    """At each turn it tries every move, plays the rest of the battle several times, and takes the
    move that did best. It imagines with dice of its own, and so cannot see what is coming.

    goal: to "win", or to earn the most of the battle's "reward".
    rollouts: how often it plays on after each move.
    base: how it plays on: a script's name, or rules. By default it first searches for rules. It
        makes the base's own move unless another is clearly better.
    """

    goal: Goal = "win"
    rollouts: Annotated[int, whole(1, 10_000)] = 32
    base: Literal["cautious", "aggressive"] | RuleBook | None = None

    def __new__(cls, *args: Any, **settings: Any) -> Self:
        if args:
            raise TypeError("Write evaluate(battle, Planner()), with any settings by name.")
        return super().__new__(cls, **settings)

    def _checked(self, name: str, value: Any, kind: Any) -> Any:
        if name != "base":
            return super()._checked(name, value, kind)
        if not (
            isinstance(value, RuleBook | None) or (isinstance(value, str) and value in SCRIPTS)
        ):
            raise InputError(f"base must be 'cautious', 'aggressive' or rules, not {value!r}.")
        return value

    def _seated(self, spec: Spec, core: Any) -> tuple[Any, int]:
        setup = battle_in(spec)
        if spec.hooks is not None:
            raise TypeError("A Planner cannot copy a customised game. Give it the Battle itself.")
        if isinstance(self.base, str):
            twin, script = setup.start(by_hero=True), SCRIPTS.index(self.base)
        else:
            found = _found.setdefault(setup, {})
            if self.base is None and self.goal not in found:
                found[self.goal] = Search(spec, self.goal, 0).run(TURNS)
            twin, script = (self.base or found[self.goal])._seated(spec, None)
        return _Lookahead(self, core or setup.start(by_hero=True), twin), script


class _Lookahead:
    """The real battle, whose `follow` plans on a twin of it."""

    def __init__(self, planner: Planner, real: BattleCore, twin: BattleCore) -> None:
        game = playing(real)
        self.reset, self.step, self.legal, self.episode_stats = (
            game.reset,
            game.step,
            real.legal,
            real.episode_stats,
        )
        self.twin, self.imagined = twin, playing(twin)
        self.live, self.copy = _words(real), _words(twin)
        self.results, self.to_win = np.zeros((2, planner.rollouts)), planner.goal == "win"
        self.dice = np.random.default_rng(0)
        self.fixed = state_of(self.dice), native_rng(self.dice) if is_compiled() else self.dice
        self.choose: Any = None

    def follow(self, script: int, rng: Rng) -> int:
        twin, now = self.twin, self.twin.now[0]
        for live, copy in zip(self.live, self.copy, strict=True):
            copy[:] = live
        now.logged = 0  # the twin keeps no log
        present = tuple(part.copy() for part in self.copy)
        seeds = (rng.random(self.results.shape[1]) * 2**53).astype(np.int64)
        arguments = (
            *(getattr(self.imagined, "link", twin), self.legal, present, self.copy),
            *(twin.fighters, twin.order[now.turn + 1 :], twin.rules.speed_spread, script),
            *(self.to_win, seeds, self.results, *self.fixed),
        )
        self.choose = self.choose or choose.bound(*arguments)
        return int(self.choose(*arguments))


def _words(combat: BattleCore) -> tuple[Ints, ...]:
    """The parts of a battle that change, as plain numbers that are quick to copy."""
    return tuple(np.frombuffer(getattr(combat, name), np.int64) for name in _CHANGING)


def _choose(
    twin: Core,
    legal: Flags,
    present: tuple[Ints, ...],
    copy: tuple[Ints, ...],
    fighters: Rows[Fighter],
    later_turns: Ints,
    speed_spread: float,
    script: int,
    to_win: bool,
    seeds: Ints,
    results: Floats,
    state: Ints,
    rng: Rng,
) -> int:
    usual = best = twin.follow(script, rng)
    most, rollouts = 0.0, len(seeds)
    for turn in range(len(legal)):
        action = (usual + turn) % len(legal)  # the base's move first, as the one to beat
        if not legal[action]:
            continue
        ahead = error = 0.0
        for number in range(rollouts):
            for part in range(len(copy)):
                source, target = present[part], copy[part]
                for word in range(len(source)):
                    target[word] = source[word]
            state[0] = state[1] = seeds[number]
            if speed_spread:
                shuffle(fighters, later_turns, speed_spread, rng)
            results[min(turn, 1), number] = play_out(twin, action, script, to_win, rng)
            if turn and (number + 1 == rollouts or (number + 1) % _GLANCE == 0):
                ahead, error = lead(results[1], results[0], number + 1)
                if ahead + error < 0:
                    break
        if ahead - _SURE * error > most:
            best, most = action, ahead - _SURE * error
    return best


choose = Kernel(_choose)


@helper
def shuffle(fighters: Rows[Fighter], turns: Ints, spread: float, rng: Rng) -> None:
    """Draw anew who goes next. The real order is already drawn, and no player is told it."""
    for who in range(len(fighters)):
        fighters[who].pace = fighters[who].speed * (1 + spread * (2 * rng.random() - 1))
    for turn in range(len(turns)):
        for other in range(turn + 1, len(turns)):
            one, two = turns[turn], turns[other]
            if (fighters[two].pace, -two) > (fighters[one].pace, -one):
                turns[turn], turns[other] = two, one
