"""Q-learning on a grid, with a note of every update, so that any moment can be shown again."""

import copy
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from rlnotes._compile import jit
from rlnotes._compile.kernels import Kernel
from rlnotes._compile.rng import Rng, native_rng
from rlnotes._util.rows import Floats, Ints, Row, Rows, rows
from rlnotes._util.validation import InputError
from rlnotes.learning.adapters import spec_of
from rlnotes.learning.adapters.grid import Grid
from rlnotes.learning.adapters.table import TableCore
from rlnotes.learning.agent import Agent, Transition, new_agent
from rlnotes.learning.choices import best_action, best_value, random_action
from rlnotes.learning.game import Outcome, has_ended
from rlnotes.learning.learners import QLearning
from rlnotes.learning.loop import training_rng
from rlnotes.widgets.grid_maps import STANDING, GridMap

MOST_UPDATES = 5_000_000
_BATCH = 50_000  # updates that compiled code makes at a time


class Update(Row):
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


def differ(old: Any, new: Any) -> Any:
    """Whether values differ by more than the last digits of a float."""
    return abs(new - old) > 1e-12 * abs(old)


def _note_updates(
    game: TableCore, agent: Agent, max_steps: int, now: Ints, notes: Rows[Update], rng: Rng
) -> int:
    """The loop of loop.py, from the episode, time and state in `now`, until the episodes or the
    rows of `notes` run out. Return how many updates it made."""
    episode, time, state, made = now[0], now[1], game.move_to(now[2]), 0
    while episode < len(agent.epsilon) and made < len(notes):
        if time == 0:
            state = game.reset(rng)
        note, epsilon = notes[made], agent.epsilon[episode]
        note.explored = epsilon > 0 and rng.random() < epsilon
        if note.explored:
            action = random_action(game.legal, rng)
        else:
            action = best_action(agent.q[state], None, agent.random_ties, rng)
        next_state, reward, outcome = game.step(action, rng)
        if outcome == Outcome.PLAYING and time + 1 == max_steps:
            outcome = Outcome.CUT
        note.episode, note.time, note.state, note.action = episode, time, state, action
        note.reward, note.next_state = reward, next_state
        note.ended, note.cut = has_ended(outcome), outcome == Outcome.CUT
        note.before, note.best_next = agent.q[state, action], best_value(agent.q[next_state], None)
        step = Transition(episode, time, state, action, reward, next_state, outcome)
        agent.learn(step, game.legal, rng)
        note.after, note.epsilon, note.alpha = agent.q[state, action], epsilon, agent.alpha[episode]
        if agent.visit_power > 0:
            note.alpha = max(note.alpha, float(agent.visits[state, action]) ** -agent.visit_power)
        state, time, made = next_state, time + 1, made + 1
        if outcome != Outcome.PLAYING:
            episode, time = episode + 1, 0
    now[0], now[1], now[2] = episode, time, state
    return made


_noted = Kernel(_note_updates, "the grid's learner")


@dataclass(frozen=True)
class Training:
    """A moment is a number of updates made. Each change returns a new training."""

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
        now, game = np.array(self._next_place(), np.int64), spec.start(None)
        dice, parts, count = native_rng(rng) if jit.is_compiled() else rng, [made], len(made)
        while now[0] < self.episodes:
            if count >= MOST_UPDATES:
                raise InputError(
                    f"This training takes over {MOST_UPDATES:,} updates, which is more than can "
                    "be kept. Use fewer episodes, or a Grid with a lower max_steps."
                )
            notes = rows(Update, _BATCH)
            parts.append(notes[: _noted(game, agent, spec.max_steps, now, notes, dice)])
            count += len(parts[-1])
        updates = rows(Update, count)
        np.concatenate(cast(list[Floats], parts), out=cast(Floats, updates))
        return replace(self, updates=updates, rng=rng)

    def _next_place(self) -> tuple[int, int, int]:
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
