"""The reference tables that take minutes to make: a sample of each is what the code gives now."""

import io

import pandas as pd
import pytest
from conftest import ROOT

from rlnotes import reference
from rlnotes._util.pages import as_csv
from rlnotes.studies.hyrkas.search import FINAL_SEEDS, SEEDS, screen, setting_of
from rlnotes.studies.kikuma.ablation import repair_case

pytestmark = pytest.mark.slow


def assert_same(fresh, kept):
    fresh, kept = pd.read_csv(io.BytesIO(as_csv(fresh))), kept.reset_index(drop=True)
    pd.testing.assert_frame_equal(fresh, kept, check_dtype=False, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("test", ["short", "parties", "curves"])
def test_the_kept_repair(test):
    kept = reference("rpg-repair").query("test == @test")
    case = (kept.won - 0.5).abs().idxmin()  # a rate of 0 or 1 would hide a change
    kept = kept.loc[[case]]
    row = kept.to_dict("records")[0]
    party = row["party"].split(", ")
    assert_same(repair_case(test, party, row["boss_hp"], row["battles"], [row["seed"]]), kept)


def test_the_kept_thule_search():
    kept = reference("thule-search")
    finalists = kept[kept.seeds == len(FINAL_SEEDS)]
    assert finalists.distance.is_monotonic_increasing
    others = kept.drop(finalists.index).query("periods == '128+64'").drop_duplicates("leaders")
    for sample, seeds in ((kept[:1], FINAL_SEEDS), (others, SEEDS)):  # the first is "fitted"
        points = [tuple(setting_of(row).values()) for row in sample.to_dict("records")]
        assert_same(pd.DataFrame(screen(point, seeds) for point in points), sample)


def test_the_findings_in_words_are_those_of_the_kept_results():
    """The README's, the manual's, and the sentences with which the default report opens."""
    readme, manual = (
        (ROOT / name).read_text("utf-8") for name in ("README.md", "docs/reproduce.md")
    )
    count = reference("rpg-claims").verdict.value_counts()
    words = "{} are reproduced, {} are not, and {} cannot be told"
    assert words.format(*count[["reproduced", "not reproduced", "cannot be told"]]) in readme

    verdicts = reference("rpg-frozen-claims").pivot(
        index="id", columns=["rules", "test"], values="verdict"
    )
    holds = verdicts == "reproduced"
    assert list(holds.index[holds["fitted", "frozen"] & ~holds["fitted", "correct"]]) == [
        "T6a",
        "T6b",
    ]
    assert (
        "accounts for 2 claims" in readme
        and not holds["text", "frozen"][["T4a", "T6a", "T6b", "T6c"]].any()
    )
    medians = (
        reference("rpg-frozen-seeds").groupby(["rules", "test", "party"], sort=False).won.median()
    )
    for by_cell in medians.to_numpy().reshape(4, 4).T:
        assert "".join(f" {rate:.0%} |" for rate in by_cell) + "\n" in manual
    claims = reference("rpg-claims").set_index("id").verdict
    assert list(claims.index[claims == "reproduced"]) == ["T4b", "2b", "4", "6b"]
    rpg = reference("rpg-summary")
    assert rpg.text[1:4].round().tolist() == [1, 1, 0]  # the reverse of 0, 0 and 1
    assert rpg["and frozen"][[0, 1, 5]].round(2).tolist() == [0.12, 0, 1]

    thule = reference("thule-summary").set_index("row").text
    paid, unpaid = thule[["beats random", "beats random unpaid"]]
    assert f"wins {paid:.0%} against random play on our rebuild, and {unpaid:.0%} if" in readme
    wins = reference("thule-table-4").pivot(index="reading", columns="row")
    assert (wins.low["beats random"] < wins.high["beats random unpaid"]).all()
    claims = reference("thule-claims").query("reading == 'text'").set_index("id").verdict
    assert list(claims.index[claims == "reproduced"]) == ["7"] and claims["5"] == "not reproduced"
