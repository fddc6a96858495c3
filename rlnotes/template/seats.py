"""A game as the template sees it, with every seat in view."""

import abc
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from rlnotes._compile.jit import compiled, helper
from rlnotes._compile.rng import NativeRng, Rng
from rlnotes._util.rows import Flags, Ints
from rlnotes.learning.game import Outcome
from rlnotes.learning.links import FOLLOW, Answer, Link

BEGIN, MOVER, SENSE, OFFER, ADVISE, PERFORM, VERDICT = range(FOLLOW + 1, FOLLOW + 8)


class Seats(Protocol):
    @property
    def senses(self) -> Ints: ...

    @property
    def options(self) -> Flags: ...

    def begin(self, rng: Rng) -> int:
        """Start a game, and return a seed from which its chance can be replayed, or 0."""

    def mover(self) -> int:
        """Whose turn it is, or -1 once the game is over."""

    def sense(self, player: int) -> None:
        """Fill `senses` with the player's sub-states."""

    def offer(self) -> int:
        """Fill `options`, and return the mover's unfinished action, or -1."""

    def advise(self, rng: Rng) -> int:
        """What the game's own opponent would do as the mover."""

    def perform(self, action: int, rng: Rng) -> None: ...

    def verdict(self) -> tuple[int, bool, int]:
        """The winner or -1, whether the game was aborted, and its length."""


@dataclass(frozen=True, kw_only=True)
class Seating:
    """The facts about a game that the template needs."""

    name: str
    players: int
    substates: tuple[str, ...]
    actions: tuple[str, ...]
    most_moves: int  # in one game, by all players
    start: Callable[[], Seats]


class Seated(abc.ABC):
    """A game that the template can play."""

    @abc.abstractmethod
    def _seating(self) -> Seating: ...


def seating_of(game: Any) -> Seating:
    if not isinstance(game, Seated):
        raise TypeError(f"The template plays a Port(...) or KingOfThule(...), not {game!r}.")
    return game._seating()


@helper
def serve_seats(game: Seats, method: int, argument: int, rng: Rng) -> Answer:
    """All these methods behind one door, for a compiled game."""
    number = 0
    if method == BEGIN:
        number = game.begin(rng)
    elif method == MOVER:
        number = game.mover()
    elif method == SENSE:
        game.sense(argument)
    elif method == OFFER:
        number = game.offer()
    elif method == ADVISE:
        number = game.advise(rng)
    elif method == PERFORM:
        game.perform(argument, rng)
    else:
        winner, aborted, length = game.verdict()
        return winner, float(length), Outcome.CUT if aborted else Outcome.ENDED
    return number, 0.0, Outcome.PLAYING


@compiled
class SeatsLink(NamedTuple):
    """The other side of that door, so that the template's loop does not compile the game again."""

    door: Link
    senses: Ints
    options: Flags

    def begin(self, rng: Rng) -> int:
        return self.door.serve(BEGIN, 0, rng)[0]

    def mover(self) -> int:
        return self.door.serve(MOVER, 0, NativeRng(0))[0]

    def sense(self, player: int) -> None:
        self.door.serve(SENSE, player, NativeRng(0))

    def offer(self) -> int:
        return self.door.serve(OFFER, 0, NativeRng(0))[0]

    def advise(self, rng: Rng) -> int:
        return self.door.serve(ADVISE, 0, rng)[0]

    def perform(self, action: int, rng: Rng) -> None:
        self.door.serve(PERFORM, action, rng)

    def verdict(self) -> tuple[int, bool, int]:
        winner, length, outcome = self.door.serve(VERDICT, 0, NativeRng(0))
        return winner, outcome == Outcome.CUT, int(length)
