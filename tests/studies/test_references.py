"""The reference tables that take minutes to make: a sample of each is what the code gives now."""

import io
import itertools

import pandas as pd
import pytest

from rlnotes import reference
from rlnotes._util.pages import as_csv
from rlnotes.studies.hyrkas.search import FINAL_SEEDS, SEEDS, screen, setting_of
from rlnotes.studies.kikuma.ablation import repair_case
from rlnotes.studies.kikuma.readings import OPEN
from rlnotes.studies.kikuma.sweep import baselines_under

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


def test_the_kept_baselines():
    kept = reference("rpg-baselines")
    readings = list(itertools.product(*(OPEN[name] for name in kept if name in OPEN)))
    assert len(kept) == len(readings)
    sample = slice(None, None, 97)  # a prime, so that it meets every value of every open point
    assert_same(pd.DataFrame(map(baselines_under, readings[sample])), kept[sample])


def test_the_kept_thule_search():
    kept = reference("thule-search")
    finalists = kept[kept.seeds == len(FINAL_SEEDS)]
    assert finalists.distance.is_monotonic_increasing
    others = kept.drop(finalists.index).query("periods == '128+64'").drop_duplicates("leaders")
    for sample, seeds in ((kept[:1], FINAL_SEEDS), (others, SEEDS)):  # the first is "fitted"
        points = [tuple(setting_of(row).values()) for row in sample.to_dict("records")]
        assert_same(pd.DataFrame(screen(point, seeds) for point in points), sample)
