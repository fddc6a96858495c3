"""What the template's AI learns: a graph of states and state-action pairs, with their values.

The thesis calls a pair an action-state. Compiled code cannot allocate, so the graph lives in
arrays of a fixed size, which `grown` replaces between games.
"""

import math
from enum import IntEnum
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlnotes._compile.jit import compiled, helper
from rlnotes._compile.kernels import Kernel
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Floats, Ints, Row, Rows, rows
from rlnotes._util.validation import InputError
from rlnotes.template.multiplayer import MultiplayerGame

NONE = -1
MAX_PAIRS = 40_000_000
# For `interpolate`, which measures the distance between states by their sub-states:
MAX_DISTANCE = 1000
NEGLIGIBLE = 8  # a state that is so much further than the nearest yet found is skipped


class Terminal(IntEnum):
    """How the game ended for the player, if it has. This is the last column of a state's key."""

    OPEN = 0
    WIN = 1
    LOSS = 2
    DRAW = 3


class PenaltyForm(IntEnum):
    """How the visit penalty grows with a pair's uses: the option `markdown_form`."""

    LOG = 0
    ROOT = 1
    LINEAR = 2


Int32 = Annotated[int, np.int32]


class GraphHeader(Row):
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
    n_tried: int  # pairs that have been used
    n_ends: int  # terminal states
    sweeps: int
    reached: int  # pairs, by the latest sweep
    use_max: bool
    interpolates: bool
    persists: bool  # with an unfinished action, even in a state of which nothing is known
    learning: bool
    exploring: bool
    was_known: bool  # whether any action had been tried in the latest state


class StateNode(Row):
    """A state. Its pairs are consecutive rows, one for each legal action."""

    visits: Int32
    first_pair: Int32
    n_pairs: Int32
    tried: Int32  # how many of its pairs have been used


class Pair(Row):
    """A state with one of its actions. A terminal state has one, whose value is its reward."""

    q: float
    state: Int32
    action: Int32
    uses: Int32
    followed: Int32  # the sum of its edges' counts
    first_edge: Int32
    first_link: Int32
    swept: Int32  # the number of the latest sweep that reached it
    layer: Int32  # its distance from the terminal state in that sweep


class Edge(Row):
    """Counts how often a state followed a pair."""

    pair: Int32
    state: Int32
    times: Int32
    next_edge: Int32


class Backlink(Row):
    """Leads from a pair back to an edge by which its state was entered before it was used."""

    edge: Int32
    next_link: Int32


@helper
def hash_key(key: NDArray[np.int8], slots: int) -> int:
    """A polynomial hash of the key, from 0 to `slots - 1`."""
    total = 0
    for column in range(len(key)):
        total = (total * 1_000_003 + int(key[column]) + 1) % 2_147_483_647
    return total * 48_271 % 2_147_483_647 % slots


