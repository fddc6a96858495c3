"""Exported rules, against the reader that the manual gives and against mutants of it."""

import functools
import json
import re

import pytest
from conftest import ROOT, SAMPLES

from rlnotes import evaluate
from rlnotes.designer.rules import Condition, Rule, RuleBook
from rlnotes.rpg import Battle, Fight, load_policy, save_policy
from rlnotes.rpg.rules.tactics import Quantity

FROST = {"roster": SAMPLES / "roster-2", "party": ["hero", "soldier", "pilgrim", "sage"]}
EXAMPLE = {"roster": ROOT / "data/rpg/example", "party": ["knight", "thief", "wizard", "cleric"]}
MISTAKES = {
    "<= for <": ("value < test", "value <= test"),
    "> for >=": ("value >= test", "value > test"),
    "counts the fallen": (' if ally["hp"] > 0]', "]"),
}
OF_THE_LIVING = "lowest_hp", "lowest_mp", "party_status"


@functools.cache
def reader(mistake=None):
    """The reader that the manual gives to an engine's programmer, or a mutant of it."""
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/policy.md").read_text("utf-8"), re.S)
    code = next(block for block in blocks if "def move_of" in block)
    exec(code.replace(*MISTAKES[mistake]) if mistake else code, space := {})
    return space["move_of"]


def exported(battle, jobs, folder):
    save_policy(folder / "rules.json", battle, RuleBook(dict.fromkeys(battle.party, ()) | jobs))
    return json.loads((folder / "rules.json").read_bytes())


def uncaught(file):
    """The mistakes that pass all the file's tests, each made in just one condition."""

    def holds(test, now, mistake):
        alone = {"job": now["heroes"][now["hero"]]["job"], "move": "yes", "if": [test]}
        return reader(mistake)({"rules": [alone]}, now | {"can_make": ["yes"]}) == "yes"

    def move(now, wrong, mistake):
        rules = [
            rule | {"if": []}
            for rule in file["rules"]
            if all(holds(test, now, mistake if test is wrong else None) for test in rule["if"])
        ]
        return reader()({"rules": rules}, now)

    cases = [(case["situation"], case["move"]) for case in file["tests"]]
    assert all(reader()(file, now) == right for now, right in cases)
    return [
        (rule["text"], mistake)
        for rule in file["rules"]
        for test in rule["if"]
        for mistake in ["<= for <" if "under" in test else "> for >="]
        + ["counts the fallen"] * (test["fact"] in OF_THE_LIVING)
        if all(move(now, test, mistake) == right for now, right in cases)
    ]


@pytest.mark.parametrize("under", [True, False])
@pytest.mark.parametrize("quantity", list(Quantity)[1:])
def test_the_cases_catch_a_mistake_in_any_condition(quantity, under, tmp_path):
    status = "barrier" if quantity >= Quantity.BOSS_STATUS else ""
    when = Condition(quantity, under, 0.3 if quantity < Quantity.ROUND else 1, status)
    file = exported(Battle(**EXAMPLE), {"cleric": (Rule("Cure", (when,)),)}, tmp_path)
    assert uncaught(file) == []


def test_the_cases_reach_conditions_behind_many_other_rules(tmp_path):
    def rule(move, *conditions):
        return Rule(move, tuple(Condition(Quantity[q.upper()], *rest) for q, *rest in conditions))

    cleric = (
        rule("Raise", ("round", True, 150)),
        rule("Potion", ("own_hp", True, 0.2), ("boss_hp", False, 0.1)),
        rule("Prayer", ("party_hp", True, 0.25), ("own_hp", False, 0.6)),
        rule("Purify", ("harmed", False, 2), ("fallen", True, 2)),
        rule("Cure", ("lowest_hp", True, 0.9)),
        rule("Ether", ("lowest_mp", True, 0.1), ("own_mp", False, 0.75)),
        rule("Barrier", ("party_status", True, 2, "barrier"), ("boss_status", False, 1, "rage")),
        rule("Cure", ("party_hp", False, 0.7), ("lowest_mp", False, 0.8)),
    )
    file = exported(Battle(**EXAMPLE), {"cleric": cleric}, tmp_path)
    assert uncaught(file) == []
    for now in (case["situation"] for case in file["tests"]):
        assert now["heroes"][now["hero"]]["hp"] > 0 and now["boss"]["hp"] > 0
        for hero in now["heroes"]:
            assert 0 <= hero["hp"] <= hero["max_hp"] and 0 <= hero["mp"] <= hero["max_mp"]
            assert hero["hp"] or not (hero["statuses"] or hero["harmed"])


