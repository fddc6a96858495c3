"""Wrappers, which put a user's functions around a game: a state, a reward, a win, or a policy.

Each wrapper's `reset`, `step` and `follow` are written once, and run as Python or compiled. They
are closures over the user's functions, because numba treats a closure's variables as constants:
it calls those functions directly, and drops the code for any that is None.
"""

import abc
import contextlib
import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np

from rlnotes._compile.jit import helper, refusal
from rlnotes._compile.native import NativeGame, jit_methods, native_wrapper
from rlnotes._compile.own_code import CompiledFunction, jit_inline
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes._util.validation import InputError, listed
from rlnotes.envs.checks import as_int, check_reward, check_won, legal_tuple, named_amount
from rlnotes.envs.spaces import SpaceEncoder
from rlnotes.learning.game import (
    Core,
    Outcome,
    Spec,
    Step,
    StepResult,
    final_outcome,
    has_ended,
    is_win,
)
from rlnotes.learning.learners import random_action

POLICY_SCRIPT = 0  # the script by which a `PolicyWrapper` gives its policy's action
_STATE, _TIME = range(2)  # in `_Data.now`
_BEFORE, _AFTER = range(2)  # in `_Data.buffers`


class Term(NamedTuple):
    """A function of a `Step` that is added up: a term of the reward, or the score."""

    column: str  # of the results, or "" for none
    source: str  # names it in a message, or is "" to leave its errors as they are
    function: Callable[[Step], object]
    weight: float  # in the reward


class _Data(NamedTuple):
    """What a wrapper's methods work on. A change of these values needs no new compiling."""

    inner: Core
    core: Core | int  # the game under all wrappers, or 0 if it need not be observed
    now: Ints | list[int]  # the inner game's state, and the steps taken
    buffers: Ints  # two rows, for the legal actions before a step and after it
    max_steps: int
    n_states: int = 0
    keeps_reward: bool = False  # whether the terms are added to the inner game's reward
    weights: Floats = np.zeros(0)  # of each term, in the reward
    scales: Floats = np.zeros(0)  # and in its column
    first_column: int = 0
    epsilon: float = 0.0


class _Methods(NamedTuple):
    reset: Callable[[_Data, Rng], int]
    step: Callable[[_Data, int, Rng], StepResult]
    follow: Callable[[_Data, int, Rng], int]


class _Context(NamedTuple):
    """What differs between the methods in Python and the compiled ones."""

    observe: Callable[[_Data, int], object]  # the inner game, in the state that it has entered
    last_observation: Callable[[_Data], object]
    inline: Callable[[Any], Any]  # makes a closure callable from the methods
    amount_of: Callable[[int, Any], Callable[[Step], float]]  # checks the term of this number
    actions: SpaceEncoder | None = None  # a compiled game's actions are plain numbers
    examples: dict[int, object] | None = None  # compiled code has no memory, so it needs none


@dataclasses.dataclass(frozen=True, kw_only=True)
class Wrapper(abc.ABC):
    """Describes a wrapper. `wrap` puts it around a game in progress."""

    base: Spec  # the game under it, which may have wrappers of its own
    functions: tuple[Any, ...]  # the user's, or None for one that is not given
    terms: tuple[Term, ...] = ()
    examples: dict[int, object] | None = None  # gets the first observation of each new state

    @staticmethod
    @abc.abstractmethod
    def _methods(context: _Context, *functions: Any) -> _Methods: ...

    @abc.abstractmethod
    def _with_settings(self, data: _Data) -> _Data: ...

    def spec(self) -> Spec:
        """The spec of the game with this wrapper around it."""
        return dataclasses.replace(self.base, wrappers=(*self.base.wrappers, self), table=None)

    def compiled(self) -> Self:
        """A copy that runs as machine code. Raises `Unsupported` if a function cannot."""
        jitted = (None if f is None else CompiledFunction(f) for f in self.functions)
        return dataclasses.replace(self, functions=tuple(jitted))

    def wrap(self, inner: Core, core: Core, max_steps: int) -> Core:
        """The wrapper around `inner`, at the bottom of which is `core`."""
        buffers = np.zeros((2, self.base.n_actions), np.int64)
        if not any(isinstance(function, CompiledFunction) for function in self.functions):
            data = _Data(inner, core, [0, 0], buffers, max_steps)
            return _PythonWrapper(self, self._with_settings(data))

        assert isinstance(inner, NativeGame)
        observe = self.base.compiled_observe() if self.base.compiled_observe else None
        dispatchers = (None if f is None else f.dispatcher for f in self.functions)
        data = _Data(inner, core if observe else 0, np.zeros(2, np.int64), buffers, max_steps)
        methods = _compiled_methods(self._methods, observe, *dispatchers)
        return native_wrapper(methods, self._with_settings(data), inner)


