"""Lays a game's settings out as the rows that the rules work on."""

import numpy as np

from rlnotes._util.rows import rows
from rlnotes.learning.policy import learned_by
from rlnotes.thule.board import CORNERS, board
from rlnotes.thule.rules.basics import NONE, SURRENDER
from rlnotes.thule.rules.realm import Realm, realm_of
from rlnotes.thule.rules.rows import NO_ACTION, World
from rlnotes.thule.rules.scripts import Script
from rlnotes.thule.rules.senses import COARSE_STATES
from rlnotes.thule.settings import ThuleSettings, numbers_of

_NO_LIMIT = 2**40


def new_realm(game: ThuleSettings, script: str | None = None) -> Realm:
    geometry, world = board(), rows(World)
    g = world[0]
    g.seats, g.layouts = game.players, len(geometry.lakes)
    g.sides, g.apart, g.by_distance = geometry.sides, geometry.apart, geometry.by_distance
    g.lakes[: g.layouts], g.paths[: g.layouts] = geometry.lakes, geometry.paths
    for name, value in numbers_of(game).items():
        g.rules[name] = value
    g.now.seat, g.now.own_script = NONE, Script[(script or "table").upper()]
    for name in ("leaders", "detail", "absent_distance", "reflexes", "return_at_home"):
        g.now[name] = getattr(game, name)
    g.now.summary, g.now.anywhere = game.sees == "summary", game.start == "anywhere"
    g.now.votes_by_lot = game.votes == "by_lot"
    g.now.attack_margin = _NO_LIMIT if game.attack_margin is None else game.attack_margin
    g.hexes["slot"], g.hexes["village"], g.hexes["land"] = geometry.slots, NONE, NONE
    for number, place in enumerate(geometry.corners[CORNERS[game.players]]):
        g.villages[number].place, g.hexes[place].village = place, number
        g.hexes["land"][geometry.apart[place] <= 1] = number

    tables = [learned_by(rival).q for rival in game._rivals if not isinstance(rival, str)]
    rivals = [Script[rival.upper()].value for rival in game._rivals if isinstance(rival, str)]
    rivals += range(Script.TABLE, Script.TABLE + len(tables))
    return realm_of(
        world=world,
        rivals=np.array(rivals, np.int64),
        tables=np.array(tables, np.float64).reshape(-1, COARSE_STATES, NO_ACTION + 1),
        senses=len(game.substates),
        options=np.zeros(SURRENDER, np.bool_),
        episode_stats=np.zeros(3),
    )
