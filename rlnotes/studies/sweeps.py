"""What the searches over both studies' readings share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

Point = tuple[Any, ...]  # a value for each open point
Choices = Mapping[str, Sequence[Any]]


def neighbours(point: Point, choices: Choices) -> list[Point]:
    """The points that differ from this in one place."""
    return [
        (*point[:place], value, *point[place + 1 :])
        for place, values in enumerate(choices.values())
        for value in values
        if value != point[place]
    ]


def climb(
    start: Point,
    choices: Choices,
    visit: Callable[[Iterable[Point]], None],
    distance: Callable[[Point], float],
) -> None:
    """Hill climbing: move to the neighbour of least `distance` until none has less. `visit` is
    called on points before their distance is asked for."""
    point, best = None, start
    while best != point:
        point = best
        visit(around := neighbours(point, choices))
        best = min([point, *around], key=distance)


def value_of(cell: Any, values: Sequence[Any]) -> Any:
    """The one of `values` that a cell of a saved table stands for."""
    return next(v for v in values if v == cell or str(v) == cell or (v is None and pd.isna(cell)))
