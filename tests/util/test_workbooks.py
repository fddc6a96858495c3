"""Rosters as .xlsx workbooks."""

import csv
import re
import zipfile

import openpyxl
import pytest
from conftest import SAMPLES

from rlnotes import evaluate, widgets
from rlnotes.rpg import Battle
from rlnotes.rpg.roster_sheets import load_roster

pytestmark = pytest.mark.slow

FULL = SAMPLES / "roster-1-full"
PARTY = ["knight", "thief", "wizard", "cleric"]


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


def formatted(cell, value, look):
    cell.value, cell.number_format = value, look


def patched(path, pattern, new):
    """The workbook with its XML changed, as openpyxl cannot write it."""
    with zipfile.ZipFile(path) as packed:
        parts = {name: packed.read(name).decode() for name in packed.namelist()}
    assert any(re.search(pattern, xml) for xml in parts.values())
    with zipfile.ZipFile(path, "w") as packed:
        for name, xml in parts.items():
            packed.writestr(name, re.sub(pattern, new, xml))
    return path


def hide_a_list(book):
    book.create_sheet("lists").append(["physical"])
    book["lists"].sheet_state = book["Items"].sheet_state = "hidden"


@pytest.mark.parametrize(
    "change",
    [
        lambda b: b["Skills"].merge_cells("E4:E5"),
        lambda b: b["Boss Moves"].merge_cells("B4:B10"),
        lambda b: b["Jobs"].merge_cells("A1:H1"),
        lambda b: b["Jobs"].cell(2, 2, "=1/0"),
        lambda b: b["Jobs"].cell(4, 9, "Power Strike_x000D_\nArmour Break, Guard"),
        lambda b: b["Boss Moves"].cell(4, 3, 0.5000000000000001),
        lambda b: formatted(b["Skills"]["D4"], 1.8, "0%"),
        *(
            lambda b, look=look: formatted(b["Jobs"]["C4"], b["Jobs"]["C4"].value, look)
            for look in ("0_%", "0*%", r"0\%", '0"%"', '0" ;%"', "_+0", "[$%-409]0", "0;0%")
        ),
        lambda b: formatted(b["Skills"]["D4"], 1.8, "_+0%_)"),
        lambda b: formatted(b["Skills"]["D4"], 1.8, "0.0E+00"),
        hide_a_list,
    ],
)
def test_an_ordinary_feature_changes_nothing(tmp_path, change):
    ours, theirs = load_roster(workbook(tmp_path / "a.xlsx", change)), load_roster(FULL)
    assert ours == theirs


def test_a_formula_is_read_only_if_it_was_calculated(tmp_path):
    path = workbook(tmp_path / "a.xlsx", lambda b: b["Skills"].cell(4, 9, "=TRIM(Z9)"))
    patched(path, r'<c r="I4"><f>(.*?)</f><v ?/?>(</v>)?', r'<c r="I4" t="str"><f>\1</f><v></v>')
    assert load_roster(path) == load_roster(FULL)
    path = workbook(tmp_path / "b.xlsx", lambda b: b["Skills"].cell(4, 5, "=3-3"))
    patched(path, r"</f><v ?/?>(</v>)?", "</f><v>0</v>")  # as XlsxWriter leaves any formula
    with pytest.raises(ValueError, match="no saved result"):
        load_roster(path)
    assert load_roster(patched(path, 'fullCalcOnLoad="1"', "")).skills["Power Strike"].mp == 0


def test_a_strict_open_xml_workbook_is_read(tmp_path):
    path = workbook(tmp_path / "a.xlsx")
    usual = r"schemas.openxmlformats.org/(spreadsheetml|officeDocument|drawingml)/2006"
    patched(path, usual, r"purl.oclc.org/ooxml/\1")
    patched(path, "<workbook ", '<workbook conformance="strict" ')
    patched(path, r"<workbookPr\b", '<workbookPr dateCompatibility="0"')
    assert load_roster(path) == load_roster(FULL)


def test_excels_lock_file_is_named(tmp_path):
    (tmp_path / "~$a.xlsx").write_bytes(b"\x05Guest" + b" " * 159)
    with pytest.raises(ValueError, match="lock file"):
        load_roster(tmp_path / "~$a.xlsx")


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
        (lambda b: b["Skills"].cell(4, 5, '=IF(A2="",0,25)'), "column mp: .*no saved result"),
        (lambda b: b["Skills"].cell(4, 9, "#N/A"), "row 4, column element: It shows the error"),
        (lambda b: b["Skills"].merge_cells("D4:E4"), "row 4, column mp: It is merged"),
        (lambda b: formatted(b["Skills"]["G13"], 0.5, "0%"), "row 13, column amount: .*points"),
        (lambda b: formatted(b["Statuses"]["D10"], 0.5, "+0%"), "column attack: .*write 150%"),
        (lambda b: formatted(b["Statuses"]["D10"], 0.5, r"\+0%"), "column attack: .*write 150%"),
        (lambda b: formatted(b["Skills"]["G13"], 0.5, '"a;"0%'), "column amount: .*points"),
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


def test_the_lab_opens_on_a_workbook(tmp_path):
    lab = widgets.reward_lab(roster=workbook(tmp_path / "a.xlsx"), episodes=100)
    assert list(lab.battle.party) == PARTY and "cleric: Raise" in lab.results
    lab.save(tmp_path / "lab.json")
    lab.load(tmp_path / "lab.json")
    assert list(lab.battle.party) == PARTY
