"""The template's loop: whole games, with the AI in every seat or in one. Compiled."""

from collections.abc import Callable
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlnotes._compile.jit import helper
from rlnotes._compile.kernels import Kernel
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Ints, Row, Rows
from rlnotes.template.graph import NONE, StateGraph, Terminal
from rlnotes.template.multiplayer import MultiplayerCore


class GameRow(Row):
    """A row of `Period.games`."""

    seed: int
    winner: int
    length: int
    states: int
    tried: int
    possible: int
    reached: int
    aborted: bool


class MoveRow(Row):
    """A row of `Period.moves`."""

    game: Annotated[int, np.int32]
    player: Annotated[int, np.int8]
    action: Annotated[int, np.int16]
    known: bool


class SelfPlayLog(NamedTuple):
    """The arrays that the loop fills."""

    games: Rows[GameRow]
    endings: NDArray[np.int8]  # by game, player and sub-state
    moves: Rows[MoveRow]  # of one call to `play_games`


@helper
def has_room(graph: StateGraph, moves: int) -> bool:
    """Whether the graph can take so many moves, even if each is in a new state."""
    header = graph.header[0]
    rows = max(header["n_states"], header["n_edges"], header["n_links"]) + moves
    pairs = header["n_pairs"] + moves * header["n_actions"]
    return bool(rows <= len(graph.states) and pairs <= len(graph.pairs))


def _play_games(
    game: MultiplayerCore,
    graph: StateGraph,
    self_play: bool,
    log: SelfPlayLog,
    number: int,
    max_moves: int,
    rng: Rng,
) -> tuple[int, int]:
    """Play from game `number` on, while the log and the graph have room for a whole game.

    Without `self_play` the AI takes one seat, which rotates. Return the number of the next game,
    and how many moves were made. Fields are read by name, which is much faster in plain Python.
    """
    header, players, made = graph.header[0], len(graph.last_pair), 0
    still_open = Terminal.OPEN.value
    while number < len(log.games) and made + max_moves <= len(log.moves):
        if header["learning"] and not has_room(graph, max_moves + players):
            break
        row = log.games[number]
        row["seed"] = game.new_game(rng)
        for player in range(players):
            graph.last_pair[player] = NONE
        while game.current_player() != NONE:
            player, move = game.current_player(), log.moves[made]
            if self_play or player == number % players:
                game.read_substates(player)
                unfinished = game.update_mask()
                action = graph.act_for(
                    player, game.substates, game.action_mask, unfinished, still_open, rng
                )
                move["known"] = header["was_known"]
            else:
                action = game.opponent_action(rng)
            move["game"], move["player"], move["action"] = number, player, action
            game.apply_action(action, rng)
            made += 1

        winner, aborted, length = game.final_result()
        for player in range(players):
            game.read_substates(player)
            for column in range(len(game.substates)):
                log.endings[number, player, column] = game.substates[column]
            if header["learning"] and not aborted and graph.last_pair[player] != NONE:
                if winner == NONE:
                    end = Terminal.DRAW
                else:
                    end = Terminal.WIN if player == winner else Terminal.LOSS
                graph.act_for(player, game.substates, game.action_mask, NONE, end.value, rng)
        row["winner"], row["aborted"], row["length"] = winner, aborted, length
        row["states"], row["reached"] = header["n_states"], header["reached"]
        row["tried"] = header["n_tried"] - header["n_ends"]
        row["possible"] = header["n_pairs"] - header["n_ends"]
        number += 1
    return number, made


def _act_for(
    graph: StateGraph,
    player: int,
    substates: Ints,
    action_mask: Flags,
    unfinished: int,
    end: int,
    rng: Rng,
) -> int:
    return graph.act_for(player, substates, action_mask, unfinished, end, rng)


play_games = Kernel(_play_games, "the template's loop")
_compiled_act_for = Kernel(_act_for, "the template's memory")


class CompiledGraph:
    """Stands in for a `StateGraph` when the loop runs as plain Python, for a `Port`, so that
    choosing and learning still run as machine code."""

    def __init__(self, graph: StateGraph) -> None:
        self.graph, self.header, self.last_pair = graph, graph.header, graph.last_pair
        self.states, self.pairs = graph.states, graph.pairs
        self._call: Callable[..., int] | None = None

    def act_for(self, *arguments: object) -> int:
        if self._call is None:
            self._call = _compiled_act_for.for_types_of(self.graph, *arguments)
        return int(self._call(self.graph, *arguments))