@compiled
class StateGraph(NamedTuple):
    """A pair's edges and its backlinks are linked lists, through `first_...` and `next_...`."""

    header: Rows[GraphHeader]  # a single row
    keys: NDArray[np.int8]  # for each state: its sub-states, its possible actions, its `Terminal`
    slots: Ints  # a hash table of the states
    states: Rows[StateNode]
    pairs: Rows[Pair]
    edges: Rows[Edge]
    links: Rows[Backlink]
    queue: Ints  # the pairs of the latest sweep, layer by layer
    last_pair: Ints  # the pair that each player last used
    key: NDArray[np.int8]  # scratch
    weighted: Floats  # scratch: for each action, a weighted sum of values, and of the weights

    def act_for(
        self, player: int, substates: Ints, action_mask: Flags, unfinished: int, end: int, rng: Rng
    ) -> int:
        """Choose the player's action and, if learning, add the step to the graph.

        unfinished: the action that the player has begun and not finished, or NONE.
        end: a `Terminal`. Unless it is OPEN there is no action, and the result is swept back.
        """
        header = self.header[0]
        self.write_key(substates, action_mask, end)
        slot = self.find_slot(self.key)
        if self.slots[slot] == NONE and header.learning:
            self.add_state(slot)
        state = self.slots[slot]
        header.was_known = state != NONE and self.states[state].tried > 0

        action = NONE
        if not header.was_known and end == Terminal.OPEN:
            if header.interpolates and not header.exploring:
                action = self.interpolate(len(substates), action_mask)
            if action == NONE and header.persists:
                action = unfinished
        if state == NONE:
            return self.uniform_action(action_mask, rng) if action == NONE else action
        pair = self.states[state].first_pair
        if action != NONE:
            while self.pairs[pair].action != action:
                pair += 1
        elif end == Terminal.OPEN:
            pair = self.best_pair(state, unfinished, rng)
        if header.learning:
            self.count_transition(player, state, pair)
            if end != Terminal.OPEN:
                self.sweep(pair)
        return int(self.pairs[pair].action)

    # The graph

    def write_key(self, substates: Ints, action_mask: Flags, end: int) -> None:
        """Fill `key`. A terminal state has no legal actions, whatever the mask says."""
        for column in range(len(substates)):
            self.key[column] = substates[column]
        for action in range(len(action_mask)):
            self.key[len(substates) + action] = action_mask[action] and end == Terminal.OPEN
        self.key[len(self.key) - 1] = end

    def find_slot(self, key: NDArray[np.int8]) -> int:
        """The slot that holds this key's state, or the empty one that would."""
        slot = hash_key(key, len(self.slots))
        while self.slots[slot] != NONE:
            column = 0
            while column < len(key) and self.keys[self.slots[slot], column] == key[column]:
                column += 1
            if column == len(key):
                break
            slot = (slot + 1) % len(self.slots)
        return slot

    def add_state(self, slot: int) -> None:
        """Add the state in `key`, with a pair for each of its legal actions."""
        header, width = self.header[0], len(self.key)
        state = self.slots[slot] = header.n_states
        header.n_states += 1
        for column in range(width):
            self.keys[state, column] = self.key[column]
        self.states[state].first_pair = header.n_pairs
        end = self.key[width - 1]
        if end != Terminal.OPEN:
            reward = header.draw
            if end == Terminal.WIN:
                reward = header.win
            elif end == Terminal.LOSS:
                reward = header.loss
            self.add_pair(state, NONE, reward)
            header.n_ends += 1
        for action in range(header.n_actions):
            if self.key[width - 1 - header.n_actions + action]:
                self.add_pair(state, action, 0.0)

    def add_pair(self, state: int, action: int, q: float) -> None:
        pair = self.pairs[self.header[0].n_pairs]
        pair.state, pair.action, pair.q = state, action, q
        pair.first_edge = pair.first_link = NONE
        self.header[0].n_pairs += 1
        self.states[state].n_pairs += 1

    def count_transition(self, player: int, state: int, pair: int) -> None:
        """Count a use of `pair`, and that it followed the player's last one."""
        header, before = self.header[0], self.last_pair[player]
        self.last_pair[player] = pair
        self.states[state].visits += 1
        self.pairs[pair].uses += 1
        if self.pairs[pair].uses == 1:
            self.states[state].tried += 1
            header.n_tried += 1
        if before == NONE:
            return
        edge = self.pairs[before].first_edge
        while edge != NONE and self.edges[edge].state != state:
            edge = self.edges[edge].next_edge
        if edge == NONE:
            edge, header.n_edges = header.n_edges, header.n_edges + 1
            self.edges[edge].pair, self.edges[edge].state = before, state
            self.edges[edge].next_edge = self.pairs[before].first_edge
            self.pairs[before].first_edge = edge
        self.edges[edge].times += 1
        self.pairs[before].followed += 1
        link = self.pairs[pair].first_link
        while link != NONE and self.links[link].edge != edge:
            link = self.links[link].next_link
        if link == NONE:
            link, header.n_links = header.n_links, header.n_links + 1
            self.links[link].edge, self.links[link].next_link = edge, self.pairs[pair].first_link
            self.pairs[pair].first_link = link

    # Choosing

    def state_value(self, state: int) -> float:
        """The best value among the actions tried in a state."""
        row, best = self.states[state], -math.inf
        for pair in range(row.first_pair, row.first_pair + row.n_pairs):
            if self.pairs[pair].uses > 0:
                best = max(best, self.pairs[pair].q)
        return best

    def expected_value(self, pair: int, curiosity: float) -> float:
        """The discounted value of the states that have followed a pair, averaged by frequency.

        Each of them gets a bonus of `curiosity` times the share of its actions that are untried.
        """
        total, edge = 0.0, self.pairs[pair].first_edge
        while edge != NONE:
            after = self.states[self.edges[edge].state]
            value = self.header[0].gamma * self.state_value(self.edges[edge].state)
            value += curiosity * (1 - after.tried / after.n_pairs)
            total += value * self.edges[edge].times / self.pairs[pair].followed
            edge = self.edges[edge].next_edge
        return total

    def exploration_score(self, pair: int) -> float:
        """Learning mode's score: infinite for an untried pair, and falling as a pair is used."""
        header, uses = self.header[0], self.pairs[pair].uses
        if uses == 0:
            return math.inf
        if header.markdown_form == PenaltyForm.LOG:
            visit_penalty = math.log(uses)
        elif header.markdown_form == PenaltyForm.ROOT:
            visit_penalty = math.sqrt(uses)
        else:
            visit_penalty = float(uses)
        return float(self.expected_value(pair, header.curiosity) - header.markdown * visit_penalty)

    def best_pair(self, state: int, unfinished: int, rng: Rng) -> int:
        """The pair with the best score. An unfinished action wins ties if anything has been tried
        in this state. Other ties are broken at random."""
        row = self.states[state]
        best, best_score, tied, best_continues = NONE, -math.inf, 0, False
        for pair in range(row.first_pair, row.first_pair + row.n_pairs):
            if self.header[0].exploring:
                score = self.exploration_score(pair)
            else:
                score = self.expected_value(pair, 0.0)
            continues = row.tried > 0 and self.pairs[pair].action == unfinished
            if score > best_score or best == NONE or (score == best_score and continues):
                best, best_score, tied, best_continues = pair, score, 1, continues
            elif score == best_score and not best_continues:
                tied += 1
                if rng.random() * tied < 1:
                    best = pair
        return best

    def uniform_action(self, action_mask: Flags, rng: Rng) -> int:
        """A legal action at random, by reservoir sampling."""
        found = possible = 0
        for action in range(len(action_mask)):
            if action_mask[action]:
                possible += 1
                if rng.random() * possible < 1:
                    found = action
        return found

    def interpolate(self, width: int, action_mask: Flags) -> int:
        """The action that did best in states like the one in `key`, or NONE if none was tried.

        A state's weight halves with each unit by which its `width` sub-states differ in all.
        """
        nearest = MAX_DISTANCE
        for action in range(len(action_mask)):
            self.weighted[action, 0] = self.weighted[action, 1] = 0.0
        for state in range(self.header[0].n_states):
            distance = 0
            for column in range(width):
                distance += abs(int(self.keys[state, column]) - int(self.key[column]))
            if distance > nearest + NEGLIGIBLE:
                continue
            row = self.states[state]
            for number in range(row.first_pair, row.first_pair + row.n_pairs):
                pair = self.pairs[number]
                if pair.uses and pair.action != NONE and action_mask[pair.action]:
                    nearest, weight = min(nearest, distance), pair.uses * 0.5 ** float(distance)
                    self.weighted[pair.action, 0] += weight * pair.q
                    self.weighted[pair.action, 1] += weight
        found, most = NONE, -math.inf
        for action in range(len(action_mask)):
            # One more use of value 0 in the nearest state shrinks averages that rest on few uses.
            value = self.weighted[action, 0] / (self.weighted[action, 1] + 0.5 ** float(nearest))
            if self.weighted[action, 1] > 0 and value > most:
                found, most = action, value
        return found

    # Learning

    def sweep(self, terminal: int) -> None:
        """Propagate a result back through every known predecessor, breadth first."""
        header = self.header[0]
        header.sweeps += 1
        self.queue[0], header.reached = terminal, 1
        self.pairs[terminal].swept, self.pairs[terminal].layer = header.sweeps, 0
        done = 0
        while done < header.reached:
            successor = self.pairs[self.queue[done]]
            done += 1
            target = header.gamma * (
                self.state_value(successor.state) if header.use_max else successor.q
            )
            link = successor.first_link
            while link != NONE:
                edge = self.edges[self.links[link].edge]
                predecessor = self.pairs[edge.pair]
                predecessor.q += (
                    header.alpha * edge.times / predecessor.followed * (target - predecessor.q)
                )
                if predecessor.swept != header.sweeps:  # each pair is queued only once
                    predecessor.swept, predecessor.layer = header.sweeps, successor.layer + 1
                    self.queue[header.reached] = edge.pair
                    header.reached += 1
                link = self.links[link].next_link


