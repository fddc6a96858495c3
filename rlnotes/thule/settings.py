"""A game's settings."""

import functools
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

from rlnotes._util.files import bundled
from rlnotes._util.validation import Flag, InputError, Settings, Share, check, unknown, whole
from rlnotes.learning.policy import Policy, learned_by
from rlnotes.thule.rules.basics import Ending, Order
from rlnotes.thule.rules.rows import FREE_HEXES, NO_ACTION, ORDERS
from rlnotes.thule.rules.scripts import Script
from rlnotes.thule.rules.senses import COARSE_STATES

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
_POSITIVE = "speed captain_level hunter_level warrior_level castle_strength invasion_rounds "
_POSITIVE += "minion_price experience_a_level max_rounds"
_COUNTS = "run_speed threat_range search_range volley castle_decay start_villagers start_minions "
_COUNTS += "births forage_coins forage_experience warrior_experience trade_coins"
_LIMITS: dict[str, Any] = {
    **dict.fromkeys(_POSITIVE.split(), Annotated[int, whole(1, 1000)]),
    **dict.fromkeys(_COUNTS.split(), Annotated[int, whole(0, 1000)]),
    **dict.fromkeys(["start_tax", "tax_step"], Annotated[int, whole(0, 10)]),
    **dict.fromkeys(["death_chance", "minion_chance"], Share),
    "forests": Annotated[int, whole(0, FREE_HEXES - 1)],
    "start_diplomacy": Annotated[int, whole(1, 5)],
    "friendly_from": Annotated[int, whole(1, 6)],
}


@dataclass(frozen=True, kw_only=True, repr=False)
class ThuleSettings(Settings):
    """The settings alone, checked. `KingOfThule` describes them."""

    players: Annotated[int, whole(2, 6)] = 2
    opponent: Any = "random"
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

    _standard: dict[str, Any] = field(init=False, hash=False)  # rules.toml, as it was read

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "_standard", standard_rules())

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed."""
        changed = super().replace(**changes)
        object.__setattr__(changed, "_standard", self._standard)
        return changed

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


def numbers_of(game: ThuleSettings) -> dict[str, Any]:
    """Every number of the rules. They are checked again, since a dict can be changed."""
    return game._standard | checked_rules(game.rules or {})


def check_player(rival: Any) -> None:
    if isinstance(rival, str):
        if rival not in ("random", *SCRIPTS):
            raise InputError(unknown("opponent", rival, ["random", *SCRIPTS]))
    elif not (isinstance(rival, Policy) and _is_of_thule(rival)):
        raise TypeError(
            f"opponent must be a script's name or a policy trained on {NAME}, not {rival!r}. "
            "To meet a template AI, pass it to evaluate, or to Match."
        )


def _is_of_thule(policy: Policy) -> bool:
    learned = learned_by(policy)
    return (learned.game, learned.q.shape) == (NAME, (COARSE_STATES, NO_ACTION + 1))


def checked_rules(rules: Mapping[str, Any]) -> dict[str, Any]:
    for name in rules:
        if name not in _LIMITS:
            raise InputError(unknown("rule", name, _LIMITS))
    return {name: check(name, value, _LIMITS[name]) for name, value in rules.items()}


@functools.lru_cache(maxsize=1)
def _parse(text: str) -> dict[str, Any]:
    rules = checked_rules(tomllib.loads(text))
    if missing := _LIMITS.keys() - rules.keys():
        raise InputError(f"rules.toml has no {min(missing)}. Add it.")
    return rules


def standard_rules() -> dict[str, Any]:
    return _parse((bundled("data") / "thule" / "rules.toml").read_text("utf-8-sig"))
