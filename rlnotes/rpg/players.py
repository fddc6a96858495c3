"""Asks any policy for one move at a time. It draws the same numbers as it does in `evaluate`."""

from collections.abc import Callable

import numpy as np

from rlnotes._compile.native import native_game
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes.envs.wrappers import check_policy_action
from rlnotes.learning.game import Core, Spec
from rlnotes.learning.learners import NO_MOVE, epsilon_greedy, sample_action
from rlnotes.learning.policy import (
    Player,
    Policy,
    StochasticPolicy,
    check_script,
    is_function,
    no_move,
    table_for,
)


def move_chooser(spec: Spec, policy: object, core: Core) -> Callable[[int, Rng], int]:
    """The function from the core's state to the policy's action. The episode may have begun."""
    if isinstance(policy, Player):
        return _following(*policy.attach(spec, core))
    if isinstance(policy, str):
        if check_script(policy, spec) in spec.scripts:
            return _following(core, spec.scripts.index(policy))
        equal_values = np.zeros(spec.n_actions)
        return lambda state, rng: _choose(equal_values, core.legal, 1.0, True, rng)
    if is_function(policy):

        def ask(state: int, rng: Rng) -> int:
            observation = spec.observation(core, state)
            return check_policy_action(policy(observation), observation, core.legal, spec.actions)

        return ask
    q, random_ties = table_for(policy, spec)

    def look_up(state: int, rng: Rng) -> int:
        if isinstance(policy, StochasticPolicy):
            action = sample_action(q[state], core.legal, rng)
        else:
            action = _choose(q[state], core.legal, 0.0, random_ties, rng)
        if action == NO_MOVE or q[state, action] == -np.inf:
            raise no_move(state, spec, core.legal)
        return action

    return look_up


def tables_of(policy: object) -> tuple[Floats | None, Ints | None]:
    """The values that a policy chooses by and its counts of visits, as far as it has them."""
    if isinstance(policy, Policy):
        return policy.q, policy.visits
    if isinstance(policy, str | Player | StochasticPolicy) or is_function(policy):
        return None, None
    table = np.asarray(policy, np.float64)
    return table if table.ndim == 2 else None, None


def _following(core: Core, script: int) -> Callable[[int, Rng], int]:
    game = native_game(core)
    return lambda state, rng: int(game.follow(script, rng))


def _choose(values: Floats, legal: Flags, epsilon: float, random_ties: bool, rng: Rng) -> int:
    """`epsilon_greedy` is slow as Python over thousands of actions, so it gets only the best."""
    best = np.flatnonzero(legal & (values == values[legal].max()))
    return int(best[epsilon_greedy(values[best], None, epsilon, random_ties, rng)])
