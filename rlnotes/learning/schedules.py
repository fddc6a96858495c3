"""Ways for the exploration rate and the step size to change during training."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from rlnotes._util.rows import Floats
from rlnotes._util.validation import InputError, Settings, Share, check, number, whole
from rlnotes.learning.game import as_scalar


@dataclass(frozen=True, kw_only=True, repr=False)
class Decay(Settings):
    """Begins at `start`, is multiplied by `rate` after each episode, and stops at `floor`."""

    start: Share = 1.0
    rate: Share = 0.995
    floor: Share = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.floor > self.start:
            raise InputError(f"floor ({self.floor}) must be at most start ({self.start}).")

    def __call__(self, episode: Any) -> Any:
        return np.maximum(self.start * self.rate ** np.asarray(episode), self.floor)


@dataclass(frozen=True, kw_only=True, repr=False)
class Linear(Settings):
    """Moves evenly from `start` to `end` over so many `episodes`, then stays there."""

    start: Share = 1.0
    end: Share = 0.01
    episodes: Annotated[int, whole(1, 1_000_000_000)] = 1000

    def __call__(self, episode: Any) -> Any:
        return np.interp(episode, [0, self.episodes], [self.start, self.end])


@dataclass(frozen=True, kw_only=True, repr=False)
class PerVisit(Settings):
    """A step size of 1 / n**power for the nth update of a value, and at least `floor`.

    A power of 1 makes each value the plain average of its targets.
    """

    power: Annotated[float, number(0, 1, above=True)] = 0.7
    floor: Share = 0.0


def per_episode(name: str, schedule: float | Callable[[int], float], episodes: int) -> Floats:
    """The schedule's value in each episode."""
    if type(schedule) is Decay:  # powers are slow, so work out only those above the floor
        values, moving = np.full(episodes, schedule.floor), 256
        while moving < episodes and schedule(moving) > schedule.floor:
            moving += moving // 2
        values[:moving] = schedule(np.arange(min(moving, episodes)))
        return values
    if isinstance(schedule, Decay | Linear):
        return np.asarray(schedule(np.arange(episodes)), np.float64)
    if callable(schedule):
        given = (
            check(f"{name} in episode {n}", as_scalar(schedule(n)), Share) for n in range(episodes)
        )
        return np.fromiter(given, np.float64, episodes)
    return np.full(episodes, float(schedule))
