import numpy as np


def farmed_by_generator(plans, sizes):
    return (s for s in sizes if max(plans, key=lambda plan: plan[0] + s * plan[1])[2] < 0.5)


def farmed_if_any_winner_is_beaten(plans, sizes):
    def earnings(size, wins):
        return [reward + size * buffs for reward, buffs, won in plans if (won >= 0.5) == wins]

    return [s for s in sizes if max(earnings(s, False)) > min(earnings(s, True))]


def bonuses_in_place(potentials, gamma):
    potentials.append(0)
    return gamma * np.array(potentials[1:]) - potentials[:-1]


WRONG = [
    ("two_parts", ["pinch", "buff"], "skill will fail"),
    ("two_parts", ["hero", "mp"], "needs a heal"),
    ("two_parts", ["hero", "mp", "buff"], "two parts"),
    ("farmed_sizes", lambda plans, sizes: sizes if max(plans)[2] < 0.5 else [], "each buff"),
    ("farmed_sizes", farmed_if_any_winner_is_beaten, "every winner"),
    ("bonuses", lambda p, g: g * np.array(p[1:]) - p[:-1], "last move"),
    ("bonuses", lambda p, g: g * np.diff([*p, 0]), "only the next"),
]
RIGHT = [
    ("two_parts", {"pinch", "mp"}),
    ("farmed_sizes", farmed_by_generator),
    ("bonuses", bonuses_in_place),
]
HARMLESS = {}
