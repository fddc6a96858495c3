"""Runs an `OwnLoop`. Its function is handed a game that writes the history as it is played."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from rlnotes._compile import own_code
from rlnotes._compile.jit import allocating, compiled, helper
from rlnotes._compile.pointers import Pinned
from rlnotes._compile.rng import Rng, dice_for
from rlnotes._compile.subset.kinds import as_list
from rlnotes._compile.subset.registry import Unsupported
from rlnotes._util.progress import Progress
from rlnotes._util.rows import Floats, Ints, Row, Rows, rows
from rlnotes._util.validation import InputError
from rlnotes.learning.compiled_hooks import list_legal
from rlnotes.learning.game import Outcome, Spec, has_ended
from rlnotes.learning.hooks import own_functions, wrap
from rlnotes.learning.links import Link
from rlnotes.learning.loop import History, as_columns, as_frame, new_history, training_rng
from rlnotes.learning.own_learners import OwnLoop, as_table
from rlnotes.learning.playable import Hand

_NOT_BEGUN = -1
_OVERTIME = """The episode reached game.max_steps ({:,}), and the loop took another step. A time \
limit is not an ending, so `done` stays false. In the place of `while not done:`, write

    for _ in range(game.max_steps):
        ...
        if done:
            break"""


class Recorded(NamedTuple):
    answer: Any  # what the function returned
    visits: Ints
    history: pd.DataFrame


def record(
    loop: OwnLoop, spec: Spec, episodes: int, seed: int, details: bool, bar: Progress, fast: bool
) -> Recorded:
    """Call the function, and return its answer with the history of all that it played."""
    if fast:
        answer, played, history, visits = _compiled(loop, spec, episodes, seed, details, bar)
    else:
        game = _PlainRecorder(spec, new_history(spec, episodes, details), bar)
        answer = loop.function(
            game=game, episodes=episodes, rng=training_rng(seed), **loop.settings
        )
        game._close()
        played, history, visits = game._played, game._history, game._visits
    kept: Any = (column[:played] for column in history)
    return Recorded(answer, visits, as_frame(as_columns(spec, History(*kept), details)))


@helper
def _is_done(outcome: Outcome, steps: int, max_steps: int) -> bool:
    """The loop counts up to `max_steps` itself, so it need not be told of a cut there."""
    return has_ended(outcome) or (outcome != Outcome.PLAYING and steps < max_steps)


class _PlainRecorder(Hand):
    def __init__(self, spec: Spec, history: History, bar: Progress) -> None:
        super().__init__(spec, wrap(spec, spec.start(None), False, spec.max_steps))
        self._history, self._bar = history, bar
        self._visits = np.zeros((spec.n_states, spec.n_actions), np.int64)
        self._state = self._played = self._steps = 0
        self._total = 0.0

    def __deepcopy__(self, memo: Any = None) -> Hand:
        """A planner's copy, whose moves are no part of the history."""
        twin = object.__new__(Hand)
        own = "_history", "_bar", "_visits"
        vars(twin).update(copy.deepcopy({k: v for k, v in vars(self).items() if k not in own}))
        return twin

    __copy__ = __deepcopy__

    def reset(self, rng: Rng) -> int:
        self._close()
        self._state = super().reset(rng)
        return self._state

    def step(self, action: int, rng: Rng) -> tuple[int, float, bool]:
        if self._steps == self.max_steps and not has_ended(self.outcome or Outcome.CUT):
            raise InputError(_OVERTIME.format(self.max_steps))
        state, reward, _ = super().step(action, rng)
        self._visits[self._state, int(action)] += 1
        self._state, self._steps, self._total = state, self._steps + 1, self._total + reward
        return (
            state,
            reward,
            _is_done(self.outcome or Outcome.PLAYING, self._steps, self.max_steps),
        )

    def _close(self) -> None:
        if self._steps:
            if self._played == len(self._history.steps):
                longer: Any = (np.concatenate([column, column]) for column in self._history)
                self._history = History(*longer)
            facts = self._total, self._steps, self.outcome or Outcome.CUT
            self._history.enter(self._played, *facts, self._core.episode_stats)
            self._played, self._steps, self._total = self._played + 1, 0, 0.0
            self._bar.advance(1)


class _Tape(Row):
    played: int  # episodes
    steps: int
    total: float
    state: int
    outcome: int


