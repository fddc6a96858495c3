"""Results that are worked out when first asked for, and kept until a setting changes."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

R = TypeVar("R")


class Keeper:
    """Base of the classes that keep results. Their public attributes are their settings."""

    _known: tuple[dict[str, Any], dict[Hashable, Any]] = ({}, {})

    def _keep(self, key: Hashable, make: Callable[[], R]) -> R:
        settings = {name: _as_now(value) for name, value in vars(self).items() if name[0] != "_"}
        if settings != self._known[0]:
            self._known = settings, {}
        results = self._known[1]
        if key not in results:
            results[key] = make()
        kept: R = results[key]
        return kept


def _as_now(setting: Any) -> Any:
    if isinstance(setting, dict):
        return dict(setting)
    return list(setting) if isinstance(setting, list | np.ndarray) else setting
