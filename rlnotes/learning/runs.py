"""One training or one test, on one seed: which parts it takes, and whether they run compiled."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from rlnotes._compile import own_code
from rlnotes._compile.jit import is_compiled
from rlnotes._compile.subset.registry import Unsupported
from rlnotes._util.copies import Snapshot
from rlnotes._util.progress import Progress, Stopped, postponing
from rlnotes._util.rows import Floats, Ints
from rlnotes._util.validation import InputError
from rlnotes.learning import recorder
from rlnotes.learning.agent import Agent, BasicAgent, new_agent
from rlnotes.learning.compiled_hooks import CompiledHooks
from rlnotes.learning.game import Spec
from rlnotes.learning.hooks import OWN_POLICY, hooked, own_functions, wrap
from rlnotes.learning.learners import Learner
from rlnotes.learning.loop import (
    NO_SCRIPT,
    as_frame,
    new_history,
    play_episodes,
    testing_rng,
    training_rng,
)
from rlnotes.learning.own_learners import OwnLoop, OwnRule
from rlnotes.learning.policy import Policy, Strategist, check_script, table_for
from rlnotes.learning.schedules import per_episode

R = TypeVar("R")
AnyLearner = Learner | OwnRule | OwnLoop


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The result of one training.

    q: the learned values, a row for each state and a column for each action.
    visits: how often each value was updated, or in an `OwnLoop` how often its action was taken.
    policy: plays the best action of `q`.
    history: a row for each episode, with `reward`, `length` and, if the game says what a win is,
        `won`.
    measured: whatever an `OwnLoop`'s function returned after its table.
    """

    seed: int
    q: Floats
    visits: Ints
    policy: Policy
    history: pd.DataFrame
    measured: Any = None

    def __repr__(self) -> str:
        return f"<Run: seed {self.seed}, {len(self.history):,} episodes, table {self.q.shape}>"


def train_once(
    spec: Spec,
    learner: AnyLearner,
    episodes: int,
    seed: int,
    details: bool,
    bar: Progress,
    fast: bool = True,
) -> Run:
    """`fast` is what `runs_compiled` says."""
    work = functools.partial(_train, spec, learner, episodes, seed, details, bar)
    return _run(work, _functions(spec, learner), bar, seed, fast, testing=False)


def evaluate_once(
    spec: Spec,
    policy: Any,
    episodes: int,
    seed: int,
    epsilon: float,
    details: bool,
    bar: Progress,
    fast: bool = True,
    core: Any = None,
) -> dict[str, Any]:
    work = functools.partial(_test, spec, policy, episodes, seed, epsilon, details, bar, core)
    return _run(work, _functions(spec, policy), bar, seed, fast, testing=True)


def _run(
    work: Callable[[bool], R],
    functions: list[Any],
    bar: Progress,
    seed: int,
    fast: bool,
    testing: bool,
) -> R:
    """`work(fast)`. If a user's compiled code raises anything, Python has the last word."""
    if fast and not functions:
        return work(True)
    reason = ""
    if fast:
        try:
            return work(True)
        except Stopped:
            raise
        except Exception as error:
            reason = own_code.reason_for(error)
    with postponing():
        if reason:
            own_code.explain(functions, reason)
        return own_code.run_as_python(lambda: work(False), bar.check, seed, testing)


def _play(core: Any, play: Callable[[], R], bar: Progress, seed: int, testing: bool) -> R:
    if isinstance(core, CompiledHooks):
        return own_code.run_compiled(play, bar.check, seed, testing)
    return play()


