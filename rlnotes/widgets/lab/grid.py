"""What the lab adds for a grid: its policies, as arrows."""

import numpy as np

from rlnotes.designer.optimal import SeesTheTable
from rlnotes.widgets.lab.config import SEEDS, Config
from rlnotes.widgets.lab.panel import RewardLab

MAX_CELLS = 2500  # that can be drawn


class GridLab(RewardLab[Config]):
    _PAGE = "lab-grid.html"
    _TABS = ("Result", "Policy", "Tries", "Map", "File")

    def __init__(self, config: Config) -> None:
        self._seed: int | None = None  # whose arrows are shown, if not the median's
        super().__init__(config)

    def _on_seed(self, seed: str) -> None:
        self._seed = int(seed)

    def _facts(self) -> dict[str, object]:
        analysis, grid = self._analysis, self._config.game.game
        median = int(analysis.trial.scores.to_numpy().argsort(kind="stable")[SEEDS // 2])
        seed = median if self._seed is None else self._seed

        def arrows(player: object) -> list[int] | None:
            """A player's action in each cell, if the cell is all that it goes by."""
            if isinstance(player, SeesTheTable):
                return [int(action) for action in player.actions]
            is_by_cell = not (player is None or isinstance(player, str) or self._config.game.state)
            return np.asarray(player).tolist() if is_by_cell else None

        return super()._facts() | {
            "grid": grid if len(grid.cells) <= MAX_CELLS else None,
            "seed": seed,
            "arrows": arrows,
            "learned": analysis.policies[seed],
        }
