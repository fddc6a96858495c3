"""Runs a seed that has a user's code in it: compiled where that is possible, or else as Python.

`prepare` decides which, once for all seeds, and returns a function to call in place of the work.
Compiled code that raises anything is given up, and the seed starts again as Python. So a user's
errors and results are always Python's.
"""

import contextlib
import dataclasses
import functools
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from rlnotes._compile import own_code
from rlnotes._compile.jit import jit_enabled
from rlnotes._compile.own_code import CompiledFunction
from rlnotes._compile.subset.registry import Uncertain, Unsupported
from rlnotes._util.introspection import arrays_in
from rlnotes._util.progress import Progress, Stopped, notify_unless_failing, postponed_notices
from rlnotes._util.validation import listed
from rlnotes.envs.base import ready_to_play
from rlnotes.envs.recorder import bind_loop
from rlnotes.envs.terms import own_reward
from rlnotes.envs.wrappers import Wrapper
from rlnotes.learning.game import Spec, new_history
from rlnotes.learning.own_learners import OwnLoop, OwnRule, compile_rule
from rlnotes.learning.policy import is_function

R = TypeVar("R")
_lock = threading.Lock()
_explained: weakref.WeakKeyDictionary[object, str] = weakref.WeakKeyDictionary()


def prepare(work: Callable[..., R], spec: Spec, player: object, testing: bool) -> Callable[..., R]:
    """A function that does `work(spec, player, seed, bar, ...)` with this game's and this learner's
    or policy's own code. If that cannot be compiled, the user is told why."""
    as_python, code = AsPython(work, testing), compile_or_explain(spec, player)
    return as_python if code is None else _AsMachineCode(code, as_python)


class CompiledCode(NamedTuple):
    """What replaces a user's functions in a run that is compiled."""

    wrappers: tuple[Wrapper, ...]
    learner_function: CompiledFunction | None  # a loop or an update rule

    def in_spec(self, spec: Spec) -> Spec:
        return dataclasses.replace(spec, wrappers=self.wrappers) if self.wrappers else spec


def compile_or_explain(spec: Spec, player: object = None) -> CompiledCode | None:
    """The compiled form of the user's functions. If there is none, say why and return None."""
    if not jit_enabled():  # numba is switched off, so there is nothing to explain
        return None
    result = compile_user_code(spec, player)
    if isinstance(result, str):
        _explain(_user_functions(spec, player), result)
        return None
    return result


def compile_user_code(spec: Spec, player: object) -> CompiledCode | str:
    """The compiled form of the user's functions, or the reason why there is none.

    numba compiles for the types of given values, so this sets up an example of the game. A seed
    then only makes its own arrays.
    """
    if not spec.compiled:
        return "the game itself is written in plain Python"
    try:
        code = CompiledCode(tuple(wrapper.compiled() for wrapper in spec.wrappers), None)
        example = code.in_spec(spec)
        if isinstance(player, OwnLoop):
            _check_arrays(spec, player)
            loop = CompiledFunction(player.function, inlined=False)
            bind_loop(loop, player.settings, example, new_history(spec, 1, False), 1, 0)
            return code._replace(learner_function=loop)
        if code.wrappers:
            ready_to_play(example, spec.start(None))
        if isinstance(player, OwnRule):
            update = CompiledFunction(player.update)
            compile_rule(update, np.zeros((1, 1)), np.zeros((1, 1), np.int64))
            return code._replace(learner_function=update)
    except Unsupported as error:
        return str(error)
    return code


def _check_arrays(spec: Spec, loop: OwnLoop) -> None:
    """Compiled code reads a copy of an array from outside, and so would miss a change to it."""
    if settings := own_code.writable_arrays(loop.settings):
        functions = *_user_functions(spec, loop), *filter(callable, loop.settings.values())
        outside = arrays_in(*functions)
        if any(np.may_share_memory(a, b) for a in outside for b in settings):
            raise Unsupported("an array is both a setting and read from outside (keep to one)")


@dataclasses.dataclass(frozen=True)
class AsPython(Generic[R]):
    """Does the work with a user's code as it is, and with the global generators seeded."""

    work: Callable[..., R]
    testing: bool

    def __call__(
        self, spec: Spec, player: object, seed: int, bar: Progress, **options: object
    ) -> R:
        work = functools.partial(self.work, spec, player, seed, bar, **options)
        try:
            return own_code.run_as_python(work, bar.check, seed, self.testing)
        except Stopped:
            raise
        except Exception:  # the notice gives way to the error, so the next run must say it
            with _lock, contextlib.suppress(IndexError, TypeError):
                _explained.pop(_user_functions(spec, player)[0], None)
            raise


@dataclasses.dataclass(frozen=True)
class _AsMachineCode(Generic[R]):
    """Does the work with a user's code compiled, and again as Python if that raises anything."""

    code: CompiledCode
    as_python: AsPython[R]

    def __call__(
        self, spec: Spec, player: object, seed: int, bar: Progress, **options: object
    ) -> R:
        try:
            return self._attempt(self.code.in_spec(spec), player, seed, bar, **options)
        except Stopped:
            raise
        except (Unsupported, Uncertain) as error:
            reason = str(error)
        except Exception as error:
            reason = f"compiled, it raises {type(error).__name__}"
        with postponed_notices():  # if Python fails too, its error is all that the user needs
            _explain(_user_functions(spec, player), reason)
            return self.as_python(spec, player, seed, bar, **options)

    def _attempt(
        self, spec: Spec, player: object, seed: int, bar: Progress, **options: object
    ) -> R:
        work, function = self.as_python.work, self.code.learner_function
        if isinstance(player, OwnLoop) and function:
            # The same loop with its function compiled, which `recorder.record` runs stoppably.
            return work(spec, OwnLoop(function, **player.settings), seed, bar, **options)
        if isinstance(player, OwnRule):
            player = player.replace(update=function)

        def run_loop(play: Callable[..., None], *arguments: object) -> None:
            loop = functools.partial(play, *arguments)
            own_code.run_compiled(loop, bar.check, seed, self.as_python.testing)

        return work(spec, player, seed, bar, run_loop=run_loop, **options)


def _user_functions(spec: Spec, player: object) -> list[object]:
    """The user's functions that a run calls, beginning with the learner's or the policy."""
    functions: list[object] = [f for wrapper in spec.wrappers for f in wrapper.functions]
    functions = [f for f in functions if f is not None and f is not own_reward]
    if isinstance(player, OwnLoop):
        return [player.function, *functions]
    if isinstance(player, OwnRule):
        return [player.update, *functions]
    return [player, *functions] if is_function(player) else functions


def _explain(functions: Sequence[object], reason: str) -> None:
    """Say why functions run as Python, unless there are none or that has been said of them."""
    if not functions:
        return
    names = (getattr(function, "__name__", type(function).__name__) for function in functions)
    which = listed(dict.fromkeys(names), "and").replace("<lambda>", "a lambda")
    with _lock, contextlib.suppress(TypeError):  # not every callable can be weakly referenced
        if _explained.get(functions[0]) == reason:
            return
        _explained[functions[0]] = reason
    notify_unless_failing(f"Running {which} as Python, which is slower: {reason}.")
