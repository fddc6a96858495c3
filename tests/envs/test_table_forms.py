"""A table of transitions, in the forms that courses and other libraries give one."""

from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from environments import LAKE
from pytest import approx
from scipy import sparse

from rlnotes import TableGame, evaluate, solve

# The forest of MDPtoolbox, by action (wait or cut), state and next state.
FOREST = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
PAY = np.array([[0, 0], [0, 1], [4, 2]])


@pytest.mark.parametrize(
    "given",
    [
        (FOREST, PAY),
        (FOREST.swapaxes(0, 1), PAY),
        (FOREST, np.repeat(PAY.T[:, :, None], 3, axis=2)),
        ([sparse.csr_array(part) for part in FOREST], PAY.tolist()),
        ((FOREST, PAY),),
        (SimpleNamespace(P=FOREST, R=PAY),),
        (TableGame(FOREST, PAY),),
    ],
)
def test_arrays_give_the_toolboxs_published_values(given):
    assert solve(*given, gamma=0.9).values == approx([26.244, 29.484, 33.484])


def test_an_absorbing_state_ends_the_game():
    game = TableGame([[[1, 0], [0, 1]], [[0, 1], [0, 1]]], [[0, 3], [0, 0]], first_axis="state")
    assert evaluate(game, [1, 0], episodes=1).iloc[0].tolist() == [3, 1]


def test_a_cube_is_refused_until_its_first_axis_is_named():
    """MDPtoolbox's small example, with its published values."""
    P = np.array([[[0.5, 0.5], [0.8, 0.2]], [[0.0, 1.0], [0.1, 0.9]]])
    R = np.array([[5, 10], [-1, 2]])
    for chances, first in (P, "action"), (P.swapaxes(0, 1), "state"):
        env = Listed(gymnasium.spaces.Discrete(2), gymnasium.spaces.Discrete(2), chances)
        env.R = R
        for given in (chances, R), ((chances, R),), (SimpleNamespace(P=chances, R=R),), (env,):
            values = solve(*given, gamma=0.9, first_axis=first).values
            assert values == approx([42.4419, 36.0465], abs=1e-4)
            with pytest.raises(ValueError, match="first_axis"):
                solve(*given)
    with pytest.raises(ValueError, match="as many actions as states"):
        TableGame(P, R)
    with pytest.raises(ValueError, match="does not fit first_axis='state'"):
        TableGame(FOREST, PAY, first_axis="state")


class Listed(gymnasium.Env):
    """Plays the first transition that its table lists."""

    def __init__(self, observations, actions, P):
        self.observation_space, self.action_space, self.P = observations, actions, P

    def reset(self, *, seed=None, options=None):
        self.now = next(iter(self.P))
        return self.now, {}

    def step(self, action):
        _, self.now, reward, done = self.P[self.now][action][0]
        return self.now, reward, done, False, {}


@pytest.mark.parametrize("first_action", [0, 1, -1])
@pytest.mark.parametrize(
    ("space", "names"),
    [
        (gymnasium.spaces.Discrete(3, start=1), [1, 2, 3]),
        (gymnasium.spaces.Discrete(3, start=-1), [-1, 0, 1]),
        (gymnasium.spaces.Tuple([gymnasium.spaces.Discrete(3)]), [(0,), (1,), (2,)]),
    ],
)
def test_a_table_may_be_keyed_by_the_environments_own_values(space, names, first_action):
    (near, far, end), stop, go = names, first_action, first_action + 1
    P = {
        near: {stop: [(1, end, 1, True)], go: [(1, far, 0, False)]},
        far: {stop: [(1, end, 8, True)], go: [(1, end, 0, True)]},
    }
    env = Listed(space, gymnasium.spaces.Discrete(2, start=first_action), P)
    best = solve(env, gamma=0.5)
    assert best.values.tolist() == [4, 8, 0] and best.policy[:2].tolist() == [go, stop]
    assert evaluate(env, best.policy, episodes=1).reward[0] == 8


PAYS_ITS_STATE = [[[(1, 0, state, True)]] for state in range(3)]


@pytest.mark.parametrize(
    ("start", "shares"),
    [
        ([0.25, 0, 0.75], [0.25, 0, 0.75]),
        (np.array([0.1, 0.2, 0.7], np.float32), [0.1, 0.2, 0.7]),
        ({2: 0.9, 1: 0.1}, [0, 0.1, 0.9]),
        (np.eye(3)[2], [0, 0, 1]),
        ([0, 2, 2], [1 / 3, 0, 2 / 3]),
        (np.array(1), [0, 1, 0]),
    ],
)
def test_a_start_is_states_or_their_probabilities(start, shares):
    played = evaluate(TableGame(PAYS_ITS_STATE, start=start), "random", episodes=20_000)
    assert [(played.reward == state).mean() for state in range(3)] == approx(shares, abs=0.015)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ([0, 0, 1], "could be a list of states or their probabilities"),
        ([0.5, 0.5], "2 probabilities, but the game has 3 states"),
        ([0.5, 0.4, 0.0], "add up to 1, not 0.9"),
        ({0: 1.5, 1: -0.5}, "each probability of start"),
        ({3: 1.0}, "from 0 to 2"),
    ],
)
def test_a_start_that_is_unclear_is_refused(start, message):
    with pytest.raises(ValueError, match=message):
        TableGame(PAYS_ITS_STATE, start=start)


def test_a_bare_table():
    assert solve(gymnasium.make(LAKE).unwrapped.P).values[0] == approx(0.542026, abs=1e-6)


def test_rounding_dust_is_no_chance():
    P = [[[(1 - 0.8 - 0.2, 0, 9.0, True), (0.8, 0, 0.0, False), (0.2, 0, 1.0, True)]]]
    assert solve(P, gamma=1).values[0] == approx(1)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ((FOREST,), "needs its rewards"),
        ((FOREST, PAY.T), "R must be an array"),
        (([[[(-0.1, 0, 0, True), (1.1, 0, 0, True)]]],), "each chance must be"),
    ],
)
def test_mistake(given, message):
    with pytest.raises((ValueError, TypeError), match=message):
        solve(*given)
