"""The trainings and tests that the tables, figures and claims are made from."""

import copy
import dataclasses
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeVar, cast

import numpy as np
import pandas as pd

from rlnotes._util.cache import CachedResults
from rlnotes._util.files import bundled
from rlnotes._util.progress import Progress, parallel_map
from rlnotes._util.spreadsheet import read_rows
from rlnotes._util.validation import InputError, Share, check, whole
from rlnotes.envs import spec_of
from rlnotes.experiment import Experiment
from rlnotes.learning.learners import Learner, QLearning
from rlnotes.learning.policy import Policy, Run
from rlnotes.learning.training import check_seeds, evaluate, evaluate_many, train_many
from rlnotes.rpg.battle import Battle
from rlnotes.studies.verdicts import read_claims

R = TypeVar("R")
TEST_BATTLES, TRIALS = 500, 3
MAX_SEEDS, MAX_EPISODES = 5000, 1_000_000
_TEST, _ATTEMPT = 0, 1  # what a derived seed is for


class ReportedRate(NamedTuple):
    """One win rate in the study's tables."""

    table: int
    party: str
    player: str
    trial: int
    test: int
    reported: float


class Trials(CachedResults):
    """The runs behind `Study`, which describes the settings. Each is made once, and cached."""

    def __init__(
        self,
        *,
        battle: Battle | None = None,
        learner: Learner | None = None,
        seeds: Iterable[int] = range(100),
        episodes: int = 1000,
        best_of: int = 5,
        test_epsilon: float = 0.0,
        priest: Literal["last", "middle", "first"] = "last",
        test_state: Literal["updated", "frozen"] = "updated",
        kept_by: Literal["test", "training"] = "test",
        progress: bool = True,
    ) -> None:
        self.battle = Battle() if battle is None else battle
        self.learner = QLearning() if learner is None else learner
        if not (isinstance(self.battle, Battle) and isinstance(self.learner, Learner)):
            raise TypeError("battle must be a Battle(...), and learner one like QLearning(...).")
        self.seeds = check_seeds(seeds, MAX_SEEDS)
        if not TRIALS <= len(set(self.seeds)) == len(self.seeds):
            raise InputError(f"seeds must hold at least {TRIALS} seeds, all different.")
        self.episodes = check("episodes", episodes, Annotated[int, whole(1, MAX_EPISODES)])
        self.best_of = check("best_of", best_of, Annotated[int, whole(1, 100)])
        self.test_epsilon = check("test_epsilon", test_epsilon, Share)
        self.priest = check("priest", priest, Literal["last", "middle", "first"])
        self.test_state = check("test_state", test_state, Literal["updated", "frozen"])
        self.kept_by = check("kept_by", kept_by, Literal["test", "training"])
        self._progress = progress
        self._claims = read_claims(bundled("data") / "rpg" / "claims.toml")
        # Trainings and scripts' tests, under keys that hold all that they depend on.
        self._shared: dict[Hashable, Any] = {}

    def _with(self, **changes: object) -> Self:
        """A study with other settings, which shares the runs that it has in common with this."""
        other = copy.copy(self)
        vars(other).update(changes)
        settings = [value for name, value in vars(other).items() if not name.startswith("_")]
        return self._once(
            tuple(tuple(v) if isinstance(v, list) else v for v in settings), lambda: other
        )

    def _once(self, key: Hashable, make: Callable[[], R]) -> R:
        if key not in self._shared:
            self._shared[key] = make()
        return cast(R, self._shared[key])

    def by_seed(self, party: Sequence[str] | None = None) -> pd.DataFrame:
        """A row for each seed: the learner's test results, its `kind`, and the baselines'."""
        battle = self.battle if party is None else self.battle.replace(party=party)
        frame = self._scores(battle).copy()
        for script in ("aggressive", "random"):
            baseline = self._baseline(battle, script)
            frame[f"{script}_won"], frame[f"{script}_reward"] = baseline.won, baseline.reward
        return frame

    def _with_party(self, party: Sequence[str]) -> Battle:
        """The battle for a party as the study names it, with the priest last if there is one."""
        order = list(party)
        if tuple(order) != self.battle.party and order[-1] == "priest":
            order.insert({"first": 0, "middle": 1}.get(self.priest, len(order)), order.pop())
        return self.battle.replace(party=order)

    def _battle_of(self, entry: ReportedRate) -> Battle:
        return self._with_party(entry.party.split(", ")) if entry.table == 6 else self.battle

    def _runs(self, battle: Battle, seeds: Sequence[int] | None = None) -> list[Run]:
        seeds = tuple(self.seeds if seeds is None else seeds)

        def make() -> list[Run]:
            return train_many(
                battle, self.learner, episodes=self.episodes, seeds=seeds, progress=self._progress
            )

        runs = self._once((battle, self.learner, self.episodes, seeds), make)
        if self.test_state == "updated":
            return runs
        return self._cached((battle, seeds), lambda: _frozen(battle, runs))

    def _scores(self, battle: Battle) -> pd.DataFrame:
        """Each seed's mean test results, and whether it is failed, perfect or in between."""

        def make() -> pd.DataFrame:
            scores = evaluate_many(
                battle,
                self._runs(battle),
                episodes=TEST_BATTLES,
                epsilon=self.test_epsilon,
                progress=self._progress,
            )
            kinds = self._claims["kinds"]
            tests = [scores.won <= kinds["failed"], scores.won >= kinds["perfect"]]
            return scores.assign(kind=np.select(tests, ["failed", "perfect"], "in between"))

        return self._cached((battle, "scores"), make)

    def _baseline(self, battle: Battle, script: str) -> pd.DataFrame:
        """A script's mean results on each seed's test."""

        def make() -> pd.DataFrame:
            test = Experiment(battle).test
            means = parallel_map(
                lambda s, _: test(script, TEST_BATTLES, s), self.seeds, Progress(), each=0
            )
            return pd.DataFrame(means, pd.Index(self.seeds, name="seed"))

        return self._once((battle, script, tuple(self.seeds)), make)

    def _test(self, battle: Battle, policy: Policy | str, seed: int, test: int = 1) -> pd.DataFrame:
        """A table's first test uses its own seed. Test 0 is for picking among attempts."""
        return evaluate(
            battle,
            policy,
            episodes=TEST_BATTLES,
            seed=seed if test == 1 else _derived(seed, _TEST, test),
            epsilon=0.0 if isinstance(policy, str) else self.test_epsilon,
            progress=False,
        )

    def _trial(self, entry: ReportedRate) -> tuple[Battle, Run]:
        """The battle and the trained table behind an entry of a reported table."""
        battle = self._battle_of(entry)
        if entry.table != 6:
            return battle, self._runs(battle, self.seeds[:TRIALS])[entry.trial - 1]
        seed = self.seeds[entry.trial - 1]
        attempts = [seed, *(_derived(seed, _ATTEMPT, n) for n in range(1, self.best_of))]

        def quality(run: Run) -> tuple[float, ...]:
            if self.kept_by == "training":
                return (late_reward(run),)
            played = self._test(battle, run.policy, run.seed, test=0)
            return played.won.mean(), played.reward.mean()

        best = self._cached((battle, seed), lambda: max(self._runs(battle, attempts), key=quality))
        return battle, best

    def _entry(self, entry: ReportedRate, player: str) -> tuple[Battle, int, pd.DataFrame]:
        """The battle, the seed and one player's test battles, for an entry of a reported table."""
        battle, run = self._trial(entry)
        policy = run.policy if player == "learner" else player
        return battle, run.seed, self._test(battle, policy, run.seed, entry.test)

    def _trials_of(self, party: Sequence[str]) -> int:
        return sum(entry.party == ", ".join(party) for entry in reported(6))


