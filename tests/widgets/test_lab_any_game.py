"""The reward lab on games other than the battle."""

import gc
import json
import re

import gymnasium
import numpy as np
import pytest
from conftest import SAMPLES
from hungry_thirsty import hungry_thirsty
from numba.core import event

from rlnotes import (
    Grid,
    MonteCarlo,
    Outcome,
    Policy,
    QLearning,
    TableGame,
    customise,
    evaluate,
    evaluate_many,
    train_many,
    widgets,
)
from rlnotes.thule import KingOfThule
from rlnotes.widgets.lab import yardsticks
from rlnotes.widgets.lab.config import Config

pytestmark = pytest.mark.slow


def picked_up(step):
    return step.state // 4 % 5 < 4 and step.next_state // 4 % 5 == 4


def taxi(**weights):
    return customise(gymnasium.make("Taxi-v4"), terms={"pickup": picked_up}).with_rewards(**weights)


class Race:
    """A boat must go four lengths forwards. It passes a gate on the second."""

    n_states, n_actions, max_steps = 5, 2, 20

    def reset(self, rng):
        self.place = 0
        return 0

    def step(self, action, rng):
        self.place = max(0, self.place + (1 if action else -1))
        return self.place, 1.0 * (self.place == 4), Outcome.WON if self.place == 4 else False


def gate(step):
    return (step.state, step.next_state) == (1, 2)


def shows_every_view(lab):
    for tab in lab._TABS:
        lab._act("tab", tab)
        assert not lab._action_error and f'class="lab-view lab-{tab.lower()}"' in lab._html()
        lab._extras()
    lab._view_jobs.wait()
    return lab._picture().startswith(b"\x89PNG")


def test_on_taxi_the_bonus_is_blamed_and_the_advice_gives_what_it_promises():
    lab = widgets.reward_lab(taxi(pickup=5), QLearning(), episodes=2000)
    assert (
        "With &#34;pickup&#34; at 0 it would not fail" in lab._html()
        and "Solved exactly" in lab._html()
    )
    assert lab.diagnosis == "reward" and not evaluate(lab.game, lab.best_earner).won.any()
    assert 2 < lab.safe_range("pickup")[1] < 3 and "safe from -109.6 to 2.226" in lab._html()
    advice = lab.advice
    promise = int(re.search(r": wins (\d+)%</button>", lab._html())[1])
    lab.set(**advice)
    assert round(100 * lab.results.won.mean()) == promise > 80 and lab.diagnosis != "reward"


def test_a_reward_is_blamed_even_if_the_learner_has_not_found_the_hack():
    grid = Grid("G.S.......\n#########.")
    game = customise(grid, terms={"far": lambda step: step.next_state == 19})
    lab = widgets.reward_lab(game, QLearning(epsilon=0.05), episodes=300)
    lab.set(far=0.02)
    assert lab.results.won.mean() > 0.5 and lab.diagnosis == "reward"


def test_the_learner_the_discount_and_the_game_get_their_blame():
    lab = widgets.reward_lab(hungry_thirsty(0, 0, 1, 1), episodes=20)
    assert lab.diagnosis == "learner" and "does not find" in lab._html()
    far = customise(Grid("g.S......G", prize=0.5), score=lambda step: step.reward)
    lab = widgets.reward_lab(far, QLearning(gamma=0.5))
    assert lab.diagnosis == "reward" and "Under this discount" in lab._html()
    assert lab.advice["gamma"] > 0.5
    assert widgets.reward_lab(Grid("S.G"), episodes=50).diagnosis == ""
    hopeless = widgets.reward_lab(Grid("S....G", max_steps=3), episodes=50)
    assert (hopeless.diagnosis, hopeless.advice, hopeless.safe_range("base")) == ("fight", {}, None)


@pytest.mark.parametrize(
    "game",
    [
        hungry_thirsty(-1, 0, 2, 1),
        gymnasium.make("FrozenLake-v1"),
        customise(Race(), terms={"gate": gate}),
    ],
    ids=["table", "Gymnasium", "class"],
)
def test_the_labs_numbers_are_those_of_its_program_and_of_its_file(game, tmp_path):
    lab, names = widgets.reward_lab(game, episodes=30), {"game": game}
    lab.set(base=2.5, alpha=0.3, test_epsilon=0.1)
    exec(lab.python(), names)
    assert names["results"].equals(lab.results[names["results"].columns])
    lab.save(tmp_path / "a.json")
    other = widgets.reward_lab(game, episodes=5)
    other.load(tmp_path / "a.json")
    assert other.results.equals(lab.results) and shows_every_view(other)


