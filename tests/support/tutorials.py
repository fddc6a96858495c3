"""A dozen training loops, written with the habits of a dozen public tutorials.

The code is ours. The data structures, sources of random numbers, helpers, decay formulas,
bookkeeping and printing are theirs. Only the signature and the calls to the game were changed.
"""

# ruff: noqa: B007, C403, C408, E501, E712, NPY002, RUF005, SIM108, UP031, UP032

import random
import sys
from collections import defaultdict, deque

import numpy as np
import pandas as pd
from IPython.display import clear_output
from tqdm import tqdm


class TableAgent:
    def __init__(
        self,
        game,
        learning_rate,
        initial_epsilon,
        epsilon_decay,
        final_epsilon,
        discount_factor=0.95,
    ):
        self.q_values = defaultdict(lambda: np.zeros(game.n_actions))
        self.lr = learning_rate
        self.discount_factor = discount_factor
        self.epsilon = initial_epsilon
        self.epsilon_decay = epsilon_decay
        self.final_epsilon = final_epsilon
        self.training_error = []

    def get_action(self, game, obs: int, rng) -> int:
        if np.random.random() < self.epsilon:
            return rng.integers(game.n_actions)
        else:
            return int(np.argmax(self.q_values[obs]))

    def update(self, obs: int, action: int, reward: float, terminated: bool, next_obs: int):
        future = (not terminated) * np.max(self.q_values[next_obs])
        error = reward + self.discount_factor * future - self.q_values[obs][action]
        self.q_values[obs][action] = self.q_values[obs][action] + self.lr * error
        self.training_error.append(error)

    def decay_epsilon(self):
        self.epsilon = max(self.final_epsilon, self.epsilon - self.epsilon_decay)


def gymnasium_blackjack(game, episodes, rng):
    """Q-learning with the habits of Gymnasium's Blackjack tutorial."""
    start_epsilon = 1.0
    agent = TableAgent(
        game=game,
        learning_rate=0.01,
        initial_epsilon=start_epsilon,
        epsilon_decay=start_epsilon / (episodes / 2),
        final_epsilon=0.1,
    )
    for episode in tqdm(range(episodes)):
        obs = game.reset(rng)
        done = False
        steps = 0
        while not done:
            action = agent.get_action(game, obs, rng)
            next_obs, reward, terminated = game.step(action, rng)
            steps += 1
            truncated = steps >= game.max_steps
            agent.update(obs, action, reward, terminated, next_obs)
            done = terminated or truncated
            obs = next_obs
        agent.decay_epsilon()
    return agent.q_values, agent.training_error


def initialize_q_table(state_space, action_space):
    Qtable = np.zeros((state_space, action_space))
    return Qtable


def greedy_policy(Qtable, state):
    action = np.argmax(Qtable[state][:])
    return action


def epsilon_greedy_policy(Qtable, state, epsilon, game, rng):
    draw = random.uniform(0, 1)
    if draw > epsilon:
        action = greedy_policy(Qtable, state)
    else:
        action = rng.integers(game.n_actions)
    return action


def hugging_face(
    game,
    episodes,
    rng,
    learning_rate=0.7,
    gamma=0.95,
    min_epsilon=0.05,
    max_epsilon=1.0,
    decay_rate=0.0005,
):
    """Q-learning with the habits of unit 2 of the Hugging Face deep RL course."""
    Qtable = initialize_q_table(game.n_states, game.n_actions)
    for episode in tqdm(range(episodes)):
        epsilon = min_epsilon + (max_epsilon - min_epsilon) * np.exp(-decay_rate * episode)
        state = game.reset(rng)
        step = 0
        terminated = False
        for step in range(game.max_steps):
            action = epsilon_greedy_policy(Qtable, state, epsilon, game, rng)
            new_state, reward, terminated = game.step(action, rng)
            Qtable[state][action] = Qtable[state][action] + learning_rate * (
                reward + gamma * np.max(Qtable[new_state]) - Qtable[state][action]
            )
            if terminated:
                break
            state = new_state
    return Qtable


