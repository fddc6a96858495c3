"""Small games that several files of tests play."""

from dataclasses import dataclass

from rlnotes.template import DRAW, Action, Port, SubState


class Corridor:
    """Six cells, a slippery floor, and a jump that only even cells allow."""

    n_states, n_actions, max_steps = 6, 3, 9

    def reset(self, rng):
        self.cell = 0
        return 0

    def legal_actions(self):
        return [0, 1] if self.cell % 2 else [0, 1, 2]

    def step(self, action, rng):
        self.cell = min(max(self.cell + (-1, 1, 2)[action] * (rng.random() < 0.7), 0), 5)
        return self.cell, rng.normal(-1), self.cell == 5


class Maze:
    """Every move costs 1, the last one too."""

    n_states, n_actions, max_steps = 3, 2, 4

    def reset(self, rng):
        self.cell = 0
        return 0

    def step(self, action, rng):
        self.cell = max(0, self.cell + 2 * action - 1)
        return self.cell, -1.0, self.at_the_goal() if self.cell == 2 else False

    def at_the_goal(self):
        return True


@dataclass
class Walk:
    place: int = 0
    notes: tuple = ()


def solo(actions, end=3, **more):
    """One player walks to `end`, which is a win. Past it is a loss for want of a winner."""
    return Port(
        name="walk",
        players=1,
        new=lambda rng: Walk(),
        mover=lambda game: 0,
        winner=lambda game: None if game.place < end else 0 if game.place == end else DRAW,
        substates=[SubState("place", lambda game, player: game.place)],
        actions=actions,
        **more,
    )


def stride(name, length, **more):
    def execute(game, player, rng):
        game.place += length(game, rng) if callable(length) else length

    return Action(name, execute, **more)
