"""The reward lab, driven from code, and through the actions that its controls send."""

import json
import re

import numpy as np
import pytest
from conftest import SAMPLES, edit

from rlnotes import (
    Decay,
    Linear,
    PerVisit,
    QLearning,
    Sarsa,
    customise,
    evaluate,
    evaluate_many,
    stats,
    train_many,
    widgets,
)
from rlnotes._util.validation import settings_of
from rlnotes.designer.returns import measurer
from rlnotes.experiment import Experiment
from rlnotes.rpg import Battle, Rewards, load_policy, recommended
from rlnotes.widgets.lab import session
from rlnotes.widgets.lab.battle.controls import FEATURE_LABELS
from rlnotes.widgets.lab.battle.presets import presets

pytestmark = pytest.mark.slow

UNUSUAL = Battle(
    party=["mage", "priest"],
    rewards={"buff": 1234.5, "per_round": -0.125},
    boss_hp=333,
    sees=["hero", "mp"],
    buff_turns=7,
    boss_target="random",
    script_buffs=True,
)
LEARNER = Sarsa(alpha=PerVisit(floor=0.05), epsilon=Decay(rate=0.5), n_steps=3, ties="first")
SAVED = UNUSUAL.replace(damage="dragon_quest")
VIEWS = ["Result", "Heroes", "Tries", "Map", "Parties", "File"]


def stalling(step):
    return 0.0 if step.done else 1.0


@pytest.fixture
def lab():
    return widgets.reward_lab(episodes=100)


def won(battle, episodes):
    runs = train_many(battle, QLearning(), episodes=episodes)
    return evaluate_many(battle, runs, episodes=200).won


def test_there_is_a_control_for_every_reward_term_and_reading(lab):
    others = {"party", "rewards", "roster", "sees", "skill_rewards"}  # each has several
    others.add("potential_gamma")  # which follows gamma
    wanted = settings_of(Rewards).keys() | settings_of(Battle).keys() - others
    assert wanted <= lab._controls().keys()


def test_the_printed_python_gives_the_labs_numbers():
    lab, names = widgets.reward_lab(UNUSUAL, LEARNER, episodes=50), {}
    exec(lab.python(), names)
    assert (names["battle"], names["learner"]) == (UNUSUAL, LEARNER)
    assert names["results"].equals(lab.results[["won", "reward", "length"]])


