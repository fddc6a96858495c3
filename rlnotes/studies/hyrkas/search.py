"""Looks for the setting that comes nearest the thesis's Table 4."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rlnotes._support.progress import Progress, spread
from rlnotes.studies.hyrkas.records import reported
from rlnotes.studies.hyrkas.repeats import GAMES, Account, repeat, sizes
from rlnotes.studies.hyrkas.study import Study

SEEDS = range(1000, 1003)  # none of those that the study reports on
DETAILS = (2, 3, 4, 6, 11)
# Sweeps grow with the square of the games, so only the smallest game can train for long.
TRAINING = {1: (128, 500, 2000), 2: (128, 500), 3: (128, 500)}
LONGER = [(1, 2, 4000), (1, 2, 8000), (2, 2, 2000)]
_TARGETS = [f"{n} after {mode}" for mode in ("training", "play") for n in ("states", "share tried")]


def search(study: Study) -> pd.DataFrame:
    """A row for each setting, nearest first. Distance is the mean of |log(ours / reported)|."""
    settings = [
        (leaders, detail, training, play)
        for leaders, detail in itertools.product(TRAINING, DETAILS)
        for training in TRAINING[leaders]
        for play in ([64, GAMES] if training == 128 else [GAMES])
    ]
    settings += [(*setting, GAMES) for setting in LONGER]
    return ranked(study, settings)


def ranked(study: Study, settings: Sequence[tuple[int, ...]]) -> pd.DataFrame:
    """The rows of `search` for these settings: leaders, detail, training games and games played."""

    def work(setting: tuple[int, ...], bar: Progress) -> "pd.Series[float]":
        leaders, detail, training, play = setting
        account = Account(study.game.replace(leaders=leaders, detail=detail), training, play)
        return pd.DataFrame(sizes(repeat(account, study.options, seed)) for seed in SEEDS).mean()

    with Progress(len(settings), "settings", study._progress) as bar:
        found = pd.DataFrame(spread(work, settings, bar, each=1))
    found = found[["turns a game", *_TARGETS]]
    ratios = found[_TARGETS] / reported(4).set_index("row").value[_TARGETS]
    found["distance"] = ratios.map(np.log).abs().mean(axis=1)
    named = pd.DataFrame(settings, columns=["leaders", "detail", "training", "play"])
    return named.join(found).sort_values("distance", ignore_index=True)
