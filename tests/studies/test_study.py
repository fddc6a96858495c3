import math

import numpy as np
import pytest
from conftest import ROOT, SAMPLES
from pytest import approx

from rlnotes import Outcome, QLearning, evaluate, stats, train
from rlnotes.rpg import Battle, Study
from rlnotes.studies.verdicts import read_claims, verdict

pytestmark = pytest.mark.slow


def test_intervals_match_published_examples():
    wilson = stats.share(np.arange(263) < 81)  # Newcombe (1998), example 1
    assert (wilson.low, wilson.high) == approx((0.2553, 0.3662), abs=5e-5)
    first = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]  # Student's sleep data
    second = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    assert stats.difference(first, second) == approx((1.58, 0.7001, 2.4599), abs=5e-5)
    assert f"{wilson:.0%}" == "31% (95% interval 26% to 37%)"


@pytest.mark.parametrize(
    ("low", "high", "claim", "expected"),
    [
        (1, 2, {"at_least": 0}, "reproduced"),
        (-1, 2, {"at_least": 0}, "cannot be told"),
        (-2, -1, {"at_least": 0}, "not reproduced"),
        (-2, -1, {"at_least": 0, "refutable": False}, "cannot be told"),
        (6, 7, {"at_least": 0, "at_most": 5}, "not reproduced"),
        (0, 0, {"at_least": 0}, "cannot be told"),
        (math.nan, math.nan, {"at_most": 5}, "cannot be told"),
    ],
)
def test_verdict(low, high, claim, expected):
    assert verdict(stats.Estimate((low + high) / 2, low, high), claim)[0] == expected


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (-2, -1, ("reproduced", "")),
        (-1, 0.5, ("reproduced", "")),
        (0.1, 0.5, ("cannot be told", "the control holds too")),
        (-1, 1.5, ("cannot be told", "it is not clearly apart from the control")),
        (math.nan, math.nan, ("cannot be told", "it is not clearly apart from the control")),
    ],
)
def test_a_control_can_take_a_verdict_away_but_never_gives_one(low, high, expected):
    control = stats.Estimate(low, low, high)
    assert verdict(stats.Estimate(1.5, 1, 2), {"at_least": 0}, control) == expected
    assert verdict(stats.Estimate(-5, -6, -4), {"at_least": 0}, control)[0] == "not reproduced"


@pytest.mark.parametrize("thesis", ["rpg", "thule"])
def test_every_claim_has_a_control_and_format_1_reads_as_the_same_claims_without(thesis):
    ours = read_claims(ROOT / "data" / thesis / "claims.toml")["claim"]
    frozen = read_claims(SAMPLES / "claims-2" / f"{thesis}.toml")["claim"]
    old = read_claims(SAMPLES / "claims-1" / f"{thesis}.toml")["claim"]
    assert all(claim["control"]["words"] for claim in ours + frozen)
    for claim, was in zip(frozen, old, strict=True):
        assert claim | {"measured_as": ""} == was | {"measured_as": "", "control": claim["control"]}


def test_a_study_trains_for_as_long_as_it_is_told():
    study = Study.preset("text", seeds=[7, 8, 9], episodes=40, best_of=1)
    run = train(Battle(), QLearning(), episodes=40, seed=8)
    assert study.figure(1).query("trial == 2").reward.tolist() == run.history.reward.tolist()
    assert study.claims().measured[["5a", "5b", "5c"]].tolist() == ["unknown"] * 3


def test_a_trial_is_a_plain_training_and_test():
    study = Study(seeds=[7, 8, 9])
    run = train(Battle(), QLearning(alpha=0.1, gamma=0.99), episodes=1000, seed=8)
    test = evaluate(Battle(), run.policy, episodes=500, seed=8)
    assert study.figure(1).query("trial == 2").reward.tolist() == run.history.reward.tolist()
    assert study.table(4).measured[1] == study.by_seed().won[8] == test.won.mean()
    assert study.table(5).query("trial == 2").reward.nunique() == 3


def test_the_best_of_several_beats_a_single_training():
    one, many = (Study(best_of=k).table(6).measured[1:4].mean() for k in (1, 12))
    assert many > max(one, 0.9)


def test_verdicts_follow_the_rules_in_play():
    usual = Study(seeds=range(12), progress=False).claims().verdict
    battle = Battle(script_checks_mp=False, boss_power=1.3)
    other = Study(seeds=range(12), battle=battle, progress=False).claims().verdict
    assert usual["8a"] == "cannot be told"  # since random play stops failing too
    assert (usual["6a"], other["6a"]) == ("not reproduced", "reproduced")
    assert (usual["T4b"], other["T4b"]) == ("reproduced", "not reproduced")


def test_an_interval_stops_where_its_quantity_does():
    assert stats.mean([0, 0, 0, 1]).low < 0 == stats.mean([0, 0, 0, 1], within=(0, 192)).low
    assert stats.difference([1, 1, 0.5], [0, 0, 0], within=(-1, 1)).high == 1
    with pytest.raises(ValueError, match="not within 0 to 1"):
        stats.mean([0.5, 2], within=(0, 1))


def test_a_frozen_test_is_the_loop_that_never_updates_its_state():
    study = Study.preset("fitted", seeds=[0, 1, 2], progress=False)
    game, rng = study.battle, np.random.default_rng(0)
    for seed, won in study.by_seed().won.items():
        q, wins = train(game, study.learner, episodes=1000, seed=seed).q, []
        for _ in range(500):
            state, done = game.reset(rng), False
            while not done:
                *_, done = game.step(q[state].argmax(), rng)
            wins.append(game.outcome == Outcome.WON)
        assert np.mean(wins) == approx(won, abs=0.06)


def test_the_frozen_test_gives_the_clusters_and_experiment_3_on_fresh_seeds():
    study = Study.preset("fitted", seeds=range(300, 400), progress=False)
    won = study.by_seed().won
    assert won.between(0.08, 0.18).mean() > 0.8 and won.max() > 0.95
    assert not won.between(0.2, 0.95).any()
    table = study.table(6)
    assert table.measured.tolist() == approx(table.reported.tolist(), abs=0.02)


def test_a_frozen_test_is_refused_where_the_first_state_varies():
    battle = Battle(roster=SAMPLES / "roster-2", party=["hero", "pilgrim"], max_rounds=2)
    study = Study(battle=battle, test_state="frozen", seeds=range(3), progress=False)
    with pytest.raises(ValueError, match="always starts in the same state"):
        study.by_seed()
