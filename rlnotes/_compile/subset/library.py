"""Parts of Python's library, written in the subset. They are compiled like a user's own code."""

import collections
import copy
from collections.abc import Mapping
from typing import Any


class DefaultDict:
    def __init__(self, default_factory: Any) -> None:
        self.contents: dict[Any, Any] = {}
        self.default_factory = default_factory

    def __getitem__(self, key: Any) -> Any:
        if key not in self.contents:
            self.contents[key] = self.default_factory()
        return self.contents[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.contents[key] = value

    def _rlnotes_parts(self) -> Any:
        return "<defaultdict>", self.contents, self.default_factory()


class Deque:
    def __init__(self, *, maxlen: int) -> None:
        assert maxlen >= 0
        self.contents: list[Any] = []
        self.maxlen = maxlen

    def __getitem__(self, index: int) -> Any:
        return self.contents[index + 0]  # adding 0 refuses a slice, as a deque does

    def append(self, item: Any) -> None:
        self.contents.append(item)
        if len(self.contents) > self.maxlen:
            self.contents.pop(0)

    def _rlnotes_parts(self) -> Any:
        return "<deque>", self.contents, self.maxlen


def max_by(items: Any, key: Any) -> Any:
    options = list(items)
    scores = [key(option) for option in options]
    return options[scores.index(max(scores))]


def min_by(items: Any, key: Any) -> Any:
    options = list(items)
    scores = [key(option) for option in options]
    return options[scores.index(min(scores))]


def get(table: Any, key: Any, default: Any) -> Any:
    table.keys()  # which only a dict has
    return table[key] if key in table else default  # noqa: SIM401


CLASSES = {collections.defaultdict: DefaultDict, collections.deque: Deque}
WITH_KEY = {max: max_by, min: min_by}


def to_python(result: Any) -> Any:
    """What compiled code returned, as Python would have returned it.

    An object is returned as a plain tuple that starts with a tag, since numba cannot widen the
    types in a named tuple.
    """
    match result:
        case (str("<defaultdict>"), contents, default):
            return collections.defaultdict(lambda: copy.copy(default), contents)
        case (str("<deque>"), contents, maxlen):
            return collections.deque(contents, maxlen)
        case (str("<dict>"), names, contents):
            return dict(zip(names, to_python(contents), strict=True))
    if type(result) is tuple:
        return tuple(map(to_python, result))
    return dict(result) if isinstance(result, Mapping) else result
