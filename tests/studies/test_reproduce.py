import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from conftest import ROOT, SAMPLES, python
from PIL import Image

from rlnotes import reference
from rlnotes._util.files import write_atomically
from rlnotes._util.folders import Folder
from rlnotes._util.pages import Table
from rlnotes._util.results import as_csv, from_csv
from rlnotes.cli import main
from rlnotes.rpg import Study
from rlnotes.studies.paper import latex

pytestmark = pytest.mark.slow


def reproduce(out, *options):
    return main(["reproduce", "--out", str(out), *options])


def record(folder):
    return json.loads((folder / "record.json").read_text())


def assert_figures_are_current(fresh):
    kept, advice = ROOT / "figures", "figures/ is stale: run `make figures`"
    assert {p.name for p in kept.glob("*.png")} == {p.name for p in fresh.glob("*.png")}, advice
    index = (kept / "index.md").read_text("utf-8")
    unlinked = re.sub(r"\[(\S+ipynb)\]\(\S+\)", r"\1", index)
    assert unlinked == (fresh / "index.md").read_text("utf-8"), advice
    assert all((kept / link).exists() for link in re.findall(r"\]\((\S+)\)", index))


def assert_fit_for_a_paper(out):
    index, report = ((out / name).read_text("utf-8") for name in ("index.md", "report.html"))
    for author, name, figures in (("Kikuma", "rpg", 4), ("Hyrkäs", "thule", 9)):
        for kind, count, forms in (("Figure", figures, "png pdf svg txt"), ("Table", 6, "csv tex")):
            for number in range(1, count + 1):
                stem = f"{name}-{kind.lower()}-{number}"
                assert all((out / f"{stem}.{form}").stat().st_size for form in forms.split())
                assert re.search(rf"{kind} {number} .*{stem}.*ipynb", index)
                assert f"{author}, {kind} {number}" in report
    for path in out.glob("*.png"):
        with Image.open(path) as image:
            assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)
            assert round(image.width / 300 * 25.4) in (88, 180), path.name
        opening = " ".join(path.with_suffix(".txt").read_text("utf-8").split()[:4])
        assert opening not in path.with_suffix(".svg").read_text("utf-8"), path.name