def _rehash(graph: StateGraph) -> None:
    """Enter every state in an empty hash table."""
    for state in range(graph.header[0].n_states):
        graph.slots[graph.find_slot(graph.keys[state])] = state


rehash = Kernel(_rehash)


def new_graph(game: MultiplayerGame, n_rows: int = 0, n_pairs: int = 0) -> StateGraph:
    """An empty graph, with room for `n_rows` each of states, edges and backlinks."""
    if n_pairs > MAX_PAIRS:
        raise InputError(
            f"The AI would hold over {MAX_PAIRS:,} action-states. Use coarser sub-states."
        )
    n_actions = len(game.action_names)
    width = len(game.substate_names) + n_actions + 1
    header = rows(GraphHeader)
    header["n_actions"] = n_actions
    return StateGraph(
        header=header,
        keys=np.zeros((n_rows, width), np.int8),
        slots=np.full(2 * n_rows + 1, NONE, np.int64),
        states=rows(StateNode, n_rows),
        pairs=rows(Pair, n_pairs),
        edges=rows(Edge, n_rows),
        links=rows(Backlink, n_rows),
        queue=np.zeros(n_pairs, np.int64),
        last_pair=np.zeros(game.players, np.int64),
        key=np.zeros(width, np.int8),
        weighted=np.zeros((n_actions, 2)),
    )


def grown(graph: StateGraph, game: MultiplayerGame, moves: int) -> StateGraph:
    """A copy of the graph with room for at least so many more moves."""
    header = graph.header[0]
    n_rows = int(max(header.n_states, header.n_edges, header.n_links))
    n_pairs = int(header.n_pairs)
    larger = new_graph(
        game,
        max(len(graph.states), 2 * (n_rows + moves)),
        max(len(graph.pairs), n_pairs + n_pairs // 2 + 2 * moves * len(game.action_names)),
    )
    for name in ("header", "keys", "states", "pairs", "edges", "links", "queue"):
        old = getattr(graph, name)
        getattr(larger, name)[: len(old)] = old
    rehash(larger)
    return larger
