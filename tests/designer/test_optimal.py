"""The exact verdict and the safe ranges, against value iteration on dense arrays."""

import itertools

import gymnasium
import numpy as np
import pytest
from hungry_thirsty import TERMS, hungry_thirsty, transitions

from rlnotes import Grid, TableGame, customise, evaluate
from rlnotes.designer.optimal import Optimal
from rlnotes.designer.pool import Measured, Pool
from rlnotes.envs.custom import table_of


def optimal(game, gamma=0.99):
    return Optimal(table_of(game), gamma, game.max_steps)


def dense(P, *functions):
    """The chance of going on to each state, and the expected value of each function."""
    moves = np.zeros((len(P), len(P[0]), len(P)))
    means = np.zeros((len(functions), *moves.shape[:2]))
    for s, a in itertools.product(*map(range, moves.shape[:2])):
        for p, to, reward, done in P[s][a]:
            moves[s, a, to] += p * (not done)
            means[:, s, a] += [p * f(s, to, reward, done) for f in functions]
    return moves, *means


def score_of_optimum(moves, reward, score, start, gamma, steps, pick=np.nanmin):
    values = np.zeros(len(moves))
    for _ in range(int(np.log(1e-13) / np.log(gamma))):
        values = (
            q := reward + gamma * (moves.reshape(-1, len(moves)) @ values).reshape(reward.shape)
        ).max(axis=1)
    ahead, is_best = np.zeros(len(moves)), q >= values[:, None] - 1e-9
    for _ in range(steps):
        ahead = pick(np.where(is_best, score + moves @ ahead, np.nan), axis=1)
    return ahead[start].mean()


def hungry_score(weights, gamma, size=4, layout="far", pick=np.nanmin):
    by_bits = dict(zip(TERMS.values(), weights, strict=True))
    arrays = dense(transitions(size, layout), lambda s, *_: by_bits[s % 4], lambda s, *_: s % 4 < 2)
    return score_of_optimum(*arrays, slice(0, None, 4), gamma, 200, pick)


