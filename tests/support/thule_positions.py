"""Arranged positions of King of Thule. The rules run on them as plain Python.

Hexes are named by axial coordinates: the castle is at (0, 0), player 0's village at (3, 0) and,
with two players, player 1's at (-3, 3). The row (-3, -1) to (4, -1) is a straight, open road.
"""

import functools

import numpy as np

from rlnotes.thule import KingOfThule
from rlnotes.thule.board import board
from rlnotes.thule.rules.basics import VOTE_NO, VOTE_YES, Order, RoundEvent
from rlnotes.thule.rules.orders import act
from rlnotes.thule.rules.rounds import start_game, submit, update_legal
from rlnotes.thule.rules.state import N_KINDS, N_ORDERS, NO_ACTION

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
    world = KingOfThule(**settings).new_core().world[0]
    start_game(world, seed)
    return world


def arranged(*, fog=False, lake=(2, 2), **settings):
    """A first round with no forests, in which player n lives in village n."""
    world = new_game(**settings)
    slot = world.hexes[at(lake)].slot
    world.now.layout = world.lakes.tolist().index(slot)
    world.hexes["lake"], world.hexes["forest"], world.known = (
        world.hexes["slot"] == slot,
        False,
        not fog,
    )
    for player in range(world.n_players):
        village = world.villages[player]
        village.owner, world.known[player, village.place] = player, True
        world.leaders["place"][player * N_KINDS : (player + 1) * N_KINDS] = village.place
    return world


def put(world, who, cell=None, **fields):
    if cell:
        world.leaders[who].place = at(cell)
    for name, value in fields.items():
        world.leaders[who][name] = value


def plant(world, *forests):
    world.hexes["forest"][[at(cell) for cell in forests]] = True


def invade(world, number, invader, rounds_left=3):
    village = world.villages[number]
    village.invader, village.rounds_left, village.minions = invader, rounds_left, 0


def where(world, who):
    return cells()[world.leaders[who].place]


def move(world, who, order=None):
    """Let one leader act while everyone else stands still. Return where it ends up."""
    if order is not None:
        world.leaders[who].order = order
    act(world, who)
    return where(world, who)


def command_for(who, order):
    return who % N_KINDS * N_ORDERS + order


def play(world, *commands, votes=None):
    """A round. With no `votes`, neighbouring seats disagree, on a law that changes nothing."""
    if votes is None:
        world.now.proposal, votes = 0, [player % 2 for player in range(world.n_players)]
    for player in np.flatnonzero(world.players["alive"]):
        assert world.now.turn == player
        submit(world, VOTE_YES if votes[player] else VOTE_NO)
        submit(world, commands[player] if player < len(commands) else NO_ACTION)


def possible(world, who):
    """The orders that a leader can be given."""
    update_legal(world, who // N_KINDS)
    return {Order(order) for order in range(N_ORDERS) if world.legal[command_for(who, order)]}


def happened(world, event):
    """Who, to whom and how much, each time that this happened in the latest round."""
    log = world.events[: world.now.n_events]
    return log[log["event"] == RoundEvent[event]][["who", "whom", "amount"]].tolist()


def copies(world, n=30):
    """The same position, with other random numbers each time."""
    for state in np.random.default_rng(0).integers(1, 2**30, (n, 2)):
        copy = world.base.copy()[0]
        copy.now.rng_1, copy.now.rng_2 = state
        yield copy


def assert_chance(outcomes, chance):
    """The share of true outcomes is within 3.5 standard errors of `chance`."""
    error = (chance * (1 - chance) / len(outcomes)) ** 0.5
    assert abs(np.mean(outcomes) - chance) <= 3.5 * error


def assert_even(outcomes, values):
    assert set(outcomes) == set(values)
    for value in values:
        assert_chance([outcome == value for outcome in outcomes], 1 / len(values))
