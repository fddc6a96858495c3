"""The template's memory: a graph of states and action-states, and the sweep over it. Compiled."""

import math
from enum import IntEnum
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlnotes._compile.jit import compiled, helper
from rlnotes._compile.kernels import Kernel
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Floats, Ints, Row, Rows

NONE = -1
FARTHEST, NEGLIGIBLE = 1000, 8  # steps between states, and steps beyond the nearest


class End(IntEnum):
    """The last column of a state's key."""

    OPEN = 0
    WIN = 1
    LOSS = 2
    DRAW = 3


class Markdown(IntEnum):
    LOG = 0
    ROOT = 1
    LINEAR = 2


Count = Annotated[int, np.int32]


class Now(Row):
    """The settings, the mode, and how many rows are in use."""

    alpha: float
    gamma: float
    win: float
    loss: float
    draw: float
    curiosity: float
    markdown: float
    markdown_form: int
    n_actions: int
    n_states: int
    n_pairs: int
    n_edges: int
    n_links: int
    n_tried: int
    n_ends: int
    sweeps: int
    reached: int
    use_max: bool
    interpolates: bool
    persists: bool  # with an unfinished action, even in a state of which nothing is known
    learning: bool
    exploring: bool
    knew: bool


class Node(Row):
    """A state."""

    visits: Count
    first_pair: Count
    n_pairs: Count
    tried: Count


class Pair(Row):
    """An action-state. A terminal state has one, whose value is its reward."""

    q: float
    state: Count
    action: Count
    uses: Count
    followed: Count
    first_edge: Count
    first_link: Count
    swept: Count
    layer: Count


class Edge(Row):
    """Counts how often a state followed a pair."""

    pair: Count
    state: Count
    times: Count
    next_edge: Count


class Backlink(Row):
    """Joins a pair to one that came before it."""

    edge: Count
    next_link: Count


@helper
def hashed(key: NDArray[np.int8], slots: int) -> int:
    total = 0
    for column in range(len(key)):
        total = (total * 1_000_003 + int(key[column]) + 1) % 2_147_483_647
    return total * 48_271 % 2_147_483_647 % slots


