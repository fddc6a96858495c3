"""Games that are given as a table of transitions."""

import functools
import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from rlnotes._support.checks import check, whole
from rlnotes._support.jit import records
from rlnotes.learning.adapters.table_core import TableCore
from rlnotes.learning.game import (
    DEFAULT_MAX_STEPS,
    MAX_REWARD,
    MAX_STEPS,
    Core,
    Flags,
    Floats,
    Ints,
    Outcome,
    Rng,
    Spec,
    check_size,
)

StepLimit = Annotated[int, whole(1, MAX_STEPS)]
_FORM = "P[state][action] must be a list of (chance, next_state, reward, done)"


def check_reward(reward: Any, game: str) -> float:
    if not (isinstance(reward, numbers.Real | np.bool_) and abs(float(reward)) <= MAX_REWARD):
        raise ValueError(f"{game} gave the reward {reward!r}. A reward must be a finite number.")
    return float(reward)


@dataclass(frozen=True)
class Model:
    """A checked table of transitions, as columns sorted by state and action."""

    allowed: Flags  # by state and action
    pair: Ints  # state * n_actions + action
    chance: Floats
    next_state: Ints
    reward: Floats
    done: Flags
    passes: Flags  # the other player moves next


def _items(table: Any) -> Iterable[tuple[Any, Any]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def read_model(P: Any) -> Model:
    try:
        n_states = len(P)
        rows = np.array(
            [
                (state, action, *transition, False)[:7]
                for state, actions in _items(P)
                for action, transitions in _items(actions)
                for transition in transitions
            ],
            np.float64,
        )
        state, action, chance, next_state, reward, done, passes = rows.T
    except (TypeError, ValueError):
        raise TypeError(f"{_FORM}, with states and actions numbered from 0.") from None

    def require(good: Any, rule: str) -> None:
        if not good.all():
            row = good.argmin()
            raise ValueError(f"In P[{state[row]:g}][{action[row]:g}], {rule}.")

    def is_index(column: Floats, size: float) -> Any:
        return (column >= 0) & (column < size) & (column == np.floor(column))

    require(is_index(state, n_states), f"the state must be from 0 to {n_states - 1}")
    require(is_index(action, np.inf), "the action must be a whole number, 0 or more")
    require(is_index(next_state, n_states), f"each next state must be from 0 to {n_states - 1}")
    require(chance >= 0, "each chance must be a number from 0 to 1")
    require(abs(reward) <= MAX_REWARD, "each reward must be a finite number")
    n_actions = int(action.max()) + 1
    check_size("This table", n_states, n_actions)
    pair = (state * n_actions + action).astype(np.int64)
    totals = np.bincount(pair, chance, n_states * n_actions)
    require(abs(totals[pair] - 1) < 1e-6, "the chances must add up to 1")
    allowed = (totals > 0).reshape(n_states, n_actions)
    next_state = next_state.astype(np.int64)
    require(
        allowed[next_state].any(axis=1) | (done != 0) | (chance == 0),
        "a next state has no actions, so the transition to it must be flagged as done",
    )
    keep = np.flatnonzero(chance > 0)
    keep = keep[np.argsort(pair[keep], kind="stable")]
    return Model(
        allowed=allowed,
        pair=pair[keep],
        chance=(chance / totals[pair])[keep],
        next_state=next_state[keep],
        reward=reward[keep],
        done=done[keep] != 0,
        passes=passes[keep] != 0,
    )


def table_spec(
    name: str, model: Model, start: Floats, max_steps: int, *, goals: Sequence[int] | None = None
) -> Spec:
    """The compiled game for a model. `start` holds the chance of starting in each state.

    A win is an ending in one of the `goals`; or, without them, an ending with a positive reward.
    """
    if model.passes.any():
        raise ValueError("This table has two players. It can be solved, but not played.")
    n_states, n_actions = model.allowed.shape
    first = np.searchsorted(model.pair, np.arange(model.allowed.size + 1)).astype(np.int64)
    transitions = records(
        len(model.pair), cumulative=float, next_state=np.int64, reward=float, done=bool, won=bool
    )
    running = np.cumsum(model.chance)
    transitions["cumulative"] = running - (running - model.chance)[first[model.pair]]
    transitions["cumulative"][first[model.pair + 1] - 1] = 1  # whatever was lost to rounding
    transitions["next_state"], transitions["reward"] = model.next_state, model.reward
    transitions["done"] = model.done
    transitions["won"] = model.reward > 0 if goals is None else np.isin(model.next_state, goals)

    starts = np.flatnonzero(start).astype(np.int64)
    start_cumulative = np.append(np.cumsum(start[starts], dtype=np.float64)[:-1], 1.0)
    if not model.allowed[starts].any(axis=1).all():
        raise ValueError("A start state has no actions. Start in a state that P gives one.")
    masked = not model.allowed.all()
    allowed = model.allowed if masked else np.zeros((0, 0), np.bool_)

    def core(script: str | None) -> TableCore:
        here, legal = np.zeros(1, np.int64), np.ones(n_actions, np.bool_)
        return TableCore(
            first, transitions, starts, start_cumulative, allowed, here, legal, np.zeros(0)
        )

    return Spec(
        name=name,
        n_states=n_states,
        n_actions=n_actions,
        max_steps=max_steps,
        masked=masked,
        light=True,
        start=core,
    )


class TableGame:
    """A game given by its transitions, which can be solved exactly and trains compiled.

    P: `P[state][action]` is a list of `(chance, next_state, reward, done)`, as in Gymnasium.
        An action that a state does not list is not allowed there. It is read once, here.
    start: the first state, or a list of states to draw it from.
    max_steps: where an episode is cut short.
    name: a policy is refused by a game with another name.
    """

    def __init__(
        self,
        P: Any,
        *,
        start: int | Iterable[int] = 0,
        max_steps: int = DEFAULT_MAX_STEPS,
        name: str = "TableGame",
    ) -> None:
        self.P = P
        self._model = read_model(P)
        self.n_states, self.n_actions = self._model.allowed.shape
        State = Annotated[int, whole(0, self.n_states - 1)]
        given = start if isinstance(start, Iterable) else [start]
        starts = [check("start", state, State) for state in given]
        if not starts:
            raise ValueError("start is empty. Give a state, or a list of states.")
        self._start = np.bincount(starts, minlength=self.n_states) / len(starts)
        self.max_steps = check("max_steps", max_steps, StepLimit)
        self._name = check("name", name, str)

    def _spec(self) -> Spec:
        return table_spec(self._name, self._model, self._start, self.max_steps)

    @functools.cached_property
    def _core(self) -> Core:
        return self._spec().start(None)

    def reset(self, rng: Rng) -> int:
        """Start an episode of your own, and return its first state."""
        return int(self._core.reset(rng))

    def legal_actions(self) -> list[int]:
        return np.flatnonzero(self._core.legal).tolist()

    def step(self, action: int, rng: Rng) -> tuple[int, float, bool]:
        """Return the next state, the reward and whether the game ended. No time limit applies."""
        if action not in self.legal_actions():
            raise ValueError(f"The action must be one of {self.legal_actions()}, not {action!r}.")
        state, reward, outcome = self._core.step(int(action), rng)
        return int(state), float(reward), outcome != Outcome.PLAYING

    def __repr__(self) -> str:
        return f"<{self._name}: {self.n_states:,} states, {self.n_actions:,} actions>"
