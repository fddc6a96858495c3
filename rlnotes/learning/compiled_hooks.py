"""The hooks of hooks.py as machine code, around a game that is not compiled again.

Compiled code only notices that an answer is wrong. The same run in plain Python then says why.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from rlnotes._compile import own_code
from rlnotes._compile.jit import helper
from rlnotes._compile.kernels import address_of
from rlnotes._compile.pointers import Pinned
from rlnotes._compile.rng import Rng
from rlnotes._compile.subset.kinds import as_tuple
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes.learning.choices import random_action
from rlnotes.learning.game import MAX_REWARD, Outcome, Spec, Step, has_ended, is_win, judged
from rlnotes.learning.links import ANSWER, FOLLOW, REQUEST, STEP, Answer, Link


class _Layer(NamedTuple):
    """What the compiled hooks work on."""

    inner: Link
    core: Any  # the game itself, if there is more to see of it than its state
    now: Ints  # the inner game's state, and the steps taken
    scratch: Ints  # two rows, for the legal actions before a step and after it
    n_states: int
    limit: int
    epsilon: float
    adds: bool
    weight: float
    q: Floats
    visits: Ints


class CompiledHooks:
    def __init__(self, spec: Spec, inner: Any, limit: int) -> None:
        hooks = spec.hooks
        sight = None if hooks.update else hooks.base.sight
        self.inner, self.core = inner, inner.core
        self.layer = Pinned(
            _Layer(
                inner=inner.link,
                core=inner.core if sight else 0,
                now=np.zeros(2, np.int64),
                scratch=np.zeros((2, len(inner.link.legal)), np.int64),
                n_states=spec.n_states,
                limit=limit,
                epsilon=hooks.epsilon,
                adds=hooks.weight is not None,
                weight=hooks.weight or 0.0,
                q=np.zeros((0, 0)) if hooks.q is None else hooks.q,
                visits=np.zeros((0, 0), np.int64) if hooks.visits is None else hooks.visits,
            )
        )
        own = [function and own_code.translated(function) for function in hooks.functions()]
        server = _server(sight() if sight else _number, *own)
        self.made = own_code.made(server, (self.layer.type, *REQUEST), ANSWER)
        self.link = inner.link._replace(code=address_of(self.made), data=self.layer.address)


@helper
def _number(core: Any, state: int, legal: Ints) -> int:
    return state


@helper
def list_legal(legal: Flags, room: Ints) -> int:
    """Write the legal actions at the start of `room`, and return how many there are."""
    count = 0
    for action in range(len(legal)):
        room[count] = action
        count += int(legal[action])
    return count


@functools.lru_cache(maxsize=64)
def _server(see: Any, state_of: Any, reward_of: Any, won_by: Any, update: Any, policy: Any) -> Any:
    """`Hooked` for the compiler, which drops the branches of the hooks that are absent.

    `| 0` makes it refuse an answer that is not a whole number.
    """
    has_state, has_reward, has_won = bool(state_of), bool(reward_of), bool(won_by)
    has_update, has_policy = bool(update), bool(policy)
    has_step = has_reward or has_won or has_update

    def serve(layer: _Layer, method: int, argument: int, rng: Rng) -> Answer:
        game, now, q = layer.inner, layer.now, layer.q
        was, room = layer.scratch[0], layer.scratch[1]
        if has_policy:
            if method == FOLLOW:
                if layer.epsilon > 0 and rng.random() < layer.epsilon:
                    return random_action(game.legal, rng), 0.0, Outcome.PLAYING
                seen = see(layer.core, now[0], as_tuple(was[: list_legal(game.legal, was)]))
                action = int(policy(seen) | 0)
                if not (0 <= action < len(game.legal) and game.legal[action]):
                    raise ValueError
                return action, 0.0, Outcome.PLAYING
        if has_step:
            before = see(layer.core, now[0], as_tuple(was[: list_legal(game.legal, was)]))

        state, reward, outcome = game.serve(method, argument, rng)
        if method == FOLLOW:
            return state, reward, outcome
        now[0], now[1] = state, now[1] + 1 if method == STEP else 0
        if method == STEP and outcome == Outcome.PLAYING and now[1] == layer.limit:
            outcome = Outcome.CUT
        legal = as_tuple(room[: list_legal(game.legal, room)])
        after = see(layer.core, state, legal)
        if has_state:
            state = int(state_of(after) | 0)
            if not 0 <= state < layer.n_states:
                raise ValueError

        if has_step:
            if method == STEP:
                ended, won = has_ended(outcome), is_win(outcome)
                step = Step(before, argument, reward, after, ended, won, legal)
                if has_won:
                    if outcome != Outcome.PLAYING:
                        won = won_by(step) | 0 != 0
                        outcome = judged(outcome, won)
                if has_reward:
                    step = Step(before, argument, reward, after, ended, won, legal)
                    own = reward_of(step) * 1.0
                    if not abs(own) <= MAX_REWARD:
                        raise ValueError
                    reward = reward + layer.weight * own if layer.adds else own
                if has_update:
                    layer.visits[before, argument] += 1
                    answer = update(q, step)
                    if answer is not None and answer is not q:
                        raise TypeError
        if has_update:
            if outcome == Outcome.PLAYING and np.isnan(q[state].sum()):
                raise ValueError
        return state, reward, outcome

    return own_code.joining(serve)
