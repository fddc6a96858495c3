"""`rlnotes balance`, from the template to the report."""

import codecs
import json
import warnings
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
from conftest import SAMPLES, edit

from rlnotes import evaluate, plots
from rlnotes.cli import main
from rlnotes.designer import balance as balance_module
from rlnotes.designer import findings
from rlnotes.designer.rule_search import RuleSearch
from rlnotes.designer.rules import RuleBook
from rlnotes.plots import fonts
from rlnotes.plots.style import plain
from rlnotes.rpg import Balance, Battle, load_policy, recommended, write_template
from rlnotes.rpg.roster_sheets import load_roster

pytestmark = pytest.mark.slow

ATTACKS = RuleBook({"mage": ()})


def balance(*words):
    return main(["balance", *map(str, words)])


def test_the_template_is_the_study_and_never_replaces_an_edit(tmp_path, capsys):
    assert balance("--template", tmp_path) == 0
    copied = Battle(roster=tmp_path, without_mp="lose_turn")
    assert evaluate(copied, "random").equals(evaluate(Battle(), "random"))
    assert "CANNOT BE EXPRESSED" in (tmp_path / "notes.txt").read_text("utf-8")
    edit(tmp_path / "bosses.csv", "900", "901")
    assert balance("--template", tmp_path) == 2 and "bosses.csv holds" in capsys.readouterr().err
    assert balance(tmp_path, "--out", tmp_path) == 2 and "of its own" in capsys.readouterr().err


def test_awkward_names_stay_text_from_japanese_excel_to_the_report(tmp_path, capsys):
    roster, out = write_template(tmp_path / "roster"), tmp_path / "out"
    (roster / "parties.csv").write_text(
        "party,hero 1,hero 2\n=1+1 <b>$x^{$ 勇者,戦士,priest", "utf-8"
    )
    for path in roster.glob("*.csv"):
        text = path.read_text("utf-8-sig").replace("warrior", "戦士").replace("Heal", "ホイミ")
        path.write_bytes(text.encode("cp932"))
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # a missing glyph is one
        assert balance(roster, "--out", out, "--battles", 200, "--seeds", 0) == 0
    assert "will take roughly" in capsys.readouterr().out
    page = (out / "report.html").read_text("utf-8")
    assert "=1+1 &lt;b&gt;$x^{$ 勇者" in page and "<b>$x" not in page and "ホイミ" in page
    assert "勇者</text>" in page
    assert (out / "parties.csv").read_bytes().startswith(codecs.BOM_UTF8)
    assert set(pd.read_csv(out / "parties.csv").party) == {"'=1+1 <b>$x^{$ 勇者"}
    assert json.loads((out / "policy-1.json").read_bytes())["heroes"][0]["job"] == "戦士"


@pytest.fixture
def planted(roster):
    """A roster with faults put in on purpose."""
    with (roster / "skills.csv").open("a") as skills:
        skills.write("Nuke,magic,30,20,one\nFizzle,magic,0.01,50,one\nOrphan,magic,1,1,one\n")
    with (roster / "jobs.csv").open("a") as jobs:
        jobs.write("god,150,60,1,30,8,8,Nuke;Fizzle\ngiant,900,0,90,0,9,9,\nbaby,9,0,1,1,1,1,\n")
    (roster / "parties.csv").write_text("party,hero_1\ngod,god\ngiant,giant\nbaby,baby\n")
    return roster


def test_planted_faults_are_found(planted):
    report = Balance(planted, battles=1000, progress=False)
    found = "\n".join(report.findings())
    for words in (
        "god against boss: one move is enough: Nuke.",
        "giant against boss: too easy",
        "baby against boss: hopeless",
        "giant dominates",
        "Hardly anyone uses Fizzle.",
        "No party was tested with Slash",
        "No job, boss or item has Orphan.",
    ):
        assert words in found
    assert "baby dominates" not in found
    masher = report.parties().query("party == 'giant' and player == 'button masher'").iloc[0]
    assert masher.rounds == pytest.approx(900 / (90 / 2 - 14.4 / 4 - 0.5), abs=1)


def test_two_rosters_are_compared_and_the_policies_load(planted, tmp_path):
    other = write_template(tmp_path / "other")
    (other / "parties.csv").write_text("party,hero_1,hero_2,hero_3\nbaby,warrior,priest,mage\n")
    out = tmp_path / "out"
    assert balance(other, "--compare", planted, "--out", out, "--battles", 500) == 0
    change = pd.read_csv(out / "comparison.csv").set_index("player").loc["simple script"]
    assert change.low <= change.change == -1 < change.high < -0.99
    changes = pd.read_csv(out / "changes.csv").set_index("entry")
    assert changes.second["parties: baby"] == "baby"
    battle, _ = recommended(roster=other)
    assert evaluate(battle, load_policy(out / "policy-1.json", battle)).won.mean() > 0.9


def test_too_many_fights_are_refused_at_once(roster):
    (roster / "parties.csv").write_text(
        "party,hero_1\n" + "".join(f"{n},mage\n" for n in range(501))
    )
    with pytest.raises(ValueError, match="limit is 500"):
        Balance(roster)


def test_a_stalemate_a_near_miss_and_a_reach_past_the_curve_are_told_as_such(roster):
    with (roster / "jobs.csv").open("a") as jobs:
        jobs.write("wall,9000,0,1,1,999,1,\nnearly,150,0,207,0,0,0,\ngiant,9000,0,9000,0,99,0,\n")
    (roster / "parties.csv").write_text("party,hero_1\nwall,wall\nnearly,nearly\ngiant,giant\n")
    found = "\n".join(Balance(roster, battles=10, seeds=[0], max_rounds=20).findings())
    assert "wall against boss: a stalemate" in found
    assert "nearly against boss: just out of reach" in found
    assert "giant dominates against boss: parties with it can beat over 3,600" in found


