import json
import re

import pytest
from conftest import ROOT, SAMPLES

from rlnotes import QLearning, customise, evaluate, train
from rlnotes.rpg import Battle, load_policy, recommended, save_policy
from rlnotes.rpg.features import FEATURES
from rlnotes.studies.verdicts import read_claims
from rlnotes.widgets.lab import files
from rlnotes.widgets.lab.battle.config import BattleConfig

FULL = recommended(
    ["knight", "thief", "wizard", "cleric"],
    roster=SAMPLES / "roster-1-full",
    sees=["hero", "mp", "fallen", "boss_hp", "boss_buff", "statuses"],
)
SAMPLE = (SAMPLES / "policy-1.json").read_text("utf-8")
SMALL = Battle(sees=["hero", "mp", "weakest"], without_mp="forbidden")
FROST = Battle(roster=SAMPLES / "roster-2", party=["hero", "soldier", "pilgrim", "sage"])


def documented_reader():
    """The reader in docs/policy.md, which uses nothing of ours."""
    code = re.findall(r"```python\n(.*?)```", (ROOT / "docs/policy.md").read_text("utf-8"), re.S)
    names = {}
    exec(next(block for block in code if "def state_of" in block), names)
    return names["state_of"], names["best_moves"]


@pytest.mark.parametrize(
    ("battle", "learner"),
    [
        FULL,
        (Battle(sees=list(FEATURES)[:6], boss_hp=150), QLearning(ties="first")),
        (Battle(chance="boss_hp_lost"), QLearning()),
    ],
)
def test_a_policy_reloads_and_plays_the_same_without_us(battle, learner, tmp_path):
    policy = train(battle, learner, episodes=300).policy
    save_policy(path := tmp_path / "p.json", battle, policy)
    assert evaluate(battle, load_policy(path, battle)).equals(evaluate(battle, policy))

    file, (state_of, best_moves) = json.loads(path.read_bytes()), documented_reader()
    assert len(file["tests"]) >= 5
    for case in file["tests"]:
        assert state_of(file, case["situation"]) == case["state"]
        assert best_moves(file, case["situation"]) == case["best"]

    def engine(now):
        assert state_of(file, vars(now)) == now
        return best_moves(file, vars(now))[0]

    evaluate(battle, engine, episodes=20, epsilon=0.3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_format_1_opens(encoding, tmp_path):
    (tmp_path / "p.json").write_text(SAMPLE, encoding)
    hard = SMALL.replace(boss_hp=1500)
    assert evaluate(hard, load_policy(tmp_path / "p.json", hard)).won.mean() > 0.9
    assert evaluate(hard, "random").won.mean() < 0.1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SAMPLE[:900], "cut off"),
        ("[1]", "does not hold a policy"),
        (SAMPLE.replace('"format_version": 1', '"format_version": 2'), "Upgrade"),
        (SAMPLE.replace('"format_version": 1', '"format_version": "2"'), "Upgrade"),
        (SAMPLE.replace('"format_version": 1', '"format_version": true'), "whole number"),
        (SAMPLE.replace('"format_version": 1,', ""), "has no format_version"),
        (SAMPLE.replace('"needs_mp": true', '"needs_mp": false'), 'without_mp="lose_turn"'),
        (SAMPLE.replace("Fireball", "Ice"), "another battle"),
        (SAMPLE.replace('"values": {', '"values": {"999": [1, 2, 3],'), "state 999"),
        (SAMPLE.replace("100.0]", "NaN]", 1), "finite"),
        (SAMPLE.replace('"ties"', '"tie"'), "'ties' is missing"),
        (SAMPLE.replace('"ties": "random"', '"ties": "last"'), "'ties' should be 'random' or"),
        (SAMPLE.replace('"needs_mp": true', '"needs_mp": "no"'), "'needs_mp' should be"),
        (SAMPLE.replace('"job"', '"class"', 1), "'heroes.0.job' is missing"),
        (SAMPLE.replace('"values": {', '"values": {"x": [1, 2, 3],'), "'values.x.* integer"),
    ],
    ids=range(15),
)
def test_a_bad_file_is_explained(text, message, tmp_path):
    (tmp_path / "p.json").write_text(text, "utf-8")
    with pytest.raises(ValueError, match=message):
        load_policy(tmp_path / "p.json", SMALL)


def test_saving_keeps_a_users_file_and_refuses_anothers_policy(tmp_path):
    policy = train(SMALL, QLearning(), episodes=5).policy
    (tmp_path / "p.json").write_text("mine")
    with pytest.raises(FileExistsError):
        save_policy(tmp_path / "p.json", SMALL, policy)
    with pytest.raises(ValueError, match="another game"):
        save_policy(tmp_path / "q.json", Battle(), policy)


def test_a_policy_that_needs_mp_is_refused_where_it_would_waste_turns():
    with pytest.raises(ValueError, match='Give it without_mp="forbidden"'):
        load_policy(SAMPLES / "policy-1.json", SMALL.replace(without_mp="lose_turn"))


@pytest.mark.parametrize("written", ['"1"', "1.0", '"1.0"'])
@pytest.mark.parametrize(
    ("sample", "read"),
    [
        ("policy-1.json", lambda path: evaluate(SMALL, load_policy(path, SMALL)).to_csv()),
        ("rules-1.json", lambda path: load_policy(path, FROST).jobs),
        (
            "reward-lab-1.json",
            lambda path: files.read(path, BattleConfig(customise(SMALL), QLearning())),
        ),
        ("claims-1/rpg.toml", lambda path: read_claims(path)["claim"]),
    ],
    ids=["policy", "rules", "lab", "claims"],
)
def test_a_version_may_be_written_as_text_or_a_decimal(sample, read, written, tmp_path):
    text, count = re.subn(
        r'(?<=format_version)("?: | = )1', rf"\g<1>{written}", (SAMPLES / sample).read_text("utf-8")
    )
    (tmp_path / "file").write_text(text, "utf-8")
    assert count == 1 and read(tmp_path / "file") == read(SAMPLES / sample)
