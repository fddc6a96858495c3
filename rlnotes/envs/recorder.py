"""The game that an `OwnLoop` is given, which records the history as it is played."""

import copy
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple, NoReturn

import numpy as np

from rlnotes._compile import own_code
from rlnotes._compile.jit import allocating, compiled, refusal
from rlnotes._compile.own_code import CompiledFunction
from rlnotes._compile.pointers import Pinned
from rlnotes._compile.rng import Rng, training_rng
from rlnotes._compile.subset.kinds import as_list
from rlnotes._util.progress import Progress
from rlnotes._util.rows import Ints, Row, Rows, rows
from rlnotes._util.validation import InputError
from rlnotes.envs.base import BaseGame, ready_to_play
from rlnotes.envs.checks import check_move, write_legal
from rlnotes.envs.plain import plain_spec
from rlnotes.learning.game import (
    Core,
    History,
    Outcome,
    Spec,
    has_ended,
    new_history,
    state_with_actions,
)

_NOT_BEGUN = -1  # in place of an outcome, before the first episode


class Recording(NamedTuple):
    answer: object  # what the function returned
    history: History
    visits: Ints


def record(
    function: Callable[..., object],
    settings: Mapping[str, object],
    spec: Spec,
    episodes: int,
    seed: int,
    details: bool,
    bar: Progress,
) -> Recording:
    """Call a user's loop, and return its answer with the history of all that it played."""
    history = new_history(spec, episodes, details)
    if isinstance(function, CompiledFunction):
        return _record_compiled(function, settings, spec, episodes, seed, history, bar)
    recorder = _PythonRecorder(spec, history, bar)
    game = _RecordedGame(spec, recorder)
    answer = function(game=game, episodes=episodes, rng=training_rng(seed), **settings)
    recorder.end_episode()
    played = _resized(recorder.history, recorder.counters[0].episodes)
    return Recording(answer, played, recorder.visits)


class _Counters(Row):
    episodes: int  # that are over
    steps: int  # of the present episode
    total: float  # its reward so far
    state: int
    outcome: int


class _Recorder:
    """The recording itself. One subclass runs it as Python, and the other compiled."""

    max_steps: int
    inner: Core
    counters: Rows[_Counters]  # a single row
    history: History
    visits: Ints

    def reset(self, rng: Rng) -> int:
        now = self.counters[0]
        self.end_episode()
        now.state, now.outcome = self.inner.reset(rng), Outcome.PLAYING
        return now.state

    def step(self, action: int, rng: Rng) -> tuple[int, float, bool]:
        now = self.counters[0]
        if now.steps == self.max_steps and not has_ended(now.outcome):
            _refuse_overtime(self.max_steps)
        number = check_move(action, self.inner.legal, now.outcome)
        state, reward, outcome = self.inner.step(number, rng)
        self.visits[now.state, number] += 1
        now.state, now.outcome = state, outcome
        now.steps += 1
        now.total += reward
        # The loop counts up to `max_steps` itself, so it need not be told of a cut there. An
        # earlier cut, such as a battle's last round, does set `done`: `outcome` tells it apart.
        done = outcome != Outcome.PLAYING and (has_ended(outcome) or now.steps < self.max_steps)
        return state, reward, done

    def end_episode(self) -> None:
        """Add the present episode to the history, if it has any steps. Unfinished, it is cut."""
        now = self.counters[0]
        if now.steps:
            if now.episodes < len(self.history.steps):
                stats = self.inner.episode_stats
                self.history.record_episode(now.episodes, now.total, now.steps, now.outcome, stats)
            now.episodes, now.steps, now.total = now.episodes + 1, 0, 0.0


@refusal
def _refuse_overtime(max_steps: int) -> NoReturn:
    raise InputError(
        f"The episode reached game.max_steps ({max_steps:,}), and the loop took another step. "
        "A time limit is not an ending, so `done` stays false. In the place of `while not done:`, "
        "write\n\n"
        "    for _ in range(game.max_steps):\n"
        "        ...\n"
        "        if done:\n"
        "            break"
    )


class _PythonRecorder(_Recorder):
    def __init__(self, spec: Spec, history: History, bar: Progress) -> None:
        self.max_steps, self.history, self.bar = spec.max_steps, history, bar
        self.inner = ready_to_play(spec, spec.start(None), spec.max_steps)
        self.visits = np.zeros((spec.n_states, spec.n_actions), np.int64)
        # Python reads attributes far faster than it reads the fields of a NumPy record.
        counters: Any = [SimpleNamespace(episodes=0, steps=0, total=0.0, state=0, outcome=None)]
        self.counters = counters

    def end_episode(self) -> None:
        now = self.counters[0]
        if now.steps:
            if now.episodes == len(self.history.steps):  # it plays more than it was asked to
                self.history = _resized(self.history, 2 * now.episodes)
            super().end_episode()
            self.bar.advance(1)


