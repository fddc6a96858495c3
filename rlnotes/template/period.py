"""What the template reports about a period of games."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Period:
    """The record of one call to `AI.train` or `AI.play`.

    games: a row for each game: its `seed`, `winner` (-1 if none), `length`, whether `aborted`;
        and after it the `states` seen, the action-states `tried` and `possible`, and how many the
        last sweep `reached`.
    moves: a row for each action taken, with whether the state was `known`.
    endings: each player's sub-states at the end of each finished game, and its `result`:
        1 for a win, -1 for a loss and 0 for a draw.
    """

    games: pd.DataFrame
    moves: pd.DataFrame
    endings: pd.DataFrame
    seconds: float

    def summary(self) -> "pd.Series[float]":
        last, finished = self.games.iloc[-1], self.games[~self.games.aborted]
        return pd.Series(
            {
                "finished": len(finished),
                "aborted": self.games.aborted.sum(),
                "length": finished.length.mean(),
                "states": last.states,
                "tried": last.tried / max(last.possible, 1),
                "moves in unseen states": 1 - self.moves.known.mean(),
                "seconds": self.seconds,
            }
        )

    def correlations(self) -> "pd.Series[float]":
        """Pearson's correlation of each final sub-state with the result; NaN if it never varies."""
        substates, result = self.endings.drop(columns="result"), self.endings.result
        varies = (substates.nunique() > 1) & (result.nunique() > 1)
        return substates.loc[:, varies].corrwith(result).reindex(substates.columns).astype(float)

    def action_shares(self) -> "pd.Series[float]":
        """Each action's share of the winners' moves; NaN if no game was won."""
        winners = self.games.winner.to_numpy()[self.moves.game]
        counts = self.moves.action[self.moves.player == winners].value_counts(sort=False)
        return (counts / counts.sum()).rename("share")

    def __repr__(self) -> str:
        return self.summary().map(lambda value: f"{round(value, 3):,.12g}").to_string()
