"""The exact solver against published values."""

import functools

import gymnasium
import numpy as np
import pytest
import textbook_games as games
from environments import BIG_LAKE, BLACKJACK, CLIFF, LAKE, TAXI
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import linprog

from rlnotes import Grid, TableGame, evaluate, solve
from rlnotes.learning.solver import Bellman
from rlnotes.rpg import Battle

PAYS = [(0, 1), (1, -1)]  # a state, and what a move from it pays the mover


def test_sutton_and_barto_gridworld():
    table = games.five_by_five()
    best = solve(TableGame(table), gamma=0.9)
    assert best.values[:5] == approx([22.0, 24.4, 22.0, 19.4, 17.5], abs=0.05)
    at_random = [[[(0.25, *action[0][1:]) for action in state]] for state in table]
    values = solve(TableGame(at_random), gamma=0.9).values
    assert values[:5] == approx([3.3, 8.8, 4.4, 5.3, 1.5], abs=0.05)


def test_cliff_whose_goal_is_not_absorbing():
    assert solve(gymnasium.make(CLIFF), gamma=1).values[36] == approx(-13)


def test_windy_gridworld():
    assert solve(games.windy(), gamma=1).values[30] == approx(-15)


def test_gambler():
    best = solve(games.gambler(), gamma=1)
    assert best.values[[25, 50, 75, 99]] == approx([0.0625, 0.25, 0.4375, 0.837972], abs=1e-6)
    assert best.q[1, 2] == -np.inf


def test_russell_and_norvig_world():
    values = solve(games.four_by_three(), gamma=1).values
    assert values[:3] == approx([0.812, 0.868, 0.918], abs=5e-4)
    assert values[8:] == approx([0.705, 0.655, 0.611, 0.388], abs=5e-4)


def test_frozen_lake_which_lists_a_successor_twice():
    small, large = gymnasium.make(LAKE), gymnasium.make(BIG_LAKE)
    assert solve(small, gamma=0.99).values[0] == approx(0.542026, abs=1e-6)
    assert solve(small, gamma=1, horizon=100).values[0] == approx(0.7442, abs=5e-5)
    assert solve(large, gamma=1, horizon=200).values[0] == approx(0.9132, abs=5e-5)


@pytest.mark.parametrize(("gamma", "mean"), [(1, 7.93), (0.9, -1.26)])
def test_taxi_stops_at_a_final_transition(gamma, mean):
    taxi = gymnasium.make(TAXI)
    starts = taxi.unwrapped.initial_state_distrib
    assert solve(taxi, gamma=gamma).values @ starts == approx(mean, abs=0.005)


def test_tic_tac_toe_is_a_draw():
    table = games.tic_tac_toe()

    @functools.cache
    def n_games(state):
        return sum(n_games(move[0][1]) for move in table[state].values()) or 1

    assert (len(table), n_games(0)) == (5478, 255168)
    best = solve(TableGame(table), gamma=1)
    assert best.values[0] == 0
    corner = table[0][0][0][1]
    assert np.flatnonzero(best.q[corner] == 0).tolist() == [4]  # only the centre holds


@pytest.mark.slow
def test_pig_as_neller_and_presser_solved_it():
    assert (solve(TableGame(games.pig()), gamma=1).values[0] + 1) / 2 == approx(0.5306, abs=5e-5)


def test_without_a_discount_the_policy_still_gets_there():
    lake = gymnasium.make(BIG_LAKE, is_slippery=False)  # walking into a wall ties
    assert evaluate(lake, solve(lake, gamma=1).policy, episodes=3).won.all()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([[[(1, 0, 1, False)], [(1, 0, 0, True)]]], "pays for ever"),
        ([[[(1, 0, -1, False)]]], "never ends"),
        (games.five_by_five(), "gamma below 1"),
    ],
)
def test_an_endless_total_gets_a_message(table, message):
    with pytest.raises(ValueError, match=message):
        solve(TableGame(table), gamma=1)


def test_a_loop_without_reward_is_worth_nothing():
    absorbing = [[[(1, 1, -2, False)]], [[(1, 1, -5, True)], [(1, 1, 0, False)]]]
    best = solve(TableGame(absorbing), gamma=1)
    assert (best.values.tolist(), best.policy[1]) == ([-2, 0], 1)


def random_table(seed, n_states=6, n_actions=3):
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.ones(n_states), (n_states, n_actions))
    rewards = rng.normal(size=chances.shape)
    return [
        [
            [(chances[s, a, t], t, rewards[s, a, t], t == 0) for t in range(n_states)]
            for a in range(n_actions)
        ]
        for s in range(n_states)
    ]


@given(st.integers(0, 10**6), st.sampled_from([0, 0.5, 0.99, 1]))
def test_agrees_with_linear_programming(seed, gamma):
    table = random_table(seed)
    rows, bounds = [], []
    for state, actions in enumerate(table):
        for action in actions:
            rows.append([gamma * p * (not done) - (t == state) for p, t, _, done in action])
            bounds.append(-sum(p * reward for p, _, reward, _ in action))
    expected = linprog(np.ones(len(table)), rows, bounds, bounds=(None, None)).x
    assert solve(TableGame(table), gamma=gamma).values == approx(expected, abs=1e-6)


