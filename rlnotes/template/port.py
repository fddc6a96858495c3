"""Describes a user's own game to the template, in plain functions."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Annotated, Any, TypeAlias

import numpy as np

from rlnotes._compile.rng import Rng
from rlnotes._util.validation import InputError, check, listed, whole
from rlnotes.envs.base import BaseGame
from rlnotes.envs.plain import PythonCore
from rlnotes.learning.game import MAX_CELLS, Outcome, Spec, check_size
from rlnotes.template.graph import NONE
from rlnotes.template.multiplayer import MultiplayerGame

DRAW = -1
Position: TypeAlias = Any  # a user's game in progress, of whatever type `Port.new` returns
_WHOLE = (int, np.integer, np.bool_)


def _always(game: Position, player: int) -> bool:
    return True


@dataclass(frozen=True)
class SubState:
    """One fact about the game from a player's side: `read(game, player)`, from 0 to `top`."""

    name: str
    read: Callable[[Position, int], int]
    _: KW_ONLY
    top: int = 10

    def __post_init__(self) -> None:
        _check_name("A sub-state's", self.name)
        if self.name == "result":
            raise InputError("A sub-state cannot be named 'result': the statistics use that name.")
        object.__setattr__(self, "top", check("top", self.top, Annotated[int, whole(1, 10)]))
        _check_functions(f"sub-state {self.name!r}", read=self.read)


@dataclass(frozen=True)
class Action:
    """Something a player can do, as the thesis's five functions.

    execute(game, player, rng): does it, changing `game`.
    possible(game, player): whether it can be started.
    finished(game, player): until it is, the action stays on offer and wins ties.
    resume(game, player, rng): continues it. By default, that is `execute` again.
    takes_turn(game, player), or a flag: if not, it is free, and can be taken once a turn.
    """

    name: str
    execute: Callable[[Position, int, Rng], object]
    _: KW_ONLY
    possible: Callable[[Position, int], bool] = _always
    finished: Callable[[Position, int], bool] = _always
    resume: Callable[[Position, int, Rng], object] | None = None
    takes_turn: bool | Callable[[Position, int], bool] = True

    def __post_init__(self) -> None:
        _check_name("An action's", self.name)
        owner = f"action {self.name!r}"
        _check_functions(
            owner, execute=self.execute, possible=self.possible, finished=self.finished
        )
        if self.resume is not None:
            _check_functions(owner, resume=self.resume)
        if not (isinstance(self.takes_turn, bool) or callable(self.takes_turn)):
            raise TypeError(
                f"In {owner}, takes_turn must be True, False or a function, "
                f"not {self.takes_turn!r}."
            )


def _check_name(whose: str, name: object) -> None:
    if not (isinstance(name, str) and name and name.isprintable()):
        raise InputError(f"{whose} name must be a line of text, not {name!r}.")


def _check_functions(owner: str, **given: object) -> None:
    for name, function in given.items():
        if not callable(function):
            raise TypeError(f"In {owner}, {name} must be a function, not {function!r}.")