@pytest.mark.full
def test_the_wheel_reproduces_the_reference_results_from_any_folder(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site, out = tmp_path / "site", tmp_path / "résultats 1"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    assert list(site.glob("rlnotes/notebooks/*.ipynb"))
    command = [sys.executable, "-m", "rlnotes", "reproduce", "--out", out, "--check"]
    done = subprocess.run(command, cwd=site, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Compiling" in done.stderr  # so it was the unpacked copy that ran

    assert {path.name for path in out.glob("[!.]*")} == {*record(out)["files"], "record.json"}
    assert_figures_are_current(out)
    assert_fit_for_a_paper(out)
    for number, panels in {1: 3, 2: 3, 3: 9, 4: 7}.items():
        data = pd.read_csv(out / f"rpg-figure-{number}.csv")
        assert len(data) == panels * 1000
        assert (out / f"rpg-figure-{number}.png").read_bytes().startswith(b"\x89PNG")
        assert "<svg" in (out / f"rpg-figure-{number}.svg").read_text("utf-8")
    for name in ("rpg-table-4", "rpg-chances", "thule-table-4", "thule-table-6"):
        assert pd.read_csv(out / f"{name}.csv").low.min() >= 0, name  # counts and shares
    assert "not reproduced" in (out / "report.html").read_text("utf-8")


def test_a_preset_is_marked_on_each_figure_and_table(tmp_path):
    options = ["--preset", "fitted", "--part", "experiment-3", "--seeds", "0-2"]
    assert reproduce(tmp_path, *options) == 0
    for name in ("rpg-figure-4.txt", "rpg-table-6.tex", "index.md"):
        assert "fitted after the fact" in (tmp_path / name).read_text("utf-8")
    assert "is no evidence" in (tmp_path / "report.html").read_text("utf-8")
    assert pd.read_csv(tmp_path / "rpg-table-6.csv").measured[:4].max() < 0.05  # the warriors


def test_text_stays_text_in_latex():
    shown = pd.DataFrame({"a_b": [r"\input{x} & 5%", "[1]"], "n": ["-1.5", "2"]})
    text = latex(Table("t", "#1", shown, shown))
    assert r"\textbackslash{}input\{x\} \& 5\% & $-$1.5 \\" in text
    assert r"a\_b" in text and "{[}1]" in text and r"\caption{\#1}" in text


def test_one_part_with_other_seeds_and_readings(tmp_path, capsys):
    readings = ["boss_target=random", "rewards.buff=0", "ties=first", "test_epsilon=0.01"]
    options = ["--part", "experiment-1", "--seeds", "4,8-9", *(f"--reading={r}" for r in readings)]
    assert reproduce(tmp_path, *options, "--check") == 1
    assert "rpg-table-4.csv, column measured" in capsys.readouterr().out
    made = record(tmp_path)
    assert made["seeds"] == [4, 8, 9] and "numba" in made["versions"]
    assert made["options"]["rpg"]["battle"]["rewards"]["buff"] == 0
    assert not (tmp_path / "rpg-table-5.csv").exists()
    assert "boss_target=random" in (tmp_path / "report.html").read_text("utf-8")


def test_the_amount_of_training_reaches_all_four_cells(tmp_path):
    assert reproduce(tmp_path, "--part=frozen-test", "--seeds=0-2", "--reading=episodes=30") == 0
    seeds = pd.read_csv(tmp_path / "rpg-frozen-seeds.csv").query("party == 'mage, mage, priest'")
    for (rules, test), rows in seeds.groupby(["rules", "test"]):
        state = {"correct": "updated", "frozen": "frozen"}[test]
        alone = Study.preset(rules, seeds=range(3), episodes=30, test_state=state)
        assert rows.reward.tolist() == pytest.approx(
            alone.by_seed(["mage", "mage", "priest"]).reward.tolist()
        )
    assert "episodes=30" in (tmp_path / "rpg-summary.tex").read_text("utf-8")


def test_three_seeds_are_enough_for_a_report(tmp_path):
    assert reproduce(tmp_path, "--part", "claims", "--part", "many-seeds", "--seeds", "0-2") == 0
    assert (
        pd.read_csv(tmp_path / "rpg-claims.csv", index_col="id").verdict["2b"] == "cannot be told"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--part", "experiment1"], "Did you mean 'experiment-1'"),
        (["--reading", "boss_targe=random"], "Did you mean 'boss_target'"),
        (["--reading", "spread=nan"], "spread must be a number from 0 to 1"),
        (["--reading", "party="], "is empty"),
        (["--reading", "roster=3"], "There is no 3"),
        (["--reading", "thule.episodes=0"], "episodes must be a whole number"),
        (["--seeds", "3"], "at least 3 seeds"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(tmp_path, capsys, options, message):
    assert reproduce(tmp_path / "out", *options) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_edits_survive_and_our_own_files_are_renewed(tmp_path):
    (tmp_path / "c.txt").write_text("mine from the start")
    Folder(tmp_path, "record.json").write(dict.fromkeys(["a.txt", "b.txt", "c.txt"], b"1"), {})
    (tmp_path / "a.txt").write_text("edited")
    Folder(tmp_path, "record.json").write({"d.txt": b"1"}, {})
    (tmp_path / "record.json").write_text((tmp_path / "record.json").read_text() + "\n")
    Folder(tmp_path, "record.json").write(dict.fromkeys(["a.txt", "b.txt", "c.txt"], b"2"), {})
    assert {path.name: path.read_text() for path in tmp_path.glob("*.txt")} == {
        "a.txt": "edited",
        "a.new.txt": "2",
        "b.txt": "2",
        "c.txt": "mine from the start",
        "c.new.txt": "2",
        "d.txt": "1",
    }
    notes = json.dumps(record(tmp_path) | {"notes": "mine"})
    (tmp_path / "record.json").write_text(notes)
    Folder(tmp_path, "record.json").write({}, {})
    assert (tmp_path / "record.json").read_text() == notes


def test_a_record_of_format_1_opens(tmp_path):
    out = shutil.copytree(SAMPLES / "record-1", tmp_path / "out")
    assert reproduce(out, "--part", "experiment-2") == 0
    assert not list(out.glob("*.new*"))
    assert record(out)["earlier"][0]["seeds"] == [4, 8, 15]


def three_files(folder, run):
    out = Folder(folder, "record.json")
    out.write(dict.fromkeys(["a.csv", "b.csv", f"{run}.csv"], run.encode()), {})
    return out.diverted


@pytest.mark.parametrize("error", [PermissionError, KeyboardInterrupt])
def test_a_folder_is_written_whole_or_left_untouched(tmp_path, monkeypatch, error):
    three_files(tmp_path, "old")
    before, replace = {p.name: p.read_bytes() for p in tmp_path.iterdir()}, Path.replace

    def refusing(draft, target):  # as Windows does while Excel has the file open
        if target.name == "b.csv":
            raise error
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", refusing)
    with pytest.raises(error, match=r"b\.csv cannot be replaced|^$"):
        three_files(tmp_path, "new")
    assert {p.name: p.read_bytes() for p in tmp_path.iterdir()} == before


def test_after_a_kill_our_files_are_still_known_as_ours(tmp_path):
    three_files(tmp_path, "old")
    python(f"""
import os, pathlib, rlnotes._util.folders as folders
replace = pathlib.Path.replace
pathlib.Path.replace = lambda a, b: os._exit(0) if b.name == "b.csv" else replace(a, b)
folder = folders.Folder(pathlib.Path({str(tmp_path)!r}), "record.json")
folder.write({{"a.csv": b"", "b.csv": b""}}, {{}})
""")
    assert record(tmp_path)["unfinished"] and not (tmp_path / "a.csv").read_bytes()
    assert three_files(tmp_path, "new") == {} and "unfinished" not in record(tmp_path)
    assert len([path for path in tmp_path.iterdir() if path.suffix != ".lock"]) == 5


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(TypeError):
        write_atomically(tmp_path / "a", None)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


def test_text_stays_text_in_a_spreadsheet():
    assert as_csv(pd.DataFrame({"=a": ["=1+1"], "n": [-1.5]})) == b"'=a,n\n'=1+1,-1.5\n"


def test_a_kept_table_reads_without_the_spreadsheets_apostrophes():
    frame = pd.DataFrame({"=a": ["=1+1", "-5 points", "'tis", "+"], "n": [-1.5, 0, 1, 2]})
    assert from_csv(as_csv(frame)).equals(frame)
    measured = (
        reference("thule-claims").measured.tolist() + reference("rpg-claims").measured.tolist()
    )
    assert {text[0] for text in measured} & {"-", "'"} == {"-"}


def test_a_fault_of_ours_is_not_blamed_on_the_input(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("rlnotes.studies.kikuma.trials.TRIALS", None)
    with pytest.raises(TypeError, match="NoneType"):
        reproduce(tmp_path, "--part", "experiment-1")
    assert "a fault in rlnotes" in capsys.readouterr().err
