"""Through `train`, a user's code gives the numbers, or the error, that calling it gives.

The runs are long and the lake's reward is sparse, so that most differences could only show late.
"""

import collections
import functools
import random
import sys
from collections.abc import Mapping

import beginners
import gymnasium
import numpy as np
import programs
import pytest
import tutorials

from rlnotes import Grid, OwnLoop, QLearning, customise, evaluate, train, train_many
from rlnotes.learning.own_learners import as_table

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::RuntimeWarning")]
LAKE = gymnasium.make("FrozenLake-v1")
EPISODES = 400
# The rest use a set, whose order only Python knows, or pandas.
COMPILED_TUTORIALS = set(tutorials.TUTORIALS) - {
    tutorials.notebook_double_q,
    tutorials.britz_monte_carlo,
    tutorials.morvan_pandas,
}
if sys.version_info >= (3, 14):  # where numba cannot read `with tqdm() as bar`
    COMPILED_TUTORIALS.remove(tutorials.hands_on_dyna)


def plain(value):
    """Nested lists, which are equal if all their numbers are."""
    if isinstance(value, Mapping):
        return [(key, plain(item)) for key, item in value.items()]
    if isinstance(value, list | tuple | np.ndarray | collections.deque):
        return [plain(item) for item in value]
    return "a function" if callable(value) else "NaN" if value != value else value


def outcome(work):
    try:
        return plain(work())
    except Exception as error:
        return repr(error)


def trained(function, episodes, seed):
    run = train(LAKE, OwnLoop(function), episodes=episodes, seed=seed, progress=False)
    return run.q, run.measured


def called(function, episodes, seed):
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    answer = function(customise(LAKE), episodes, np.random.default_rng(seed))
    rest = answer[1:] if isinstance(answer, tuple) else ()
    return as_table(answer, 16, 4), rest[0] if len(rest) == 1 else rest or None


def both(function, episodes=EPISODES, seed=3):
    return [outcome(functools.partial(way, function, episodes, seed)) for way in (trained, called)]


@pytest.mark.parametrize("learner", beginners.LEARNERS)
def test_a_beginners_learner(learner):
    ours, pythons = both(learner)
    assert ours == pythons
    assert isinstance(ours, str) if learner.__doc__ else np.any(ours[0])  # a docstring names a bug


def test_a_table_that_starts_as_lists_of_zeros_learns_and_is_told_how_to_be_fast(said):
    def learn(game, episodes, rng, zero):
        q = [[zero] * game.n_actions for _ in range(game.n_states)]
        for _ in range(episodes):
            state = game.reset(rng)
            for _ in range(game.max_steps):
                action = rng.integers(game.n_actions)
                after, reward, done = game.step(action, rng)
                q[state][action] += 0.05 * (reward + 0.99 * max(q[after]) - q[state][action])
                state = after
                if done:
                    break
        return q

    mended = train(LAKE, OwnLoop(learn, zero=0.0), episodes=10_000)
    assert said() == [] and evaluate(LAKE, mended.policy).won.mean() > 0.5
    assert (train(LAKE, OwnLoop(learn, zero=0), episodes=10_000).q == mended.q).all()
    (notice,) = said()
    assert "`q[state][action] += 0.05" in notice and "start it with 0.0" in notice


@pytest.mark.parametrize("function", beginners.REWARDS + beginners.STATES)
def test_a_beginners_reward_or_state(function):
    def result(form):
        hook = (
            {"reward": form} if function in beginners.REWARDS else {"state": form, "n_states": 16}
        )
        run = train(customise(LAKE, **hook), QLearning(), episodes=EPISODES)
        return plain([run.q, run.history.to_numpy()])

    assert result(function) == result(functools.partial(function))  # which is never compiled


@pytest.mark.parametrize("learner", tutorials.TUTORIALS)
def test_a_tutorials_learner_and_what_it_prints(learner, capsys):
    episodes = 100 if learner is tutorials.morvan_pandas else EPISODES
    ours = plain(trained(learner, episodes, 3))
    printed = capsys.readouterr()
    assert ours == plain(called(learner, episodes, 3)) and printed.out == capsys.readouterr().out
    assert ("as Python" not in printed.err) == (learner in COMPILED_TUTORIALS)


def test_generated_programs(said):
    seeds = range(10)
    results = [both(programs.learner(seed, lines=8), episodes=150) for seed in seeds]
    assert [seed for seed in seeds if results[seed][0] != results[seed][1]] == []
    assert sum(not isinstance(ours, str) for ours, _ in results) - len(said()) >= 5  # compiled


def noisy(step):
    return step.reward + np.random.normal() + random.random()  # noqa: NPY002


def drawn(game, episodes, rng):
    return np.random.rand(game.n_states) + random.random()  # noqa: NPY002


def unseeded(game, episodes, rng):
    return np.random.default_rng().random(game.n_states)


class Dicey:
    n_states, n_actions = 1, 1

    def reset(self, rng):
        return 0

    def step(self, action, rng):
        return 0, np.random.rand() + random.random(), True  # noqa: NPY002


@pytest.mark.parametrize(
    ("game", "learner"),
    [
        (LAKE, OwnLoop(drawn)),
        (LAKE, OwnLoop(functools.partial(drawn))),
        (LAKE, OwnLoop(unseeded)),
        (customise(LAKE, reward=noisy), QLearning()),
        (Dicey(), QLearning()),
    ],
    ids=["compiled", "as Python", "own generator", "reward", "game"],
)
def test_the_seed_fixes_the_global_generators_and_leaves_them_as_they_were(game, learner):
    before = plain([np.random.get_state(), random.getstate()])  # noqa: NPY002
    seeds = [1, 2, 2**40, 1]
    alone = [train(game, learner, episodes=5, seed=seed).q.tolist() for seed in seeds]
    assert alone[0] == alone[3] != alone[1] != alone[2]
    assert [run.q.tolist() for run in train_many(game, learner, episodes=5, seeds=seeds)] == alone
    assert before == plain([np.random.get_state(), random.getstate()])  # noqa: NPY002


@pytest.mark.parametrize("seed", [0, 2**40])
def test_a_test_draws_other_global_numbers_than_training_and_the_same_both_ways(seed, said):
    games = customise(LAKE, reward=noisy), customise(LAKE, reward=functools.partial(noisy))
    learned = [train(game, QLearning(), episodes=3, seed=seed).history for game in games]
    tested = [evaluate(game, "random", episodes=3, seed=seed) for game in games]
    assert learned[0].equals(learned[1]) and tested[0].equals(tested[1]) and len(said()) == 1
    first = train(Dicey(), QLearning(), episodes=1, seed=seed).history.reward[0]
    assert first != evaluate(Dicey(), "random", episodes=1, seed=seed).reward[0]


def test_a_notice_that_gave_way_to_an_error_is_given_by_the_next_run(said):
    sizes = {"step": 0}

    def reward(step):
        return 1 / sizes["step"]

    game = customise(Grid("S.G"), reward=reward)
    with pytest.raises(ZeroDivisionError):
        evaluate(game, "random", episodes=1)
    assert not said()
    sizes["step"] = 1
    evaluate(game, "random", episodes=1)
    assert ["Running reward as Python" in line for line in said()] == [True]
