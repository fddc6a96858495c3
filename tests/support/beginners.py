"""Learners, reward functions and state functions in the styles of a first course."""

# ruff: noqa: B007, C408, E712, E731, NPY002, SIM105

import math
import random
from collections import defaultdict

import numpy as np


def q_lists_of_int_zeros(game, episodes, rng):
    Q = [[0] * game.n_actions for i in range(game.n_states)]
    wins = 0
    for ep in range(episodes):
        s = game.reset(rng)
        for t in range(game.max_steps):
            if random.randint(1, 10) <= 3 or max(Q[s]) == 0:
                a = random.randrange(game.n_actions)
            else:
                a = Q[s].index(max(Q[s]))
            s2, r, done = game.step(a, rng)
            Q[s][a] = Q[s][a] + 0.5 * (r + 0.9 * max(Q[s2]) - Q[s][a])
            s = s2
            if done == True:
                if r == 1:
                    wins = wins + 1
                break
    return Q, wins


def sarsa_rounded_with_inner_function(game, episodes, rng):
    table = []
    for i in range(game.n_states):
        row = []
        for j in range(game.n_actions):
            row.append(0.0)
        table.append(row)

    def pick(s):
        if rng.random() < eps:
            return int(rng.random() * 4)
        ranked = sorted(range(4), key=lambda a: table[s][a], reverse=True)
        return ranked[0]

    for ep in range(episodes):
        eps = round(1 - ep / episodes, 2)
        s = game.reset(rng)
        a = pick(s)
        left = game.max_steps
        while left:
            left -= 1
            s2, r, done = game.step(a, rng)
            a2 = pick(s2)
            table[s][a] = round(
                0.8 * table[s][a] + 0.2 * (r + 0.99 * table[s2][a2] * (1 - done)), 4
            )
            if done:
                break
            s, a = s2, a2
    return table


def q_float32_with_tilde_done(game, episodes, rng, alpha=0.1, gamma=0.95):
    Q = np.full((game.n_states, game.n_actions), 0.5, dtype=np.float32)
    errors = []
    for _ in range(episodes):
        s = game.reset(rng)
        for _ in range(game.max_steps):
            a = Q[s].argmax() if np.random.rand() > 0.1 else np.random.randint(4)
            s2, r, done = game.step(a, rng)
            error = r + gamma * Q[s2].max() * ~done - Q[s][a]
            Q[s][a] += alpha * error
            errors.append(abs(error))
            s = s2
            if done:
                break
    return Q, np.mean(errors)


def q_int_array_in_points(game, episodes, rng):
    Q = np.array([[0, 0, 0, 0]] * game.n_states)
    for ep in range(episodes):
        here = game.reset(rng)
        moves = 0
        finished = False
        while finished == False and moves != game.max_steps:
            move = rng.choice(game.legal_actions())
            there, reward, finished = game.step(move, rng)
            Q[here, move] = (Q[here, move] + 1000 * reward + 0.9 * max(Q[there])) / 2
            here = there
            moves += 1
    return Q


def q_pair_dict_max_with_key(game, episodes, rng):
    q = {}
    seen = set()
    for ep in range(1, episodes + 1):
        s = game.reset(rng)
        for t in range(game.max_steps):
            seen.add(s)
            options = list(game.legal_actions())
            random.shuffle(options)
            a = max(options, key=lambda x: q.get((s, x), 0))
            if random.random() < 1 / math.sqrt(ep):
                a = options[0]
            s2, r, done = game.step(a, rng)
            future = max(q.get((s2, x), 0) for x in range(game.n_actions))
            if (s, a) not in q:
                q[(s, a)] = 0
            q[(s, a)] += 0.3 * (r + (not done) * 0.9 * future - q[(s, a)])
            s = s2
            if done:
                break
    return q, sorted(seen)


def td_zero_random_walk(game, episodes, rng):
    V = [0] * game.n_states
    start_values = []
    for episode in range(episodes):
        old = game.reset(rng)
        for i in range(0, game.max_steps, 1):
            result = game.step(random.choice([0, 1, 2, 3]), rng)
            new = result[0]
            V[old] += 0.1 * (result[1] + V[new] * int(not result[2]) - V[old])
            old = new
            if result[2]:
                break
        start_values += [V[0]]
    return V, start_values


def play_at_random(game, rng):
    states, rewards = [game.reset(rng)], []
    while len(rewards) < game.max_steps:
        s, r, done = game.step(rng.integers(0, 4), rng)
        rewards.append(r)
        if done:
            break
        states.append(s)
    return states, rewards


def monte_carlo_first_visit_values(game, episodes, rng):
    returns = defaultdict(list)
    for _ in range(episodes):
        states, rewards = play_at_random(game, rng)
        for s in set(states[: len(rewards)]):
            first = states.index(s)
            returns[s].append(sum([0.9**k * r for k, r in enumerate(rewards[first:])]))
    return {s: sum(g) / len(g) for s, g in returns.items()}


