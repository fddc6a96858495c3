"""What a fight remembers of each choice, so that it can be shown again or taken up from there."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes.learning.policy import Strategist
from rlnotes.rpg.rules.rounds import BattleCore
from rlnotes.rpg.rules.rows import Combat

_CHANGING = ("fighters", "now", "stocks", "timers", "order", "episode_stats")


class Position(NamedTuple):
    """All of a battle in progress that changes, but for its log."""

    line: int  # how many the log has
    parts: tuple[bytes, ...]
    tried: Flags
    dice: Mapping[str, Any]

    @classmethod
    def of(cls, combat: Combat, rng: Rng) -> "Position":
        parts = tuple(getattr(combat, name).tobytes() for name in _CHANGING)
        line, tried = int(combat.now["logged"][0]), combat.moves["tried"].copy()
        return cls(line, parts, tried, rng.bit_generator.state)

    def restore(self, combat: Combat, rng: Rng) -> None:
        for name, part in zip(_CHANGING, self.parts, strict=True):
            np.frombuffer(getattr(combat, name), np.uint8)[:] = np.frombuffer(part, np.uint8)
        combat.moves["tried"][:] = self.tried
        rng.bit_generator.state = self.dice


class Choice(NamedTuple):
    before: Position
    dice: Mapping[str, Any]  # once the player had chosen, which can take a roll
    action: int
    by_hero: bool = True  # or else the action is coded as the battle's `actions` says
    player: str = ""  # its name. A person has none
    strategy: str | Strategist | None = None  # the script or the strategist, if it is one
    values: Floats | None = None  # of each action, in the player's table
    visits: Ints | None = None


def commanded_as(combat: BattleCore, other: Combat) -> BattleCore:
    """The very same battle, whose actions are coded as the other's are."""
    return combat._replace(rules=other.rules, legal=other.legal)
