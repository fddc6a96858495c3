"""The battle as a scene: what it shows is what the rules did."""

import html
import re
import shutil
import threading

import numpy as np
import pytest
from browser import command, fits, panel_in, settled
from conftest import SAMPLES
from playwright.sync_api import expect

from rlnotes import QLearning, evaluate, train, widgets
from rlnotes.designer.rules import Condition, Rule, RuleBook
from rlnotes.rpg import Battle, Fight, Planner, replay
from rlnotes.rpg.rules.tactics import Quantity
from rlnotes.widgets.battle import watching

FULL = Battle(
    roster=SAMPLES / "roster-1-full", party=["knight", "thief", "wizard", "cleric"], max_rounds=12
)
RULES = RuleBook(
    {
        "warrior": (Rule("Slash", (Condition(Quantity.ROUND, True, 3),)), Rule("Slash")),
        "priest": (Rule("Heal", (Condition(Quantity.LOWEST_HP, True, 0.5),)),),
        "mage": (),
    }
)


def words(panel):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", panel._html())).split())


def moments(panel):
    for line in range(panel._last + 1):
        panel._act("seek", line)
        yield line, panel._facts()


def click(panel, *moves):
    for move in moves:
        (option,) = (o for o in panel._facts()["actions"].options if o and o.name == move)
        panel._act("move", option.action, panel._at)


def hand_over(panel, name):
    panel._act("player", name)
    panel.wait()


def table_for(battle):
    return np.random.default_rng(0).integers(3, size=(battle.n_states, battle.n_actions))


@pytest.mark.parametrize(
    ("battle", "player"),
    [
        (FULL, "random"),
        (FULL, table_for(FULL)),
        (Battle(actions="joint", boss_hp=300), "cautious"),
        (Battle(actions="joint", boss_power=4), table_for(Battle(actions="joint"))),
        (Battle(actions="shared", max_rounds=9), "random"),
        (Battle(boss_power=4), lambda seen: seen.round % 3),
        (Battle(boss_hp=200), RULES),
        (Battle(max_rounds=5), Planner(base="cautious", rollouts=2)),
    ],
)
def test_every_line_shows_the_battle_that_evaluate_played(battle, player):
    fight, (result,) = (
        replay(battle, player, seed=3),
        evaluate(battle, player, episodes=1, seed=3).itertuples(),
    )
    panel, last = widgets.step_through(fight), len(fight.log)
    for line, facts in moments(panel):
        fighters, status = panel._timeline.snapshot(line).fighters, fight.status(line)
        assert [*fighters["hp"], *fighters["mp"]] == [*status.hp, *status.mp]
        assert (facts["ending"] is not None) == (line == last)
        assert sum(o.chosen for o in facts["actions"].options if o) == bool(
            facts["actions"].options
        )
    assert facts["total"] == pytest.approx(result.reward)
    assert facts["stage"].round == result.length
    assert ("Victory" in words(panel)) == result.won


def test_statuses_stocks_and_blows_appear_on_their_own_line():
    fight = replay(FULL, "random", seed=1)
    log, names, seen = fight.log, list(FULL.fighters.index), set()
    for line, facts in list(moments(widgets.step_through(fight)))[1:]:
        event, stage = log.iloc[line - 1], facts["stage"]
        potions = log[:line].text.str.contains("uses Potion").sum()
        assert stage.stocks[0][:2] == ("Potion", 3 - potions)
        target = stage.fighters[names.index(event.target or event.fighter)]
        if "now has" in event.text:
            assert any(badge.tip.startswith(event.move) for badge in target.badges)
            seen.add("status")
        elif " damage, " in event.text:
            assert target.numbers[0].drawn.rstrip("!") == f"-{event.amount:g}"
            assert stage.fighters[names.index(event.fighter)].move and stage.paths
            seen.add("blow")
    assert seen == {"status", "blow"} and potions


def test_a_move_says_what_it_will_do():
    panel = widgets.fight(Battle(spread=0))
    for move in ["Slash", "Buff", "Lightning", "Thunder Slash"]:
        line, options = panel._at, panel._facts()["actions"].options
        click(panel, move)
        about = next(option.about for option in options if option.name == move)
        assert f"{panel._timeline.fight.entries[line].amount:g} " in about


def test_an_agent_shows_its_state_and_its_values():
    battle = Battle(sees=["hero", "mp", "weakest", "buff"])
    run, fight = train(battle, QLearning(), episodes=50), Fight(battle, seed=2)
    panel = watching(battle, run.policy, seed=2, name="the agent")
    assert "warrior's turn MP for all skills weakest 75 to 100% not buffed" in words(panel)
    for _, facts in moments(panel):
        if (actions := facts["actions"]).hero is not None:
            shown = [float(option.value.replace(",", "")) for option in actions.options]
            assert actions.state == fight.state
            assert shown == pytest.approx(run.q[fight.state], rel=0.01)
            fight.act(next(option.name for option in actions.options if option.chosen))
    assert fight.outcome


def test_a_rule_book_names_the_rule_that_applied():
    panel = widgets.step_through(replay(Battle(), RULES))
    notes = [facts["actions"].note for _, facts in moments(panel)]
    assert notes[:2] == ["Its rule: if it is before round 3, Slash.", "None of its rules applies."]
    assert notes[8] == "Its rule: Slash whenever it can."
    assert "Its rule: if an ally is under half HP, Heal." in notes


