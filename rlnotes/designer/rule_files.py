"""A party's rules as JSON that a game engine can use without us. docs/policy.md is the format."""

from typing import Annotated, Any

import numpy as np

from rlnotes._util.validation import InputError, check, number, unknown
from rlnotes.designer.rules import MAX_CONDITIONS, MAX_RULES, Condition, Rule, RuleBook
from rlnotes.learning.adapters import spec_of
from rlnotes.learning.game import Outcome
from rlnotes.rpg.battle import Battle, setup_of
from rlnotes.rpg.rules.rounds import BattleCore
from rlnotes.rpg.rules.rows import is_usable
from rlnotes.rpg.rules.statuses import HALVES
from rlnotes.rpg.rules.tactics import Sign
from rlnotes.rpg.setup import Setup

FORMAT, FORMAT_VERSION = "rlnotes rules", 1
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
_HOW_TO_PLAY = [
    "At a hero's turn, go through its job's rules in order.",
    "Make the move of the first rule whose conditions all hold, if the hero can make it.",
    "A hero cannot make a move without the MP, use an item that has run out, or revive nobody.",
    "If no rule applies, attack.",
]


def document_of(battle: Battle, rules: RuleBook) -> dict[str, Any]:
    def entry(job: str, rule: Rule) -> dict[str, Any]:
        conditions = [
            {"fact": c.sign.name.lower(), "under" if c.under else "at_least": c.level}
            | ({"status": c.status} if c.status else {})
            for c in rule.conditions
        ]
        return {"job": job, "move": rule.move, "if": conditions, "text": str(rule)}

    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "how_to_play": _HOW_TO_PLAY,
        "boss": setup_of(battle).boss.name,
        "facts": _FACTS,
        "jobs": list(rules.jobs),
        "rules": [entry(job, rule) for job, own in rules.jobs.items() for rule in own],
        "tests": _cases(battle, rules),
    }


def _cases(battle: Battle, rules: RuleBook) -> list[dict[str, Any]]:
    """Situations from some battles, a few for each move that the rules make."""
    core, script = rules._seated(spec_of(battle), None)
    setup, rng = setup_of(battle), np.random.default_rng(0)
    cases: dict[tuple[int, int], list[dict[str, Any]]] = {}
    for _ in range(3):
        core.reset(rng)
        while core.now[0].outcome == Outcome.PLAYING and core.now[0].round_number <= _CASES:
            who, action = core.now[0].hero, core.follow(script, rng)
            case = {"situation": _situation(setup, core), "move": setup.moves_of(who)[action].name}
            cases.setdefault((who, action), []).append(case)
            core.step(action, rng)
    each = max(1, _CASES // max(1, len(cases)))
    return [case for own in cases.values() for case in own[:: -(-len(own) // each)]]


def _situation(setup: Setup, c: BattleCore) -> dict[str, Any]:
    def fighter(who: int) -> dict[str, Any]:
        row, turns = c.fighters[who], ((c.timers[who] + 1) // HALVES).tolist()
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


def rules_from(document: dict[str, Any], battle: Battle) -> RuleBook:
    """Raises a KeyError, TypeError or ValueError if the rules are damaged, or do not fit."""
    jobs: dict[str, tuple[Rule, ...]] = dict.fromkeys(document["jobs"], ())
    for place, entry in enumerate(document["rules"], 1):
        try:
            conditions = tuple(_condition(given, battle) for given in entry["if"])
        except ValueError as error:
            raise InputError(f"in rule {place}, {error}") from None
        jobs[entry["job"]] += (Rule(entry["move"], conditions),)
        if len(conditions) > MAX_CONDITIONS or len(jobs[entry["job"]]) > MAX_RULES:
            raise InputError(
                f"a job may have {MAX_RULES} rules, and a rule {MAX_CONDITIONS} conditions."
            )
    rules = RuleBook(jobs)
    rules._seated(spec_of(battle), None)
    return rules


def _condition(given: dict[str, Any], battle: Battle) -> Condition:
    if given["fact"] not in _FACTS:
        raise InputError(unknown("fact", given["fact"], _FACTS))
    sign, under = Sign[given["fact"].upper()], "under" in given
    keys = ["fact", "under" if under else "at_least", *["status"] * (sign >= Sign.BOSS_STATUS)]
    if set(given) != set(keys):
        raise InputError(f"a condition on {given['fact']} must have just {', '.join(keys)}.")
    statuses, is_share = setup_of(battle).roster.statuses, sign < Sign.ROUND
    if "status" in given and given["status"] not in statuses:
        raise InputError(f"this battle's roster has no status {given['status']!r}.")
    level = check(keys[1], given[keys[1]], _SHARE if is_share else _COUNT)
    return Condition(sign, under, level, given.get("status", ""))
