"""A user's whole learner: compiled when it can be, with the numbers that Python gives."""

import copy
import functools
import sys
from collections import defaultdict, namedtuple
from types import ModuleType, SimpleNamespace

import gymnasium
import numpy as np
import pytest
from answers.q_learning import learner as checked_learner
from conftest import SAMPLES
from environments import BLACKJACK, TAXI
from gymnasium.wrappers import TimeLimit
from own_loops import dyna_with_traces, heedless, q_learning

from rlnotes import (
    Decay,
    Grid,
    Outcome,
    OwnLoop,
    QLearning,
    TableGame,
    customise,
    evaluate,
    evaluate_many,
    exercises,
    plots,
    train,
    train_many,
)
from rlnotes.rpg import Battle
from rlnotes.thule import KingOfThule

ROOM = Grid("S..\n.XG", slip=0.2)
ENDLESS = TableGame([[[(1, 0, 1, False)]]], max_steps=5)
EXAMPLE = {"roster": SAMPLES / "roster-1-full", "party": ["thief", "cleric"]}
SCALE, TABLE = 1.0, np.ones(2)
settings = ModuleType("settings")


class Treadmill:
    n_states, n_actions, max_steps = 1, 1, 5

    def reset(self, rng):
        self.time = 0
        return 0

    def step(self, action, rng):
        self.time += 1
        return 0, 1.0, Outcome.CUT if self.time == 5 else Outcome.PLAYING


class Hamster(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(1)

    def reset(self, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, 1.0, False, False, {}


@pytest.mark.parametrize(
    "game",
    [
        Battle(),
        Battle(**EXAMPLE),
        KingOfThule(),
        Grid("S....G", slip=0.3, step=-1, max_steps=6),
        gymnasium.make(TAXI),
        customise(Battle(), state=lambda now: now.hero, n_states=3),
    ],
    ids=lambda game: type(game).__name__,
)
def test_the_textbooks_loop_is_the_built_in_learner(game, said):
    learners = OwnLoop(q_learning), QLearning(epsilon=0.2)
    own, ours = (train(game, learner, episodes=30, seed=2, details=True) for learner in learners)
    assert own.q.any() and (own.q == ours.q).all() and (own.visits == ours.visits).all()
    assert own.history.equals(ours.history) and said() == []
    assert evaluate(game, own.policy, episodes=5).equals(evaluate(game, ours.policy, episodes=5))


def test_a_game_in_plain_python_is_named_once_and_gives_the_same(said):
    env, loop = gymnasium.make(BLACKJACK), OwnLoop(lambda **given: q_learning(**given))
    own, ours = (train_many(env, x, episodes=30) for x in (loop, QLearning(epsilon=0.2)))
    train(env, loop, episodes=1)
    assert all(a.history.equals(b.history) for a, b in zip(own, ours, strict=True))
    assert [line.split(": ")[1] for line in said()] == [
        "the game itself is written in plain Python."
    ]


@pytest.mark.slow
def test_compiled_it_gives_to_the_bit_what_calling_it_gives(said):
    battle = Battle(**EXAMPLE)
    runs = train_many(battle, OwnLoop(dyna_with_traces, alpha=0.1), episodes=12, seeds=[3, 4])
    assert said() == []
    for run in runs:
        q, sizes = dyna_with_traces(battle, 12, np.random.default_rng(run.seed), alpha=0.1)
        assert (run.q == q).all() and (run.measured == sizes).all() and sizes.min() > 0
        assert (run.history.measured == sizes).all()
    assert len(evaluate_many(battle, runs, episodes=3)) == 2
    assert plots.learning_curves({"mine": runs}, "measured", points=3).axes[0].lines


def test_a_loop_that_plays_too_few_episodes_is_warned():
    def forgetful(game, episodes, rng):
        game.reset(rng)
        for _ in range(episodes):
            game.step(0, rng)
        return np.zeros(game.n_states)

    with pytest.warns(UserWarning, match="played 1 of the 3 episodes"):
        train(ENDLESS, OwnLoop(forgetful), episodes=3)


def test_measurements_may_be_a_dict_of_lists(said):
    def lists(game, episodes, rng):
        errors = [1.0]
        errors.append(2.0)
        return np.zeros(game.n_states), {"a": errors, "b": np.ones(1)}

    assert train(ROOM, OwnLoop(lists)).measured == {"a": [1, 2], "b": [1]} and said() == []


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({1: [1, 2]}, [[0, 0], [1, 2]]),
        ({(1, 0): 3.0}, [[0, 0], [3, 0]]),
        ({0: {1: 4.0}}, [[0, 4], [0, 0]]),
        ([{0: 1}, {}], [[1, 0], [0, 0]]),
        ({np.int64(1): 5.0}, [0, 5]),
        (defaultdict(lambda: np.ones(2), {0: np.zeros(2)}), [[0, 0], [1, 1]]),
        (defaultdict(lambda: defaultdict(lambda: 7.0), {1: {0: 1, 1: 2}}), [[7, 7], [1, 2]]),
        (defaultdict(lambda: np.ones(2)), [[1, 1], [1, 1]]),
        ({}, [[0, 0], [0, 0]]),
        ({2: [1, 2]}, None),
        ({-1: [1, 2]}, None),
        ({"0": [1, 2]}, None),
        ({0: [1, 2], 1: 3}, None),
    ],
)
def test_a_table_may_be_a_dict(table, expected):
    game = TableGame([[[(1, 1, 0, True)]] * 2] * 2)
    learner = OwnLoop(functools.partial(lambda game, episodes, rng: (table, 1)))
    if expected is None:
        with pytest.raises(TypeError, match="a dict that is not by state"):
            train(game, learner)
    else:
        assert train(game, learner).q.tolist() == expected


