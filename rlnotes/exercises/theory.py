"""The exercises of notebooks 01 and 02."""

from typing import Any

import numpy as np

from rlnotes import Grid, Step, TableGame, evaluate, solve
from rlnotes.exercises.checker import Wrong, close, exercise, expect

_CAVE = """
    . . G
    . # X
    S . .
"""


@exercise("The reward at place t of the list is worth reward * gamma ** t.")
def discounted_return(answer: Any) -> str:
    for rewards, gamma in ([1, 2, 4], 0.5), ([-1, -1, -1, 10], 0.9), ([3, 5], 0.0), ([], 0.9):
        weights = gamma ** np.arange(len(rewards))
        slips = {
            "The first reward comes at once, so it is not discounted.": gamma * weights @ rewards,
            "Later rewards count for less, not earlier ones.": weights[::-1] @ rewards,
            "That is the plain sum: nothing is discounted.": sum(rewards),
        }
        case = f"For {rewards} and gamma {gamma}"
        expect(case, answer(list(rewards), gamma), weights @ rewards, slips)
    return "That is the number that every learner here tries to make large."


@exercise(
    "Start from zeros. In each sweep, set each state's value to the best of its actions' sums of "
    "chance * (reward + gamma * the next value), with no next value when done."
)
def value_iteration(answer: Any) -> str:
    choice = [[[(1.0, 0, 1.0, True)], [(1.0, 0, 3.0, True)]]]
    slips = {
        "When done is true the game is over: add nothing for the next state.": [6],
        "Take the best action, not the average of them.": [2],
    }
    expect("For one move that pays 1 or 3 and ends the game", answer(choice, 0.5), [3], slips, 0.01)
    chain = [[[(1.0, 1, 0.0, False)]], [[(1.0, 1, 8.0, True)]]]
    slips = {
        "The next state's value must be discounted by gamma.": [8, 8],
        "One sweep is not enough: repeat until nothing changes.": [0, 8],
    }
    expect(
        "For a prize of 8, two moves away, and gamma 0.5", answer(chain, 0.5), [4, 8], slips, 0.01
    )
    coin = [[[(0.25, 0, 4.0, True), (0.75, 0, 0.0, True)]]]
    slips = {"Weigh each outcome by its chance.": [4], "Outcomes are not equally likely.": [2]}
    expect("For a one-in-four chance of 4", answer(coin, 0.5), [1], slips, 0.01)
    cave = Grid(_CAVE, slip=0.4, step=-0.1)
    if not close(answer(cave.P, 0.95), solve(cave, gamma=0.95).values, 0.01):
        raise Wrong("Small games work, but a slippery grid is off. Sweep until nothing changes.")
    return "It agrees with the exact solver, on a slippery grid too."


@exercise("Every move must cost something, or waiting is as good as hurrying. Try a negative step.")
def impatient_step(answer: Any) -> str:
    world = Grid(". . . . G\n. # # . X\n. . . . .\nS . g X .", slip=0.2, step=answer)
    played = evaluate(world, solve(world, gamma=0.95).policy, episodes=2000, details=True)
    if played.cut.mean() > 0.5:
        raise Wrong("Now walking pays better than any ending, so the best play never leaves.")
    if played.won.mean() > 0.5:
        raise Wrong("The best play still heads for the goal. Make each move cost more.")
    return "Same map, same prizes, another best policy. The rewards are part of the problem."


@exercise("Explore if rng.random() < epsilon. Otherwise draw among all actions with the top value.")
def epsilon_greedy(answer: Any) -> str:
    def shares(values: list[float], epsilon: float) -> Any:
        rng = np.random.default_rng(0)
        picks = [answer(np.array(values), epsilon, rng) for _ in range(4000)]
        if not all(isinstance(p, int | np.integer) and 0 <= p < len(values) for p in picks):
            raise Wrong(f"Return an action's number, 0 to {len(values) - 1}. I got {picks[0]!r}.")
        return np.bincount(picks, minlength=len(values)) / len(picks)

    case = "As each action's share of the picks, for values"
    slips = {"That explores when it should not: check the comparison.": [1 / 3] * 3}
    expect(f"{case} -3, -1, -2 and epsilon 0", shares([-3, -1, -2], 0), [0, 1, 0], slips, 0.04)
    slips = {"Ties always go the same way. argmax does that: draw among the best.": [1, 0, 0]}
    expect(f"{case} 5, 0, 5 and epsilon 0", shares([5, 0, 5], 0), [0.5, 0, 0.5], slips, 0.04)
    slips = {
        "It never explores.": [1, 0, 0, 0],
        "Exploring may also land on the best action.": [0.6, 0.4 / 3, 0.4 / 3, 0.4 / 3],
    }
    got = shares([9, 0, 0, 0], 0.4)
    expect(f"{case} 9, 0, 0, 0 and epsilon 0.4", got, [0.7, 0.1, 0.1, 0.1], slips, 0.04)
    return "It explores at the right rate, and shares ties."


