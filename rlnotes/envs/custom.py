"""Any game, with the user's own state, reward or idea of a win."""

import contextlib
import dataclasses
import weakref
from collections.abc import Callable
from typing import Any

from rlnotes._util.validation import InputError, check
from rlnotes.envs import spec_of
from rlnotes.envs.base import BaseGame
from rlnotes.envs.state_functions import StateFunction
from rlnotes.envs.wrappers import CustomWrapper
from rlnotes.learning.game import Size, Spec, Step

_memories: weakref.WeakKeyDictionary[object, set[str]] = weakref.WeakKeyDictionary()


def customise(
    game: object,
    *,
    state: Callable[[Any], int] | None = None,
    n_states: int | None = None,
    reward: Callable[[Step], float] | None = None,
    won: Callable[[Step], bool] | None = None,
    action_mask: bool = False,
) -> "Customised":
    """The same game, seen, paid or judged your way. Your functions are compiled if they can be.

    state: maps what can be seen (a battle's `Situation`, or another game's observation) to a
        number from 0 to `n_states - 1`.
    reward: maps a `Step`, whose states are what can be seen, to the reward to pay instead.
        It does not change who wins.
    won: says of an episode's last `Step` whether that episode is a win. It gives a win rate to a
        game that has none.
    """
    for name, function in (("state", state), ("reward", reward), ("won", won)):
        if function is not None and not callable(function):
            raise TypeError(f"{name} must be a function, not {function!r}.")
    if (state is None) != (n_states is None):
        raise InputError("state and n_states go together: the function, and how many it can give.")
    base = spec_of(game, action_mask=action_mask, numbered=state is None)
    n_states = check("n_states", n_states, Size | None) or base.n_states
    name = (
        f"{base.name} as {getattr(state, '__name__', 'a function')} sees it" if state else base.name
    )
    sizes = n_states, base.n_actions, base.max_steps
    custom = Customised(game, state, reward, won, action_mask, *sizes, name, _memory_of(state))
    custom._spec()  # refuses a table that would be too large
    return custom


def _memory_of(state: object) -> set[str]:
    """What play has been seen to change, of all that a state function reads, in any game."""
    with contextlib.suppress(TypeError):  # not every callable can be remembered
        return _memories.setdefault(state, set())
    return set()


@dataclasses.dataclass(frozen=True)
class Customised(BaseGame):
    """What `customise` returns."""

    game: object
    state: Callable[[Any], int] | None
    reward: Callable[[Step], float] | None
    won: Callable[[Step], bool] | None
    action_mask: bool
    n_states: int
    n_actions: int
    max_steps: int
    _name: str
    _memory: set[str] = dataclasses.field(compare=False, repr=False)

    def _with_mask(self) -> "Customised":
        return dataclasses.replace(self, action_mask=True)

    def _spec(self) -> Spec:
        base = spec_of(self.game, action_mask=self.action_mask, numbered=self.state is None)
        state_function = StateFunction(self.state, self._memory) if self.state else None
        wrapper = CustomWrapper(
            base=base,
            state=self.state,
            n_states=self.n_states,
            examples=state_function.examples if state_function else None,
            reward=self.reward,
            won=self.won,
        )
        spec = wrapper.spec() if wrapper.functions() else base
        if self.won:
            spec = dataclasses.replace(spec, win_sources={"won"})
        if self.reward:  # the game's own terms no longer add up to the reward, so they are hidden
            columns = (("", float) if c[0].startswith("reward_") else c for c in base.columns)
            spec = dataclasses.replace(spec, columns=tuple(columns))
        if state_function:  # its number replaces all that the game says of its own states
            spec = dataclasses.replace(
                spec,
                name=self._name,
                n_states=self.n_states,
                state_functions=(*base.state_functions, state_function),
                states=None,
                legal_by_state=None,
                legal_so_far={},
                observe=None,
                compiled_observe=None,
            )
        return spec
