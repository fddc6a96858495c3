"""Every seed starts from the same fresh state, whatever the workers."""

import abc
import dataclasses
import pickle
import queue
import random
import threading
from types import ModuleType
from typing import ClassVar

import gymnasium
import joblib
import numpy as np
import pytest
from environments import LAKE, TAXI
from small_games import Corridor

from rlnotes import (
    Grid,
    OwnLoop,
    OwnRule,
    QLearning,
    TableGame,
    customise,
    evaluate_many,
    train,
    train_many,
)
from rlnotes._util.copies import Snapshot

COUNTS = []


def in_a_global(q, step):
    COUNTS.append(step)
    q[0, 0] = len(COUNTS)


def in_a_default(q, step, counts=[]):  # noqa: B006
    counts.append(step)
    q[0, 0] = len(counts)


def in_a_closure():
    count, log = 0, threading.Lock()  # which cannot be copied

    def add():
        nonlocal count
        count += 1

    def update(q, step):
        with log:
            add()
        q[0, 0] = count

    return update


class InAnObject:
    count = 0

    def update(self, q, step):
        q[0, 0] = self.count = self.count + 1


@pytest.mark.parametrize("update", [in_a_global, in_a_default, in_a_closure(), InAnObject().update])
def test_a_rule_remembers_nothing_of_another_seed(update):
    runs = train_many(Grid("S.G"), OwnRule(update=update, epsilon=1), episodes=3, seeds=range(3))
    assert [run.q[0, 0] for run in runs] == [run.visits.sum() for run in runs]


def test_nor_does_a_loop_that_is_compiled():
    def count(game, episodes, rng, calls):
        calls += 1
        return np.full(game.n_states, calls[0])

    runs = train_many(Grid("SG"), OwnLoop(count, calls=np.zeros(1)), seeds=range(4))
    assert [run.q[0] for run in runs] == [1, 1, 1, 1]


def test_train_alone_works_on_the_readers_own_objects():
    seen = []
    run = train(Grid("S.G"), OwnRule(update=lambda q, step: seen.append(step)), episodes=3)
    assert len(seen) == run.visits.sum()


class Slot(gymnasium.Env, gymnasium.utils.EzPickle):
    observation_space = action_space = gymnasium.spaces.Discrete(1)

    def __init__(self):
        gymnasium.utils.EzPickle.__init__(self)
        self.pay = 1.0

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, self.pay, True, False, {"is_success": True}


def changed_later():
    env = Slot()
    env.pay = 5.0
    return env


def curious():
    visits = np.zeros(3)

    def bonus(step):
        visits[step.next_state] += 1
        return 1 / visits[step.next_state]

    return customise(Grid("S.G"), reward=bonus)


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "make",
    [lambda: gymnasium.wrappers.NormalizeReward(gymnasium.make(TAXI)), changed_later, curious],
)
def test_a_game_remembers_nothing_of_another_seed(make, workers):
    runs = train_many(make(), QLearning(), episodes=3, seeds=[0, 1], workers=workers)
    assert runs[1].history.equals(train(make(), QLearning(), episodes=3, seed=1).history)
    together, alone = (evaluate_many(make(), some, episodes=2) for some in (runs, runs[1:]))
    assert together.loc[1].equals(alone.loc[1])


class Counter(abc.ABC):
    """Pays the number of moves that it has ever seen."""

    n_states = n_actions = 1

    def reset(self, rng):
        return 0

    def step(self, action, rng):
        return 0, self.count(), True

    @abc.abstractmethod
    def count(self): ...


class InTheClass(Counter):
    seen: ClassVar = {"moves": 0}

    def __init_subclass__(cls, level):
        cls.level = level

    def count(self):
        self.seen["moves"] += 1
        return self.seen["moves"]


class InTheBase(InTheClass, level=2):
    def count(self):
        return super().count()


class ByTheClassName(Counter):
    moves = 0

    @staticmethod
    def count():
        ByTheClassName.moves += 1
        return ByTheClassName.moves


