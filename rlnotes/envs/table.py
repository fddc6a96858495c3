"""Games that are given as a table of transitions."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlnotes._compile.jit import compiled, unsigned
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Floats, Ints, Row, Rows, rows
from rlnotes._util.validation import InputError, Share, check, whole
from rlnotes.envs.base import BaseGame
from rlnotes.envs.checks import check_won
from rlnotes.envs.model import Axis, Model, Table, as_transitions, read_model
from rlnotes.learning.game import (
    DEFAULT_MAX_STEPS,
    Core,
    Outcome,
    Spec,
    Step,
    StepLimit,
    StepResult,
    as_scalar,
)


class TableGame(BaseGame):
    """A game given by its transitions, which can be solved exactly and trains compiled.

    P: `P[state][action]` is a list of `(chance, next_state, reward, done)`, as in Gymnasium.
        An action that a state does not list is not allowed there. It is read once, here.
    R: with this array of rewards, `P` is an array of chances by state, action and next state, or
        by action first. A state that only leads to itself, for no reward, ends the game.
    first_axis: "state" or "action", whichever indexes that array first. It is needed when there
        are as many actions as states.
    start: the first state; or a list of states to draw it from; or the probability of each state,
        as a list of floats or a dict.
    won: says of each `Step` that ends the game whether it is a win. It is asked once, here.
        Without it the game has no win rate.
    max_steps: where an episode is cut short.
    name: a policy is refused by a game with another name.
    """

    def __init__(
        self,
        P: object,
        R: ArrayLike | None = None,
        *,
        first_axis: Axis | None = None,
        start: int | Iterable[float] = 0,
        won: Callable[[Step], bool] | None = None,
        max_steps: int = DEFAULT_MAX_STEPS,
        name: str = "TableGame",
    ) -> None:
        self.P = as_transitions(P, R, first_axis)
        self._model = read_model(self.P)
        self.n_states, self.n_actions = self._model.allowed.shape
        self._start = _start_probabilities(start, self.n_states)
        self.max_steps = check("max_steps", max_steps, StepLimit)
        self._name = check("name", name, str)
        self._wins = None if won is None else _wins(self._model, won)

    def _spec(self) -> Spec:
        return table_spec(self._name, Table(self._model, self._start, self._wins), self.max_steps)

    @functools.cached_property
    def _core(self) -> Core:
        return self._spec().start(None)  # quick enough as Python, so nothing need be compiled

    def step(self, action: int, rng: Rng) -> tuple[int, float, bool]:
        """Return the next state, the reward and whether the game ended. No time limit applies."""
        if self._outcome is not None:  # a table says what follows an ending, too
            self._outcome = Outcome.PLAYING
        return super().step(int(action) if action in range(self.n_actions) else action, rng)

    def __repr__(self) -> str:
        return f"<{self._name}: {self.n_states:,} states, {self.n_actions:,} actions>"


def _start_probabilities(start: Any, n_states: int) -> Floats:
    states = [as_scalar(state) for state in (start if np.iterable(start) else [start])]
    if not states:
        raise InputError("start is empty. Give a state, or a list of states.")
    if isinstance(start, Mapping):
        weights = [as_scalar(weight) for weight in start.values()]
    elif np.iterable(start) and any(isinstance(state, float) for state in states):
        if len(states) != n_states:
            raise InputError(
                f"start has {len(states)} probabilities, but the game has {n_states} states. "
                "Give one for each state, or list states as whole numbers."
            )
        states, weights = list(range(n_states)), states
    elif len(states) == n_states > 2 and states.count(0) == n_states - 1 and 1 in states:
        raise InputError(
            "start could be a list of states or their probabilities. Write probabilities as "
            f"floats, or give the one state: start={states.index(1)}."
        )
    else:
        weights = None
    states = [check("start", state, Annotated[int, whole(0, n_states - 1)]) for state in states]
    if weights is None:
        return np.bincount(states, minlength=n_states) / len(states)
    weights = [check("each probability of start", weight, Share) for weight in weights]
    if abs(sum(weights) - 1) > 1e-6:
        raise InputError(f"The probabilities of start must add up to 1, not {sum(weights):g}.")
    return np.bincount(states, weights, n_states) / sum(weights)


def _wins(model: Model, won: Callable[[Step], bool]) -> Flags:
    """For each transition, whether it is a win."""
    if not callable(won):
        raise TypeError(
            f"won must be a function, such as lambda step: step.reward > 0; not {won!r}."
        )
    state, action = np.divmod(model.pair, model.allowed.shape[1])
    endings = (c[model.done].tolist() for c in (state, action, model.reward, model.next_state))
    wins = np.zeros_like(model.done)
    wins[model.done] = [
        check_won(won(Step(*move)._replace(done=True))) for move in zip(*endings, strict=True)
    ]
    return wins


class TransitionRow(Row):
    cumulative: float  # its probability, and those of the transitions before it
    next_state: int
    reward: float
    done: bool
    won: bool
    lost: bool


@compiled
class TableCore(NamedTuple):
    """The `Core` of a table of transitions."""

    first: Ints  # where the transitions of each state and action begin
    transitions: Rows[TransitionRow]
    starts: Ints
    start_cumulative: Floats
    allowed: Flags  # by state and action; empty if every action always is
    counts: Floats  # what each transition adds to each of `episode_stats`
    script: Ints  # an action for each state, or empty
    current_state: Ints  # an array of one, so that it can change
    legal: Flags
    episode_stats: Floats

    def reset(self, rng: Rng) -> int:
        for column in range(self.counts.shape[1]):
            self.episode_stats[column] = 0.0
        pick, span = 0, len(self.starts)
        draw = rng.random() if span > 1 else 0.0
        while span > 1:  # a binary search, with no branch for the processor to guess
            half = span // 2
            pick = unsigned(
                pick + half * int(self.start_cumulative[unsigned(pick + half - 1)] <= draw)
            )
            span -= half
        return self.move_to(self.starts[pick])

    def step(self, action: int, rng: Rng) -> StepResult:
        row = unsigned(self.first[unsigned(self.current_state[0] * len(self.legal) + action)])
        if self.transitions[row].cumulative < 1:
            draw = rng.random()
            while draw >= self.transitions[row].cumulative:
                row = unsigned(row + 1)
        for column in range(self.counts.shape[1]):
            self.episode_stats[column] += self.counts[row, column]
        transition = self.transitions[row]
        outcome = Outcome.PLAYING
        if transition.done:
            outcome = Outcome.LOST if transition.lost else Outcome.ENDED
            outcome = Outcome.WON if transition.won else outcome
        return self.move_to(transition.next_state), transition.reward, outcome

    def follow(self, script: int, rng: Rng) -> int:
        return int(self.script[self.current_state[0]])

    def title(self) -> str:
        return "games that are tables"

    def move_to(self, state: int) -> int:
        self.current_state[0] = state
        if len(self.allowed):
            for action in range(len(self.legal)):
                self.legal[action] = self.allowed[state, action]
        return state


def table_spec(name: str, table: Table, max_steps: int) -> Spec:
    """The compiled game for a table."""
    model = table.model
    if model.passes_turn.any():
        raise InputError("This table has two players. It can be solved, but not played.")
    if not model.allowed[table.start > 0].any(axis=1).all():
        raise InputError("A start state has no actions. Start in a state that P gives one.")
    n_states, n_actions = model.allowed.shape
    first = np.searchsorted(model.pair, np.arange(model.allowed.size + 1)).astype(np.int64)
    transitions = rows(TransitionRow, len(model.pair))
    running = np.cumsum(model.probability)
    transitions["cumulative"] = running - (running - model.probability)[first[model.pair]]
    transitions["cumulative"][first[model.pair + 1] - 1] = 1  # whatever was lost to rounding
    transitions["next_state"], transitions["reward"] = model.next_state, model.reward
    transitions["done"] = model.done
    if table.wins is not None:
        transitions["won"], transitions["lost"] = table.wins, ~table.wins
    counts = {f"reward_{term}": table.weights[term] * paid for term, paid in table.terms.items()}
    counts |= {} if table.score is None else {"score": table.score}

    starts, masked = np.flatnonzero(table.start).astype(np.int64), not model.allowed.all()
    shared = TableCore(
        first=first,
        transitions=transitions,
        starts=starts,
        start_cumulative=np.append(np.cumsum(table.start[starts], dtype=np.float64)[:-1], 1.0),
        allowed=model.allowed if masked else np.zeros((0, 0), np.bool_),
        counts=np.column_stack([*counts.values()]) if counts else np.zeros((0, 0)),
        script=np.zeros(0, np.int64),
        current_state=np.zeros(1, np.int64),
        legal=np.ones(n_actions, np.bool_),
        episode_stats=np.zeros(len(counts)),
    )
    return Spec(
        name=name,
        n_states=n_states,
        n_actions=n_actions,
        max_steps=max_steps,
        masked=masked,
        legal_by_state=model.allowed if masked else None,
        compiled=True,
        table=table,
        columns=tuple((name, float) for name in counts),
        win_sources=set() if table.wins is None else {"rules"},
        start=functools.partial(_start, shared),
    )


def with_table(spec: Spec, table: Table) -> Spec:
    """The game of `spec`, with other rewards and wins."""
    new = table_spec(spec.name, table, spec.max_steps)
    return dataclasses.replace(new, time_limit=spec.time_limit, action_mask=spec.action_mask)


def _start(shared: TableCore, script: str | None) -> TableCore:
    """A core that shares the table, and has a state of its own."""
    own = "current_state", "legal", "episode_stats"
    return shared._replace(**{name: getattr(shared, name).copy() for name in own})
