"""The thesis's analysis of 192 games, on many repeats."""

import functools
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
from rlnotes.studies.hyrkas.drawings import DRAWINGS, drawing
from rlnotes.studies.hyrkas.measures import mean_of, measure, with_measures
from rlnotes.studies.hyrkas.records import described, reported
from rlnotes.studies.hyrkas.repeats import (
    GAMES,
    Account,
    Repeat,
    correlations,
    measures,
    repeat,
    win_rate,
)
from rlnotes.studies.hyrkas.search import account_under, fitted_setting
from rlnotes.studies.verdicts import NOT_REPRODUCED, REPRODUCED, judge, read_claims
from rlnotes.template import AI
from rlnotes.template.ai import Options
from rlnotes.thule.game import KingOfThule

MAX_SEEDS = 5000
SPLIT, FITTED = "split", "fitted"
ACCOUNTS = (SPLIT, "play only", FITTED)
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

    The thesis does not say how its games divide, so everything is run on three accounts:
    "split" trains for 128 games and plays 64; "play only" trains for 1,280 and plays 192; and
    "fitted" is the reading that came nearest Tables 4 and 6 in our search.

    options: for the `AI`. turn: whether the thesis's turn is a "round" or one player's "command".
    """

    def __init__(
        self,
        *,
        game: KingOfThule | None = None,
        options: Mapping[str, Any] | None = None,
        seeds: Iterable[int] = range(20),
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
        self.turn = check("turn", turn, Literal["round", "command"])
        self._progress = progress

    def by_seed(self, account: str = SPLIT) -> pd.DataFrame:
        """A row for each repeat, with every number that the tables and claims are made of."""
        return self._measured(self._account(account)).copy()

    def table(self, number: int, *, wide: bool = False) -> pd.DataFrame:
        """Table 4, 5 or 6: reported beside the mean of the repeats, with its 95% interval.

        `wide` lays it out for reading, as text, with a column for each account.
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
                "beats random",
                "beats balanced",
            ]
            entries += [{"row": row, "column": "", "value": float("nan")} for row in ours]
        rows = []
        for account in ACCOUNTS:
            repeats = self.by_seed(account)
            # Mirrored sub-states tie, and rounding keeps the last bit from ranking them.
            ranks = repeats.filter(like="5:").mean().abs().round(9).rank(ascending=False)
            for entry in entries:
                name = {4: "", 5: "5:", 6: f"{entry['column']}:"}[number] + entry["row"]
                value, low, high = mean_of(repeats[name])
                row = {"account": account, "row": entry["row"]}
                row |= {"mode": entry["column"]} if number == 6 else {}
                row |= {"reported": entry["value"], "measured": value, "low": low, "high": high}
                rows.append(row | ({"rank": ranks[name]} if number == 5 else {}))
        return _side_by_side(pd.DataFrame(rows)) if wide else pd.DataFrame(rows)

    def drawing(self, number: int) -> Figure:
        """Our own drawing of what Figure 1 to 9 of the thesis shows."""
        return drawing(check("number", number, Annotated[int, whole(1, len(DRAWINGS))]))

    def growth(self) -> pd.DataFrame:
        """For the first seed of each account: states and the share tried, game by game."""
        curves = []
        for account in ACCOUNTS:
            games = _games(self._first(account))
            tried = games.tried / games.possible
            curves.append(games[["mode", "states"]].assign(account=account, tried=tried))
        columns = ["account", "game", "mode", "states", "tried"]
        frame = pd.concat(curves).rename_axis("game").reset_index()[columns]
        theirs = reported(4).set_index("row").value
        for column, row in (("states", "states"), ("tried", "share tried")):
            frame[f"reported_{column}"] = (f"{row} after " + frame["mode"]).map(theirs)
        return frame

    def signs(self, *, vary: Literal["rules", "players"] = "rules") -> pd.DataFrame:
        """Table 5's correlations: under changed "rules", on the "split" account; or with two to
        six "players", on the "fitted" one."""
        of_rules = check("vary", vary, Literal["rules", "players"]) == "rules"
        rows, account = [], self._account(SPLIT if of_rules else FITTED)
        for variant, changes in (VARIANTS if of_rules else PLAYER_COUNTS).items():
            rules = dict(account.game.rules or {}) | changes.get("rules", {})
            varied = account._replace(game=account.game.replace(**changes | {"rules": rules}))
            repeats = self._each_seed(varied, lambda r, _: correlations(r).add_prefix("5:"))
            for entry in reported(5).to_dict("records"):
                value, low, high = mean_of(repeats[f"5:{entry['row']}"])
                row = {"variant": variant, "row": entry["row"], "reported": entry["value"]}
                row |= {"measured": value, "low": low, "high": high}
                rows.append(row | {"holds": min(low * entry["value"], high * entry["value"]) > 0})
        return pd.DataFrame(rows)

    def claims(self) -> pd.DataFrame:
        """Each claim in data/thule/claims.toml under each account, with its tag and verdict."""
        claims = read_claims(bundled("data") / "thule" / "claims.toml")["claim"]
        frames = {}
        for account in ACCOUNTS:
            repeats = self.by_seed(account)
            repeats["without reflexes"] = self._without_reflexes(self._account(account))
            judged = judge(claims, functools.partial(measure, with_measures(repeats)))
            judged.insert(1, "tag", [claim["tag"] for claim in claims])
            softer = judged.verdict.replace(
                {REPRODUCED: "holds here", NOT_REPRODUCED: "fails here"}
            )
            judged["verdict"] = judged.verdict.where(judged.tag == "the learner", softer)
            frames[account] = judged
        return pd.concat(frames, names=["account"]).reset_index()

    def _account(self, name: str) -> Account:
        if name not in ACCOUNTS:
            raise InputError(unknown("account", name, ACCOUNTS))
        if name != FITTED:
            return Account(self.game, 128, 64) if name == SPLIT else Account(self.game, 1280, GAMES)
        return account_under(fitted_setting(), self.game)

    def _each_seed(self, account: Account, read: Callable[[Repeat, int], object]) -> pd.DataFrame:
        def work(seed: int, bar: Progress) -> object:
            return read(repeat(account, self.options, seed), seed)

        with Progress(len(self.seeds), "repeats", self._progress) as bar:
            rows = parallel_map(work, self.seeds, bar, each=1)
        return pd.DataFrame(rows, pd.Index(self.seeds, name="seed"))

    def _measured(self, account: Account) -> pd.DataFrame:
        def read(result: Repeat, seed: int) -> dict[str, float]:
            turns = self.game.players if self.turn == "command" else 1
            numbers = measures(result, account.new_ai(self.options), seed, turns)
            if seed == self.seeds[0]:
                self._cached((account, "first"), lambda: result)
                numbers["XML megabytes"] = _megabytes(result.ai)
            return numbers

        return self._cached(account, lambda: self._each_seed(account, read))

    def _first(self, name: str) -> Repeat:
        account = self._account(name)
        return self._cached(
            (account, "first"), lambda: repeat(account, self.options, self.seeds[0])
        )

    def _without_reflexes(self, account: Account) -> "pd.Series[float]":
        no_reflexes = account._replace(game=account.game.replace(reflexes=False))

        def read(result: Repeat, seed: int) -> list[float]:
            return [win_rate(result.ai, "random", seed)]

        return self._cached((no_reflexes, "wins"), lambda: self._each_seed(no_reflexes, read))[0]

    def _records(self) -> dict[str, pd.DataFrame]:
        """The first seed's 192 games, as plain tables."""
        result = self._first(SPLIT)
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
        cells.setdefault(name, {"reported": theirs})[entry["account"]] = text
    return pd.DataFrame(cells).T.rename_axis("row")


def _games(result: Repeat) -> pd.DataFrame:
    frames = [result.training.games.assign(mode="training"), result.play.games.assign(mode="play")]
    return pd.concat(frames, ignore_index=True)


def _megabytes(ai: AI) -> float:
    with tempfile.TemporaryDirectory() as folder:
        ai.save(path := Path(folder) / "ai.xml")
        return round(path.stat().st_size / 1e6, 2)
