"""The game in progress, as the engine plays it (one seat) and as the template does (all seats)."""

from typing import Any, NamedTuple

import numpy as np

from rlnotes._compile.jit import compiled
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Floats, Ints, Rows
from rlnotes.learning.game import Outcome
from rlnotes.learning.links import FOLLOW, Answer, serve
from rlnotes.template.seats import serve_seats
from rlnotes.thule.rules.basics import NONE, VOTE_NO, VOTE_YES, Ending, draw_seed, seed_dice
from rlnotes.thule.rules.rounds import fate, mark_commands, set_up, submit
from rlnotes.thule.rules.rows import KINDS, NO_ACTION, ORDERS, World
from rlnotes.thule.rules.scripts import command, vote
from rlnotes.thule.rules.senses import coarse_state, describe


@compiled
class Realm(NamedTuple):
    world: Rows[World]  # a single row
    rivals: Ints  # the scripts from which each opponent's is drawn
    tables: Floats
    senses: Ints  # a view of the world's
    legal: Flags  # a view of the world's: the commands
    options: Flags  # the commands, then the two votes
    episode_stats: Floats

    # For the template

    def begin(self, rng: Rng) -> int:
        """Start a game and return its seed."""
        g = self.world[0]
        set_up(g, draw_seed(rng))
        for player in range(g.seats):
            g.players[player].script = self.rivals[int(rng.random() * len(self.rivals))]
        return int(g.now.seed)

    def mover(self) -> int:
        g = self.world[0]
        return int(g.now.turn) if g.now.ending == Ending.OPEN else NONE

    def sense(self, player: int) -> None:
        g = self.world[0]
        describe(g, player)

    def offer(self) -> int:
        """Fill `options`. Return the mover's last command if it still stands, or else NONE."""
        g = self.world[0]
        now = g.now
        if now.voted:
            mark_commands(g, now.turn)
        for action in range(NO_ACTION + 1):
            self.options[action] = now.voted and self.legal[action]
        self.options[VOTE_YES] = self.options[VOTE_NO] = not now.voted
        last = g.players[now.turn].command
        if last == NO_ACTION or not self.options[last]:
            return NONE
        stands = g.leaders[now.turn * KINDS + last // ORDERS].order == last % ORDERS
        return int(last) if stands else NONE

    def advise(self, rng: Rng) -> int:
        """What the mover's script does."""
        g = self.world[0]
        script = g.players[g.now.turn].script
        return command(g, self.tables, script, rng) if g.now.voted else vote(g, script, rng)

    def perform(self, action: int, rng: Rng) -> None:
        g = self.world[0]
        submit(g, action)

    def verdict(self) -> tuple[int, bool, int]:
        """The winner, whether the game was aborted, and its length."""
        g = self.world[0]
        now = g.now
        return now.winner, now.ending == Ending.ABORTED, now.round_number

    # For the engine

    def reset(self, rng: Rng) -> int:
        g = self.world[0]
        now = g.now
        now.seat = (now.seat + 1) % g.seats
        self.begin(rng)
        g.players[now.seat].script = now.own_script
        return self.step(NONE, rng)[0]

    def step(self, action: int, rng: Rng) -> tuple[int, float, Outcome]:
        """Give a command, and play on until our seat has to give another."""
        g = self.world[0]
        now = g.now
        seed_dice(g, draw_seed(rng))
        while self.mover() != NONE and g.players[now.seat].alive:
            if now.turn != now.seat or not now.voted:
                action = self.advise(rng)
            elif action == NONE:
                break
            submit(g, action)
            action = NONE
        self.episode_stats[0] = now.round_number
        self.episode_stats[1] = now.seat
        self.episode_stats[2] = now.ending if g.players[now.seat].alive else fate(g, now.seat)
        mark_commands(g, now.seat)
        state = coarse_state(g, now.seat)
        if now.winner == now.seat:
            return state, 1.0, Outcome.WON
        if now.winner != NONE or not g.players[now.seat].alive:
            return state, -1.0, Outcome.LOST
        return state, 0.0, Outcome.CUT if now.ending == Ending.ABORTED else Outcome.PLAYING

    def follow(self, script: int, rng: Rng) -> int:
        g = self.world[0]
        return command(g, self.tables, script, rng)

    def title(self) -> str:
        return "King of Thule"

    def serve(self, method: int, argument: int, rng: Rng) -> Answer:
        if method > FOLLOW:
            return serve_seats(self, method, argument, rng)
        return serve(self, method, argument, rng)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy needs views of its own world."""
        return realm_of, (self.world, self.rivals, self.tables, len(self.senses), *self[-2:])


def realm_of(
    world: Rows[World],
    rivals: Ints,
    tables: Floats,
    senses: int,
    options: Flags,
    episode_stats: Floats,
) -> Realm:
    g = world[0]
    return Realm(
        world, rivals, tables, g.senses[:senses], g.legal.view(np.bool_), options, episode_stats
    )
