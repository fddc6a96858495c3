import numpy as np


def value_iteration(pick=max, ends=True, sweeps=300, discount=True, stops=True):
    def answer(P, gamma):
        v, g = [0] * len(P), gamma if discount else 1
        for _ in range(sweeps):
            old = v
            v = [
                pick(
                    [
                        sum(p * (r + g * v[s] * (not (d and ends))) for p, s, r, d in a)
                        for a in state
                    ]
                )
                for state in P
            ]
            if stops and np.allclose(v, old, 0, 1e-7):
                break
        return v

    return answer


def by_the_error_bound(P, gamma):
    """It works out beforehand how many sweeps are enough, for rewards of up to 100."""
    sweeps = int(np.log(1e-5 * (1 - gamma)) / np.log(gamma)) + 1
    return value_iteration(sweeps=sweeps, stops=False)(P, gamma)


def policy_iteration(follows=True, sweeps=60, rounds=99, repeats=False, kind=list):
    def answer(P, policy, gamma):
        tables = []
        for _ in range(rounds):
            v = [0] * len(P)
            for _ in range(sweeps):
                q = [
                    [sum(p * (r + gamma * v[s] * (not d)) for p, s, r, d in a) for a in state]
                    for state in P
                ]
                v = [row[a] if follows else max(row) for row, a in zip(q, policy, strict=True)]
            tables.append(kind(q))
            old, policy = list(policy), [row.index(max(row)) for row in q]
            if old == policy:
                break
        return tables + tables[-1:] * repeats

    return answer


WRONG = [
    ("discounted_return", lambda r, g: sum(x * g ** (t + 1) for t, x in enumerate(r)), "at once"),
    ("discounted_return", lambda r, g: print(r), "returned nothing"),
    ("value_iteration", value_iteration(ends=False), "When done is true"),
    ("value_iteration", value_iteration(pick=np.mean), "not the average"),
    ("value_iteration", value_iteration(pick=lambda q: max(0, *q)), "below zero"),
    ("value_iteration", value_iteration(sweeps=1), "One sweep"),
    ("value_iteration", value_iteration(sweeps=9), "slippery grid"),
    ("value_iteration", value_iteration(discount=False), "discounted"),
    ("value_iteration", value_iteration(stops=False), "Do not fix the number of sweeps"),
    ("policy_iteration", policy_iteration(follows=False), "with no max"),
    ("policy_iteration", policy_iteration(sweeps=1), "One sweep"),
    ("policy_iteration", policy_iteration(rounds=2), "only when"),
    ("policy_iteration", policy_iteration(repeats=True), "one table for each"),
    ("policy_iteration", lambda P, p, g: [p], "list of tables"),
    ("impatient_step", -0.001, "cost more"),
    ("impatient_step", 1, "never leaves"),
]
RIGHT = [
    ("discounted_return", lambda r, g: np.polyval(r[::-1], g)),
    ("value_iteration", value_iteration()),
    ("value_iteration", by_the_error_bound),
    ("value_iteration", lambda P, g: dict(enumerate(value_iteration()(P, g)))),
    ("policy_iteration", policy_iteration()),
    ("policy_iteration", policy_iteration(kind=lambda q: dict(enumerate(q)))),
    ("impatient_step", -5),
]
HARMLESS = {}
