"""The reward lab, driven from code."""

import json

import pytest
from conftest import SAMPLES

from rlnotes import Decay, Linear, PerVisit, QLearning, Sarsa, widgets
from rlnotes._support.checks import settings_of
from rlnotes.cli import main
from rlnotes.rpg import Battle, Rewards
from rlnotes.widgets.lab import panel
from rlnotes.widgets.lab.recipe import presets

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


@pytest.fixture
def lab():
    return widgets.reward_lab(episodes=100)


def test_there_is_a_control_for_every_reward_term_and_reading(lab):
    others = {"party", "rewards", "roster", "sees", "skill_rewards"}  # each has several
    others.add("potential_gamma")  # which follows gamma
    assert settings_of(Rewards).keys() | settings_of(Battle).keys() - others <= lab._controls.keys()


def test_the_printed_python_gives_the_labs_numbers():
    lab, names = widgets.reward_lab(UNUSUAL, LEARNER, episodes=50), {}
    exec(lab.python(), names)
    assert (names["battle"], names["learner"]) == (UNUSUAL, LEARNER)
    assert names["results"].equals(lab.results[["won", "reward", "length"]])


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


def test_saving_replaces_only_the_labs_own_untouched_file(lab, tmp_path):
    file = tmp_path / "mine.json"
    lab.save(file)
    lab._controls["win"].value = 200
    lab.save(file)
    assert json.loads(file.read_text())["battle"]["rewards"]["win"] == 200
    file.write_text(edited := file.read_text().replace("200.0", "300.0"))
    with pytest.raises(FileExistsError, match="another name"):
        lab.save(file)
    assert file.read_text() == edited


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("}\n", "", "not JSON"),
        ("reward lab", "other", "does not hold settings"),
        ('"format_version": 1', '"format_version": 3', "Upgrade"),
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


def test_settings_of_format_2_load_whole(lab, tmp_path):
    lab.load(SAMPLES / "reward-lab-2.json")
    assert lab.battle == SAVED.with_rewards(boss_heals=-7).replace(skill_rewards={"Heal": 75.5})
    lab.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (SAMPLES / "reward-lab-2.json").read_bytes()


def test_a_roster_gets_sliders_for_its_skills_and_none_that_do_nothing():
    lab = widgets.reward_lab(roster=SAMPLES / "roster-1-full", episodes=10)
    controls = lab._controls
    assert controls["buff"].disabled and not controls["heal_low"].disabled
    next(s for s in controls._skill_row.children if s.description == "Barrier").value = 5
    assert lab.results.reward_skills.tolist() == pytest.approx(5 * lab.results["cleric: Barrier"])
    controls["hero 4"].value = None
    assert lab.battle.skill_rewards == {"Barrier": 5}
    assert "Barrier" not in [slider.description for slider in controls._skill_row.children]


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
    run_trial = panel.run_trial
    monkeypatch.setattr(panel, "run_trial", lambda *a: trained.append(a) or run_trial(*a))
    labs[-1]._controls["buff"].value = 0
    labs[-1].pin()
    labs[-1]._watch.selected_index = 0
    for lab in labs:
        lab.wait()
    assert len(trained) == 1
    assert len(labs[-1]._stepper._lines) > 20


def test_names_stay_text(roster):
    name = "<i>$x^$"
    jobs = roster / "jobs.csv"
    jobs.write_text(jobs.read_text().replace("mage,", f"{name},"))
    lab = widgets.reward_lab(Battle(roster=roster, party=[name]), episodes=10)
    assert "<i>" not in lab._summary.value + lab._code.value and "&lt;i&gt;" in lab._summary.value


def test_rlnotes_lab_never_touches_a_students_work(tmp_path):
    command = ["lab", str(tmp_path), "--copy-only"]
    assert main(command) == 0
    tour, theory, *_ = notebooks = sorted(tmp_path.glob("*.ipynb"))
    original = theory.read_bytes()
    tour.write_text("my work")
    theory.unlink()
    assert main(command) == 0
    assert (tour.read_text(), theory.read_bytes()) == ("my work", original)
    assert sorted(tmp_path.glob("*.ipynb")) == notebooks


def test_a_potential_takes_the_learners_discount(lab):
    lab._controls["gamma"].value, lab._controls["potential_health"].value = 0.9, 50
    lab.wait()
    assert lab.battle.potential_gamma == lab.learner.gamma == 0.9