def simonini_frozen_lake(game, episodes, rng):
    """Q-learning with the habits of Thomas Simonini's "Q* Learning with FrozenLake" notebook."""
    qtable = np.zeros((game.n_states, game.n_actions))
    learning_rate = 0.8
    gamma = 0.95
    epsilon = 1.0
    max_epsilon = 1.0
    min_epsilon = 0.01
    decay_rate = 0.005
    rewards = []
    for episode in range(episodes):
        state = game.reset(rng)
        step = 0
        done = False
        total_rewards = 0
        for step in range(game.max_steps):
            tradeoff = random.uniform(0, 1)
            if tradeoff > epsilon:
                action = np.argmax(qtable[state, :])
            else:
                action = rng.integers(game.n_actions)
            new_state, reward, done = game.step(action, rng)
            qtable[state, action] = qtable[state, action] + learning_rate * (
                reward + gamma * np.max(qtable[new_state, :]) - qtable[state, action]
            )
            total_rewards += reward
            state = new_state
            if done == True:
                break
        epsilon = min_epsilon + (max_epsilon - min_epsilon) * np.exp(-decay_rate * episode)
        rewards.append(total_rewards)
    print("Mean score: " + str(sum(rewards) / episodes))
    print(qtable)
    return qtable, rewards


def learndatasci_taxi(game, episodes, rng):
    """Q-learning with the habits of LearnDataSci's Taxi tutorial."""
    q_table = np.zeros([game.n_states, game.n_actions])
    alpha = 0.1
    gamma = 0.6
    epsilon = 0.1
    all_epochs = []
    all_penalties = []
    for i in range(1, episodes + 1):
        state = game.reset(rng)
        epochs, penalties, reward = 0, 0, 0
        done = False
        while not done:
            if random.uniform(0, 1) < epsilon:
                action = rng.integers(game.n_actions)
            else:
                action = np.argmax(q_table[state])
            next_state, reward, done = game.step(action, rng)
            before = q_table[state, action]
            best_next = np.max(q_table[next_state])
            after = (1 - alpha) * before + alpha * (reward + gamma * best_next)
            q_table[state, action] = after
            if reward == -10:
                penalties += 1
            state = next_state
            epochs += 1
            if epochs >= game.max_steps:
                break
        if i % 100 == 0:
            clear_output(wait=True)
            print(f"Episode: {i}")
    print("Done training.\n")
    return q_table, all_epochs, all_penalties


LEARNING_RATE = 0.1
DISCOUNT = 0.95
STATS_EVERY = 100


def sentdex(game, episodes, rng):
    """Q-learning with the habits of sentdex's series on pythonprogramming.net."""
    epsilon = 1
    START_DECAYING = 1
    END_DECAYING = episodes // 2
    decay_value = epsilon / (END_DECAYING - START_DECAYING)
    q_table = np.random.uniform(low=-2, high=0, size=([game.n_states] + [game.n_actions]))
    ep_rewards = []
    summary = {"ep": [], "avg": [], "max": [], "min": []}
    for episode in range(episodes):
        episode_reward = 0
        discrete_state = (game.reset(rng),)
        done = False
        steps = 0
        while not done and steps < game.max_steps:
            if np.random.random() > epsilon:
                action = np.argmax(q_table[discrete_state])
            else:
                action = np.random.randint(0, game.n_actions)
            new_state, reward, done = game.step(action, rng)
            steps += 1
            episode_reward += reward
            new_discrete_state = (new_state,)
            if not done:
                max_future_q = np.max(q_table[new_discrete_state])
                current_q = q_table[discrete_state + (action,)]
                new_q = (1 - LEARNING_RATE) * current_q + LEARNING_RATE * (
                    reward + DISCOUNT * max_future_q
                )
                q_table[discrete_state + (action,)] = new_q
            else:
                q_table[discrete_state + (action,)] = reward
            discrete_state = new_discrete_state
        if END_DECAYING >= episode >= START_DECAYING:
            epsilon -= decay_value
        ep_rewards.append(episode_reward)
        if not episode % STATS_EVERY:
            average = sum(ep_rewards[-STATS_EVERY:]) / STATS_EVERY
            summary["ep"].append(episode)
            summary["avg"].append(average)
            summary["max"].append(max(ep_rewards[-STATS_EVERY:]))
            summary["min"].append(min(ep_rewards[-STATS_EVERY:]))
            print(f"Episode {episode:>5d}: average {average:>4.1f}, epsilon {epsilon:>1.2f}")
    return q_table, summary