@compiled
class Mind(NamedTuple):
    """Lists of rows are linked through `first_...` and `next_...`."""

    now: Rows[Now]  # a single row
    keys: NDArray[np.int8]  # for each state: its sub-states, its possible actions, its `End`
    slots: Ints  # a hash table of the states
    states: Rows[Node]
    pairs: Rows[Pair]
    edges: Rows[Edge]
    links: Rows[Backlink]
    queue: Ints  # the pairs of the latest sweep, layer by layer
    last: Ints  # the pair that each player last used
    key: NDArray[np.int8]  # scratch
    blend: Floats  # scratch: for each action, a weighted sum of values, and of the weights

    def consult(
        self, player: int, senses: Ints, options: Flags, ongoing: int, end: int, rng: Rng
    ) -> int:
        """Choose an action; or, at the `end` of a game, learn from it."""
        now = self.now[0]
        self.spell(senses, options, end)
        slot = self.locate(self.key)
        if self.slots[slot] == NONE and now.learning:
            self.add_state(slot)
        state = self.slots[slot]
        now.knew = state != NONE and self.states[state].tried > 0
        borrows = now.interpolates and not (now.knew or now.exploring or end)
        action = self.interpolate(len(senses), options) if borrows else NONE
        if action == NONE and now.persists and not (now.knew or end):
            action = ongoing
        if state == NONE:
            return self.guess(options, rng) if action == NONE else action
        pair = self.states[state].first_pair
        if action != NONE:
            while self.pairs[pair].action != action:
                pair += 1
        elif not end:
            pair = self.prefer(state, ongoing, rng)
        if now.learning:
            self.record(player, state, pair)
            if end:
                self.sweep(pair)
        return int(self.pairs[pair].action)

    # The graph

    def spell(self, senses: Ints, options: Flags, end: int) -> None:
        for column in range(len(senses)):
            self.key[column] = senses[column]
        for action in range(len(options)):
            self.key[len(senses) + action] = options[action] and end == End.OPEN
        self.key[len(self.key) - 1] = end

    def locate(self, key: NDArray[np.int8]) -> int:
        """The slot that holds this key's state, or the empty one that would."""
        slot = hashed(key, len(self.slots))
        while self.slots[slot] != NONE:
            column = 0
            while column < len(key) and self.keys[self.slots[slot], column] == key[column]:
                column += 1
            if column == len(key):
                break
            slot = (slot + 1) % len(self.slots)
        return slot

    def add_state(self, slot: int) -> None:
        now, width = self.now[0], len(self.key)
        state = self.slots[slot] = now.n_states
        now.n_states += 1
        for column in range(width):
            self.keys[state, column] = self.key[column]
        self.states[state].first_pair = now.n_pairs
        end = self.key[width - 1]
        if end != End.OPEN:
            reward = now.win if end == End.WIN else now.loss if end == End.LOSS else now.draw
            self.add_pair(state, NONE, reward)
            now.n_ends += 1
        for action in range(now.n_actions):
            if self.key[width - 1 - now.n_actions + action]:
                self.add_pair(state, action, 0.0)

    def add_pair(self, state: int, action: int, q: float) -> None:
        pair = self.pairs[self.now[0].n_pairs]
        pair.state, pair.action, pair.q = state, action, q
        pair.first_edge = pair.first_link = NONE
        self.now[0].n_pairs += 1
        self.states[state].n_pairs += 1

    def record(self, player: int, state: int, pair: int) -> None:
        """Count a use of `pair`, and that it followed the player's last one."""
        now, before = self.now[0], self.last[player]
        self.last[player] = pair
        self.states[state].visits += 1
        self.pairs[pair].uses += 1
        if self.pairs[pair].uses == 1:
            self.states[state].tried += 1
            now.n_tried += 1
        if before == NONE:
            return
        edge = self.pairs[before].first_edge
        while edge != NONE and self.edges[edge].state != state:
            edge = self.edges[edge].next_edge
        if edge == NONE:
            edge, now.n_edges = now.n_edges, now.n_edges + 1
            self.edges[edge].pair, self.edges[edge].state = before, state
            self.edges[edge].next_edge = self.pairs[before].first_edge
            self.pairs[before].first_edge = edge
        self.edges[edge].times += 1
        self.pairs[before].followed += 1
        link = self.pairs[pair].first_link
        while link != NONE and self.links[link].edge != edge:
            link = self.links[link].next_link
        if link == NONE:
            link, now.n_links = now.n_links, now.n_links + 1
            self.links[link].edge, self.links[link].next_link = edge, self.pairs[pair].first_link
            self.pairs[pair].first_link = link

    # Choosing

    def worth(self, state: int) -> float:
        """The best value among the actions tried in a state."""
        row, best = self.states[state], -math.inf
        for pair in range(row.first_pair, row.first_pair + row.n_pairs):
            if self.pairs[pair].uses > 0:
                best = max(best, self.pairs[pair].q)
        return best

    def expected(self, pair: int, curiosity: float) -> float:
        """What follows a pair, weighed by how often it did; plus `curiosity` for the untried."""
        total, edge = 0.0, self.pairs[pair].first_edge
        while edge != NONE:
            after = self.states[self.edges[edge].state]
            value = self.now[0].gamma * self.worth(self.edges[edge].state)
            value += curiosity * (1 - after.tried / after.n_pairs)
            total += value * self.edges[edge].times / self.pairs[pair].followed
            edge = self.edges[edge].next_edge
        return total

    def allure(self, pair: int) -> float:
        now, uses = self.now[0], self.pairs[pair].uses
        if not now.exploring:
            return self.expected(pair, 0.0)
        if uses == 0:
            return math.inf
        wear = float(uses)
        if now.markdown_form != Markdown.LINEAR:
            wear = math.log(uses) if now.markdown_form == Markdown.LOG else math.sqrt(uses)
        return float(self.expected(pair, now.curiosity) - now.markdown * wear)

    def prefer(self, state: int, ongoing: int, rng: Rng) -> int:
        """The most alluring pair. An unfinished action wins ties, if anything is known here."""
        row = self.states[state]
        found, most, tied, keep = NONE, -math.inf, 0, False
        for pair in range(row.first_pair, row.first_pair + row.n_pairs):
            allure = self.allure(pair)
            continues = row.tried > 0 and self.pairs[pair].action == ongoing
            if allure > most or found == NONE or (allure == most and continues):
                found, most, tied, keep = pair, allure, 1, continues
            elif allure == most and not keep:
                tied += 1
                found = pair if rng.random() * tied < 1 else found
        return found

    def guess(self, options: Flags, rng: Rng) -> int:
        found = possible = 0
        for action in range(len(options)):
            if options[action]:
                possible += 1
                found = action if rng.random() * possible < 1 else found
        return found

    def interpolate(self, width: int, options: Flags) -> int:
        """The action that did best in states like the one in `key`, or NONE if none was tried.

        A state's say halves with each step that its sub-states are away.
        """
        nearest = FARTHEST
        for action in range(len(options)):
            self.blend[action, 0] = self.blend[action, 1] = 0.0
        for state in range(self.now[0].n_states):
            steps = 0
            for column in range(width):
                steps += abs(int(self.keys[state, column]) - int(self.key[column]))
            if steps > nearest + NEGLIGIBLE:
                continue
            row = self.states[state]
            for number in range(row.first_pair, row.first_pair + row.n_pairs):
                pair = self.pairs[number]
                if pair.uses and pair.action != NONE and options[pair.action]:
                    nearest, weight = min(nearest, steps), pair.uses * 0.5 ** float(steps)
                    self.blend[pair.action, 0] += weight * pair.q
                    self.blend[pair.action, 1] += weight
        found, most = NONE, -math.inf
        for action in range(len(options)):
            # A value of 0, as strong as the nearest state, tempers those with little behind them.
            value = self.blend[action, 0] / (self.blend[action, 1] + 0.5 ** float(nearest))
            if self.blend[action, 1] > 0 and value > most:
                found, most = action, value
        return found

    # Learning

    def sweep(self, terminal: int) -> None:
        """Pass a result back through every known predecessor, in layers."""
        now = self.now[0]
        now.sweeps += 1
        self.queue[0], now.reached = terminal, 1
        self.pairs[terminal].swept, self.pairs[terminal].layer = now.sweeps, 0
        done = 0
        while done < now.reached:
            giver = self.pairs[self.queue[done]]
            done += 1
            target = now.gamma * (self.worth(giver.state) if now.use_max else giver.q)
            link = giver.first_link
            while link != NONE:
                edge = self.edges[self.links[link].edge]
                taker = self.pairs[edge.pair]
                taker.q += now.alpha * edge.times / taker.followed * (target - taker.q)
                if taker.swept != now.sweeps:  # it may receive more, but passes on only once
                    taker.swept, taker.layer = now.sweeps, giver.layer + 1
                    self.queue[now.reached] = edge.pair
                    now.reached += 1
                link = self.links[link].next_link


def _rehash(mind: Mind) -> None:
    for state in range(mind.now[0].n_states):
        mind.slots[mind.locate(mind.keys[state])] = state


def _consult(
    mind: Mind, player: int, senses: Ints, options: Flags, ongoing: int, end: int, rng: Rng
) -> int:
    return mind.consult(player, senses, options, ongoing, end, rng)


rehash, consult = Kernel(_rehash), Kernel(_consult, "the template's memory")
