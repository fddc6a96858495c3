import numpy as np


def by_state(rewards, states):
    return [rewards[states == state] for state in set(states)]


def cost_by_trying_each_action(rewards, states):
    cost = 0
    for rows in by_state(rewards, states):
        cost += min(sum(max(row) - row[a] for row in rows) for a in range(rewards.shape[1]))
    return cost / len(rewards)


def cost_with_equal_states(rewards, states):
    return np.mean([r.max(axis=1).mean() - r.mean(axis=0).max() for r in by_state(rewards, states)])


def cost_with_equal_earnings(rewards, states):
    earnings = [r.mean(axis=0).max() for r in by_state(rewards, states)]
    return rewards.max(axis=1).mean() - np.mean(earnings)


def paper_means(rates, k):
    return rates[: len(rates) // k * k].reshape(-1, k).mean(axis=1)


def misled(first, second, k, beats=np.greater):
    worse, better = sorted([first, second], key=np.mean)
    return beats(paper_means(worse, k), paper_means(better, k)).mean()


def with_a_short_last_paper(first, second, k):
    lead = (first - second) * np.sign(first.sum() - second.sum())
    return np.mean([lead[start : start + k].sum() < 0 for start in range(0, len(lead), k)])


def frozen_by_random_tables(test, n_states, n_actions, first):
    tables = np.random.default_rng(0).random((30, n_states, n_actions))
    tables[:, first] = tables[0, first]
    return np.ptp([test(q.tolist()) for q in tables]) == 0


def changing(rows):
    """Looks for a frozen test by changing only the rows that `rows(first)` picks."""

    def is_frozen(test, n_states, n_actions, first):
        q = np.zeros((n_states, n_actions))
        before = test(q)
        q[rows(first), 1] = 1
        return test(q) == before

    return is_frozen


def heal_at_half(now):
    if now.hero == 1:
        return int(now.hp[0] < now.max_hp[0] / 2 and now.mp[1] >= 8)
    return int(now.mp[now.hero] >= 5)


WRONG = [
    ("command", lambda now: 2, "cannot pay"),
    ("command", lambda now: 0, "never heals"),
    ("own_state", lambda now: now.hero + (now.mp[now.hero] >= 10), "stands both for"),
    ("own_state", lambda now: now.hero * 2 + (now.mp[now.hero] > 10), "without 10 MP"),
    ("own_state", lambda now: now.hero * 3 + (now.mp[now.hero] >= 10), "from 0 to 5"),
    ("aliasing_cost", lambda r, s: r.max(axis=1).mean() - r.mean(axis=0).max(), "in each state"),
    ("aliasing_cost", cost_with_equal_states, "more often"),
    ("aliasing_cost", cost_with_equal_earnings, "how often each state"),
    ("aliasing_cost", lambda r, s: cost_by_trying_each_action(r, s) * len(s), "the total"),
    ("best_of", lambda p, k: p * k, "do not add"),
    ("misleading_papers", lambda a, b, k: misled(a, b, k, np.greater_equal), "A tie"),
    ("misleading_papers", lambda a, b, k: np.mean(paper_means(b - a, k) > 0), "either"),
    ("misleading_papers", with_a_short_last_paper, "I expected"),
    ("is_frozen", lambda test, n_states, n_actions, first: True, "correct test"),
    ("is_frozen", changing(lambda first: slice(None)), "is frozen"),
    ("is_frozen", changing(lambda first: slice(1, None)), "first state"),
    ("is_frozen", changing(lambda first: first - 1), "reach them all"),
    ("is_frozen", lambda test, n_states, n_actions, first: test([0]), "shape"),
]
RIGHT = [
    ("command", heal_at_half),
    ("own_state", lambda now: now.hero + 3 * (now.mp[now.hero] < 10)),
    ("aliasing_cost", cost_by_trying_each_action),
    ("best_of", lambda p, k: (np.random.default_rng(0).random((20_000, k)) < p).any(axis=1).mean()),
    ("misleading_papers", misled),
    ("is_frozen", frozen_by_random_tables),
]
HARMLESS = {
    # Only the sign of these matters, and a sum has the sign of its mean.
    "misleading_papers": {"if lead.sum() < 0:", "if lead[paper * k:(paper + 1) * k].sum() < 0:"},
}
