"""King of Thule's settings, and how they are laid out for the rules to work on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

import numpy as np

from rlnotes._util.rows import Rows, rows
from rlnotes._util.validation import Flag, Settings, whole
from rlnotes.envs.base import BaseGame
from rlnotes.learning.game import Spec
from rlnotes.learning.policy import Policy
from rlnotes.template.multiplayer import MultiplayerGame
from rlnotes.thule.board import CORNERS, board
from rlnotes.thule.observation import compiled_observation, observation
from rlnotes.thule.rules.basics import NONE, SURRENDER
from rlnotes.thule.rules.core import ThuleCore, core_of
from rlnotes.thule.rules.observations import N_SUMMARY_STATES
from rlnotes.thule.rules.scripts import Script
from rlnotes.thule.rules.state import NO_ACTION, World
from rlnotes.thule.settings import (
    ACTIONS,
    ENDINGS,
    LEADERS,
    NAME,
    SCRIPTS,
    SUMMARY_NAMES,
    check_player,
    checked_rules,
    standard_rules,
)

Opponent = str | Policy  # "random", a script's name, or a policy that `train` made
_NO_LIMIT = 2**40


@dataclass(frozen=True, kw_only=True, repr=False)
class KingOfThule(Settings, BaseGame, MultiplayerGame):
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
    votes: "chosen" by each player, or drawn "by_lot", so that nobody has a vote to learn.
    attack_margin: if given, a leader can be sent against the castle or a village only when it is
        at most this much weaker.
    return_at_home: whether "return to village" is possible for a leader who is there already.

    `reset`, `legal_actions` and `step` play one seat move by move, and `Match` does so in words.
    """

    players: Annotated[int, whole(2, 6)] = 2
    opponent: Opponent | Sequence[Opponent] = "random"
    leaders: Annotated[int, whole(1, 3)] = 3
    reflexes: Flag = True
    rules: Mapping[str, float] | None = field(default=None, hash=False)
    detail: Annotated[int, whole(2, 11)] = 11
    absent_distance: Literal[0, 10] = 10
    sees: Literal["thesis", "summary"] = "thesis"
    start: Literal["opening", "anywhere"] = "opening"
    votes: Literal["chosen", "by_lot"] = "chosen"
    attack_margin: Annotated[int, whole(0, 1000)] | None = None
    return_at_home: Flag = True

    _standard: dict[str, float] = field(init=False, hash=False)  # rules.toml, as it was read

    n_states, n_actions = N_SUMMARY_STATES, NO_ACTION + 1

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "_standard", standard_rules())

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed."""
        changed = super().replace(**changes)
        object.__setattr__(changed, "_standard", self._standard)
        return changed

    def _checked(self, name: str, value: object, kind: object) -> object:
        if name == "rules":
            if not isinstance(value, Mapping | None):
                raise TypeError(f'rules must be a dict such as {{"speed": 2}}, not {value!r}.')
            return checked_rules(value) if value else None
        if name == "opponent":
            if isinstance(value, list | tuple) and len(value) > 0:
                for rival in value:
                    check_player(rival)
                return tuple(value)
            check_player(value)
            return value
        return super()._checked(name, value, kind)

    @property
    def _rivals(self) -> tuple[Opponent, ...]:
        return (self.opponent,) if isinstance(self.opponent, Opponent) else tuple(self.opponent)

    @property
    def actions(self) -> tuple[str, ...]:
        """The actions' names. A table uses all but the last two, and votes as the scripts do."""
        return ACTIONS

    @property
    def substates(self) -> tuple[str, ...]:
        """The names of the sub-states, for the template."""
        if self.sees == "summary":
            return SUMMARY_NAMES
        own, names = LEADERS[: self.leaders], ["castle value"]
        for offset in range(self.players):
            if offset == 0:
                side = "own"
            elif self.players == 2:
                side = "enemy"
            else:
                side = f"enemy {offset}"
            names += [f"{side} {unit} value" for unit in ("village", *own)]
            if offset > 0:
                names.append(f"{side} diplomacy")
        places = ("home", "castle", "enemy leader", "enemy village")
        names += [f"{leader} to {place}" for leader in own for place in places]
        return (*names, "money", "tax", "opponents left")

    @property
    def rule_numbers(self) -> dict[str, float]:
        """Every number of the rules: those of rules.toml, with the changes in `rules`."""
        return self._standard | checked_rules(self.rules or {})  # a dict may have been changed

    @property
    def max_steps(self) -> int:
        return int(self.rule_numbers["max_rounds"]) + 1

    def _spec(self) -> Spec:
        return Spec(
            name=NAME,
            n_states=self.n_states,
            n_actions=self.n_actions,
            max_steps=self.max_steps,
            masked=True,
            compiled=True,
            scripts=SCRIPTS,
            columns=(("length", np.int64), ("seat", np.int64), ("ending", ENDINGS)),
            start=self.new_core,
            observe=observation,
            compiled_observe=compiled_observation,
        )

    @property
    def full_name(self) -> str:
        return f"{NAME} at detail {self.detail}"

    @property
    def substate_names(self) -> tuple[str, ...]:
        return self.substates

    @property
    def action_names(self) -> tuple[str, ...]:
        return ACTIONS

    @property
    def max_moves(self) -> int:
        return 2 * self.players * int(self.rule_numbers["max_rounds"])  # a vote and a command

    def new_core(self, script: str | None = None) -> ThuleCore:
        """The game's arrays, ready for play. `script` votes for the learner's seat."""
        tables = [rival.q for rival in self._rivals if not isinstance(rival, str)]
        rivals = [Script[rival.upper()].value for rival in self._rivals if isinstance(rival, str)]
        rivals += range(Script.TABLE, Script.TABLE + len(tables))
        return core_of(
            world=self._new_world(script),
            rivals=np.array(rivals, np.int64),
            tables=np.array(tables, np.float64).reshape(-1, N_SUMMARY_STATES, NO_ACTION + 1),
            action_mask=np.zeros(SURRENDER, np.bool_),
            episode_stats=np.zeros(3),
            n_substates=len(self.substates),
        )

    def _new_world(self, script: str | None) -> Rows[World]:
        geometry, worlds = board(), rows(World)
        world = worlds[0]
        world.n_players, world.n_layouts = self.players, len(geometry.lakes)
        world.neighbours, world.distances = geometry.neighbours, geometry.distances
        world.by_distance = geometry.by_distance
        world.lakes[: world.n_layouts] = geometry.lakes
        world.paths[: world.n_layouts] = geometry.paths
        for name, value in self.rule_numbers.items():
            world.rules[name] = value

        now = world.now
        now.seat, now.own_script = NONE, Script[(script or "table").upper()]
        for name in ("leaders", "detail", "absent_distance", "reflexes", "return_at_home"):
            now[name] = getattr(self, name)
        now.summary, now.anywhere = self.sees == "summary", self.start == "anywhere"
        now.votes_by_lot = self.votes == "by_lot"
        now.attack_margin = _NO_LIMIT if self.attack_margin is None else self.attack_margin

        hexes = world.hexes
        hexes["slot"], hexes["village"], hexes["land"] = geometry.slots, NONE, NONE
        for number, place in enumerate(geometry.corners[CORNERS[self.players]]):
            world.villages[number].place, hexes[place].village = place, number
            hexes["land"][geometry.distances[place] <= 1] = number
        return worlds
