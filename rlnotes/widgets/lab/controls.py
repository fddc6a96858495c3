"""What each of the lab's controls is called, what it means, and which values it offers."""

import functools
import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from rlnotes._util.files import bundled
from rlnotes.widgets.markup import exact


@dataclass(frozen=True)
class Control:
    name: str
    group: str
    words: str
    means: str
    slider: Sequence[float] = ()  # lowest, highest, step
    menu: Sequence[object] = ()
    idle: str = ""  # why nothing in this game can earn it

    def reaches(self, value: Any) -> bool:
        return self.slider[0] <= value <= self.slider[1] if self.slider else value in self.menu

    def reaching(self, *values: Any) -> "Control":
        """The control, stretched by whole steps or new entries to reach these values."""
        if not self.slider:
            return replace(self, menu=[*dict.fromkeys([*self.menu, *values])])
        low, high, step = self.slider
        low -= step * math.ceil((low - min([low, *values])) / step)
        high += step * math.ceil((max([high, *values]) - high) / step)
        return replace(self, slider=(round(low, 9), round(high, 9), step))


@functools.cache
def controls_in(file: str) -> dict[str, Control]:
    """The controls that a file of the data folder defines."""
    groups = tomllib.loads((bundled("data") / file).read_text("utf-8"))
    return {
        name: Control(name, group, **entry)
        for group, entries in groups.items()
        for name, entry in entries.items()
    }


def in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return ", ".join(value)
    if value is None:
        return "as in the roster"
    return exact(value) if isinstance(value, float) else str(value)
