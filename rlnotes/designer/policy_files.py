"""A trained policy as JSON that a game engine can use without us. docs/policy.md is the format."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from rlnotes._util.files import checksum, write_own
from rlnotes._util.validation import Flag, InputError, check
from rlnotes._util.versions import read_document
from rlnotes.designer import rule_files
from rlnotes.designer.rules import RuleBook
from rlnotes.learning.adapters import spec_of
from rlnotes.learning.policy import Policy, table_for
from rlnotes.rpg.battle import Battle, setup_of
from rlnotes.rpg.fight import Fight, situation_of

FORMAT, FORMAT_VERSION = "rlnotes policy", 1
MAX_BYTES = 100_000_000
_CASES, _CASE_BATTLES = 30, 4
_RECIPES = {
    "pinch": "bin((sum(max_hp) + sum(max_mp) - sum(hp) - sum(mp)) / (sum(max_hp) + sum(max_mp)))",
    "damage_per_round": "bin(damage_dealt / (round * boss_max_hp))",
    "boss_hp_lost": "bin((boss_max_hp - boss_hp) / boss_max_hp)",
    "hero": "hero",
    "mp": "1 if some move of this hero's costs more than 0 and at most mp[hero], plus 1 if none "
    "costs more than mp[hero]",
    "weakest": "bin(the lowest hp / max_hp among the living heroes)",
    "buff": "1 if buffed[hero], else 0",
    "fallen": "how many heroes have hp 0",
    "boss_hp": "bin(boss_hp / boss_max_hp)",
    "boss_buff": "1 if boss_buffed or boss_helped, else 0",
    "statuses": "4 if any of harmed, plus 2 if any of helped, plus 1 if boss_harmed",
}
_HOW_TO_PLAY = [
    "At a hero's turn, start from state = 0. For each part in order, state = state * size + value.",
    "bin(x) is min(floor(size * x + 1e-9), size - 1), with that part's size.",
    "values[state] has a number for each move. If the state is absent, all are default_value.",
    "Of the hero's legal moves, play the one with the largest number. Break ties as ties says.",
]
_saved: dict[Path, str] = {}  # the files that this process wrote or read, as they were then


def _described(battle: Battle) -> dict[str, Any]:
    """All that gives states and moves their meaning."""
    setup = setup_of(battle)
    if battle.actions != "each":
        raise InputError('A policy file is for a battle with actions="each", the default.')
    heroes = [
        {"job": job, "moves": [{"name": s.name, "mp": s.mp} for s in setup.moves_of(who)]}
        for who, job in enumerate(battle.party)
    ]
    parts = [
        {"part": name, "size": size, "value": _RECIPES[battle.chance if name == "chance" else name]}
        for name, size in setup.levels.items()
    ]
    return {"heroes": heroes, "state": parts}


def _cases(battle: Battle, q: Any) -> list[dict[str, Any]]:
    """Situations from some battles that mix the policy's moves with random ones."""
    cases: dict[int, dict[str, Any]] = {}
    for seed in range(_CASE_BATTLES):
        fight, rng = Fight(battle, seed=seed), np.random.default_rng(seed)
        while fight.hero:
            now = situation_of(fight)
            state, allowed = int(now), np.array(now.legal)
            best = allowed[q[state, allowed] == q[state, allowed].max()].tolist()
            if state not in cases:
                cases[state] = {"situation": vars(now), "state": state, "best": best}
            action = allowed[int(rng.random() * len(allowed))] if rng.random() < 0.3 else best[0]
            fight.act(list(fight.moves)[action if action < len(fight.moves) else 0])
    return list(cases.values())[:: max(1, len(cases) // _CASES)]


def as_json(battle: Battle, policy: Policy | RuleBook) -> bytes:
    if isinstance(policy, RuleBook):
        return _laid_out(rule_files.document_of(battle, policy)).encode()
    described, spec = _described(battle), spec_of(battle)
    if not isinstance(policy, Policy):
        kind = type(policy).__name__
        raise TypeError(f"policy must be a run's .policy or searched rules, not a {kind}.")
    q, random_ties = table_for(policy, spec)  # which refuses one from another game
    numbers, counts = np.unique(q, return_counts=True)
    default = float(numbers[counts.argmax()])
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "how_to_play": _HOW_TO_PLAY,
        "boss": setup_of(battle).boss.name,
        **described,
        "needs_mp": battle.without_mp == "forbidden",
        "ties": "random" if random_ties else "first",
        "default_value": default,
        "values": {str(s): q[s].tolist() for s in np.flatnonzero((q != default).any(axis=1))},
        "tests": _cases(battle, q),
    }
    return _laid_out(document).encode()


def _laid_out(document: dict[str, Any]) -> str:
    """A line for each entry, or for each item of one."""

    def text(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    def entry(value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ",".join(f"\n  {text(k)}: {text(v)}" for k, v in value.items()) + "\n }"
        if isinstance(value, list):
            return "[" + ",".join(f"\n  {text(item)}" for item in value) + "\n ]"
        return text(value)

    return "{" + ",".join(f"\n {text(k)}: {entry(v)}" for k, v in document.items()) + "\n}\n"


def save_policy(
    path: str | os.PathLike[str],
    battle: Battle,
    policy: Policy | RuleBook,
    *,
    overwrite: bool = False,
) -> None:
    """Write a learned policy, or rules, as JSON with test cases. Without `overwrite`, a file is
    replaced only if this process last saved or loaded it, and it has not changed since."""
    write_own(Path(path), as_json(battle, policy), _saved, overwrite)


def load_policy(path: str | os.PathLike[str], battle: Battle) -> Any:
    """What `save_policy` wrote, for a battle with the same heroes and moves. A learned policy also
    needs the same state, and the same answer to whether a skill can be chosen without the MP."""
    file, spec = Path(path).expanduser().resolve(), spec_of(battle)
    setup_of(battle)  # which refuses any other game
    formats = {FORMAT: FORMAT_VERSION, rule_files.FORMAT: rule_files.FORMAT_VERSION}
    kind, document, content = read_document(file, formats, "a policy saved by rlnotes", MAX_BYTES)
    policy: Policy | RuleBook
    if kind == rule_files.FORMAT:
        with _blamed(f"{file.name} cannot be used for this battle"):
            policy = rule_files.rules_from(document, battle)
    else:
        wanted = _meaning(_described(battle))
        with _blamed(f"{file.name} is damaged"):
            theirs = _meaning(document)
        if theirs != wanted:
            raise InputError(
                f"{file.name} is from another battle. It was saved for {theirs}, and this is "
                f"{wanted}. For a balance report's policy, make the battle with rpg.recommended."
            )
        with _blamed(f"{file.name} is damaged"):
            needs_mp = check("needs_mp", document["needs_mp"], Flag)
            q = _table(document, spec.n_states, spec.n_actions)
            random_ties = {"random": True, "first": False}[document["ties"]]
        if needs_mp != (battle.without_mp == "forbidden"):
            rule, may = ("forbidden", "cannot") if needs_mp else ("lose_turn", "can")
            raise InputError(
                f"{file.name} is from a battle in which a hero {may} choose a skill without the "
                f'MP, and would play differently in this one. Give it without_mp="{rule}".'
            )
        policy = Policy(q, (q != document["default_value"]).astype(np.int64), spec, random_ties)
    _saved[file] = checksum(content)
    return policy


@contextlib.contextmanager
def _blamed(lead: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(f"{lead}: {error} is missing or unknown.") from None
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"{lead}: {error}") from None


def _meaning(described: dict[str, Any]) -> str:
    heroes = (
        f"{hero['job']} [{'/'.join(move['name'] for move in hero['moves'])}]"
        for hero in described["heroes"]
    )
    parts = (
        part["part"] + (" as boss HP lost" if part["value"] == _RECIPES["boss_hp_lost"] else "")
        for part in described["state"]
    )
    return f"{', '.join(heroes)}, seeing {', '.join(parts) or 'nothing'}"


def _table(document: dict[str, Any], n_states: int, n_actions: int) -> Any:
    q = np.full((n_states, n_actions), float(document["default_value"]))
    for state, values in document["values"].items():
        if not (0 <= int(state) < n_states and np.shape(values) == (n_actions,)):
            raise InputError(f"state {state} must be under {n_states}, with {n_actions} values.")
        q[int(state)] = values
    if not np.isfinite(q).all():
        raise InputError("every value must be a finite number.")
    return q
