"""Matches, recorded games and the thesis's analysis."""

import numpy as np
import pytest

from rlnotes import reference
from rlnotes.studies.hyrkas.records import arithmetic
from rlnotes.studies.hyrkas.search import FINAL_SEEDS, SEEDS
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


def test_the_control_is_the_same_experiment_with_an_unpaid_ai_and_training_is_a_setting():
    settings = {"seeds": range(3), "episodes": 10, "progress": False}
    claims = Study(**settings).claims().set_index(["reading", "id"])
    unpaid = Study(options={"win": 0, "loss": 0}, **settings)
    assert claims.control_measured.tolist() == unpaid.claims().measured.tolist()
    assert (claims.control_measured != claims.measured).any()
    games = unpaid.by_seed("fitted")[["games finished", "games aborted"]].sum(axis=1)
    assert (games == 10 + 96).all()
    with pytest.raises(ValueError, match="Choose from 'text' or 'fitted'"):
        unpaid.by_seed("split")


def test_the_fitted_reading_was_not_chosen_on_the_reported_seeds():
    assert not {*SEEDS, *FINAL_SEEDS} & set(Study().seeds)


def test_the_fitted_reading_stays_near_tables_4_and_6_on_fresh_seeds():
    fitted = Study(seeds=range(50, 70), progress=False).by_seed("fitted").mean()
    theirs = {"turns a game": 11, "states after training": 3586, "states after play": 7257}
    assert fitted[list(theirs)].to_dict() == pytest.approx(theirs, rel=0.15)
    assert fitted["gap to table 6"] <= 0.035


def test_with_two_players_the_villages_correlations_are_opposites():
    two = kept("players").query("variant == '2 players'").set_index("row").measured
    assert two["own village value"] == pytest.approx(-two["enemy village value"])


def test_the_arithmetic_of_table_4():
    options, needed, turns = arithmetic().values()
    new_states, tried = 7257 - 3586, 0.98 * 3586 * options
    assert (tried + new_states) / (7257 * options) == pytest.approx(0.59)
    assert needed == pytest.approx(tried) and needed > 6 * turns == 6 * 192 * 11
