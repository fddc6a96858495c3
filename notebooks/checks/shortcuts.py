"""Refuses an answer that leaves its work to the package, or to the notebook's own functions."""

import itertools
import sys
import traceback
from collections.abc import Callable
from types import FrameType
from typing import ParamSpec, TypeVar

from rlnotes.exercises import Wrong

P = ParamSpec("P")
R = TypeVar("R")

# These hold solvers, learners and scripts, and the functions that give the checks their values.
_PACKAGES = "rlnotes.learning.", "rlnotes.envs.", "rlnotes.thule.", "rlnotes.exercises."


def unaided(answer: Callable[P, R], without: str = "") -> Callable[P, R]:
    """The answer, made to raise `Wrong` if it calls a function of the package.

    It may call the methods of what it is given. Only its first call is watched, as that is slow.
    without: a variable of the notebook that no function which the answer calls may use.
    """
    calls = itertools.count()

    def watched(*arguments: P.args, **named: P.kwargs) -> R:
        if next(calls):
            return answer(*arguments, **named)
        before, here = sys.getprofile(), sys._getframe()

        def watch(frame: FrameType, event: str, _: object) -> None:
            if event != "call":
                return
            name = frame.f_code.co_qualname  # which holds a dot for a method
            if name.isidentifier() and _in_package(frame) and _called_by_answer(frame, here):
                raise Wrong(f"That calls rlnotes's own `{name}`. Do that work yourself.")
            is_helper = frame.f_code is not getattr(answer, "__code__", None)
            if is_helper and without in frame.f_code.co_names and without in frame.f_globals:
                raise Wrong(f"`{name}` uses the notebook's `{without}`. Work from your arguments.")

        sys.setprofile(watch)
        try:
            return answer(*arguments, **named)
        finally:
            sys.setprofile(before)

    return watched


def _in_package(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(_PACKAGES)


def _called_by_answer(frame: FrameType, start: FrameType) -> bool:
    """Whether no code of the package lies between `start` and this frame."""
    callers = (caller for caller, _ in traceback.walk_stack(frame.f_back))
    return next(filter(_in_package, callers)) is start
