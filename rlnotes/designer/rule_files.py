"""A party's rules as JSON that a game engine can use without us. docs/policy.md is the format."""

import math
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from rlnotes._util.validation import InputError, check, number, unknown
from rlnotes.designer.edge_cases import edge_cases
from rlnotes.designer.rules import MAX_CONDITIONS, MAX_RULES, Condition, Rule, RuleBook
from rlnotes.envs import spec_of
from rlnotes.learning.game import Outcome
from rlnotes.rpg.battle import Battle
from rlnotes.rpg.rules.combat import Aim, Effect, is_usable
from rlnotes.rpg.rules.rounds import BattleCore
from rlnotes.rpg.rules.statuses import turns_left
from rlnotes.rpg.rules.tactics import Quantity
from rlnotes.rpg.setup import Setup

FORMAT, FORMAT_VERSION = "rlnotes rules", 2
_CASES = 40
_SHARE = Annotated[float, number(0, 1, note="such as 0.5")]
_COUNT = Annotated[float, number(0, 1_000_000)]
_FACTS = {
    "lowest_hp": "the lowest hp / max_hp among the living heroes",
    "party_hp": "the sum of the heroes' hp over the sum of their max_hp",
    "own_hp": "this hero's hp / max_hp",
    "boss_hp": "the boss's hp / max_hp",
    "lowest_mp": "the lowest mp / max_mp among the living heroes; 1 for a hero with no max_mp",
    "own_mp": "this hero's mp / max_mp, or 1 if it has no max_mp",
    "round": "the round, from 1",
    "fallen": "how many heroes have hp 0",
    "harmed": "how many living heroes are harmed",
    "buffed": "1 if this hero is buffed, else 0",
    "boss_buffed": "1 if the boss is buffed, else 0",
    "boss_status": "the turns that the boss's status has left, or 0",
    "own_status": "the turns that this hero's status has left, this one included, or 0",
    "party_status": "the fewest turns that the status has left on any living hero",
}
_TARGETS = {
    "boss": "the boss",
    "self": "this hero",
    "all": "every hero",
    "first": "the first hero in party order",
    "random": "a hero at random",
    "lowest_hp": "the hero with the lowest hp",
    "most_hurt": "the hero with the lowest hp / max_hp",
    "strongest": "the hero with the highest attack, statuses included",
    "most_mp_missing": "the hero with the highest max_mp - mp",
    "first_harmed": "the first hero who is harmed, or else the first hero",
    "least_status": "the hero with the fewest turns left of the status that the move gives",
}
_NEEDIEST = {"restore_mp": "most_mp_missing", "cure": "first_harmed", "aid": "least_status"}
_HOW_TO_PLAY = [
    "At a hero's turn, go through its job's rules in order.",
    "Make the move of the first rule whose conditions all hold, if the hero can make it.",
    "A hero cannot make a move without the MP, use an item that has run out, or revive nobody.",
    "If no rule applies, attack the boss.",
    "A revival's target is among the fallen heroes, and any other move's among the living.",
    "Of equal targets, take the first in party order.",
]


class _SavedRule(BaseModel):
    job: str
    move: str
    target: str | None = None
    conditions: list[dict[str, object]] = Field(alias="if")  # checked against the battle


class _RulesFile(BaseModel):
    """The entries that we read back. The others are for people, and for testing a port."""

    jobs: list[str]
    rules: list[_SavedRule]


def document_of(battle: Battle, rules: RuleBook) -> dict[str, object]:
    def entry(job: str, rule: Rule) -> dict[str, object]:
        conditions = [
            {"fact": c.quantity.name.lower(), "under" if c.under else "at_least": c.level}
            | ({"status": c.status} if c.status else {})
            for c in rule.conditions
        ]
        move = {"move": rule.move, "target": _target(battle.setup, rule.move)}
        return {"job": job, **move, "if": conditions, "text": str(rule)}

    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "how_to_play": _HOW_TO_PLAY,
        "boss": battle.setup.boss.name,
        "facts": _FACTS,
        "targets": _TARGETS,
        "jobs": list(rules.jobs),
        "rules": [entry(job, rule) for job, own in rules.jobs.items() for rule in own],
        "tests": _test_cases(battle, rules),
    }


def _target(setup: Setup, move: str) -> str | None:
    """Whom the battle aims a move at, or None if nobody in the party has the move."""
    names = [skill.name for skill in setup.skills[: setup.fighters[-1].first_move]]
    if move not in names:
        return None
    row, skill = setup.moves[names.index(move)], setup.skills[names.index(move)]
    if row.effect <= Effect.AFFLICT:
        return "boss"
    return _NEEDIEST[skill.effect] if row.aim == Aim.NEEDIEST else Aim(row.aim).name.lower()


