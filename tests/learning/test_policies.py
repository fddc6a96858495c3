"""A policy plays the game that it was trained on, with legal actions, or is refused."""

import functools
import pickle
from types import ModuleType, SimpleNamespace

import gymnasium
import numpy as np
import pandas as pd
import pytest
from environments import TAXI
from small_games import Corridor, Maze

from rlnotes import (
    Grid,
    QLearning,
    TableGame,
    customise,
    evaluate,
    evaluate_many,
    train,
    train_many,
)
from rlnotes.rpg import Battle, replay

ROOM = Grid("S . .\n. X G", max_steps=20)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: env,
        gymnasium.Wrapper,
        lambda env: customise(gymnasium.Wrapper(env), reward=lambda step: step.reward),
    ],
)
def test_a_policy_carries_its_mask(wrap):
    taxi, short = wrap(gymnasium.make(TAXI)), {"episodes": 3, "max_steps": 30}
    masked, free = (train(taxi, QLearning(), action_mask=m, **short) for m in (True, False))
    played = evaluate(taxi, masked.policy, **short)
    assert (played.reward >= -30).all()  # a forbidden pickup costs 10
    assert played.equals(evaluate(taxi, masked.policy, action_mask=True, **short))
    tested = evaluate_many(taxi, [masked, free], **short).reward
    assert tested.iloc[0] == played.reward.mean() and tested.iloc[1] < -30
    with pytest.raises(ValueError, match="another game"):
        evaluate(ROOM, masked.policy)


def test_a_move_is_legal_by_the_mask_or_is_refused():
    taxi = gymnasium.Wrapper(gymnasium.make(TAXI))
    run = train(taxi, QLearning(), episodes=2, action_mask=True)
    for state in range(500):
        legal = np.flatnonzero(taxi.unwrapped.action_mask(state))
        best = legal[run.q[state, legal].argmax()]
        assert run.policy(state, legal=legal) == best
        if run.visits[state].any():
            assert run.policy(state) == run.policy[state] == best
    with pytest.raises(ValueError, match=r"did not settle.*action_mask"):
        run.policy(0)  # in which the passenger has arrived
    evaluate(taxi, lambda state: run.policy(state), episodes=2, action_mask=True)
    with pytest.raises(ValueError, match="legal must list"):
        run.policy(0, legal=[6])


def test_nor_is_a_move_guessed_where_the_state_does_not_show_what_is_legal():
    class Moody(Corridor):
        def legal_actions(self):
            self.turn = 1 - getattr(self, "turn", 0)
            return [self.turn] if self.cell == 0 else [1]

    policy = train(Moody(), QLearning(), episodes=20).policy
    assert policy(1) == 1 and policy(0, legal=[0]) == 0
    battle = train(Battle(without_mp="forbidden"), QLearning(), episodes=2).policy
    for unsure in (policy, battle):
        with pytest.raises(ValueError, match="did not settle"):
            unsure(0)


def test_an_arrays_illegal_action_is_refused_when_play_comes_to_it():
    table = TableGame([{0: [(1, 1, 0, False)], 1: [(1, 0, 7, True)]}, {1: [(1, 0, 0, True)]}])
    assert evaluate(table, [1, 0], episodes=1).reward[0] == 7
    battle, spells = Battle(without_mp="forbidden"), np.full(100, 2)
    for game, actions in (table, [0, 0]), (Corridor(), [1, 2, 2, 2, 2, 2]), (battle, spells):
        with pytest.raises(ValueError, match=r"action for state \d+ is not allowed"):
            evaluate(game, actions)
    with pytest.raises(ValueError, match="is not allowed"):
        replay(battle, spells)


SHIFT, ORDER, OPTIONS = 0, np.arange(6), SimpleNamespace(shift=0, alpha=0.1)
ROWS = pd.Series(ORDER)
settings = ModuleType("settings")
settings.shift = 0


def shifted(cell):
    return (cell + SHIFT) % 6


class Shifter:
    shift = calls = 0

    def __call__(self, cell):
        self.calls += 1
        return self.turned(cell)

    def turned(self, cell):
        return (cell + self.shift) % 6


@pytest.mark.parametrize(
    ("state", "owner", "name", "value"),
    [
        (shifted, None, "SHIFT", 1),
        (lambda cell: shifted(cell), None, "SHIFT", 1),
        (lambda cell: ORDER[cell], None, "ORDER", ORDER[::-1]),
        (lambda cell: ROWS.loc[cell], None, "ROWS", pd.Series(ORDER[::-1])),
        (lambda cell: (cell + OPTIONS.shift) % 6, OPTIONS, "shift", 1),
        (lambda cell: (cell + settings.shift) % 6, settings, "shift", 1),
        (Shifter(), Shifter, "shift", 1),
        (Shifter().turned, Shifter, "shift", 1),
    ],
)
def test_a_changed_setting_of_a_state_function_is_named(state, owner, name, value, monkeypatch):
    game = customise(ROOM, state=functools.partial(state), n_states=6)  # which is never compiled
    (run,) = train_many(game, QLearning(), episodes=200, seeds=[0])
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, value) if owner else patch.setitem(globals(), name, value)
        with pytest.raises(ValueError, match=f"{name} has changed"):
            evaluate(game, run.policy)
        with pytest.raises(ValueError, match=f"{name} has changed"):
            evaluate_many(game, [run])
        assert evaluate(game, train(game, QLearning(), episodes=200).policy, episodes=2).won.all()
    monkeypatch.setattr(OPTIONS, "alpha", 0.5)  # which it does not read
    assert evaluate(game, pickle.loads(pickle.dumps(run.policy)), episodes=2).won.all()


def test_and_so_it_is_in_compiled_code(monkeypatch):
    game = customise(ROOM, state=shifted, n_states=6)
    policy = train(game, QLearning(), episodes=200).policy
    monkeypatch.setitem(globals(), "SHIFT", 1)
    with pytest.raises(ValueError, match="SHIFT has changed"):
        evaluate(game, policy)


def test_a_state_function_may_remember_the_last_observation():
    last = 0

    def state(cell):
        nonlocal last
        before, last = last, cell
        return 3 * before + cell

    game = customise(Maze(), state=state, n_states=9)
    runs = [train(game, QLearning(), episodes=300, seed=seed) for seed in range(2)]
    runs += train_many(game, QLearning(), episodes=300, seeds=[2])
    for run in runs:
        evaluate(game, "random", episodes=3)
        assert evaluate(game, run.policy, episodes=5).length.iloc[-1] == 2
    assert len(evaluate_many(game, runs, episodes=2)) == 3


def test_or_number_observations_as_it_meets_them():
    numbers = {}
    room = Grid("...\n.S.\n..G", step=-1)
    game = customise(room, state=lambda cell: numbers.setdefault(cell, len(numbers)), n_states=9)
    runs = train_many(game, QLearning(), episodes=300, seeds=range(4))
    assert evaluate_many(game, runs, episodes=5).length.tolist() == [2] * 4 and not numbers
    policy = train(game, QLearning(), episodes=300).policy
    assert (evaluate(game, policy, episodes=5).length == 2).all()
    numbers.update({cell: 8 - number for cell, number in numbers.items()})
    with pytest.raises(ValueError, match="other numbers"):
        evaluate(game, policy)