def test_a_check_takes_a_table_in_any_form_that_training_does():
    def in_a_dict(game, episodes, gamma, rng):
        q = checked_learner()(game, episodes, gamma, rng)
        return {state: row for state, row in enumerate(q) if row.any()}, np.zeros(episodes)

    assert exercises.check("q_learning", in_a_dict).passed
    assert "Return the table" in exercises.check("q_learning", lambda *g: in_a_dict(*g)[1]).message


def test_a_class_and_a_named_tuple_can_be_defined_anew(said):
    def learner(game, episodes, rng):
        return np.full(game.n_states, Agent().rate * Pair(1.0, 10.0).first)

    found = []
    for rate, fields in (1, "first second"), (2, "first second"), (2, "second first"):
        Pair = namedtuple("Pair", fields)

        class Agent:
            def __init__(self, rate=rate):
                self.rate = rate

        found.append(train(ROOM, OwnLoop(learner)).q[0])
    assert found == [1, 2, 20] and said() == []


def test_settings_in_a_namespace_can_change(said):
    config = SimpleNamespace(table=np.ones(1), sizes=[1.0])
    loop = OwnLoop(lambda game, episodes, rng: np.ones(6) * config.table[0] * config.sizes[0])
    assert train(ROOM, loop).q[0] == 1
    config.table[0] = 4
    assert train(ROOM, loop).q[0] == 4
    config.sizes[0] = 2.0
    assert train(ROOM, loop).q[0] == 8 and said() == []


def test_a_defaultdict_keeps_its_default_inside_a_named_tuple():
    Result = namedtuple("Result", "table count")

    def learner(game, episodes, rng):
        table = defaultdict(lambda: 1.0)
        table[0, 0] += 1
        return Result(table, 3)

    assert train(ROOM, OwnLoop(learner)).q.sum() == 25


def test_an_array_that_is_changed_as_a_setting_and_read_from_outside_is_one_array(said):
    def learner(game, episodes, rng, table):
        table[0] += 1
        return np.full(game.n_states, shared[0])

    shared = np.zeros(1)
    assert train(ROOM, OwnLoop(learner, table=shared)).q[0] == 1 and "both a setting" in said()[0]


def test_a_setting_is_changed_once_though_the_compiled_run_was_given_up():
    def learner(game, episodes, rng, calls):
        calls[0] += 1
        return np.full(game.n_states, episodes**-1)

    calls = np.zeros(1)
    assert train(ROOM, OwnLoop(learner, calls=calls)).q[0] == 0.001 and calls[0] == 1


@pytest.mark.parametrize("many", [False, True])
def test_a_typo_comes_first_with_no_notice_and_none_of_our_frames(many, said):
    def learner(game, episodes, rng):
        return np.zeros(game.n_staets)

    with pytest.raises(AttributeError, match="n_staets") as caught:
        (train_many if many else train)(ROOM, OwnLoop(learner))
    assert [entry.name for entry in caught.traceback][1:] == ["learner"] and said() == []


def scaled(value):
    return value * SCALE * TABLE[1] * settings.factor


def test_whatever_it_reads_from_outside_can_change(monkeypatch, said):
    shift = 0.0

    def fill(game, episodes, rng):
        return np.full((game.n_states, game.n_actions), scaled(1.0) + shift)

    def value():
        return train(ROOM, loop).q[0, 0]

    loop, here = OwnLoop(fill), sys.modules[__name__]
    monkeypatch.setattr(settings, "factor", 1.0, raising=False)
    monkeypatch.setattr(here, "TABLE", np.ones(2))
    assert value() == 1
    monkeypatch.setattr(here, "SCALE", 2.0)
    assert value() == 2
    TABLE[1] = 3
    assert value() == 6
    settings.factor = 5.0
    assert value() == 30
    shift = 1.0
    assert value() == 31
    monkeypatch.setattr(here, "scaled", lambda value: -value)
    assert value() == 0 and said() == []


