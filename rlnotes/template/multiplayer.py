"""A turn-based game of several players, in which the template's AI can take every seat."""

import abc
from typing import Protocol

from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Ints
from rlnotes._util.validation import InputError


class MultiplayerCore(Protocol):
    """The state of a `MultiplayerGame` while it is played, and the methods that advance it."""

    @property
    def substates(self) -> Ints:
        """The sub-states of the player that was last passed to `read_substates`."""

    @property
    def action_mask(self) -> Flags:
        """For each action, whether it was legal at the last call of `update_mask`."""

    def new_game(self, rng: Rng) -> int:
        """Start a game, and return a seed from which its chance can be replayed, or 0."""

    def current_player(self) -> int:
        """Whose turn it is, or -1 once the game is over."""

    def read_substates(self, player: int) -> None:
        """Fill `substates` with the player's sub-states."""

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