def test_skill_does_not_pay_where_a_masher_does_nearly_as_well():
    rates = {"button masher": 0.85, "simple script": 0.2, "best found": 0.9}
    parties = pd.DataFrame({"boss": "b", "party": "p", "player": [*rates], "won": rates.values()})
    no_tricks = pd.DataFrame(columns=["boss", "party", "skill", "won"])
    assert findings.of_fights(parties, no_tricks) == [
        "p against b: skill adds little. A button masher wins 85%, and the best 90%."
    ]


@pytest.mark.parametrize(("reach", "words"), [(3, None), (500, "those without it under 225.")])
def test_no_reach_is_claimed_below_the_hps_that_were_played(reach, words):
    jobs = {"boss": "boss", "job": "mage", "parties": 1, "reach": reach, "reach_without": 1}
    jobs = pd.DataFrame([jobs | {"ratio": reach, "off_the_curve": False}])
    skills = pd.DataFrame(columns=["skill", "fights", "uses", "share", "uses_at_real_hp"])
    said = [s for s in findings.of_roster(load_roster(None), jobs, skills, 0.25) if "domin" in s]
    assert [s.partition(", and ")[2] for s in said] == ([words] if words else [])


def test_a_job_that_no_party_has_is_named_and_parties_do_not_wait(planted, monkeypatch):
    hps, play_matchup = [], balance_module.play_matchup

    def watched(battle, *rest):
        hps.append(battle.boss_hp)
        return play_matchup(battle, *rest)

    monkeypatch.setattr(balance_module, "play_matchup", watched)
    (planted / "parties.csv").write_text("party,hero_1\ngiant,giant\n")
    report = Balance(planted, battles=50, seeds=[0], progress=False)
    report.parties(), report.best("giant"), report.compare(report)
    assert hps == [900]
    assert "No party has the job warrior, priest, mage, god or baby." in report.findings()
    assert len(hps) == len(set(hps)) == 12


@pytest.mark.parametrize("name", ["roster-1-full", "roster-2"])
def test_the_best_found_is_below_no_other_player(name):
    report = Balance(SAMPLES / name, battles=2000, seeds=[0], progress=False)
    for party, rows in report.parties().groupby("party"):
        best = rows.set_index("player").loc["best found"]
        assert best.high >= rows.low.max()
        fresh = evaluate(*report.best(party), episodes=2000, seed=77).won.mean()
        assert fresh == pytest.approx(best.won, abs=0.06)


def test_the_planner_can_overturn_a_verdict_of_hopeless(roster, monkeypatch):
    monkeypatch.setattr(
        RuleSearch, "run", lambda self, turns, known: known[0]
    )  # a search that fails
    monkeypatch.setattr("rlnotes.designer.matchups.one_move_players", lambda _: {"Attack": ATTACKS})
    monkeypatch.setattr("rlnotes.designer.matchups.HOPELESS", 0.5)
    # Only a curse in the first two rounds wins, and no script casts one.
    idle = [f"Wait {number}" for number in range(9)]
    for sheet, text in {
        "skills": "skill,effect,power,mp,targets,status\nCurse,afflict,,0,one,curse\n"
        + "".join(f"{name},cure,,0\n" for name in idle),
        "jobs": "job,hp,mp,attack,magic,defence,magic_defence,skills\nmage,80,0,1,1,0,0,Curse;"
        + ";".join(idle),
        "boss_moves": "boss,hp_from,hp_to,skill,weight,target,once\nboss,0,1,Attack,1,first,no",
        "statuses": "status,turns,hp_per_turn\ncurse,9,-25%",
        "parties": "party,hero_1\nalone,mage",
    }.items():
        (roster / f"{sheet}.csv").write_text(text)
    rows = Balance(roster, battles=1, seeds=[0], progress=False).parties().set_index("player")
    assert rows.which["best found"] == "planner"
    assert rows.low["best found"] > rows.high.drop("best found").max()


def test_the_report_names_this_runs_files_when_the_old_ones_were_edited(planted, tmp_path):
    (planted / "parties.csv").write_text("party,hero_1\ngiant,giant\n")
    report = Balance(planted, battles=50, seeds=[0], progress=False)
    report.write(out := tmp_path / "out")
    for name in ("policy-1.json", "rules-1.json", "seeds.csv"):
        (out / name).write_text("mine")
    page = report.write(out).read_text("utf-8")
    policies = pd.read_csv(out / "policies.csv").iloc[0]
    assert (policies.file, policies.rules) == ("policy-1.new.json", "rules-1.new.json")
    assert "seeds.new.csv" in page and "policy-1.json" not in page
    fighters = pd.read_csv(out / "fighters.csv").set_index("fighter")
    assert (fighters.hp["giant"], fighters.attack["boss"]) == (900, 37.5) and "The fighters" in page
    assert page.index("What stands out") < page.index("<svg") < page.index("Every player")


def test_a_name_gets_a_font_that_has_its_letters(monkeypatch):
    assert fonts.fonts_for({"é", "火"}) == ["IPAexGothic"]
    stix = Path(matplotlib.get_data_path()) / "fonts/ttf/STIXGeneral.ttf"
    monkeypatch.setattr(fonts, "_font_files", lambda: [__file__, str(stix)])  # as the system's
    fig, _ = plots.figure(xlabel=plain("\N{MATHEMATICAL FRAKTUR CAPITAL D}ragon"))
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # a missing glyph is one
        assert fig._repr_png_()
