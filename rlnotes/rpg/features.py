"""The features that a state can be made of, which `Battle(sees=...)` chooses among.

`observe` in rules/observations.py computes them. All else that is known of a feature is here: its
size, and its words for the policy file, the battle scene and the reward lab.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rlnotes.rpg.rules.observations import BINS


@dataclass(frozen=True, kw_only=True)
class Feature:
    """One digit of a state."""

    size: int | None  # how many values it can take, or None for the number of heroes
    label: str  # beside its checkbox
    meaning: str
    formula: str  # for the programmer who reads a policy file
    # Each value in words, or one template for all, which can use {value}, {low}, {high} and {hero}.
    values: str | Sequence[str]
    # For a level, the words for being under it and for being at it or above. They can use {value}
    # and {low}. The entry for None serves every level that has none of its own.
    thresholds: dict[int | None, tuple[str, str]] = field(default_factory=dict)

    def value_in_words(self, value: int, heroes: Sequence[str]) -> str:
        if not isinstance(self.values, str):
            return self.values[value]
        size = self.size or len(heroes)
        hero = heroes[value] if self.size is None else ""
        return self.values.format(value=value, low=value / size, high=(value + 1) / size, hero=hero)

    def threshold_in_words(self, level: int, size: int) -> list[str]:
        templates = self.thresholds.get(level) or self.thresholds[None]
        return [words.format(value=level, low=level / size) for words in templates]


# The bits of the feature "statuses": the name of each, and the words for it being clear and set.
STATUS_BITS = {
    4: ("hero harmed", "no ally is afflicted", "an ally is afflicted"),
    2: ("hero helped", "no ally is aided", "an ally is aided"),
    1: ("boss harmed", "the boss is not afflicted", "the boss is afflicted"),
}

# In the order of the digits, the most significant first.
FEATURES = {
    "pinch": Feature(
        size=BINS,
        label="Pinch: the HP and MP lost, in tenths",
        meaning="How much of its HP and MP the party has lost, in tenths.",
        formula="bin((sum(max_hp) + sum(max_mp) - sum(hp) - sum(mp)) / "
        "(sum(max_hp) + sum(max_mp)))",
        values="pinch {low:g} to {high:g}",
        thresholds={None: ("pinch is under {low}", "pinch is {low} or more")},
    ),
    "chance": Feature(
        size=BINS,
        label="Chance: the damage dealt, in tenths",
        meaning="The damage dealt so far for each round, over the boss's full HP, in tenths.",
        formula="bin(damage_dealt / (round * boss_max_hp))",
        values="chance {low:g} to {high:g}",
        thresholds={None: ("chance is under {low}", "chance is {low} or more")},
    ),
    "hero": Feature(
        size=None,
        label="Whose turn it is",
        meaning="Whose turn it is.",
        formula="hero",
        values="{hero}'s turn",
    ),
    "mp": Feature(
        size=3,
        label="Which skills that hero can pay for",
        meaning="How many of its skills that cost MP the hero can pay for.",
        formula="1 if some move of this hero's costs more than 0 and at most mp[hero], plus 1 if "
        "none costs more than mp[hero]",
        values=["MP for no skill", "MP for some skills", "MP for all skills"],
        thresholds={
            1: ("it is out of MP", "it has MP"),
            2: ("it cannot pay for every skill", "it can pay for every skill"),
        },
    ),
    "weakest": Feature(
        size=4,
        label="The weakest hero's HP, in quarters",
        meaning="The lowest share of HP among the living heroes, in quarters.",
        formula="bin(the lowest hp / max_hp among the living heroes)",
        values=[f"weakest {low} to {low + 25}%" for low in range(0, 100, 25)],
        thresholds={None: ("an ally is under {low:.0%} HP", "no ally is under {low:.0%} HP")},
    ),
    "buff": Feature(
        size=2,
        label="Whether that hero is buffed",
        meaning="Whether the hero is buffed.",
        formula="1 if buffed[hero], else 0",
        values=["not buffed", "buffed"],
        thresholds={1: ("it is not buffed", "it is buffed")},
    ),
    "fallen": Feature(
        size=None,
        label="How many heroes have fallen",
        meaning="How many heroes have fallen.",
        formula="how many heroes have hp 0",
        values="{value} fallen",
        thresholds={
            1: ("nobody has fallen", "someone has fallen"),
            None: ("fewer than {value} have fallen", "{value} or more have fallen"),
        },
    ),
    "boss_hp": Feature(
        size=4,
        label="The boss's HP, in quarters",
        meaning="The boss's share of HP, in quarters.",
        formula="bin(boss_hp / boss_max_hp)",
        values=[f"boss HP {low} to {low + 25}%" for low in range(0, 100, 25)],
        thresholds={None: ("the boss is under {low:.0%} HP", "the boss has {low:.0%} HP or more")},
    ),
    "boss_buff": Feature(
        size=2,
        label="Whether the boss is buffed",
        meaning="Whether the boss has a buff or a helpful status.",
        formula="1 if boss_buffed or boss_helped, else 0",
        values=["boss not buffed", "boss buffed"],
        thresholds={1: ("the boss is not buffed", "the boss is buffed")},
    ),
    "statuses": Feature(
        size=8,
        label="Who has a status",
        meaning="Whether a hero is harmed by a status, a hero is helped, and the boss is harmed.",
        formula="4 if any of harmed, plus 2 if any of helped, plus 1 if boss_harmed",
        values=[
            ", ".join(words[0] for bit, words in STATUS_BITS.items() if value & bit)
            or "no statuses"
            for value in range(8)
        ],
    ),
}

# What "chance" is in a battle with chance="boss_hp_lost".
BOSS_HP_LOST = replace(
    FEATURES["chance"],
    meaning="How much of its HP the boss has lost, in tenths.",
    formula="bin((boss_max_hp - boss_hp) / boss_max_hp)",
)
