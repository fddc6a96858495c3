"""The ecosystem's own checkers, and the same numbers through its interfaces."""

import copy

import gymnasium
import joblib
import numpy as np
import pytest
from conftest import SAMPLES
from gymnasium.utils.env_checker import check_env

from rlnotes import QLearning, evaluate, evaluate_many, thule, train, train_many
from rlnotes.rpg import Battle, Study

pytestmark = pytest.mark.slow

FULL = {"roster": SAMPLES / "roster-1-full", "party": ["thief", "cleric"], "observation": "vector"}


@pytest.mark.parametrize("settings", [{}, {"actions": "joint"}, FULL])
@pytest.mark.filterwarnings("error::UserWarning")
def test_gymnasiums_checker(settings):
    check_env(gymnasium.make("rlnotes/Battle-v0", **settings).unwrapped)


def test_the_environment_is_the_same_battle():
    settings = {"without_mp": "forbidden", "boss_hp": 1050}
    env = gymnasium.make("rlnotes/Battle-v0", **settings)
    through = evaluate(env, "random", episodes=600, action_mask=True).mean()
    direct = evaluate(Battle(**settings), "random", episodes=5000).mean()
    assert 0.1 < direct.won < 0.9 and through.won == pytest.approx(direct.won, abs=0.06)
    assert through.reward == pytest.approx(direct.reward, rel=0.05)
    assert train(env, QLearning(), episodes=3, action_mask=True).q.any()


def test_a_time_limit_truncates_and_the_log_renders():
    env = gymnasium.make("rlnotes/Battle-v0", party=["mage"], max_rounds=1, render_mode="ansi")
    env.reset(seed=0)
    with pytest.raises(ValueError, match="from 0 to 2"):
        env.step(3)
    assert env.step(2)[2:4] == (False, True) and "mage uses Lightning" in env.render()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


@pytest.mark.parametrize("players", [2, 6])
def test_pettingzoos_checkers(players):
    from pettingzoo.test import api_test, render_test, seed_test

    api_test(thule.env(players=players), num_cycles=300)
    seed_test(lambda: thule.env(players=players))
    render_test(lambda render_mode=None: thule.env(players, render_mode=render_mode))


@pytest.mark.parametrize("players", [2, 4])
def test_random_agents_get_one_winner_in_games_of_the_engines_length(players):
    env, rng, lengths = thule.env(players=players), np.random.default_rng(0), []
    for seed in range(100):
        env.reset(seed=seed)
        totals, moves = dict.fromkeys(env.agents, 0), dict.fromkeys(env.agents, 0)
        for agent in env.agent_iter():
            seen, reward, ended, cut, _ = env.last()
            totals[agent] += reward
            moves[agent] += not (ended or cut)
            env.step(None if ended or cut else rng.choice(seen["action_mask"].nonzero()[0]))
        assert sorted(totals.values()) == [-1] * (players - 1) + [1]
        lengths.append(max(moves.values()) / 2)
    games = evaluate(thule.KingOfThule(players=players), "random", episodes=2000)
    assert np.mean(lengths) == pytest.approx(games.length[games.won].mean(), abs=2)
    env.reset()
    with pytest.raises(ValueError, match="mask allows"):
        env.step(0)


def test_a_sweep_on_a_dask_cluster_gives_the_same_numbers():
    from distributed import Client, LocalCluster, get_task_stream

    def sweep():
        runs = train_many(Battle(), QLearning(), episodes=200, seeds=range(4))
        readings = Study(seeds=range(3), progress=False).ablation(most=0)
        return np.array([run.q for run in runs]), evaluate_many(Battle(), runs), readings

    here = sweep()
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", **options) as cluster,
        Client(cluster),
        get_task_stream() as tasks,
        joblib.parallel_config("dask"),
    ):
        there = sweep()
    assert len(tasks.data) >= 4
    assert (here[0] == there[0]).all() and here[1].equals(there[1]) and here[2].equals(there[2])


def test_a_copy_of_thule_plays_on_by_its_own_generator():
    def future(env, seed):
        env.unwrapped.np_random, seen = np.random.default_rng(seed), []
        for _ in env.agent_iter(30):
            now, _, ended, cut, _ = env.last()
            seen.append(now["observation"].tobytes())
            env.step(None if ended or cut else int(now["action_mask"].argmax()))
        return tuple(seen)

    env = thule.env()
    env.reset(seed=0)
    futures = [future(copy.deepcopy(env), seed) for seed in range(4)]
    assert len(set(futures)) == 4 and future(env, 2) == futures[2]
