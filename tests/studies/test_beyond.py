"""The repairs, and the thesis's future work."""

import numpy as np
import pandas as pd
import pytest
from ports import sticks
from small_games import Walk, solo, stride

from rlnotes import evaluate, evaluate_many, reference, thule, train, train_many
from rlnotes.rpg import Battle, Fight, Study, recommended, uniqueness
from rlnotes.studies.kikuma.ablation import PARTIES
from rlnotes.template import AI, SubState
from rlnotes.thule import KingOfThule

pytestmark = pytest.mark.slow

THULE_GOALS = {"random": 0.95, "balanced": 0.6, "late_buyer": 0.6}


def test_the_repair_wins_on_95_of_100_seeds_with_the_studys_budget():
    battle, learner = recommended()
    runs = train_many(battle, learner, episodes=1000, seeds=range(100))
    assert (evaluate_many(battle, runs).won >= 0.95).sum() >= 95


@pytest.mark.parametrize("party", PARTIES, ids="-".join)
def test_the_repair_matches_the_better_script_under_the_same_rules(party):
    battle, learner = recommended(party)
    scripts = [evaluate(Battle(party=party), s, episodes=2000) for s in ("aggressive", "cautious")]
    assert evaluate(battle, "cautious", episodes=2000).length.equals(scripts[1].length)
    won = evaluate(battle, train(battle, learner, episodes=20_000).policy, episodes=2000).won.mean()
    assert won >= max(0.5, *(script.won.mean() - 0.02 for script in scripts))


@pytest.mark.parametrize("gamma", [1, 0.9])
def test_potential_rewards_add_up_to_the_same_whatever_the_party_does(gamma):
    plain = recommended()[0]
    bonus = plain.rewards.replace(potential_health=40, potential_buff=25)
    for seed in range(3):
        fights = [
            Fight(battle, seed=seed)
            for battle in (plain, plain.replace(rewards=bonus, potential_gamma=gamma))
        ]
        rng, extra = np.random.default_rng(seed), []
        while fights[0].hero:
            move = list(fights[0].moves)[rng.choice(fights[0].combat.legal.nonzero()[0])]
            extra.append(-fights[0].act(move) + fights[1].act(move))
        assert max(extra) > 10
        assert extra @ gamma ** np.arange(len(extra)) == pytest.approx(-40)


def test_uniqueness_counts_only_skills_that_one_job_has(roster):
    path = roster / "jobs.csv"
    path.write_text(path.read_text().replace("Fireball, Lightning", "Fireball, Slash"))
    battle = Battle(roster=roster, party=["warrior"], without_mp="lose_turn")
    moves = {"Attack": 2, "Slash": 3, "Thunder Slash": 4, "no MP": 1}
    counts = pd.DataFrame([moves]).add_prefix("warrior: ")
    assert uniqueness(battle, counts).item() == 0.4


def test_the_kept_ablation_is_what_the_code_gives():
    fresh = Study(seeds=range(3)).ablation(most=1).set_index(["remedies", "seed"])
    kept = reference("rpg-ablation").set_index(["remedies", "seed"])
    assert len(kept) == 2**7 * 100
    pd.testing.assert_frame_equal(fresh, kept.loc[fresh.index])


def test_the_priest_can_stand_elsewhere():
    parties = Study(priest="first", seeds=range(3), best_of=1).table(6).party
    assert set(parties) == {
        "warrior, warrior, warrior",
        "priest, warrior, warrior",
        "priest, mage, mage",
    }


def thule_wins(seed):
    policy = thule.recommended(seed=seed, progress=False)
    games = {opponent: KingOfThule(opponent=opponent) for opponent in THULE_GOALS}
    return {o: evaluate(g, policy, episodes=20_000, seed=seed).won.mean() for o, g in games.items()}


@pytest.mark.full
def test_the_recommended_thule_ai_meets_its_goals_on_a_fresh_seed():
    seed = 500  # its settings were chosen on seeds from 1000 up
    assert seed not in set(reference("thule-recommended").seed)
    for opponent, won in thule_wins(seed).items():
        assert won >= THULE_GOALS[opponent], opponent


@pytest.mark.full
def test_the_kept_wins_of_the_recommended_thule_ai_are_what_the_code_gives():
    kept = reference("thule-recommended").query("seed == 0").set_index("opponent").won
    assert thule_wins(0) == pytest.approx(kept[list(THULE_GOALS)].to_dict())
    assert all(kept[opponent] >= goal for opponent, goal in THULE_GOALS.items())


def test_interpolation_borrows_from_the_nearest_states():
    actions = [
        stride("win", lambda game, rng: 10 - game.place),
        stride("fail", lambda g, r: 11 - g.place),
    ]
    port = solo(actions, end=10)
    port = port.replace(substates=[SubState("place", lambda game, player: min(game.place, 10))])
    far = port.replace(new=lambda rng: Walk(5))
    rates = []
    for interpolate in (False, True):
        ai = AI(port, interpolate=interpolate, draw=-1)
        ai.train(10)
        rates.append(evaluate(far, ai, episodes=200).won.mean())
    assert rates == [pytest.approx(0.5, abs=0.1), 1]


def test_training_against_an_opponent_learns_its_habits_from_one_seat():
    greedy = sticks().replace(opponent=lambda game, player, rng: f"take {min(2, game['left'])}")
    ai = AI(sticks())
    moves = ai.train(200, against=greedy).moves
    assert (moves.player == moves.game % 2).all()
    assert evaluate(greedy, ai).won.all()


def test_starts_from_anywhere_vary_and_replay():
    game = KingOfThule(start="anywhere")
    matches = [thule.Match(game, seed=seed) for seed in range(30)]
    assert len({match.round for match in matches}) > 8 and max(m.coins for m in matches) > 5
    period = AI(game).train(2)
    assert thule.replay(1, period, game).winner == period.games.winner[1]


def test_the_summary_is_the_state_that_a_table_sees():
    from rlnotes.thule.rules.observations import SUMMARY_SIZES, summary_state

    for seed in range(10):
        match = thule.Match(KingOfThule(sees="summary", start="anywhere"), seed=seed)
        match._core.read_substates(0)
        assert np.ravel_multi_index(match._core.substates, SUMMARY_SIZES) == summary_state(
            match._world, 0
        )
