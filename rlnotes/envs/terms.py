"""A reward as a weighted sum of named terms, and their amounts on each transition of a table."""

import dataclasses
import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rlnotes._util import global_random
from rlnotes._util.copies import Snapshot
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes._util.validation import InputError
from rlnotes.envs.base import ready_to_play
from rlnotes.envs.checks import check_won, named_amount
from rlnotes.envs.model import Model, Table, reachable
from rlnotes.envs.state_functions import reads_of
from rlnotes.learning.game import Core, Outcome, Spec, Step

StepFunction = Callable[[Step], object]
BASE = "base"  # the term that a game's own reward is
_WON = "The won function"
_RESETS, _STEPS = 2000, 200  # that show where a game starts, and what play changes in it


def own_reward(step: Step) -> float:
    return step.reward


class Amounts(NamedTuple):
    """What a user's functions give for each transition of a model."""

    by_source: dict[str, Floats]
    last_by_source: dict[str, Floats]  # the same, if the time limit falls after the transition
    wins: Flags | None
    start: Floats


class _Impure(Exception):
    """A function's answer depends on more than its step. The message says on what."""


def tabulate(
    spec: Spec, table: Table, functions: dict[str, StepFunction], won: StepFunction | None
) -> Amounts | str:
    """Ask each function of each transition, or say why its answers would not be those of play.

    functions: by the words that name each in a message. Copies are asked, so the user's own
        functions and game stay as they are.
    """
    start_game, functions, won = Snapshot(
        (None if spec.table else spec.start, functions, won)
    ).copy()
    asked = {source: _Asked(source, function) for source, function in functions.items()}
    asked_won = _Asked(_WON, lambda step: check_won(won(step)), won) if won else None
    if not spec.table:
        with global_random.seeded(0, testing=False):
            table = dataclasses.replace(table, start=_sample_starts(spec, start_game(None)))
    model, wins, matters = table.model, table.wins, reachable(table.model, table.start)

    def answers(told_won: Flags | None) -> dict[str, Floats]:
        steps = _steps(spec, model, told_won)
        return {source: each.answers(steps, matters) for source, each in asked.items()}

    try:
        if asked_won:
            wins = asked_won.answers(_steps(spec, model, wins), matters) != 0
        last = amounts = answers(None if wins is None else wins & model.done)
        if wins is not None and (wins & ~model.done).any():
            last = answers(wins)
        elif wins is None and spec.win_sources:
            for source, if_won in answers(model.done).items():
                if not np.array_equal(if_won, amounts[source]):
                    raise _Impure(f"{source} asks who won, which the table P does not say")
    except _Impure as reason:
        return str(reason)
    return Amounts(amounts, last, wins, table.start)


class _Asked:
    """A function that is watched while it answers, for any memory or use of chance.

    watched: the user's own function, if `function` is ours around it.
    """

    def __init__(
        self, source: str, function: StepFunction, watched: StepFunction | None = None
    ) -> None:
        self.source, self.function, self.watched = source, function, watched or function
        self.reads = reads_of(self.watched, generators=True)

    def answers(self, steps: Sequence[Step], matters: Flags) -> Floats:
        """matters: the steps that play can come to. A fault at any other counts as 0."""
        if self.function is own_reward:
            return np.array([step.reward for step in steps], np.float64)
        # A memory is often cleared when an episode ends, so those steps come first.
        endings_first = np.argsort([not step.done for step in steps], kind="stable")
        with global_random.seeded(0, testing=False):
            untouched = _next_draws()
        with global_random.seeded(0, testing=False):
            first = self._in_order(endings_first, steps, matters)
            second = self._in_order(
                np.random.default_rng(0).permutation(len(steps)), steps, matters
            )
            if _next_draws() != untouched or not np.array_equal(first, second):
                raise _Impure(f"{self.source} can give different answers for the same step")
        return first

    def _in_order(self, order: Ints, steps: Sequence[Step], matters: Flags) -> Floats:
        amounts, check_at = np.zeros(len(steps)), 1
        for count, number in enumerate(order.tolist(), 1):
            try:
                amounts[number] = named_amount(self.source, self.function, steps[number])
            except InputError:
                if matters[number]:
                    self._refuse_memory()  # which steps out of their turn may have upset
                    raise
            if count in (check_at, len(steps)):
                self._refuse_memory()
                check_at *= 4
        return amounts

    def _refuse_memory(self) -> None:
        if reads_of(self.watched, generators=True) != self.reads:
            raise _Impure(f"{self.source} reads something that changes in play")


def _next_draws() -> tuple[object, ...]:
    """From the two global generators, and from the source of seeds for any new one."""
    return np.random.random(), random.random(), np.random.SeedSequence().entropy  # noqa: NPY002


def _steps(spec: Spec, model: Model, wins: Flags | None) -> list[Step]:
    """Each transition, as a user's function is told of it in play."""
    seen = [spec.observation_of(state, mask) for state, mask in enumerate(model.allowed)]
    legal = [tuple(mask.nonzero()[0].tolist()) for mask in model.allowed]
    moves = [spec.actions.decode(a) if spec.actions else a for a in range(spec.n_actions)]
    states, actions = np.divmod(model.pair, spec.n_actions)
    won = np.zeros_like(model.done) if wins is None else wins
    columns = states, actions, model.reward, model.next_state, model.done, won
    return [
        Step(seen[state], moves[action], reward, seen[after], done, is_won, legal[after])
        for state, action, reward, after, done, is_won in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]


def _sample_starts(spec: Spec, core: Core) -> Floats:
    """The probability of each first state, for a game that has only `reset` to show it. The game
    is also played a little, so that a function which looks into it is found out."""
    rng = np.random.default_rng(0)
    game = ready_to_play(spec, core)
    starts = np.bincount([game.reset(rng) for _ in range(_RESETS)], minlength=spec.n_states)
    for _ in range(_STEPS):
        if game.step(rng.choice(game.legal.nonzero()[0]), rng)[2] != Outcome.PLAYING:
            break
    return starts / _RESETS
