"""Everything that the lab can set, as a file and as Python."""

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from rlnotes._support.checks import Settings, Share, check, unknown, whole
from rlnotes._support.files import bundled
from rlnotes._support.versions import read_document
from rlnotes.learning.learners import DoubleQLearning, ExpectedSarsa, Learner, QLearning, Sarsa
from rlnotes.learning.schedules import Decay, PerVisit
from rlnotes.rpg import Battle, recommended
from rlnotes.studies.kikuma.readings import arguments_for, preset_readings

FORMAT, FORMAT_VERSION = "rlnotes reward lab", 2
SEEDS, TEST_BATTLES = 20, 200
MAX_BATTLES = 20_000
RULES: dict[str, type[Learner]] = {
    rule.__name__: rule for rule in (QLearning, Sarsa, ExpectedSarsa, DoubleQLearning)
}
_KINDS: dict[str, type] = {"Decay": Decay, "PerVisit": PerVisit}


@dataclass(frozen=True)
class Recipe:
    battle: Battle
    learner: Learner
    episodes: int = 1000
    test_epsilon: float = 0.0

    def __post_init__(self) -> None:
        if not (isinstance(self.battle, Battle) and isinstance(self.learner, Learner)):
            raise TypeError("The lab takes a Battle(...) and a learner such as QLearning(...).")
        alpha, epsilon = self.learner.alpha, self.learner.epsilon
        if not (isinstance(alpha, float | PerVisit) and isinstance(epsilon, float | Decay)):
            raise ValueError(
                "In the lab, alpha is a number or PerVisit, and epsilon is a number or Decay."
            )
        check("episodes", self.episodes, Annotated[int, whole(1, MAX_BATTLES)])
        check("test_epsilon", self.test_epsilon, Share)

    def as_json(self) -> bytes:
        def plain(value: Any) -> Any:
            if not isinstance(value, Settings):
                return value
            kind = type(value).__name__
            fields = {name: plain(getattr(value, name)) for name in vars(value) if name[0] != "_"}
            return {"kind": kind} | fields if kind in RULES | _KINDS else fields

        parts = {name: plain(value) for name, value in vars(self).items()}
        document = {"format": FORMAT, "format_version": FORMAT_VERSION} | parts
        return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()

    @classmethod
    def from_parts(cls, parts: dict[str, Any]) -> Self:
        def built(value: Any, kinds: dict[str, Any]) -> Any:
            if not isinstance(value, dict):
                return value
            fields = dict(value)
            kind = str(fields.pop("kind", next(iter(kinds))))
            if kind not in kinds:
                raise ValueError(unknown("kind", kind, kinds))
            return kinds[kind](**{name: built(v, _KINDS) for name, v in fields.items()})

        for name in parts:
            if name not in cls.__dataclass_fields__:
                raise ValueError(unknown("entry", name, cls.__dataclass_fields__))
        battle = parts.get("battle", {})
        made: dict[str, Any] = {
            "battle": Battle(**battle) if isinstance(battle, dict) else battle,
            "learner": built(parts.get("learner", {}), RULES),
        }
        return cls(**parts | made)

    @classmethod
    def read(cls, path: Path) -> Self:
        formats = {FORMAT: FORMAT_VERSION}
        _, document, _ = read_document(path, formats, "settings saved by the reward lab")
        try:
            return cls.from_parts(document)
        except (ValueError, TypeError) as error:
            raise ValueError(f"In {path.name}: {error}") from None

    def as_python(self) -> str:
        """A program that gives the lab's numbers."""
        used = f"{self.battle!r} {self.learner!r}"
        ours = [name for name in sorted(RULES | _KINDS) if f" {name}(" in used.replace("=", " ")]
        exploring = f", epsilon={self.test_epsilon!r}" if self.test_epsilon else ""
        return (
            f"from rlnotes import {', '.join(ours)}, evaluate_many, train_many\n"
            f"from rlnotes.rpg import Battle{', Rewards' if 'Rewards(' in used else ''}\n\n"
            f"battle = {self.battle!r}\n"
            f"learner = {self.learner!r}\n"
            f"runs = train_many(battle, learner, episodes={self.episodes}, seeds=range({SEEDS}))\n"
            f"results = evaluate_many(battle, runs, episodes={TEST_BATTLES}{exploring})\n"
            f"print(results.mean())\n"
        )


def presets() -> dict[str, dict[str, Any]]:
    """Those of presets.toml, then the two that the package works out."""
    known = tomllib.loads((bundled("data") / "rpg" / "presets.toml").read_text("utf-8-sig"))
    fitted = arguments_for(preset_readings("fitted"))
    exploring = fitted.get("test_epsilon", 0.0)
    for name, recipe in {
        "What we recommend": Recipe(*recommended()),
        "The closest reading (fitted)": Recipe(
            fitted["battle"], fitted["learner"], 1000, exploring
        ),
    }.items():
        known[name] = {k: v for k, v in json.loads(recipe.as_json()).items() if "format" not in k}
        for kept in ("roster", "boss", "party"):
            del known[name]["battle"][kept]
    return known
