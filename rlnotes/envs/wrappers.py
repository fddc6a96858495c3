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
from typing import Any, ClassVar, NamedTuple, NoReturn, Self

import numpy as np

from rlnotes._compile.jit import helper, refusal
from rlnotes._compile.native import NativeGame, jit_methods, native_wrapper
from rlnotes._compile.own_code import CompiledFunction, jit_inline
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes._util.validation import InputError, listed
from rlnotes.envs.checks import as_int, check_reward, check_won, legal_tuple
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
UserFunction = Callable[[Any], object]


class _Data(NamedTuple):
    """What a wrapper's methods work on. A change of these values needs no new compiling."""

    inner: Core
    core: Core | int  # the game under all wrappers, or 0 if it need not be observed
    now: Ints | list[int]  # the inner game's state, and the steps taken
    buffers: Ints  # two rows, for the legal actions before a step and after it
    max_steps: int
    n_states: int = 0
    adds_reward: bool = False
    weight: float = 0.0
    epsilon: float = 0.0


class _Methods(NamedTuple):
    reset: Callable[[_Data, Rng], int]
    step: Callable[[_Data, int, Rng], StepResult]
    follow: Callable[[_Data, int, Rng], int]


class _Context(NamedTuple):
    """What differs between the methods in Python and the compiled ones."""

    observe: Callable[[_Data, int], object]  # the inner game, in the state that it has entered
    last_observation: Callable[[_Data], object]
    actions: SpaceEncoder | None = None  # a compiled game's actions are plain numbers
    examples: dict[int, object] | None = None  # compiled code has no memory, so it needs none


@dataclasses.dataclass(frozen=True, kw_only=True)
class Wrapper(abc.ABC):
    """Describes a wrapper. `wrap` puts it around a game in progress."""

    function_names: ClassVar[tuple[str, ...]]  # the fields that can hold a user's function
    base: Spec  # the game under it, which may have wrappers of its own
    examples: dict[int, object] | None = None  # gets the first observation of each new state

    @staticmethod
    @abc.abstractmethod
    def _methods(context: _Context, *functions: Any) -> _Methods: ...

    @abc.abstractmethod
    def _with_settings(self, data: _Data) -> _Data: ...

    def spec(self) -> Spec:
        """The spec of the game with this wrapper around it."""
        return dataclasses.replace(self.base, wrappers=(*self.base.wrappers, self), is_table=False)

    def functions(self) -> dict[str, UserFunction]:
        given = {name: getattr(self, name) for name in self.function_names}
        return {name: function for name, function in given.items() if function is not None}

    def compiled(self) -> Self:
        """A copy that runs as machine code. Raises `Unsupported` if a function cannot."""
        jitted: dict[str, Any] = {n: CompiledFunction(f) for n, f in self.functions().items()}
        return dataclasses.replace(self, **jitted)

    def wrap(self, inner: Core, core: Core, max_steps: int) -> Core:
        """The wrapper around `inner`, at the bottom of which is `core`."""
        functions = [getattr(self, name) for name in self.function_names]
        buffers = np.zeros((2, self.base.n_actions), np.int64)
        if not any(isinstance(function, CompiledFunction) for function in functions):
            data = _Data(inner, core, [0, 0], buffers, max_steps)
            return _PythonWrapper(self, self._with_settings(data))

        assert isinstance(inner, NativeGame)
        observe = self.base.compiled_observe() if self.base.compiled_observe else None
        dispatchers = (None if function is None else function.dispatcher for function in functions)
        data = _Data(inner, core if observe else 0, np.zeros(2, np.int64), buffers, max_steps)
        methods = _compiled_methods(self._methods, observe, *dispatchers)
        return native_wrapper(methods, self._with_settings(data), inner)


@dataclasses.dataclass(frozen=True, kw_only=True)
class CustomWrapper(Wrapper):
    """Replaces a game's state, its reward or its test of a win. They share one wrapper because
    they share an observation, which is slow to make."""

    function_names = "state", "reward", "won"
    state: UserFunction | None = None
    n_states: int = 0  # that `state` can give
    reward: Callable[[Step], object] | None = None
    weight: float | None = None  # if given, so much of `reward` is added to the game's own
    won: Callable[[Step], object] | None = None

    def _with_settings(self, data: _Data) -> _Data:
        adds_reward, weight = self.weight is not None, self.weight or 0.0
        return data._replace(n_states=self.n_states, adds_reward=adds_reward, weight=weight)

    @staticmethod
    def _methods(context: _Context, *functions: Any) -> _Methods:
        observe, last_observation, actions, examples = context
        state_function, reward_function, won_function = functions
        needs_step = reward_function is not None or won_function is not None

        def reset(data: _Data, rng: Rng) -> int:
            data.now[_TIME] = 0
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
            if reward_function is not None:
                paid = reward_function(Step(before, move, reward, after, ended, won, legal))
                own = check_reward(paid, "The reward function")
                reward = reward + data.weight * own if data.adds_reward else own
            return state, reward, outcome

        def follow(data: _Data, script: int, rng: Rng) -> int:
            return data.inner.follow(script, rng)

        return _Methods(reset, step, follow)


@dataclasses.dataclass(frozen=True, kw_only=True)
class PolicyWrapper(Wrapper):
    """Gives a game a user's policy as its script, with random actions at the rate `epsilon`."""

    function_names = ("policy",)
    policy: UserFunction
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
            self._observe, self._last_observation, wrapper.base.actions, wrapper.examples
        )
        functions = (getattr(wrapper, name) for name in wrapper.function_names)
        methods = wrapper._methods(context, *functions)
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

    context = _Context(jit_inline(observe), jit_inline(last_observation))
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
