"""Every party of a roster against every boss."""

import itertools
import math
import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, cast

import numpy as np
import pandas as pd

from rlnotes._util.cache import CachedResults
from rlnotes._util.progress import Progress, parallel_map
from rlnotes._util.validation import InputError, check, unknown, whole
from rlnotes.designer import findings
from rlnotes.designer.matchups import BEST, TEST_BATTLES, Matchup, TrainingPlan, play_matchup
from rlnotes.designer.rule_search import TURNS
from rlnotes.learning.policy import Policy
from rlnotes.learning.training import check_seeds, evaluate, train
from rlnotes.rpg.battle import Battle
from rlnotes.rpg.recommendation import recommended
from rlnotes.rpg.roster import Roster
from rlnotes.rpg.roster_sheets import SHEETS, load_roster

SCALES = (0.25, 0.5, 0.75, 0.875, 1.0, 1.125, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0)  # of the boss's HP
MAX_FIGHTS, MAX_SEEDS, MAX_UNLISTED_PARTIES = 500, 100, 35
_SEARCHES = 3  # about how many full searches those of one curve add up to
_TIMED_BATTLES = 1000
Key = tuple[str, str, float]  # boss, party and scale


class Balance(CachedResults):
    """How hard each of a roster's fights is, and why. Each part is run when first asked for,
    and then kept. `parties` takes seconds, and whatever needs the `curves` a minute or more.

    roster: an .xlsx workbook or a folder of CSV files; by default the study's. It is read once,
        here, so that the results before an edit can be compared with a new `Balance`'s.
    battles, seeds: the learner trains for so many battles on each seed, at each boss HP.
    max_rounds: a battle that lasts longer is not a win.
    """

    def __init__(
        self,
        roster: str | os.PathLike[str] | None = None,
        *,
        battles: int = 10_000,
        seeds: Iterable[int] = range(3),
        max_rounds: int = 200,
        progress: bool = True,
    ) -> None:
        self._roster, self._progress = load_roster(roster), progress
        self.name = "the study" if roster is None else Path(roster).resolve().name
        self.battles = check("battles", battles, Annotated[int, whole(1, 1_000_000)])
        self.seeds = check_seeds(seeds, MAX_SEEDS)
        self._parties = self._roster.parties or _every_party(self._roster)
        if (fights := len(self._parties) * len(self._roster.bosses)) > MAX_FIGHTS:
            raise InputError(
                f"Every party against every boss makes {fights:,} fights, and the limit is "
                f"{MAX_FIGHTS}. Split the bosses over several rosters."
            )
        self._fights: dict[tuple[str, str], Battle] = {}
        for boss, party in itertools.product(self._roster.bosses, self._parties):
            self._fights[boss, party], self._learner = recommended(
                self._parties[party], roster=self._roster, boss=boss, max_rounds=max_rounds
            )

    def sheets(self) -> dict[str, pd.DataFrame]:
        """Each sheet of the roster as it was read: text, indexed by its first column."""
        frames = {}
        for name, (must, may) in SHEETS.items():
            frame = pd.DataFrame(self._roster.cells[name], columns=[*must, *may])
            frames[name] = frame.set_index(must[0])
        return frames

    def seconds(self) -> float:
        """A rough estimate of how long the whole run takes, from a short one."""
        from joblib import cpu_count

        fights = list(self._fights.values())
        sample = fights[:: math.ceil(len(fights) / 8)]
        evaluate(sample[0], "random", episodes=1)  # compiling is no part of it
        began, turns = time.perf_counter(), 0
        for battle in sample:
            run = train(battle, self._learner, episodes=_TIMED_BATTLES, progress=False)
            turns += int(run.history.length.sum()) * len(battle.setup.order)
        seconds = time.perf_counter() - began
        # Each seed is trained and tested twice, and the other players take about 15 tests.
        battles = (self.battles + 2 * TEST_BATTLES) * len(self.seeds) + 15 * TEST_BATTLES
        playing = seconds / (_TIMED_BATTLES * len(sample)) * battles * len(SCALES)
        searching = seconds / turns * TURNS * _SEARCHES
        cores = max(1.0, 0.85 * min(cpu_count(), 8))
        return float((playing + searching) * len(fights) / cores)

    def parties(self) -> pd.DataFrame:
        """For each fight and player: the win rate with its 95% interval, the length, the HP and
        MP left after a win, the deaths and the heals."""
        return _results(self._real).drop(columns="scale")

    def curves(self) -> pd.DataFrame:
        """The same, with the boss's HP scaled from a quarter to four times."""
        return _results(self._scaled)

    def by_seed(self) -> pd.DataFrame:
        """The win rate of every table that was learned."""
        return pd.DataFrame(
            _labels(key, matchup) | {"seed": seed, "won": won}
            for key, matchup in self._scaled.items()
            for seed, won in zip(self.seeds, matchup.seeds, strict=True)
        )

    def jobs(self) -> pd.DataFrame:
        """The mean reach of the parties with each job and without it. A party's reach is the
        area under its best win rate against boss HP: about the most HP that it can beat. It is
        more than that if a party with the job is `off_the_curve`, and still wins at its end."""
        curves = self.curves()
        best = curves[curves.player == BEST]
        reach = {
            key: np.trapezoid([rows.won.iloc[0], *rows.won], [0, *rows.boss_hp])
            for key, rows in best.groupby(["boss", "party"])
        }
        last: Any = best[best.scale == SCALES[-1]].set_index(["boss", "party"]).won
        rows, off_the_curve = [], []
        for boss, job in itertools.product(self._roster.bosses, self._roster.jobs):
            reaches = pd.Series([reach[boss, party] for party in self._parties])
            has = np.array([job in heroes for heroes in self._parties.values()])
            rows.append((boss, job, has.sum(), reaches[has].mean(), reaches[~has].mean()))
            off_the_curve.append((last[boss][list(self._parties)][has] >= 0.5).any())
        frame = pd.DataFrame(rows, columns=["boss", "job", "parties", "reach", "reach_without"])
        return frame.assign(ratio=frame.reach / frame.reach_without, off_the_curve=off_the_curve)

    def skills(self) -> pd.DataFrame:
        """How much the best players use each skill: uses a battle, and the share of their
        owners' turns. Each party counts once for each boss, at the most HP that it can beat,
        since in an easy fight any move will do. `uses_at_real_hp` is the most by any one party."""
        hardest: dict[tuple[str, str], Matchup] = {}
        for key, matchup in self._scaled.items():
            if key[:2] not in hardest or matchup.won >= 0.5:
                hardest[key[:2]] = matchup
        rows = []
        for skill in self._roster.hero_moves:
            counts = []  # for each fight in which some hero has it: its uses, and their turns
            for matchup in hardest.values():
                owners = [moves for moves in matchup.moves.values() if skill in moves]
                if owners:
                    counts.append(np.sum([(m[skill], sum(m.values())) for m in owners], axis=0))
            used, turns = np.mean(counts, axis=0) if counts else (np.nan, np.nan)
            real = max(sum(m.get(skill, 0) for m in t.moves.values()) for t in self._real.values())
            rows.append((skill, len(counts), used, used / turns if turns else np.nan, real))
        return pd.DataFrame(rows, columns=["skill", "fights", "uses", "share", "uses_at_real_hp"])

    def one_move(self) -> pd.DataFrame:
        """The win rate when every hero who can uses one skill, and the others attack."""
        rows = [
            (boss, party, skill, won)
            for boss, party in self._fights
            for skill, won in self._real[boss, party, 1.0].one_move.items()
        ]
        return pd.DataFrame(rows, columns=["boss", "party", "skill", "won"])

    def findings(self) -> list[str]:
        """What stands out, in sentences."""
        of_fights = findings.of_fights(self.parties(), self.one_move())
        return of_fights + findings.of_roster(self._roster, self.jobs(), self.skills(), SCALES[0])

    def compare(self, other: "Balance") -> pd.DataFrame:
        """The fights that both rosters name, with the `change` in win rate from this to the other
        and its 95% interval."""
        self._check_comparable(other)
        keys = ["boss", "party", "player"]
        both = self.parties().merge(other.parties(), on=keys, suffixes=("", "_other"))
        change = both.won_other - both.won
        # Newcombe's interval for a difference of two shares, made from their Wilson intervals.
        down = np.hypot(both.won_other - both.low_other, both.high - both.won)
        up = np.hypot(both.high_other - both.won_other, both.won - both.low)
        shown = both[[*keys, "rounds", "rounds_other", "won", "won_other"]]
        return shown.assign(change=change, low=change - down, high=change + up)

    def learned(self, party: str, boss: str | None = None) -> tuple[Battle, Policy]:
        """The battle, and the best policy learned for it at the roster's boss HP."""
        battle, matchup = self._fight(party, boss)
        return battle, cast(Policy, matchup.policy)

    def best(self, party: str, boss: str | None = None) -> tuple[Battle, object]:
        """The battle, and the best player found for it. That is usually rules, which print."""
        battle, matchup = self._fight(party, boss)
        return battle, matchup.best

    def write(self, folder: str | os.PathLike[str], *, compare: "Balance | None" = None) -> Path:
        """Write the report, its tables and the policies. Return the page's path."""
        from rlnotes.designer.report import open_folder, write

        return write(self, compare, open_folder(folder, self, compare))

    def _fight(self, party: str, boss: str | None) -> tuple[Battle, Matchup]:
        boss = next(iter(self._roster.bosses)) if boss is None else boss
        if party not in self._parties:
            raise InputError(unknown("party", party, self._parties))
        if boss not in self._roster.bosses:
            raise InputError(unknown("boss", boss, self._roster.bosses))
        return self._fights[boss, party], self._real[boss, party, 1.0]

    def _check_comparable(self, other: "Balance") -> None:
        if not isinstance(other, Balance):
            raise TypeError(f"Compare with another Balance(...), not {other!r}.")
        if not self._fights.keys() & other._fights.keys():
            raise InputError(
                "The two rosters share no fight. Give a boss and a party the same names."
            )

    @property
    def _real(self) -> dict[Key, Matchup]:
        """Each fight at the roster's own boss HP."""
        return self._cached("real", lambda: self._run([[1.0]], {}))

    @property
    def _scaled(self) -> dict[Key, Matchup]:
        """Each fight at every scale."""

        def make() -> dict[Key, Matchup]:
            real = SCALES.index(1)
            found = self._real | self._run([SCALES[real + 1 :], SCALES[:real][::-1]], self._real)
            return {(*f, scale): found[*f, scale] for f in self._fights for scale in SCALES}

        return self._cached("scaled", make)

    def _run(self, paths: list[Sequence[float]], real: dict[Key, Matchup]) -> dict[Key, Matchup]:
        """Play each fight along each path of scales. A search starts from the last one's rules."""
        training = TrainingPlan(self._learner, self.battles, self.seeds)

        def work(job: tuple[Sequence[float], tuple[str, str]], bar: Progress) -> dict[Key, Matchup]:
            scales, (boss, party) = job
            battle, matchup, found = self._fights[boss, party], real.get((boss, party, 1.0)), {}
            for scale in scales:
                hp = min(max(scale * battle.setup.boss.hp, 1), 1e9)
                matchup = play_matchup(battle.replace(boss_hp=hp), training, matchup, bar)
                found[boss, party, scale] = matchup
                bar.advance(1)
            return found

        jobs = list(itertools.product(paths, self._fights))
        with Progress(sum(len(scales) for scales, _ in jobs), "fights", self._progress) as bar:
            done = parallel_map(work, jobs, bar, each=1)
        return {key: matchup for found in done for key, matchup in found.items()}


def _results(matchups: dict[Key, Matchup]) -> pd.DataFrame:
    return pd.DataFrame(_labels(k, t) | row for k, t in matchups.items() for row in t.players)


def _labels(key: Key, matchup: Matchup) -> dict[str, object]:
    return {"boss": key[0], "party": key[1], "scale": key[2], "boss_hp": matchup.boss_hp}


def _every_party(roster: Roster) -> dict[str, tuple[str, ...]]:
    if math.comb(len(roster.jobs) + 2, 3) > MAX_UNLISTED_PARTIES:
        raise InputError("With over five jobs, list the parties to test in a parties sheet.")
    return {"-".join(p): p for p in itertools.combinations_with_replacement(roster.jobs, 3)}
