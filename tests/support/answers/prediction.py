import numpy as np


def averaging(visits):
    """Monte Carlo prediction that counts these of a state's visits, as a dict."""

    def values(episodes, n_states, gamma):
        found = {state: [] for state in range(n_states)}
        for states, rewards in episodes:
            for state in set(states):
                for t in [t for t, s in enumerate(states) if s == state][visits]:
                    found[state].append(np.dot(rewards[t:], gamma ** np.arange(len(states) - t)))
        return {state: sum(returns) / max(1, len(returns)) for state, returns in found.items()}

    return values


def per_episode(episodes, n_states, gamma):
    """Divides by all the episodes, and not by those that visited the state."""
    each = [averaging(slice(1))([episode], n_states, gamma) for episode in episodes]
    return [np.mean([values[state] for values in each]) for state in range(n_states)]


def by_definition(rewards, values, gamma, lam, leftover=True, late=0):
    for t in range(len(rewards)):
        left, total = len(rewards) - t, 0
        for n in range(1, left + 1):
            g = sum(gamma**k * rewards[t + k] for k in range(n))
            g += gamma**n * values[t + n - late] if n < left else 0
            total += (1 if n == left and leftover else 1 - lam) * lam ** (n - 1) * g
        yield total


def weighed(reward, picker, judge, legal, gamma, epsilon, ties=True):
    best = [a for a in legal if picker[a] == max(picker[b] for b in legal)]
    best = best if ties else best[:1]
    share = {a: epsilon / len(legal) + (a in best) * (1 - epsilon) / len(best) for a in legal}
    return reward + gamma * sum(share[a] * judge[a] for a in legal)


def taken(values, action, epsilon):
    return values[action]


def greatest(values, action, epsilon):
    return max(values.values())


def expected(values, action, epsilon):
    return (1 - epsilon) * max(values.values()) + epsilon * np.mean([*values.values()])


def learner(worth=taken, flush=True, wait=False, redraw=False, **fixed):
    """n-step SARSA with the book's time indices and a dict for its table, or with a mistake."""

    def learn(game, episodes, rng, n, alpha, gamma, epsilon):
        n, alpha = fixed.get("n", n), fixed.get("alpha", alpha)
        epsilon, dice = fixed.get("epsilon", epsilon), fixed.get("dice", rng)
        q = dict.fromkeys(np.ndindex(game.n_states, game.n_actions), 0.0)

        def pick(state):
            legal = game.legal_actions()
            if dice.random() < epsilon:
                return legal[int(dice.random() * len(legal))]
            return max(legal, key=lambda action: q[state, action])

        def update(tau):
            g = sum(gamma**k * reward for k, reward in enumerate(R[tau : tau + n]))
            if tau + n < len(A):
                values = {action: q[S[tau + n], action] for action in L[tau + n]}
                g += gamma**n * worth(values, A[tau + n], epsilon)
            q[S[tau], A[tau]] += alpha * (g - q[S[tau], A[tau]])

        for _ in range(episodes):
            S, R, done, tau = [game.reset(rng)], [], False, 0
            A, L = [pick(S[0])], [game.legal_actions()]
            while not done:
                A[-1] = pick(S[-1]) if redraw else A[-1]
                state, reward, done = game.step(A[-1], rng)
                R.append(reward)
                if not done:
                    S, A, L = [*S, state], [*A, pick(state)], [*L, game.legal_actions()]
                if len(R) >= n and not wait:
                    update(tau)
                    tau += 1
            for late in range(tau, len(R) * flush):
                update(late)
        return q

    return learn


WRONG = [
    ("first_visit_values", averaging(slice(None)), "every visit"),
    ("first_visit_values", averaging(slice(-1, None)), "last visit"),
    ("first_visit_values", lambda e, n, gamma: averaging(slice(1))(e, n, 1), "discount"),
    ("first_visit_values", per_episode, "random episodes"),
    ("lambda_returns", lambda *given: by_definition(*given, leftover=False), "all the weight"),
    ("lambda_returns", lambda *given: by_definition(*given, late=1), "values[t + n]"),
    ("lambda_returns", lambda r, v, gamma, lam: by_definition(r, v, gamma, 1 - lam), "swapped"),
    ("lambda_returns", lambda r, v, gamma, lam: by_definition(r, v, gamma, 0), "one-step"),
    ("lambda_returns", lambda r, v, gamma, lam: by_definition(r, v, gamma, 1), "Monte Carlo"),
    ("double_expected_target", lambda *given: weighed(*given[:-1], 0), "Double Q-learning's"),
    ("double_expected_target", lambda r, p, j, *rest: weighed(r, p, p, *rest), "one table"),
    ("double_expected_target", lambda r, p, j, *rest: weighed(r, j, p, *rest), "swapped"),
    ("double_expected_target", lambda *given: weighed(*given, ties=False), "tie for best"),
    (
        "double_expected_target",
        lambda r, p, j, legal, *rest: weighed(r, p, j, range(len(p)), *rest),
        "Only the legal",
    ),
    ("n_step_sarsa", learner(greatest), "Q-learning's target"),
    ("n_step_sarsa", learner(expected), "Expected SARSA's target"),
    ("n_step_sarsa", learner(n=1), "one-step SARSA"),
    ("n_step_sarsa", learner(alpha=1), "only alpha of the way"),
    ("n_step_sarsa", learner(flush=False), "still wait"),
    ("n_step_sarsa", learner(redraw=True), "Replaying your own moves"),
    ("n_step_sarsa", learner(wait=True), "as soon as"),
    ("n_step_sarsa", learner(epsilon=0), "Explore with probability"),
    ("n_step_sarsa", learner(epsilon=1), "Choose greedily"),
    ("n_step_sarsa", learner(dice=np.random), "from `rng`"),
    ("n_step_sarsa", lambda game, *_: np.zeros((game.n_states, game.n_actions)), "you began 0"),
]
RIGHT = [
    ("first_visit_values", averaging(slice(1))),
    ("lambda_returns", by_definition),
    ("double_expected_target", weighed),
    ("n_step_sarsa", learner()),
]
HARMLESS = {}
