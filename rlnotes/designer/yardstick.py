"""Judges a reward by what its best earner does, and finds the weights for which that is the task.

The best earner stays the same while a weight moves, until another player overtakes it. So the
search for the end of a safe range can jump from one such point to the next, and miss nothing.
"""

import abc
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

Weights = Mapping[str, float]
Range = tuple[float, float]
FAILING = 0.2  # no player does the task who falls this share short of the best score


class Probe(NamedTuple):
    """The verdict at one weight, and how far that can fall and rise before anything changes."""

    safe: bool
    down: float
    up: float


class Yardstick(abc.ABC):
    """The strong players of one game, under one discount and one set of weights."""

    weights: Weights
    earner: object  # the best earner, as a player for `evaluate`
    earner_score: float
    winner: object  # the player who does the task
    reference: float  # and its score
    best_score: float  # that any play is known to reach
    tolerance: float  # the share of that by which a safe reward may fall short
    digits: int  # of the end of a safe range
    max_probes: int = 10_000  # in one direction. After them the search takes ever longer strides

    def does_task(self, score: float) -> bool:
        least = self.reference - self.tolerance * abs(self.reference)
        return score + 1e-12 >= max(least, self.best_score - FAILING * abs(self.best_score))

    @abc.abstractmethod
    def probe(self, weights: Weights, term: str) -> Probe:
        """Judge the best earner of these weights, and see how far that of `term` can move."""

    def is_safe(self, weights: Weights) -> bool:
        return self.probe(weights, next(iter(weights))).safe

    def safe_range(self, term: str, check: Callable[[], object] = lambda: None) -> Range | None:
        """The stretch of safe weights that holds the present one, or else the nearest to it.

        check: is called now and then, and may raise to stop the search.
        """

        def probe(weight: float) -> Probe:
            check()
            return self.probe({**self.weights, term: weight}, term)

        now = self.weights[term]
        others = (abs(weight) for name, weight in self.weights.items() if name != term)
        unit = max(others, default=0.0) or abs(now) or 1.0
        low, high = (self._next_change(probe, now, way, unit) for way in (-1, 1))
        if not probe(now).safe:
            if math.isinf(low) and math.isinf(high):
                return None
            if now - low < high - now:
                low, high = self._next_change(probe, low, -1, unit), low
            else:
                low, high = high, self._next_change(probe, high, 1, unit)
        return self._rounded(low, unit), self._rounded(high, unit)

    def _rounded(self, weight: float, unit: float) -> float:
        return float(f"{weight:.{self.digits}g}") if abs(weight) > 1e-8 * unit else 0.0

    def _next_change(
        self, probe: Callable[[float], Probe], start: float, way: int, unit: float
    ) -> float:
        """The first weight on one side of `start` that has the other verdict."""
        weight, here, count = start, probe(start), 0
        while True:
            count += 1
            exact = max(here.up if way > 0 else here.down, 1e-10 * max(abs(weight), unit))
            stride = exact
            if count > self.max_probes:
                stride = max(exact, (abs(weight - start) + unit / 100) / 2)
            if math.isinf(stride):
                return way * math.inf
            beyond = weight + way * stride
            if (there := probe(beyond)).safe != here.safe:
                break
            weight, here = beyond, there
        while stride > exact and abs(beyond - weight) > 1e-8 * max(abs(weight), unit):  # bisect
            middle = (weight + beyond) / 2
            if probe(middle).safe == here.safe:
                weight = middle
            else:
                beyond = middle
        return beyond
