"""How an AI, a policy or a script chooses in a `Match`: its action, what it saw, and why."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from rlnotes._compile.rng import Rng
from rlnotes.learning.policy import Policy
from rlnotes.template import AI
from rlnotes.thule import narration
from rlnotes.thule.game import KingOfThule
from rlnotes.thule.rules.basics import castle_strength, enemy_strength, strength, strongest
from rlnotes.thule.rules.core import ThuleCore
from rlnotes.thule.rules.observations import (
    SUMMARY_SIZES,
    affordable,
    invasions,
    summary_state,
    write_substates,
)
from rlnotes.thule.rules.scripts import Script, command, vote
from rlnotes.thule.rules.state import N_KINDS, NO_ACTION, World
from rlnotes.thule.settings import LEADERS, ORDER_NAMES, SUMMARY_NAMES

_NO_YES = ("no", "yes")
_SUMMARY_WORDS = (
    LEADERS,
    ORDER_NAMES,
    ("below 0", "0 or 1", "2 or 3", "4 to 6", "7 to 9", "10 to 13", "14 or more"),
    ("below 0", "0 to 2", "3 or more"),
    ("0 or 1", "2 to 4", "5 or more"),
    *[_NO_YES] * 4,
)


@dataclass(frozen=True)
class PlayerDecision:
    """One vote or command."""

    player: int
    action: int
    kind: Literal["person", "script", "random", "table", "template", "record"] = "person"
    reason: str = ""  # as the log gives it
    saw: dict[str, str] = field(default_factory=dict)
    values: dict[int, float] = field(default_factory=dict)  # of every possible action
    tried: frozenset[int] = frozenset()  # those of them that it has ever taken in this state
    scale: tuple[float, float] = (-1.0, 1.0)  # what a loss and a win are worth to it


def decide(
    player: AI | Policy | str, core: ThuleCore, game: KingOfThule, rng: Rng
) -> PlayerDecision:
    """What `player` does as the current player of `core`."""
    if isinstance(player, AI):
        return _template_decision(player, core, game, rng)
    world = core.world[0]
    turn = world.now.turn
    script = Script.TABLE if isinstance(player, Policy) else Script[player.upper()]
    if not world.now.voted:
        return PlayerDecision(turn, vote(world, script, rng), "script")
    tables = player.q[None] if isinstance(player, Policy) else core.tables
    action = command(world, tables, script, rng)
    if action == NO_ACTION:
        return PlayerDecision(turn, action, "script", "no leader can take a command")
    if isinstance(player, Policy):
        return _table_decision(player, world, action)
    if script == Script.RANDOM:
        return PlayerDecision(turn, action, "random", "it plays at random")
    saw = _script_sees(world) if script in (Script.BALANCED, Script.LATE_BUYER) else {}
    return PlayerDecision(turn, action, "script", narration.script_reason(world), saw)


def _template_decision(ai: AI, core: ThuleCore, game: KingOfThule, rng: Rng) -> PlayerDecision:
    world = core.world[0]
    core.read_substates(world.now.turn)
    unfinished = core.update_mask()
    action = ai.act(core.substates, core.action_mask, unfinished, rng)
    tried = ai.tried_values(core.substates, core.action_mask)
    legal = np.flatnonzero(core.action_mask).tolist()
    return PlayerDecision(
        player=world.now.turn,
        action=action,
        kind="template",
        reason=narration.value_reason(tried, action),
        saw=template_sees(world, game),
        values={option: tried.get(option, 0.0) for option in legal},
        tried=frozenset(tried),
        scale=(ai.options.loss, ai.options.win),
    )


def _table_decision(policy: Policy, world: World, action: int) -> PlayerDecision:
    state = summary_state(world, world.now.turn)
    legal = np.flatnonzero(world.legal).tolist()
    values = {option: float(policy.q[state, option]) for option in legal}
    tried = {option: values[option] for option in legal if policy.visits[state, option] > 0}
    reason, saw = narration.value_reason(tried, action), _table_sees(world)
    return PlayerDecision(world.now.turn, action, "table", reason, saw, values, frozenset(tried))


def _table_sees(world: World) -> dict[str, str]:
    """The nine facts of the summary, in words."""
    facts = np.unravel_index(summary_state(world, world.now.turn), SUMMARY_SIZES)
    return {
        name: words[fact]
        for name, words, fact in zip(SUMMARY_NAMES, _SUMMARY_WORDS, facts, strict=True)
    }


def template_sees(world: World, game: KingOfThule) -> dict[str, str]:
    """The current player's sub-states, by name."""
    if game.sees == "summary":
        return _table_sees(world)
    write_substates(world, world.now.turn)
    return dict(zip(game.substates, map(str, world.substates.tolist()), strict=False))


def _script_sees(world: World) -> dict[str, str]:
    """The main facts on which the balanced script and the late buyer decide."""
    player = world.now.turn
    best = strongest(world, player)
    return {
        "strongest leader": LEADERS[best % N_KINDS],
        "its strength": str(strength(world, best)),
        "castle's strength": str(castle_strength(world)),
        "strongest enemy": str(enemy_strength(world, player)),
        "minions affordable": str(affordable(world, player)),
        "invaded": _NO_YES[invasions(world, player)[0]],
    }
