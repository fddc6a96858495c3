"""A party's rules: what they say, in words, and how a battle plays by them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rlnotes._util.rows import Rows, rows
from rlnotes._util.validation import InputError, listed
from rlnotes.learning.game import Core, Spec
from rlnotes.learning.policy import Player
from rlnotes.rpg.roster import ATTACK
from rlnotes.rpg.rules.combat import Combat, Tactic
from rlnotes.rpg.rules.rounds import BattleCore
from rlnotes.rpg.rules.tactics import TACTICS, Quantity, measure_quantity
from rlnotes.rpg.setup import Setup

MAX_RULES, MAX_CONDITIONS = 8, 2  # for a job, and in a rule
# For each quantity, the words for being under a level and for being at it or above.
_WORDS = {
    Quantity.LOWEST_HP: ("an ally is under {share} HP", "no ally is under {share} HP"),
    Quantity.PARTY_HP: ("the party is under {share} HP", "the party has at least {share} HP"),
    Quantity.OWN_HP: ("it is under {share} HP", "it has at least {share} HP"),
    Quantity.BOSS_HP: ("the boss is under {share} HP", "the boss has at least {share} HP"),
    Quantity.LOWEST_MP: ("an ally is under {share} MP", "no ally is under {share} MP"),
    Quantity.OWN_MP: ("it is under {share} MP", "it has at least {share} MP"),
    Quantity.ROUND: ("it is before round {level}", "it is round {level} or later"),
    Quantity.FALLEN: ("fewer than {level} have fallen", "at least {level} have fallen"),
    Quantity.HARMED: (
        "fewer than {level} allies have a harmful status",
        "at least {level} allies have a harmful status",
    ),
    Quantity.BUFFED: ("it is not buffed", "it is buffed"),
    Quantity.BOSS_BUFFED: ("the boss is not buffed", "the boss is buffed"),
    Quantity.BOSS_STATUS: ("the boss has under {turns}", "the boss has at least {turns}"),
    Quantity.OWN_STATUS: ("it has under {turns}", "it has at least {turns}"),
    Quantity.PARTY_STATUS: ("an ally has under {turns}", "every ally has at least {turns}"),
}
_AT_LEVEL_1 = {
    Quantity.FALLEN: ("nobody has fallen", "someone has fallen"),
    Quantity.HARMED: ("no ally has a harmful status", "an ally has a harmful status"),
    Quantity.BOSS_STATUS: ("the boss lacks {status}", "the boss has {status}"),
    Quantity.OWN_STATUS: ("it lacks {status}", "it has {status}"),
    Quantity.PARTY_STATUS: ("an ally lacks {status}", "every ally has {status}"),
}
# Rows of `TacticCondition`:
_ALWAYS = Quantity.NOTHING, 0, 0, 0
_NEVER = Quantity.ROUND, 0, 0, 0


class Condition(NamedTuple):
    quantity: Quantity
    under: bool  # or else at least
    level: float
    status: str = ""

    def __str__(self) -> str:
        under, at_least = _WORDS[self.quantity]
        if self.level == 1 and self.quantity in _AT_LEVEL_1:
            under, at_least = _AT_LEVEL_1[self.quantity]
        return (under if self.under else at_least).format(
            level=f"{self.level:g}",
            share="half" if self.level == 0.5 else f"{100 * self.level:g}%",
            status=self.status,
            turns=f"{self.level:g} turns of {self.status} left",
        )


class Rule(NamedTuple):
    move: str
    conditions: tuple[Condition, ...] = ()

    def __str__(self) -> str:
        if not self.conditions:
            return f"{self.move} whenever it can"
        return f"if {' and '.join(map(str, self.conditions))}, {self.move}"


@dataclass(frozen=True, repr=False)
class RuleBook(Player):
    """Rules for each job. A hero follows the first that applies and whose move it can make, and
    otherwise attacks. Print it to read them."""

    jobs: Mapping[str, tuple[Rule, ...]]

    def __hash__(self) -> int:
        return hash(frozenset(self.jobs.items()))

    def sentences(self) -> list[str]:
        """A line for each rule, in order."""
        return [f"{job}: {line}" for job in self.jobs for line in self.lines_of(job)]

    def lines_of(self, job: str) -> list[str]:
        rules = self.jobs[job]
        return [*map(str, rules), f"{'otherwise' if rules else 'always'} {ATTACK.name}"]

    def __repr__(self) -> str:
        return "\n".join(self.sentences())

    def attach(self, spec: Spec, core: Core | None) -> tuple[BattleCore, int]:
        setup = battle_in(spec)
        tactics = rows(Tactic, len(setup.party) * MAX_RULES)
        for job in dict.fromkeys(setup.party):
            if job not in self.jobs:
                raise InputError(
                    f"These rules are for {listed(self.jobs, 'and')}, and say nothing of {job}. "
                    "Search for rules on this battle."
                )
            write_rules(tactics, setup, job, self.jobs[job])
        battle = core if isinstance(core, BattleCore) else setup.start(by_hero=True)
        return battle._replace(tactics=tactics), TACTICS


def condition_holds(setup: Setup, c: Combat, condition: Condition) -> bool:
    """Whether a condition holds now, as the compiled rules would find."""
    quantity, status, low, high = _as_row(setup, condition)
    return quantity == Quantity.NOTHING or low <= measure_quantity(c, quantity, status) < high


def battle_in(spec: Spec) -> Setup:
    """The setup of the battle behind a game, which may be a customised one."""
    if not isinstance(spec.layout, Setup):
        raise TypeError(f"This player is for a Battle(...), not for {spec.name}.")
    return spec.layout


def write_rules(tactics: Rows[Tactic], setup: Setup, job: str, rules: Sequence[Rule]) -> None:
    """Give the rules to each hero of the job."""
    moves = [ATTACK.name, *(skill.name for skill in setup.roster.jobs[job].skills)]
    written = []
    for rule in rules:
        if rule.move not in moves:
            raise InputError(f"These rules use {rule.move}, which this battle's {job} lacks.")
        first, second, *_ = [*(_as_row(setup, c) for c in rule.conditions), _ALWAYS, _ALWAYS]
        written.append((moves.index(rule.move), first, second))
    written += [(0, _ALWAYS, _ALWAYS)] * (MAX_RULES - len(written))
    for who, own in enumerate(setup.party):
        if own == job:
            tactics[who * MAX_RULES : (who + 1) * MAX_RULES] = written


def _as_row(setup: Setup, condition: Condition) -> tuple[int, int, float, float]:
    quantity, under, level, status = condition
    low, high = (-math.inf, level) if under else (level, math.inf)
    if not status or status in setup.status_names:
        return quantity, setup.status_names.index(status) if status else 0, low, high
    return _ALWAYS if low <= 0 < high else _NEVER  # nobody in this battle ever has the status