def _test_cases(battle: Battle, rules: RuleBook) -> list[dict[str, object]]:
    """Situations from some battles, a few for each move that the rules make; then edge cases."""
    core, script = rules.attach(spec_of(battle), None)
    setup, rng = battle.setup, np.random.default_rng(0)
    cases: dict[tuple[int, int], list[dict[str, object]]] = {}

    def present_case() -> dict[str, object]:
        move = setup.moves_of(core.now[0].hero)[core.follow(script, rng)]
        return {"situation": _situation(setup, core), "move": move.name}

    for _ in range(3):
        core.reset(rng)
        while core.now[0].outcome == Outcome.PLAYING and core.now[0].round_number <= _CASES:
            who, action = core.now[0].hero, core.follow(script, rng)
            cases.setdefault((who, action), []).append(present_case())
            core.step(action, rng)
    each = max(1, _CASES // max(1, len(cases)))
    tests = [case for own in cases.values() for case in own[:: math.ceil(len(own) / each)]]
    for job in dict.fromkeys(setup.party):
        core.set_up_episode(rng)
        core.now[0].hero = setup.party.index(job)
        tests += [present_case() for _ in edge_cases(core)]
    return tests


def _situation(setup: Setup, c: BattleCore) -> dict[str, object]:
    def fighter(who: int) -> dict[str, object]:
        row, turns = c.fighters[who], turns_left(c)[who].tolist()
        return {
            **{name: float(row[name]) for name in ("hp", "max_hp", "mp", "max_mp")},
            "buffed": bool(row.buff_turns),
            "harmed": bool(row.harmed),
            "statuses": {s: n for s, n in zip(setup.status_names, turns, strict=True) if n},
        }

    who = int(c.now[0].hero)
    hero = c.fighters[who]
    moves = zip(setup.moves_of(who), c.moves[hero.first_move :], strict=False)
    return {
        "round": int(c.now[0].round_number),
        "hero": who,
        "can_make": [s.name for s, move in moves if move.mp <= hero.mp and is_usable(c, move)],
        "heroes": [{"job": job} | fighter(place) for place, job in enumerate(setup.party)],
        "boss": fighter(-1),
    }


def rules_from(document: dict[str, object], battle: Battle) -> RuleBook:
    """Raises a ValueError if the rules are damaged, or do not fit the battle."""
    saved = _RulesFile.model_validate(document)
    jobs: dict[str, tuple[Rule, ...]] = dict.fromkeys(saved.jobs, ())
    for place, rule in enumerate(saved.rules, 1):
        if rule.job not in jobs:
            raise InputError(f"rule {place} is for {rule.job!r}, which is missing from jobs.")
        if (target := _target(battle.setup, rule.move)) and rule.target not in (None, target):
            raise InputError(
                f"rule {place} aims {rule.move} at {rule.target!r}, but this battle aims it at "
                f"{target!r}. A rule cannot choose its target."
            )
        try:
            conditions = tuple(_condition(given, battle) for given in rule.conditions)
        except ValueError as error:
            raise InputError(f"in rule {place}, {error}") from None
        jobs[rule.job] += (Rule(rule.move, conditions),)
        if len(conditions) > MAX_CONDITIONS or len(jobs[rule.job]) > MAX_RULES:
            raise InputError(
                f"a job may have {MAX_RULES} rules, and a rule {MAX_CONDITIONS} conditions."
            )
    rules = RuleBook(jobs)
    rules.attach(spec_of(battle), None)  # refuses a job or a move that the battle lacks
    return rules


def _condition(given: dict[str, object], battle: Battle) -> Condition:
    fact, status = str(given.get("fact", "")), given.get("status", "")
    if fact not in _FACTS:
        raise InputError(unknown("fact", fact, _FACTS))
    quantity, comparison = Quantity[fact.upper()], "under" if "under" in given else "at_least"
    keys = (
        ["fact", comparison, "status"] if quantity >= Quantity.BOSS_STATUS else ["fact", comparison]
    )
    if set(given) != set(keys):
        raise InputError(f"a condition on {fact} must have just {', '.join(keys)}.")
    if "status" in given and status not in list(battle.setup.roster.statuses):
        raise InputError(f"this battle's roster has no status {status!r}.")
    level = check(comparison, given[comparison], _SHARE if quantity < Quantity.ROUND else _COUNT)
    return Condition(quantity, comparison == "under", level, str(status))