@compiled
class _Recorder(NamedTuple):
    """The same for the compiler. It only notices a mistake: plain Python then says what it is."""

    n_states: int
    n_actions: int
    max_steps: int
    inner: Link
    tape: Rows[_Tape]
    history: History
    visits: Ints
    masked: bool
    scratch: Ints

    def reset(self, rng: Rng) -> int:
        now = self.tape[0]
        self.close_episode()
        now.state, now.outcome = self.inner.reset(dice_for(rng)), Outcome.PLAYING.value
        return now.state

    @allocating
    def legal_actions(self) -> Any:
        # A list that never changes needs no memory of its own, which is the slow part.
        room = np.empty(self.n_actions, np.int64) if self.masked else self.scratch
        return as_list(room[: list_legal(self.inner.legal, room)])

    def step(self, action: int, rng: Rng) -> tuple[int, float, bool]:
        now = self.tape[0]
        is_over = now.outcome != Outcome.PLAYING or now.steps == self.max_steps
        if is_over or not (0 <= action < self.n_actions and self.inner.legal[action]):
            raise ValueError
        self.visits[now.state, action] += 1
        now.state, reward, outcome = self.inner.step(action, dice_for(rng))
        now.steps, now.total, now.outcome = now.steps + 1, now.total + reward, outcome.value
        return now.state, reward, _is_done(outcome, now.steps, self.max_steps)

    @property
    def outcome(self) -> int:
        if self.tape[0].outcome == _NOT_BEGUN:  # where Python has None
            raise ValueError
        return self.tape[0].outcome

    def close_episode(self) -> None:
        now = self.tape[0]
        if now.steps:
            if now.played < len(self.history.steps):
                outcome = Outcome.CUT
                for known in (Outcome.ENDED, Outcome.WON, Outcome.LOST, Outcome.SURVIVED):
                    outcome = known if now.outcome == known else outcome
                episode_stats = self.inner.episode_stats
                self.history.enter(now.played, now.total, now.steps, outcome, episode_stats)
            now.played, now.steps, now.total = now.played + 1, 0, 0.0


# What a user's compiled code may touch:
cast(Any, _Recorder).public = [
    "n_states",
    "n_actions",
    "max_steps",
    "outcome",
    "reset",
    "legal_actions",
    "step",
]


def compile_loop(
    loop: OwnLoop, spec: Spec, history: History, episodes: int = 1, seed: int = 0
) -> tuple[_Recorder, Callable[[], Any]]:
    """The game that the function gets, and its call. It raises `Unsupported` if there is none."""
    if given := _arrays_given(loop):
        functions = loop.function, *filter(callable, loop.settings.values()), *own_functions(spec)
        if any(np.may_share_memory(a, b) for a in own_code.arrays_in(*functions) for b in given):
            raise Unsupported("an array is both a setting and read from outside (keep to one)")
    core, tape = wrap(spec, spec.start(None), True, spec.max_steps), rows(_Tape)
    tape[0].outcome = _NOT_BEGUN
    sizes = spec.n_states, spec.n_actions, spec.max_steps
    visits, scratch = np.zeros(sizes[:2], np.int64), np.zeros(spec.n_actions, np.int64)
    game = _Recorder(*sizes, core.link, tape, history, visits, spec.masked, scratch)
    arguments = {"game": Pinned(game), "episodes": episodes, "rng": training_rng(seed)}
    call = own_code.ready(loop.function, loop.settings | arguments)
    return game, lambda alive=core: call()


def _arrays_given(loop: OwnLoop) -> list[Any]:
    """The only settings that compiled code can change."""
    holders = [value for value in loop.settings.values() if isinstance(value, np.ndarray | tuple)]
    return [array for array in own_code.arrays_in(*holders) if array.flags.writeable]


def _compiled(
    loop: OwnLoop, spec: Spec, episodes: int, seed: int, details: bool, bar: Progress, room: int = 0
) -> tuple[Any, int, History, Ints]:
    """The function's answer, how many episodes it played, its history and its visits."""
    history = new_history(spec, room or episodes, details)
    game, call = compile_loop(loop, spec, history, episodes, seed)
    now, reported = game.tape[0], 0
    before = [(array, array.copy()) for array in _arrays_given(loop)]

    def report() -> None:
        nonlocal reported
        earlier, reported = reported, int(now.played)
        bar.advance(reported - earlier)

    def undo() -> None:
        for array, values in before:
            array[...] = values

    try:
        answer = own_code.run_compiled(call, report, seed)
    except Exception:
        undo()
        raise
    game.close_episode()
    report()
    if now.played > len(history.steps):  # compiled code cannot make room, so it plays again
        undo()
        return _compiled(loop, spec, episodes, seed, details, bar, room=int(now.played))
    return answer, int(now.played), history, game.visits


def read_answer(recorded: Recorded, spec: Spec) -> tuple[Floats, Any]:
    """The table, and what was measured. A series with an entry an episode joins the history."""
    answer, history = recorded.answer, recorded.history
    q = as_table(answer, spec.n_states, spec.n_actions)
    rest = list(answer[1:]) if isinstance(answer, tuple) else []
    rest = [dict(part) if isinstance(part, Mapping) else part for part in rest]
    measured: Any = rest[0] if len(rest) == 1 else tuple(rest) or None
    for name, part in (measured if isinstance(measured, dict) else {"measured": measured}).items():
        is_series = isinstance(part, list | np.ndarray) and np.iterable(part)
        if is_series and len(part) == len(history) > 0 and np.isscalar(part[0]):
            history[name] = history.get(name, part)
    return q, measured
