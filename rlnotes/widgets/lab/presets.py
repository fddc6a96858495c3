"""The lab's presets. One leaves the roster, the boss, the party and a user's own reward alone."""

import dataclasses
import functools
import json
import tomllib
from typing import Any

from rlnotes._util.files import bundled
from rlnotes._util.validation import InputError, unknown
from rlnotes.rpg import Battle, recommended
from rlnotes.rpg.roster import Roster
from rlnotes.studies.kikuma.readings import arguments_for, preset_readings
from rlnotes.widgets.lab.changes import OVERRIDES, overrides_of, values_of
from rlnotes.widgets.lab.config import Config


@functools.cache
def presets() -> dict[str, dict[str, Any]]:
    """Those of presets.toml, then the two that the package works out."""
    known = tomllib.loads((bundled("data") / "rpg" / "presets.toml").read_text("utf-8-sig"))
    fitted = arguments_for(preset_readings("fitted"))
    exploring = fitted.get("test_epsilon", 0.0)
    for name, config in {
        "What we recommend": Config(*recommended()),
        "The closest reading (fitted)": Config(
            fitted["battle"], fitted["learner"], 1000, exploring
        ),
    }.items():
        known[name] = {k: v for k, v in json.loads(config.as_json()).items() if "format" not in k}
    return known


def with_preset(config: Config, name: str) -> Config:
    if name not in presets():
        raise InputError(unknown("preset", name, presets()))
    battle = config.battle
    made = _made(name, battle.setup.roster, battle.boss, tuple(battle.party))
    return dataclasses.replace(made, own_reward=config.own_reward)


def preset_of(config: Config) -> str:
    """The preset that these settings are, but for overrides of a user's roster, or ""."""
    battle, values = config.battle, values_of(config)
    known = _values(battle.setup.roster, battle.boss, tuple(battle.party), bool(battle.roster))
    fitting = [name for name in known if known[name].items() <= values.items()]
    return max(fitting, key=lambda name: len(known[name]), default="")


def _made(name: str, roster: Roster, boss: str | None, party: tuple[str, ...]) -> Config:
    """A preset, for this fight."""
    parts, kept = presets()[name], {"roster": roster, "boss": boss, "party": party}
    battle = parts.get("battle", {}) | kept
    if hp := battle.get("boss_hp"):  # which is for the study's boss
        ours = roster.boss(boss).hp
        battle["boss_hp"] = min(hp * ours / Battle().setup.boss.hp, 1e9)
    return Config.from_parts(parts | {"battle": battle})


@functools.lru_cache(maxsize=32)
def _values(
    roster: Roster, boss: str | None, party: tuple[str, ...], is_own: bool
) -> dict[str, dict[str, object]]:
    """For each preset, the values that it gives the controls in this fight."""

    def set_by(made: Config) -> dict[str, object]:
        free = OVERRIDES.keys() - overrides_of(made.battle).keys() if is_own else ()
        return {name: value for name, value in values_of(made).items() if name not in free}

    return {name: set_by(_made(name, roster, boss, party)) for name in presets()}
