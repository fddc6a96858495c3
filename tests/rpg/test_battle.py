"""The rules, against worked sums and against figures from an independent implementation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from rlnotes import Outcome, QLearning, evaluate, evaluate_many, train, train_many
from rlnotes.rpg import Battle, Fight, replay


def fight(*moves, **settings):
    """A battle with no damage roll, after these moves."""
    battle = Fight(Battle(**{"spread": 0} | settings))
    for move in moves:
        battle.act(move)
    return battle


def lines(battle, fighter):
    return battle.log.query("fighter == @fighter")


def logs(policy, n=40, **settings):
    battle = Battle(**settings)
    return [replay(battle, policy, seed=seed).log for seed in range(n)]


@pytest.mark.parametrize(
    ("formula", "damage"),
    [
        ("dragon_quest", 20),
        ("power_on_stat", 23),
        ("minus_defence", 39),
        ("minus_half_defence", 46),
    ],
)
def test_thunder_slash_is_attack_30_power_1_8_against_defence_14_4(formula, damage):
    log = fight("Thunder Slash", damage=formula).log
    assert (log.amount[0], log.reward[0]) == (damage, approx(50 * damage / 900))


def test_magic_meets_magic_defence_and_every_hit_deals_something():
    assert fight("Lightning", party=["mage"]).log.amount[0] == (30 / 2 - 12 / 4) * 2
    assert fight("Attack", hero_power=0.01).log.amount[0] == 1


def test_the_roll_is_a_tenth_either_way():
    firsts = {log.amount[0] for log in logs("aggressive", 100, max_rounds=1)}
    assert firsts == {18, 19, 20, 21, 22}  # 20.52 x 0.9 to 1.1


@pytest.mark.parametrize(
    ("turns", "damage"), [(1, [34, 14, 14]), (2, [34, 34, 14]), ("battle", [34] * 3)]
)
def test_a_buff_doubles_attack_for_its_turns(turns, damage):
    moves = ["Attack", "Buff", *["Slash", "Attack"] * 3]
    battle = fight(*moves, party=["warrior", "priest"], buff_turns=turns)
    assert lines(battle, "priest").reward.iloc[0] == 50
    slashes = lines(battle, "warrior")[1:]
    assert slashes.amount.tolist() == damage
    assert (slashes.reward > 50).tolist() == [d == 34 for d in damage]


def test_a_buff_leaves_magic_alone_and_the_plain_attack_earns_no_bonus():
    spell = fight("Attack", "Buff", "Lightning", party=["mage", "priest"]).log.iloc[-1]
    assert (spell.amount, spell.reward) == (24, approx(50 + 50 * 24 / 900))
    blow = fight("Attack", "Buff", "Attack", party=["warrior", "priest"]).log.iloc[-1]
    assert (blow.amount, blow.reward) == (26, approx(50 * 26 / 900))


@pytest.mark.parametrize(
    ("aim", "targets"),
    [("first", {"mage"}), ("strongest", {"warrior"}), ("random", {"mage", "priest", "warrior"})],
)
def test_who_is_buffed(aim, targets):
    played = logs(
        "aggressive",
        party=["mage", "priest", "warrior"],
        buff_target=aim,
        script_buffs=True,
        max_rounds=1,
    )
    assert {log.target[1] for log in played} == targets


@pytest.mark.parametrize(
    ("aim", "targets"),
    [(None, {"warrior"}), ("lowest_hp", {"mage"}), ("random", {"mage", "priest", "warrior"})],
)
def test_who_the_boss_hits(aim, targets):
    assert {log.target[3] for log in logs("aggressive", boss_target=aim, max_rounds=1)} == targets


def test_heal_goes_to_the_most_hurt_and_its_bonuses_add_up():
    battle = fight("Attack", "Heal", party=["warrior", "priest"])
    assert battle.log.loc[1, ["amount", "reward"]].tolist() == [0, approx(12)]
    battle = fight(party=["priest", "warrior"], boss_target="lowest_hp")
    while battle.status().hp["priest"] > 90 or battle.hero != "priest":
        battle.act("Attack")
    assert battle.act("Heal") == approx(112)
    assert battle.log.iloc[-1][["target", "amount"]].tolist() == ["priest", 72]

    battle = fight(party=["priest"], boss_power=0.5)
    while battle.pinch < 0.7:
        battle.act("Buff" if battle.status().mp["priest"] >= 16 else "Attack")
    pinch = battle.pinch
    assert battle.act("Heal") == approx(112 + 30 * pinch)


@pytest.mark.parametrize(("reading", "damage"), [("lose_turn", 0), ("attack", 11)])
def test_a_skill_without_the_mp(reading, damage):
    battle = fight(*["Thunder Slash"] * 5, party=["warrior"], without_mp=reading)
    assert battle.act("Slash") == approx(-20 + 50 * damage / 900)
    assert battle.status().hp["boss"] == 900 - 5 * 20 - damage


@pytest.mark.parametrize("coding", ["each", "joint", "shared"])
def test_a_forbidden_skill_is_never_chosen(coding):
    for reading in ("forbidden", "lose_turn"):
        played = evaluate(Battle(without_mp=reading, actions=coding), "random", details=True)
        assert played.reward_no_mp.any() == (reading == "lose_turn")


def test_pinch_counts_a_dead_heros_mp_and_chance_has_two_readings():
    battle = fight(party=["mage", "warrior"], chance="boss_hp_lost")
    while battle.status().hp["mage"] > 0:
        battle.act("Attack")
    assert battle.pinch == approx(150 / 620)
    assert battle.chance == approx(1 - battle.status().hp["boss"] / 900)
    assert battle.state == 20 + int(10 * battle.chance)
    assert fight("Attack", "Attack", "Attack", "Attack").chance == approx(30 / 2 / 900)


def test_as_the_study_defines_chance_only_ten_states_occur_and_its_reward_never_comes():
    stated = train(Battle(), QLearning(), details=True)
    assert np.flatnonzero(stated.visits.any(axis=1)).tolist() == list(range(0, 100, 10))
    assert not stated.history.reward_chance_attack.any()
    meant = evaluate(Battle(chance="boss_hp_lost"), "aggressive", details=True)
    assert meant.reward_chance_attack.all()


def test_the_boss_changes_its_ways_below_half_hp(roster):
    (roster / "bosses.csv").write_text(
        (roster / "bosses.csv").read_text().replace(",100,", ",9999,")
    )
    early, late = [], []
    for log in logs("cautious", 60, roster=roster, boss_power=0.3):
        below = log.amount.where(log.target.eq("boss") & log.move.ne("Buff"), 0).cumsum() > 450
        turns = log.assign(below=below).query("fighter == 'boss'").drop_duplicates("round")
        early += turns.move[~turns.below].tolist()
        first, *rest = turns.move[turns.below]
        assert first == "Buff"
        late += rest
        assert ("(buffed)" in "".join(turns.text[turns.below][1:2])) and turns.text.str.contains(
            "buffed"
        ).sum() == 1
    assert [early.count(m) / len(early) for m in ("Attack", "Slash")] == approx(
        [0.5, 0.5], abs=0.06
    )
    shares = [late.count(m) / len(late) for m in ("Attack", "Slash", "Cleave", "Buff")]
    assert shares == approx([0.4, 0.4, 0.2, 0], abs=0.04)


def test_cleave_hits_every_living_hero():
    cleaves = [log.query("move == 'Cleave'").groupby("round").size() for log in logs("cautious")]
    assert {int(n) for sizes in cleaves for n in sizes} == {3}


def test_endings():
    assert fight("Thunder Slash", boss_hp=10).log.reward[0] == approx(100 + 50 * 2)  # overkill
    lost = fight("Attack", party=["mage"], boss_power=100)
    assert (lost.outcome, lost.log.reward[1]) == (Outcome.LOST, -100)
    cut = evaluate(Battle(max_rounds=7), "aggressive", episodes=3, details=True)
    assert cut.cut.all() and not cut.won.any() and (cut.length == 7).all()
    assert not cut.reward_loss.any()


def test_the_extra_penalties():
    rewards = {"damage_taken": -10, "hero_falls": -7, "wasted_heal": -3, "per_round": -1}
    row = evaluate(Battle(party=["priest"], rewards=rewards), lambda state: 1, details=True).iloc[0]
    assert (row.reward_hero_falls, row.reward_per_round) == (-7, 1 - row.length)
    assert row.reward_wasted_heal == -3 * 12 and row.reward_damage_taken < -10


@pytest.mark.parametrize(("script", "under"), [("aggressive", 0.1), ("cautious", 0.5)])
def test_a_script_heals_exactly_when_it_should(script, under):
    battle = replay(Battle(), script)
    priest = lines(battle, "priest")
    before = [battle.status(line) for line in priest.index]
    expected = [(now.hp / now.max_hp)[:3].min() < under and now.mp["priest"] >= 8 for now in before]
    assert any(expected) and priest.move.eq("Heal").tolist() == expected
    assert lines(battle, "mage").move.tolist()[:13] == ["Lightning"] * 12 + ["Attack"]


def test_action_codings():
    assert [Battle(actions=c).n_actions for c in ("each", "joint", "shared")] == [3, 27, 3]
    joint = replay(Battle(actions="joint"), lambda state: 2 * 9 + 0 * 3 + 1).log
    assert joint.move[:3].tolist() == ["Thunder Slash", "Attack", "Fireball"]
    run = train(Battle(actions="shared"), QLearning(), episodes=9)
    assert run.visits.sum() == run.history.length.sum()
    assert evaluate(Battle(actions="joint"), "cautious").equals(evaluate(Battle(), "cautious"))


@pytest.mark.parametrize(
    ("party", "random", "wins", "rounds", "reward", "learner"),
    [
        (["warrior", "priest", "mage"], 0.006, 1, 34, 503, 0.19),
        (["warrior"] * 3, 0.001, 1, 27, 150, 1),
        (["warrior", "warrior", "priest"], 0.002, 1, 32, 468, 0.53),
        (["mage", "mage", "priest"], 0, 0.33, 63, 1465, 0),
    ],
)
@pytest.mark.slow
def test_agrees_with_an_independent_implementation(party, random, wins, rounds, reward, learner):
    battle = Battle(party=party)
    assert evaluate(battle, "random", episodes=30_000).won.mean() == approx(random, abs=0.0015)
    script = evaluate(battle, "aggressive", episodes=20_000).mean()
    assert (script.won, script.length) == (approx(wins, abs=0.015), approx(rounds, abs=0.6))
    assert script.reward == approx(reward, rel=0.01)
    runs = train_many(battle, QLearning(), seeds=range(100), progress=False)
    assert evaluate_many(battle, runs).won.mean() == approx(learner, abs=0.1)


@pytest.mark.parametrize(("hp", "wins"), [(1100, 0.98), (1150, 0.72), (1300, 1)])
def test_a_tougher_boss_is_not_always_harder(hp, wins):
    assert evaluate(Battle(boss_hp=hp), "aggressive", episodes=5000).won.mean() == approx(
        wins, abs=0.02
    )


battles = st.builds(
    Battle,
    party=st.lists(st.sampled_from(["warrior", "priest", "mage"]), min_size=1, max_size=4),
    boss_hp=st.integers(1, 1500),
    boss_target=st.sampled_from(["first", "random", "lowest_hp"]),
    buff_target=st.sampled_from(["first", "random", "strongest"]),
    without_mp=st.sampled_from(["lose_turn", "attack", "forbidden"]),
    actions=st.sampled_from(["each", "joint", "shared"]),
    chance=st.sampled_from(["damage_per_round", "boss_hp_lost"]),
    max_rounds=st.integers(1, 200),
)


@given(battles, st.sampled_from(["random", "aggressive", "cautious"]), st.integers(0, 999))
def test_the_log_the_terms_and_the_result_agree(battle, policy, seed):
    row = evaluate(battle, policy, episodes=1, seed=seed, details=True).iloc[0]
    played = replay(battle, policy, seed=seed)
    log, end = played.log, played.status()
    assert log.reward.sum() == approx(row.reward) == row.filter(like="reward_").sum()
    assert log["round"].max() == row.length <= battle.max_rounds
    assert end.hp.between(0, end.max_hp).all() and end.mp.between(0, end.max_mp).all()
    assert row.won == (end.hp["boss"] == 0) == (played.outcome == Outcome.WON)
    assert (played.outcome == Outcome.LOST) == (end.hp.iloc[:-1] == 0).all()
    for line in log.index[log.text.str.endswith("falls")]:
        assert log.target[line] not in {*log.fighter[line + 1 :], *log.target[line + 1 :]}