@dataclass(frozen=True, kw_only=True, repr=False)
class Port(BaseGame, MultiplayerGame):
    """A game of your own, for the template. It is also a game for `train` and `evaluate`.

    new(rng): makes a game, which can be any object that actions can change in place.
    mover(game): the player, from 0, whose turn it is.
    winner(game): the player who has won; or `DRAW`; or None while the game goes on.
    max_turns: a game that is still open after so many turns is aborted.
    opponent: who takes the other seats in a test: "random", or a function of
        (game, player, rng) that returns an action's name.
    """

    name: str
    new: Callable[[Rng], Position]
    mover: Callable[[Position], int]
    winner: Callable[[Position], int | None]
    substates: Sequence[SubState]
    actions: Sequence[Action]
    players: int = 2
    max_turns: int = 1000
    opponent: str | Callable[[Position, int, Rng], str] = "random"

    def __post_init__(self) -> None:
        _check_functions(f"port {self.name!r}", new=self.new, mover=self.mover, winner=self.winner)
        _check_name("A port's", self.name)
        for part, most in (("players", 16), ("max_turns", 10_000)):
            number = check(part, getattr(self, part), Annotated[int, whole(1, most)])
            object.__setattr__(self, part, number)
        if not (self.opponent == "random" or callable(self.opponent)):
            raise TypeError(f'opponent must be "random" or a function, not {self.opponent!r}.')
        for part, kind in (("substates", SubState), ("actions", Action)):
            given = getattr(self, part)
            if isinstance(given, Iterable):
                given = tuple(given)
            if not (isinstance(given, tuple) and all(isinstance(item, kind) for item in given)):
                raise TypeError(f'{part} must be a list of {kind.__name__}("name", ...).')
            names = {item.name for item in given}
            if len(names) != len(given) or not 1 <= len(given) <= 500:
                raise InputError(f"{part} must hold 1 to 500 entries, each with its own name.")
            object.__setattr__(self, part, given)

    @property
    def n_states(self) -> int:
        return math.prod(substate.top + 1 for substate in self.substates)

    @property
    def n_actions(self) -> int:
        return len(self.actions)

    @property
    def max_steps(self) -> int:
        free = sum(action.takes_turn is not True for action in self.actions)
        return self.max_turns * (1 + free)

    def replace(self, **changes: Any) -> "Port":
        """A copy with some parts changed."""
        return replace(self, **changes)

    def __repr__(self) -> str:
        return f"<Port {self.name}: {len(self.substates)} sub-states, {len(self.actions)} actions>"

    @property
    def full_name(self) -> str:
        return self.name

    @property
    def substate_names(self) -> tuple[str, ...]:
        return tuple(substate.name for substate in self.substates)

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(action.name for action in self.actions)

    @property
    def max_moves(self) -> int:
        return self.max_steps

    def new_core(self) -> "PortCore":
        return PortCore(self)

    def _spec(self) -> Spec:
        # Only a learner with a full table starts the game. The template's AI keeps just
        # the states that it meets, so `evaluate` must not refuse it a game that is too large.
        return Spec(
            name=self.name,
            n_states=self.n_states if self.n_states * self.n_actions <= MAX_CELLS else 1,
            n_actions=self.n_actions,
            max_steps=self.max_steps,
            masked=True,
            start=self._start,
        )

    def _start(self, script: str | None) -> "PortCore":
        check_size(self.name, self.n_states, self.n_actions)
        return PortCore(self)


