"""A party's rules: what they say, in words, and how a battle plays by them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rlnotes._util.rows import Rows, rows
from rlnotes._util.validation import InputError, listed
from rlnotes.learning.game import Spec
from rlnotes.learning.policy import Strategist
from rlnotes.rpg.roster import ATTACK
from rlnotes.rpg.rules.rows import Tactic
from rlnotes.rpg.rules.tactics import TACTICS, Sign
from rlnotes.rpg.setup import Setup

MAX_RULES, MAX_CONDITIONS = 8, 2  # for a job, and in a rule
# For each sign, the words for being under a level and for being at it or above.
_WORDS = {
    Sign.LOWEST_HP: ("an ally is under {share} HP", "no ally is under {share} HP"),
    Sign.PARTY_HP: ("the party is under {share} HP", "the party has at least {share} HP"),
    Sign.OWN_HP: ("it is under {share} HP", "it has at least {share} HP"),
    Sign.BOSS_HP: ("the boss is under {share} HP", "the boss has at least {share} HP"),
    Sign.LOWEST_MP: ("an ally is under {share} MP", "no ally is under {share} MP"),
    Sign.OWN_MP: ("it is under {share} MP", "it has at least {share} MP"),
    Sign.ROUND: ("it is before round {level}", "it is round {level} or later"),
    Sign.FALLEN: ("fewer than {level} have fallen", "at least {level} have fallen"),
    Sign.HARMED: (
        "fewer than {level} allies have a harmful status",
        "at least {level} allies have a harmful status",
    ),
    Sign.BUFFED: ("it is not buffed", "it is buffed"),
    Sign.BOSS_BUFFED: ("the boss is not buffed", "the boss is buffed"),
    Sign.BOSS_STATUS: ("the boss has under {turns}", "the boss has at least {turns}"),
    Sign.OWN_STATUS: ("it has under {turns}", "it has at least {turns}"),
    Sign.PARTY_STATUS: ("an ally has under {turns}", "every ally has at least {turns}"),
}
_AT_LEVEL_1 = {
    Sign.FALLEN: ("nobody has fallen", "someone has fallen"),
    Sign.HARMED: ("no ally has a harmful status", "an ally has a harmful status"),
    Sign.BOSS_STATUS: ("the boss lacks {status}", "the boss has {status}"),
    Sign.OWN_STATUS: ("it lacks {status}", "it has {status}"),
    Sign.PARTY_STATUS: ("an ally lacks {status}", "every ally has {status}"),
}
_NO_TEST = Sign.NOTHING, 0, 0, 0


class Condition(NamedTuple):
    sign: Sign
    under: bool  # or else at least
    level: float
    status: str = ""

    def __str__(self) -> str:
        words = (_WORDS | _AT_LEVEL_1 if self.level == 1 else _WORDS)[self.sign][not self.under]
        return words.format(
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
class RuleBook(Strategist):
    """Rules for each job. A hero follows the first that applies and whose move it can make, and
    otherwise attacks. Print it to read them."""

    jobs: Mapping[str, tuple[Rule, ...]]

    def sentences(self) -> list[str]:
        """A line for each rule, in order."""
        return [f"{job}: {line}" for job in self.jobs for line in self.lines_of(job)]

    def lines_of(self, job: str) -> list[str]:
        rules = self.jobs[job]
        return [*map(str, rules), f"{'otherwise' if rules else 'always'} {ATTACK.name}"]

    def __repr__(self) -> str:
        return "\n".join(self.sentences())

    def _seated(self, spec: Spec, core: Any) -> tuple[Any, int]:
        setup = battle_in(spec)
        tactics = rows(Tactic, len(setup.party) * MAX_RULES)
        for job in dict.fromkeys(setup.party):
            if job not in self.jobs:
                raise InputError(
                    f"These rules are for {listed(self.jobs, 'and')}, and say nothing of {job}. "
                    "Search for rules on this battle."
                )
            write_rules(tactics, setup, job, self.jobs[job])
        return (core or setup.start(by_hero=True))._replace(tactics=tactics), TACTICS


def battle_in(spec: Spec) -> Setup:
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
        tests = [_test(setup, condition) for condition in rule.conditions]
        written.append((moves.index(rule.move), *[*tests, _NO_TEST, _NO_TEST][:MAX_CONDITIONS]))
    written += [(0, _NO_TEST, _NO_TEST)] * (MAX_RULES - len(written))
    for who, own in enumerate(setup.party):
        if own == job:
            tactics[who * MAX_RULES : (who + 1) * MAX_RULES] = written


def _test(setup: Setup, condition: Condition) -> tuple[int, int, float, float]:
    sign, under, level, status = condition
    low, high = (-math.inf, level) if under else (level, math.inf)
    if not status or status in setup.status_names:
        return sign, setup.status_names.index(status) if status else 0, low, high
    return _NO_TEST if low <= 0 < high else (Sign.ROUND, 0, 0, 0)  # nobody here ever has it
