"""One repeat of the thesis's experiment, reduced to the numbers that its tables hold."""

import re
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from rlnotes.learning.training import evaluate
from rlnotes.studies.hyrkas.records import reported
from rlnotes.template import AI, Period
from rlnotes.thule.game import KingOfThule
from rlnotes.thule.rules.state import N_ORDERS
from rlnotes.thule.settings import LEADERS, ORDER_NAMES

GAMES, TEST_GAMES = 192, 200
COMMANDS = sorted([*ORDER_NAMES[:N_ORDERS], "no action"])


class Reading(NamedTuple):
    """A game, and how many of the thesis's games are training and how many are play."""

    game: KingOfThule
    training: int
    play: int
    persist: bool | None = None  # if it overrules the AI's option

    def new_ai(self, options: dict[str, object]) -> AI:
        if self.persist is not None:
            options = options | {"persist": self.persist}
        return AI(self.game, **options)


class Repeat(NamedTuple):
    """An AI, with the training and the play that one seed gave it."""

    ai: AI
    training: Period
    play: Period

    @property
    def counted(self) -> list[Period]:
        """The periods that stand for the thesis's 192 games."""
        return [self.play] if len(self.play.games) == GAMES else [self.training, self.play]


def repeat(reading: Reading, options: dict[str, object], seed: int) -> Repeat:
    ai = reading.new_ai(options)
    training = ai.train(reading.training, seed=seed, progress=False)
    return Repeat(ai, training, ai.play(reading.play, seed=seed, progress=False))


def sizes(result: Repeat, turns_a_round: int = 1) -> dict[str, float]:
    """Table 4."""
    games = pd.concat([period.games for period in result.counted])
    numbers = {
        "games finished": (~games.aborted).sum(),
        "games aborted": games.aborted.sum(),
        "turns a game": games.length[~games.aborted].mean() * turns_a_round,
    }
    for name, period in (("training", result.training), ("play", result.play)):
        last = period.games.iloc[-1]
        numbers[f"states after {name}"] = last.states
        numbers[f"share tried after {name}"] = last.tried / last.possible
    moves = result.play.moves
    unseen = 1 - moves.known[~moves.action.isin(["vote yes", "vote no"])].mean()
    return numbers | {"share of play in unseen states": unseen}


def correlations(result: Repeat) -> "pd.Series[float]":
    """Table 5. A sub-state that each leader or each enemy has is averaged over them."""
    endings = pd.concat([period.endings for period in result.counted], ignore_index=True)
    kinds = pd.Index(
        re.sub("|".join(LEADERS), "leader", re.sub(r" \d", "", name)) for name in endings.columns
    )
    values, names = endings.to_numpy(np.float64), kinds.unique()  # "result" comes last
    merged = [values[:, kinds == name].mean(axis=1) for name in names]
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant has no correlation
        return pd.Series(np.corrcoef(merged)[-1], names).drop("result").fillna(0)


def shares(period: Period) -> "pd.Series[float]":
    """A column of Table 6: the winners' commands, whichever leader got them. Votes are left out."""
    each = period.action_shares()
    summed = each.groupby([str(name).split(": ")[-1] for name in each.index]).sum()[COMMANDS]
    return summed / summed.sum()


def share_gap(training: "pd.Series[float]", play: "pd.Series[float]") -> float:
    """The mean distance of the 18 shares from those of Table 6."""
    ours = {"training": training, "play": play}
    return float(np.mean([abs(ours[mode][row] - value) for row, mode, value in reported(6).values]))


def win_rate(ai: AI, opponent: str, seed: int) -> float:
    game = cast(KingOfThule, ai.game).replace(opponent=opponent)
    return float(evaluate(game, ai, episodes=TEST_GAMES, seed=seed, progress=False).won.mean())


def measures(result: Repeat, untrained: AI, seed: int, turns_a_round: int) -> dict[str, float]:
    """Every number of one repeat. The `untrained` AI shows how much of a win rate was learned."""
    numbers = sizes(result, turns_a_round)
    numbers |= {f"5:{name}": value for name, value in correlations(result).items()}
    for mode, period in (("training", result.training), ("play", result.play)):
        numbers |= {f"{mode}:{name}": value for name, value in shares(period).items()}
    numbers["gap to table 6"] = share_gap(shares(result.training), shares(result.play))
    numbers["beats random untrained"] = win_rate(untrained, "random", seed)
    return numbers | {f"beats {s}": win_rate(result.ai, s, seed) for s in ("random", "balanced")}
