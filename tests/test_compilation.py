"""One seed, one result, however the code is run; and the cache neither misses nor goes stale."""

import _thread
import os
import shutil
import signal
import threading
import time

import numpy as np
import pytest
from conftest import ROOT, edit, python
from environments import TAXI
from test_learners import Corridor

from rlnotes import QLearning, evaluate, train, train_many
from rlnotes._support.jit import source_files
from rlnotes.learning import episodes, progress
from rlnotes.rpg import Battle

TRAIN = f"""
import gymnasium, rlnotes
from rlnotes.rpg import Battle
for game in Battle(), Battle(actions="joint", without_mp="forbidden", boss_target="random"), gymnasium.make("{TAXI}"):
    for learner in rlnotes.QLearning(), rlnotes.DoubleQLearning(n_steps=3, alpha=rlnotes.PerVisit()):
        run = rlnotes.train(game, learner, episodes=6, seed=1)
        print(run.q.tobytes().hex(), rlnotes.evaluate(game, "random", episodes=2, details=True).to_csv())
print(rlnotes.evaluate(Battle(), "cautious", episodes=3, details=True).to_csv())
"""  # noqa: E501


def test_a_second_process_compiles_nothing_and_plain_python_agrees_to_the_bit():
    first = python(TRAIN)
    second = python(
        TRAIN + "from rlnotes.learning.loop import play\n"
        "assert not play.fast.stats.cache_misses and len(play.fast.stats.cache_hits) == 3"
    )
    assert "Compiling" not in second.stderr
    plain = python(TRAIN, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert first.stdout == second.stdout == plain.stdout


def test_an_edited_rule_is_compiled_anew(tmp_path):
    shutil.copytree(ROOT / "rlnotes", tmp_path / "rlnotes", ignore=shutil.ignore_patterns("*.nb?"))
    code = "import rlnotes; print(rlnotes.evaluate(rlnotes.TableGame([[[(1, 0, 3, True)]]]), 'random').reward[0])"  # noqa: E501
    before = python(code, cwd=tmp_path)
    assert "Compiling" in before.stderr
    edit(tmp_path / "rlnotes/_games/table_core.py", "transition.reward", "2 * transition.reward")
    assert (before.stdout, python(code, cwd=tmp_path).stdout) == ("3.0\n", "6.0\n")


def test_every_file_with_compiled_code_names_the_cache():
    package = ROOT / "rlnotes"
    marks = ("@compiled", "@helper", "@routine", "= Kernel(")
    holders = {
        path
        for path in package.rglob("*.py")
        if any(mark in path.read_text("utf-8") for mark in marks)
    }
    assert holders and holders <= set(source_files())


def test_works_with_nowhere_to_keep_a_cache(tmp_path):
    shutil.copytree(ROOT / "rlnotes", tmp_path / "rlnotes", ignore=shutil.ignore_patterns("__py*"))
    blocked = tmp_path / "rlnotes/_engine/__pycache__"
    blocked.touch()  # a file where the folder should go stops even the superuser
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    code = (
        "import rlnotes as r; print(r.evaluate(r.TableGame([[[(1, 0, 3, True)]]]), [0]).won.all())"
    )
    assert python(code, cwd=tmp_path, env=os.environ | places).stdout == "True\n"
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("game", [Battle(), Corridor()])
def test_workers_stretches_and_global_seeds_change_nothing(game, monkeypatch):
    alone = [train(game, QLearning(n_steps=2), episodes=100, seed=seed) for seed in (5, 6, 7)]
    np.random.seed(1)  # noqa: NPY002
    monkeypatch.setattr(episodes, "_COMPILED_STRETCH", 1)
    for workers in (1, 2):
        runs = train_many(
            game, QLearning(n_steps=2), episodes=100, seeds=[5, 6, 7], workers=workers
        )
        for run, expected in zip(runs, alone, strict=True):
            assert (run.q == expected.q).all() and run.history.equals(expected.history)
    assert (alone[0].q != alone[1].q).any()


def test_workers_play_a_class_as_it_was_last_defined():
    for prize in (1, 2):

        class FromACell(Corridor):
            def step(self, action, rng, prize=prize):
                return 0, prize, True

        runs = train_many(FromACell(), QLearning(), episodes=2, seeds=range(2), workers=2)
        assert [run.history.reward.mean() for run in runs] == [prize, prize]


def test_testing_does_not_replay_training():
    trained = train(Battle(), QLearning(epsilon=1, alpha=0), episodes=5, seed=4).history
    assert not trained.equals(evaluate(Battle(), "random", episodes=5, seed=4))


def test_an_interrupt_stops_every_worker_and_the_next_call_is_right(monkeypatch):
    expected, reports = train(Battle(), QLearning()).q, []
    advance = progress.Progress.advance

    def interrupting(self, amount):
        reports.append(amount)
        if len(reports) == 3:
            _thread.interrupt_main()
        advance(self, amount)

    monkeypatch.setattr(progress.Progress, "advance", interrupting)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threads = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        train_many(Battle(), QLearning(), episodes=10**6, seeds=range(4), progress=False)
    for thread in set(threading.enumerate()) - threads:
        thread.join()
    assert sum(reports) < 10**6 / 2
    assert (train(Battle(), QLearning()).q == expected).all()


def test_only_long_work_shows_a_bar(capsys):
    class Slow(Corridor):
        def reset(self, rng):
            time.sleep(0.001)
            return super().reset(rng)

    evaluate(Slow(), "random", episodes=5)
    assert capsys.readouterr().err == ""
    evaluate(Slow(), "random", episodes=2000)
    assert "/2000" in capsys.readouterr().err