def _frozen(battle: Battle, runs: list[Run]) -> list[Run]:
    """The runs with policies that take every state for the first, as a test loop would that never
    updated its state."""
    game, rng, spec = battle.replace(), np.random.default_rng(0), spec_of(battle)
    first, *others = {int(game.reset(rng)) for _ in range(TEST_BATTLES)}
    if others:
        raise InputError(
            'test_state="frozen" needs a battle that always starts in the same state. In this one '
            "chance decides it, because of the roster's speeds or what comes before the first move."
        )

    def frozen_policy(run: Run) -> Policy:
        q, visits, random_ties = run.q, run.visits, run.policy.random_ties
        same = np.full(len(q), first)
        return Policy(q[same], visits[same], spec, random_ties)

    return [dataclasses.replace(run, policy=frozen_policy(run)) for run in runs]


def late_reward(run: Run) -> float:
    """How good a training curve looks: the mean reward of its last hundred battles."""
    return float(run.history.reward.tail(100).mean())


def _derived(seed: int, purpose: int, number: int) -> int:
    """Another seed, made from this one."""
    return int(np.random.SeedSequence(seed, spawn_key=[2, purpose, number]).generate_state(1)[0])


def reported(table: int) -> list[ReportedRate]:
    """The entries of the study's Table 4, 5 or 6."""
    path = bundled("data") / "rpg" / "reported.csv"
    columns = ["table", "party", "player", "trial", "test", "win_rate"]
    count = Annotated[int, whole(1, 1000)]
    entries = [
        ReportedRate(
            table=row.number("table", count),
            party=row.text("party"),
            player=row.text("player"),
            trial=row.number("trial", count),
            test=row.number("test", count),
            reported=row.number("win_rate", Share),
        )
        for row in read_rows(path.name, path.read_text("utf-8-sig"), columns)
    ]
    return [entry for entry in entries if entry.table == table]
