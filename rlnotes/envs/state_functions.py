"""Tells whether a user's state function still means what it meant when a policy was trained.

What the function reads is either its memory, which play changes, or a setting, which play does
not. A policy is refused if a setting has changed, or if the memory now numbers states otherwise.
"""

import enum
import functools
import inspect
import pickle
import random
from collections.abc import Callable, Iterable
from types import BuiltinMethodType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlnotes._util.copies import Snapshot
from rlnotes._util.introspection import closure_of, fingerprint, globals_of, is_user_code, names_in

_CODE = "__code__"
_GENERATORS = np.random.Generator, np.random.RandomState, random.Random


class Encoding(NamedTuple):
    """How a state function numbered observations in training, as a policy keeps it."""

    settings: dict[str, str]  # a digest of each
    examples: list[tuple[int, object]]  # states with their observations, in the order they were met


class StateFunction:
    """A state function, from the start of one training or test.

    memory: the names of what play is known to change. This adds to it.
    """

    def __init__(self, function: Callable[[Any], object], memory: set[str]) -> None:
        self.function, self.memory, self.initial_reads = function, memory, reads_of(function)
        self.examples: dict[
            int, object
        ] = {}  # the first observation of each state, filled in by play

    def note_memory(self) -> None:
        """After play, add whatever has changed to the function's `memory`."""
        changed = self.initial_reads.items() ^ reads_of(self.function).items()
        self.memory |= {name for name, _ in changed}

    def encoding(self) -> Encoding:
        self.note_memory()
        settings = {
            name: was for name, was in self.initial_reads.items() if name not in self.memory
        }
        examples = list(self.examples.items())
        # If the same observation always gets the same state, the memory may hold the numbering.
        is_fixed = self.memory and len(examples) > 1 and self._copy_gives(examples[::-1] + examples)
        return Encoding(settings, examples if is_fixed else [])

    def restore(self, trained: Encoding) -> str | None:
        """Have the function number states as it did in training, or say what prevents that."""
        for name, was in trained.settings.items():
            if name not in self.memory and self.initial_reads.get(name) != was:
                return "its code is not the same" if name == _CODE else f"{name} has changed"
        if trained.examples and not self._copy_gives(trained.examples[::-1]):
            if not self._copy_gives(trained.examples):
                return "what it remembers now gives the same observations other numbers"
            _gives(self.function, trained.examples)  # it numbers them in the order that it meets
        return None

    def _copy_gives(self, examples: list[tuple[int, object]]) -> bool:
        """Whether a copy of the function, shown the observations in order, gives their states."""
        try:
            return _gives(Snapshot(self.function).copy(), examples)
        except Exception:  # out of their turn, observations can upset it in any way
            return False


def _gives(function: Callable[[Any], object], examples: Iterable[tuple[int, object]]) -> bool:
    return all(function(observation) == state for state, observation in examples)


def reads_of(function: Callable[[Any], object], generators: bool = False) -> dict[str, str]:
    """A digest of each thing that a function can read, by a name such as `settings.bins`.

    generators: whether the state of a generator of random numbers counts.
    """
    attributes, known = {"__call__", "__wrapped__"}, 0
    while known < len(attributes):  # a method may name more attributes of an object already seen
        known, digests, seen = len(attributes), {}, {}
        found: list[tuple[str, object]] = [("", function)]
        for name, thing in found:  # the list grows as we walk it
            parts = _parts(thing, attributes)
            if generators and type(thing) in _GENERATORS:
                digests[name] = fingerprint([pickle.dumps(thing)])
            elif parts is None:
                digests[name] = fingerprint([thing])
            elif id(thing) not in seen:
                seen[id(thing)] = thing
                found += [(f"{name}.{key}".strip("."), part) for key, part in parts.items()]
    return digests


def _parts(thing: object, attributes: set[str]) -> dict[str, object] | None:
    """None for a plain value. Of an object, only the attributes that the code names count."""
    if isinstance(thing, FunctionType) and is_user_code(thing):
        attributes |= names_in(thing.__code__)[1]
        arguments = inspect.signature(thing, follow_wrapped=False).parameters.values()
        defaults = {each.name: each.default for each in arguments if each.default is not each.empty}
        read = vars(thing) | globals_of(thing) | closure_of(thing) | defaults
        return {_CODE: thing.__code__} | read
    if isinstance(thing, functools.partial):
        return {"": thing.func, **{str(n): a for n, a in enumerate(thing.args)}, **thing.keywords}
    if isinstance(thing, MethodType | BuiltinMethodType):
        return {"": getattr(thing, "__func__", thing.__name__), "self": thing.__self__}
    if isinstance(thing, property):
        return {"": thing.fget}
    if isinstance(thing, pd.DataFrame | pd.Series):
        return {"": thing.to_dict()}
    is_value = isinstance(thing, int | float | str | tuple | list | dict | set | enum.Enum)
    is_library = isinstance(thing, ModuleType) and not is_user_code(thing)
    if is_value or is_library or not (hasattr(thing, "__dict__") or hasattr(thing, "__slots__")):
        return None
    parts = {"__name__": getattr(thing, "__name__", type(thing).__name__)}
    for name in sorted(attributes):
        part = inspect.getattr_static(thing, name, None)
        parts[name] = getattr(thing, name, None) if type(part) is MemberDescriptorType else part
    return {name: part for name, part in parts.items() if part is not None}
