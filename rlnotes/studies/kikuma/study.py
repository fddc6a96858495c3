"""The study's three experiments, as it ran them and on many seeds."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd

from rlnotes import stats
from rlnotes._support.checks import Share, check, whole
from rlnotes._support.files import bundled
from rlnotes._support.sheets import read_bytes, read_rows
from rlnotes.learning.learners import Learner, QLearning
from rlnotes.learning.training import Run, check_seeds, evaluate, evaluate_many, train_many
from rlnotes.rpg.battle import Battle
from rlnotes.studies.kikuma.ablation import ablation
from rlnotes.studies.kikuma.readings import arguments_for, preset_readings
from rlnotes.studies.verdicts import judge, read_claims

TRAINING_BATTLES, TEST_BATTLES, TRIALS = 1000, 500, 3
MAX_SEEDS = 5000
_TEST, _ATTEMPT = 0, 1  # what a derived seed is for


class Study:
    """Re-runs the RPG study. Each part is run when first asked for, and then kept.

    battle, learner: the study's, unless given.
    seeds: the first three are the study's three trials; all serve `by_seed` and `claims`.
    best_of: in experiment 3 the author kept runs that looked good. Each of its trials is the
        best of this many trainings, picked on other battles than those reported.
    test_epsilon: exploration left on in the test battles.
    priest: where the priest stands in experiment 3's parties: "last", "middle" or "first".
    """

    def __init__(
        self,
        *,
        battle: Battle | None = None,
        learner: Learner | None = None,
        seeds: Iterable[int] = range(100),
        best_of: int = 5,
        test_epsilon: float = 0.0,
        priest: Literal["last", "middle", "first"] = "last",
        progress: bool = True,
    ) -> None:
        self.battle = Battle() if battle is None else battle
        self.learner = QLearning() if learner is None else learner
        if not (isinstance(self.battle, Battle) and isinstance(self.learner, Learner)):
            raise TypeError("battle must be a Battle(...), and learner one like QLearning(...).")
        self.seeds = check_seeds(seeds, MAX_SEEDS)
        if not TRIALS <= len(set(self.seeds)) == len(self.seeds):
            raise ValueError(f"seeds must hold at least {TRIALS} seeds, all different.")
        self.best_of = check("best_of", best_of, Annotated[int, whole(1, 100)])
        self.test_epsilon = check("test_epsilon", test_epsilon, Share)
        self.priest = check("priest", priest, Literal["last", "middle", "first"])
        self._progress = progress
        self._rules = read_claims(bundled("data") / "rpg" / "claims.toml")
        self._kept: dict[Any, Any] = {}

    @classmethod
    def preset(cls, name: str, *, seeds: Iterable[int] = range(100), progress: bool = True) -> Self:
        """The study under the "fitted" reading: of those we swept, the closest to its win rates."""
        return cls(**arguments_for(preset_readings(name)), seeds=seeds, progress=progress)

    def table(self, number: int) -> pd.DataFrame:
        """Table 4, 5 or 6: each reported win rate beside ours, with its 95% interval."""
        rows = []
        for entry in reported(check("number", number, Literal[4, 5, 6])):
            battle, seed, won = self._entry(entry, entry["player"])
            value, low, high = stats.share(won["won"])
            rows.append(
                entry
                | {"party": ", ".join(battle.party), "seed": seed}
                | {"measured": value, "low": low, "high": high, "reward": won["reward"].mean()}
            )
        order = ["party", "player", "trial", "test", "seed", "reported", "measured", "low", "high"]
        return pd.DataFrame(rows)[[*order, "reward"]]

    def figure(self, number: int) -> pd.DataFrame:
        """The data of Figure 1, 2, 3 or 4: a row for each battle in each panel."""
        number = check("number", number, Literal[1, 2, 3, 4])
        panels = []
        for entry in reported({1: 4, 2: 4, 3: 5, 4: 6}[number]):
            if entry["player"] != "learner":
                continue
            for player in ["learner"] if number == 1 else ["learner", "aggressive"]:
                battle, seed, played = self._entry(entry, player)
                if number == 1:
                    played = self._trial(entry)[1].history
                labels = {"party": ", ".join(battle.party), "trial": entry["trial"]}
                labels |= {"test": entry["test"]} if number > 1 else {}
                labels |= {"seed": seed, "player": player, "battle": played.index + 1}
                panels.append(pd.DataFrame(labels | {"won": played.won, "reward": played.reward}))
        return pd.concat(panels, ignore_index=True)

    def by_seed(self, party: Sequence[str] | None = None) -> pd.DataFrame:
        """A row for each seed: the learner's test results, its `kind`, and the baselines'."""
        battle = self.battle if party is None else self.battle.replace(party=party)
        frame = self._scores(battle).copy()
        for script in ("aggressive", "random"):
            baseline = self._baseline(battle, script)
            frame[f"{script}_won"], frame[f"{script}_reward"] = baseline.won, baseline.reward
        return frame

    def chance_of_trials(self) -> pd.DataFrame:
        """For each party, the chance that our learner gives trials like the reported ones."""
        from rlnotes.studies.kikuma.measures import chances_of_trials

        return chances_of_trials(self)

    def claims(self) -> pd.DataFrame:
        """Each claim in data/rpg/claims.toml, with what we measured and its verdict."""
        from rlnotes.studies.kikuma.measures import measure

        judged = self._keep(
            "claims", lambda: judge(self._rules["claim"], lambda c: measure(self, c))
        )
        return pd.DataFrame(judged.copy())

    def ablation(self, *, most: int | None = None) -> pd.DataFrame:
        """Our default reading with each combination of `most` or fewer of the remedies in
        data/rpg/remedies.toml. A row for each combination and seed."""
        most = check("most", most, Annotated[int, whole(0, 100)] | None)
        return ablation(self.seeds, most, self._progress)

    def readings(self) -> pd.DataFrame:
        """The quick tier of the sweep: our default reading, and each that differs in one point."""
        from rlnotes.studies.kikuma.sweep import OURS, neighbours, screened

        frame = screened([OURS, *neighbours(OURS)], self.seeds, self._progress)
        points = frame.iloc[:, : len(OURS)]
        changes = [
            ", ".join(f"{n}={v}" for n, v in row[row != points.iloc[0]].items()) or "ours"
            for _, row in points.iterrows()
        ]
        return frame.drop(columns=points.columns).set_axis(pd.Index(changes, name="reading"))

    def _with_party(self, party: Sequence[str]) -> Battle:
        """The battle for a party as the study names it, with the priest last if there is one."""
        order = list(party)
        if tuple(order) != self.battle.party and order[-1] == "priest":
            order.insert({"first": 0, "middle": 1}.get(self.priest, len(order)), order.pop())
        return self.battle.replace(party=order)

    def _keep(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def _runs(self, battle: Battle, seeds: Sequence[int] | None = None) -> list[Run]:
        seeds = tuple(self.seeds if seeds is None else seeds)
        train = functools.partial(train_many, episodes=TRAINING_BATTLES, progress=self._progress)
        runs: list[Run] = self._keep(
            (battle, seeds), lambda: train(battle, self.learner, seeds=seeds)
        )
        return runs

    def _scores(self, battle: Battle) -> pd.DataFrame:
        def make() -> pd.DataFrame:
            scores = evaluate_many(
                battle,
                self._runs(battle),
                episodes=TEST_BATTLES,
                epsilon=self.test_epsilon,
                progress=self._progress,
            )
            kinds = self._rules["kinds"]
            tests = [scores.won <= kinds["failed"], scores.won >= kinds["perfect"]]
            return scores.assign(kind=np.select(tests, ["failed", "perfect"], "in between"))

        scores: pd.DataFrame = self._keep((battle, "scores"), make)
        return scores

    def _baseline(self, battle: Battle, script: str) -> pd.DataFrame:
        """A script's mean results on each seed's test."""

        def make() -> pd.DataFrame:
            means = [self._test(battle, script, seed).mean() for seed in self.seeds]
            return pd.DataFrame(means, pd.Index(self.seeds, name="seed"))

        baseline: pd.DataFrame = self._keep((battle, script), make)
        return baseline

    def _test(self, battle: Battle, policy: Any, seed: int, test: int = 1) -> pd.DataFrame:
        """A table's first test uses its own seed. Test 0 is for picking among attempts."""
        return evaluate(
            battle,
            policy,
            episodes=TEST_BATTLES,
            seed=seed if test == 1 else _derived(seed, _TEST, test),
            epsilon=0.0 if isinstance(policy, str) else self.test_epsilon,
            progress=False,
        )

    def _trial(self, entry: dict[str, Any]) -> tuple[Battle, Run]:
        """The battle and the trained table behind an entry of a reported table."""
        if entry["table"] != 6:
            return self.battle, self._runs(self.battle, self.seeds[:TRIALS])[entry["trial"] - 1]
        battle = self._with_party(entry["party"].split(", "))
        seed = self.seeds[entry["trial"] - 1]
        attempts = [seed, *(_derived(seed, _ATTEMPT, n) for n in range(1, self.best_of))]

        def looks(run: Run) -> tuple[float, float]:
            played = self._test(battle, run.policy, run.seed, test=0)
            return played.won.mean(), played.reward.mean()

        best = self._keep((battle, seed), lambda: max(self._runs(battle, attempts), key=looks))
        return battle, best

    def _entry(self, entry: dict[str, Any], player: str) -> tuple[Battle, int, pd.DataFrame]:
        battle, run = self._trial(entry)
        policy = run.policy if player == "learner" else player
        return battle, run.seed, self._test(battle, policy, run.seed, entry["test"])

    def _trials_of(self, party: Sequence[str]) -> int:
        return sum(entry["party"] == ", ".join(party) for entry in reported(6))

    def _parties(self) -> list[Sequence[str]]:
        others = (tuple(entry["party"].split(", ")) for entry in reported(6))
        return list(dict.fromkeys([self.battle.party, *others]))


def _derived(seed: int, purpose: int, number: int) -> int:
    return int(np.random.SeedSequence(seed, spawn_key=[2, purpose, number]).generate_state(1)[0])


def reported(table: int) -> list[dict[str, Any]]:
    path = bundled("data") / "rpg" / "reported.csv"
    columns = ["table", "party", "player", "trial", "test", "win_rate"]
    counted = Annotated[float, whole(1, 1000)]
    entries = [
        {name: row.text(name) for name in ("party", "player")}
        | {name: int(row.number(name, counted)) for name in ("table", "trial", "test")}
        | {"reported": row.number("win_rate", Share)}
        for row in read_rows(path.name, read_bytes(path), columns)
    ]
    return [entry for entry in entries if entry["table"] == table]
