"""The learners against the textbook's pseudocode and against exact answers."""

import gymnasium
import numpy as np
import pytest
import textbook_games as games
from environments import CLIFF, LAKE, TAXI
from pytest import approx
from small_games import Corridor

from rlnotes import (
    Decay,
    DoubleQLearning,
    ExpectedSarsa,
    Linear,
    MonteCarlo,
    Outcome,
    PerVisit,
    QLearning,
    Sarsa,
    TableGame,
    evaluate_many,
    solve,
    train,
    train_many,
)

LEARNERS = [QLearning, Sarsa, ExpectedSarsa, DoubleQLearning]


def textbook(game, rule, n, episodes, seed, alpha=0.3, gamma=0.9, epsilon=0.2):
    """n-step control after Sutton and Barto's chapter 7, drawing numbers in the package's order."""
    rng, q = np.random.default_rng(seed), np.zeros((game.n_states, game.n_actions))

    def choose(state):
        options = game.legal_actions()
        if rng.random() >= epsilon:
            options = [a for a in options if q[state, a] == q[state, options].max()]
            if len(options) == 1:
                return options[0]
        return options[int(rng.random() * len(options))]

    for _ in range(episodes):
        states, rewards, over, learned = [game.reset(rng)], [], False, 0
        actions = [choose(states[0])]
        while not over:
            state, reward, done = game.step(actions[-1], rng)
            states.append(state)
            rewards.append(reward)
            over = done or len(rewards) == game.max_steps
            if rule is Sarsa and not done:
                actions.append(choose(state))
            while learned < len(rewards) and (over or learned + n <= len(rewards)):
                target = sum(gamma**k * r for k, r in enumerate(rewards[learned:]))
                if not done:
                    values = q[state, game.legal_actions()]
                    target += (
                        gamma ** (len(rewards) - learned)
                        * {
                            QLearning: values.max(),
                            Sarsa: q[state, actions[-1]],
                            ExpectedSarsa: (1 - epsilon) * values.max() + epsilon * values.mean(),
                        }[rule]
                    )
                pair = states[learned], actions[learned]
                q[pair] += alpha * (target - q[pair])
                learned += 1
            if rule is not Sarsa and not over:
                actions.append(choose(state))
    return q


@pytest.mark.parametrize("rule", LEARNERS[:3])
@pytest.mark.parametrize("n", [1, 2, 4, "episode"])
def test_same_table_as_the_textbook(rule, n):
    learner = rule(alpha=0.3, gamma=0.9, epsilon=0.2, n_steps=n)
    expected = textbook(Corridor(), rule, 99 if n == "episode" else n, episodes=200, seed=3)
    assert train(Corridor(), learner, episodes=200, seed=3).q == approx(expected, abs=1e-9)


@pytest.mark.parametrize("rule", LEARNERS)
@pytest.mark.parametrize("n", [1, 3, "episode"])
def test_every_learner_approaches_the_exact_value(rule, n):
    """All but the one-step Q-learners learn what their own, exploring, play is worth."""
    game, epsilon = games.four_by_three(), 0.1
    learner = rule(alpha=PerVisit(), gamma=1, epsilon=epsilon, n_steps=n)
    runs = train_many(game, learner, episodes=100_000, seeds=range(5), progress=False)
    slips = [[(epsilon / 4 * p, *rest) for a in state for p, *rest in a] for state in game.P]
    exploring = [
        [[((1 - epsilon) * p, *rest) for p, *rest in action] + slip for action in state]
        for state, slip in zip(game.P, slips, strict=True)
    ]
    lowest = solve(TableGame(exploring), gamma=1).values[8]
    learned = np.median([run.q[8].max() for run in runs])
    if rule in (QLearning, DoubleQLearning):
        assert (0.705 if n == 1 else lowest) - 0.02 < learned < 0.705 + 0.02
    else:
        assert learned == approx(lowest, abs=0.02)
    assert evaluate_many(game, runs, episodes=5000).reward.median() == approx(0.705, abs=0.02)


@pytest.mark.parametrize(
    ("make", "gamma", "episodes", "within"),
    [
        (lambda: gymnasium.make(LAKE), 0.99, 400_000, 0.03),
        (lambda: gymnasium.make(TAXI), 0.9, 30_000, 0.1),
        (lambda: TableGame(games.five_by_five(), start=range(25), max_steps=20), 0.9, 50_000, 0.05),
        (games.windy, 1, 30_000, 0.05),
        (lambda: games.gambler(goal=16), 1, 3_000_000, 0.04),
    ],
)
def test_q_learning_approaches_the_exact_values(make, gamma, episodes, within):
    game = make()
    learner = QLearning(alpha=PerVisit(power=0.6), gamma=gamma, epsilon=0.7)
    run, best = train(game, learner, episodes=episodes, progress=False), solve(game, gamma=gamma)
    often = run.visits.sum(axis=1) > 1000
    assert often.sum() >= 10
    assert run.q.max(axis=1)[often] == approx(best.values[often], abs=within)