def geeksforgeeks_sarsa(game, episodes, rng):
    """SARSA with the habits of GeeksforGeeks' "SARSA Reinforcement Learning"."""
    epsilon = 0.9
    alpha = 0.85
    gamma = 0.95
    Q = np.zeros((game.n_states, game.n_actions))

    def choose_action(state):
        action = 0
        if np.random.uniform(0, 1) < epsilon:
            action = rng.integers(game.n_actions)
        else:
            action = np.argmax(Q[state, :])
        return action

    def update(state, state2, reward, action, action2):
        predict = Q[state, action]
        target = reward + gamma * Q[state2, action2]
        Q[state, action] = Q[state, action] + alpha * (target - predict)

    reward = 0
    for episode in range(episodes):
        t = 0
        state1 = game.reset(rng)
        action1 = choose_action(state1)
        while t < game.max_steps:
            state2, reward, done = game.step(action1, rng)
            action2 = choose_action(state2)
            update(state1, state2, reward, action1, action2)
            state1 = state2
            action1 = action2
            t += 1
            reward += 1
            if done:
                break
    return Q, reward / episodes


def datacamp_expected_sarsa(game, episodes, rng):
    """Expected SARSA with the habits of DataCamp's "Reinforcement Learning with Gymnasium"."""
    num_states = game.n_states
    num_actions = game.n_actions
    Q = np.zeros((num_states, num_actions))
    gamma = 0.99
    alpha = 0.1

    def update_q_table(state, action, next_state, reward):
        expected_q = np.mean(Q[next_state])
        Q[state, action] = (1 - alpha) * Q[state, action] + alpha * (reward + gamma * expected_q)

    for i in range(episodes):
        state = game.reset(rng)
        terminated = False
        steps = 0
        while not terminated and steps < game.max_steps:
            action = rng.integers(game.n_actions)
            next_state, reward, terminated = game.step(action, rng)
            update_q_table(state, action, next_state, reward)
            state = next_state
            steps += 1
    policy = {state: np.argmax(Q[state]) for state in range(num_states)}
    return Q, policy


def notebook_double_q(
    game, episodes, rng, epsilon=0.1, step_size=0.5, discount_factor=1.0, max_t=None
):
    """Double Q-learning with the habits of the notebook in zmahayni/RL-Algorithms-Implementations."""
    nA = game.n_actions
    Q1 = defaultdict(lambda: np.zeros(nA))
    Q2 = defaultdict(lambda: np.zeros(nA))
    for i in range(episodes):
        state = game.reset(rng)
        steps = 0
        while True:
            both = Q1[state] + Q2[state]
            best = np.flatnonzero(both == both.max())
            probs = np.full(nA, epsilon / nA)
            probs[best] += (1.0 - epsilon) / len(best)
            action = np.random.choice(nA, p=probs)
            after, reward, ended = game.step(action, rng)
            steps += 1
            if np.random.rand() < 0.5:
                pick = np.argmax(Q1[after])
                Q1[state][action] += step_size * (
                    reward + discount_factor * Q2[after][pick] - Q1[state][action]
                )
            else:
                pick = np.argmax(Q2[after])
                Q2[state][action] += step_size * (
                    reward + discount_factor * Q1[after][pick] - Q2[state][action]
                )
            state = after
            if ended or steps >= game.max_steps:
                break
            if max_t is not None and steps >= max_t:
                break
    Q = defaultdict(lambda: np.zeros(nA))
    for s in set(Q1) | set(Q2):
        Q[s] = Q1[s] + Q2[s]
    return Q