def monte_carlo_totals_and_counts(game, episodes, rng):
    totals = np.zeros((16, 4))
    counts = np.zeros((16, 4), dtype=int)
    Q = np.zeros_like(totals)
    for ep in range(episodes):
        s = game.reset(rng)
        path = []
        for t in range(game.max_steps):
            explore = np.random.uniform() < 0.2 or not Q[s].any()
            a = explore * np.random.randint(0, 4) + (1 - explore) * np.argsort(Q[s])[-1]
            s2, r, done = game.step(a, rng)
            path.append([s, a, r])
            s = s2
            if done:
                break
        G = 0
        while path != []:
            s, a, r = path.pop()
            G = r + 0.95 * G
            totals[s, a] += G
            counts[s, a] += 1
        Q = totals / np.maximum(counts, 1)
    return Q, counts


def dyna_with_defaultdict(game, episodes, rng, planning=5):
    Q = defaultdict(lambda: np.zeros(game.n_actions))
    model = dict()

    def update(s, a, r, s2):
        Q[s][a] += 0.1 * (r + 0.95 * np.max(Q[s2]) - Q[s][a])

    for ep in range(episodes):
        s = game.reset(rng)
        for t in range(game.max_steps):
            if rng.uniform(0, 1) < 0.2:
                a = rng.integers(4)
            else:
                a = rng.choice(np.flatnonzero(Q[s] == Q[s].max()))
            s2, r, done = game.step(a, rng)
            update(s, a, r, s2)
            model[s, a] = (r, s2)
            for pair in random.sample(list(model), min(planning, len(model))):
                update(*pair, *model[pair])
            if done:
                break
            s = s2
    return dict(Q), len(model)


def sarsa_with_traces(game, episodes, rng, lam=0.8):
    Q = rng.random((game.n_states, game.n_actions)) * 0.01
    policy = lambda s: np.argmax(Q[s]) if rng.random() >= 0.25 else rng.integers(game.n_actions)
    lengths = np.zeros(episodes, dtype=int)
    for ep in range(episodes):
        E = 0 * Q
        s = game.reset(rng)
        a = policy(s)
        for t in range(game.max_steps):
            s2, r, done = game.step(a, rng)
            a2 = policy(s2)
            delta = r + (0 if done else 0.95 * Q[s2, a2]) - Q[s, a]
            E[s, a] = min(E[s, a] + 1, 2)
            Q += 0.1 * delta * E
            E *= 0.95 * lam
            E[E < 1e-4] = 0
            s, a = s2, a2
            if done:
                break
        lengths[ep] = t + 1
    return Q, lengths


class Brain:
    rate = 0.4

    def __init__(self):
        self.values = {}
        self.curiosity = 100

    def row(self, state):
        return self.values.setdefault(state, {0: 0.0, 1: 0.0, 2: 0.0, 3: 0.0})

    def act(self, state):
        if random.random() * 100 < self.curiosity:
            return random.choice(list(self.row(state).keys()))
        return max(self.row(state), key=self.row(state).get)

    def remember(self, state, action, reward, after):
        goal = reward + 0.9 * max(self.row(after).values())
        self.row(state)[action] += Brain.rate * (goal - self.row(state)[action])


def q_in_a_small_class(game, episodes, rng):
    brain = Brain()
    score = 0
    for n in range(episodes):
        state = game.reset(rng)
        for _ in range(game.max_steps):
            action = brain.act(state)
            after, reward, done = game.step(action, rng)
            brain.remember(state, action, reward, after)
            score += done and reward > 0
            state = after
            if done:
                break
        if n % 10 == 9 and brain.curiosity > 10:
            brain.curiosity -= 3
        if (n + 1) % 100 == 0:
            print(f"after {n + 1} games: {score / (n + 1):.0%} won")
    return brain.values, score


def softmax_cooled_too_far(game, episodes, rng):
    """math.exp overflows once the temperature is tiny."""
    Q = [[1.0 for a in range(4)] for s in range(16)]
    temperature = 1
    for ep in range(episodes):
        s = game.reset(rng)
        for t in range(game.max_steps):
            weights = [math.exp(q / temperature) for q in Q[s]]
            a = random.choices(range(4), weights)[0]
            s2, r, done = game.step(a, rng)
            target = r if done else r + 0.99 * max(Q[s2])
            Q[s][a] += 0.1 * (target - Q[s][a])
            s = s2
            if done:
                break
        temperature *= 0.96
    return Q


def q_logging_its_epsilon(game, episodes, rng):
    """math.log(0) once epsilon has run out."""
    Q = np.zeros([game.n_states, game.n_actions])
    log_eps = []
    for ep in range(episodes):
        eps = max(0, 1 - ep / 180)
        log_eps.append(math.log(eps))
        s = game.reset(rng)
        t = 0
        while True:
            a = np.random.choice([np.random.choice(4), np.argmax(Q[s])], p=[eps, 1 - eps])
            s2, r, done = game.step(a, rng)
            Q[s, a] = np.clip(0.7 * Q[s, a] + 0.3 * (r + 0.9 * np.amax(Q[s2])), 0, 1)
            s = s2
            t += 1
            if done or t > game.max_steps - 1:
                break
    return Q, log_eps


