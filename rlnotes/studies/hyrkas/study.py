"""The thesis's analysis of 192 games, on many repeats."""

import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from matplotlib.figure import Figure

from rlnotes._util.cache import CachedResults
from rlnotes._util.files import bundled
from rlnotes._util.progress import Progress, parallel_map
from rlnotes._util.validation import InputError, check, unknown, whole
from rlnotes.learning.training import check_seeds
from rlnotes.stats import Estimate
from rlnotes.studies.hyrkas.drawings import DRAWINGS, drawing
from rlnotes.studies.hyrkas.measures import mean_of, measure, with_measures
from rlnotes.studies.hyrkas.records import described, reported
from rlnotes.studies.hyrkas.repeats import (
    Reading,
    Repeat,
    correlations,
    measures,
    repeat,
    win_rate,
)
from rlnotes.studies.hyrkas.search import fitted_setting, reading_under
from rlnotes.studies.verdicts import FITTED, READINGS, TEXT, Claim, judge, read_claims
from rlnotes.template import AI
from rlnotes.template.ai import Options
from rlnotes.thule.game import KingOfThule

MAX_SEEDS, MAX_EPISODES = 5000, 100_000
_UNPAID = {"win": 0, "loss": 0, "draw": 0}
VARIANTS: dict[str, dict[str, Any]] = {
    "our rules": {},
    "absent means distance 0": {"absent_distance": 0},
    "one leader": {"leaders": 1},
    "no reflexes": {"reflexes": False},
    "losers seldom die": {"rules": {"death_chance": 0.1}},
    "losers always die": {"rules": {"death_chance": 1.0}},
    "weak castle": {"rules": {"castle_strength": 14}},
    "strong castle": {"rules": {"castle_strength": 40}},
    "slow leaders": {"rules": {"speed": 2}},
    "more minions": {"rules": {"births": 30}},
}
PLAYER_COUNTS: dict[str, dict[str, Any]] = {f"{n} players": {"players": n} for n in range(2, 7)}