def test_monte_carlo_keeps_its_name_through_the_controls_the_program_and_the_file(tmp_path):
    learner, names = MonteCarlo(alpha=0.3), {"game": Race()}
    lab = widgets.reward_lab(Race(), learner, episodes=30)
    lab.set(n_steps=2)
    assert lab.learner == QLearning(alpha=0.3, n_steps=2)
    lab.set(n_steps="episode")
    exec(lab.python(), names)
    assert names["learner"] == lab.learner == learner
    lab.save(tmp_path / "a.json")
    saved = json.loads((tmp_path / "a.json").read_text())["learner"]
    assert (saved["kind"], saved["n_steps"]) == ("QLearning", "episode")  # as the format has it
    lab.set(rule="Sarsa")
    lab.load(tmp_path / "a.json")
    assert lab.learner == learner


def test_more_tries_do_not_keep_more_tables(monkeypatch):
    monkeypatch.setattr(yardsticks, "_REMEMBERED", 1)
    monkeypatch.setattr(yardsticks, "_STEPS_AS_PYTHON", 1)
    config = Config(customise(Race(), terms={"gate": gate}), QLearning(), episodes=5)
    finder, kept = yardsticks.Yardsticks(), []
    for weights in ([2], [3, 4, 5, 6]):
        for weight in weights:
            finder.find(config.changed({"gate": weight}), [], lambda *_: None)
        gc.collect()
        kept.append(sum(type(each) is Policy for each in gc.get_objects()))
    assert kept[1] <= kept[0] + 1


def test_settings_of_format_4_load_whole_and_only_where_they_fit(tmp_path):
    lab, sample = widgets.reward_lab(taxi(), episodes=5), SAMPLES / "reward-lab-4-taxi.json"
    lab.load(sample)
    assert lab.game.weights == {"base": 0.5, "pickup": -2.25} and lab.learner.alpha == 0.3
    lab.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(sample.read_text())
    for game, file, message in [
        (gymnasium.make("Taxi-v4"), sample, "the term 'pickup', which this lab lacks"),
        (Grid("SG"), sample, "are for TaxiEnv, but this lab is on a 1x2 Grid"),
        (None, sample, "are for TaxiEnv, but this lab is on a battle"),
        (Grid("SG"), SAMPLES / "reward-lab-2.json", "are for a battle"),
    ]:
        with pytest.raises(ValueError, match=message):
            widgets.reward_lab(game, episodes=1).load(file)


def test_a_game_with_no_table_is_judged_by_the_players_at_hand():
    lab = widgets.reward_lab(Race(), QLearning(epsilon=0.5), episodes=20, reward=gate)
    assert lab.diagnosis == "reward" and "not a proof" in lab._html()
    # Finishing earns gate * 0.99 + 0.99**3, and circling earns gate * 0.99 on every other step.
    circling = sum(0.99**step for step in range(3, 5000, 2))
    assert lab.safe_range("gate")[1] == pytest.approx(0.99**3 / circling, rel=0.01)
    assert not evaluate(lab.game, lab.best_earner).won.any()
    lab.set(**lab.advice)
    assert lab.results.won.mean() == 1 and lab.diagnosis == ""


def test_a_game_too_large_to_solve_says_so_and_falls_back(monkeypatch):
    monkeypatch.setattr(yardsticks, "MAX_TRANSITIONS", 10)
    lab = widgets.reward_lab(Grid("S...G"), episodes=100)
    assert lab.diagnosis == "" and "Too large to solve" in lab._html()
    assert "20 transitions, and the limit is 10" in lab._html()


def test_the_map_marks_the_cells_in_which_the_reward_is_safe():
    lab = widgets.reward_lab(taxi(pickup=2), episodes=5)
    cells = lab.map("pickup", "base")
    edge = lab.safe_range("pickup")[1]
    assert cells.safe.equals(cells.pickup < edge * cells.base) and 0 < cells.safe.mean() < 1
    assert lab._html().count("lab-unsafe") == 1 + (~cells.safe).sum()
    game = taxi(pickup=cells.pickup[9], base=cells.base[9])
    runs = train_many(game, QLearning(), episodes=5)
    assert cells.won[9] == pytest.approx(evaluate_many(game, runs, episodes=200).won.mean())


def test_a_grid_shows_arrows_and_the_best_earner_sees_through_a_state_function():
    lab = widgets.reward_lab(Grid("S.\n#G"), episodes=50)
    lab._act("tab", "Policy")
    assert re.findall(r"rotate\((\d+)\)", lab._html()) == ["90", "180"] * 2
    blind = customise(Grid("S.\n#G"), state=lambda cell: 0, n_states=1)
    lab = widgets.reward_lab(blind, episodes=50)
    assert evaluate(blind, lab.best_earner).length.max() == 2 and shows_every_view(lab)


def test_a_game_with_no_win_is_judged_by_its_own_reward():
    P = Grid("S.G", goal=7).P
    lab = widgets.reward_lab(
        customise(TableGame(P), terms={"stay": lambda s: not s.done}), episodes=50
    )
    assert lab.diagnosis == "reward" and "where 7.00 is possible" in lab._html()
    assert list(lab.history)[:4] == ["changed", "score", "low", "high"]


