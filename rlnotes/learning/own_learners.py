"""Learners that a user writes: a whole loop, or only the update."""

import functools
import inspect
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from rlnotes._compile.jit import compiled, refusal
from rlnotes._compile.native import NativeAgent, NativeRule, call_rule, native_agent, native_rule
from rlnotes._compile.own_code import CompiledFunction, jit_glue
from rlnotes._compile.rng import Rng
from rlnotes._util.progress import Progress
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes._util.validation import Amount, InputError, Settings, Share
from rlnotes.envs.checks import legal_tuple
from rlnotes.envs.recorder import record
from rlnotes.learning.game import Spec, Step, has_ended, history_columns, is_win
from rlnotes.learning.learners import (
    DEFAULT_EPSILON,
    UNDECIDED,
    Agent,
    Schedule,
    Transition,
    per_episode,
)
from rlnotes.learning.policy import Policy, Run, as_frame

_RESERVED = "game", "episodes", "rng"  # the arguments that `train` gives to a loop


class OwnLoop:
    """A whole learner, written as a plain function, for `train` and `train_many`.

        def sarsa(game, episodes, rng, alpha):
            q = np.zeros((game.n_states, game.n_actions))
            ...  # game.reset(rng), game.legal_actions(), game.step(action, rng)
            return q

        runs = train_many(Battle(), OwnLoop(sarsa, alpha=0.1), episodes=1000)

    The function is called for each seed, by keyword: with `game`, `episodes`, `rng` and the
    settings given here. `game` stands in for the real one, and records the history. It has
    `n_states`, `n_actions`, `max_steps`, `reset`, `legal_actions`, `step` and `outcome`, and no
    episode may take more than `max_steps` steps. To keep what the function measured, return that
    after the table: it becomes `run.measured`.

    It is compiled if that gives the same numbers, and otherwise runs as Python. Compiled, it starts
    again if it raises an error or plays more than `episodes`, so what it prints may appear twice.
    """

    def __init__(self, function: Callable[..., object], /, **settings: object) -> None:
        if not callable(function):
            raise TypeError(f"OwnLoop needs a function, as in OwnLoop(sarsa); not {function!r}.")
        if taken := [name for name in _RESERVED if name in settings]:
            raise TypeError(f"Leave {taken[0]} out of OwnLoop: train gives it to the function.")
        self.function, self.settings = function, settings
        try:
            inspect.signature(function).bind(**dict.fromkeys(_RESERVED), **settings)
        except TypeError as error:
            raise TypeError(
                f"The function is called with game, episodes, rng and its settings, by name, so "
                f"{self!r} does not fit it: {error}."
            ) from None

    def replace(self, **changes: object) -> "OwnLoop":
        """A copy with some settings changed."""
        return OwnLoop(self.function, **self.settings | changes)

    def __repr__(self) -> str:
        name = getattr(self.function, "__name__", repr(self.function))
        return f"OwnLoop({', '.join([name, *(f'{k}={v!r}' for k, v in self.settings.items())])})"


def train_own_loop(
    spec: Spec, loop: OwnLoop, seed: int, bar: Progress, *, episodes: int, details: bool = False
) -> Run:
    """Call the loop's function on a game that records its play, and read what it returns."""
    answer, history, visits = record(
        loop.function, loop.settings, spec, episodes, seed, details, bar
    )
    frame = as_frame(history_columns(spec, history, details))
    q, measured = as_table(answer, spec.n_states, spec.n_actions), _measurements(answer)
    for name, part in (measured if isinstance(measured, dict) else {"measured": measured}).items():
        is_series = isinstance(part, list | np.ndarray) and np.iterable(part)
        if is_series and len(part) == len(frame) > 0 and np.isscalar(part[0]) and name not in frame:
            frame[name] = part
    return Run(seed, q, visits, Policy(q, visits, spec, random_ties=True), frame, measured)


def _measurements(answer: object) -> Any:
    """What a loop returned after its table: None, one value, or a tuple of several."""
    rest = answer[1:] if isinstance(answer, tuple) else ()
    parts = tuple(dict(part) if isinstance(part, Mapping) else part for part in rest)
    if not parts:
        return None
    return parts[0] if len(parts) == 1 else parts


def first_of(answer: object) -> Any:
    """What a learner learned, without the measurements that it may have returned after that."""
    return answer[0] if isinstance(answer, tuple) and answer else answer


def as_table(answer: object, n_states: int, n_actions: int) -> Floats:
    """The table that a learner returned: action values, or else state values."""
    table, shape = first_of(answer), (n_states, n_actions)
    try:
        q = np.array(_dicts_as_arrays(table, shape), np.float64, order="C")
    except (TypeError, ValueError, IndexError):
        q = np.zeros(())
    if q.shape not in (shape, shape[:1]):
        found = f"has shape {q.shape}" if q.ndim else f"is {type(table).__name__}"
        if isinstance(table, Mapping):
            found = "is a dict that is not by state, or by (state, action)"
        raise TypeError(
            f"The function must return its table, of shape {shape}, and may add what it measured, "
            f"as in: return q, errors. What it returned first {found}."
        )
    return q


