"""Lets a `Match` watch a round as it is played. Compiled code leaves all of this out."""

from collections.abc import Callable
from enum import IntEnum
from types import SimpleNamespace

from numba.extending import overload

from rlnotes._compile.jit import INLINED
from rlnotes.thule.rules.rows import World


class Detail(IntEnum):
    """What a witness is told besides the log's events, and with which facts."""

    STEPS = 0  # who, from where, to where
    STORMS = 1  # who, the village's holder
    FIGHTS = 2  # attacker, defender, defence, then both sides' points after the volley
    SURVIVES = 3  # who, minions lost, wounds taken
    BATTLE_ENDS = 4  # both sides' points


def witness(g: World, what: IntEnum, *facts: int) -> None:
    if isinstance(g, SimpleNamespace):  # a copy from position.py
        g.witness(what, *map(int, facts))


@overload(witness, strict=False, jit_options=INLINED)  # type: ignore[untyped-decorator]
def _unwatched(g: object, what: object, *facts: object) -> Callable[..., None]:
    return lambda g, what, *facts: None
