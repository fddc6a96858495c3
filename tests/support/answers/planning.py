import copy
import math

import numpy as np

import rlnotes


def gradient(baselined=True, others=True):
    def step(preferences, action, reward, baseline, alpha):
        total, push = sum(map(math.exp, preferences)), alpha * (reward - baselined * baseline)
        return [
            h + push * ((a == action) - math.exp(h) / total) * (others or a == action)
            for a, h in enumerate(preferences)
        ]

    return step


def planned(keep=list, endings=True, sweeps=150):
    def values(moves, n_states, n_actions, gamma):
        moves = keep(moves)
        q = {(s, a): 0.0 for s in range(n_states) for a in range(n_actions)}
        for _ in range(sweeps):
            best = [max(q[s, a] for a in range(n_actions)) for s in range(n_states)]
            targets = {}
            for s, a, reward, after, done in moves:
                future = 0 if done and endings else gamma * best[after]
                targets.setdefault((s, a), []).append(reward + future)
            q |= {pair: sum(found) / len(found) for pair, found in targets.items()}
        return q

    return values


def by_solve(moves, n_states, n_actions, gamma):
    return rlnotes.solve([[[(1, 0, 0, True)]]], gamma=gamma).q


def curious(bonus=lambda now, last: (now - last) ** 0.5, endings=True):
    def plan(q, moves, last_tried, now, kappa, alpha, gamma):
        rows = q.tolist()
        for s, a, reward, after, done in moves:
            target = reward + kappa * bonus(now, last_tried[s][a])
            target += 0 if done and endings else gamma * max(rows[after])
            rows[s][a] = (1 - alpha) * rows[s][a] + alpha * target
        return rows

    return plan


def rollout(fork=copy.deepcopy, rest=np.max, stops=True):
    def value(game, action, q, depth, gamma, rng):
        game = fork(game)
        state, reward, done = game.step(action, rng)
        if done and stops:
            return reward
        if depth == 1:
            return reward + gamma * rest(q[state])
        return reward + gamma * value(game, np.argmax(q[state]), q, depth - 1, gamma, rng)

    return value


WRONG = [
    ("gradient_bandit", gradient(baselined=False), "baseline from"),
    ("gradient_bandit", gradient(others=False), "other actions"),
    ("planned_values", planned(lambda moves: {m[:2]: m for m in moves}.values()), "the latest"),
    ("planned_values", planned(set), "counts twice"),
    ("planned_values", planned(endings=False), "Nothing follows"),
    ("planned_values", planned(sweeps=1), "Keep sweeping"),
    ("planned_values", by_solve, "`solve`"),
    ("curious_planning", curious(lambda now, last: 0), "Add the bonus"),
    ("curious_planning", curious(lambda now, last: now - last), "square root"),
    ("curious_planning", curious(lambda now, last: last**0.5), "now minus"),
    ("curious_planning", curious(endings=False), "Nothing follows"),
    ("short_rollout", rollout(fork=lambda game: game), "real game"),
    ("short_rollout", rollout(fork=copy.copy), "real game"),
    ("short_rollout", rollout(rest=lambda values: 0), "for the rest"),
    ("short_rollout", rollout(stops=False), "Stop when done"),
]
RIGHT = [
    ("gradient_bandit", gradient()),
    ("planned_values", planned()),
    ("curious_planning", curious()),
    ("short_rollout", rollout()),
]
HARMLESS = {}
