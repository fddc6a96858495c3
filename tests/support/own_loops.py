"""Learners as students write them."""

import numpy as np


def choose(values, legal, epsilon, rng):
    """It draws its numbers in the package's order."""
    options = np.array(legal)
    if rng.random() >= epsilon:
        options = options[values[options] == values[options].max()]
        if len(options) == 1:
            return options[0]
    return options[int(rng.random() * len(options))]


def q_learning(game, episodes, rng, alpha=0.1, gamma=0.99, epsilon=0.2):
    q = np.zeros((game.n_states, game.n_actions))
    for _ in range(episodes):
        state = game.reset(rng)
        for _ in range(game.max_steps):
            action = choose(q[state], game.legal_actions(), epsilon, rng)
            after, reward, done = game.step(action, rng)
            target = reward + (0 if done else gamma * q[after, game.legal_actions()].max())
            q[state, action] += alpha * (target - q[state, action])
            state = after
            if done:
                break
    return q


def dyna_with_traces(game, episodes, rng, *, alpha, planning=3):
    """A bit of everything: a model, traces, NumPy's draws, powers, sums and a measurement."""
    q = np.zeros((game.n_states, game.n_actions))
    model, seen, sizes = {}, [], np.zeros(episodes)
    for episode in range(episodes):
        state, done, trace = game.reset(rng), False, np.zeros_like(q)
        while not done:
            legal = game.legal_actions()
            weights = 1 / (1 + np.abs(q[state, legal]))
            action = rng.choice(legal, p=weights / weights.sum())
            if rng.random() < 0.9**episode:
                action = rng.choice(legal)
            after, reward, done = game.step(action, rng)
            if (state, action) not in model:
                seen.append((state, action))
            model[state, action] = reward, after, done
            trace[state, action] = 1
            q += alpha * (reward + (1 - done) * q[after].mean() - q[state, action]) * trace
            trace *= 0.5
            for _ in range(planning):
                s, a = seen[rng.integers(len(seen))]
                paid, then, ended = model[s, a]
                q[s, a] += alpha * (paid + (not ended) * np.max(q[then]) - q[s, a])
            state = after
        sizes[episode] = np.sqrt(np.mean(q**2))
    return q, sizes


def heedless(game, episodes, rng):
    """It never asks what is allowed, and keeps no time."""
    q = np.zeros((game.n_states, game.n_actions))
    for _ in range(episodes):
        state, done = game.reset(rng), False
        while not done:
            action = rng.integers(0, game.n_actions)
            after, reward, done = game.step(action, rng)
            q[state, action] += reward
            state = after
    return q
