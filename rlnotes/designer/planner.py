"""A rollout player, which simulates each move before it makes one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, Self
from weakref import WeakKeyDictionary

import numpy as np

from rlnotes._compile.jit import helper, jit_enabled
from rlnotes._compile.kernels import Kernel
from rlnotes._compile.native import native_game
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Floats, Ints, Rows
from rlnotes._util.validation import InputError, Settings, whole
from rlnotes.designer.rollouts import Goal, Objective, RolloutRng, paired_difference, rollout
from rlnotes.designer.rule_search import TURNS, RuleSearch
from rlnotes.designer.rules import RuleBook, battle_in
from rlnotes.learning.game import Core, Spec
from rlnotes.learning.policy import Player
from rlnotes.rpg.rules.combat import MUTABLE_ARRAYS, Fighter
from rlnotes.rpg.rules.rounds import BattleCore
from rlnotes.rpg.rules.scripts import SCRIPTS
from rlnotes.rpg.setup import Setup

_CHECK_EVERY = 8  # rollouts, after which a move that is clearly worse is given up
_MARGIN = 1.5  # standard errors by which a move must beat the base's
# The rules that were searched for as a base, by battle and goal.
_bases: WeakKeyDictionary[Setup, dict[str, RuleBook]] = WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True, repr=False)
class Planner(Settings, Player):
    """At each turn it tries every move, plays the rest of the battle several times, and takes the
    move that did best. Its rollouts have their own random numbers, so it cannot see the future.

    goal: to "win", or to earn the most of the battle's "reward".
    rollouts: how often it plays on after each move.
    base: how it plays on: a script's name, or rules. By default it first searches for rules. It
        makes the base's own move unless another is clearly better.
    """

    goal: Goal = "win"
    rollouts: Annotated[int, whole(1, 10_000)] = 32
    base: Literal["cautious", "aggressive"] | RuleBook | None = None

    def __new__(cls, *args: object, **settings: object) -> Self:
        if args:
            raise TypeError("Write evaluate(battle, Planner()), with any settings by name.")
        return super().__new__(cls, **settings)

    def _checked(self, name: str, value: object, kind: object) -> object:
        if name != "base":
            return super()._checked(name, value, kind)
        is_script = isinstance(value, str) and value in SCRIPTS
        if not (is_script or isinstance(value, RuleBook | None)):
            raise InputError(f"base must be 'cautious', 'aggressive' or rules, not {value!r}.")
        return value

    def attach(self, spec: Spec, core: Core | None) -> tuple[Core, int]:
        setup = battle_in(spec)
        if spec.wrappers:
            raise TypeError("A Planner cannot copy a customised game. Give it the Battle itself.")
        if isinstance(self.base, str):
            simulator, script = setup.start(by_hero=True), SCRIPTS.index(self.base)
        else:
            found = _bases.setdefault(setup, {})
            if self.base is None and self.goal not in found:
                found[self.goal] = RuleSearch(spec, self.goal, 0).run(TURNS)
            simulator, script = (self.base or found[self.goal]).attach(spec, None)
        real = core if isinstance(core, BattleCore) else setup.start(by_hero=True)
        return _Lookahead(self, real, simulator), script


class _Lookahead:
    """The real battle, but its `follow` chooses by rollouts on a second one, the simulator."""

    def __init__(self, planner: Planner, real: BattleCore, simulator: BattleCore) -> None:
        game = native_game(real)
        self.reset, self.step = game.reset, game.step
        self.legal, self.episode_stats = real.legal, real.episode_stats
        self.simulator, self.simulated_game = simulator, native_game(simulator)
        self.real_memory, self.simulator_memory = _memory(real), _memory(simulator)
        self.objective = Objective(planner.goal == "win")
        self.results = np.zeros((2, planner.rollouts))  # of the base's move, and of another
        self.rollout_rng = RolloutRng(jit_enabled())
        self.choose: Callable[..., int] | None = None

    def follow(self, script: int, rng: Rng) -> int:
        simulator, now = self.simulator, self.simulator.now[0]
        for source, target in zip(self.real_memory, self.simulator_memory, strict=True):
            target[:] = source
        now.n_events = 0  # the simulator keeps no log
        saved = tuple(array.copy() for array in self.simulator_memory)
        seeds = (rng.random(self.results.shape[1]) * 2**53).astype(np.int64)
        arguments = (
            self.simulated_game,
            self.legal,
            saved,
            self.simulator_memory,
            simulator.fighters,
            simulator.order[now.turn + 1 :],
            simulator.rules.speed_spread,
            script,
            self.objective,
            seeds,
            self.results,
            self.rollout_rng.state,
            self.rollout_rng.rng,
        )
        self.choose = self.choose or choose.for_types_of(*arguments)
        return int(self.choose(*arguments))


def _memory(combat: BattleCore) -> tuple[Ints, ...]:
    """The arrays of a battle that change, viewed as plain numbers that are quick to copy."""
    names = (*MUTABLE_ARRAYS, "moves")
    return tuple(np.frombuffer(getattr(combat, name), np.int64) for name in names)


def _choose(
    simulator: Core,
    legal: Flags,
    saved: tuple[Ints, ...],
    memory: tuple[Ints, ...],
    fighters: Rows[Fighter],
    later_turns: Ints,
    speed_spread: float,
    script: int,
    objective: Objective,
    seeds: Ints,
    results: Floats,
    rng_state: Ints,
    rng: Rng,
) -> int:
    """The move that beats the base's by most, after a margin for noise, or else the base's."""
    base_action = best = simulator.follow(script, rng)
    best_gain, rollouts = 0.0, len(seeds)
    for offset in range(len(legal)):
        action = (base_action + offset) % len(legal)  # the base's move first, as the one to beat
        if not legal[action]:
            continue
        is_base = offset == 0
        gain = error = 0.0
        for number in range(rollouts):
            for part in range(len(memory)):  # put the simulator back to the present
                source, target = saved[part], memory[part]
                for word in range(len(source)):
                    target[word] = source[word]
            rng_state[0] = rng_state[1] = seeds[number]
            if speed_spread:
                redraw_turns(fighters, later_turns, speed_spread, rng)
            results[0 if is_base else 1, number] = rollout(
                simulator, action, script, objective, rng
            )
            if not is_base and (number + 1 == rollouts or (number + 1) % _CHECK_EVERY == 0):
                gain, error = paired_difference(results[1], results[0], number + 1)
                if gain + error < 0:
                    break
        if gain - _MARGIN * error > best_gain:
            best, best_gain = action, gain - _MARGIN * error
    return best


choose = Kernel(_choose)


@helper
def redraw_turns(fighters: Rows[Fighter], turns: Ints, spread: float, rng: Rng) -> None:
    """Draw anew who goes next. The real order is already drawn, but no player may know it."""
    for who in range(len(fighters)):
        fighters[who].rolled_speed = fighters[who].speed * (1 + spread * (2 * rng.random() - 1))
    for turn in range(len(turns)):
        for other in range(turn + 1, len(turns)):
            one, two = turns[turn], turns[other]
            if (fighters[two].rolled_speed, -two) > (fighters[one].rolled_speed, -one):
                turns[turn], turns[other] = two, one
