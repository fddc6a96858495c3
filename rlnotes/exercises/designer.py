"""The exercises of notebook 13."""

from typing import Any

from rlnotes import evaluate
from rlnotes._support.files import bundled
from rlnotes.designer.trials import one_move_players
from rlnotes.exercises.checker import Wrong, exercise
from rlnotes.rpg import Battle

_CLASSIC = ["knight", "thief", "wizard", "cleric"]


@exercise("Read it off the curve for the classic party, or try values in a loop.")
def fair_hp(answer: Any) -> str:
    battle = Battle(roster=bundled("data") / "rpg" / "example", party=_CLASSIC, boss_hp=answer)
    won = evaluate(battle, "cautious", episodes=4000).won.mean()
    if not 0.38 <= won <= 0.62:
        raise Wrong(f"The script wins {won:.0%}. Try {'more' if won > 0.5 else 'less'} HP.")
    return f"The script wins {won:.0%}."


@exercise("Use edited(...) on the sheet statuses. What does poison take each turn?")
def broken_roster(answer: Any) -> str:
    players = one_move_players(battle := Battle(roster=answer, party=_CLASSIC))
    masher, venom = (
        evaluate(battle, players[name]).won.mean() for name in ("Attack", "Venom Blade")
    )
    if masher > 0.1:
        raise Wrong(f"Now a button masher wins {masher:.0%}. Change only what Venom Blade does.")
    if venom < 0.8:
        raise Wrong(f"Venom Blade alone wins {venom:.0%}. Make it, or its poison, stronger.")
    return f"Venom Blade alone wins {venom:.0%}."


@exercise('Look up file["values"].get(str(state)), and take the legal move with the largest value.')
def engine_move(answer: Any) -> str:
    file = {"default_value": 0.0, "values": {"3": [1.0, 9.0, 4.0], "7": [-2.0, -5.0, -1.0]}}
    for state, legal, right, advice in (
        (3, [0, 1, 2], [1], "Play the move with the largest value. The keys are text."),
        (3, [0, 2], [2], "Choose only among the legal moves, and return the move's own number."),
        (7, [0, 1], [0], "Values can all be negative."),
        (5, [0, 2], [0, 2], "In a state that is not listed, any legal move will do."),
    ):
        if (got := answer(file, state, legal)) not in right:
            raise Wrong(f"In state {state}, with {legal} legal, you gave {got!r}. {advice}")
    return "That, and the state recipe, is all that an engine needs."
