"""Every party of a roster against every boss."""

import itertools
import math
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, cast

import numpy as np
import pandas as pd

from rlnotes._support.checks import check, unknown, whole
from rlnotes._support.kept import Keeper
from rlnotes._support.progress import Progress, spread
from rlnotes.designer.trials import (
    BEST,
    MASHER,
    SCRIPT,
    TEST_BATTLES,
    TRIAL_BATTLES,
    Trial,
    run_trial,
)
from rlnotes.learning.policy import Policy
from rlnotes.learning.training import check_seeds, evaluate, train
from rlnotes.rpg.battle import Battle, setup_of
from rlnotes.rpg.recommendation import recommended
from rlnotes.rpg.roster import ATTACK, Roster
from rlnotes.rpg.roster_sheets import load_roster

SCALES = (0.25, 0.5, 0.75, 0.875, 1.0, 1.125, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0)  # of the boss's HP
MAX_FIGHTS, MAX_SEEDS, MAX_GUESSED = 500, 100, 35
EASY, HOPELESS, DOMINANT, UNUSED = 0.9, 0.1, 1.25, 0.02
Key = tuple[str, str, float]  # boss, party and scale


class Balance(Keeper):
    """How hard each of a roster's fights is, and why. It is run when first asked, and then kept.

    roster: an .xlsx workbook or a folder of CSV files; by default the study's.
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
            raise ValueError(
                f"Every party against every boss makes {fights:,} fights, and the limit is "
                f"{MAX_FIGHTS}. Split the bosses over several rosters."
            )
        self._fights: dict[tuple[str, str], Battle] = {}
        for boss, party in itertools.product(self._roster.bosses, self._parties):
            self._fights[boss, party], self._learner = recommended(
                self._parties[party], roster=self._roster, boss=boss, max_rounds=max_rounds
            )

    def seconds(self) -> float:
        """A rough estimate of how long the whole run takes, from a short one."""
        from joblib import cpu_count

        fights = list(self._fights.values())
        sample = fights[:: math.ceil(len(fights) / 8)]
        evaluate(sample[0], "random", episodes=1)  # compiling is no part of it
        began, work = time.perf_counter(), 0.0
        for battle in sample:
            train(battle, self._learner, episodes=(short := 1000), progress=False)
            work += (self.battles + TEST_BATTLES + TRIAL_BATTLES) * len(self.seeds)
            work += 4 * TEST_BATTLES + TRIAL_BATTLES * len(set(setup_of(battle).skills))
        a_battle = (time.perf_counter() - began) / (short * len(sample))
        cores = max(1.0, 0.75 * min(cpu_count(), 8))
        return a_battle * work / len(sample) * len(fights) * len(SCALES) / cores

    def parties(self) -> pd.DataFrame:
        """For each fight and player: the win rate with its 95% interval, the length, the HP and
        MP left after a win, and the first death."""
        curves = self.curves()
        return curves[curves.scale == 1].drop(columns="scale").reset_index(drop=True)

    def curves(self) -> pd.DataFrame:
        """The same, with the boss's HP scaled from a quarter to four times."""
        return pd.DataFrame(
            _labels(key, trial) | row
            for key, trial in self._trials.items()
            for row in trial.players
        )

    def by_seed(self) -> pd.DataFrame:
        """The win rate of every table that was learned."""
        return pd.DataFrame(
            _labels(key, trial) | {"seed": seed, "won": won}
            for key, trial in self._trials.items()
            for seed, won in zip(self.seeds, trial.seeds, strict=True)
        )

    def jobs(self) -> pd.DataFrame:
        """The mean reach of the parties with each job and without it. A party's reach is the
        area under its best win rate against boss HP: about the most HP that it can beat."""
        best = self.curves().query("player == @BEST")
        reach = {
            key: np.trapezoid([rows.won.iloc[0], *rows.won], [0, *rows.boss_hp])
            for key, rows in best.groupby(["boss", "party"])
        }
        rows = []
        for boss, job in itertools.product(self._roster.bosses, self._roster.jobs):
            reaches = pd.Series([reach[boss, party] for party in self._parties])
            has = np.array([job in heroes for heroes in self._parties.values()])
            rows.append((boss, job, has.sum(), reaches[has].mean(), reaches[~has].mean()))
        frame = pd.DataFrame(rows, columns=["boss", "job", "parties", "reach", "reach_without"])
        return frame.assign(ratio=frame.reach / frame.reach_without)

    def skills(self) -> pd.DataFrame:
        """How much the best players use each skill: uses a battle, and the share of their
        owners' turns. Each party counts once for each boss, at the most HP that it can beat,
        since in an easy fight any move will do."""
        hardest: dict[tuple[str, str], Trial] = {}
        for key, trial in self._trials.items():
            if key[:2] not in hardest or trial.players[-1]["won"] >= 0.5:
                hardest[key[:2]] = trial
        owned = {skill.name: 0 for job in self._roster.jobs.values() for skill in job.skills}
        rows = []
        for skill in [ATTACK.name, *owned]:
            counts = np.array([t.uses[skill] for t in hardest.values() if skill in t.uses])
            used, turns = counts.mean(axis=0) if len(counts) else (np.nan, np.nan)
            rows.append((skill, len(counts), used, used / turns if turns else np.nan))
        return pd.DataFrame(rows, columns=["skill", "fights", "uses", "share"])

    def one_move(self) -> pd.DataFrame:
        """The win rate when every hero who can uses one skill, and the others attack."""
        rows = [
            (boss, party, skill, won)
            for boss, party in self._fights
            for skill, won in self._trials[boss, party, 1.0].one_move.items()
        ]
        return pd.DataFrame(rows, columns=["boss", "party", "skill", "won"])

    def findings(self) -> list[str]:
        """What stands out, in sentences."""
        wins = self.parties().pivot(index=["boss", "party"], columns="player", values="won")
        found, habits = [], self.one_move().query("won >= @EASY")
        for boss, party in self._fights:
            rate: Any = wins.loc[boss, party]
            tricks = habits.skill[(habits.boss == boss) & (habits.party == party)]
            if rate[MASHER] >= EASY:
                text = f"too easy. A button masher wins {rate[MASHER]:.0%}"
            elif len(tricks):
                text = f"one move is enough: {' or '.join(tricks)}"
            elif rate[BEST] <= HOPELESS:
                text = f"hopeless. The best player found wins {rate[BEST]:.0%}"
            elif rate[BEST] - rate[SCRIPT] >= 0.3:
                text = (
                    f"skill pays. The script wins {rate[SCRIPT]:.0%}, and the best {rate[BEST]:.0%}"
                )
            else:
                continue
            found.append(f"{party} against {boss}: {text}.")
        found += [
            f"{row.job} dominates against {row.boss}: parties with it reach {row.reach:,.0f} boss "
            f"HP, and those without it {row.reach_without:,.0f}."
            for row in self.jobs().query("ratio >= @DOMINANT").itertuples()
        ]
        skills = self.skills()
        rare = (skills.share < UNUSED) & (skills.uses < 0.5)
        known = {
            *skills.skill,
            *(m.skill.name for b in self._roster.boss_moves.values() for m in b),
        }
        for text, names in (
            ("Hardly anyone uses", skills.skill[rare]),
            ("No party was tested with", skills.skill[skills.fights == 0]),
            ("No job, boss or item has", [s for s in self._roster.skills if s not in known]),
        ):
            found += [f"{text} {', '.join(names)}."] if len(names) else []
        return found

    def compare(self, other: "Balance") -> pd.DataFrame:
        """The fights that both rosters name, with the `change` in win rate from this to the other
        and its 95% interval."""
        self._need_shared(other)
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
        boss = next(iter(self._roster.bosses)) if boss is None else boss
        for what, name, known in (
            ("party", party, self._parties),
            ("boss", boss, self._roster.bosses),
        ):
            if name not in known:
                raise ValueError(unknown(what, name, known))
        return self._fights[boss, party], self._policy(boss, party)

    def write(self, folder: str | os.PathLike[str], *, compare: "Balance | None" = None) -> Path:
        """Write the report, its tables and the policies. Return the page's path."""
        from rlnotes.designer.report import open_folder, write

        return write(self, compare, open_folder(folder, self, compare))

    def _policy(self, boss: str, party: str) -> Policy:
        return cast(Policy, self._trials[boss, party, 1.0].policy)

    def _need_shared(self, other: "Balance") -> None:
        if not isinstance(other, Balance):
            raise TypeError(f"Compare with another Balance(...), not {other!r}.")
        if not self._fights.keys() & other._fights.keys():
            raise ValueError(
                "The two rosters share no fight. Give a boss and a party the same names."
            )

    @property
    def _trials(self) -> dict[Key, Trial]:
        return self._keep("trials", self._run)

    def _run(self) -> dict[Key, Trial]:
        def work(key: Key, bar: Progress) -> Trial:
            battle = self._fights[key[:2]]
            battle = battle.replace(boss_hp=min(max(key[2] * setup_of(battle).boss.hp, 1), 1e9))
            return run_trial(battle, self._learner, self.battles, self.seeds, key[2] == 1, bar)

        keys = [(*fight, scale) for fight in self._fights for scale in SCALES]
        with Progress(len(keys), "fights", self._progress) as bar:
            return dict(zip(keys, spread(work, keys, bar, each=1), strict=True))


def _labels(key: Key, trial: Trial) -> dict[str, Any]:
    return {"boss": key[0], "party": key[1], "scale": key[2], "boss_hp": trial.boss_hp}


def _every_party(roster: Roster) -> dict[str, tuple[str, ...]]:
    if math.comb(len(roster.jobs) + 2, 3) > MAX_GUESSED:
        raise ValueError("With over five jobs, list the parties to test in a parties sheet.")
    return {"-".join(p): p for p in itertools.combinations_with_replacement(roster.jobs, 3)}
