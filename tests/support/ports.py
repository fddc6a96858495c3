"""A small game for the template: take one or two of ten sticks, and the last one wins."""

from rlnotes.template import Action, Port, SubState


def take(n):
    def execute(game, player, rng):
        game["left"] -= n
        game["turn"] = 1 - player

    return Action(f"take {n}", execute, possible=lambda game, player: game["left"] >= n)


def sticks():
    return Port(
        name="sticks",
        new=lambda rng: {"left": 10, "turn": 0},
        mover=lambda game: game["turn"],
        winner=lambda game: None if game["left"] else 1 - game["turn"],
        substates=[SubState("left <&>", lambda game, player: game["left"])],
        actions=[take(1), take(2)],
    )