def _train(
    spec: Spec,
    learner: AnyLearner,
    episodes: int,
    seed: int,
    details: bool,
    bar: Progress,
    fast: bool,
) -> Run:
    rng, played = training_rng(seed), spec
    if isinstance(learner, OwnLoop):
        recorded = recorder.record(learner, spec, episodes, seed, details, bar, fast)
        q, measured = recorder.read_answer(recorded, spec)
        policy = Policy(q, recorded.visits, spec, True)
        return Run(seed, q, recorded.visits, policy, recorded.history, measured)
    if isinstance(learner, OwnRule):  # the agent only chooses, and the game calls the rule
        q = np.full((spec.n_states, spec.n_actions), learner.initial)
        epsilon = per_episode("epsilon", learner.epsilon, episodes)
        agent = Agent(
            q, epsilon, learner.ties == "random", spec.masked, visits=np.zeros(q.shape, np.int64)
        )
        played = hooked(spec, update=learner.update, q=q, visits=agent.visits)
    else:
        agent = new_agent(learner, spec, episodes)
    core: Any = spec.start(None)
    if not (isinstance(agent, BasicAgent) and fast):  # whose loop has the game compiled into it
        core = wrap(played, core, fast, spec.max_steps)
    play = functools.partial(play_episodes, spec, core, agent, rng, details=details, bar=bar)
    history = _play(core, play, bar, seed, testing=False)
    policy = Policy(agent.q, agent.visits, spec, agent.random_ties)
    return Run(seed, agent.q, agent.visits, policy, as_frame(history))


def _test(
    spec: Spec,
    policy: Any,
    episodes: int,
    seed: int,
    epsilon: float,
    details: bool,
    bar: Progress,
    core: Any,
    fast: bool,
) -> dict[str, Any]:
    name = check_script(policy, spec) if isinstance(policy, str) else None
    script, table, random_ties = NO_SCRIPT, np.zeros((1, 1)), True
    if name == "random":
        table, epsilon = np.zeros((spec.n_states, spec.n_actions)), 1.0
    elif (name or isinstance(policy, Strategist)) and epsilon:
        who = f"The script {name!r}" if name else "This player"
        raise InputError(f"{who} does not explore. Leave epsilon at 0.")
    elif isinstance(policy, Strategist):
        core, script = policy._seated(spec, core)
    elif name:
        script = spec.scripts.index(name)
    elif _is_function(policy):
        script, spec = OWN_POLICY, hooked(spec, policy=policy, epsilon=epsilon)
    else:
        table, random_ties = table_for(policy, spec)
    agent = Agent(table, np.full(episodes, epsilon), random_ties, spec.masked)
    core = wrap(spec, spec.start(name) if core is None else core, fast, spec.max_steps)
    given: Any = {"script": script, "details": details, "bar": bar}
    play = functools.partial(play_episodes, spec, core, agent, testing_rng(seed), **given)
    return _play(core, play, bar, seed, testing=True)


def _is_function(policy: Any) -> bool:
    return callable(policy) and not isinstance(policy, Policy)


def _functions(spec: Spec, player: Any) -> list[Any]:
    """The user's own functions that a learner or a policy would call on this game."""
    if isinstance(player, OwnLoop | OwnRule):
        player = player.function if isinstance(player, OwnLoop) else player.update
    return [player] * _is_function(player) + own_functions(spec)


def apart(learner: AnyLearner) -> AnyLearner:
    """The learner, with no setting that it could change shared with the original."""
    if not isinstance(learner, OwnLoop):
        return learner
    return learner.replace(**Snapshot(learner.settings).copy())


def runs_compiled(spec: Spec, player: Any) -> bool:
    """Whether a learner or a policy plays this game as machine code. If a user's own functions
    keep it from that, the user is told why."""
    functions, fast = _functions(spec, player), spec.compiled and is_compiled()
    if functions and not fast and is_compiled():
        own_code.explain(functions, "the game itself is written in plain Python")
    if not (functions and fast):
        return fast
    if isinstance(player, OwnRule):
        spec = hooked(spec, update=player.update)
    elif _is_function(player):
        spec = hooked(spec, policy=player)
    try:
        if isinstance(player, OwnLoop):
            recorder.compile_loop(player, spec, new_history(spec, 1, False))
        else:
            wrap(spec, spec.start(None), True)
    except Unsupported as error:
        own_code.explain(functions, str(error))
        return False
    return True
