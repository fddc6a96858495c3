"""Estimates with 95% intervals. Give them one value for each seed, not for each episode."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlnotes._util.rows import Floats
from rlnotes._util.validation import InputError

__all__ = ["Estimate", "difference", "mean", "share"]

Range = tuple[float, float]
# Ranges for `within`: of any number, of a share, and of the difference between two shares.
UNBOUNDED, SHARE, SIGNED = (-np.inf, np.inf), (0, 1), (-1, 1)
_FEWEST_TO_RESAMPLE = 10


class Estimate(NamedTuple):
    """A value and its 95% interval; NaN where there is too little data.

    `f"{estimate:.0%}"` gives "8% (95% interval 4% to 15%)".
    """

    value: float
    low: float
    high: float

    def __format__(self, style: str) -> str:
        value, low, high = (format(number, style or ".3g") for number in self)
        if np.isnan(self.low):
            return "unknown" if np.isnan(self.value) else f"{value} (too few for an interval)"
        return f"{value} (95% interval {low} to {high})"

    def __repr__(self) -> str:
        return format(self)


_UNKNOWN = Estimate(np.nan, np.nan, np.nan)


def _column(values: ArrayLike) -> Floats:
    column = np.asarray(values, np.float64)
    if column.ndim != 1 or not np.isfinite(column).all():
        raise InputError("The values must be one list or column of finite numbers.")
    return column


def share(flags: ArrayLike) -> Estimate:
    """The share of true values, with Wilson's interval."""
    from scipy.stats import binomtest

    column = _column(flags)
    if not np.isin(column, (0, 1)).all():
        raise InputError("share counts True and False. For other numbers, use mean.")
    if not len(column):
        return _UNKNOWN
    low, high = binomtest(int(column.sum()), len(column)).proportion_ci(method="wilson")
    return Estimate(float(column.mean()), float(low), float(high))


def mean(values: ArrayLike, *, within: Range = UNBOUNDED) -> Estimate:
    """The mean, with Student's t interval.

    within: the least and the most that a value can be, such as (0, 1) for win rates. The
        interval stops there.
    """
    from scipy.special import stdtrit  # scipy.stats takes half a second to import

    column = _column(values)
    least, most = within
    if not ((least <= column) & (column <= most)).all():
        raise InputError(f"Some of the values are not within {least} to {most}.")
    if len(column) < 2:
        return Estimate(float(column[0]), np.nan, np.nan) if len(column) else _UNKNOWN
    centre = float(column.mean())
    standard_error = column.std(ddof=1) / len(column) ** 0.5
    margin = float(stdtrit(len(column) - 1, 0.975) * standard_error) if np.ptp(column) else 0.0
    return Estimate(centre, float(max(centre - margin, least)), float(min(centre + margin, most)))


def difference(first: ArrayLike, second: ArrayLike, *, within: Range = UNBOUNDED) -> Estimate:
    """The mean of `first - second`, paired by position: give both the same seeds.

    within: the least and the most that a difference can be, as for `mean`.
    """
    a, b = _column(first), _column(second)
    if len(a) != len(b):
        raise InputError(f"A paired difference needs equal lengths, not {len(a)} and {len(b)}.")
    return mean(a - b, within=within)


def resampled(statistic: Callable[..., Any], *columns: ArrayLike) -> Estimate:
    """Any statistic of paired columns, with a percentile bootstrap interval."""
    from scipy.stats import bootstrap

    data = [_column(column) for column in columns]
    with warnings.catch_warnings():  # a statistic that is undefined for these data gives NaN
        warnings.simplefilter("ignore")
        value = float(statistic(*data))
        if len(data[0]) < _FEWEST_TO_RESAMPLE or not np.isfinite(value):
            return Estimate(value if np.isfinite(value) else np.nan, np.nan, np.nan)
        result = bootstrap(
            data, statistic, paired=True, method="percentile", n_resamples=2000, rng=0
        )
    return Estimate(value, *map(float, result.confidence_interval))
