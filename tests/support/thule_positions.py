"""Arranged positions of King of Thule. The rules run on them as plain Python.

Hexes are named by axial coordinates: the castle is at (0, 0), player 0's village at (3, 0) and,
with two players, player 1's at (-3, 3). The row (-3, -1) to (4, -1) is a straight, open road.
"""

import functools

import numpy as np

from rlnotes.thule import KingOfThule
from rlnotes.thule.board import board
from rlnotes.thule.rules.basics import VOTE_NO, VOTE_YES, Event, Order
from rlnotes.thule.rules.orders import act
from rlnotes.thule.rules.rounds import mark_commands, set_up, submit
from rlnotes.thule.rules.rows import KINDS, NO_ACTION, ORDERS
from rlnotes.thule.setup import new_realm

CAPTAIN, HUNTER, WARRIOR, FOE, FOE_HUNTER, FOE_WARRIOR, THIRD = range(7)
HOME, FOE_HOME = (3, 0), (-3, 3)
GIANT = 100_000  # a level at which a leader all but surely wins, unhurt


@functools.cache
def cells():
    """Each hex's coordinates."""
    x, y = board().xy.T
    r = y / (3**0.5 / 2)
    return [(round(q), round(r)) for q, r in zip(x - r / 2, r, strict=True)]


def at(cell):
    return cells().index(cell)


def apart(one, other):
    q, r = one[0] - other[0], one[1] - other[1]
    return max(abs(q), abs(r), abs(q + r))


def around(centre, reach):
    return {cell for cell in cells() if apart(cell, centre) <= reach}


def marked(flags):
    return {cells()[place] for place in np.flatnonzero(flags)}


def new_game(seed=0, **settings):
    g = new_realm(KingOfThule(**settings)).world[0]
    set_up(g, seed)
    return g


def arranged(*, fog=False, lake=(2, 2), **settings):
    """A first round with no forests, in which player n lives in village n."""
    g = new_game(**settings)
    slot = g.hexes[at(lake)].slot
    g.now.layout = g.lakes.tolist().index(slot)
    g.hexes["lake"], g.hexes["forest"], g.known = g.hexes["slot"] == slot, False, not fog
    for player in range(g.seats):
        village = g.villages[player]
        village.owner, g.known[player, village.place] = player, True
        g.leaders["place"][player * KINDS : (player + 1) * KINDS] = village.place
    return g


def put(g, who, cell=None, **fields):
    if cell:
        g.leaders[who].place = at(cell)
    for name, value in fields.items():
        g.leaders[who][name] = value


def plant(g, *forests):
    g.hexes["forest"][[at(cell) for cell in forests]] = True


def invade(g, number, invader, rounds_left=3):
    village = g.villages[number]
    village.invader, village.rounds_left, village.minions = invader, rounds_left, 0


def where(g, who):
    return cells()[g.leaders[who].place]


def move(g, who, order=None):
    """Let one leader act while everyone else stands still. Return where it ends up."""
    if order is not None:
        g.leaders[who].order = order
    act(g, who)
    return where(g, who)


def tell(who, order):
    return who % KINDS * ORDERS + order


def play(g, *commands, votes=None):
    """A round. With no `votes`, neighbouring seats disagree, on a law that changes nothing."""
    if votes is None:
        g.now.proposal, votes = 0, [player % 2 for player in range(g.seats)]
    for player in np.flatnonzero(g.players["alive"]):
        assert g.now.turn == player
        submit(g, VOTE_YES if votes[player] else VOTE_NO)
        submit(g, commands[player] if player < len(commands) else NO_ACTION)


def possible(g, who):
    """The orders that a leader can be given."""
    mark_commands(g, who // KINDS)
    return {Order(order) for order in range(ORDERS) if g.legal[tell(who, order)]}


def happened(g, event):
    """Who, to whom and how much, each time that this happened in the latest round."""
    log = g.events[: g.now.logged]
    return log[log["event"] == Event[event]][["who", "whom", "amount"]].tolist()


def copies(g, n=30):
    """The same position, with other dice each time."""
    for dice in np.random.default_rng(0).integers(1, 2**30, (n, 2)):
        copy = g.base.copy()[0]
        copy.now.die_1, copy.now.die_2 = dice
        yield copy


def assert_chance(outcomes, chance):
    """The share of true outcomes is within 3.5 standard errors of `chance`."""
    error = (chance * (1 - chance) / len(outcomes)) ** 0.5
    assert abs(np.mean(outcomes) - chance) <= 3.5 * error


def assert_even(outcomes, values):
    assert set(outcomes) == set(values)
    for value in values:
        assert_chance([outcome == value for outcome in outcomes], 1 / len(values))