@given(st.integers(0, 10**6), st.sampled_from([0.9, 1]))
def test_potential_based_shaping_keeps_the_best_policy(seed, gamma):
    table, potential = random_table(seed), np.random.default_rng(seed).normal(0, 5, 6)
    shaped = [
        [
            [
                (p, t, r + gamma * potential[t] * (not done) - potential[s], done)
                for p, t, r, done in a
            ]
            for a in actions
        ]
        for s, actions in enumerate(table)
    ]
    plain, bonus = (solve(TableGame(t), gamma=gamma) for t in (table, shaped))
    assert (plain.policy == bonus.policy).all()
    assert bonus.values == approx(plain.values - potential)


def maze(size):
    """One winding passage through a square."""
    rows = ["." * size, "#" * (size - 1) + ".", "." * size, "." + "#" * (size - 1)] * (size // 4)
    return "S" + "\n".join(rows)[1:] + "\n" + "." * (size - 1) + "G"


def field(size, pits):
    cells = np.where(np.random.default_rng(0).random((size, size)) < pits, "X", ".")
    cells[0, 0], cells[-1, -1] = "S", "G"
    return "\n".join(map("".join, cells))


def sparse_table(n_states, *, ending=0.0, passing=0.0):
    """Two actions, each with three successors anywhere in the table."""
    rng, shape = np.random.default_rng(0), (n_states, 2, 3)
    columns = [rng.dirichlet(np.ones(3), shape[:2]), rng.integers(n_states, size=shape)]
    columns += [-rng.random(shape), rng.random(shape) < ending, rng.random(shape) < passing]
    return np.stack(columns, axis=-1).tolist()


def assert_best(game, gamma):
    """The values fit Bellman's equation in every state, however small they are there."""
    best = solve(game, gamma=gamma)
    for state, actions in enumerate(game.P):
        q, size = [], 0
        for moves in actions:
            terms = [p * reward for p, _, reward, *_ in moves]
            for p, after, _, done, *passes in moves:
                terms.append(p * gamma * best.values[int(after)] * (not done) * (-1) ** any(passes))
            q.append(sum(terms))
            size = max(size, sum(map(abs, terms)))
        assert max(q) - q[best.policy[state]] <= 1e-11 * size + 1e-280
        assert abs(max(q) - best.values[state]) <= 1e-12 * size + 1e-280
    return best


@pytest.mark.parametrize("gamma", [0, 0.01, 0.5, 0.9999, 1])
@pytest.mark.parametrize("step", [0, -1])
@pytest.mark.parametrize("slip", [0, 0.2])
def test_a_far_goal_is_reached_though_values_underflow_or_saturate(gamma, step, slip):
    for layout in ("S" + "." * 40 + "G", "G" + "." * 1500 + "S", maze(48)):
        grid = Grid(layout, step=step, slip=slip)
        path = grid.walk(solve(grid, gamma=gamma).policy)
        assert grid.cells[path[-1]] == "G"


def test_tiny_values_keep_their_digits():
    values = solve(Grid("S" + "." * 900 + "G"), gamma=0.5).values
    assert values[:-1] == approx(0.5 ** np.arange(900, -1, -1), rel=1e-12, abs=0)


def test_of_tied_endings_the_one_that_pays_is_chosen():
    grid = Grid("XS" + "." * 1200 + "G", pit=0)
    assert grid.walk(solve(grid, gamma=0.5).policy)[-1] == grid.cells.index("G")


def test_a_far_reward_is_reached_in_a_game_without_an_ending():
    n = 1200
    table = [[[(1, s, s == n, False)], [(1, min(s + 1, n), 0, False)]] for s in range(n + 1)]
    assert solve(TableGame(table), gamma=0.5).policy.tolist() == [1] * n + [0]


def test_with_a_horizon_too_a_tie_goes_toward_the_ending():
    grid = Grid("S" + "." * 40 + "G")
    assert grid.walk(solve(grid, gamma=1, horizon=100).policy) == list(range(42))


@pytest.fixture
def solves(monkeypatch):
    """A list that grows by one with each linear solve."""
    calls, evaluate_policy = [], Bellman.evaluate_policy
    monkeypatch.setattr(
        Bellman, "evaluate_policy", lambda *given: calls.append(1) or evaluate_policy(*given)
    )
    return calls


@pytest.mark.parametrize("gamma", [0, 0.5, 0.99, 0.9999, 1])
@pytest.mark.parametrize(("pits", "step"), [(0, -1), (0.03, 0), (0.15, 0), (0.1, -0.01)])
def test_slippery_grids_take_few_linear_solves(gamma, pits, step, solves):
    assert_best(Grid(field(40, pits), slip=0.2, step=step), gamma)
    assert len(solves) <= 12


def test_a_near_prize_does_not_hide_a_far_goal(solves):
    best = solve(Grid("gS" + "." * 5000 + "G", slip=0.2), gamma=1)
    assert best.values[1:-1] == approx(1, rel=1e-9) and len(solves) <= 2


@pytest.mark.parametrize("passing", [0, 0.5, 1])
@pytest.mark.parametrize(("gamma", "ending"), [(0, 0), (0.5, 0), (0.9999, 0), (1, 0.01)])
def test_a_random_table_is_solved_without_filling_its_matrix_in(
    gamma, ending, passing, monkeypatch
):
    from scipy.sparse import linalg

    def frugal(matrix, splu=linalg.splu, **options):
        factors = splu(matrix, **options)
        assert factors.nnz < 20 * matrix.shape[0]
        return factors

    monkeypatch.setattr(linalg, "splu", frugal)
    assert_best(TableGame(sparse_table(3000, ending=ending, passing=passing)), gamma)


@pytest.mark.parametrize("gamma", [0.5, 0.9999, 1])
def test_two_players_in_a_long_game(gamma):
    """Each takes one or two sticks, and the last stick wins."""
    table = [
        [[(1, max(left - take, 0), left <= take, left <= take, True)] for take in (1, 2)]
        for left in range(601)
    ]
    best, left = solve(TableGame(table), gamma=gamma), np.arange(1, 601)
    assert (np.sign(best.values[1:]) == np.where(left % 3, 1, -1)).all()
    assert (best.policy[1:] + 1 == left % 3)[left % 3 > 0].all()


@pytest.mark.parametrize(("gamma", "ending"), [(0.9999, 0), (1, 1e-4)])
def test_two_players_whose_values_settle_slowly(gamma, ending):
    """The first player gains 1 with every move, whoever makes it."""
    table = [[[(1 - ending, 1 - s, pay, False, True), (ending, 0, pay, True)]] for s, pay in PAYS]
    assert solve(TableGame(table), gamma=gamma).values == approx([1e4, -1e4], rel=1e-9)


@pytest.mark.slow
def test_two_players_draw_by_endless_play_unless_it_pays():
    draw = [[[(1, 0, -1, True)], [(1, 1 - s, 0, False, True)]] for s in (0, 1)]
    best = solve(TableGame(draw), gamma=1)
    assert (best.values.tolist(), best.policy.tolist()) == ([0, 0], [1, 1])
    with pytest.raises(ValueError, match="never settle"):
        solve(TableGame([[[(1, 1 - s, pay, False, True)]] for s, pay in PAYS]), gamma=1)


def test_a_hopeful_early_estimate_is_not_kept_alive_by_a_loop():
    table = [
        [[(1, 0, 0, False)], [(0.8, 0, 1, True), (0.2, 0, 0, False, True)]],  # wait, or try
    ]
    best = solve(TableGame(table), gamma=1)
    assert (best.values[0], best.policy[0]) == (approx(0.8 / 1.2, rel=1e-9), 1)


def test_two_players_values_that_swing_still_settle():
    table = [[[(0.25, 1, -1, False), (0.75, 1, 1, False)]], [[(0.5, 0, 0, False, True)] * 2]]
    assert solve(TableGame(table), gamma=1).values == approx([0.25, -0.25], rel=1e-9)


def test_the_winner_does_not_let_the_loser_drag_the_game_out():
    table = [
        [[(1, 1, 0, False, True)], [(1, 2, 0, False)]],
        [[(1, 0, -1, True)], [(1, 0, 0, False, True)]],  # resign, or hand the move back
        [[(1, 3, 0, False)]],
        [[(1, 0, 1, True)]],
    ]
    assert solve(TableGame(table), gamma=1).policy[0] == 1
    table[1][0] = [(0.5, 0, 1, True), (0.5, 0, -3, True)]  # now the short way can pay too
    assert solve(TableGame(table), gamma=1).policy[0] == 1


def test_refuses_what_its_table_does_not_describe():
    doubled = gymnasium.wrappers.TransformReward(gymnasium.make(LAKE), lambda r: 2 * r)
    with pytest.raises(ValueError, match="TransformReward"):
        solve(doubled)
    for game in (Battle(), gymnasium.make(BLACKJACK)):
        with pytest.raises(TypeError, match="table of transitions"):
            solve(game)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([[[(0.5, 0, 0, True)]]], "add up to 1"),
        ([[[(1, 3, 0, True)]]], "next state must be"),
        ([[[(1, 0, np.nan, True)]]], "finite"),
        ([[[(1, 1, 0, False)]], []], "has no actions"),
        ([[[(1, 0)]]], "must be a list of"),
        ([], "must be a list of"),
    ],
)
def test_a_faulty_table_is_named(table, message):
    with pytest.raises((ValueError, TypeError), match=message):
        TableGame(table)
