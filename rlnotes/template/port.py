"""Describes a user's own game to the template, in plain functions."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Annotated, Any

import numpy as np

from rlnotes._compile.rng import Rng
from rlnotes._util.validation import InputError, check, listed, whole
from rlnotes.learning.adapters.plain import UncompiledCore
from rlnotes.learning.game import MAX_CELLS, Outcome, Spec, check_size
from rlnotes.learning.playable import Playable
from rlnotes.template.mind import NONE
from rlnotes.template.seats import Seated, Seating

DRAW = -1
_WHOLE = (int, np.integer, np.bool_)


def _always(game: Any, player: int) -> bool:
    return True


@dataclass(frozen=True)
class SubState:
    """One fact about the game from a player's side: `read(game, player)`, from 0 to `top`."""

    name: str
    read: Callable[[Any, int], int]
    _: KW_ONLY
    top: int = 10

    def __post_init__(self) -> None:
        _need_name("A sub-state's", self.name)
        if self.name == "result":
            raise InputError("A sub-state cannot be named 'result': the statistics use that name.")
        object.__setattr__(self, "top", check("top", self.top, Annotated[int, whole(1, 10)]))
        _need_functions(f"sub-state {self.name!r}", read=self.read)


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
    execute: Callable[[Any, int, Rng], Any]
    _: KW_ONLY
    possible: Callable[[Any, int], bool] = _always
    finished: Callable[[Any, int], bool] = _always
    resume: Callable[[Any, int, Rng], Any] | None = None
    takes_turn: bool | Callable[[Any, int], bool] = True

    def __post_init__(self) -> None:
        _need_name("An action's", self.name)
        owner = f"action {self.name!r}"
        _need_functions(owner, execute=self.execute, possible=self.possible, finished=self.finished)
        if self.resume is not None:
            _need_functions(owner, resume=self.resume)
        if not (isinstance(self.takes_turn, bool) or callable(self.takes_turn)):
            raise TypeError(
                f"In {owner}, takes_turn must be True, False or a function, "
                f"not {self.takes_turn!r}."
            )


def _need_name(whose: str, name: Any) -> None:
    if not (isinstance(name, str) and name and name.isprintable()):
        raise InputError(f"{whose} name must be a line of text, not {name!r}.")


def _need_functions(owner: str, **given: Any) -> None:
    for name, function in given.items():
        if not callable(function):
            raise TypeError(f"In {owner}, {name} must be a function, not {function!r}.")


@dataclass(frozen=True, kw_only=True, repr=False)
class Port(Playable, Seated):
    """A game of your own, for the template. It is also a game for `train` and `evaluate`.

    new(rng): makes a game, which can be any object that actions can change in place.
    mover(game): the player, from 0, whose turn it is.
    winner(game): the player who has won; or `DRAW`; or None while the game goes on.
    max_turns: a game that is still open after so many turns is aborted.
    opponent: who takes the other seats in a test: "random", or a function of
        (game, player, rng) that returns an action's name.
    """

    name: str
    new: Callable[[Rng], Any]
    mover: Callable[[Any], int]
    winner: Callable[[Any], int | None]
    substates: Sequence[SubState]
    actions: Sequence[Action]
    players: int = 2
    max_turns: int = 1000
    opponent: str | Callable[[Any, int, Rng], str] = "random"

    def __post_init__(self) -> None:
        _need_functions(f"port {self.name!r}", new=self.new, mover=self.mover, winner=self.winner)
        _need_name("A port's", self.name)
        for part, most in (("players", 16), ("max_turns", 10_000)):
            number = check(part, getattr(self, part), Annotated[int, whole(1, most)])
            object.__setattr__(self, part, number)
        if not (self.opponent == "random" or callable(self.opponent)):
            raise TypeError(f'opponent must be "random" or a function, not {self.opponent!r}.')
        for part, kind in (("substates", SubState), ("actions", Action)):
            given = getattr(self, part)
            given = tuple(given) if isinstance(given, Iterable) else (None,)
            if not all(isinstance(item, kind) for item in given):
                raise TypeError(f'{part} must be a list of {kind.__name__}("name", ...).')
            if not 0 < len({item.name for item in given}) == len(given) <= 500:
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

    def _seating(self) -> Seating:
        return Seating(
            name=self.name,
            players=self.players,
            substates=tuple(substate.name for substate in self.substates),
            actions=tuple(action.name for action in self.actions),
            most_moves=self.max_steps,
            start=functools.partial(PortCore, self),
        )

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


