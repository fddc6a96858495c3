"""The measures that data/rpg/claims.toml names. Each takes the study and the claim."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from rlnotes import stats
from rlnotes._util.progress import Progress, parallel_map
from rlnotes._util.rows import Floats
from rlnotes._util.validation import InputError, unknown
from rlnotes.learning.policy import Run
from rlnotes.rpg.battle import Battle
from rlnotes.stats import Estimate, resampled
from rlnotes.studies.kikuma.trials import TEST_BATTLES, Trials, late_reward, reported
from rlnotes.studies.verdicts import Claim

Measure = Callable[[Trials, Claim], Estimate]
_MEASURES: dict[str, Measure] = {}
_FEWEST_EPISODES = {
    "reward_near_battle_200": 250,
    "drift_after_battle_400": 600,
    "wobble_without_roll": 500,
}


def measure(study: Trials, claim: Claim) -> Estimate:
    if claim["measure"] not in _MEASURES:
        raise InputError(unknown("measure", claim["measure"], _MEASURES))
    if changes := claim.get("learner"):
        learner = study.learner.replace(**changes)
        # A table that never changes has the same row for every state, so a frozen test is the same.
        state = "updated" if learner.alpha == 0 else study.test_state
        study = study._with(learner=learner, test_state=state)
    if study.episodes < _FEWEST_EPISODES.get(claim["measure"], 0):
        return stats.mean([])
    return _MEASURES[claim["measure"]](study, claim)


def _register(function: Measure) -> Measure:
    _MEASURES[function.__name__] = function
    return function


def _battle(study: Trials, claim: Claim) -> Battle:
    """The study's battle, with whatever the claim changes."""
    battle = study._with_party(claim.get("party", study.battle.party))
    return battle.with_rewards(claim.get("rewards")).replace(**claim.get("battle", {}))


def _pooled(study: Trials, battle: Battle, script: str) -> Estimate:
    """A script learns nothing, so all its battles are one sample."""
    rates = study._baseline(battle, script).won
    return stats.share(np.arange(len(rates) * TEST_BATTLES) < round(rates.sum() * TEST_BATTLES))


def _training_rewards(study: Trials, battle: Battle) -> Floats:
    return np.array([run.history.reward for run in study._runs(battle)])


def _mapped(function: Callable[[float], float], estimate: Estimate) -> Estimate:
    """An estimate and its interval, after an increasing function."""
    return Estimate(*map(function, estimate))


def _ratio_of_means(top: Floats, bottom: Floats) -> float:
    return float(top.mean() / bottom.mean())


def _two_and_one(twice: "pd.Series[bool]", once: "pd.Series[bool]") -> Estimate:
    """The chance that of three seeds, two are of one kind and the third of another."""

    def chance(twice: Floats, once: Floats) -> float:
        return float(3 * twice.mean() ** 2 * once.mean())

    estimate = resampled(chance, twice, once)
    if estimate.value == 0:  # resampling cannot show a kind that no seed showed
        most = 3 * stats.share(twice).high ** 2 * stats.share(once).high
        return Estimate(0.0, 0.0, min(most, 4 / 9))
    return estimate


def chances_of_trials(study: Trials) -> pd.DataFrame:
    scores, party = study._scores(study.battle), ", ".join(study.battle.party)
    rates = [entry.reported for entry in reported(4) if entry.player == "learner"]
    near = (scores.won - float(np.mean(sorted(rates)[:2]))).abs() <= 0.05
    rows = {
        (party, "two failed and one perfect"): chance_of_table_4(study, {}),
        (party, "the same, the failures within 5 points of those reported"): _two_and_one(
            near, scores.kind == "perfect"
        ),
    }
    for party, rate in {entry.party: entry.reported for entry in reported(6)}.items():
        kind, chance = (
            ("perfect", chance_all_trials_perfect)
            if rate > 0.5
            else ("failed", chance_all_trials_fail)
        )
        outcome = f"every trial {kind}, each the best of {study.best_of}"
        rows[party, outcome] = chance(study, {"party": party.split(", ")})
    index = pd.MultiIndex.from_tuples(rows, names=["party", "outcome"])
    return pd.DataFrame(list(rows.values()), index)


@_register
def chance_of_table_4(study: Trials, claim: Claim) -> Estimate:
    kind = study._scores(study.battle).kind
    return _two_and_one(kind == "failed", kind == "perfect")


@_register
def aggressive_win_rate(study: Trials, claim: Claim) -> Estimate:
    return _pooled(study, study.battle, "aggressive")


@_register
def random_win_rate(study: Trials, claim: Claim) -> Estimate:
    return _pooled(study, study.battle, "random")


