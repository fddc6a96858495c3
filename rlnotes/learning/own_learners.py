"""Learners that a user writes: a whole loop, or only the update."""

import inspect
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from rlnotes._util.rows import Floats
from rlnotes._util.validation import Amount, Settings, Share
from rlnotes.learning.game import Step
from rlnotes.learning.learners import DEFAULT_EPSILON, Schedule

GIVEN = "game", "episodes", "rng"


class OwnLoop:
    """A whole learner, written as a plain function, for `train` and `train_many`.

        def sarsa(game, episodes, rng, alpha):
            q = np.zeros((game.n_states, game.n_actions))
            ...  # game.reset(rng), game.legal_actions(), game.step(action, rng)
            return q

        runs = train_many(Battle(), OwnLoop(sarsa, alpha=0.1), episodes=1000)

    The function is called once for each seed, by keyword: with `game`, `episodes`, `rng` and the
    settings given here. The history is recorded for it. To keep what it measured, return that
    after the table: it becomes `run.measured`.

    It is compiled if that gives the same numbers, and otherwise runs as Python.
    """

    def __init__(self, function: Callable[..., Any], /, **settings: Any) -> None:
        if not callable(function):
            raise TypeError(f"OwnLoop needs a function, as in OwnLoop(sarsa); not {function!r}.")
        if taken := [name for name in GIVEN if name in settings]:
            raise TypeError(f"Leave {taken[0]} out of OwnLoop: train gives it to the function.")
        self.function, self.settings = function, settings
        try:
            inspect.signature(function).bind(**dict.fromkeys(GIVEN), **settings)
        except TypeError as error:
            raise TypeError(
                f"The function is called with game, episodes, rng and its settings, by name, so "
                f"{self!r} does not fit it: {error}."
            ) from None

    def replace(self, **changes: Any) -> "OwnLoop":
        """A copy with some settings changed."""
        return OwnLoop(self.function, **self.settings | changes)

    def __repr__(self) -> str:
        name = getattr(self.function, "__name__", repr(self.function))
        return f"OwnLoop({', '.join([name, *(f'{k}={v!r}' for k, v in self.settings.items())])})"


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


def first_of(answer: Any) -> Any:
    """What a learner learned, without the measurements that it may have returned after that."""
    return answer[0] if isinstance(answer, tuple) and answer else answer


def as_table(answer: Any, n_states: int, n_actions: int) -> Floats:
    """The table that a learner returned: action values, or else state values."""
    table, shape = first_of(answer), (n_states, n_actions)
    try:
        q = np.array(_filled(table, shape), np.float64, order="C")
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


def _filled(table: Any, shape: tuple[int, ...]) -> Any:
    """Dicts as arrays. What a dict lacks is 0, or the default of a defaultdict."""
    if isinstance(table, list) and table and isinstance(table[0], Mapping):
        return [_filled(row, shape[1:]) for row in table]
    if not isinstance(table, Mapping):
        return table
    entries = {key: _filled(value, shape[1:]) for key, value in table.items()}
    default = _filled((getattr(table, "default_factory", None) or float)(), shape[1:])
    key, value = next(iter(entries.items()), ((0,) * (len(shape) - np.ndim(default)), default))
    array = np.full(shape[: np.size(key) + np.ndim(value)], default, np.float64)
    for key, value in entries.items():
        place = tuple(map(operator.index, key if isinstance(key, tuple) else [key]))
        if min(place) < 0 or np.shape(array[place]) != np.shape(value):
            raise ValueError
        array[place] = value
    return array
