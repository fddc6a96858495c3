"""A reader's whole learner: compiled when it can be, with the numbers that Python gives."""

import copy
import random
import sys
from types import ModuleType

import gymnasium
import numpy as np
import pytest
from conftest import SAMPLES
from environments import BLACKJACK, TAXI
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


@pytest.fixture
def said(capsys):
    """The lines that say why something runs as Python."""
    return lambda: [line for line in capsys.readouterr().err.splitlines() if "as Python" in line]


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


@pytest.mark.slow
def test_sums_and_powers_round_as_numpy_and_python_do(said):
    def sums(game, episodes, rng):
        found = [0.0]
        for size in range(1, 600, 7):
            x = rng.random(size) - 0.3
            found += [x.sum(), np.mean(x), np.sum(x.reshape(1, -1)), 0.99**size, x.min()]
        return np.zeros(game.n_states), np.array(found)

    expected = sums(ROOM, 1, np.random.default_rng(0))[1]
    assert (train(ROOM, OwnLoop(sums)).measured == expected).all() and said() == []


@pytest.mark.slow
def test_any_all_and_reversed_compile(said):
    def backwards(game, episodes, rng):
        large = [n > 3 for n in range(game.n_actions)]
        found = [int(any(large)), int(all(np.arange(1, 3)))]
        found += [int(any((0, 2))), int(all([True, False]))]
        for span in (range(4), range(2, 9, 3), range(5, 0, -2), range(0)):
            found += [n for n in reversed(span)]  # noqa: C416
        return np.zeros(game.n_states), np.array(found + [n + 1 for n in reversed(found)])

    assert train(ROOM, OwnLoop(backwards)).measured.tolist() == backwards(ROOM, 1, 0)[1].tolist()
    assert said() == []


def test_a_loop_that_plays_too_few_episodes_is_warned():
    def forgetful(game, episodes, rng):
        game.reset(rng)
        for _ in range(episodes):
            game.step(0, rng)
        return np.zeros(game.n_states)

    with pytest.warns(UserWarning, match="played 1 of the 3 episodes"):
        train(ENDLESS, OwnLoop(forgetful), episodes=3)


def test_measurements_that_numba_cannot_hand_back_arrive_all_the_same(said):
    def lists(game, episodes, rng):
        errors = [1.0]
        errors.append(2.0)
        return np.zeros(game.n_states), {"a": errors, "b": np.ones(1)}

    assert train(ROOM, OwnLoop(lists)).measured == {"a": [1, 2], "b": [1]}
    assert "arrays would do" in said()[0]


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


def generator(game):
    return sum(n for n in range(game.n_actions))


def shared_chance(game):
    return int(np.random.random() < 2) * 6  # noqa: NPY002


def pythons_chance(game):
    return random.randint(6, 6)


def recursive(game, n=3):
    return n and n + recursive(game, n - 1)


def huge(game):
    return game.n_states * 2**40 * 2**40 // 2**40 // 2**40


def negative_power(game):
    return game.n_states * 2 ** (game.n_actions - 5) * 2


def numpy_flags(game):
    row = np.ones(2)
    return 6 * ((row[0] > 0) + (row[1] > 0))  # NumPy adds flags as `or` does


def outside_list(game, known=[6]):  # noqa: B006
    return known[0]


def maybe_none(game):
    index = None if game.n_states < 2 else 0
    return np.full((1, 1), 6)[0, index]


def with_key(game):
    row = np.arange(game.n_states + 1)
    return max(range(len(row)), key=lambda n: row[n])


def writes_outside(game):
    TABLE[0] = 6
    return TABLE[0]


@pytest.mark.parametrize(
    ("part", "obstacle"),
    [
        (generator, "no generator expressions"),
        (shared_chance, "takes chance from np.random"),
        (pythons_chance, "takes chance from random"),
        (recursive, "recursive calls itself"),
        (huge, "compiled, it raises OverflowError"),
        (negative_power, "compiled, it raises OverflowError"),
        (numpy_flags, "other numbers"),
        (maybe_none, "now None and now a number"),
        (with_key, "a function that uses local variables"),
        (outside_list, "uses the list"),
        (writes_outside, "change an array from outside, in `TABLE[0] = 6`"),
    ],
)
def test_what_cannot_be_compiled_alike_runs_as_python_and_one_line_says_why(part, obstacle, said):
    def learner(game, episodes, rng):
        return np.full((game.n_states, game.n_actions), part(game) * 1.0)

    runs = train_many(ROOM, OwnLoop(learner), seeds=range(3))
    assert [run.q[0, 0] for run in runs] == [6, 6, 6]
    (line,) = said()
    assert line.startswith("Running learner as Python") and obstacle in line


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
def test_a_loop_that_keeps_no_time_is_stopped_and_one_that_does_sees_no_ending(wrap):
    with pytest.warns(UserWarning, match=r"loop over range\(game.max_steps\)"):
        history = train(ENDLESS, OwnLoop(wrap(heedless)), episodes=4, details=True).history
    assert history.cut.all() and (history.length == 5).all() and (history.reward == 5).all()
    q = train(ENDLESS, OwnLoop(wrap(q_learning), alpha=0.5, gamma=0.9), episodes=200).q
    assert q[0, 0] == pytest.approx(10)


def test_a_loop_that_never_asks_what_is_allowed_plays_on_with_a_warning():
    with pytest.warns(UserWarning, match="legal_actions") as caught:
        runs = train_many(KingOfThule(), OwnLoop(heedless), episodes=5, seeds=range(2))
    with pytest.warns(UserWarning, match="legal_actions") as also:
        q = heedless(KingOfThule(), 5, np.random.default_rng(1))
    assert len(caught) == len(also) == 1 and (runs[1].q == q).all() and q.any()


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