@exercise(
    "The target is step.reward, plus 0.9 times the best value in step.next_state unless done."
)
def q_update(answer: Any) -> str:
    def after(step: Step) -> float:
        q = np.array([[2.0, 1.0], [10.0, 4.0]])
        returned = answer(q, step)
        if q[0, 1] == 1 and returned is not None:
            raise Wrong("The table is unchanged. Store the new value in q; do not return it.")
        if not close(np.delete(q, 1), [2, 10, 4]):
            raise Wrong("Only q[step.state, step.action] should change.")
        return float(q[0, 1])

    case = "With old value 1, reward 3 and next values 10 and 4"
    slips = {
        "Either the old value is not taken off the target, or the discount is missing.": 7,
        "Move only halfway to the target: alpha is 0.5.": 12,
        "Q-learning uses the best next action, not the same one.": 3.8,
        "Q-learning uses the best next action, not their average.": 5.15,
        "Look at the next state's values, not this state's.": 2.9,
        "That is the number of the best action (argmax), not its value (max).": 2,
    }
    expect(case, after(Step(0, 1, 3.0, 1, legal=(0, 1))), 6.5, slips)
    slips = {"When step.done is true there is no future: the target is the reward alone.": 6.5}
    expect(f"{case}, at the game's end", after(Step(0, 1, 3.0, 1, True, legal=(0, 1))), 2, slips)
    return "Pass it to rlnotes.OwnRule(update=...), and it will train on any game."


@exercise(
    "For each episode: reset; then choose, step, update and move on, until done. "
    "Explore a lot, say half the time."
)
def q_learning(answer: Any) -> str:
    def learned(game: TableGame, episodes: int) -> Any:
        q = answer(_Bounded(game), episodes, 0.9, np.random.default_rng(0))
        if np.shape(q) != (game.n_states, game.n_actions):
            raise Wrong("Return the table, with a row for each state and a column for each action.")
        return np.asarray(q)

    once = learned(TableGame([[[(1.0, 0, 1.0, True)], [(1.0, 0, 2.0, True)]]]), 3000)
    if once.max() > 2.1:
        raise Wrong("A game that pays at most 2 got a higher value. When done, add no future.")
    if once.min() < 0.1:
        raise Wrong("One action was never learned. The agent must explore, and keep exploring.")
    cave = Grid(_CAVE, step=-0.1)
    q, best = learned(cave, 3000), solve(cave, gamma=0.9)
    if not np.delete(q, cave.start, axis=0).any():
        raise Wrong("Only the first state was learned. After each move, set state = next_state.")
    if not close(q[cave.start].max(), best.values[cave.start], 0.05):
        raise Wrong(
            f"The start is worth {best.values[cave.start]:.2f}, and your table says "
            f"{q[cave.start].max():.2f}. The target is reward + gamma * the best next value."
        )
    return "Your learner finds the exact value, with no map."


class _Bounded:
    """A game that stops a learner which would never finish."""

    def __init__(self, game: TableGame) -> None:
        self._game, self._left = game, 200_000
        self.n_states, self.n_actions, self.max_steps = (
            game.n_states,
            game.n_actions,
            game.max_steps,
        )
        self.reset, self.legal_actions = game.reset, game.legal_actions

    def step(self, action: int, rng: Any) -> Any:
        self._left -= 1
        if self._left < 0:
            raise Wrong("Your episodes do not end. Stop when done, and set state = next_state.")
        return self._game.step(action, rng)
