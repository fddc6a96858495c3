"""King of Thule as a scene: its sums, its fog, and a whole game by hand."""

import html
import json
import re

import numpy as np
import pytest

from rlnotes import widgets
from rlnotes.template import AI
from rlnotes.thule import KingOfThule, Match, advice, replay
from rlnotes.thule.fog import fogged
from rlnotes.thule.round_log import in_sight
from rlnotes.thule.rules.basics import NONE, Order, castle_strength
from rlnotes.thule.rules.rounds import can_command
from rlnotes.thule.settings import ACTIONS
from rlnotes.widgets import thule_text as words

GAMES = [
    KingOfThule(),
    KingOfThule(players=3, start="anywhere", rules={"volley": 5, "forage_coins": 1}),
    KingOfThule(players=6, start="anywhere", votes="by_lot", rules={"tax_step": 7}),
    KingOfThule(leaders=1, attack_margin=0, return_at_home=False, rules={"max_rounds": 25}),
    KingOfThule(players=4, reflexes=False, opponent=["raider", "balanced"]),
]


@pytest.fixture(scope="module")
def histories():
    matches = (Match(game, seed=seed) for game in GAMES for seed in range(4))
    return [match.finish("random").rounds for match in matches]


@pytest.fixture(scope="module")
def pairs(histories):
    """Each round, after the position that it began from."""
    return [(h[n].position, record) for h in histories for n, record in enumerate(h[1:])]


def amounts(world):
    found = {("tax", ()): world.now.tax, ("castle", ()): castle_strength(world)}
    for player in range(world.n_players):
        found["coins", (player,)] = world.players[player].coins
        found |= {
            ("diplomacy", (one, player)): world.diplomacy[one, player] for one in range(player)
        }
    for what in ("wounds", "minions", "level"):
        found |= {
            (what, (who,)): getattr(world.leaders[who], what) for who in range(3 * world.n_players)
        }
    return found


def read_sum(line):
    """The first number, the total of the left side, and the right side."""
    left, right = re.sub(r"\(.*?\)", "", line).replace(words.MINUS, "-").split("=")
    numbers = [int(n.replace(" ", "")) for n in re.findall(r"(?:[+-] )?\d+", left)]
    return numbers[0], sum(numbers), int(right)


def text_of(panel):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", panel._html())).split())


def click(panel, label):
    """Press the button whose text begins with `label`. Return whether it could be pressed."""
    for attributes, inside in re.findall(r"<button([^>]*)>(.*?)</button>", panel._html(), re.S):
        if re.sub(r"<svg.*</svg>|<[^>]*>", "", inside, flags=re.S).strip().startswith(label):
            if 'aria-disabled="true"' in attributes:
                return False
            action, values = re.search(r'data-do="(.*?)" data-with="(.*?)"', attributes).groups()
            panel._act(action, *json.loads(html.unescape(values)))
            assert not panel._action_error
            return True
    raise AssertionError(f"no button says {label}")


@pytest.mark.parametrize("view", [lambda record: record, fogged], ids=["open", "fogged"])
def test_every_change_has_a_line_that_adds_up(pairs, view):
    changed = set()
    for start, record in pairs:
        before, after = amounts(start), amounts(record.position)
        lines = {(one.what, one.whose): words.sum_of(one) for one in view(record).ledgers}
        for key, line in lines.items():
            assert read_sum(line) == (before[key], after[key], after[key]), line
        moved = {key for key in before if before[key] != after[key]}
        assert moved <= lines.keys()
        changed |= {what for what, _ in moved}
    assert changed == {"coins", "wounds", "minions", "level", "diplomacy", "tax", "castle"}


def test_the_votes_shown_decide_the_law(pairs):
    verdicts = set()
    for start, record in pairs:
        for line in (text for _, text in words.events(record) if text.startswith("The law")):
            ayes, noes = (int(re.search(rf"{w} (\d+)", line)[1]) for w in ("for", "against"))
            assert ayes + noes == sum(map(int, re.findall(r"[A-Z]\w+ (\d+)", line)))
            assert ("passes" in line) == (ayes > noes)
            assert record.position.now.tax == np.clip(
                start.now.tax + start.now.proposal * (ayes > noes), 0, 10
            )
            verdicts.add(ayes > noes)
    assert verdicts == {True, False}


