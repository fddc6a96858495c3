"""Q-learning on a grid, with a log of every update, so that any moment can be shown again."""

import copy
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, cast

import numpy as np

from rlnotes._compile.jit import compiled, jit_enabled
from rlnotes._compile.rng import Rng, native_rng, training_rng
from rlnotes._util.rows import Flags, Floats, Ints, Row, Rows, rows
from rlnotes._util.validation import InputError
from rlnotes.envs import spec_of
from rlnotes.envs.grid import Grid
from rlnotes.envs.table import TableCore
from rlnotes.learning.game import Outcome, has_ended, new_history
from rlnotes.learning.learners import (
    Agent,
    QLearning,
    Transition,
    best_action,
    best_value,
    new_agent,
    random_action,
)
from rlnotes.learning.training import NO_SCRIPT, compiled_batch
from rlnotes.widgets.grid_maps import STANDING, GridMap

MOST_UPDATES = 5_000_000
_BATCH = 50_000  # updates, after which the loop returns at the end of an episode


class Update(Row):
    """One step, and the update that the agent made after it."""

    episode: int
    time: int
    state: int
    action: int
    reward: float
    next_state: int
    explored: bool
    ended: bool
    cut: bool  # by the time limit
    epsilon: float
    alpha: float
    best_next: float
    before: float
    after: float


def differ(old: float | Floats, new: float | Floats) -> Flags:
    """Whether values differ by more than the last digits of a float."""
    return np.asarray(np.abs(new - old) > 1e-12 * np.abs(old))


@compiled
class _LoggingAgent(NamedTuple):
    """An agent for the training loop that logs each choice and update of the one inside it."""

    agent: Agent
    log: Rows[Update]  # once it is full, its last row is written over
    n_logged: Ints  # an array of one

    def choose(self, episode: int, state: int, legal: Flags, rng: Rng) -> int:
        """As `epsilon_greedy`, which does not say whether it explored."""
        agent, row = self.agent, self.log[min(self.n_logged[0], len(self.log) - 1)]
        row.epsilon = agent.epsilon[episode]
        row.explored = row.epsilon > 0 and rng.random() < row.epsilon
        if row.explored:
            return random_action(legal, rng)
        return best_action(agent.q[state], None, agent.random_ties, rng)

    def learn(self, step: Transition, legal: Flags, rng: Rng) -> int:
        agent, row = self.agent, self.log[min(self.n_logged[0], len(self.log) - 1)]
        row.episode, row.time, row.state, row.action, row.reward, row.next_state, outcome = step
        row.ended, row.cut = has_ended(outcome), outcome == Outcome.CUT
        row.before = agent.q[step.state, step.action]
        row.best_next = best_value(agent.q[step.next_state], None)
        next_action = agent.learn(step, legal, rng)
        row.after = agent.q[step.state, step.action]
        row.alpha = agent.step_size(step.episode, step.state, step.action)
        self.n_logged[0] += 1
        return next_action


@dataclass(frozen=True)
class Training:
    """A training run with all of its updates. A moment in it is a number of updates made.

    It is never changed: each edit returns a new one.
    """

    learner: QLearning
    seed: int
    episodes: int
    maps: dict[int, GridMap]  # by the moment from which each holds, in order
    world: Grid  # of the last map
    updates: Rows[Update]
    rng: Rng  # as the last update left it

    @classmethod
    def of(cls, world: Grid, plan: GridMap, learner: QLearning, episodes: int, seed: int) -> Self:
        nothing = rows(Update, 0)
        return cls(learner, seed, episodes, {0: plan}, world, nothing, training_rng(seed))._run()

    def longer(self, episodes: int) -> Self:
        return replace(self, episodes=self.episodes + episodes)._run()

    def edited(self, moment: int, plan: GridMap) -> Self:
        """The same up to a moment, and then on another map with the table learned so far."""
        maps = {since: old for since, old in self.maps.items() if since < moment} | {moment: plan}
        rng = np.random.default_rng([self.seed, moment]) if moment else training_rng(self.seed)
        kept = self.updates[:moment]
        return replace(self, maps=maps, world=plan.world, updates=kept, rng=rng)._run()

    def map_at(self, moment: int) -> GridMap:
        return self.maps[max(since for since in self.maps if since <= moment)]

    def table(self, moment: int) -> Floats:
        q, made = np.full((self.world.n_states, 4), self.learner.initial), self.updates[:moment]
        q.reshape(-1)[4 * made["state"] + made["action"]] = made["after"]  # the last one stays
        return q

    def _run(self) -> Self:
        """Carry on from the last update until the episodes are over."""
        spec, made, rng = spec_of(self.world), self.updates, copy.deepcopy(self.rng)
        agent = new_agent(self.learner, spec, self.episodes)
        agent = Agent(*agent)  # one class, so that all learners share their machine code
        agent.q[:] = self.table(len(made))
        pairs = 4 * made["state"] + made["action"]
        agent.visits[:] = np.bincount(pairs, minlength=agent.q.size).reshape(-1, 4)
        log = rows(Update, _BATCH + min(spec.max_steps, MOST_UPDATES))
        logger = _LoggingAgent(agent, log, np.zeros(1, np.int64))
        game, history = cast(TableCore, spec.start(None)), new_history(spec, self.episodes, False)
        loop_rng = native_rng(rng) if jit_enabled() else rng

        episode, time, state = self._next_step()
        # NumPy copies records field by field, which is far slower than copying their bytes.
        content, count = bytearray(np.asarray(made).tobytes()), len(made)
        while episode < self.episodes:
            # The rest of an unfinished episode is played alone, as a shorter one from its state.
            start = game._replace(starts=np.array([state], np.int64)) if time else game
            max_steps, budget = spec.max_steps - time, 1 if time else _BATCH
            episode, _ = compiled_batch(
                start, logger, NO_SCRIPT, max_steps, history, episode, budget, loop_rng
            )
            n_logged, logger.n_logged[0] = int(logger.n_logged[0]), 0
            count += n_logged
            if count > MOST_UPDATES:
                raise InputError(
                    f"This training takes over {MOST_UPDATES:,} updates, which is more than can "
                    "be kept. Use fewer episodes, or a Grid with a lower max_steps."
                )
            if time:
                log["time"][:n_logged] += time
            content += np.asarray(log[:n_logged]).view(np.uint8).data
            time = 0
        updates = cast(Rows[Update], np.frombuffer(content, log.dtype))
        return replace(self, updates=updates, rng=rng)

    def _next_step(self) -> tuple[int, int, int]:
        """The episode, time and state of the next move. An agent whose cell has been built over
        begins its episode again."""
        if not len(self.updates):
            return 0, 0, self.world.start
        last = self.updates[-1]
        if last.ended or last.cut:
            return last.episode + 1, 0, self.world.start
        if self.world.cells[last.next_state] not in STANDING:
            return last.episode, 0, self.world.start
        return last.episode, last.time + 1, last.next_state
