"""A Grid's map and settings, as something to edit. Every edit makes a new Grid."""

import functools
import inspect
from dataclasses import dataclass, replace
from typing import Self

from rlnotes._util.validation import InputError
from rlnotes.envs.grid import MOVES, Grid
from rlnotes.widgets.markup import exact

KINDS = {
    "#": "wall",
    ".": "floor",
    "S": "start",
    "G": "goal",
    "g": "prize",
    "X": "pit",
    "C": "cliff",
}
STANDING = "S."
_PAID_AS = {"S": "step", ".": "step", "G": "goal", "g": "prize", "X": "pit", "C": "cliff"}
_DEFAULTS = {
    name: float(inspect.signature(Grid).parameters[name].default)
    for name in (*dict.fromkeys(_PAID_AS.values()), "slip")
}


@dataclass(frozen=True)
class GridMap:
    cells: str
    width: int
    settings: dict[str, float]  # the rewards and `slip`, by the names that Grid gives them
    max_steps: int

    @classmethod
    def of(cls, world: Grid) -> Self:
        """A Grid keeps its settings only in its transitions, so they are read from those.
        One that no move on this map shows is taken to be the default."""
        plan = cls(world.cells, world.shape[1], dict(_DEFAULTS), world.max_steps)
        for state in world.floor:
            for action in range(4):
                outcomes = world.P[state][action]
                # Of a move's outcomes, the last is a slip to its left, unless that meets a wall.
                if len(outcomes) > 1 and plan.neighbour(state, action + 3) != state:
                    plan.settings["slip"] = 2 * outcomes[-1][0]
        for state in world.floor:
            for action in range(4):
                ends = dict.fromkeys(plan.neighbour(state, way) for way in plan.ways(action))
                for end, (_, _, reward, _) in zip(ends, world.P[state][action], strict=False):
                    plan.settings[_PAID_AS[plan.cells[end]]] = reward
        return plan

    @property
    def height(self) -> int:
        return len(self.cells) // self.width

    @property
    def start(self) -> int:
        return self.cells.index("S")

    @property
    def rows(self) -> list[str]:
        tops = range(0, len(self.cells), self.width)
        return [" ".join(self.cells[top : top + self.width]) for top in tops]

    @functools.cached_property
    def world(self) -> Grid:
        return Grid("\n".join(self.rows), max_steps=self.max_steps, **self.settings)

    @property
    def code(self) -> str:
        """The Python that makes this Grid."""
        given = [f"{name}={exact(n)}" for name, n in self.settings.items() if n != _DEFAULTS[name]]
        given.append(f"max_steps={self.max_steps}")
        layout = "".join(f"    {row}\n" for row in self.rows)
        return f'rlnotes.Grid("""\n{layout}""", {", ".join(given)})'

    def name(self, state: int) -> str:
        return "row {}, column {}".format(*divmod(state, self.width))

    def neighbour(self, state: int, way: int) -> int:
        """The cell that a step enters, which is the same one if it meets a wall or the edge."""
        (row, column), (down, right) = divmod(state, self.width), MOVES[way % 4]
        to = state + down * self.width + right
        inside = 0 <= row + down < self.height and 0 <= column + right < self.width
        return to if inside and self.cells[to] != "#" else state

    def ways(self, action: int) -> list[int]:
        """The directions in which a move may really go."""
        slip = self.settings["slip"]
        straight = [action] if slip < 1 else []
        sideways = [(action + 1) % 4, (action + 3) % 4] if slip > 0 else []
        return straight + sideways

    def way_taken(self, state: int, action: int, next_state: int, reward: float) -> int:
        """The direction that explains what came of a move: its own, unless it must have slipped."""
        for way in self.ways(action):
            cell = self.cells[to := self.neighbour(state, way)]
            lands = self.start if cell == "C" else to
            if (lands, self.settings[_PAID_AS[cell]]) == (next_state, reward):
                return way
        return action

    def with_cell(self, state: int, kind: str) -> Self:
        """The map with this kind of cell put there, or taken away if it is there already."""
        if state == self.start:
            if kind == "S":
                return self
            raise InputError("The map needs its start. Move that first: choose Start, then a cell.")
        cells = list(self.cells.replace("S", ".") if kind == "S" else self.cells)
        cells[state] = "." if cells[state] == kind else kind
        edited = replace(self, cells="".join(cells))
        if self._can_be_won() and not edited._can_be_won():
            raise InputError(
                "That would leave no way from the start to a goal or a prize. "
                "Open another way, or put another goal, first."
            )
        return edited

    def with_setting(self, name: str, value: float) -> Self:
        return replace(self, settings=self.settings | {name: value})

    def _can_be_won(self) -> bool:
        seen, waiting = {self.start}, [self.start]
        while waiting:
            state = waiting.pop()
            found = {self.neighbour(state, way) for way in range(4)} - seen
            seen |= found
            waiting += [to for to in found if self.cells[to] in STANDING]
        return any(self.cells[state] in "Gg" for state in seen)