class PortCore(UncompiledCore):
    """One game of a `Port` at a time, with each answer of the user's functions checked."""

    def __init__(self, port: Port) -> None:
        super().__init__(len(port.actions))
        self.port, self.options = port, self.legal
        self.names = [action.name for action in port.actions]
        self.senses = np.zeros(len(port.substates), np.int64)
        self.seat = NONE

    # For the template

    def begin(self, rng: Rng) -> int:
        game = self.port.new(rng)
        if game is None or isinstance(game, int | float | str):
            raise TypeError(
                f"new returned {game!r}. Actions change a game in place, so return a list, a dict "
                "or an object."
            )
        self.take_up(game)
        return 0

    def take_up(self, game: Any) -> None:
        """Go on from the start of a turn, with no action unfinished."""
        self.game, self.turns = game, 0
        self.unfinished = [NONE] * self.port.players
        self.used: set[int] = set()  # the free actions of this turn
        self._look()

    def _look(self) -> None:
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

    def mover(self) -> int:
        return self.player

    def sense(self, player: int) -> None:
        game, senses, self.state = self.game, self.senses, 0
        for column, substate in enumerate(self.port.substates):
            value = substate.read(game, player)
            if not (isinstance(value, _WHOLE) and 0 <= value <= substate.top):
                raise InputError(
                    f"The sub-state {substate.name!r} returned {value!r}. It must return True, "
                    f"False or a whole number from 0 to {substate.top}."
                )
            senses[column] = value
            self.state = self.state * (substate.top + 1) + int(value)

    def offer(self) -> int:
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
        self.options.fill(False)
        for number in self.possible:
            self.options[number] = True
        return ongoing

    def advise(self, rng: Rng) -> int:
        self.offer()
        if isinstance(self.port.opponent, str):
            return self.possible[int(rng.random() * len(self.possible))]
        name = self.port.opponent(self.game, self.player, rng)
        for number in self.possible:
            if self.names[number] == name:
                return number
        names = listed(repr(self.names[number]) for number in self.possible)
        raise InputError(f"opponent returned {name!r}. Here it must return {names}.")

    def perform(self, number: int, rng: Rng) -> None:
        action, player = self.port.actions[number], self.player
        takes = action.takes_turn
        takes_turn = takes(self.game, player) if callable(takes) else takes
        resumes = number == self.unfinished[player] and action.resume
        (resumes or action.execute)(self.game, player, rng)
        if takes_turn:
            self.turns, self.unfinished[player] = self.turns + 1, number
            self.used.clear()
        else:
            self.used.add(number)
            if number == self.unfinished[player]:
                self.unfinished[player] = NONE
        self._look()
        if not takes_turn and self.player not in (NONE, player):
            raise InputError(
                f"The action {action.name!r} is free, but it passed the turn to player "
                f"{self.player}. Give it takes_turn=True."
            )

    def verdict(self) -> tuple[int, bool, int]:
        return DRAW if self.winner is None else self.winner, self.winner is None, self.turns

    # For the engine

    def reset(self, rng: Rng) -> int:
        self.seat = (self.seat + 1) % self.port.players
        self.begin(rng)
        return self._play_others(rng)[0]

    def step(self, action: int, rng: Rng) -> tuple[int, float, Outcome]:
        if self.player != NONE:  # or else the others ended the game before our first move
            self.perform(action, rng)
        return self._play_others(rng)

    def _play_others(self, rng: Rng) -> tuple[int, float, Outcome]:
        while self.player not in (NONE, self.seat):
            self.perform(self.advise(rng), rng)
        self.sense(self.seat)
        state = self.state
        if self.player != NONE:
            self.offer()
            return state, 0.0, Outcome.PLAYING
        if self.winner is None:
            return state, 0.0, Outcome.CUT
        if self.winner == self.seat:
            return state, 1.0, Outcome.WON
        return (state, 0.0, Outcome.ENDED) if self.winner == DRAW else (state, -1.0, Outcome.LOST)