def make_policy(Q, epsilon, nA):
    def policy_fn(observation):
        chances = np.ones(nA, dtype=float) * epsilon / nA
        best_action = np.argmax(Q[observation])
        chances[best_action] += 1.0 - epsilon
        return chances

    return policy_fn


def britz_monte_carlo(game, episodes, rng, discount_factor=1.0, epsilon=0.1):
    """First-visit Monte Carlo control with the habits of Denny Britz's reinforcement-learning."""
    returns_sum = defaultdict(float)
    returns_count = defaultdict(float)
    Q = defaultdict(lambda: np.zeros(game.n_actions))
    policy = make_policy(Q, epsilon, game.n_actions)
    for i_episode in range(1, episodes + 1):
        if i_episode % 1000 == 0:
            print("\rEpisode {} of {}.".format(i_episode, episodes), end="")
            sys.stdout.flush()
        episode = []
        state = game.reset(rng)
        for t in range(game.max_steps):
            probs = policy(state)
            action = np.random.choice(np.arange(len(probs)), p=probs)
            next_state, reward, done = game.step(action, rng)
            episode.append((state, action, reward))
            if done:
                break
            state = next_state
        visited = set([(x[0], x[1]) for x in episode])
        for state, action in visited:
            pair = (state, action)
            first = next(i for i, x in enumerate(episode) if x[0] == state and x[1] == action)
            G = sum([x[2] * (discount_factor**i) for i, x in enumerate(episode[first:])])
            returns_sum[pair] += G
            returns_count[pair] += 1.0
            Q[state][action] = returns_sum[pair] / returns_count[pair]
    return Q, policy


def update_Q(Qsa, Qsa_next, reward, alpha, gamma):
    return Qsa + (alpha * (reward + (gamma * Qsa_next) - Qsa))


def epsilon_greedy_probs(game, Q_s, i_episode, eps=None):
    epsilon = 1.0 / i_episode
    if eps is not None:
        epsilon = eps
    policy_s = np.ones(game.n_actions) * epsilon / game.n_actions
    policy_s[np.argmax(Q_s)] = 1 - epsilon + (epsilon / game.n_actions)
    return policy_s


def udacity_sarsamax(game, episodes, rng, alpha=0.01, gamma=1.0):
    """Q-learning with the habits of Udacity's Temporal Difference notebook on Cliff Walking."""
    Q = defaultdict(lambda: np.zeros(game.n_actions))
    plot_every = 100
    recent = deque(maxlen=plot_every)
    scores = deque(maxlen=episodes)
    for i_episode in range(1, episodes + 1):
        if i_episode % 100 == 0:
            print("\rEpisode {} of {}".format(i_episode, episodes), end="")
            sys.stdout.flush()
        score = 0
        steps = 0
        state = game.reset(rng)
        while True:
            policy_s = epsilon_greedy_probs(game, Q[state], i_episode)
            action = np.random.choice(np.arange(game.n_actions), p=policy_s)
            next_state, reward, done = game.step(action, rng)
            score += reward
            steps += 1
            Q[state][action] = update_Q(
                Q[state][action], np.max(Q[next_state]), reward, alpha, gamma
            )
            state = next_state
            if done or steps >= game.max_steps:
                recent.append(score)
                break
        if i_episode % plot_every == 0:
            scores.append(np.mean(recent))
    print(("Best mean over %d episodes: " % plot_every), np.max(scores))
    return Q, scores