def rate_for(episode):
    if episode < 50:
        rate = 0.5
    elif episode < 150:
        rate = 0.2
    elif episode > 150:
        rate = 0.05
    return rate


def q_with_a_gap_in_its_schedule(game, episodes, rng):
    """No rate is set for episode 150."""
    Q = defaultdict(float)
    for ep in range(episodes):
        s = game.reset(rng)
        for t in range(game.max_steps):
            best, a = max((Q[s, x], x) for x in game.legal_actions())
            if best <= 0 or rng.integers(5) == 0:
                a = rng.permutation(4)[0]
            s2, r, done = game.step(a, rng)
            ahead = sorted([Q[s2, x] for x in range(4)])[-1]
            Q[s, a] += rate_for(ep) * (r + 0.9 * ahead - Q[s, a])
            s = s2
            if done:
                break
    return Q


HOLES = [5, 7, 11, 12]
LAKE = ["SFFF", "FHFH", "FFFH", "HFFG"]
BONUS = {6: 0.05, 9: 0.05, 10: 0.1, 13: 0.1, 14: 0.25}
CLOSENESS = np.array([[0, 1, 2, 3], [1, 2, 3, 4], [2, 3, 4, 5], [3, 4, 5, 6]]) / 6
ROOMS = {"top": [0, 1, 2, 3], "left": [4, 8, 9, 13], "right": [6, 10, 14]}
CORNERS = np.array([[0, 0, 1, 1], [0, 0, 1, 1], [2, 2, 3, 3], [2, 2, 3, 3]])


def punish_holes_from_list(step):
    if step.next_state in HOLES:
        return -1
    elif step.won == True:
        return 10
    else:
        return 0


def flags_in_arithmetic(step):
    return (
        5 * step.won - (step.done and not step.won) - 0.1 * (step.state == step.next_state) - 0.01
    )


def closer_by_straight_line(step):
    def distance(cell):
        return math.sqrt((3 - cell // 4) ** 2 + (3 - cell % 4) ** 2)

    return round(step.reward + (distance(step.state) - distance(step.next_state)) / 10, 3)


def bonus_from_dict(step):
    total = step.reward
    try:
        total += BONUS[step.next_state]
    except KeyError:
        pass
    if step.action in {0, 3}:
        total -= 0.04 / max(len(step.legal), 1)
    return total


def potential_from_array(step):
    flat = CLOSENESS.flatten()
    return step.reward + np.where(step.done, 0, 0.9 * flat[step.next_state]) - flat[step.state]


def reward_by_map_letter(step):
    row, col = divmod(step.next_state, 4)
    points = {"S": -0.05, "F": -0.01, "H": -0.5, "G": 1}
    return points[LAKE[row][col]]


def only_the_row(cell):
    return int(cell / 4)


def all_holes_are_one(cell):
    if cell in HOLES:
        cell = min(HOLES)
    return cell


def corner_from_array(cell):
    return CORNERS[cell // 4][cell % 4]


def room_number(cell):
    for number, name in enumerate(sorted(ROOMS)):
        if cell in ROOMS[name]:
            return number + 1
    return 0


def holes_next_door_as_bits(cell):
    r = cell // 4
    c = cell - 4 * r
    code = 0
    for dr, dc in [(0, -1), (1, 0), (0, 1), (-1, 0)]:
        code = code * 2 + (0 <= r + dr < 4 and 0 <= c + dc < 4 and LAKE[r + dr][c + dc] == "H")
    return code


def steps_to_nearest_hole(cell):
    distances = []
    for hole in HOLES:
        distances.append(abs(hole // 4 - cell // 4) + abs(hole % 4 - cell % 4))
    distances.sort()
    return distances[0]


LEARNERS = [
    q_lists_of_int_zeros,
    sarsa_rounded_with_inner_function,
    q_float32_with_tilde_done,
    q_int_array_in_points,
    q_pair_dict_max_with_key,
    td_zero_random_walk,
    monte_carlo_first_visit_values,
    monte_carlo_totals_and_counts,
    dyna_with_defaultdict,
    sarsa_with_traces,
    q_in_a_small_class,
    softmax_cooled_too_far,
    q_logging_its_epsilon,
    q_with_a_gap_in_its_schedule,
]
REWARDS = [
    punish_holes_from_list,
    flags_in_arithmetic,
    closer_by_straight_line,
    bonus_from_dict,
    potential_from_array,
    reward_by_map_letter,
]
STATES = [
    only_the_row,
    all_holes_are_one,
    corner_from_array,
    room_number,
    holes_next_door_as_bits,
    steps_to_nearest_hole,
]
