"""Grid worlds, typed as they look."""

from typing import Protocol

import numpy as np

from rlnotes._util.validation import Amount, InputError, Share, check, unknown
from rlnotes.envs.table import TableGame

MAX_CELLS = 250_000
MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))
ENDINGS = "GgX"


class _ActionByState(Protocol):
    def __getitem__(self, state: int, /) -> int | np.integer: ...


class Grid(TableGame):
    """A walk on a map. The state is the cell, numbered along each row from the top left.

        S start    . floor    # wall    C cliff, which sends you back to the start
        G goal     g a smaller prize    X pit    (these three end the game; only G wins it)

    The actions are 0 up, 1 right, 2 down and 3 left. With chance `slip` a move goes sideways
    instead, either way. A move pays `step`, or the reward of the special cell that it enters.
    """

    actions = ("up", "right", "down", "left")

    def __init__(
        self,
        layout: str,
        *,
        slip: float = 0.0,
        step: float = 0.0,
        goal: float = 1.0,
        prize: float = 0.1,
        pit: float = -1.0,
        cliff: float = -100.0,
        max_steps: int = 200,
    ) -> None:
        rows = ["".join(line.split()) for line in check("layout", layout, str).splitlines()]
        rows = [row for row in rows if row]
        self.cells = "".join(rows)
        _check_map(rows, self.cells)
        self.shape = len(rows), len(rows[0])
        self.start = self.cells.index("S")
        slip = check("slip", slip, Share)
        given = {"step": step, "goal": goal, "prize": prize, "pit": pit, "cliff": cliff}
        pay = {name: check(name, value, Amount) for name, value in given.items()}
        rewards = {"G": pay["goal"], "g": pay["prize"], "X": pay["pit"], "C": pay["cliff"]}

        def outcomes(state: int, action: int) -> list[tuple[float, int, float, bool]]:
            probabilities: dict[int, float] = {}
            for turn, probability in ((0, 1 - slip), (1, slip / 2), (3, slip / 2)):
                if probability:
                    to = self._neighbour(state, (action + turn) % 4)
                    probabilities[to] = probabilities.get(to, 0.0) + probability
            return [
                (
                    probability,
                    self.start if self.cells[to] == "C" else to,
                    rewards.get(self.cells[to], pay["step"]),
                    self.cells[to] in ENDINGS,
                )
                for to, probability in probabilities.items()
            ]

        # Cells where nobody can stand end at once, so that every state has all four actions.
        table = [
            [outcomes(state, a) if cell in "S." else [(1.0, state, 0.0, True)] for a in range(4)]
            for state, cell in enumerate(self.cells)
        ]
        name = f"a {self.shape[0]}x{self.shape[1]} Grid"
        super().__init__(table, start=self.start, max_steps=max_steps, name=name)
        self._wins = np.array([*self.cells])[self._model.next_state] == "G"

    @property
    def floor(self) -> list[int]:
        """The states in which there is a move to make."""
        return [state for state, cell in enumerate(self.cells) if cell in "S."]

    def walk(self, policy: _ActionByState) -> list[int]:
        """The cells that a policy passes from the start, with no slips, until it ends or loops."""
        path = [self.start]
        while self.cells[path[-1]] in "S." and path.count(path[-1]) == 1:
            path.append(self._neighbour(path[-1], int(policy[path[-1]])))
        return path

    def _neighbour(self, state: int, action: int) -> int:
        row, column = divmod(state, self.shape[1])
        row, column = row + MOVES[action][0], column + MOVES[action][1]
        to = row * self.shape[1] + column
        inside = 0 <= row < self.shape[0] and 0 <= column < self.shape[1]
        return to if inside and self.cells[to] != "#" else state


def _check_map(rows: list[str], cells: str) -> None:
    if len(cells) > MAX_CELLS:
        raise InputError(f"The map has {len(cells):,} cells, and the limit is {MAX_CELLS:,}.")
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise InputError(
                f"Row {number} of the map has {len(row)} cells, but row 1 has {len(rows[0])}. "
                "Make them all as long."
            )
        if strange := set(row) - set("S.#CGgX"):
            raise InputError(
                f"In row {number} of the map: {unknown('cell', min(strange), 'S.#CGgX')}"
            )
    if cells.count("S") != 1:
        raise InputError(f"The map needs one start, S, but has {cells.count('S')}.")