class PortCore(PythonCore):
    """One game of a `Port` at a time, with each answer of the user's functions checked."""

    def __init__(self, port: Port) -> None:
        super().__init__(len(port.actions))
        self.port, self.action_mask = port, self.legal
        self.names = port.action_names
        self.substates = np.zeros(len(port.substates), np.int64)
        self.seat = NONE  # the learner's, under `train` and `evaluate`

    # As a `MultiplayerCore`

    def new_game(self, rng: Rng) -> int:
        game = self.port.new(rng)
        if game is None or isinstance(game, int | float | str):
            raise TypeError(
                f"new returned {game!r}. Actions change a game in place, so return a list, a dict "
                "or an object."
            )
        self.resume_from(game)
        return 0

    def resume_from(self, game: Position) -> None:
        """Go on from the start of a turn, with no action unfinished."""
        self.game, self.turns = game, 0
        self.unfinished = [NONE] * self.port.players
        self.used: set[int] = set()  # the free actions of this turn
        self._update_turn()

    def _update_turn(self) -> None:
        """Ask the port who has won or, if nobody has, whose turn it is."""
        port, self.player = self.port, NONE
        self.winner = winner = port.winner(self.game)
        if winner is not None:
            if isinstance(winner, bool | np.bool_) or winner not in range(DRAW, port.players):
                raise InputError(f"winner returned {winner!r}. Return a player, DRAW or None.")
        elif self.turns < port.max_turns:
            player = port.mover(self.game)
            if player not in range(port.players):
                raise InputError(f"mover returned {player!r}. Players are 0 to {port.players - 1}.")
            self.player = int(player)

    def current_player(self) -> int:
        return self.player

    def read_substates(self, player: int) -> None:
        """Fill `substates`, and set `state` to their combination as one number."""
        game, substates, self.state = self.game, self.substates, 0
        for column, substate in enumerate(self.port.substates):
            value = substate.read(game, player)
            if not (isinstance(value, _WHOLE) and 0 <= value <= substate.top):
                raise InputError(
                    f"The sub-state {substate.name!r} returned {value!r}. It must return True, "
                    f"False or a whole number from 0 to {substate.top}."
                )
            substates[column] = value
            self.state = self.state * (substate.top + 1) + int(value)

    def update_mask(self) -> int:
        game, player, actions = self.game, self.player, self.port.actions
        ongoing = self.unfinished[player]
        if ongoing != NONE and actions[ongoing].finished(game, player):
            ongoing = self.unfinished[player] = NONE
        self.possible = [
            number
            for number, action in enumerate(actions)
            if number == ongoing or (number not in self.used and action.possible(game, player))
        ]
        if not self.possible:
            raise InputError(
                f"Player {player} has no possible action, but the game has no winner. "
                "Add an action that passes, or end the game there."
            )
        self.action_mask.fill(False)
        for number in self.possible:
            self.action_mask[number] = True
        return ongoing

    def opponent_action(self, rng: Rng) -> int:
        self.update_mask()
        if isinstance(self.port.opponent, str):
            return self.possible[int(rng.random() * len(self.possible))]
        name = self.port.opponent(self.game, self.player, rng)
        for number in self.possible:
            if self.names[number] == name:
                return number
        names = listed(repr(self.names[number]) for number in self.possible)
        raise InputError(f"opponent returned {name!r}. Here it must return {names}.")

    def apply_action(self, number: int, rng: Rng) -> None:
        action, player = self.port.actions[number], self.player
        takes_turn = action.takes_turn
        if callable(takes_turn):
            takes_turn = takes_turn(self.game, player)
        if number == self.unfinished[player] and action.resume is not None:
            action.resume(self.game, player, rng)
        else:
            action.execute(self.game, player, rng)
        if takes_turn:
            self.turns, self.unfinished[player] = self.turns + 1, number
            self.used.clear()
        else:
            self.used.add(number)
            if number == self.unfinished[player]:
                self.unfinished[player] = NONE
        self._update_turn()
        if not takes_turn and self.player not in (NONE, player):
            raise InputError(
                f"The action {action.name!r} is free, but it passed the turn to player "
                f"{self.player}. Give it takes_turn=True."
            )

    def final_result(self) -> tuple[int, bool, int]:
        if self.winner is None:
            return NONE, True, self.turns
        return self.winner, False, self.turns

    # As a game of one player, with the port's opponent in the other seats

    def reset(self, rng: Rng) -> int:
        self.seat = (self.seat + 1) % self.port.players
        self.new_game(rng)
        return self._play_others(rng)[0]

    def step(self, action: int, rng: Rng) -> tuple[int, float, Outcome]:
        if self.player != NONE:  # or else the others ended the game before our first move
            self.apply_action(action, rng)
        return self._play_others(rng)

    def _play_others(self, rng: Rng) -> tuple[int, float, Outcome]:
        while self.player not in (NONE, self.seat):
            self.apply_action(self.opponent_action(rng), rng)
        self.read_substates(self.seat)
        state = self.state
        if self.player != NONE:
            self.update_mask()
            return state, 0.0, Outcome.PLAYING
        if self.winner is None:
            return state, 0.0, Outcome.CUT
        if self.winner == self.seat:
            return state, 1.0, Outcome.WON
        return (state, 0.0, Outcome.ENDED) if self.winner == DRAW else (state, -1.0, Outcome.LOST)
