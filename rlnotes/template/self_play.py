"""The template's loop: whole games, with the AI in every seat or in one. Compiled."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlnotes._compile.jit import helper
from rlnotes._compile.kernels import Kernel
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Row, Rows
from rlnotes.template.mind import NONE, End, Mind
from rlnotes.template.seats import Seats


class Result(Row):
    seed: int
    winner: int
    length: int
    states: int
    tried: int
    possible: int
    reached: int
    aborted: bool


class Choice(Row):
    game: Annotated[int, np.int32]
    player: Annotated[int, np.int8]
    action: Annotated[int, np.int16]
    known: bool


class Book(NamedTuple):
    """What the loop writes down."""

    games: Rows[Result]
    endings: NDArray[np.int8]  # by game, player and sub-state
    moves: Rows[Choice]  # for one stretch of games


@helper
def has_room(mind: Mind, moves: int) -> bool:
    now = mind.now[0]
    rows = max(now["n_states"], now["n_edges"], now["n_links"]) + moves
    pairs = now["n_pairs"] + moves * now["n_actions"]
    return bool(rows <= len(mind.states) and pairs <= len(mind.pairs))


def _play_games(
    game: Seats, mind: Mind, alone: bool, book: Book, number: int, most_moves: int, rng: Rng
) -> tuple[int, int]:
    """Play from game `number` on, while there is room. Return the next game and the moves made."""
    now, players, made = mind.now[0], len(mind.last), 0
    while number < len(book.games) and made + most_moves <= len(book.moves):
        if now["learning"] and not has_room(mind, most_moves + players):
            break
        row = book.games[number]
        row["seed"] = game.begin(rng)
        for player in range(players):
            mind.last[player] = NONE
        while game.mover() != NONE:
            player, move = game.mover(), book.moves[made]
            if alone or player == number % players:
                game.sense(player)
                ongoing = game.offer()
                action = mind.consult(player, game.senses, game.options, ongoing, 0, rng)
                move["known"] = now["knew"]  # by name, which is much the faster in plain Python
            else:
                action = game.advise(rng)
            move["game"], move["player"], move["action"] = number, player, action
            game.perform(action, rng)
            made += 1

        winner, aborted, length = game.verdict()
        for player in range(players):
            game.sense(player)
            for column in range(len(game.senses)):
                book.endings[number, player, column] = game.senses[column]
            if now["learning"] and not aborted and mind.last[player] != NONE:
                end = End.DRAW if winner == NONE else End.WIN if player == winner else End.LOSS
                mind.consult(player, game.senses, game.options, NONE, end.value, rng)
        row["winner"], row["aborted"], row["length"] = winner, aborted, length
        row["states"], row["reached"] = now["n_states"], now["reached"]
        row["tried"] = now["n_tried"] - now["n_ends"]
        row["possible"] = now["n_pairs"] - now["n_ends"]
        number += 1
    return number, made


play_games = Kernel(_play_games, "the template's loop")