class _RecordedGame:
    """What a loop in Python is given. It has the members of `_CompiledRecorder.public`."""

    def __init__(self, spec: Spec, recorder: _PythonRecorder) -> None:
        self.n_states, self.n_actions = spec.n_states, spec.n_actions
        self.max_steps = spec.max_steps
        self._recorder, self._core, self._is_masked = recorder, recorder.inner, spec.masked

    @property
    def outcome(self) -> int | None:
        return self._recorder.counters[0].outcome

    def legal_actions(self) -> list[int]:
        return list(self._core.legal.nonzero()[0].tolist())

    def reset(self, rng: Rng) -> int:
        return self._as_state(self._recorder.reset(rng))

    def step(self, action: int, rng: Rng) -> tuple[int, float, bool]:
        state, reward, done = self._recorder.step(action, rng)
        return self._as_state(state), float(reward), done

    def _as_state(self, number: int) -> int:
        return state_with_actions(number, self._core.legal) if self._is_masked else int(number)

    def __deepcopy__(self, memo: object = None) -> "_Fork":
        return _Fork(self)

    __copy__ = __deepcopy__


class _Fork(BaseGame):
    """A copy of the recorded game, for planning. Its moves are no part of the history."""

    def __init__(self, game: Any) -> None:
        self.n_states, self.n_actions = game.n_states, game.n_actions
        self.max_steps, self._outcome = game.max_steps, game.outcome
        self._core, self._is_masked = copy.deepcopy(game._core), game._is_masked

    def _spec(self) -> Spec:
        return plain_spec(self)


class _CompiledFields(NamedTuple):
    n_states: int
    n_actions: int
    max_steps: int
    inner: Core
    counters: Rows[_Counters]
    history: History
    visits: Ints
    masked: bool
    buffer: Ints


@compiled
class _CompiledRecorder(_CompiledFields, _Recorder):
    # What a user's compiled code may touch, which subset/check.py enforces:
    public = "n_states", "n_actions", "max_steps", "outcome", "reset", "legal_actions", "step"

    @property
    def outcome(self) -> int:
        if self.counters[0].outcome == _NOT_BEGUN:
            raise ValueError  # Python has None here, so the seed runs again as Python
        return self.counters[0].outcome

    @allocating
    def legal_actions(self) -> object:
        # A list that never changes needs no memory of its own, which is the slow part.
        buffer = np.empty(self.n_actions, np.int64) if self.masked else self.buffer
        return as_list(buffer[: write_legal(self.inner.legal, buffer)])


def bind_loop(
    function: CompiledFunction,
    settings: Mapping[str, object],
    spec: Spec,
    history: History,
    episodes: int,
    seed: int,
) -> tuple[_CompiledRecorder, Callable[[], object]]:
    """The game for a compiled loop, and the loop's call. Raises `Unsupported` if there is none."""
    counters = rows(_Counters)
    counters[0].outcome = _NOT_BEGUN
    game = _CompiledRecorder(
        n_states=spec.n_states,
        n_actions=spec.n_actions,
        max_steps=spec.max_steps,
        inner=ready_to_play(spec, spec.start(None), spec.max_steps),
        counters=counters,
        history=history,
        visits=np.zeros((spec.n_states, spec.n_actions), np.int64),
        masked=spec.masked,
        buffer=np.zeros(spec.n_actions, np.int64),
    )
    given = {"game": Pinned(game), "episodes": episodes, "rng": training_rng(seed)}
    return game, function.bind({**settings, **given})


def _record_compiled(
    function: CompiledFunction,
    settings: Mapping[str, object],
    spec: Spec,
    episodes: int,
    seed: int,
    history: History,
    bar: Progress,
) -> Recording:
    game, call = bind_loop(function, settings, spec, history, episodes, seed)
    now, reported = game.counters[0], 0
    originals = [(array, array.copy()) for array in own_code.writable_arrays(settings)]

    def report() -> None:
        nonlocal reported
        earlier, reported = reported, int(now.episodes)
        bar.advance(reported - earlier)

    def restore_settings() -> None:
        for array, values in originals:
            array[...] = values

    try:
        answer = own_code.run_compiled(call, report, seed, testing=False)
    except Exception:
        restore_settings()  # for the run as Python that follows
        raise
    game.end_episode()
    report()
    if now.episodes > len(history.steps):  # compiled code cannot make room, so it plays again
        restore_settings()
        longer = _resized(history, int(now.episodes))
        return _record_compiled(function, settings, spec, episodes, seed, longer, bar)
    return Recording(answer, _resized(history, int(now.episodes)), game.visits)


def _resized(history: History, episodes: int) -> History:
    """The first so many rows. Those beyond the present ones are still to be written."""
    if episodes <= len(history.steps):
        return History._make(column[:episodes] for column in history)
    return History._make(np.resize(column, (episodes, *column.shape[1:])) for column in history)
