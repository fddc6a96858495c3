"""A trained policy as JSON that a game engine can use without us. docs/policy.md is the format."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, FiniteFloat, StrictBool, ValidationError

from rlnotes._util.files import checksum, write_unless_edited
from rlnotes._util.rows import Floats
from rlnotes._util.validation import InputError
from rlnotes._util.versions import read_document
from rlnotes.designer import rule_files
from rlnotes.designer.rules import RuleBook
from rlnotes.envs import spec_of
from rlnotes.learning.policy import Policy, table_for
from rlnotes.rpg.battle import Battle, check_battle
from rlnotes.rpg.features import BOSS_HP_LOST
from rlnotes.rpg.fight import Fight
from rlnotes.rpg.situation import situation

FORMAT, FORMAT_VERSION = "rlnotes policy", 1
MAX_BYTES = 100_000_000
_CASES, _CASE_BATTLES = 30, 4
_HOW_TO_PLAY = [
    "At a hero's turn, start from state = 0. For each part in order, state = state * size + value.",
    "bin(x) is min(floor(size * x + 1e-9), size - 1), with that part's size.",
    "values[state] has a number for each move. If the state is absent, all are default_value.",
    "Of the hero's legal moves, play the one with the largest number. Break ties as ties says.",
]
_saved: dict[Path, str] = {}  # the files that this process wrote or read, as they were then


class _SavedMove(BaseModel):
    name: str


class _SavedHero(BaseModel):
    job: str
    moves: list[_SavedMove]


class _SavedFeature(BaseModel):
    part: str
    value: str  # its formula


class _Spaces(BaseModel):
    """The entries that give states and actions their meaning."""

    heroes: list[_SavedHero]
    state: list[_SavedFeature]

    def __str__(self) -> str:
        heroes = (f"{h.job} [{'/'.join(move.name for move in h.moves)}]" for h in self.heroes)
        parts = (
            f"{f.part} as boss HP lost" if f.value == BOSS_HP_LOST.formula else f.part
            for f in self.state
        )
        return f"{', '.join(heroes)}, seeing {', '.join(parts) or 'nothing'}"


class _SavedTable(BaseModel):
    """The entries that say how to play. The others are for people, and for testing a port."""

    needs_mp: StrictBool
    ties: Literal["random", "first"]
    default_value: FiniteFloat
    values: dict[int, list[FiniteFloat]]

    def as_array(self, n_states: int, n_actions: int) -> Floats:
        q = np.full((n_states, n_actions), self.default_value)
        for state, values in self.values.items():
            if not (0 <= state < n_states and len(values) == n_actions):
                raise InputError(
                    f"state {state} must be under {n_states}, with {n_actions} values."
                )
            q[state] = values
        return q


def _spaces_of(battle: Battle) -> dict[str, object]:
    """A battle's entries for `_Spaces`, with more detail for the programmer who reads them."""
    setup = battle.setup
    if battle.actions != "each":
        raise InputError('A policy file is for a battle with actions="each", the default.')
    heroes = [
        {"job": job, "moves": [{"name": s.name, "mp": s.mp} for s in setup.moves_of(who)]}
        for who, job in enumerate(battle.party)
    ]
    parts = [
        {"part": name, "size": size, "value": setup.features[name].formula}
        for name, size in setup.feature_sizes.items()
    ]
    return {"heroes": heroes, "state": parts}


def _test_cases(battle: Battle, q: Floats) -> list[dict[str, object]]:
    """Situations from some battles that mix the policy's moves with random ones."""
    cases: dict[int, dict[str, object]] = {}
    for seed in range(_CASE_BATTLES):
        fight, rng = Fight(battle, seed=seed), np.random.default_rng(seed)
        while fight.hero:
            now = situation(tuple(battle.party), fight.combat, fight.state)
            state, allowed = int(now), np.array(now.legal)
            best = allowed[q[state, allowed] == q[state, allowed].max()].tolist()
            if state not in cases:
                cases[state] = {"situation": vars(now), "state": state, "best": best}
            action = allowed[int(rng.random() * len(allowed))] if rng.random() < 0.3 else best[0]
            fight.act(list(fight.moves)[action if action < len(fight.moves) else 0])
    return list(cases.values())[:: max(1, len(cases) // _CASES)]


def as_json(battle: Battle, policy: Policy | RuleBook) -> bytes:
    check_battle(battle)
    if isinstance(policy, RuleBook):
        return _formatted(rule_files.document_of(battle, policy)).encode()
    spaces, spec = _spaces_of(battle), spec_of(battle)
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
        "boss": battle.setup.boss.name,
        **spaces,
        "needs_mp": battle.without_mp == "forbidden",
        "ties": "random" if random_ties else "first",
        "default_value": default,
        "values": {str(s): q[s].tolist() for s in np.flatnonzero((q != default).any(axis=1))},
        "tests": _test_cases(battle, q),
    }
    return _formatted(document).encode()


def _formatted(document: dict[str, object]) -> str:
    """JSON with a line for each entry, or for each item of one."""

    def text(value: object) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    def entry(value: object) -> str:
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
    write_unless_edited(Path(path), as_json(battle, policy), _saved, overwrite)


def load_policy(path: str | os.PathLike[str], battle: Battle) -> Policy | RuleBook:
    """What `save_policy` wrote, for a battle with the same heroes and moves. A learned policy also
    needs the same state, and the same answer to whether a skill can be chosen without the MP."""
    file, battle = Path(path).expanduser().resolve(), check_battle(battle)
    formats = {FORMAT: FORMAT_VERSION, rule_files.FORMAT: rule_files.FORMAT_VERSION}
    kind, document, content = read_document(file, formats, "a policy saved by rlnotes", MAX_BYTES)
    policy: Policy | RuleBook
    if kind == rule_files.FORMAT:
        with _errors_led_by(f"{file.name} cannot be used for this battle"):
            policy = rule_files.rules_from(document, battle)
    else:
        policy = _policy_from(document, battle, file.name)
    _saved[file] = checksum(content)
    return policy


def _policy_from(document: dict[str, object], battle: Battle, file_name: str) -> Policy:
    ours = str(_Spaces.model_validate(_spaces_of(battle)))
    with _errors_led_by(f"{file_name} is damaged"):
        theirs = str(_Spaces.model_validate(document))
    if theirs != ours:
        raise InputError(
            f"{file_name} is from another battle. It was saved for {theirs}, and this is "
            f"{ours}. For a balance report's policy, make the battle with rpg.recommended."
        )
    with _errors_led_by(f"{file_name} is damaged"):
        table = _SavedTable.model_validate(document)
        q = table.as_array(battle.n_states, battle.n_actions)
    if table.needs_mp != (battle.without_mp == "forbidden"):
        rule, may = ("forbidden", "cannot") if table.needs_mp else ("lose_turn", "can")
        raise InputError(
            f"{file_name} is from a battle in which a hero {may} choose a skill without the "
            f'MP, and would play differently in this one. Give it without_mp="{rule}".'
        )
    visits = (q != table.default_value).astype(np.int64)
    return Policy(q, visits, spec_of(battle), table.ties == "random")


@contextlib.contextmanager
def _errors_led_by(words: str) -> Iterator[None]:
    """Put the first fault that is found in a file into one sentence, which begins with `words`."""
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        where = repr(".".join(map(str, fault["loc"])))
        problem = fault["msg"].replace("Input", where, 1).partition(" or instance of")[0]
        if fault["type"] == "missing":
            problem = f"{where} is missing"
        raise InputError(f"{words}: {problem}.") from None
    except ValueError as error:
        raise InputError(f"{words}: {error}") from None
