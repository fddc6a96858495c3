"""Names that a package offers, and imports only when they are first asked for."""

import importlib
import sys
from collections.abc import Callable
from typing import Any


def on_first_use(package: str, **places: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """A package's `__getattr__` and `__dir__`. Each place is a module, or "module:name"."""

    def find(name: str) -> Any:
        if name not in places:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module, _, member = places[name].partition(":")
        found = importlib.import_module(module)
        return getattr(found, member) if member else found

    return find, lambda: sorted({*vars(sys.modules[package]), *places})