def test_fights_add_up_and_are_won_as_often_as_their_odds_say(pairs):
    fights = [fight for _, record in pairs for fight in record.fights]
    for army in (army for fight in fights for army in fight[:2]):
        assert read_sum(words.points(army))[1:] == (army.opening, army.opening)
        if army.left and army.who != NONE:
            assert army.strength - army.killed - army.hurt == army.left
    odds = np.array([words.odds(fight) for fight in fights])
    wins = sum(fight.attacker.left > 0 for fight in fights)
    assert len(fights) > 100 and abs(wins - odds.sum()) < 3 * (odds * (1 - odds)).sum() ** 0.5


def test_an_attack_on_a_village_counts_its_guards_in_place_of_odds(pairs):
    counts = set()
    for start, _ in pairs:
        offer = words.offer(start, 0, Order.ATTACK_VILLAGE)
        if offer.aim != NONE:
            village = start.villages[start.hexes[offer.aim].village]
            side = village.owner if village.invader == NONE else village.invader
            there = [n for n, x in enumerate(start.leaders) if x.alive and x.place == offer.aim]
            counts.add(guards := sum(who // 3 == side and in_sight(start, who) for who in there))
            assert (f"; {guards} guard" if guards else "; odds") in offer.note
    assert {0, 1, 2} <= counts


def test_guards_in_the_fog_are_not_given_away():
    panel = widgets.play(KingOfThule(attack_margin=100))
    assert re.search(r"Attack village ?\d+ steps; odds", text_of(panel))


def test_the_odds_are_those_of_a_fight_taken_point_by_point():
    table = np.zeros((121, 121))
    table[1:, 0] = 1
    for a, b in np.ndindex(120, 120):
        table[a + 1, b + 1] = ((a + 1) * table[a + 1, b] + (b + 1) * table[a, b + 1]) / (a + b + 2)
    for a, b in [(1, 0), (0, 3), (1, 1), (12, 10), (3, 21), (101, 99), (120, 115)]:
        assert advice.odds(a, b) == pytest.approx(table[a, b], abs=1e-9 if a + b <= 200 else 2e-4)


def test_the_steps_lead_from_each_position_to_the_next(pairs):
    for start, record in pairs:
        places = [leader.place for leader in start.leaders]
        for step in record.steps:
            assert places[step.who] == step.start
            places[step.who] = step.end
        assert places == [leader.place for leader in record.position.leaders]


def test_a_command_has_a_refusal_exactly_when_it_is_impossible(pairs):
    for world, _ in pairs[::3]:
        for who, order in np.ndindex(world.now.leaders, 8):
            offer = words.offer(world, who, Order(order))
            assert (offer.aim != NONE) == can_command(world, who, order) and offer.note


def test_fog_hides_the_enemys_leaders_until_the_game_is_over():
    panel = widgets.play(KingOfThule(), "balanced")
    click(panel, "Search map")
    world = panel._match.rounds[-1].position
    assert not any(in_sight(world, who) for who in (3, 4, 5))
    facts = panel._context()
    assert [figure.at is None for figure in facts["pieces"]] == [False] * 3 + [True] * 3
    assert {arrow.player for arrow in facts["arrows"]} == {0}
    assert all(
        world.known[0, n] for n, tile in enumerate(facts["tiles"]) if tile.ground == "forest"
    )
    click(panel, "Surrender"), click(panel, "Yes")
    assert all(tile.ground != "fog" for tile in panel._context()["tiles"])


def test_a_hunters_win_over_a_stronger_leader_shows_the_volley(histories):
    history, number = next(
        (history, number)
        for history in histories
        for number, record in enumerate(history)
        for ours, theirs, _ in record.fights
        if theirs.who % 3 == 1 and theirs.left and ours.strength > theirs.strength > 0
    )
    match = Match(KingOfThule())
    match.rounds = history
    panel = widgets.rounds(match, start=number)
    assert re.search(rf"{words.MINUS} \d volley = \d+.*%.*Wins with \d+ left", text_of(panel))


def test_a_leader_then_a_command_plays_the_round_that_code_would():
    panel, match = widgets.play(KingOfThule(), "random", seed=3), Match(KingOfThule(), seed=3)
    picture = panel._picture()
    assert not click(panel, "Heal") and "Healnot wounded" in text_of(panel)
    click(panel, "Hint"), click(panel, "Warrior"), click(panel, "For"), click(panel, "Search map")
    panel._act("command", 0, ACTIONS.index("captain: search map"))  # a click that came late
    match.play("warrior: search map", vote=True)
    assert panel._match.log == match.log and panel._picture() != picture
    panel._act("step", -1)
    assert not click(panel, "Search map") and "looking back" in text_of(panel)


def test_giving_up_a_game_asks_first():
    panel = widgets.play(KingOfThule(players=3), "balanced", seed=5)
    click(panel, "Search map")
    for button in ("Surrender", "New game"):
        click(panel, button), click(panel, "Keep playing")
        assert panel._match.round == 2 and not panel._match.over
    click(panel, "Surrender"), click(panel, "Yes")
    assert panel._match.over and "You are out" in text_of(panel)
    click(panel, "New game")
    assert panel._match.round == 1 and "seed 6" in panel._html()


@pytest.mark.parametrize("game", GAMES)
def test_hints_play_a_whole_game_and_every_tab_shows_every_round(game):
    panel = widgets.play(game, seed=1)
    while not panel._match.over:
        click(panel, "Hint")
        panel._act("command", panel._at, panel._hint[0])
        for tab in ("Why", "Clans", "Rules", "Story"):
            assert click(panel, tab)
    watched = widgets.rounds(panel._match, start=1000)
    assert re.search(r"\w+ wins", text_of(watched)) and watched._picture().startswith(b"\x89PNG")


@pytest.mark.slow
def test_an_ais_values_are_on_the_scale_of_its_own_rewards():
    game = KingOfThule(leaders=1, detail=2)
    ai = AI(game, win=10, loss=-5)
    ai.train(30, progress=False)
    panel = widgets.rounds(Match(game, ai).finish(), start=1)
    click(panel, "Why")
    assert re.search(r"What Orange saw castle value \d.*loss -5win \+10", text_of(panel))


def test_a_recorded_game_says_whether_the_ai_knew_its_state():
    panel, shown = widgets.rounds(replay(191)), ""
    for _ in range(panel._last):
        click(panel, "Next")
        shown += text_of(panel)
    assert "been in this state before" in shown and "never seen this state" in shown


@pytest.mark.slow
def test_a_whole_game_in_a_browser(jupyter):
    from browser import command, fits, panel_in, settled
    from playwright.sync_api import expect

    cell = "from rlnotes import thule, widgets\nwidgets.play(thule.KingOfThule(), 'rush')"
    match = Match(KingOfThule(), "rush")
    with jupyter.open("thule.ipynb", [cell]) as page:
        command(page, "notebook:run-all-cells")
        panel = panel_in(page)
        leaders, commands = panel.locator(".rl-t-leaders button"), panel.locator("[data-aim]")
        panel.get_by_role("button", name="Surrender").click()
        expect(panel.get_by_role("button", name="Keep playing")).to_be_focused()
        page.keyboard.press("Enter")
        expect(panel.get_by_role("alertdialog")).to_have_count(0)
        panel.get_by_role("button", name="New game").focus()
        for keys, tip in ((["Tab"], "The castle"), (["ArrowRight"] * 3, "'s village, with")):
            for key in keys:
                page.keyboard.press(key)
            expect(panel.get_by_role("tooltip")).to_contain_text(tip)
        place = commands.first.bounding_box()
        while not match.over:
            action, _ = advice.hint(match.rounds[-1].position)
            expect(panel.locator(".rl-t-round")).to_have_text(f"Round {match.round}")
            leaders.nth(action // 8).click()
            settled(panel)
            commands.nth(action % 8).dblclick()
            match.play(ACTIONS[action])
            assert fits(settled(panel)) and commands.first.bounding_box() == place
        assert "You win" in panel.get_by_role("status").inner_text()
        assert panel.locator(".rl-t-fight").count()