@dataclasses.dataclass(frozen=True, kw_only=True)
class CustomWrapper(Wrapper):
    """Replaces a game's state, its test of a win and its reward. They share one wrapper because
    they share an observation, which is slow to make. Its `functions` are the first two, and then
    those of the `terms`, whose columns are the last of `base`."""

    n_states: int = 0  # that the state function can give
    keeps_reward: bool = False

    def _with_settings(self, data: _Data) -> _Data:
        scales = [1.0 if term.column == "score" else term.weight for term in self.terms]
        return data._replace(
            n_states=self.n_states,
            keeps_reward=self.keeps_reward,
            weights=np.array([term.weight for term in self.terms], np.float64),
            scales=np.array(scales, np.float64),
            first_column=len(self.base.columns) - len(self.terms),
        )

    @staticmethod
    def _methods(context: _Context, *functions: Any) -> _Methods:
        observe, last_observation, inline, amount_of, actions, examples = context
        state_function, won_function, *term_functions = functions
        add_terms = None
        for number, function in enumerate(term_functions):
            add_terms = inline(_adding(number, amount_of(number, function), add_terms))
        needs_step = add_terms is not None or won_function is not None

        def reset(data: _Data, rng: Rng) -> int:
            data.now[_TIME] = 0
            for number in range(len(data.weights)):
                data.inner.episode_stats[data.first_column + number] = 0.0
            state = data.inner.reset(rng)
            observation = observe(data, state)
            if state_function is not None:
                return _check_state(
                    state_function(observation), observation, data.n_states, examples
                )
            return state

        def step(data: _Data, action: int, rng: Rng) -> StepResult:
            if needs_step:
                before = last_observation(data)
            state, reward, outcome = data.inner.step(action, rng)
            after = observe(data, state)
            if state_function is not None:
                state = _check_state(state_function(after), after, data.n_states, examples)
            if not needs_step:
                return state, reward, outcome

            move = int(action) if actions is None else actions.decode(action)
            legal = legal_tuple(data.inner.legal, data.buffers[_AFTER])
            reward, ended, won = float(reward), has_ended(outcome), is_win(outcome)
            if won_function is not None:
                data.now[_TIME] += 1
                # It is asked of a truncated episode too, so the time limit is applied here.
                if outcome == Outcome.PLAYING and data.now[_TIME] == data.max_steps:
                    outcome = Outcome.CUT
                if outcome != Outcome.PLAYING:
                    answer = won_function(Step(before, move, reward, after, ended, won, legal))
                    won = check_won(answer)
                    outcome = final_outcome(outcome, won)
            if add_terms is not None:
                this_step = Step(before, move, reward, after, ended, won, legal)
                reward = add_terms(data, this_step, reward if data.keeps_reward else 0.0)
            return state, reward, outcome

        def follow(data: _Data, script: int, rng: Rng) -> int:
            return data.inner.follow(script, rng)

        return _Methods(reset, step, follow)


def _adding(number: int, amount_of: Callable[[Step], float], add_earlier: Any) -> object:
    """The function that adds the terms up to this one to a reward, and each to its column. They
    are a chain and not a list, because compiled code cannot loop over functions."""

    def add_terms(data: _Data, step: Step, reward: float) -> float:
        earlier = reward if add_earlier is None else add_earlier(data, step, reward)
        amount = amount_of(step)
        data.inner.episode_stats[data.first_column + number] += data.scales[number] * amount
        return float(earlier + data.weights[number] * amount)

    return add_terms


def _checked(function: Callable[[Step], object]) -> Callable[[Step], float]:
    return lambda step: check_reward(function(step), "The reward function")


@dataclasses.dataclass(frozen=True, kw_only=True)
class PolicyWrapper(Wrapper):
    """Gives a game a user's policy as its script, with random actions at the rate `epsilon`."""

    epsilon: float = 0.0

    def _with_settings(self, data: _Data) -> _Data:
        return data._replace(epsilon=self.epsilon)

    @staticmethod
    def _methods(context: _Context, *functions: Any) -> _Methods:
        observe, actions, (policy,) = context.observe, context.actions, functions

        def reset(data: _Data, rng: Rng) -> int:
            state = data.now[_STATE] = data.inner.reset(rng)
            return state

        def step(data: _Data, action: int, rng: Rng) -> StepResult:
            state, reward, outcome = data.inner.step(action, rng)
            data.now[_STATE] = state
            return state, reward, outcome

        def follow(data: _Data, script: int, rng: Rng) -> int:
            if data.epsilon > 0 and rng.random() < data.epsilon:
                return random_action(data.inner.legal, rng)
            observation = observe(data, data.now[_STATE])
            return check_policy_action(policy(observation), observation, data.inner.legal, actions)

        return _Methods(reset, step, follow)


