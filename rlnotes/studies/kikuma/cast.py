"""The study's Tables 1 to 3, which describe the fighters and their skills."""

import pandas as pd

from rlnotes.rpg.battle import Battle
from rlnotes.rpg.roster import ATTACK

_STATS = ["hp", "mp", "attack", "magic", "defence", "magic_defence"]


def described(battle: Battle, number: int) -> pd.DataFrame:
    fighters = battle.fighters.rename_axis("fighter").reset_index()
    if number < 3:
        return fighters[["fighter", *(_STATS if number == 1 else ["skills"])]]
    skills = battle.skills.drop(ATTACK.name, errors="ignore").reset_index()
    return skills[["skill", "effect", "power", "targets", "mp"]]