def test_the_frozen_samples_cases_catch_what_the_first_formats_missed():
    old, new = (json.loads((SAMPLES / f"rules-{n}.json").read_bytes()) for n in (1, 2))
    assert uncaught(old) and not uncaught(new)


def test_a_rule_says_whom_its_move_targets(tmp_path):
    targets = {
        "knight": {"Power Strike": "boss", "Guard": "self", "Ether": "most_mp_missing"},
        "thief": {"Smoke Bomb": "boss", "Potion": "most_hurt"},
        "cleric": {"Prayer": "all", "Raise": "first", "Purify": "first_harmed"},
    }
    jobs = {job: tuple(map(Rule, moves)) for job, moves in targets.items()}
    file = exported(Battle(**EXAMPLE), jobs, tmp_path)
    for rule in file["rules"]:
        assert rule["target"] == targets[rule["job"]][rule["move"]]
        assert rule["target"] in file["targets"]


@pytest.mark.parametrize(("aim", "hero"), [("first", "priest"), ("strongest", "warrior")])
def test_a_buffs_target_is_the_one_that_the_battle_uses(aim, hero, tmp_path):
    battle = Battle(party=["priest", "warrior"], buff_target=aim)
    assert exported(battle, {"priest": (Rule("Buff"),)}, tmp_path)["rules"][0]["target"] == aim
    (fight := Fight(battle)).act("Buff")
    assert fight.log.target[0] == hero


@pytest.mark.parametrize("quantity", list(Quantity)[1:])
def test_the_manuals_reader_agrees_with_us_on_every_fact(quantity, tmp_path):
    buffs = quantity in (Quantity.BUFFED, Quantity.BOSS_BUFFED)
    battle = Battle(party=["warrior", "priest", "mage"]) if buffs else Battle(**FROST)
    status = {Quantity.BOSS_STATUS: "dark veil"}.get(
        quantity, "shell" * (quantity > Quantity.BOSS_STATUS)
    )
    level = 0.97 if quantity < Quantity.ROUND else 2 if status or quantity == Quantity.ROUND else 1
    when = (Condition(quantity, quantity < Quantity.FALLEN or bool(status), level, status),)
    if buffs:
        jobs = {"warrior": (Rule("Slash", when),), "priest": (Rule("Buff"),)}
        jobs["mage"] = (Rule("Lightning"),)
    else:
        jobs = {"hero": (Rule("Thunder"),), "soldier": (Rule("Parry", when),), "pilgrim": ()}
        jobs["sage"] = (Rule("Shell", when), Rule("Flare"))
        battle = battle.replace(boss_hp=1200)
    save_policy(tmp_path / "rules.json", battle, RuleBook(jobs))
    file = json.loads((tmp_path / "rules.json").read_bytes())
    moves = [case["move"] for case in file["tests"]]
    assert {"Slash", "Parry", "Shell"} & set(moves)
    assert [reader()(file, case["situation"]) for case in file["tests"]] == moves
    assert load_policy(tmp_path / "rules.json", battle) == RuleBook(jobs)


@pytest.mark.parametrize("sample", ["rules-1.json", "rules-2.json"])
def test_a_rules_file_of_each_format_opens_and_plays(sample):
    rules = load_policy(SAMPLES / sample, battle := Battle(**FROST))
    texts = [rule["text"] for rule in json.loads((SAMPLES / sample).read_bytes())["rules"]]
    assert [str(rule) for own in rules.jobs.values() for rule in own] == texts
    assert evaluate(battle, rules).won.mean() > 0.5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 2', '"format_version": 3', "Upgrade"),
        ('"target": "most_hurt"', '"target": "self"', "aims Mend at 'self', but .* 'most_hurt'"),
        ('"move": "Mend', '"move": "Mind', "which this battle's .* lacks"),
        ('"fact": "', '"fact": "my_', "Unknown fact"),
        ('"under": 0.', '"under": 50.', "from 0 to 1"),
        ('"under"', '"below"', "in rule .*must have just"),
        ('"status": "', '"status": "x', "has no status"),
        ('"job": "', '"job": "x', "rule 1 is for 'x.*missing from jobs"),
        ('"if"', '"when"', "'rules.0.if' is missing"),
    ],
)
def test_a_damaged_rules_file_is_explained(tmp_path, old, new, message):
    (tmp_path / "a.json").write_text((SAMPLES / "rules-2.json").read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        load_policy(tmp_path / "a.json", Battle(**FROST))