class _PythonWrapper:
    """The `Core` that runs a wrapper's methods as Python."""

    def __init__(self, wrapper: Wrapper, data: _Data) -> None:
        self._wrapper, self._data = wrapper, data
        self._observation: object = None
        context = _Context(
            observe=self._observe,
            last_observation=self._last_observation,
            inline=lambda function: function,
            amount_of=self._amount_of,
            actions=wrapper.base.actions,
            examples=wrapper.examples,
        )
        methods = wrapper._methods(context, *wrapper.functions)
        self.reset = functools.partial(methods.reset, data)
        self.step = functools.partial(methods.step, data)
        self.follow = functools.partial(methods.follow, data)

    def __reduce__(self) -> tuple[object, ...]:
        """Closures cannot be copied or pickled, so a copy makes its own."""
        return _PythonWrapper, (self._wrapper, self._data), {"_observation": self._observation}

    @property
    def legal(self) -> Flags:
        return self._data.inner.legal

    @property
    def episode_stats(self) -> Floats:
        return self._data.inner.episode_stats

    def _observe(self, data: Any, state: int) -> object:
        self._observation = self._wrapper.base.observation(data.core, state)
        return self._observation

    def _amount_of(self, number: int, function: Any) -> Callable[[Step], float]:
        source = self._wrapper.terms[number].source
        return functools.partial(named_amount, source, function) if source else _checked(function)

    def _last_observation(self, data: _Data) -> object:
        return self._observation


@functools.lru_cache(maxsize=64)
def _compiled_methods(
    make_methods: Callable[..., _Methods],
    observe_core: Callable[..., object] | None,
    *functions: Any,
) -> Callable[..., StepResult]:
    """A wrapper's methods for numba. They cannot keep an observation, so they make it again."""

    def observe(data: _Data, state: int) -> object:
        data.now[_STATE] = state
        if observe_core is None:
            return state
        return observe_core(data.core, state, legal_tuple(data.inner.legal, data.buffers[_AFTER]))

    def last_observation(data: _Data) -> object:
        state = data.now[_STATE]
        if observe_core is None:
            return state
        return observe_core(data.core, state, legal_tuple(data.inner.legal, data.buffers[_BEFORE]))

    def amount_of(number: int, function: Any) -> Callable[[Step], float]:
        return jit_inline(_checked(function))

    context = _Context(jit_inline(observe), jit_inline(last_observation), jit_inline, amount_of)
    return jit_methods(*make_methods(context, *functions))


@helper
def _check_state(
    answer: object, observation: object, n_states: int, examples: dict[int, object] | None
) -> int:
    """The state that a user's function gave for an observation."""
    state = as_int(answer)
    if state is None or not 0 <= state < n_states:
        _refuse_state(answer, observation, n_states)
    if examples is not None:
        examples.setdefault(state, observation)
    return state


@refusal
def _refuse_state(answer: object, observation: object, n_states: int) -> NoReturn:
    raise InputError(
        f"The state function returned {answer!r} for {observation!r}. With n_states = "
        f"{n_states}, it must return a whole number from 0 to {n_states - 1}."
    )


@helper
def check_policy_action(
    answer: object, observation: object, legal: Flags, actions: SpaceEncoder | None
) -> int:
    """The number of the action that a user's policy gave for an observation."""
    action = as_int(answer) if actions is None else _encode(answer, actions)
    if action is None or not (0 <= action < len(legal) and legal[action]):
        _refuse_policy_action(answer, observation, legal, actions)
    return action


def _encode(action: object, actions: SpaceEncoder) -> int | None:
    with contextlib.suppress(ValueError):
        return actions.encode(action)
    return None


@refusal
def _refuse_policy_action(
    answer: object, observation: object, legal: Flags, actions: SpaceEncoder | None
) -> NoReturn:
    allowed = listed(str(actions.decode(a) if actions else a) for a in legal.nonzero()[0].tolist())
    raise InputError(
        f"The policy returned {answer!r} for {observation!r}. It must return {allowed}."
    )
