"""A reward as a weighted sum of named terms, and their amounts on each transition of a table."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rlnotes._util import global_random
from rlnotes._util.copies import Snapshot
from rlnotes._util.rows import Flags, Floats
from rlnotes._util.validation import InputError
from rlnotes.envs.base import ready_to_play
from rlnotes.envs.checks import check_won, named_amount
from rlnotes.envs.model import Model, Table, reachable
from rlnotes.envs.state_functions import reads_of
from rlnotes.learning.game import Core, Outcome, Spec, Step

StepFunction = Callable[[Step], object]
BASE = "base"  # the term that a game's own reward is
_WON = "The won function"
_RESETS, _STEPS = 2000, 200  # that show where a game starts, and what play changes in it


def own_reward(step: Step) -> float:
    return step.reward


class Amounts(NamedTuple):
    """What a user's functions give for each transition of a model."""

    by_source: dict[str, Floats]
    last_by_source: dict[str, Floats]  # the same, if the time limit falls after the transition
    wins: Flags | None
    start: Floats


def tabulate(
    spec: Spec, table: Table, functions: dict[str, StepFunction], won: StepFunction | None
) -> Amounts | str:
    """Ask each function of each transition, or say why its answers would not be those of play.

    functions: by the words that name each in a message. Copies are asked, so the user's own
        functions and game stay as they are.
    """
    named = functions | ({_WON: won} if won else {})
    start_game, copies = Snapshot((None if spec.table else spec.start, named)).copy()
    reads = {source: reads_of(function) for source, function in copies.items()}

    def memory() -> str:
        changed = [source for source in copies if reads_of(copies[source]) != reads[source]]
        return f"{changed[0]} reads something that changes in play" if changed else ""

    with global_random.seeded(0, testing=False):
        if not spec.table:
            table = dataclasses.replace(table, start=_sample_starts(spec, start_game(None)))
        try:
            found = _amounts(
                spec, table, {name: copies[name] for name in functions}, copies.get(_WON)
            )
        except InputError:
            if not (found := memory()):  # which steps out of their turn may have upset
                raise
    return memory() or found


def _amounts(
    spec: Spec, table: Table, functions: dict[str, StepFunction], won: StepFunction | None
) -> Amounts | str:
    model, wins = table.model, table.wins
    matters = reachable(model, table.start).tolist()
    are_wins_hidden = wins is None and won is None and bool(spec.win_sources)

    def ask(source: str, function: StepFunction, steps: Sequence[Step]) -> Floats:
        if function is own_reward:
            return model.reward
        amounts = np.zeros(len(steps))
        for number, step in enumerate(steps):
            try:
                amounts[number] = named_amount(source, function, step)
            except InputError:
                if matters[number]:  # and is not, say, a move from inside a wall
                    raise
        return amounts

    if won:
        steps = _steps(spec, model, wins)
        wins = ask(_WON, lambda step: check_won(won(step)), steps) != 0
    steps = _steps(spec, model, None if wins is None else wins & model.done)
    amounts = {source: ask(source, function, steps) for source, function in functions.items()}
    again = _steps(spec, model, model.done) if are_wins_hidden else steps
    for source, function in functions.items():
        if not np.array_equal(amounts[source], ask(source, function, again)):
            hidden = ", or asks who won, which the table P does not say" if are_wins_hidden else ""
            return f"{source} gives different answers for the same step{hidden}"
    last = amounts
    if wins is not None and (wins & ~model.done).any():
        steps = _steps(spec, model, wins)
        last = {source: ask(source, function, steps) for source, function in functions.items()}
    return Amounts(amounts, last, wins, table.start)


def _steps(spec: Spec, model: Model, wins: Flags | None) -> list[Step]:
    """Each transition, as a user's function is told of it in play."""
    seen = [spec.observation_of(state, mask) for state, mask in enumerate(model.allowed)]
    legal = [tuple(mask.nonzero()[0].tolist()) for mask in model.allowed]
    moves = [spec.actions.decode(a) if spec.actions else a for a in range(spec.n_actions)]
    states, actions = np.divmod(model.pair, spec.n_actions)
    won = np.zeros_like(model.done) if wins is None else wins
    columns = states, actions, model.reward, model.next_state, model.done, won
    return [
        Step(seen[state], moves[action], reward, seen[after], done, is_won, legal[after])
        for state, action, reward, after, done, is_won in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]


def _sample_starts(spec: Spec, core: Core) -> Floats:
    """The probability of each first state, for a game that has only `reset` to show it. The game
    is also played a little, so that a function which looks into it is found out."""
    rng = np.random.default_rng(0)
    game = ready_to_play(spec, core)
    starts = np.bincount([game.reset(rng) for _ in range(_RESETS)], minlength=spec.n_states)
    for _ in range(_STEPS):
        if game.step(rng.choice(game.legal.nonzero()[0]), rng)[2] != Outcome.PLAYING:
            break
    return starts / _RESETS