class Study(CachedResults):
    """Re-runs the King of Thule thesis. Each part is run when first asked for, and then kept.

    Everything is run under two readings. "text" is our game, with 128 games of training and 64 of
    play. "fitted" is the one that came nearest Tables 4 and 6 in our search.

    episodes: the games of training, in place of each reading's own.
    options: for the `AI`. turn: whether the thesis's turn is a "round" or one player's "command".
    """

    def __init__(
        self,
        *,
        game: KingOfThule | None = None,
        options: Mapping[str, Any] | None = None,
        seeds: Iterable[int] = range(20),
        episodes: int | None = None,
        turn: Literal["round", "command"] = "round",
        progress: bool = True,
    ) -> None:
        self.game = KingOfThule() if game is None else game
        if not isinstance(self.game, KingOfThule):
            raise TypeError(f"game must be a KingOfThule(...), not {game!r}.")
        self.options = vars(Options(**(options or {})))
        self.seeds = check_seeds(seeds, MAX_SEEDS)
        if not 3 <= len(set(self.seeds)) == len(self.seeds):
            raise InputError("seeds must hold at least 3 seeds, all different.")
        self.episodes = check("episodes", episodes, Annotated[int, whole(1, MAX_EPISODES)] | None)
        self.turn = check("turn", turn, Literal["round", "command"])
        self._progress = progress

    def by_seed(self, reading: str = TEXT) -> pd.DataFrame:
        """A row for each repeat, with every number that the tables and claims are made of."""
        return self._measured(reading, self.options).copy()

    def table(self, number: int, *, wide: bool = False) -> pd.DataFrame:
        """Table 4, 5 or 6: reported beside the mean of the repeats, with its 95% interval.

        `wide` lays it out for reading, as text, with a column for each reading.
        Tables 1, 2 and 3 describe kinds of environment, the actions and the sub-states.
        """
        if check("number", number, Literal[1, 2, 3, 4, 5, 6]) < 4:
            return described(number)
        entries = reported(number).to_dict("records")
        if number == 4:
            ours = [
                "share of play in unseen states",
                "gap to table 6",
                "beats random untrained",
                "beats random unpaid",
                "beats random",
                "beats balanced",
            ]
            entries += [{"row": row, "column": "", "value": float("nan")} for row in ours]
        rows = []
        for reading in READINGS:
            repeats = self.by_seed(reading)
            if number == 4:
                unpaid = self._measured(reading, self.options | _UNPAID)
                repeats["beats random unpaid"] = unpaid["beats random"]
            # Mirrored sub-states tie, and rounding keeps the last bit from ranking them.
            ranks = repeats.filter(like="5:").mean().abs().round(9).rank(ascending=False)
            for entry in entries:
                name = {4: "", 5: "5:", 6: f"{entry['column']}:"}[number] + entry["row"]
                value, low, high = mean_of(repeats[name])
                row = {"reading": reading, "row": entry["row"]}
                row |= {"mode": entry["column"]} if number == 6 else {}
                row |= {"reported": entry["value"], "measured": value, "low": low, "high": high}
                rows.append(row | ({"rank": ranks[name]} if number == 5 else {}))
        return _side_by_side(pd.DataFrame(rows)) if wide else pd.DataFrame(rows)

    def drawing(self, number: int) -> Figure:
        """Our own drawing of what Figure 1 to 9 of the thesis shows."""
        return drawing(check("number", number, Annotated[int, whole(1, len(DRAWINGS))]))

    def growth(self) -> pd.DataFrame:
        """For the first seed of each reading: states and the share tried, game by game."""
        curves = []
        for reading in READINGS:
            games = _games(self._first(reading))
            tried = games.tried / games.possible
            curves.append(games[["mode", "states"]].assign(reading=reading, tried=tried))
        columns = ["reading", "game", "mode", "states", "tried"]
        frame = pd.concat(curves).rename_axis("game").reset_index()[columns]
        theirs = reported(4).set_index("row").value
        for column, row in (("states", "states"), ("tried", "share tried")):
            frame[f"reported_{column}"] = (f"{row} after " + frame["mode"]).map(theirs)
        return frame

    def signs(self, *, vary: Literal["rules", "players"] = "rules") -> pd.DataFrame:
        """Table 5's correlations: with changed "rules", under the reading from the text; or with
        two to six "players", under the fitted one."""
        of_rules = check("vary", vary, Literal["rules", "players"]) == "rules"
        rows, reading = [], self._reading(TEXT if of_rules else FITTED)
        for variant, changes in (VARIANTS if of_rules else PLAYER_COUNTS).items():
            rules = dict(reading.game.rules or {}) | changes.get("rules", {})
            varied = reading._replace(game=reading.game.replace(**changes | {"rules": rules}))
            repeats = self._each_seed(
                varied, self.options, lambda r, _: correlations(r).add_prefix("5:")
            )
            for entry in reported(5).to_dict("records"):
                value, low, high = mean_of(repeats[f"5:{entry['row']}"])
                row = {"variant": variant, "row": entry["row"], "reported": entry["value"]}
                row |= {"measured": value, "low": low, "high": high}
                rows.append(row | {"holds": min(low * entry["value"], high * entry["value"]) > 0})
        return pd.DataFrame(rows)

    def claims(self) -> pd.DataFrame:
        """Each claim in data/thule/claims.toml under each reading, with its control and verdict."""
        claims = read_claims(bundled("data") / "thule" / "claims.toml")["claim"]

        def judged(name: str) -> pd.DataFrame:
            def measured(claim: Claim) -> Estimate:
                options = self.options | claim.get("options", {})
                key = name, *options.values(), "measures"
                return measure(self._cached(key, lambda: self._all_measures(name, options)), claim)

            return judge(claims, measured)

        return pd.concat({name: judged(name) for name in READINGS}, names=["reading"]).reset_index()

    def _reading(self, name: str) -> Reading:
        if name not in READINGS:
            raise InputError(unknown("reading", name, READINGS))
        reading = (
            reading_under(fitted_setting(), self.game)
            if name == FITTED
            else Reading(self.game, 128, 64)
        )
        return reading._replace(training=self.episodes or reading.training)

    def _each_seed(
        self, reading: Reading, options: dict[str, Any], read: Callable[[Repeat, int], object]
    ) -> pd.DataFrame:
        def work(seed: int, bar: Progress) -> object:
            return read(repeat(reading, options, seed), seed)

        with Progress(len(self.seeds), "repeats", self._progress) as bar:
            rows = parallel_map(work, self.seeds, bar, each=1)
        return pd.DataFrame(rows, pd.Index(self.seeds, name="seed"))

    def _measured(self, name: str, options: dict[str, Any]) -> pd.DataFrame:
        reading = self._reading(name)

        def read(result: Repeat, seed: int) -> dict[str, float]:
            turns = self.game.players if self.turn == "command" else 1
            numbers = measures(result, reading.new_ai(options), seed, turns)
            if seed == self.seeds[0] and options == self.options:
                self._cached((reading, "first"), lambda: result)
                numbers["XML megabytes"] = _megabytes(result.ai)
            return numbers

        return self._cached(
            (name, *options.values()), lambda: self._each_seed(reading, options, read)
        )

    def _all_measures(self, name: str, options: dict[str, Any]) -> pd.DataFrame:
        """All that a claim can name, which takes one more repeat of each seed."""
        reading = self._reading(name)
        calm = reading._replace(game=reading.game.replace(reflexes=False))
        wins = self._each_seed(calm, options, lambda r, seed: [win_rate(r.ai, "random", seed)])[0]
        repeats = self._measured(name, options)
        return with_measures(repeats.assign(**{"beats random without reflexes": wins}))

    def _first(self, name: str) -> Repeat:
        reading = self._reading(name)
        return self._cached(
            (reading, "first"), lambda: repeat(reading, self.options, self.seeds[0])
        )

    def _records(self) -> dict[str, pd.DataFrame]:
        """The first seed's 192 games, as plain tables."""
        result = self._first(TEXT)
        games = _games(result).rename_axis("game").reset_index().drop(columns="reached")
        before = len(result.training.games)
        tables = {"games": games}
        for part in ("moves", "endings"):
            early, late = (
                getattr(period, part).reset_index(drop=part == "moves") for period in result[1:]
            )
            tables[part] = pd.concat([early, late.assign(game=late.game + before)])
        return tables


