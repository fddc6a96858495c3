"""Matches, recorded games and the thesis's analysis."""

import numpy as np
import pandas as pd
import pytest

from rlnotes import reference, widgets
from rlnotes.stats import Estimate
from rlnotes.template import AI
from rlnotes.thule import KingOfThule, Match, Study, replay

pytestmark = pytest.mark.slow


def kept(name):
    return reference(f"thule-{name}")


@pytest.mark.parametrize("number", [0, 100, 191])
def test_a_recorded_game_replays_to_its_recorded_end(number):
    match, row = replay(number), kept("games").iloc[number]
    assert (match.winner, match.round) == (row.winner, row.length)


def test_a_game_of_any_period_replays_but_not_under_other_rules():
    game = KingOfThule(players=3)
    period = AI(game).train(3)
    assert replay(2, period, game).winner == period.games.winner[2]
    with pytest.raises(ValueError, match="other rules"):
        replay(2, period)


def test_a_match_takes_only_possible_commands_and_logs_the_opponents_reason():
    match = Match(KingOfThule(), AI(KingOfThule()))
    with pytest.raises(ValueError, match="impossible command"):
        match.play("captain: heal")
    match.play("captain: attack castle")
    assert match.round == 2 and match.leaders.order["captain"] == "attack castle"
    assert any(line.startswith("Orange commands") and "because" in line for line in match.log)
    match.surrender()
    assert match.over and match.winner == 1 and match.commands == []


def test_the_panel_plays_a_round_and_redraws():
    panel = widgets.play(KingOfThule(), "balanced")
    before = panel._picture()
    assert panel._buttons["captain: heal"].disabled
    panel._buttons["hunter: search map"].click()
    panel.wait()
    assert panel._picture() != before and "hunter: search map" in panel._log.value


def test_the_tables_can_be_worked_out_from_the_kept_games():
    first = Study(seeds=range(3)).by_seed().loc[0]
    games, moves, endings = kept("games"), kept("moves"), kept("endings")
    assert len(games) == 192 and first["turns a game"] == games.length[~games.aborted].mean()
    assert first["states after play"] == games.states.iloc[-1]
    enemy = endings.filter(regex="^enemy (captain|hunter|warrior) value").mean(axis=1)
    assert first["5:enemy leader value"] == pytest.approx(np.corrcoef(enemy, endings.result)[0, 1])
    won = moves[(moves.player == moves.game.map(games.winner)) & (moves.game >= 128)]
    commands = won.action[~won.action.str.startswith("vote")]
    assert first["play:forage"] == pytest.approx(commands.str.endswith("forage").mean())


@pytest.mark.parametrize(
    ("measured", "softer"), [("reproduced", "holds here"), ("not reproduced", "fails here")]
)
def test_only_a_claim_about_the_learner_is_called_reproduced(measured, softer, monkeypatch):
    monkeypatch.setattr(Study, "by_seed", lambda *_: pd.DataFrame())
    monkeypatch.setattr(Study, "_without_reflexes", lambda *_: [])
    monkeypatch.setattr("rlnotes.studies.hyrkas.study.measure", lambda *_: Estimate(1, 0, 2))
    monkeypatch.setattr("rlnotes.studies.verdicts.verdict", lambda *_: measured)
    verdicts = Study().claims().groupby("tag").verdict.agg(set).to_dict()
    assert verdicts == {
        "the learner": {measured},
        "calibrated": {softer},
        "rests on our rules": {softer},
    }


def test_the_fitted_account_was_not_chosen_on_the_reported_seeds():
    from rlnotes.studies.hyrkas.search import SEEDS

    assert not set(SEEDS) & set(Study().seeds)
