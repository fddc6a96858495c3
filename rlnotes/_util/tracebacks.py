"""Keeps the package's own frames out of the traceback of a user's mistake."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from rlnotes._util.introspection import is_installed
from rlnotes._util.progress import postponed_notices

P = ParamSpec("P")
R = TypeVar("R")


def users_errors_first(function: Callable[P, R]) -> Callable[P, R]:
    """The traceback of an error in a user's function starts there, with no notice before it."""

    @functools.wraps(function)
    def wrapper(*arguments: P.args, **named: P.kwargs) -> R:
        try:
            with postponed_notices():
                return function(*arguments, **named)
        except Exception as error:
            trace = error.__traceback__
            while trace and is_installed(trace.tb_frame.f_globals.get("__file__") or ""):
                trace = trace.tb_next
            error.__traceback__ = trace or error.__traceback__
            raise

    return wrapper