def test_handing_over_taking_back_and_going_back_keep_the_dice():
    battle = Battle()
    panel, scripted = widgets.fight(battle, seed=4), replay(battle, "cautious", seed=4)
    opening = list(scripted.log.query("fighter != 'boss'").move[:4])
    click(panel, *opening)
    panel._act("move", 0, 0)  # a click that arrives late
    hand_over(panel, "cautious")
    assert repr(panel._timeline.fight) == repr(scripted) and panel._playing and panel._at == 5

    panel._act("seek", 4)
    hand_over(panel, "")
    click(panel, "Attack", "Heal")
    panel._act("seek", 1)
    click(panel, "Buff", "Fireball")
    by_code = Fight(battle, seed=4)
    for move in [opening[0], "Buff", "Fireball"]:
        by_code.act(move)
    assert repr(panel._timeline.fight) == repr(by_code)
    panel._act("again")
    assert "seed 5" in words(panel) and panel._last == 0


def test_a_slow_or_broken_player_leaves_the_reader_in_command():
    go_on = threading.Event()
    players = {"slow": lambda seen: go_on.wait() * 0, "broken": lambda seen: 1 // 0}
    panel = widgets.fight(Battle(), players=players)
    panel._act("player", "slow")
    assert "slow is thinking" in words(panel)
    panel._act("player", "")
    click(panel, "Slash")
    go_on.set()
    panel.wait()
    assert panel._last == 1 and not panel._busy
    hand_over(panel, "broken")
    assert "broken cannot go on" in panel._action_error and "Choose a move" in words(panel)


def test_a_roster_of_ones_own_gets_figures_and_its_names_stay_text(tmp_path):
    job, roster = "<b>Marshal of the Western Marches</b>", tmp_path / "roster"
    for sheet in shutil.copytree(SAMPLES / "roster-1-full", roster).glob("*.csv"):
        text = sheet.read_text("utf-8").replace("knight", job).replace("dragon", "<b>&")
        sheet.write_text(text.replace("Potion", "<b>Tea"), "utf-8")
    panel = widgets.fight(Battle(roster=roster, party=[job, job, "thief", "cleric"]))
    fighters = panel._facts()["stage"].fighters
    assert [f.look for f in fighters] == ["warrior", "warrior", "rogue", "priest", "ogre"]
    assert [f.name[-3:] for f in fighters[:2]] == ["… 1", "… 2"]
    hand_over(panel, "random")
    panel._act("seek", 30)
    assert not re.search("<b>(Mar|&[^l]|Tea)", panel._html()) and job in words(panel)
    assert panel._picture().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: widgets.fight("battle"), "must be a Battle"),
        (lambda: widgets.fight(Battle(), players=["cautious"]), "players must be a dict"),
        (lambda: widgets.fight(Battle(), players={"": "random"}), "needs a name"),
        (lambda: widgets.fight(Battle(), players={"a": "careful"}), "script"),
        (lambda: widgets.fight(Battle(), players={"a": np.zeros(7)}), "another game"),
        (lambda: widgets.step_through(Battle()), "needs a Fight"),
        (lambda: widgets.step_through(Fight(Battle()), line="end"), "line must be"),
    ],
)
def test_bad_input_is_refused_in_the_cell(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.slow
def test_a_battle_in_the_browser(jupyter):
    cell = "from rlnotes import rpg, widgets\nwidgets.fight(rpg.Battle(boss_hp=80))"
    fight = Fight(Battle(boss_hp=80))
    with jupyter.open("battle.ipynb", [cell]) as page:
        command(page, "notebook:run-all-cells")
        panel = panel_in(page)
        attack, count = panel.locator(".rl-b-move").first, panel.locator(".rl-count")
        again, banner = (
            panel.get_by_role("button", name="New battle"),
            panel.locator(".rl-b-banner"),
        )
        places = attack.bounding_box(), again.bounding_box()
        attack.dblclick(delay=100)
        fight.act("Attack")
        assert settled(panel).locator(".rl-b-line").count() == 1
        while not fight.outcome:
            fight.act("Attack")
            page.keyboard.press("Enter")
            expect(count).to_contain_text(f"line {len(fight.log)} of")
        expect(banner).to_contain_text("Victory")
        assert panel.locator(".rl-b-line span").all_inner_texts() == list(fight.log.text)
        assert fits(panel) and (attack.bounding_box(), again.bounding_box()) == places

        again.click()
        expect(count).to_have_text("line 0 of 0")
        attack.click()
        panel.get_by_label("speed").select_option("40")
        panel.get_by_role("button", name="cautious").click()
        expect(banner).to_contain_text("Victory")
        assert fits(panel)


def test_a_numbered_hero_takes_no_article():
    twins, single = Battle(party=["mage", "mage"]), Battle(party=["mage"])
    assert "Mage 1's turn" in html.unescape(widgets.fight(twins)._html())
    assert "The mage's turn" in html.unescape(widgets.fight(single)._html())
    with pytest.raises(ValueError, match="move for mage 1"):
        Fight(twins).act("Dance")
