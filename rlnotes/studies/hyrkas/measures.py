"""The measures that data/thule/claims.toml names."""

import pandas as pd

from rlnotes import stats
from rlnotes._util.validation import InputError, unknown
from rlnotes.studies.hyrkas.records import reported
from rlnotes.studies.hyrkas.repeats import COMMANDS, GAMES
from rlnotes.studies.verdicts import Claim


def mean_of(values: "pd.Series[float]") -> stats.Estimate:
    """The mean of a named column over the repeats. Its interval stays where the quantity can be."""
    name = str(values.name)
    within: stats.Range = stats.SHARE
    if name.startswith("5:") or name in ("recruits_more", "idles_less", "reflex_cost"):
        within = stats.SIGNED
    elif name.startswith("games"):
        within = 0, max(GAMES, values.max())
    elif name.startswith(("turns", "states", "XML", "coverage_ratio")):
        within = 0, float("inf")
    return stats.mean(values.dropna(), within=within)


def with_measures(repeats: pd.DataFrame) -> pd.DataFrame:
    """The repeats, with a column for each derived measure that a claim names."""
    training, play = (
        repeats[[f"{mode}:{name}" for name in COMMANDS]].set_axis(COMMANDS, axis=1)
        for mode in ("training", "play")
    )
    ranked = [f"5:{name}" for name in reported(5).row]
    strengths = repeats.filter(like="5:").abs()
    states = reported(4).set_index("row").value["states after play"]
    return repeats.assign(
        none_aborted=repeats["games aborted"] == 0,
        states_ratio=repeats["states after play"] / states,
        coverage_ratio=repeats["share tried after play"] / repeats["share tried after training"],
        same_ranks=[list(row.nlargest(5).index) == ranked for _, row in strengths.iterrows()],
        same_favourites=[
            set(row.nlargest(2).index) == {"forage", "search map"} for _, row in play.iterrows()
        ],
        shares_apart=(training - play).abs().sum(axis=1) / 2,
        recruits_more=play["get more units"] - training["get more units"],
        idles_less=training["no action"] - play["no action"],
        rare_actions=play["heal"] + play["run away"],
        reflex_cost=repeats["beats random without reflexes"] - repeats["beats random"],
    )


def measure(columns: pd.DataFrame, claim: Claim) -> stats.Estimate:
    """A claim's measure over the repeats: a share if it is a flag, and otherwise a mean."""
    if claim["measure"] not in columns:
        raise InputError(f"In claims.toml: {unknown('measure', claim['measure'], columns.columns)}")
    values = columns[str(claim["measure"])]
    return stats.share(values) if values.dtype == bool else mean_of(values)
