"""What a user's state, reward or policy function sees of King of Thule."""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

import numpy as np

from rlnotes._compile.jit import helper
from rlnotes._compile.numbered import observer
from rlnotes._util.rows import Ints, rows
from rlnotes.learning.game import State
from rlnotes.thule.position import plain_rows
from rlnotes.thule.rules.basics import castle_strength, enemy_strength, strength
from rlnotes.thule.rules.core import ThuleCore
from rlnotes.thule.rules.observations import affordable, invasions
from rlnotes.thule.rules.state import N_KINDS, NO_ACTION, World
from rlnotes.thule.settings import ACTIONS

_COMMANDS = ACTIONS[: NO_ACTION + 1]
_PARTS = {p: rows(World).dtype[p].base for p in ("now", "rules", "villages", "players", "leaders")}


class _Fields(NamedTuple):
    round: int
    tax: int
    opponents: int
    coins: int
    minions: int
    villages: int
    villagers: int
    affordable: int
    invaded: bool
    invading: bool
    alive: tuple[bool, ...]
    levels: tuple[int, ...]
    strengths: tuple[int, ...]
    wounds: tuple[int, ...]
    castle_strength: int
    enemy_strength: int
    legal: object


class Observation(State):
    """What your clan knows at its turn: the state's number, with these attributes.

    round, tax, opponents: the round from 1, the rate of tax, and the rivals who are still in.
    coins, minions: yours. The minions are those who follow your living leaders.
    villages, villagers: how many villages you own, invaded or not, and their villagers.
    affordable: how many minions you could hire at one of them.
    invaded, invading: whether a village of yours is invaded, and whether you are invading one.
    alive, levels, strengths, wounds: tuples for your captain, hunter and warrior. A leader who is
        dead, or not in the game, has 0 in each.
    castle_strength, enemy_strength: the castle's, and that of the rivals' strongest leader.
    actions: the name of each action, such as "hunter: forage".
    legal: the actions allowed now.
    """

    _saved: tuple[int, dict[str, bytes]]  # the number of players, and the `_PARTS` as they were

    @property
    def actions(self) -> tuple[str, ...]:
        return _COMMANDS

    def __getattr__(self, name: str) -> Any:
        """The fields are worked out when one is first read, since that is slow in Python."""
        if name in _Fields._fields and "_saved" in vars(self):
            n_players, saved = self._saved
            tables = {p: plain_rows(np.frombuffer(saved[p], dtype)) for p, dtype in _PARTS.items()}
            world = SimpleNamespace(**tables, n_players=n_players)
            world.now, world.rules = world.now[0], world.rules[0]
            vars(self).update(_read_fields(cast(World, world), self.legal)._asdict())
        return object.__getattribute__(self, name)

    def __repr__(self) -> str:
        facts = ", ".join(f"{name}={getattr(self, name)}" for name in _Fields._fields)
        return f"<Observation {int(self)}: {facts}>"

    __str__ = int.__repr__


def observation(core: ThuleCore, state: int) -> Observation:
    seen = Observation(state)
    seen.legal = tuple(core.legal.nonzero()[0].tolist())
    seen._saved = core.world["n_players"].item(), {p: core.world[p].tobytes() for p in _PARTS}
    return seen


@functools.cache
def compiled_observation() -> Callable[[ThuleCore, int, Ints], object]:
    """`observation` for compiled code, where the fields are quick to work out at once."""
    return observer(Observation, lambda core, legal: (_read_fields(core.world[0], legal), ()), {})


@helper
def _read_fields(world: World, legal: object) -> _Fields:
    seat, first = world.now.seat, world.now.seat * N_KINDS
    opponents = villages = villagers = 0
    for number in range(world.n_players):  # there are as many villages as players
        opponents += int(number != seat and world.players[number].alive != 0)
        if world.villages[number].owner == seat:
            villages, villagers = villages + 1, villagers + world.villages[number].villagers
    a, b, c = world.leaders[first], world.leaders[first + 1], world.leaders[first + 2]
    invaded, invading = invasions(world, seat)
    return _Fields(
        round=world.now.round_number,
        tax=world.now.tax,
        opponents=opponents,
        coins=world.players[seat].coins,
        minions=a.minions * a.alive + b.minions * b.alive + c.minions * c.alive,
        villages=villages,
        villagers=villagers,
        affordable=affordable(world, seat),
        invaded=invaded,
        invading=invading,
        alive=(a.alive, b.alive, c.alive),
        levels=(a.level * a.alive, b.level * b.alive, c.level * c.alive),
        strengths=(strength(world, first), strength(world, first + 1), strength(world, first + 2)),
        wounds=(a.wounds * a.alive, b.wounds * b.alive, c.wounds * c.alive),
        castle_strength=castle_strength(world),
        enemy_strength=enemy_strength(world, seat),
        legal=legal,
    )