@pytest.mark.parametrize(
    "reach",
    [lambda q, n: q[n, 0], lambda q, n: q[0, np.array([-n])][0], lambda q, n: q.flat[n]],
)
def test_an_index_out_of_range_is_an_index_error_at_its_line(reach):
    def late_slip(game, episodes, rng):
        q = np.zeros((game.n_states, game.n_actions))
        q[0, 0] = reach(q, 10**9 if episodes > 50 else 0)
        return q

    with pytest.raises(IndexError) as caught:
        train(ROOM, OwnLoop(late_slip))
    assert caught.traceback[-1].name == "<lambda>"


@pytest.mark.parametrize("wrap", [lambda f: f, lambda f: lambda **given: f(**given)])
@pytest.mark.parametrize(
    "game",
    [ENDLESS, customise(ENDLESS, won=lambda step: True), Treadmill(), TimeLimit(Hamster(), 5)],
    ids=["table", "judged", "class", "gymnasium"],
)
def test_a_time_limit_is_never_an_ending_and_a_step_past_it_is_refused(wrap, game):
    with pytest.raises(ValueError, match=r"max_steps \(5\)[\s\S]*in range\(game.max_steps\)"):
        train(game, OwnLoop(wrap(heedless)), episodes=4)
    run = train(game, OwnLoop(wrap(q_learning), alpha=0.5, gamma=0.9), episodes=200, details=True)
    assert run.q[0, 0] == pytest.approx(10) and run.history.cut.all()


def test_an_action_that_is_not_allowed_is_never_played_as_another():
    with pytest.raises(ValueError, match=r"Choose from game.legal_actions\(\)"):
        train_many(KingOfThule(), OwnLoop(heedless), episodes=5, seeds=range(2))
    with pytest.raises(ValueError, match="legal_actions"):
        heedless(Battle(without_mp="forbidden"), 5, np.random.default_rng(1))


@pytest.mark.slow
def test_every_episode_played_is_recorded_and_outcomes_can_be_read(said):
    def twice(game, episodes, rng, wins):
        for _ in range(2 * episodes):
            game.reset(rng)
            while not game.step(rng.integers(4), rng)[2]:
                pass
            wins[0] += game.outcome == Outcome.WON
        game.reset(rng)
        return np.zeros(game.n_states), {"flip": np.arange(2.0 * episodes)}

    wins = np.zeros(1)
    run = train(ROOM, OwnLoop(twice, wins=wins), episodes=40)
    assert 0 < wins[0] == run.history.won.sum() < len(run.history) == 80 and said() == []
    assert run.history.flip.tolist() == run.measured["flip"].tolist() == list(range(80))
    with pytest.raises(ValueError, match="does not say what to do"):
        evaluate(ROOM, run.policy)


@pytest.mark.filterwarnings("ignore:The loop played")
def test_a_planners_copies_stay_out_of_the_history():
    def planner(game, episodes, rng, epsilon):
        game.reset(rng)
        fork, same = copy.deepcopy(game), copy.deepcopy(rng)
        assert [fork.step(0, same) for _ in range(9)][:2] == [game.step(0, rng) for _ in range(2)]
        return np.zeros(game.n_states)

    assert train(Battle(), OwnLoop(planner, epsilon=Decay())).visits.sum() == 2


def steps_on(game, episodes, rng, action):
    game.reset(rng)
    game.legal_actions()
    for _ in range(3):
        game.step(action, rng)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: OwnLoop(q_learning, alpah=1), "unexpected keyword argument 'alpah'"),
        (lambda: OwnLoop(steps_on), "missing a required argument: 'action'"),
        (lambda: OwnLoop(q_learning, episodes=5), "Leave episodes out"),
        (lambda: OwnLoop("sarsa"), "needs a function"),
        (lambda: train(ROOM, q_learning), r"OwnLoop\(function\)"),
        (lambda: train(ROOM, OwnLoop(steps_on, action=0)), r"its table.*\(6, 4\).*NoneType"),
        (lambda: train(ROOM, OwnLoop(steps_on, action=4)), r"one of \[0, 1, 2, 3\], not 4"),
        (lambda: train(ROOM, OwnLoop(steps_on, action=-1)), "not -1"),
        (lambda: train(ROOM, OwnLoop(steps_on, action=0.5)), "not 0.5"),
        (lambda: train(KingOfThule(), OwnLoop(steps_on, action=4)), "not 4"),
        (lambda: train(Grid("SG"), OwnLoop(steps_on, action=1)), "Call reset"),
    ],
)
@pytest.mark.filterwarnings("ignore:The loop played")
def test_mistake(mistake, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mistake()
