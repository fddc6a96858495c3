"""Tables of probabilities, against exact values and plain counts."""

import gymnasium
import numpy as np
import pytest
from pytest import approx

from rlnotes import StochasticPolicy, TableGame, customise, evaluate, rpg, solve
from rlnotes.rpg import Battle


class Menu:
    """One choice among these actions, which pays the action's number."""

    n_states, n_actions = 1, 4

    def __init__(self, legal=(0, 1, 2, 3)):
        self.legal = list(legal)

    def legal_actions(self):
        return self.legal

    def reset(self, rng):
        return 0

    def step(self, action, rng):
        return 0, float(action), True


def shares(game, row, **options):
    taken = evaluate(game, StochasticPolicy([row]), episodes=20_000, **options).reward
    return np.bincount(taken.astype(int), minlength=4) / len(taken)


@pytest.mark.parametrize(
    ("legal", "epsilon", "expected"),
    [
        ((0, 1, 2, 3), 0, [0.1, 0, 0.6, 0.3]),
        ((0, 1, 3), 0, [0.25, 0, 0, 0.75]),
        ((0, 1, 2, 3), 0.4, [0.16, 0.1, 0.46, 0.28]),
    ],
)
def test_actions_are_drawn_by_their_probabilities(legal, epsilon, expected):
    found = shares(Menu(legal), [0.1, 0, 0.6, 0.3], epsilon=epsilon)
    assert found == approx(expected, abs=0.012)
    assert list(found == 0) == [share == 0 for share in expected]


def test_the_short_corridor_has_the_books_value():
    """Sutton and Barto's example 13.1, in which every deterministic policy walks for ever."""
    leads_to = [(0, 1), (2, 0), (1, 3), (3, 3)]
    table = [[[(1.0, to, -1.0, to == 3)] for to in row] for row in leads_to]
    alike = customise(TableGame(table), state=lambda square: 0, n_states=1)
    played = evaluate(alike, StochasticPolicy([[0.41, 0.59]]), episodes=50_000)
    assert played.reward.mean() == approx(-11.66, abs=0.15)


def test_a_policy_on_the_frozen_lake_wins_as_its_bellman_equations_say():
    lake = gymnasium.make("FrozenLake-v1", max_episode_steps=10_000)
    policy = np.full((16, 4), 0.05, np.float32)
    policy[range(16), solve(lake, gamma=0.99).q.argmax(axis=1)] = 0.85
    moves, paid = np.zeros((16, 16)), np.zeros(16)
    for (state, action), chance in np.ndenumerate(policy):
        for probability, to, reward, done in lake.unwrapped.P[state][action]:
            moves[state, to] += chance * probability * (not done)
            paid[state] += chance * probability * reward
    exact = np.linalg.solve(np.eye(16) - moves, paid)[0]
    played = evaluate(lake, StochasticPolicy(policy), episodes=40_000)
    assert played.reward.mean() == approx(exact, abs=0.008)


@pytest.mark.parametrize("settings", [{}, {"without_mp": "forbidden"}, {"actions": "joint"}])
def test_a_replay_draws_what_evaluate_draws(settings):
    battle = Battle(sees=["hero"], **settings)
    rng = np.random.default_rng(1)
    policy = StochasticPolicy(rng.dirichlet(np.ones(battle.n_actions), battle.n_states))
    for seed in range(4):
        fight = rpg.replay(battle, policy, seed=seed)
        first = evaluate(battle, policy, episodes=1, seed=seed).iloc[0]
        assert fight.log.reward.sum() == approx(first.reward)


def test_a_state_with_no_probability_on_a_legal_action_is_named():
    with pytest.raises(ValueError, match=r"state 0 is not allowed now.*\[1\]"):
        shares(Menu([1]), [0.1, 0, 0.6, 0.3])
    battle = Battle(sees=["hero"])
    with pytest.raises(ValueError, match="is not allowed now"):
        rpg.replay(battle, StochasticPolicy(np.zeros((battle.n_states, battle.n_actions))))


@pytest.mark.parametrize("row", [[0.5, 0.6], [1.5, -0.5], [np.nan, 1], [np.inf, 0], [1, -1]])
def test_a_row_that_is_not_probabilities_is_named(row):
    with pytest.raises(ValueError, match="Those of state 1 are"):
        StochasticPolicy([[0.5, 0.5], row])


@pytest.mark.parametrize("given", [[0.5, 0.5], "random", [[1], [0.5, 0.5]], None])
def test_what_is_not_a_table_is_refused(given):
    with pytest.raises(TypeError, match="a row for each state"):
        StochasticPolicy(given)


def test_a_table_of_another_size_is_refused():
    with pytest.raises(ValueError, match=r"1 states, 2 actions.*another game.*4 actions"):
        evaluate(Menu(), StochasticPolicy([[0.5, 0.5]]))


def test_a_bare_table_is_refused_only_if_its_two_readings_differ():
    table = np.array([[0.1, 0, 0.6, 0.3]])
    with pytest.raises(ValueError, match=r"StochasticPolicy\(table\).*table - 1"):
        evaluate(Menu(), table)
    assert set(evaluate(Menu(), table - 1).reward) == {2}
    assert set(evaluate(Menu(), [[0, 0.5, 0, 0.5]]).reward) == {1, 3}
    assert set(evaluate(Menu(), [[0.1, 0, 0.6, 0.4]]).reward) == {2}
