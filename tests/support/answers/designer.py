import tempfile
from pathlib import Path

import numpy as np
from conftest import SAMPLES

from answers import lazy
from rlnotes import rpg


def engine(pick, unlisted=lambda legal: legal[-1]):
    def move(file, state, legal):
        values = file["values"].get(str(state))
        return pick(np.array(values), legal) if values else unlisted(legal)

    return move


def best_legal(values, legal):
    return legal[::-1][values[legal[::-1]].argmax()]


def duel(floor=0, capped=True, last=-1, ends=True):
    def transitions(hp, hit):
        def to(probability, left):
            left = max(min(left, hp) if capped else left, floor)
            return probability, left, -1 if left else last, ends and left <= 0

        def swing(s):  # in another order, and with a miss split in two
            return [to((1 - hit) / 2, s + 1), to(hit, s - 3), to((1 - hit) / 2, s + 1)]

        P = {s: {0: [to(1.0, s - 1)], 1: swing(s)} for s in range(1, hp + 1)}
        return P | {0: dict.fromkeys((0, 1), ((1, 0, 0, True),))}

    return transitions


@lazy
def mighty_blade():
    scratch = tempfile.TemporaryDirectory()
    mighty_blade.kept = scratch  # removed when the tests end
    folder = rpg.write_template(Path(scratch.name) / "dragon", example=True)
    skills = rpg.Balance(folder).sheets()["skills"]
    skills.loc["Venom Blade", "power"] = "40"
    skills.to_csv(folder / "skills.csv")
    return str(folder)


WRONG = [
    ("fair_hp", 500, "more HP"),
    ("fair_hp", 1500, "less HP"),
    ("broken_roster", SAMPLES / "roster-1-full", "stronger"),
    ("engine_move", engine(lambda values, legal: values.argmax()), "legal"),
    ("engine_move", engine(lambda values, legal: values[legal].argmax()), "own number"),
    ("engine_move", engine(best_legal, unlisted=lambda legal: 0), "not listed"),
    ("engine_move", engine(lambda v, legal: best_legal(v, legal[:3])), "The values there"),
    ("duel_transitions", duel(floor=-9), "P[1][1]"),
    ("duel_transitions", duel(capped=False), "P[4][1]"),
    ("duel_transitions", duel(last=0), "P[1][0]"),
    ("duel_transitions", duel(ends=False), "should hold"),
    ("duel_transitions", lambda hp, hit: duel()(4, 0.75), "each of the states"),
]
RIGHT = [
    ("fair_hp", 1320.0),
    ("broken_roster", mighty_blade),
    ("engine_move", engine(best_legal)),
    ("duel_transitions", duel()),
]
HARMLESS = {}