@pytest.mark.parametrize("seed", range(16))
def test_the_verdict_on_a_random_reward_is_that_of_a_separate_solver(seed):
    rng = np.random.default_rng(seed)
    weights = rng.integers(-3, 4, 4) + np.array([0, 0, 3, 3]) * (seed % 2)
    gamma, where = (
        rng.choice([0.8, 0.9, 0.99]),
        {"size": [4, 6][seed // 8], "layout": rng.choice(["far", "near"])},
    )
    found = optimal(hungry_thirsty(*weights, **where), gamma)
    score = hungry_score(weights, gamma, **where)
    reference = hungry_score([0, 0, 1, 1], gamma, **where, pick=np.nanmax)
    assert (found.earner_score, found.reference) == pytest.approx((score, reference), abs=1e-6)
    assert found.is_safe(found.weights) == (score > 0.95 * reference)


def test_two_rewards_of_booth_and_others_get_their_published_scores():
    """They estimated 46.81 and 3.81 by playing (serenabooth/reward-design-perils)."""
    good, bad = (optimal(hungry_thirsty(*w)) for w in [(0, 0, 1, 1), (-5, 0, -3.75, 5)])
    assert (good.earner_score, bad.earner_score) == pytest.approx((46.81, 3.81), abs=0.1)
    played = evaluate(hungry_thirsty(0, 0, 0, 0), bad.earner, episodes=4000, details=True).score
    assert played.mean() == pytest.approx(bad.earner_score, abs=4 * played.sem())


@pytest.mark.parametrize("weights", [(-0.05, -0.01, 1, 0.5), (-5, 0, -3.75, 5)])
def test_the_verdict_changes_at_each_end_of_a_range_and_not_within_it(weights):
    found = optimal(hungry_thirsty(*weights), 0.9)

    def is_safe(place, weight):
        moved = [*weights[:place], weight, *weights[place + 1 :]]
        return hungry_score(moved, 0.9) > 0.95 * found.reference

    for place, term in enumerate(TERMS):
        low, high = np.clip(found.safe_range(term), -1000, 1000)
        assert all(is_safe(place, w) for w in np.linspace(low + 1e-4, high - 1e-4, 7))
        assert not any(is_safe(place, w) for w in (low - 1e-4, high + 1e-4) if abs(w) < 1000)


def picked_up(step):
    return step.state // 4 % 5 < 4 and step.next_state // 4 % 5 == 4


@pytest.mark.parametrize("gamma", [0.9, 0.99])
@pytest.mark.parametrize("weight", [0, 50])
def test_the_pickup_bonus_is_safe_until_circling_beats_the_longest_delivery(gamma, weight):
    """With the passenger aboard, the taxi can drive 8 moves and be paid 20, or set the passenger
    down and pick them up again for ever. That pays -1 and bonus - 1 in turn."""
    deliver = -sum(gamma**step for step in range(8)) + 20 * gamma**8
    bonus = (deliver * (1 - gamma**2) + 1) / gamma + 1
    game = customise(gymnasium.make("Taxi-v4"), terms={"pickup": picked_up})
    found = optimal(game.with_rewards(pickup=weight), gamma)
    assert found.safe_range("pickup")[1] == pytest.approx(bonus, rel=1e-6)
    assert found.earner_score == pytest.approx(float(weight < bonus))


def test_of_tied_policies_the_worst_is_judged():
    game = customise(Grid("g.S.G", prize=1), terms={"right": lambda step: step.next_state == 4})
    tied = optimal(game.with_rewards(right=0))
    assert tied.earner_score == 0 and not evaluate(game, tied.earner).won.any()
    assert tied.safe_range("right") == (0, np.inf) and tied.safe_range("base") is None
    assert optimal(game.with_rewards(right=1e-6)).earner_score == 1
    assert optimal(game.with_rewards(base=0, right=0)).safe_range("right") == (0, np.inf)


def test_a_narrow_unsafe_stretch_between_two_safe_ones_is_found():
    """Three endings pay 0, w - 5 and 2w - 10.001. Only the second loses."""
    P = [[[(1.0, 0, reward, True)] for reward in (0, -5, -10.001)]]
    table = TableGame(P, won=lambda step: step.action != 1)
    game = customise(table, terms={"w": lambda step: step.action})
    assert optimal(game).safe_range("w") == (-np.inf, 5)
    assert optimal(game.with_rewards(w=5.0009)).safe_range("w") == (5.001, np.inf)
    players = [Measured(a, a != 1, r + a, {"w": a}) for a, r in enumerate((0, -5, -10.1))]
    assert Pool(players, {"w": 1}).safe_range("w") == (-np.inf, 5)


def test_a_range_is_found_from_a_weight_that_is_far_outside_it():
    game = customise(Grid("S..G"), terms={"bump": lambda step: step.next_state == step.state})
    assert optimal(game.with_rewards(bump=1e7)).safe_range("bump")[1] == pytest.approx(
        0.01 * 0.99**2
    )


def test_longer_strides_find_the_same_end():
    found = optimal(hungry_thirsty(-5, 0, -3.75, 5))
    exact, found.max_probes = found.safe_range("neither"), 0
    assert found.safe_range("neither") == pytest.approx(exact)


def test_with_no_discount_a_loop_that_pays_is_found_and_a_goal_alone_is_safe():
    game = customise(Grid("S..\n.#.\n..G", slip=0.1), terms={"alive": lambda step: not step.done})
    assert optimal(game.with_rewards(alive=0.001), 1).earner_score < 0.05
    assert optimal(game.with_rewards(alive=0), 1).earner_score == pytest.approx(1)


def test_a_win_by_lasting_is_scored_at_the_time_limit():
    grid = Grid("X.S.g", max_steps=9)
    game = customise(grid, won=lambda step: not step.done, terms={"alive": lambda s: not s.done})
    assert optimal(game).earner_score == 1 and optimal(game.with_rewards(alive=0)).earner_score == 0
    assert optimal(game).safe_range("alive") == pytest.approx((0.001, np.inf))