def _kept_is(study: Trials, claim: Claim, kind: str) -> Estimate:
    """The chance that the training which is kept, of `best_of`, gives this kind of table."""
    battle, k = _battle(study, claim), study.best_of
    flags = study._scores(battle).kind == kind
    every = _mapped(lambda p: p**k, stats.share(flags))
    some = _mapped(lambda p: 1 - (1 - p) ** k, stats.share(flags))
    if study.kept_by == "test":
        return every if kind == "failed" else some
    if flags.nunique() == 1:  # resampling cannot show a kind that no seed showed
        return Estimate(every.value, every.low, some.high)

    def chance(flags: Floats, late_rewards: Floats) -> float:
        return min(1.0, float(flags[np.argsort(late_rewards)] @ _chances_of_rank(len(flags), k)))

    return resampled(chance, flags, [late_reward(run) for run in study._runs(battle)])


def _chances_of_rank(count: int, k: int) -> Floats:
    """For so many results, worst first, the chance that each is the best of `k` drawn from them."""
    return np.diff(np.linspace(0, 1, count + 1) ** k)


@_register
def chance_all_trials_fail(study: Trials, claim: Claim) -> Estimate:
    trials = study._trials_of(claim["party"])
    return _mapped(lambda p: p**trials, _kept_is(study, claim, "failed"))


@_register
def chance_all_trials_perfect(study: Trials, claim: Claim) -> Estimate:
    trials = study._trials_of(claim["party"])
    return _mapped(lambda p: p**trials, _kept_is(study, claim, "perfect"))


def _minus_aggressive(study: Trials, kind: str) -> Estimate:
    seeds = study.by_seed()
    chosen = seeds[seeds.kind == kind]
    return stats.difference(chosen.reward, chosen.aggressive_reward)


@_register
def perfect_minus_aggressive(study: Trials, claim: Claim) -> Estimate:
    return _minus_aggressive(study, "perfect")


@_register
def failed_minus_aggressive(study: Trials, claim: Claim) -> Estimate:
    return _minus_aggressive(study, "failed")


@_register
def random_minus_aggressive(study: Trials, claim: Claim) -> Estimate:
    seeds = study.by_seed()
    return stats.difference(seeds.random_reward, seeds.aggressive_reward)


@_register
def wins_against_reward(study: Trials, claim: Claim) -> Estimate:
    def spearman(*columns: Floats) -> float:  # SciPy's own takes five times as long
        return float(np.asarray(np.corrcoef(rankdata(columns, axis=1)))[0, 1])

    scores = study._scores(study.battle)
    return resampled(spearman, scores.won, scores.reward)


@_register
def share_in_between(study: Trials, claim: Claim) -> Estimate:
    return stats.share(study._scores(study.battle).kind == "in between")


@_register
def variance_from_training(study: Trials, claim: Claim) -> Estimate:
    def between(*tests: Floats) -> float:
        within = np.var(tests, axis=0, ddof=1).mean()
        return float(np.maximum(0, 1 - within / np.var(tests, axis=1, ddof=1).mean()))

    def retested(run: Run, _: Progress) -> list[float]:
        return [study._test(study.battle, run.policy, run.seed, n).won.mean() for n in (2, 3, 4)]

    retests = np.transpose(parallel_map(retested, study._runs(study.battle), Progress(), each=0))
    return resampled(between, study._scores(study.battle).won, *retests)


@_register
def reward_near_battle_200(study: Trials, claim: Claim) -> Estimate:
    return stats.mean(_training_rewards(study, study.battle)[:, 150:250].mean(axis=1))


@_register
def drift_after_battle_400(study: Trials, claim: Claim) -> Estimate:
    rewards = _training_rewards(study, study.battle)
    return stats.difference(rewards[:, -100:].mean(axis=1), rewards[:, 400:500].mean(axis=1))


@_register
def wobble_without_roll(study: Trials, claim: Claim) -> Estimate:
    battles = study.battle.replace(spread=0.0), study.battle
    deviations = (_training_rewards(study, battle)[:, 400:].std(axis=1) for battle in battles)
    return resampled(_ratio_of_means, *deviations)


@_register
def aggressive_reward(study: Trials, claim: Claim) -> Estimate:
    return stats.mean(study._baseline(_battle(study, claim), "aggressive").reward)


@_register
def share_out_earning(study: Trials, claim: Claim) -> Estimate:
    battle = _battle(study, claim)
    return stats.share(study._scores(battle).reward > study._baseline(battle, "aggressive").reward)


@_register
def failures_left(study: Trials, claim: Claim) -> Estimate:
    changed, usual = study._scores(_battle(study, claim)), study._scores(study.battle)
    return resampled(_ratio_of_means, changed.kind == "failed", usual.kind == "failed")


@_register
def win_rate_gain(study: Trials, claim: Claim) -> Estimate:
    changed, usual = study._scores(_battle(study, claim)), study._scores(study.battle)
    return stats.difference(changed.won, usual.won, within=stats.SIGNED)


@_register
def random_with_other_stats(study: Trials, claim: Claim) -> Estimate:
    battle, player = study.battle, claim.get("player", "random")
    usual = {
        "hero_power": battle.hero_power,
        "boss_power": battle.boss_power,
        "boss_hp": float(battle.setup.fighters[-1].max_hp),
    }
    return max(
        _pooled(study, battle.replace(**{name: value * (1 + sign * claim["change"])}), player)
        for name, value in usual.items()
        for sign in (-1, 1)
    )