class DynaQ:
    def __init__(self, n_state, epsilon, alpha, gamma, n_planning, n_action=4):
        self.Q_table = np.zeros([n_state, n_action])
        self.n_action = n_action
        self.alpha = alpha
        self.gamma = gamma
        self.epsilon = epsilon
        self.n_planning = n_planning
        self.model = dict()

    def take_action(self, state):
        if np.random.random() < self.epsilon:
            action = np.random.randint(self.n_action)
        else:
            action = np.argmax(self.Q_table[state])
        return action

    def q_learning(self, s0, a0, r, s1):
        td_error = r + self.gamma * self.Q_table[s1].max() - self.Q_table[s0, a0]
        self.Q_table[s0, a0] += self.alpha * td_error

    def update(self, s0, a0, r, s1):
        self.q_learning(s0, a0, r, s1)
        self.model[(s0, a0)] = r, s1
        for _ in range(self.n_planning):
            (s, a), (r, s_) = random.choice(list(self.model.items()))
            self.q_learning(s, a, r, s_)


def hands_on_dyna(game, episodes, rng, n_planning=2):
    """Dyna-Q with the habits of the book "Hands-on Reinforcement Learning" (Boyu AI)."""
    agent = DynaQ(game.n_states, 0.01, 0.1, 0.9, n_planning, game.n_actions)
    return_list = []
    for i in range(10):
        with tqdm(total=int(episodes / 10), desc="Iteration %d" % i) as pbar:
            for i_episode in range(int(episodes / 10)):
                episode_return = 0
                state = game.reset(rng)
                done = False
                steps = 0
                while not done and steps < game.max_steps:
                    action = agent.take_action(state)
                    next_state, reward, done = game.step(action, rng)
                    episode_return += reward
                    agent.update(state, action, reward, next_state)
                    state = next_state
                    steps += 1
                return_list.append(episode_return)
                if (i_episode + 1) % 10 == 0:
                    pbar.set_postfix(
                        {
                            "episode": "%d" % (episodes / 10 * i + i_episode + 1),
                            "return": "%.3f" % np.mean(return_list[-10:]),
                        }
                    )
                pbar.update(1)
    return agent.Q_table, return_list


GREEDY = 0.9
ALPHA = 0.1
GAMMA = 0.9


def build_q_table(n_states, actions):
    return pd.DataFrame(np.zeros((n_states, len(actions))), columns=actions)


def pick_action(state, q_table, actions):
    row = q_table.iloc[state, :]
    if (np.random.uniform() > GREEDY) or (not row.any()):
        action = np.random.choice(actions)
    else:
        action = row.idxmax()
    return action


def morvan_pandas(game, episodes, rng):
    """Q-learning with the habits of Morvan Zhou's "treasure on right" tutorial."""
    actions = list(range(game.n_actions))
    q_table = build_q_table(game.n_states, actions)
    for episode in range(episodes):
        step_counter = 0
        S = game.reset(rng)
        is_terminated = False
        while not is_terminated and step_counter < game.max_steps:
            A = pick_action(S, q_table, actions)
            S_, R, done = game.step(A, rng)
            q_predict = q_table.loc[S, A]
            if not done:
                q_target = R + GAMMA * q_table.iloc[S_, :].max()
            else:
                q_target = R
                is_terminated = True
            q_table.loc[S, A] += ALPHA * (q_target - q_predict)
            S = S_
            step_counter += 1
        print("\r{}".format("Episode %s took %s steps" % (episode + 1, step_counter)), end="")
    return q_table


TUTORIALS = [
    gymnasium_blackjack,
    hugging_face,
    simonini_frozen_lake,
    learndatasci_taxi,
    sentdex,
    geeksforgeeks_sarsa,
    datacamp_expected_sarsa,
    notebook_double_q,
    britz_monte_carlo,
    udacity_sarsamax,
    hands_on_dyna,
    morvan_pandas,
]
