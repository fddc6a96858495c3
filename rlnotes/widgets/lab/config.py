"""Everything that the lab can set, as a file and as Python."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from rlnotes._util.validation import (
    Amount,
    InputError,
    Settings,
    Share,
    check,
    unknown,
    whole,
)
from rlnotes._util.versions import read_document
from rlnotes.envs import spec_of
from rlnotes.envs.wrappers import CustomWrapper
from rlnotes.learning.game import Spec, Step
from rlnotes.learning.learners import (
    Decay,
    DoubleQLearning,
    ExpectedSarsa,
    Learner,
    PerVisit,
    QLearning,
    Sarsa,
)
from rlnotes.learning.training import MAX_BYTES, bytes_for
from rlnotes.rpg import Battle

FORMAT, FORMAT_VERSION = "rlnotes reward lab", 3
SEEDS, TEST_BATTLES = 20, 200
MAX_BATTLES = 20_000
RULES: dict[str, type[Learner]] = {
    rule.__name__: rule for rule in (QLearning, Sarsa, ExpectedSarsa, DoubleQLearning)
}
_KINDS: dict[str, type] = {"Decay": Decay, "PerVisit": PerVisit}


@dataclass(frozen=True)
class OwnReward:
    """A user's function of a `Step`. Its result times `weight` is added to the reward."""

    function: Callable[[Step], float]
    weight: float = 1.0

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(f"reward must be a function of a step, not {self.function!r}.")
        object.__setattr__(self, "weight", check(self.name, self.weight, Amount))

    @property
    def name(self) -> str:
        name = getattr(self.function, "__name__", "")
        return name if name.isidentifier() else "own"


@dataclass(frozen=True)
class Config:
    """All the settings of one try."""

    battle: Battle
    learner: Learner
    episodes: int = 1000
    test_epsilon: float = 0.0
    own_reward: OwnReward | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.battle, Battle) and isinstance(self.learner, Learner)):
            raise TypeError("The lab takes a Battle(...) and a learner such as QLearning(...).")
        alpha, epsilon = self.learner.alpha, self.learner.epsilon
        if not (isinstance(alpha, float | PerVisit) and isinstance(epsilon, float | Decay)):
            raise InputError(
                "In the lab, alpha is a number or PerVisit, and epsilon is a number or Decay."
            )
        kinds = {"episodes": Annotated[int, whole(1, MAX_BATTLES)], "test_epsilon": Share}
        for name, kind in kinds.items():
            object.__setattr__(self, name, check(name, getattr(self, name), kind))
        if (size := bytes_for(self.spec(), self.episodes, SEEDS)) > MAX_BYTES:
            raise InputError(
                f"The tables of {SEEDS} agents would take {size / 1e9:,.0f} GB, and the limit is "
                f"{MAX_BYTES / 1e9:.0f} GB. Let the agent see less, or choose hero by hero."
            )

    def spec(self) -> Spec:
        """The game to train on. The weight of a user's reward is data, so it never recompiles."""
        spec, own = spec_of(self.battle), self.own_reward
        if own and own.weight:
            return CustomWrapper(base=spec, reward=own.function, weight=own.weight).spec()
        return spec

    def as_json(self) -> bytes:
        def plain(value: object) -> object:
            if not isinstance(value, Settings):
                return value
            kind = type(value).__name__
            names = [field.name for field in dataclasses.fields(value) if field.init]
            fields = {name: plain(getattr(value, name)) for name in names}
            return {"kind": kind} | fields if kind in RULES | _KINDS else fields

        parts = {name: plain(value) for name, value in vars(self).items() if name != "own_reward"}
        document = {"format": FORMAT, "format_version": 2} | parts  # which older releases open too
        if (own := self.own_reward) and own.weight:
            document["format_version"] = FORMAT_VERSION
            document["own_reward"] = {"name": own.name, "weight": own.weight}
        return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()

    @classmethod
    def from_parts(cls, parts: dict[str, Any], own: OwnReward | None = None) -> Self:
        """Settings from a file's entries. A file holds no code, so a
        user's reward must be at hand already, as `own`."""

        def built(value: object, kinds: Mapping[str, type]) -> object:
            if not isinstance(value, dict):
                return value
            fields = dict(value)
            kind = str(fields.pop("kind", next(iter(kinds))))
            if kind not in kinds:
                raise InputError(unknown("kind", kind, kinds))
            return kinds[kind](**{name: built(v, _KINDS) for name, v in fields.items()})

        for name in parts:
            if name not in cls.__dataclass_fields__:
                raise InputError(unknown("entry", name, cls.__dataclass_fields__))
        battle = parts.get("battle", {})
        if isinstance(battle, dict):
            settings: Any = {"without_mp": "lose_turn"} | battle  # as in the study
            battle = Battle(**settings)
            if battle.spread == battle.setup.roster.settings.spread:  # format 1 always gives it
                battle = battle.replace(spread=None)
        made: dict[str, Any] = {"battle": battle, "learner": built(parts.get("learner", {}), RULES)}
        saved = parts.get("own_reward", {"name": own and own.name, "weight": 0})
        if not isinstance(saved, dict) or saved.keys() != {"name", "weight"}:
            raise InputError("own_reward must hold a name and a weight.")
        if saved["name"] != (own and own.name):
            raise InputError(
                f"these settings use the reward function {saved['name']}. Define it, and open the "
                f"lab with reward_lab(reward={saved['name']})."
            )
        made["own_reward"] = own and OwnReward(own.function, saved["weight"])
        return cls(**parts | made)

    @classmethod
    def read(cls, path: Path, own: OwnReward | None = None) -> Self:
        formats = {FORMAT: FORMAT_VERSION}
        _, document, _ = read_document(path, formats, "settings saved by the reward lab")
        try:
            return cls.from_parts(document, own)
        except (ValueError, TypeError) as error:
            raise InputError(f"In {path.name}: {error}") from None

    def as_python(self) -> str:
        """A program that gives the lab's numbers."""
        used = f"{self.battle!r} {self.learner!r}"
        ours = [name for name in sorted(RULES | _KINDS) if f" {name}(" in used.replace("=", " ")]
        exploring = f", epsilon={self.test_epsilon!r}" if self.test_epsilon else ""
        own, paying = self.own_reward, ""
        if own and own.weight:
            ours.append("customise")
            total = f"step.reward + {own.weight!r} * {own.name}(step)"
            paying = f"battle = customise(battle, reward=lambda step: {total})\n"
        return (
            f"from rlnotes import {', '.join(ours)}, evaluate_many, train_many\n"
            f"from rlnotes.rpg import Battle{', Rewards' if 'Rewards(' in used else ''}\n\n"
            f"battle = {self.battle!r}\n{paying}"
            f"learner = {self.learner!r}\n"
            f"runs = train_many(battle, learner, episodes={self.episodes}, seeds=range({SEEDS}))\n"
            f"results = evaluate_many(battle, runs, episodes={TEST_BATTLES}{exploring})\n"
            f"print(results.mean())\n"
        )