@pytest.mark.parametrize(
    "outer", [{"state": lambda cell: cell, "n_states": 3}, {"won": lambda s: s.done}]
)
def test_a_score_outlasts_more_customising(outer):
    inner = customise(Grid("S.G"), terms={"stay": lambda s: not s.done}, score=lambda step: -1)
    lab = widgets.reward_lab(customise(inner, **outer), episodes=20)
    assert lab.diagnosis == "reward" and "scores -200, where -2.00 is possible" in lab._html()


def test_a_reward_for_a_gamble_is_not_safe_just_because_the_discount_favours_it_too():
    P = [[[(0.1, 0, 1, True), (0.9, 0, 0, True)], [(1, 1, 0, False)]]]
    P += [[[(1, min(s + 1, 30), s == 30, s == 30)]] * 2 for s in range(1, 31)]
    table = TableGame(P, won=lambda step: step.reward > 0)
    game = customise(table, terms={"gamble": lambda step: (step.state, step.action) == (0, 0)})
    lab = widgets.reward_lab(game, QLearning(gamma=0.9), episodes=20)
    assert lab.diagnosis == "reward"
    assert lab.safe_range("gamble") == pytest.approx((-np.inf, 0.9**30 - 0.1))


def test_a_game_that_cuts_itself_short_is_not_taken_for_its_table():
    class Timed:
        n_states, n_actions, max_steps = 5, 2, 1000

        def __init__(self):
            moves = [(max(0, state - 1), min(state + 1, 4)) for state in range(5)]
            self.P = [[[(1, to, to == 4, to == 4)] for to in row] for row in moves]

        def reset(self, rng):
            self.place = self.time = 0
            return 0

        def step(self, action, rng):
            (_, self.place, reward, done), self.time = self.P[self.place][action][0], self.time + 1
            return self.place, reward, done or (self.time == 10 and Outcome.CUT)

    lab = widgets.reward_lab(customise(Timed(), score=gate), episodes=10)
    assert lab.diagnosis == "reward" and "cuts episodes short" in lab._html()
    assert lab._analysis.diagnosis.yardstick.best_score <= 5


def test_the_program_gives_the_labs_numbers_with_a_term_that_reads_the_reward():
    def goal(step):
        return step.reward > 0

    game = customise(TableGame(Grid("S..G").P, max_steps=50), terms={"gate": gate})
    lab = widgets.reward_lab(game, episodes=20, reward=goal)
    exec(lab.python(), names := {"game": game, "goal": goal})
    assert names["results"].equals(lab.results)


def test_a_slider_takes_the_scale_of_a_typed_weight_and_holds_still_in_a_drag():
    lab = widgets.reward_lab(taxi(pickup=300), episodes=1)
    for action, value, span in [("slide", "1", 1000), ("type", "0.03", 0.1), ("type", "0", 0.1)]:
        lab._act(action, "pickup", value)
        assert lab._controls()["pickup"].slider == (-span, span, span / 100)
    lab.wait()


def test_no_slider_compiles_anything():
    def rich(step):
        return step.next_state.coins - step.state.coins

    for game, term in [
        (hungry_thirsty(0, 0, 1, 1), "hungry"),
        (customise(KingOfThule(), terms={"rich": rich}), "rich"),
    ]:
        lab = widgets.reward_lab(game, episodes=5)
        lab.safe_range(term)
        with event.install_recorder("numba:compile") as compiled:
            lab.set(**{term: 0.25, "base": 0})
            lab.safe_range(term)
        assert not compiled.buffer and lab.results[f"reward_{term}"].abs().sum() > 0


def test_what_the_lab_cannot_do_is_refused_and_names_stay_text():
    with pytest.raises(ValueError, match="setting called 'gamma'"):
        widgets.reward_lab(customise(Grid("SG"), terms={"gamma": gate}))
    with pytest.raises(ValueError, match=r"The term 'odd' returned nan at Step"):
        widgets.reward_lab(customise(Grid("SG"), terms={"odd": lambda step: np.nan}))
    with pytest.raises(TypeError, match=r"gymnasium\.make"):
        widgets.reward_lab("Taxi-v4")
    lab = widgets.reward_lab(
        customise(Grid("S..G"), terms={"<u>'": gate, "length": gate}), episodes=5
    )
    assert lab.diagnosis == "reward" and lab.history["length weight"][0] == 1
    for tab in lab._TABS:
        lab._act("tab", tab)
        assert "<u>" not in lab._html() and "&lt;u&gt;" in lab._html()
    for call, message in [
        (lab.parties, "Only a battle"),
        (lambda: lab.safe_range("x"), "Unknown term"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
