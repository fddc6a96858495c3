import tracemalloc

import pandas as pd
import pytest
from conftest import SAMPLES, edit
from ports import sticks

from rlnotes import evaluate
from rlnotes.template import AI
from rlnotes.thule import KingOfThule

SAMPLE = (SAMPLES / "ai-1.xml").read_text("utf-8")
SAMPLE_2 = (SAMPLES / "ai-2.xml").read_text("utf-8")
OPTIONS = next(line for line in SAMPLE.splitlines() if "<options" in line)


@pytest.mark.parametrize("game", [sticks(), KingOfThule(leaders=1, detail=2)], ids=str)
def test_a_reloaded_ai_plays_and_goes_on_learning_the_same(game, tmp_path):
    ai = AI(game, alpha=0.3, markdown_form="root")
    ai.train(60)
    ai.save(tmp_path / "a.xml")
    again = AI.load(tmp_path / "a.xml", game)
    assert evaluate(game, ai).equals(evaluate(game, again))
    pd.testing.assert_frame_equal(ai.train(20).moves, again.train(20).moves)
    ai.save(tmp_path / "a.xml"), again.save(tmp_path / "b.xml")
    assert (tmp_path / "a.xml").read_bytes() == (tmp_path / "b.xml").read_bytes()


@pytest.mark.parametrize(
    "saved",
    [
        SAMPLE.encode(),
        SAMPLE.replace("\n", "\r\n").encode("utf-8-sig"),
        SAMPLE.encode("utf-16"),
        b"\n" + SAMPLE.replace("<state ", "<!-- mine --><state ").encode(),
        ("\ufeff" + " " * 40_000 + SAMPLE).encode("utf-16-be"),
        SAMPLE.replace(OPTIONS, "").replace("</rlnotes-ai>", OPTIONS + "</rlnotes-ai>").encode(),
    ],
    ids=["frozen", "notepad", "wide", "commented", "padded", "reordered"],
)
def test_a_file_of_format_1_opens_and_plays_exactly(saved, tmp_path):
    (tmp_path / "ai.xml").write_bytes(saved)
    ai = AI.load(tmp_path / "ai.xml", sticks())
    assert "300 games" in repr(ai)
    for left in (4, 5, 7, 8, 10):
        values = ai.values({"left": left, "turn": 0})
        assert max(values, key=values.get) == f"take {left % 3}"
    ai.save(tmp_path / "ai.xml")  # allowed only if the checksum was of the whole file
    assert (tmp_path / "ai.xml").read_text("utf-8") == SAMPLE_2.replace("True", "False")


def test_a_file_of_format_2_opens_whole(tmp_path):
    AI.load(SAMPLES / "ai-2.xml", sticks()).save(tmp_path / "ai.xml")
    assert (tmp_path / "ai.xml").read_text("utf-8") == SAMPLE_2


def test_an_ai_that_has_learned_nothing_reloads(tmp_path):
    AI(sticks()).save(tmp_path / "ai.xml")
    assert "0 states" in repr(AI.load(tmp_path / "ai.xml", sticks()))


@pytest.mark.slow
def test_loading_takes_little_more_memory_than_the_file_and_the_ai(tmp_path):
    ai, path = AI(game := KingOfThule()), tmp_path / "ai.xml"
    ai.train(100)
    ai.save(path)
    AI.load(path, game)  # compiling is not counted
    tracemalloc.start()
    try:
        AI.load(path, game)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3 * path.stat().st_size


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SAMPLE[: len(SAMPLE) // 2], "cut off"),
        ("", "cut off or is not XML"),
        ("<svg/>", "not a saved AI"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><rlnotes-ai>&b;</rlnotes-ai>', "entities"),
        (SAMPLE.replace('format_version="1"', 'format_version="3"'), "Upgrade rlnotes"),
        (SAMPLE.replace('game="sticks"', 'game="Pig"'), "from another game"),
        (SAMPLE.replace('<then state="', '<then state="99', 1), "damaged"),
        (SAMPLE.replace(' q="', ' q="nan" was="', 1), "damaged"),
        (SAMPLE.replace(' visits="', ' was="', 1), "lacks 'visits'"),
        (SAMPLE.replace('<then state="9"', '<then state="900"', 1), "900 stands where"),
        (SAMPLE.replace('<after state="0"', '<after state="3"', 1), "never led to it"),
        (SAMPLE.replace("<after ", "<was "), "no <after> to match"),
        (SAMPLE.replace('substates="8"', 'substates="10"', 1), "there twice"),
        (SAMPLE.replace(' visits="', ' was="', 1)[:-20], "cut off"),
        (SAMPLE.replace(' visits="', ' was="').replace('n="1" game', 'n="3" game'), "Upgrade"),
        (SAMPLE_2.replace(' persist="True"', ""), "lacks 'persist'"),
        (SAMPLE.replace('substates="8"', 'substates="11"', 1), "substates is '11'.* equal to 10"),
        (SAMPLE.replace('possible="0 1"', 'possible="0 2"', 1), "2 stands where .* from 0 to 1"),
        (SAMPLE.replace(' possible="', ' was="', 1), "lacks 'possible'"),
        (SAMPLE.replace('end="win"', 'end="tie"', 1), "end is 'tie'.*'win', 'loss' or 'draw'"),
        (SAMPLE.replace(' times="', ' times="x', 1), "times is 'x.*integer"),
        (SAMPLE.replace('games="300"', 'games="-1"'), "games is '-1'"),
    ],
    ids=range(22),
)
def test_a_bad_file_is_explained(text, message, tmp_path):
    (tmp_path / "ai.xml").write_text(text, "utf-8")
    with pytest.raises(ValueError, match=message):
        AI.load(tmp_path / "ai.xml", sticks())


def test_an_edited_file_is_not_replaced(tmp_path):
    ai = AI(sticks())
    ai.save(path := tmp_path / "ai.xml")
    edit(path, "<options", "<!-- mine --><options")
    ai.train(1)
    with pytest.raises(FileExistsError, match="Choose another name"):
        ai.save(path)
    assert "mine" in path.read_text()
