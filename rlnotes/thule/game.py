"""A game's settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np

from rlnotes._support.checks import Flag, Settings, unknown, whole
from rlnotes.learning.game import Seating, Spec
from rlnotes.learning.policy import Policy
from rlnotes.thule.rules.basics import NO_ACTION, ORDERS, Ending, Order
from rlnotes.thule.rules.scripts import Script
from rlnotes.thule.rules.senses import COARSE_STATES
from rlnotes.thule.setup import checked_rules, new_realm, standard_rules

NAME = "King of Thule"
LEADERS = ("captain", "hunter", "warrior")
ORDER_NAMES = tuple(order.name.lower().replace("_", " ") for order in Order)
ACTIONS = (
    *(f"{leader}: {order}" for leader in LEADERS for order in ORDER_NAMES[:ORDERS]),
    *("no action", "vote yes", "vote no"),
)
SCRIPTS = tuple(script.name.lower() for script in Script if script < Script.RANDOM)
SUMMARY = (
    *("strongest leader", "its order", "castle's lead on it", "its lead on the enemy"),
    *("minions affordable", "invaded", "invading", "forest in sight", "hunter idle"),
)
ENDINGS = tuple(ending.name.lower() for ending in Ending)


@dataclass(frozen=True, kw_only=True, repr=False)
class KingOfThule(Settings):
    """Jarno Hyrkäs's strategy game, rebuilt. docs/thule-rules.md has the rules.

    opponent: who takes the other seats: "random", a script, a policy that `train` made on this
        game, or a list of these to draw from for each seat and game. Seats rotate between games.
    leaders: how many each player has, of captain, hunter and warrior.
    reflexes: whether a leader beside an enemy fights or flees, whatever its order.
    rules: changes to the numbers in data/thule/rules.toml.
    detail: how many values each of the thesis's sub-states can take.
    absent_distance: what they give as the distance to something dead or unseen.
    sees: whether the template sees the "thesis"'s sub-states, or the "summary" that `train` sees.
    start: at the "opening", or "anywhere": in a random position, for training.
    """

    players: Annotated[int, whole(2, 6)] = 2
    opponent: Any = "random"
    leaders: Annotated[int, whole(1, 3)] = 3
    reflexes: Flag = True
    rules: Mapping[str, float] | None = field(default=None, hash=False)
    detail: Annotated[int, whole(2, 11)] = 11
    absent_distance: Literal[0, 10] = 10
    sees: Literal["thesis", "summary"] = "thesis"
    start: Literal["opening", "anywhere"] = "opening"

    _numbers: dict[str, Any] = field(init=False, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "_numbers", standard_rules() | dict(self.rules or {}))

    def _checked(self, name: str, value: Any, kind: Any) -> Any:
        if name == "rules":
            if not isinstance(value, Mapping | None):
                raise TypeError(f'rules must be a dict such as {{"speed": 2}}, not {value!r}.')
            return checked_rules(value) if value else None
        if name == "opponent":
            several = isinstance(value, list | tuple) and len(value) > 0
            for rival in value if several else [value]:
                check_player(rival)
            return tuple(value) if several else value
        return super()._checked(name, value, kind)

    @property
    def _rivals(self) -> tuple[Any, ...]:
        return self.opponent if isinstance(self.opponent, tuple) else (self.opponent,)

    @property
    def actions(self) -> tuple[str, ...]:
        """The actions' names. A table uses all but the last two, and votes as the scripts do."""
        return ACTIONS

    @property
    def substates(self) -> tuple[str, ...]:
        """The names of the sub-states, for the template."""
        if self.sees == "summary":
            return SUMMARY
        own, names = LEADERS[: self.leaders], ["castle value"]
        for offset in range(self.players):
            side = "own" if not offset else "enemy" if self.players == 2 else f"enemy {offset}"
            names += [f"{side} {unit} value" for unit in ("village", *own)]
            names += [f"{side} diplomacy"] if offset else []
        places = ("home", "castle", "enemy leader", "enemy village")
        names += [f"{leader} to {place}" for leader in own for place in places]
        return (*names, "money", "tax", "opponents left")

    def _spec(self) -> Spec:
        return Spec(
            name=NAME,
            n_states=COARSE_STATES,
            n_actions=NO_ACTION + 1,
            max_steps=self._numbers["max_rounds"] + 1,
            masked=True,
            scripts=SCRIPTS,
            columns=(("length", np.int64), ("seat", np.int64), ("ending", ENDINGS)),
            start=lambda script: new_realm(self, script),
        )

    def _seating(self) -> Seating:
        return Seating(
            name=f"{NAME} at detail {self.detail}",
            players=self.players,
            substates=self.substates,
            actions=ACTIONS,
            most_moves=2 * self.players * self._numbers["max_rounds"],
            start=lambda: new_realm(self),
        )


def check_player(rival: Any) -> None:
    if isinstance(rival, str):
        if rival not in ("random", *SCRIPTS):
            raise ValueError(unknown("opponent", rival, ["random", *SCRIPTS]))
    elif not (isinstance(rival, Policy) and rival._game == NAME):
        raise TypeError(
            f"opponent must be a script's name or a policy trained on {NAME}, not {rival!r}. "
            "To meet a template AI, pass it to evaluate, or to Match."
        )