def test_on_the_cliff_q_learning_finds_the_edge_and_sarsa_falls_less():
    cliff = gymnasium.make(CLIFF)
    bold, safe = (
        train_many(cliff, rule(alpha=0.5, gamma=1, epsilon=0.1), episodes=500, seeds=range(20))
        for rule in (QLearning, Sarsa)
    )
    tested = evaluate_many(cliff, bold, episodes=1)
    assert (tested.reward == -13).all() and tested.won.all()
    late = [np.mean([run.history.reward[-200:] for run in runs]) for runs in (bold, safe)]
    assert late[1] > late[0] + 10


def test_double_q_learning_resists_maximisation_bias():
    """Sutton and Barto's example 6.7: left leads to many noisy actions worth -0.1."""
    noisy = [[(0.5, 0, 0.9, True), (0.5, 0, -1.1, True)]] * 10
    game = TableGame([[[(1, 1, 0, False)], [(1, 0, 0, True)]], noisy])
    lefts = [
        np.mean(
            [
                run.visits[0, 0] / 100
                for run in train_many(game, learner, episodes=100, seeds=range(200))
            ]
        )
        for learner in (QLearning(gamma=1, epsilon=0.1), DoubleQLearning(gamma=1, epsilon=0.1))
    ]
    assert lefts[0] > 0.6 > 0.35 > lefts[1]


class Treadmill:
    n_states = n_actions = 1

    def __init__(self, outcome):
        self.outcome = outcome

    def reset(self, rng):
        return 0

    def step(self, action, rng):
        return 0, 1, self.outcome


@pytest.mark.parametrize("rule", LEARNERS)
@pytest.mark.parametrize("n", [1, 3, "episode"])
def test_a_time_limit_is_not_the_end(rule, n):
    learner = rule(alpha=0.5, gamma=0.9, n_steps=n)
    for game in (Treadmill(False), Treadmill(Outcome.CUT), TableGame([[[(1, 0, 1, False)]]])):
        run = train(game, learner, episodes=600, max_steps=5, details=True)
        assert run.q[0, 0] == approx(10, abs=0.01)
        assert run.history.cut.all()
    assert train(Treadmill(True), learner, episodes=200).q[0, 0] == approx(1)


@pytest.mark.parametrize("rule", LEARNERS)
def test_a_forbidden_action_is_in_neither_the_choice_nor_the_target(rule):
    game = TableGame({0: {0: [(1, 1, 0, False)]}, 1: {1: [(1, 0, -1, True)]}})
    run = train(game, rule(gamma=1, initial=50, alpha=0.5, epsilon=0.5), episodes=500)
    assert run.q[0, 0] == approx(-1)
    assert run.visits.tolist() == [[500, 0], [0, 500]]
    assert np.asarray(run.policy).tolist() == [0, 1]


@pytest.mark.parametrize("rule", LEARNERS)
def test_no_value_leaks_across_episodes(rule):
    lake = gymnasium.make(LAKE, is_slippery=False)
    assert 0.99 < train(lake, rule(gamma=1, alpha=0.5, n_steps=2), episodes=3000).q.max() <= 1


def test_ties():
    bandit = TableGame([[[(1, 0, 0, True)]] * 4])
    shared = train(bandit, QLearning(epsilon=0), episodes=8000).visits[0]
    assert shared == approx([2000] * 4, abs=150)
    assert train(bandit, QLearning(epsilon=0, ties="first"), episodes=9).visits[0, 0] == 9


def test_schedules_set_the_rates():
    assert [Decay()(n) for n in (0, 1, 5000)] == approx([1, 0.995, 0.01])
    assert [Linear(start=1, end=0.5, episodes=10)(n) for n in (0, 5, 99)] == [1, 0.75, 0.5]
    bandit = TableGame([[[(1, 0, 1, True)], [(1, 0, -1, True)]]])
    won = train(bandit, QLearning(epsilon=lambda n: float(n < 500))).history.reward > 0
    assert won[:500].mean() == approx(0.5, abs=0.08) and won[500:].all()
    once = train(Treadmill(True), QLearning(alpha=lambda n: 0.25 * (n == 3)), episodes=9)
    assert once.q[0, 0] == 0.25
    coin = train(
        TableGame([[[(0.3, 0, 1, True), (0.7, 0, 0, True)]]]), QLearning(alpha=PerVisit(power=1))
    )
    assert coin.q[0, 0] == approx(coin.history.reward.mean())


class Countdown:
    """Pays 1, 2 and 4, and passes through state 0 twice."""

    n_states, n_actions = 2, 1

    def reset(self, rng):
        self.time = 0
        return 0

    def step(self, action, rng):
        self.time += 1
        return self.time % 2, 2.0 ** (self.time - 1), self.time == 3


def test_monte_carlo_averages_the_return_of_every_visit():
    learner = MonteCarlo(alpha=PerVisit(power=1), gamma=0.25, initial=100)
    first, second, third = 1 + 2 / 4 + 4 / 16, 2 + 4 / 4, 4
    assert train(Countdown(), learner, episodes=1).q[:, 0] == approx([(first + third) / 2, second])


def test_monte_carlo_with_shorter_targets_is_q_learning():
    learner = MonteCarlo(gamma=0.5)
    assert repr(learner.replace(alpha=0.3)) == "MonteCarlo(alpha=0.3, gamma=0.5)"
    assert learner.replace(n_steps=2) == QLearning(gamma=0.5, n_steps=2)
    with pytest.raises((TypeError, ValueError), match="n_steps"):
        MonteCarlo(n_steps=2)
