"""The lab's presets. One leaves the roster, the boss, the party and a user's own terms alone."""

import dataclasses
import functools
import tomllib
from typing import Any

from rlnotes._util.files import bundled
from rlnotes._util.validation import InputError, unknown
from rlnotes.envs.custom import customise
from rlnotes.learning.learners import Learner, QLearning
from rlnotes.rpg import Battle, recommended
from rlnotes.rpg.roster import Roster
from rlnotes.widgets.lab.battle.config import OVERRIDES, BattleConfig
from rlnotes.widgets.lab.files import entries_of, with_entries


def _plain(battle: Battle, learner: Learner) -> BattleConfig:
    return BattleConfig(customise(battle), learner)


@functools.cache
def presets() -> dict[str, dict[str, Any]]:
    """Those of presets.toml, and then the settings that we recommend."""
    known = tomllib.loads((bundled("data") / "rpg" / "presets.toml").read_text("utf-8-sig"))
    return known | {"What we recommend": entries_of(_plain(*recommended()))}


def with_preset(config: BattleConfig, name: str) -> BattleConfig:
    if name not in presets():
        raise InputError(unknown("preset", name, presets()))
    battle = config.battle
    made = preset_for(name, battle.setup.roster, battle.boss, tuple(battle.party))
    game = dataclasses.replace(config.game, game=made.battle)
    return dataclasses.replace(made, game=game, added=config.added)


def preset_of(config: BattleConfig) -> str:
    """The preset that these settings are, but for overrides of a user's roster, or ""."""
    battle, values = config.battle, config.values
    known = _values(battle.setup.roster, battle.boss, tuple(battle.party), bool(battle.roster))
    fitting = [name for name in known if known[name].items() <= values.items()]
    return max(fitting, key=lambda name: len(known[name]), default="")


def preset_for(name: str, roster: Roster, boss: str | None, party: tuple[str, ...]) -> BattleConfig:
    """A preset, for this fight."""
    parts, kept = presets()[name], {"roster": roster, "boss": boss, "party": party}
    battle, study = parts.get("battle", {}) | kept, Battle()
    if hp := battle.get("boss_hp"):  # which is for the study's boss
        battle["boss_hp"] = min(hp * roster.boss(boss).hp / study.setup.boss.hp, 1e9)
    return with_entries(_plain(study, QLearning()), parts | {"battle": battle})


@functools.lru_cache(maxsize=32)
def _values(
    roster: Roster, boss: str | None, party: tuple[str, ...], is_own: bool
) -> dict[str, dict[str, object]]:
    """For each preset, the values that it gives the controls in this fight."""

    def set_by(made: BattleConfig) -> dict[str, object]:
        free = OVERRIDES.keys() - made.overrides.keys() if is_own else ()
        return {name: value for name, value in made.values.items() if name not in free}

    return {name: set_by(preset_for(name, roster, boss, party)) for name in presets()}
