"""Named reward terms and a score, on every kind of game, against sums kept in plain Python."""

import math
import random

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import RecordEpisodeStatistics

from rlnotes import (
    Grid,
    Outcome,
    OwnLoop,
    QLearning,
    TableGame,
    customise,
    evaluate,
    evaluate_many,
    solve,
    train,
    train_many,
)
from rlnotes.rpg import Battle
from rlnotes.thule import KingOfThule

MAP = "S..g\n.#X.\n...G"


class Ladder:
    """Action 1 climbs, and action 0 falls to the bottom. The top is a win."""

    n_states, n_actions, max_steps = 4, 2, 30

    def __init__(self):
        self.P = [[[(1.0, 0, -1.0, False)], [(1.0, min(s + 1, 3), 0.5, s >= 2)]] for s in range(4)]

    def reset(self, rng):
        self.height = int(rng.integers(2))
        return self.height

    def step(self, action, rng):
        _, self.height, reward, done = self.P[self.height][action][0]
        return self.height, reward, Outcome.WON if done else False


GAMES = {
    "grid": lambda: Grid(MAP, slip=0.2, step=-0.01),
    "table": lambda: TableGame(Ladder().P, won=lambda step: True, max_steps=30),
    "Taxi": lambda: gymnasium.make("Taxi-v4"),
    "stepped": lambda: RecordEpisodeStatistics(gymnasium.make("FrozenLake-v1")),
    "Blackjack": lambda: gymnasium.make("Blackjack-v1"),
    "class": Ladder,
    "Thule": KingOfThule,
    "battle": Battle,
}


def second_action(step):
    return step.action == 1


def each_step(step):
    return 0.25


def ending(step):
    return 3 * step.done


@pytest.mark.slow
@pytest.mark.parametrize("name", GAMES)
def test_the_reward_is_the_weighted_sum_and_the_results_are_split_by_term(name):
    terms, steps = {"second": second_action, "each step": each_step}, []
    game = customise(GAMES[name](), terms=terms, score=ending)
    own = {"buff": 7} if name == "battle" else {"base": 2}
    game = game.with_rewards({"each step": -4}, second=1.5, **own)
    ours = evaluate(game, "random", episodes=20, details=True)

    plain = Battle().with_rewards(buff=7) if name == "battle" else GAMES[name]()
    watched = customise(plain, reward=lambda step: steps.append(step) or step.reward)
    theirs = evaluate(watched, "random", episodes=20)
    base = theirs.reward * own.get("base", 1)
    assert ours.won.equals(theirs.won) and ours.length.equals(theirs.length)
    assert ours.reward_second.sum() == 1.5 * sum(step.action == 1 for step in steps)
    assert ours["reward_each step"].sum() == -len(steps)
    assert ours.score.sum() == 3 * sum(step.done for step in steps)
    assert np.allclose(ours.reward, base + ours.reward_second + ours["reward_each step"])
    assert np.allclose(ours.reward, ours.filter(like="reward_").sum(axis=1))
    assert ("reward_base" in ours) == (name != "battle")
    assert list(evaluate(game, "random", episodes=1)) == ["won", "reward", "length"]


def test_without_a_score_it_is_the_win_and_a_term_starts_at_1():
    game = customise(Grid(MAP, slip=0.5), terms={"tick": each_step})
    assert game.weights == {"base": 1, "tick": 1}
    game = game.with_rewards(tick=-0.02)
    results = evaluate_many(game, train_many(game, QLearning(), episodes=50), details=True)
    assert results.score.equals(results.won) and 0 < results.won.mean() < 1
    assert np.allclose(results.reward_tick, results.length / -200)


def test_a_table_trains_as_the_same_rewards_written_by_hand_do():
    P = [
        [[(p, to, 2 * r + (a == 1), done) for p, to, r, done in row[a]] for a in range(4)]
        for row in Grid(MAP, slip=0.2).P
    ]
    game = customise(Grid(MAP, slip=0.2), terms={"right": second_action}).with_rewards(base=2)
    by_hand = TableGame(P, max_steps=200)
    assert np.array_equal(train(game, QLearning()).q, train(by_hand, QLearning()).q)
    assert np.allclose(solve(game, gamma=0.9).q, solve(by_hand, gamma=0.9).q)
    assert np.allclose(solve(game.P, gamma=0.9).q, solve(by_hand, gamma=0.9).q)


@pytest.mark.parametrize("name", ["Taxi", "stepped", "class"])
def test_solve_is_kept(name):
    plain = GAMES[name]()
    P = getattr(plain, "unwrapped", plain).P
    paid = [
        [[(p, to, r - 3 * (a == 1), done) for p, to, r, done in P[s][a]] for a in range(len(P[s]))]
        for s in range(len(P))
    ]
    expected = solve(paid).values
    by_term = customise(plain, terms={"a": second_action}).with_rewards(a=-3)
    replaced = customise(plain, reward=lambda step: step.reward - 3 * (step.action == 1))
    inner = customise(plain, terms={"a": second_action})
    joined = customise(inner, terms={"b": second_action}).with_rewards(a=-1, b=-2)
    nested = customise(inner, won=ending, terms={"b": second_action}).with_rewards(a=-1, b=-2)
    for game in (by_term, replaced, joined, nested):
        assert np.allclose(solve(game).values, expected)


