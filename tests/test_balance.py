"""`rlnotes balance`, from the template to the report."""

import codecs
import csv
import json
import warnings
import zipfile

import openpyxl
import pandas as pd
import pytest
from conftest import SAMPLES, edit

from rlnotes import evaluate, widgets
from rlnotes.cli import main
from rlnotes.rpg import Balance, Battle, load_policy, recommended, write_template

pytestmark = pytest.mark.slow

FULL = SAMPLES / "roster-1-full"
PARTY = ["knight", "thief", "wizard", "cleric"]


def balance(*words):
    return main(["balance", *map(str, words)])


def played(roster):
    return evaluate(Battle(roster=roster, party=PARTY), "random", episodes=20, details=True)


def workbook(path, change=lambda book: None):
    """The full sample as a person would keep it: real numbers, title rows and a sheet of notes."""

    def cell(text):
        try:
            return float(text.rstrip("%")) / (100 if "%" in text else 1)
        except ValueError:
            return text or None

    book = openpyxl.Workbook()  # its first sheet stays empty
    for file in FULL.glob("*.csv"):
        sheet = book.create_sheet(file.stem.replace("_", " ").title())
        sheet.append(["My fight"]), sheet.append([])
        for row in csv.reader(file.read_text().splitlines()):
            sheet.append([None, *map(cell, row)])
    book.create_sheet("Notes to self").append(["anything"])
    change(book)
    book.save(path)
    return path


def test_a_workbook_reads_like_the_folder(tmp_path):
    assert played(workbook(tmp_path / "a.xlsx")).equals(played(FULL))


def test_a_workbooks_number_is_never_ambiguous(tmp_path):
    path = workbook(tmp_path / "a.xlsx", lambda book: book["Skills"].cell(4, 4, 1.125))
    assert Battle(roster=path, party=PARTY).skills.power["Power Strike"] == 1.125


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda b: b["Jobs"].cell(4, 3, "lots"), "a.xlsx, sheet Jobs, row 4, column hp: 'lots'"),
        (lambda b: b["Jobs"].cell(4, 3, "=2*200"), "sheet Jobs, row 4, .*no saved result"),
        (lambda b: b["Jobs"].cell(4, 3, "1,500"), "thousands or a decimal"),
        (lambda b: b["Jobs"].cell(3, 14, "luck"), "Unknown column 'luck'"),
        (lambda b: b["Jobs"].cell(4, 11, 95), "column hit: .*such as 40%"),
        (lambda b: b["Jobs"].append([None, "Total", *[9] * 6]), "looks like a sum"),
        (lambda b: b["Skills"].cell(6, 9, "fire"), "column element: It does nothing"),
        (lambda b: b["Affinities"].cell(4, 3, "fyre"), "Did you mean 'fire'"),
        (lambda b: b["Parties"].cell(4, 3, "night"), "Did you mean 'knight'"),
        (lambda b: setattr(b["Items"], "title", "Itemz"), "Unknown sheet 'Itemz'"),
        (lambda b: b.remove(b["Bosses"]), "has no bosses"),
        (lambda b: [b["Items"].append([None, "x", 1]) for _ in range(1000)], "limit of 1,000"),
    ],
)
def test_a_faulty_workbook_is_explained(tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        Battle(roster=workbook(tmp_path / "a.xlsx", change), party=PARTY)


def test_a_damaged_or_inflated_workbook_is_refused(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(workbook(tmp_path / "b.xlsx").read_bytes()[:2000])
    with pytest.raises(ValueError, match="damaged"):
        Battle(roster=tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "b.xlsx", "a", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("more.xml", " " * 21_000_000)
    with pytest.raises(ValueError, match="unpacks to more than"):
        Battle(roster=tmp_path / "b.xlsx")


def test_the_template_is_the_study_and_never_replaces_an_edit(tmp_path, capsys):
    assert balance("--template", tmp_path) == 0
    assert evaluate(Battle(roster=tmp_path), "random").equals(evaluate(Battle(), "random"))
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


def test_the_lab_opens_on_a_workbook(tmp_path):
    lab = widgets.reward_lab(roster=workbook(tmp_path / "a.xlsx"), episodes=100)
    assert list(lab.battle.party) == PARTY and "cleric: Raise" in lab.results
    lab.save(tmp_path / "lab.json")
    lab.load(tmp_path / "lab.json")
    assert list(lab.battle.party) == PARTY
