"""The lab's settings as a JSON file, and as a Python program."""

import dataclasses
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from rlnotes._util.validation import InputError, Settings, unknown
from rlnotes._util.versions import read_document
from rlnotes.learning.learners import Decay, Learner, PerVisit
from rlnotes.widgets.lab.config import SEEDS, TEST_EPISODES, Config, numbers_in
from rlnotes.widgets.lab.learner_settings import RULES, rule_of

C = TypeVar("C", bound=Config)
FORMAT, FORMAT_VERSION = "rlnotes reward lab", 4
_SCHEDULES: dict[str, type] = {"Decay": Decay, "PerVisit": PerVisit}
_COMMON = "learner", "episodes", "test_epsilon"


def entries_of(config: Config) -> dict[str, object]:
    def plain(value: object) -> object:
        if not isinstance(value, Settings):
            return value
        kind = rule_of(value) if isinstance(value, Learner) else type(value).__name__
        names = [field.name for field in dataclasses.fields(value) if field.init]
        fields = {name: plain(getattr(value, name)) for name in names}
        return {"kind": kind} | fields if kind in RULES | _SCHEDULES else fields

    parts = config.game_entries() | {name: getattr(config, name) for name in _COMMON}
    return {name: plain(value) for name, value in parts.items()}


def as_json(config: Config) -> bytes:
    document = {"format": FORMAT, "format_version": FORMAT_VERSION} | entries_of(config)
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()


def with_entries(config: C, given: Mapping[str, Any]) -> C:
    """The settings of a file, for the lab's own game. A file holds no code, so each term that it
    gives a weight must be at hand already. Any other term of the user's gets 0."""
    entries = dict(given)
    game, weights = config.game_from(entries), numbers_in(entries, "weights")
    if (own := entries.pop("own_reward", None)) is not None:  # format 3
        if not isinstance(own, dict) or own.keys() != {"name", "weight"}:
            raise InputError("own_reward must hold a name and a weight.")
        names = {getattr(f, "__name__", ""): term for term, f in (game.terms or {}).items()}
        weights[names.get(str(own["name"]), str(own["name"]))] = own["weight"]
    for name in entries:
        if name not in (*_COMMON, "weights"):
            raise InputError(unknown("entry", name, [*config.game_entries(), *_COMMON]))
    for term in (term for term in weights if term not in game.weights and weights[term]):
        raise InputError(
            f"these settings use the term {term!r}, which this lab lacks. Give its function to "
            f"customise, or open the lab with reward_lab(reward={term})."
        )
    weights = {term: weight for term, weight in weights.items() if term in game.weights}
    return type(config)(
        game.with_rewards(dict.fromkeys(game.terms or (), 0.0) | weights),
        _built(entries.get("learner", {}), RULES),
        **{name: entries[name] for name in _COMMON[1:] if name in entries},
        added=config.added,
    )


def _built(value: object, kinds: Mapping[str, type]) -> Any:
    if not isinstance(value, dict):
        return value
    fields = dict(value)
    kind = str(fields.pop("kind", next(iter(kinds))))
    if kind not in kinds:
        raise InputError(unknown("kind", kind, kinds))
    return kinds[kind](**{name: _built(v, _SCHEDULES) for name, v in fields.items()})


def read(path: Path, config: C) -> C:
    _, entries, _ = read_document(
        path, {FORMAT: FORMAT_VERSION}, "settings saved by the reward lab"
    )
    try:
        return with_entries(config, entries)
    except (ValueError, TypeError) as error:
        raise InputError(f"In {path.name}: {error}") from None


def as_python(config: Config) -> str:
    """A program that gives the lab's numbers."""
    game, making = config.game_as_python()
    options = f", epsilon={config.test_epsilon!r}" if config.test_epsilon else ""
    options += "" if config.measure.is_win else ", details=True"
    body = "\n".join(
        [
            *making,
            f"learner = {config.learner!r}",
            f"runs = train_many({game}, learner, episodes={config.episodes}, seeds=range({SEEDS}))",
            f"results = evaluate_many({game}, runs, episodes={TEST_EPISODES}{options})",
            "print(results.mean())",
        ]
    )
    called = set(re.findall(r"(\w+)\(", body))
    modules = {
        "dataclasses": ["replace"],
        "rlnotes": [
            *sorted([*RULES, *_SCHEDULES, "MonteCarlo"]),
            "customise",
            "evaluate_many",
            "train_many",
        ],
        "rlnotes.rpg": ["Battle", "Rewards"],
    }
    used = {module: [name for name in names if name in called] for module, names in modules.items()}
    imports = [
        f"from {module} import {', '.join(names)}" for module, names in used.items() if names
    ]
    return "\n".join([*imports, "", body, ""])
