"""A position as DataFrames, for figures and for text."""

from dataclasses import dataclass

import pandas as pd

from rlnotes.thule import narration
from rlnotes.thule.board import board
from rlnotes.thule.rules.basics import NONE, castle_strength, strength, village_strength
from rlnotes.thule.rules.state import N_KINDS, World
from rlnotes.thule.settings import LEADERS, ORDER_NAMES


@dataclass(frozen=True)
class MapScene:
    """All that a figure of a position shows."""

    hexes: pd.DataFrame
    villages: pd.DataFrame
    leaders: pd.DataFrame
    castle: int  # its strength
    status: str


def scene_of(position: World) -> MapScene:
    """`position` is a snapshot."""
    hexes = pd.DataFrame(board().xy, columns=["x", "y"]).assign(
        lake=[bool(cell.lake) for cell in position.hexes],
        forest=[bool(cell.forest) for cell in position.hexes],
        known=position.known[0] > 0,
        owner=[
            NONE if cell.land == NONE else position.villages[cell.land].owner
            for cell in position.hexes
        ],
    )
    villages = pd.DataFrame(
        vars(village) | {"strength": village_strength(village)}
        for village in position.villages[: position.n_players]
    )
    leaders = living_leaders(position, position.n_players)
    return MapScene(hexes, villages, leaders, castle_strength(position), narration.status(position))


def living_leaders(position: World, players: int) -> pd.DataFrame:
    """A row for each living leader of the first `players` players, from a snapshot."""
    leaders = pd.DataFrame(
        vars(leader)
        | {
            "player": who // N_KINDS,
            "leader": LEADERS[who % N_KINDS],
            "strength": strength(position, who),
            "order": "shaken" if leader.shaken else ORDER_NAMES[leader.order],
        }
        for who, leader in enumerate(position.leaders[: players * N_KINDS])
    )
    return leaders[leaders.alive]