def test_a_change_is_one_try_and_leaves_every_other_number_alone():
    lab = widgets.reward_lab(UNUSUAL, LEARNER, episodes=50)
    lab.set(win=0.1 + 0.2, party=["priest", "mage"], boss_hp=1540)
    expected = UNUSUAL.with_rewards(win=0.1 + 0.2).replace(party=["priest", "mage"], boss_hp=1540)
    assert (lab.battle, lab.learner) == (expected, LEARNER)
    assert lab.history.changed.tolist() == [
        "",
        "win 100 to 0.30000000000000004; priest moved first; boss_hp 333 to 1540",
    ]
    assert lab.history.won.iloc[-1] == pytest.approx(lab.results.won.mean())
    lab._act("back", 0)
    assert (lab.battle, lab.learner) == (UNUSUAL, LEARNER)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"buf": 0}, "Did you mean 'buff'"),
        ({"win": 5, "party": []}, "empty"),
        ({"buff": float("nan")}, "buff must be a number"),
        ({"alpha": 7}, "alpha"),
        ({"sees": list(FEATURE_LABELS), "actions": "joint"}, "GB"),
    ],
)
def test_a_bad_setting_is_named_and_changes_nothing(lab, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lab.set(**settings)
    assert (lab.battle, lab.learner, len(lab.history)) == (Battle(), QLearning(), 1)


def test_a_drag_is_one_try_and_the_headline_tells_the_change():
    lab = widgets.reward_lab()
    for value in ("30", "15", "0"):
        lab._act("slide", "buff", value)
    before, now = (round(100 * won(Battle(rewards={"buff": b}), 1000).mean()) for b in (50, 0))
    assert lab.history.changed.tolist() == ["", "buff 50 to 0"]
    assert f"Wins {now}%, up {now - before} points" in lab._html()
    assert (lab.history.low >= 0).all() and (lab.history.high <= 1).all()


def test_the_diagnosis_tells_reward_from_learner_from_fight():
    lab = widgets.reward_lab()
    assert lab.diagnosis == "learner" and "not a proof" in lab._html()
    low, high = lab.safe_range("win")
    assert -1000 < low < 100 and high == np.inf
    lab.preset("A better state, plain rewards")
    assert (lab.diagnosis, lab.advice) == ("", {})
    lab.set(win=-1000)
    assert lab.diagnosis == "reward" and evaluate(lab.battle, lab.best_earner).won.mean() < 0.5
    lab.set(win=100, boss_hp=9000)
    assert lab.diagnosis == "fight" and lab.safe_range("win") is None


def discounted(battle, choose, gamma, episodes=300):
    """Each battle's return, as a learner with this discount counts it."""
    rng, returns = np.random.default_rng(5), np.zeros(episodes)
    for episode in range(episodes):
        state, done, discount = battle.reset(rng), False, 1.0
        while not done:
            state, reward, done = battle.step(choose(state), rng)
            returns[episode] += discount * reward
            discount *= gamma
    return returns


@pytest.mark.parametrize("actions", ["each", "joint"])
def test_the_return_that_ranks_the_players_is_the_learners_own(actions):
    battle = Battle(actions=actions, skill_rewards={"Heal": 3}, rewards={"per_round": -2})
    lab = widgets.reward_lab(battle, QLearning(gamma=0.9, ties="first"), episodes=200)
    config, policy = lab._config, lab._analysis.policies[0]
    play = measurer(Experiment(config.game), 0.9, config.steps_by_round)
    ours, plain = play(policy, 3000, 0), discounted(battle, policy, 0.9)
    assert ours.discounted.mean() == pytest.approx(plain.mean(), abs=4 * plain.std() / 300**0.5)
    assert sum(config.paid(ours.by_column).values()) == pytest.approx(ours.discounted.mean())
    # A script plays hero by hero, but is discounted by the learner's steps all the same.
    rounds = config.paying_only({"per_round": 1}).changed({"max_rounds": 3, "boss_power": 0.01})
    earned = measurer(Experiment(rounds.game), 0.5, config.steps_by_round)("cautious", 1, 0)
    # After the round limit it is taken to go on, so a round's pay recurs for ever.
    for_ever = 1 / (1 - 0.5) if actions == "joint" else 0.5**2 / (1 - 0.5**3)
    assert earned.discounted[0] == pytest.approx(for_ever, abs=0.002)


def test_advice_mends_the_healing_farm_and_its_rules_can_be_taken_away(tmp_path):
    lab = widgets.reward_lab()
    lab.preset("A healing farm")
    assert lab.results.won.mean() < 0.2 and lab.advice == {"heal": 0}
    promise, rules = re.search(r">Healing to 0: wins (\d+)%<", lab._html())[1], lab.best_earner

    for action in [
        ("tab", "Heroes"),
        ("file", "rules", str(tmp_path / "a.json")),
        ("export", False),
    ]:
        lab._act(*action)
    assert load_policy(tmp_path / "a.json", lab.battle) == rules
    assert all(f"<li>{line}</li>" in lab._html() for line in rules.lines_of("priest"))
    play = measurer(Experiment(lab.battle), lab.learner.gamma)
    best = play(rules, 1000, 77).discounted
    for rival in ["aggressive", "cautious", *lab._analysis.policies]:
        assert stats.difference(best, play(rival, 1000, 77).discounted).high > 0

    lab._act("follow")
    assert round(100 * lab.results.won.mean()) == int(promise) >= 80


def test_a_battles_own_terms_and_a_users_go_through_one_door():
    def heals(step):
        return step.state.job == "priest" and step.action == 1

    battle, learner = recommended()
    game = customise(battle, terms={"heals": heals}, score=lambda step: step.won)
    lab, names = widgets.reward_lab(game, learner, episodes=50), {"game": game}
    lab.set(heals=2, win=7, Heal=1, boss_hp=500)
    assert lab.battle == battle.with_rewards(win=7).replace(skill_rewards={"Heal": 1}, boss_hp=500)
    assert np.allclose(lab.results.reward_heals, 2 * lab.results.reward_skills)
    exec(lab.python(), names)
    assert names["results"].score.equals(lab.results.score) and "Scores" in lab._html()


def test_two_heroes_swap_in_one_try(lab):
    lab._act("swap", 1)
    assert lab.battle.party == ("warrior", "mage", "priest") and len(lab.history) == 2


def test_the_map_refuses_an_end_that_is_no_number_and_offers_whole_hp():
    lab = widgets.reward_lab(Battle(boss_hp=1263), episodes=1)
    lab._act("tab", "Map")
    for text in ("nan", "inf", "-5"):
        lab._act("range", 1, 0, text)
        assert "boss_hp must be" in lab._action_error
    lab._act("tab", "File")
    assert [hp % 1 for hp in lab._axes[1].values] == [0] * 7


def test_a_cell_of_the_map_and_a_party_give_what_training_them_gives():
    lab = widgets.reward_lab(episodes=20)
    cells = lab.map("boss_hp", "buff_turns").set_index(["boss_hp", "buff_turns"]).won
    assert len(cells) == 7 * 5 and 0 < cells[675, 1] < 1
    assert cells[675, 1] == pytest.approx(won(Battle(boss_hp=675, buff_turns=1), 20).mean())
    lab._act("cell", 1, 0)
    assert lab.battle == Battle(boss_hp=675, buff_turns=1)
    party = ["warrior", "warrior", "mage"]
    expected = won(lab.battle.replace(party=party), 20).mean()
    assert lab.parties().won[", ".join(party)] == pytest.approx(expected)


def test_a_readers_reward_is_one_more_term_and_is_saved_by_name(lab, tmp_path):
    own, names = widgets.reward_lab(episodes=100, reward=stalling), {"stalling": stalling}
    own.set(stalling=0)
    assert own.results.won.equals(lab.results.won)
    own.load(SAMPLES / "reward-lab-3.json")
    assert (own.battle, own.learner, own.history.stalling.iloc[-1]) == (SAVED, LEARNER, -2.5)
    assert (own.results.reward_stalling < 0).all()
    exec(own.python(), names)
    assert names["results"].equals(own.results[["won", "reward", "length"]])
    own.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (SAMPLES / "reward-lab-4.json").read_bytes()
    own.set(stalling=9, win=1)
    own.load(SAMPLES / "reward-lab-4.json")
    assert (own.battle, own.learner, own.history.stalling.iloc[-1]) == (SAVED, LEARNER, -2.5)
    with pytest.raises(ValueError, match=r"reward_lab\(reward=stalling\)"):
        lab.load(SAMPLES / "reward-lab-3.json")


def test_settings_of_format_1_load_whole(lab, tmp_path):
    lab.load(SAMPLES / "reward-lab-1.json")
    assert (lab.battle, lab.learner) == (SAVED, LEARNER)
    assert "episodes=50," in lab.python()
    lab.save(tmp_path / "again.json")
    resaved = tmp_path / "notepad.json"
    resaved.write_text((tmp_path / "again.json").read_text(), "utf-16", newline="\r\n")
    other = widgets.reward_lab(episodes=10)
    other.load(resaved)
    assert other.results.equals(lab.results)


def test_settings_of_format_2_load_whole(lab, tmp_path):
    lab.load(SAMPLES / "reward-lab-2.json")
    assert lab.battle == SAVED.with_rewards(boss_heals=-7).replace(skill_rewards={"Heal": 75.5})
    lab.save(tmp_path / "again.json")
    saved, sample = (
        json.loads(f.read_text()) for f in (tmp_path / "again.json", SAMPLES / "reward-lab-2.json")
    )
    assert saved == sample | {"format_version": 4, "weights": {}}


def test_saving_replaces_only_the_labs_own_untouched_file(lab, tmp_path):
    file = tmp_path / "mine.json"
    lab.save(file)
    lab.set(win=200)
    lab.save(file)
    assert json.loads(file.read_text())["battle"]["rewards"]["win"] == 200
    file.write_text(edited := file.read_text().replace("200.0", "300.0"))
    with pytest.raises(FileExistsError, match="another name"):
        lab.save(file)
    assert file.read_text() == edited


def test_the_save_button_asks_first_and_saved_goes_with_a_change(lab, tmp_path):
    (file := tmp_path / "mine.json").write_text("my notes")
    for action in [("tab", "File"), ("file", "settings", str(file)), ("save", False)]:
        lab._act(*action)
    assert "Replace it" in lab._html() and file.read_text() == "my notes"
    lab._act("save", True)
    assert "Saved as mine.json" in lab._html() and "battle" in json.loads(file.read_text())
    lab.set(win=1)
    assert "Saved as" not in lab._html()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("}\n", "", "not JSON"),
        ("reward lab", "other", "does not hold settings"),
        ('"format_version": 1', '"format_version": 5', "Upgrade"),
        ("1234.5", "NaN", "buff must be a number"),
        ('"episodes": 50', '"episodes": 1000000000', "episodes must be"),
        ('"buff_turns"', '"buf_turns"', "Did you mean 'buff_turns'"),
        ("Sarsa", "os.system", "Unknown kind"),
    ],
)
def test_a_bad_file_is_named_and_changes_nothing(lab, tmp_path, old, new, message):
    file = tmp_path / "bad.json"
    file.write_text((SAMPLES / "reward-lab-1.json").read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        lab.load(file)
    assert (lab.battle, lab.learner) == (Battle(), QLearning())


def test_a_roster_gets_sliders_for_its_skills_and_is_told_which_do_nothing():
    lab = widgets.reward_lab(roster=SAMPLES / "roster-1-full", episodes=10)
    assert lab._controls()["buff"].idle and not lab._controls()["heal_low"].idle
    lab.set(Barrier=5)
    assert lab.results.reward_skills.tolist() == pytest.approx(5 * lab.results["cleric: Barrier"])
    lab._act("hero", 3, "")
    assert lab.battle.skill_rewards == {"Barrier": 5} and lab._controls()["Barrier"].idle


def test_an_edited_roster_is_retrained_and_a_broken_one_is_named(roster):
    lab, jobs = widgets.reward_lab(Battle(roster=roster), episodes=100), roster / "jobs.csv"
    before = lab.results
    jobs.write_text(stronger := re.sub(r"(?m)^warrior,", "warrior,1", jobs.read_text()))
    assert lab.history.changed.tolist() == ["", "roster changed"]
    assert lab.results.won.equals(won(Battle(roster=roster), 100))
    assert not lab.results.won.equals(before.won)
    jobs.write_text(stronger.replace("warrior,1", "warrior,x"))
    assert len(lab.history) == 2 and "jobs.csv" in lab._html()


def test_a_try_comes_back_with_its_own_roster(roster, tmp_path):
    battle, bosses = Battle(roster=roster, without_mp="forbidden"), roster / "bosses.csv"
    lab = widgets.reward_lab(battle, episodes=100)
    first = lab.results
    edit(bosses, "900", "9000")
    assert lab.results.won.max() == 0 < first.won.mean()
    lab._act("back", 0)
    lab._act("tick")
    assert lab.results.equals(first) and "This is an earlier roster" in lab._html()
    lab.set(win=101)
    assert lab.battle == battle.with_rewards(win=101)
    for export in (lab.python, lambda: lab.save(tmp_path / "mine.json")):
        with pytest.raises(ValueError, match="roster is no longer in"):
            export()
    lab._act("reread")
    assert lab.history.boss_hp.iloc[-1] == 9000 and "earlier roster" not in lab._html()
    lab._act("back", 0)
    edit(bosses, "9000", "50")
    assert lab.history.boss_hp.iloc[-1] == 50 and lab.python()


def test_a_try_on_another_roster_that_was_edited_since_comes_back_too(roster):
    lab = widgets.reward_lab(battle := Battle(roster=roster), episodes=10)
    lab.set(roster=None)
    edit(roster / "bosses.csv", "900", "9000")
    lab._act("back", 0)
    assert lab.battle == battle and "earlier roster" in lab._html()


@pytest.mark.parametrize(
    ("name", "value"), [("boss_hp", 1200), ("spread", 0.3), ("boss_target", "random")]
)
def test_an_override_is_shown_outlasts_a_preset_and_can_be_dropped(roster, name, value):
    lab = widgets.reward_lab(Battle(roster=roster), episodes=10)
    lab.set(**{name: value})
    edit(roster / "bosses.csv", "900", "700")
    lab.preset("A better state")
    assert getattr(lab.battle, name) == value and '"A better state" selected' in lab._html()
    assert lab._html().count("overrides the roster") == 1
    assert ("overrides the roster's 700" in lab._html()) == (name == "boss_hp")
    lab._act("drop", name)
    assert lab.history.boss_hp.iloc[-1] == 700 and getattr(lab.battle, name) is None
    assert "overrides the roster" not in lab._html()


def test_a_preset_of_the_study_names_the_overrides_that_it_resets():
    lab = widgets.reward_lab(Battle(boss_hp=840, spread=0.3))
    assert '"The study" selected' not in lab._html()
    lab.preset("Only winning counts")
    said = 'preset "Only winning counts"; boss_hp 840 to 900; spread 0.3 to 0.1'
    assert lab.history.changed.iloc[-1] == said


def test_the_tougher_boss_is_tougher_in_any_roster_and_goes_with_its_preset(roster):
    edit(roster / "bosses.csv", "900", "3000")
    lab = widgets.reward_lab(Battle(roster=roster, boss_hp=5), episodes=10)
    lab.preset("A tougher boss")
    assert lab.battle.boss_hp == 4000 and "boss_hp 5 to 4000" in lab.history.changed.iloc[-1]
    assert '"A tougher boss" selected' in lab._html()
    lab.preset("The study")
    assert lab.battle.boss_hp is None


def test_a_reward_that_would_be_paid_twice_is_refused_and_one_that_only_reads_it_is_not():
    def total(step):
        return step.reward + stalling(step)

    for function in (total, lambda step: total(step) + 1, lambda step: step[2]):
        with pytest.raises(ValueError, match="paid twice"):
            widgets.reward_lab(episodes=10, reward=function)
    lab = widgets.reward_lab(episodes=10, reward=lambda step: 1.0 if step.reward < 0 else 0.0)
    assert (lab.results.reward_own > 0).all()


def test_a_preset_leaves_the_party_alone_and_is_named():
    lab = widgets.reward_lab(Battle(party=["priest", "mage"]), episodes=1000)
    assert re.search(r'"The study" selected', lab._html())
    lab.preset("What we recommend")
    assert lab.battle.party == ("priest", "mage")
    assert re.search(r'"What we recommend" selected', lab._html())


def test_a_learner_that_the_controls_cannot_show_is_refused():
    with pytest.raises(ValueError, match="number or Decay"):
        widgets.reward_lab(learner=QLearning(epsilon=Linear()))


def test_the_warning_names_the_term_and_is_silent_when_all_is_well():
    lab = widgets.reward_lab()
    warnings = {}
    for name in presets():
        lab.preset(name)
        warnings[name] = lab.warning
    assert 'through "heal"' in warnings["A healing farm"]
    assert 'through "buff"' in warnings["The study"]
    assert warnings["A better state, plain rewards"] == warnings["Only winning counts"] == ""


def test_one_change_is_one_training_however_often_the_cell_ran(monkeypatch):
    labs, trained = [widgets.reward_lab(episodes=10) for _ in range(3)], []
    run_trial = session.run_trial
    monkeypatch.setattr(session, "run_trial", lambda *a: trained.append(a) or run_trial(*a))
    labs[-1].set(buff=0)
    labs[-1].pin()
    labs[-1]._act("watch", 3)
    for lab in labs:
        lab.wait()
    assert len(trained) == 1 and "seed 3" in labs[-1]._html()


def test_names_stay_text_in_every_view(roster):
    name = "<u>$x^$"
    jobs = roster / "jobs.csv"
    jobs.write_text(jobs.read_text().replace("mage,", f"{name},"))
    lab = widgets.reward_lab(Battle(roster=roster, party=[name], max_rounds=5), episodes=1)
    for action in [*(("tab", view) for view in VIEWS), ("watch", 0)]:
        lab._act(*action)
        lab._view_jobs.wait()
        assert not lab._action_error and "<u>" not in lab._html() and "&lt;u&gt;" in lab._html()


def test_a_potential_takes_the_learners_discount(lab):
    lab.set(gamma=0.9, potential_health=50)
    assert lab.battle.potential_gamma == lab.learner.gamma == 0.9
