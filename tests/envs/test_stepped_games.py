"""Games that are stepped in Python: the answers that they may give, and stopping them."""

import _thread
from decimal import Decimal
from fractions import Fraction

import gymnasium
import numpy as np
import pytest
from environments import LAKE
from small_games import Corridor, Maze

from rlnotes import (
    QLearning,
    customise,
    evaluate,
    train,
)


@pytest.mark.parametrize("form", [np.array, np.float32, Fraction, Decimal, lambda r: np.array([r])])
def test_a_reward_is_any_one_number(form):
    lake = gymnasium.wrappers.TransformReward(gymnasium.make(LAKE), lambda _: form(2))
    for game in (lake, customise(Maze(), reward=lambda step: form(2))):
        played = evaluate(game, "random", episodes=3)
        assert (played.reward == 2 * played.length).all()


@pytest.mark.parametrize("reward", ["2", np.array("2"), np.ones(2), np.array(np.nan), 2j, 10**400])
def test_and_nothing_else(reward):
    with pytest.raises(ValueError, match="must be a finite number"):
        evaluate(customise(Maze(), reward=lambda step: reward), "random")


def test_an_interrupt_stops_a_game_in_python():
    class Endless(Maze):
        max_steps = 10_000

        def step(self, action, rng):
            self.cell += 1
            if self.cell == 100:
                _thread.interrupt_main()
            return 0, 0, False

    with pytest.raises(KeyboardInterrupt):
        train(game := Endless(), QLearning(), episodes=1)
    assert game.cell == 100


def test_any_other_answer_may_be_an_array_of_one_too():
    class InArrays(Corridor):
        def step(self, action, rng):
            return tuple(map(np.array, super().step(action, rng)))

        def legal_actions(self):
            return list(map(np.array, super().legal_actions()))

    def results(game, form):
        game = customise(game, state=form, n_states=6, won=lambda step: form(step.done))
        run = train(game, QLearning(epsilon=lambda episode: form(0.5)), episodes=9)
        return run.q.tolist(), evaluate(game, lambda state: form(1), episodes=9).to_dict()

    assert results(InArrays(), np.array) == results(Corridor(), lambda value: value)
