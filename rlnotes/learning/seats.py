"""Any player, asked for one action at a time. It draws the same dice as it does in `evaluate`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes.learning.choices import epsilon_greedy
from rlnotes.learning.game import Spec
from rlnotes.learning.hooks import OWN_POLICY, Hooked, hooked
from rlnotes.learning.links import playing
from rlnotes.learning.policy import Policy, Strategist, check_script, learned_by, no_move, table_for


class Seat(NamedTuple):
    step: Callable[[int, Rng], Any]
    choose: Callable[[int, Rng], int]  # from the state
    q: Floats | None = None  # the values that it chooses by, if it has any
    visits: Ints | None = None


def seat(spec: Spec, policy: Any, core: Any) -> Seat:
    """Put a player at a core, which may be in the middle of an episode."""
    if isinstance(policy, Strategist):
        seated, script = policy._seated(spec, core)
        return _following(playing(seated), script)
    game = playing(core)
    if isinstance(policy, str) and check_script(policy, spec) in spec.scripts:
        return _following(game, spec.scripts.index(policy))
    if callable(policy) and not isinstance(policy, Policy):
        asked = Hooked(hooked(spec, policy=policy), game, 0)

        def ask(state: int, rng: Rng) -> int:
            asked.seen = spec.observation(core, state)
            return asked.follow(OWN_POLICY, rng)

        return Seat(game.step, ask)
    if isinstance(policy, str):
        blank = np.zeros(spec.n_actions)
        return Seat(game.step, lambda _, rng: _pick(blank, core.legal, 1.0, True, rng))
    q, random_ties = table_for(policy, spec)
    is_learned = isinstance(policy, Policy)

    def pick(state: int, rng: Rng) -> int:
        action = _pick(q[state], core.legal, 0.0, random_ties, rng)
        if q[state, action] == -np.inf:
            raise no_move(state, spec, core.legal)
        return action

    return Seat(
        game.step,
        pick,
        q if is_learned or np.ndim(policy) == 2 else None,
        learned_by(policy).visits if is_learned else None,
    )


def _pick(values: Floats, legal: Flags, epsilon: float, random_ties: bool, rng: Rng) -> int:
    """Plain Python is slow over thousands of actions, so it is shown only the best of them."""
    best = np.flatnonzero(legal & (values == values[legal].max()))
    return int(best[epsilon_greedy(values[best], None, epsilon, random_ties, rng)])


def _following(game: Any, script: int) -> Seat:
    return Seat(game.step, lambda _, rng: int(game.follow(script, rng)))