def _dicts_as_arrays(table: object, shape: tuple[int, ...]) -> Any:
    """The table with an array in place of each dict. What a dict lacks is 0, or its default."""
    if isinstance(table, list) and table and isinstance(table[0], Mapping):
        return [_dicts_as_arrays(row, shape[1:]) for row in table]
    if not isinstance(table, Mapping):
        return table
    entries = {key: _dicts_as_arrays(value, shape[1:]) for key, value in table.items()}
    default = _dicts_as_arrays((getattr(table, "default_factory", None) or float)(), shape[1:])
    # One entry shows how many axes the keys index, and how many the values have.
    key, value = next(iter(entries.items()), ((0,) * (len(shape) - np.ndim(default)), default))
    array = np.full(shape[: np.size(key) + np.ndim(value)], default, np.float64)
    for key, value in entries.items():
        index = tuple(map(operator.index, key if isinstance(key, tuple) else [key]))
        if min(index) < 0 or np.shape(array[index]) != np.shape(value):
            raise ValueError
        array[index] = value
    return array


@dataclass(frozen=True, kw_only=True, repr=False)
class OwnRule(Settings):
    """Explores as the other learners do, and calls `update(q, step)` after each move.

    `update` changes the table `q` in place; `step` is a `Step`. It is compiled if that gives
    the same numbers, and otherwise runs as Python.
    """

    update: Annotated[Callable[[Floats, Step], None], Field(description="a function of (q, step)")]
    epsilon: Share | Schedule = DEFAULT_EPSILON
    initial: Amount = 0.0
    ties: Literal["random", "first"] = "random"


class RuleAgent(NamedTuple):
    """The agent of an `OwnRule`. It chooses as any `Agent` does, and the user's rule updates."""

    q: Floats
    visits: Ints
    random_ties: bool
    explorer: Agent | NativeAgent  # shares `q`, and does not learn
    rule: NativeRule | Callable[[Transition, Flags], None]

    def choose(self, episode: int, state: int, legal: Flags, rng: Rng) -> int:
        if np.isnan(self.q[state].sum()):
            _refuse_nan(state)
        return self.explorer.choose(episode, state, legal, rng)

    def learn(self, step: Transition, legal: Flags, rng: Rng) -> int:
        call_rule(self.rule, step, legal)
        return UNDECIDED


@compiled
class _CompiledRuleAgent(RuleAgent):
    """One whose rule is machine code, so that the loop can be too."""


class _RuleData(NamedTuple):
    q: Floats
    visits: Ints
    buffer: Ints  # for the legal actions


def rule_agent(learner: OwnRule, spec: Spec, episodes: int) -> RuleAgent:
    q = np.full((spec.n_states, spec.n_actions), learner.initial)
    visits, random_ties = np.zeros(q.shape, np.int64), learner.ties == "random"
    explorer = Agent(q, per_episode("epsilon", learner.epsilon, episodes), random_ties, spec.masked)
    if isinstance(learner.update, CompiledFunction):
        rule = compile_rule(learner.update, q, visits)
        return _CompiledRuleAgent(q, visits, random_ties, explorer, rule)
    data = _RuleData(q, visits, np.zeros(0, np.int64))
    apply = functools.partial(_applying(learner.update), data)
    return RuleAgent(q, visits, random_ties, native_agent(explorer), apply)


def compile_rule(update: CompiledFunction, q: Floats, visits: Ints) -> NativeRule:
    """The rule as machine code that works on these tables. Raises `Unsupported` if it cannot be."""
    data = _RuleData(q, visits, np.zeros(q.shape[1], np.int64))
    return native_rule(_jit_applying(update.dispatcher), data)


def _applying(update: Callable[[Floats, Step], object]) -> Callable[..., None]:
    """The function that applies a user's rule to a transition, in Python or compiled."""

    def apply(data: _RuleData, move: Transition, legal: Flags) -> None:
        state, action, next_state = int(move.state), int(move.action), int(move.next_state)
        ended, won = has_ended(move.outcome), is_win(move.outcome)
        allowed = legal_tuple(legal, data.buffer)
        step = Step(state, action, float(move.reward), next_state, ended, won, allowed)
        data.visits[state, action] += 1
        answer = update(data.q, step)
        if answer is not None and answer is not data.q:
            _refuse_returned_value()

    return apply


@functools.lru_cache(maxsize=64)
def _jit_applying(update: Callable[[Floats, Step], object]) -> Callable[..., None]:
    return jit_glue(_applying(update))


@refusal
def _refuse_returned_value() -> None:
    raise TypeError(
        "The update rule returned a value, which would be lost. Change the table in "
        "place instead: q[step.state, step.action] = ..."
    )


@refusal
def _refuse_nan(state: int) -> None:
    raise InputError(
        f"The update rule left NaN in row {state} of the table. Values that grow "
        "without limit end this way: check the sign of the error and the step size."
    )
