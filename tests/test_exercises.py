"""Typical wrong answers are told what is wrong. The notebooks' own solutions run with them."""

import numpy as np
import pytest
from wrong_answers import beyond, template, thule

from rlnotes import QLearning, evaluate, stats, train
from rlnotes.exercises import check
from rlnotes.exercises.checker import CHECKS
from rlnotes.rpg import Battle

pytestmark = pytest.mark.slow


def value_iteration(pick=max, ends=True, sweeps=300, discount=True):
    def answer(P, gamma):
        v, g = [0] * len(P), gamma if discount else 1
        for _ in range(sweeps):
            v = [
                pick(
                    [
                        sum(p * (r + g * v[s] * (not (d and ends))) for p, s, r, d in a)
                        for a in state
                    ]
                )
                for state in P
            ]
        return v

    return answer


def update(target):
    def answer(q, s):
        q[s.state, s.action] += 0.5 * (target(q, s) - q[s.state, s.action])

    return answer


def learner(epsilon=0.5, ends=True, moves_on=True, stops=True):
    def answer(game, episodes, gamma, rng):
        q = np.zeros((game.n_states, game.n_actions))
        for _ in range(episodes):
            s, done = game.reset(rng), False
            while not (done and stops):
                a = rng.integers(game.n_actions) if rng.random() < epsilon else q[s].argmax()
                t, r, done = game.step(a, rng)
                q[s, a] += 0.2 * (r + gamma * q[t].max() * (not (done and ends)) - q[s, a])
                s = t if moves_on else s
        return q

    return answer


def potential(now):
    return 50 * (1 - now.boss_hp / now.boss_max_hp)


WRONG = [
    ("win_rate", lambda b, p: evaluate(b, p).won.sum(), "share from 0 to 1"),
    ("win_rate", lambda b, p: evaluate(b, p, episodes=1).won.mean(), "hundreds of times"),
    ("win_rate", lambda b, p: evaluate(b, p).wins, "AttributeError at `"),
    ("strong_party", ["mage"] * 3, "Who will heal"),
    ("strong_party", ["knight"] * 3, "Unknown job"),
    ("own_agent", lambda: 1, "whole run"),
    ("own_agent", train(Battle(), QLearning(), episodes=1), "another game"),
    ("discounted_return", lambda r, g: sum(x * g ** (t + 1) for t, x in enumerate(r)), "at once"),
    ("discounted_return", lambda r, g: print(r), "returned nothing"),
    ("value_iteration", value_iteration(ends=False), "When done is true"),
    ("value_iteration", value_iteration(pick=np.mean), "not the average"),
    ("value_iteration", value_iteration(sweeps=1), "One sweep"),
    ("value_iteration", value_iteration(sweeps=4), "slippery grid"),
    ("value_iteration", value_iteration(discount=False), "discounted"),
    ("impatient_step", -0.001, "cost more"),
    ("impatient_step", 1, "never leaves"),
    (
        "epsilon_greedy",
        lambda v, e, rng: rng.integers(len(v)) if rng.random() < e else v.argmax(),
        "Ties",
    ),
    (
        "epsilon_greedy",
        lambda v, e, rng: rng.choice(np.flatnonzero(v == v.max())),
        "never explores",
    ),
    ("epsilon_greedy", lambda v, e, rng: v.max(), "action's number"),
    ("q_update", update(lambda q, s: s.reward + 0.9 * q[s.next_state].max()), "no future"),
    ("q_update", update(lambda q, s: s.reward + q[s.next_state].max()), "discount is missing"),
    ("q_update", update(lambda q, s: s.reward + 0.9 * q[s.next_state].argmax()), "argmax"),
    ("q_update", lambda q, s: q[s.state, s.action] + 1, "do not return"),
    ("q_learning", learner(ends=False), "add no future"),
    ("q_learning", learner(epsilon=0), "must explore"),
    ("q_learning", learner(moves_on=False), "state = next_state"),
    ("q_learning", learner(stops=False), "do not end"),
    ("pinch", lambda now: 1 - sum(now.hp) / sum(now.max_hp), "MP counts too"),
    ("command", lambda now: 2, "cannot pay"),
    ("command", lambda now: 0, "never heals"),
    ("own_state", lambda now: now.hero + (now.mp[now.hero] >= 10), "stands both for"),
    ("share_perfect", lambda rates: stats.mean(rates), "mean win rate"),
    ("share_perfect", lambda rates: stats.share(rates > 0.95), "exactly 95%"),
    ("best_of", lambda p, k: p * k, "do not add"),
    ("compare", lambda new, old: "better" if new.mean() > old.mean() else "worse", "holds 0"),
    ("farmed_rewards", {"win": -500}, "Keep win"),
    ("farmed_rewards", {}, "still wins"),
    ("mended_rewards", {"win": 150}, "fresh seeds"),
    (
        "shaped_reward",
        lambda s: s.reward + 0.99 * potential(s.next_state) - potential(s.state),
        "must be 0",
    ),
    *template.WRONG,
    *thule.WRONG,
    *beyond.WRONG,
]


@pytest.mark.parametrize(
    ("name", "answer", "message"), WRONG, ids=[f"{w[0]}-{w[2]}" for w in WRONG]
)
def test_a_wrong_answer_is_explained(name, answer, message):
    feedback = check(name, answer)
    assert not feedback and message in feedback.message


def test_every_check_has_met_a_wrong_answer():
    assert {name for name, *_ in WRONG} == set(CHECKS)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("value_iteration", value_iteration()),
        ("q_learning", learner(epsilon=1)),
        ("discounted_return", lambda r, g: np.polyval(r[::-1], g)),
        ("own_state", lambda now: now.hero + 3 * (now.mp[now.hero] < 10)),
        ("impatient_step", -5),
        ("strong_party", ("warrior", "priest", "priest")),
    ],
)
def test_other_right_answers_pass(name, answer):
    assert (feedback := check(name, answer)), feedback


def test_an_untouched_exercise_gets_a_hint():
    def with_a_docstring(p, k):
        """To do."""

    for answer in (..., lambda p, k: ..., with_a_docstring):
        assert check("best_of", answer).message.startswith("Not started. Hint")
