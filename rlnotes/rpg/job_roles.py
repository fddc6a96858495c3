"""Measures of whether each hero plays its job's role. They do not depend on the rewards."""

import pandas as pd

from rlnotes._util.validation import InputError
from rlnotes.rpg.battle import Battle, check_battle


def roles(battle: Battle, battles: pd.DataFrame) -> pd.DataFrame:
    """Heals that were needed (someone was at half HP or less) and wasted, deaths, and for each hero
    the share of its turns spent on skills that no other job has.

    battles: from `evaluate` or `evaluate_many` with `details=True`. It gives a row for each row.
    """
    own = _own_shares(battle, battles).add_suffix("'s own skills")
    return pd.concat([battles[["needed_heals", "wasted_heals", "deaths"]], own], axis=1)


def uniqueness(battle: Battle, battles: pd.DataFrame) -> "pd.Series[float]":
    """Job uniqueness: the share of a hero's turns spent on skills that no other job has,
    averaged over the heroes. A skill chosen without the MP does not count as used.

    It cannot tell a useful skill from a wasted one. `roles` can, and takes the same arguments.
    """
    return _own_shares(battle, battles).mean(axis=1).rename("uniqueness")


def _own_shares(battle: Battle, battles: pd.DataFrame) -> pd.DataFrame:
    setup, shares = check_battle(battle).setup, {}
    for who, (job, hero) in enumerate(zip(battle.party, setup.names, strict=False)):
        others = {s for name, f in setup.roster.jobs.items() if name != job for s in f.skills}
        columns = {f"{hero}: {skill.name}": skill for skill in setup.moves_of(who)}
        if not set(columns) <= set(battles.columns):
            raise InputError("This needs the same party's battles, evaluated with details=True.")
        turns = battles[list(columns)].sum(axis=1)
        if battle.without_mp == "lose_turn":
            turns = turns + battles[f"{hero}: no MP"]
        own = [name for name, skill in list(columns.items())[1:] if skill not in others]
        shares[hero] = battles[own].sum(axis=1) / turns.where(turns > 0, 1)
    return pd.DataFrame(shares)