def _side_by_side(table: pd.DataFrame) -> pd.DataFrame:
    cells: dict[str, dict[str, str]] = {}
    for entry in table.to_dict("records"):
        name = entry["row"] + (f", in {entry['mode']}" if "mode" in entry else "")
        style = ",.0f" if "states after" in name else "+z.2f" if "rank" in entry else ".1f"
        style = ".1%" if "mode" in entry or name.startswith(("share", "gap", "beats")) else style
        text = format(entry["measured"], style)
        if entry["low"] < entry["high"]:
            text += f" ({entry['low']:{style}} to {entry['high']:{style}})"
        text += f", rank {entry['rank']:.0f}" if "rank" in entry else ""
        theirs = "" if pd.isna(entry["reported"]) else format(entry["reported"], style)
        cells.setdefault(name, {"reported": theirs})[entry["reading"]] = text
    return pd.DataFrame(cells).T.rename_axis("row")


def _games(result: Repeat) -> pd.DataFrame:
    frames = [result.training.games.assign(mode="training"), result.play.games.assign(mode="play")]
    return pd.concat(frames, ignore_index=True)


def _megabytes(ai: AI) -> float:
    with tempfile.TemporaryDirectory() as folder:
        ai.save(path := Path(folder) / "ai.xml")
        return round(path.stat().st_size / 1e6, 2)
