"""The exercises of notebooks 08 and 09."""

import itertools
from typing import Any

import numpy as np

from rlnotes import Policy, evaluate
from rlnotes._compile.rng import Rng
from rlnotes.exercises.cases import real_moves, seeded
from rlnotes.exercises.checker import Wrong, exercise, expect
from rlnotes.rpg import Battle


@exercise(
    "Read a battle that aggressive loses. Who falls, and what could have been done a turn sooner? "
    "A skill without the MP for it wastes the turn.",
    seconds=60,  # a policy that does not compile plays its 200 battles as Python
)
def command(answer: Any) -> str:
    if not callable(answer) or isinstance(answer, Policy):
        raise Wrong("Write a function of your own, and not a script's name or a ready-made policy.")
    result = evaluate(Battle(boss_hp=1150), answer, episodes=200, details=True).mean()
    if result.won >= 0.95:
        return f"It wins {result.won:.0%}, where aggressive stumbles."
    if result.reward_no_mp < -100:
        advice = "Heroes lose turns on skills that they cannot pay for."
    elif not result["priest: Heal"]:
        advice = "The priest never heals."
    elif result.reward_heal_low < 50 * result["priest: Heal"]:
        advice = "Most heals go to a hero who hardly needs one."
    else:
        advice = "Heal before the boss's doubled blow can kill, and use the strong skills."
    raise Wrong(f"It wins {result.won:.0%}. {advice}")


@exercise(
    "List the cases that must be told apart. How could you number them so that no two share a "
    "number?"
)
def own_state(answer: Any) -> str:
    states: dict[tuple[str, bool], set[int]] = {}
    for step in real_moves(Battle(), "random", 10):
        now, state = step.state, answer(step.state)
        if not (isinstance(state, int | np.integer) and 0 <= state < 6):
            raise Wrong(f"A state must be a whole number from 0 to 5. I got {state!r}.")
        states.setdefault((now.job, now.mp[now.hero] >= 10), set()).add(int(state))
    for (one, these), (other, those) in itertools.combinations(states.items(), 2):
        if shared := these & those:
            a, b = (
                f"the {job} {'with' if rich else 'without'} 10 MP" for job, rich in (one, other)
            )
            raise Wrong(f"State {min(shared)} stands both for {a} and for {b}.")
    return "Six states that say whose turn it is, and whether a skill will work."


@exercise(
    "Begin with the situations of one state. How would you choose a single action for all of them?"
)
def aliasing_cost(answer: Any) -> str:
    cases = [(np.array([[4.0, 0.0], [0.0, 2.0]]), np.array([7, 7]))]
    for rng in seeded(12):
        situations, actions = rng.integers(3, 9), rng.integers(2, 5)
        given = rng.integers(-9, 10, (situations, actions)).astype(float)
        cases.append((given, rng.choice(rng.permutation(12)[:3], situations)))
    for rewards, states in cases:
        groups = [rewards[states == state] for state in np.unique(states)]
        costs = [rows.max(axis=1).mean() - rows.mean(axis=0).max() for rows in groups]
        right, best = np.average(costs, weights=[*map(len, groups)]), rewards.max(axis=1).mean()
        unweighted = np.mean([rows.mean(axis=0).max() for rows in groups])
        slips = {
            "That is the total. Give the average over the situations.": right * len(states),
            "That is what the learner earns. Give how much less that is.": best - right,
            "The learner may take another action in each state.": best - rewards.mean(axis=0).max(),
            "A state with more situations comes up more often.": np.mean(costs),
            "Weight the learner's earnings by how often each state comes up.": best - unweighted,
        }
        case = f"For rewards {rewards.tolist()} and states {states.tolist()}"
        expect(case, answer(rewards.copy(), states.copy()), right, slips)
    return "Aliasing costs something only where the situations disagree about the best action."


@exercise("What must happen for the paper to show no perfect table? The trainings are independent.")
def best_of(answer: Any) -> str:
    cases = [(round(rng.uniform(0.02, 0.5), 2), int(rng.integers(2, 12))) for rng in seeded(6)]
    for p, k in (0.3, 5), (0.06, 20), (0.5, 1), *cases:
        slips = {
            "Probabilities of overlapping events do not add.": p * k,
            "That is the probability that all of them are perfect.": p**k,
            "That is the probability that none is.": (1 - p) ** k,
        }
        # The margin lets a simulation pass.
        expect(f"For p = {p} and k = {k}", answer(p, k), 1 - (1 - p) ** k, slips, 0.02)
    return "So a learner that seldom works looks reliable, if you keep the good runs."


@exercise(
    "Settle which learner is the better before you look at any paper. Which seeds does the third "
    "paper use?"
)
def misleading_papers(answer: Any) -> str:
    cases = [
        (np.array([1.0, 1, 0, 0, 1, 1]), np.array([0.0, 0, 1, 0, 1, 1]), 2),
        (np.array([0.0, 0, 0, 1]), np.array([1.0, 1, 1, 0]), 1),
    ]
    for rng in seeded(30):
        one, other = rng.integers(5, size=(2, rng.integers(8, 20))) / 4  # so that ties are exact
        if one.sum() != other.sum():
            cases.append((one, other, int(rng.integers(1, 5))))
    for first, second, k in cases:
        gaps = (first - second)[: len(first) // k * k].reshape(-1, k).sum(axis=1)
        leads = gaps * np.sign(first.sum() - second.sum())
        slips = {
            "A tie does not put the worse learner ahead.": np.mean(leads <= 0),
            "The better learner may be either of the two.": np.mean(gaps < 0),
            "That is the number of papers. Give their share.": np.sum(leads < 0),
        }
        case = f"For {first.tolist()} and {second.tolist()}, with k = {k}"
        expect(case, answer(first.copy(), second.copy(), k), np.mean(leads < 0), slips)
    return "With few seeds, an honest paper can put two learners in the wrong order."


class _Test:
    """A colleague's test of a table, on a game that passes through some of its states in turn."""

    def __init__(self, rng: Rng, frozen: bool) -> None:
        self._rewards = rng.normal(0, 3, (rng.integers(4, 9), rng.integers(2, 5)))
        self._path = rng.permutation(len(self._rewards))[: rng.integers(2, 5)]
        self._frozen = frozen
        self.arguments = *self._rewards.shape, int(self._path[0])

    def __call__(self, q: Any) -> float:
        if np.shape(q) != self._rewards.shape:
            raise Wrong(f"A table here has the shape {self._rewards.shape}, not {np.shape(q)}.")
        seen = np.full_like(self._path, self._path[0]) if self._frozen else self._path
        return float(self._rewards[self._path, np.argmax(q, axis=1)[seen]].sum())


@exercise(
    "Which part of the table does a frozen test read? What could you change that only a correct "
    "test would notice?"
)
def is_frozen(answer: Any) -> str:
    for place, rng in enumerate(seeded(24)):
        frozen = place % 3 == 0
        test = _Test(rng, frozen)
        got = answer(test.__call__, *test.arguments)
        if not isinstance(got, bool | np.bool_):
            raise Wrong(f"Return True or False. I got {got!r}.")
        if frozen and not got:
            raise Wrong(
                "You passed a test that is frozen. Even a frozen test notices a change in the "
                f"row of the first state, which was state {test.arguments[-1]} here."
            )
        if got and not frozen:
            raise Wrong(
                "You called a correct test frozen. It notices a change only if the greedy action "
                "changes in a state that the game reaches, and the game does not reach them all."
            )
    return "Two calls are enough to test the test."
