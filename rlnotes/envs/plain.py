"""Plays a user's own game class, and checks each of its answers."""

import functools
from types import FunctionType
from typing import Any

import numpy as np

from rlnotes._compile.rng import Rng
from rlnotes._util.introspection import closure_of, globals_of, is_user_code, names_in
from rlnotes._util.rows import Flags
from rlnotes._util.validation import InputError, check, listed
from rlnotes.envs.base import BaseGame
from rlnotes.envs.checks import check_reward
from rlnotes.learning.game import (
    DEFAULT_MAX_STEPS,
    Outcome,
    Size,
    Spec,
    StepLimit,
    StepResult,
    as_scalar,
    has_ended,
    is_win,
    mask_of,
)

_PLAYING = Outcome.PLAYING  # which is slow to look up at each step


def plain_spec(game: Any, inherited: Spec | None = None) -> Spec:
    """The spec of an object that follows `Game`.

    inherited: the spec of one of our games, whose methods this one overrides.
    """
    name = type(game).__name__
    missing = [m for m in ("n_states", "n_actions", "reset", "step") if not hasattr(game, m)]
    if missing:
        hint = f" For an environment, write gymnasium.make({game!r})." if name == "str" else ""
        raise TypeError(
            f"A game is a Battle, a TableGame, a Gymnasium environment, or an object with "
            f"n_states, n_actions, reset(rng) and step(action, rng). This {name} has no "
            f"{listed(missing)}.{hint}"
        )
    limit = check("max_steps", getattr(game, "max_steps", None), StepLimit | None)
    win_sources = set(inherited.win_sources if inherited else ())
    allowed: dict[int, Flags | None] = {}
    if any(map(_names_a_win, methods_of(game))):
        win_sources.add("step")
    return Spec(
        name=inherited.name if inherited else name,
        n_states=check("n_states", game.n_states, Size),
        n_actions=check("n_actions", game.n_actions, Size),
        max_steps=limit or DEFAULT_MAX_STEPS,
        masked=hasattr(game, "legal_actions"),
        start=functools.partial(_PlainCore, game, win_sources, allowed),
        legal_so_far=allowed,
        win_sources=win_sources,
    )


def methods_of(game: object) -> list[FunctionType]:
    members = (member for kind in type(game).__mro__ for member in vars(kind).values())
    return [member for member in members if isinstance(member, FunctionType)]


def _names_a_win(method: FunctionType) -> bool:
    """Whether a method's code names a winning `Outcome`. So the game has a win rate even on a seed
    that never wins."""
    if not is_user_code(method):
        return False
    attributes = names_in(method.__code__)[1]
    used = [*globals_of(method).values(), *closure_of(method).values()]
    if "Outcome" in attributes or any(value is Outcome for value in used):
        used += [getattr(Outcome, name, None) for name in attributes]
    return any(value is Outcome.WON or value is Outcome.SURVIVED for value in used)


class PythonCore:
    """Base of the cores that step a game in plain Python. They have no counts and no scripts."""

    def __init__(self, n_actions: int) -> None:
        self.legal = np.ones(n_actions, np.bool_)
        self.episode_stats = np.zeros(0)

    def follow(self, script: int, rng: Rng) -> int:
        raise InputError("This game has no scripts.")


def note_legal(so_far: dict[int, Flags | None], state: int, legal: Flags) -> None:
    """Record a state's mask in a spec's `legal_so_far`, or None if it differs from the last."""
    before = so_far.setdefault(state, legal)
    if before is not legal and before is not None:
        so_far[state] = legal if np.array_equal(before, legal) else None


class _PlainCore(PythonCore):
    def __init__(
        self, game: Any, win_sources: set[str], allowed: dict[int, Flags | None], script: str | None
    ) -> None:
        super().__init__(game.n_actions)
        self.game, self.name, self.n_states = game, type(game).__name__, int(game.n_states)
        self.win_sources, self.allowed = win_sources, allowed
        self.masked = hasattr(game, "legal_actions")

    def reset(self, rng: Rng) -> int:
        return self._enter_state(self.game.reset(rng), "reset", False)

    def step(self, action: int, rng: Rng) -> StepResult:
        answer = self.game.step(int(action), rng)
        try:
            state, reward, done = answer
            outcome = _PLAYING if done is False else Outcome(as_scalar(done))
        except (TypeError, ValueError):
            raise TypeError(
                f"{self.name}.step must return (state, reward, outcome), where the outcome is "
                f"True, False or an Outcome; it returned {answer!r}."
            ) from None
        ended = False
        if outcome is not _PLAYING:
            if outcome == Outcome.ENDED and isinstance(self.game, BaseGame) and self.game.outcome:
                outcome = self.game.outcome  # which knows who won
            if is_win(outcome):
                self.win_sources.add("step")
            ended = has_ended(outcome)
        return self._enter_state(state, "step", ended), check_reward(reward, self.name), outcome

    def _enter_state(self, given: object, method: str, ended: bool) -> int:
        """Check the state that a method returned, and read its legal actions."""
        state = given if type(given) is int else as_scalar(given)
        if not (isinstance(state, int) and 0 <= state < self.n_states):
            raise InputError(
                f"{self.name}.{method} returned the state {given!r}. With n_states = "
                f"{self.n_states}, a state is a whole number from 0 to {self.n_states - 1}."
            )
        if self.masked and not ended:
            actions = self.game.legal_actions()
            legal = mask_of(len(self.legal), *actions)
            if legal is None:
                raise InputError(
                    f"{self.name}.legal_actions returned {actions!r} in state {state}. Until the "
                    "game ends it must list at least one action, by its number from 0 to "
                    f"{len(self.legal) - 1}."
                )
            self.legal = legal
            note_legal(self.allowed, int(state), legal)
        return int(state)
