"""Names that a package offers, and imports only when they are first asked for."""

import importlib
import sys
from collections.abc import Callable
from typing import Any


def lazy_attributes(
    package: str, **targets: str
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`. Each target is a module, or "module:name"."""

    def get_attribute(name: str) -> object:
        if name not in targets:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module_name, _, member = targets[name].partition(":")
        module = importlib.import_module(module_name)
        return getattr(module, member) if member else module

    def list_names() -> list[str]:
        return sorted({*vars(sys.modules[package]), *targets})

    return get_attribute, list_names