def test_a_term_that_is_more_than_a_function_of_its_step_is_played_but_not_solved():
    seen, ladder = set(), Ladder()

    def first_visit(step):
        is_new = step.next_state not in seen
        seen.add(step.next_state)
        return is_new

    new = customise(Grid("S..G"), terms={"new": first_visit})
    assert evaluate(new, np.ones(4, int), episodes=2, details=True).reward_new.tolist() == [3, 0]
    for game, message in [
        (new, "'new' reads something that changes"),
        (customise(Grid(MAP), terms={"luck": lambda step: random.random()}), "different answers"),
        (customise(ladder, terms={"high": lambda step: ladder.height}), "'high' reads something"),
        (customise(Ladder(), terms={"prize": lambda step: step.won}), "asks who won"),
    ]:
        with pytest.raises(ValueError, match=message):
            solve(game)
        assert not hasattr(game, "P")
    with pytest.raises(TypeError, match="Battle has none"):
        solve(customise(Battle(), terms={"a": each_step}))


def rarely(draw):
    return lambda step: step.won and draw() < 0.2


def counter():
    steps = [0]

    def late(step):
        steps[0] = 0 if step.done else steps[0] + 1
        return steps[0] > 20

    return late


def key_holder():
    held = set()

    def has_key(step):
        held.update([step.state] if step.state == 1 else [])
        is_held = bool(held)
        if step.done:
            held.clear()
        return is_held and step.done

    return has_key


@pytest.mark.parametrize(
    "make",
    [
        lambda: rarely(lambda: np.random.random()),  # noqa: NPY002
        lambda: rarely(random.random),
        lambda: rarely(np.random.default_rng(1).random),
        lambda: rarely(lambda: np.random.default_rng().random()),
        counter,
        key_holder,
    ],
)
def test_chance_or_memory_that_a_pass_over_the_table_would_miss_is_played_as_it_is(make):
    term = customise(Grid("S..G"), terms={"a": make()}).with_rewards(base=0)
    paid = evaluate(term, "random", episodes=100).reward
    assert paid.equals(
        evaluate(customise(Grid("S..G"), reward=make()), "random", episodes=100).reward
    )
    with pytest.raises(ValueError, match="no table of transitions describes"):
        solve(term)
    assert paid.sum() > 0


def test_a_setting_that_a_term_reads_is_followed_when_it_changes():
    sizes = {"bonus": 1}
    game = customise(Grid("S.G"), terms={"a": lambda step: sizes["bonus"]})
    assert evaluate(game, np.ones(3, int), episodes=1).reward[0] == 3
    sizes["bonus"] = 10
    assert evaluate(game, np.ones(3, int), episodes=1).reward[0] == 21


def test_terms_see_your_win_even_one_by_lasting_and_a_state_function_keeps_them():
    def lasted(step):
        return not step.done

    def prize(step):
        return 5 * step.won

    for won, policy, paid in [(lasted, 0, 5), (lasted, 1, 0), (lambda step: step.done, 1, 5)]:
        game = customise(
            Grid("S.X", max_steps=7), won=won, terms={"prize": prize}, state=lambda s: 0, n_states=1
        )
        results = evaluate(game, np.array([policy]), episodes=1, details=True)
        assert (results.reward_prize[0], results.score[0]) == (paid, paid / 5)


def test_an_own_loop_gets_the_columns_too():
    def walk(game, episodes, rng):
        for _ in range(episodes):
            game.reset(rng)
            game.step(1, rng)
        return np.zeros((game.n_states, game.n_actions))

    game = customise(Ladder(), terms={"up": second_action}).with_rewards(up=4)
    assert (
        train(game, OwnLoop(walk), episodes=3, details=True).history.reward_up.tolist() == [4] * 3
    )


@pytest.mark.parametrize("name", ["grid", "class", pytest.param("battle", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("function", "fault"),
    [
        (lambda step: 1 / (step.action - 1), "raised ZeroDivisionError"),
        (lambda step: math.inf if step.action == 1 else 0.0, "returned inf"),
        (lambda step: math.nan if step.action == 1 else 0.0, "returned nan"),
        (lambda step: None if step.action == 1 else 0, "returned None"),
        (lambda step: "1" if step.action == 1 else 0, "returned '1'"),
    ],
)
def test_a_faulty_term_is_named_with_its_step(name, function, fault):
    with pytest.raises(ValueError, match=rf"The term 'odd' {fault}.* at Step\(state=.*action=1,"):
        train(customise(GAMES[name](), terms={"fine": each_step, "odd": function}), QLearning())


def test_a_faulty_score_is_named_and_a_step_that_cannot_happen_is_no_fault():
    with pytest.raises(ValueError, match="The score raised IndexError"):
        evaluate(customise(Grid("S.G"), score=lambda step: [0][step.state]), "random")
    distance = {0: 2, 1: 1}  # nobody stands on the goal, the wall or the floor behind it
    game = customise(Grid("S.G#."), terms={"near": lambda step: 1 / distance[step.state]})
    assert evaluate(game, np.ones(5, int), episodes=1).reward[0] == 2.5


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: customise(Grid("SG"), terms=[each_step]), "terms must be a dict"),
        (lambda: customise(Grid("SG"), terms={"a": 5}), "'a' must be a function"),
        (lambda: customise(Grid("SG"), terms={3: each_step}), "name must be some text"),
        (lambda: customise(Grid("SG"), terms={"base": each_step}), "'base' already"),
        (lambda: customise(Battle(), terms={"heal": each_step}), "'heal' already"),
        (lambda: customise(Grid("SG"), terms={f"t{n}": ending for n in range(51)}), "limit is 50"),
        (lambda: customise(Grid("SG")).with_rewards(bas=1), "Did you mean 'base'"),
        (lambda: customise(Grid("SG")).with_rewards(base=math.nan), "base must be a number"),
        (lambda: customise(Battle()).with_rewards(base=1), "Unknown term 'base'"),
    ],
)
def test_bad_terms_are_refused(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