MOVES = 0
notes = ModuleType("notes")
exec("moves = 0\ndef add():\n    global moves\n    moves += 1", vars(notes))


class InAGlobal(Counter):
    @property
    def moves(self):
        global MOVES
        MOVES += 1
        return MOVES

    def count(self):
        return self.moves


class InAModule(Counter):
    def count(self):
        notes.add()
        return notes.moves


@dataclasses.dataclass(frozen=True, slots=True)
class Cell:
    row: int = 0

    def log(self):
        return LOGS[self]


LOGS = {Cell(): []}


@dataclasses.dataclass
class UnderAKey(Counter):
    cell: Cell = dataclasses.field(default_factory=Cell)

    def count(self):
        self.cell.log().append(0)
        return len(self.cell.log())


class InAnEnv(Slot):
    moves: ClassVar = []

    def step(self, action):
        self.moves.append(action)
        return 0, len(self.moves), True, False, {}


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "kind", [InTheClass, InTheBase, ByTheClassName, InAGlobal, InAModule, UnderAKey, InAnEnv]
)
def test_nor_do_its_class_and_its_modules(kind, workers):
    for _ in range(2):  # since the originals are not changed either
        runs = train_many(kind(), QLearning(), episodes=3, seeds=[0, 0, 1], workers=workers)
        assert [run.history.reward.tolist() for run in runs] == [[1, 2, 3]] * 3
        assert evaluate_many(kind(), runs, episodes=3).reward.tolist() == [2] * 3


def test_nor_does_a_schedule_on_a_compiled_game():
    rates = [1.0, 0.0]
    learner = QLearning(alpha=lambda episode: rates.pop(0))
    runs = train_many(TableGame([[[(1, 0, 5, True)]]]), learner, episodes=1, seeds=range(2))
    assert [run.q[0, 0] for run in runs] == [5, 5]


def test_what_a_loop_returns_is_of_the_readers_own_class():
    def loop(game, episodes, rng):
        game.reset(rng), game.step(0, rng)
        return np.zeros(1), Cell(3)

    (run,) = train_many(InTheClass(), OwnLoop(loop), episodes=1, seeds=[0])
    assert run.measured == Cell(3) == pickle.loads(pickle.dumps(run)).measured


def test_the_global_generators_are_not_copied():
    draws = random.random, random.choice, np.random.choice
    assert [draw.__self__ for draw in Snapshot(draws).copy()] == [draw.__self__ for draw in draws]


@pytest.mark.slow
def test_joblibs_settings_are_obeyed():
    lake, threads = gymnasium.make(LAKE), queue.SimpleQueue()  # which cannot be copied

    def epsilon(episode):  # which is worked out on the thread that trains
        threads.put(threading.get_ident())
        return 0.5

    with joblib.parallel_config(n_jobs=1):
        train_many(lake, QLearning(epsilon=epsilon), episodes=5, seeds=range(4))
    assert {threads.get() for _ in range(20)} == {threading.get_ident()}
    for game in (lake, Corridor()):
        here = train_many(game, QLearning(), episodes=50, seeds=range(2))
        with joblib.parallel_config("multiprocessing", n_jobs=2):
            there = train_many(game, QLearning(), episodes=50, seeds=range(2))
        assert here[1].history.equals(there[1].history)


def test_a_count_kept_in_a_closure_is_exact():
    count = 0

    def update(q, step):
        nonlocal count
        count += 1

    assert train(Grid("S.G"), OwnRule(update=update), episodes=5).visits.sum() == count


@pytest.mark.parametrize(
    "draw",
    [np.random.rand, random.random, lambda: np.random.default_rng().random()],
)
def test_the_seed_fixes_a_schedule_that_draws_from_a_global_generator(draw):
    game, learner = Grid("S..G"), QLearning(epsilon=lambda episode: draw())
    first, second = train_many(game, learner, episodes=30, seeds=[1, 2])
    assert np.array_equal(first.q, train(game, learner, episodes=30, seed=1).q)
    assert np.array_equal(second.q, train(game, learner, episodes=30, seed=2).q)
