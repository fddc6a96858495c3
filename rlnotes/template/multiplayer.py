"""A turn-based game of several players, in which the template's AI can take every seat."""

import abc
from typing import NamedTuple, Protocol

from rlnotes._compile.jit import compiled, helper
from rlnotes._compile.rng import NativeRng, Rng
from rlnotes._util.rows import Flags, Ints
from rlnotes._util.validation import InputError
from rlnotes.learning.game import Outcome
from rlnotes.learning.links import FOLLOW, Answer, Link

# The numbers by which a compiled game serves the methods of a `MultiplayerCore`.
NEW_GAME, CURRENT_PLAYER, SENSE, UPDATE_MASK, OPPONENT_ACTION, APPLY_ACTION, FINAL_RESULT = range(
    FOLLOW + 1, FOLLOW + 8
)


class MultiplayerCore(Protocol):
    """The state of a `MultiplayerGame` while it is played, and the methods that advance it."""

    @property
    def senses(self) -> Ints:
        """The sub-states of the player that was last passed to `sense`."""

    @property
    def action_mask(self) -> Flags:
        """For each action, whether it was legal at the last call of `update_mask`."""

    def new_game(self, rng: Rng) -> int:
        """Start a game, and return a seed from which its chance can be replayed, or 0."""

    def current_player(self) -> int:
        """Whose turn it is, or -1 once the game is over."""

    def sense(self, player: int) -> None:
        """Fill `senses` with the player's sub-states."""

    def update_mask(self) -> int:
        """Fill `action_mask`, and return the current player's unfinished action, or -1."""

    def opponent_action(self, rng: Rng) -> int:
        """The action that the game's own opponent would take as the current player."""

    def apply_action(self, action: int, rng: Rng) -> None:
        """Take an action as the current player."""

    def final_result(self) -> tuple[int, bool, int]:
        """The winner or -1, whether the game was aborted, and its length."""


class MultiplayerGame(abc.ABC):
    """A game that the template can play: a `Port`, or `KingOfThule`."""

    players: int

    @property
    @abc.abstractmethod
    def full_name(self) -> str:
        """The name by which a template AI, or its file, recognises the game that it learned."""

    @property
    @abc.abstractmethod
    def substate_names(self) -> tuple[str, ...]: ...

    @property
    @abc.abstractmethod
    def action_names(self) -> tuple[str, ...]: ...

    @property
    @abc.abstractmethod
    def max_moves(self) -> int:
        """The most actions that all players together can take in one game."""

    @abc.abstractmethod
    def new_core(self) -> MultiplayerCore: ...


def check_multiplayer(game: object) -> MultiplayerGame:
    if not isinstance(game, MultiplayerGame):
        raise TypeError(f"The template plays a Port(...) or KingOfThule(...), not {game!r}.")
    return game


def check_same_game(learned: MultiplayerGame, game: object) -> MultiplayerGame:
    """Return `game` if an AI that was made for `learned` can play it."""
    game = check_multiplayer(game)
    for part, matches in (
        ("name", learned.full_name == game.full_name),
        ("players", learned.players == game.players),
        ("substates", learned.substate_names == game.substate_names),
        ("actions", learned.action_names == game.action_names),
    ):
        if not matches:
            raise InputError(
                f"This AI is from another game: it learned {learned.full_name}, and this game "
                f"differs in its {part}. Train one on this game."
            )
    return game


@helper
def serve_multiplayer(game: MultiplayerCore, method: int, argument: int, rng: Rng) -> Answer:
    """Call the method of a compiled core that has this number."""
    number = 0
    if method == NEW_GAME:
        number = game.new_game(rng)
    elif method == CURRENT_PLAYER:
        number = game.current_player()
    elif method == SENSE:
        game.sense(argument)
    elif method == UPDATE_MASK:
        number = game.update_mask()
    elif method == OPPONENT_ACTION:
        number = game.opponent_action(rng)
    elif method == APPLY_ACTION:
        game.apply_action(argument, rng)
    else:
        winner, aborted, length = game.final_result()
        return winner, float(length), Outcome.CUT if aborted else Outcome.ENDED
    return number, 0.0, Outcome.PLAYING


@compiled
class MultiplayerLink(NamedTuple):
    """A `MultiplayerCore` that calls a compiled game through its address, so that the template's
    loop is compiled without a second copy of the game."""

    link: Link
    senses: Ints
    action_mask: Flags

    def new_game(self, rng: Rng) -> int:
        return self.link.serve(NEW_GAME, 0, rng)[0]

    def current_player(self) -> int:
        return self.link.serve(CURRENT_PLAYER, 0, NativeRng(0))[0]

    def sense(self, player: int) -> None:
        self.link.serve(SENSE, player, NativeRng(0))

    def update_mask(self) -> int:
        return self.link.serve(UPDATE_MASK, 0, NativeRng(0))[0]

    def opponent_action(self, rng: Rng) -> int:
        return self.link.serve(OPPONENT_ACTION, 0, rng)[0]

    def apply_action(self, action: int, rng: Rng) -> None:
        self.link.serve(APPLY_ACTION, action, rng)

    def final_result(self) -> tuple[int, bool, int]:
        winner, length, outcome = self.link.serve(FINAL_RESULT, 0, NativeRng(0))
        return winner, outcome == Outcome.CUT, int(length)
