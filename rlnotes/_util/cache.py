"""Results that are computed when first asked for, and cached until a setting changes."""

from collections.abc import Callable, Hashable
from typing import TypeVar, cast

import numpy as np

R = TypeVar("R")


class CachedResults:
    """Base of the classes that cache results. Their public attributes are their settings."""

    _cache_settings: dict[str, object] | None = None  # as they were when the cache was started
    _cache_results: dict[Hashable, object]

    def _cached(self, key: Hashable, make: Callable[[], R]) -> R:
        """The result that is cached under `key`, or else that of `make()`."""
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        settings = {name: _shallow_copy(value) for name, value in public.items()}
        if settings != self._cache_settings:
            self._cache_results = {}
            self._cache_settings = settings
        results = self._cache_results
        if key not in results:
            results[key] = make()
        return cast(R, results[key])


def _shallow_copy(setting: object) -> object:
    """A copy that can be compared with `==`, so that a change made in place is noticed too."""
    if isinstance(setting, dict):
        return dict(setting)
    return list(setting) if isinstance(setting, list | np.ndarray) else setting
