"""The rule search and the planner, against exact play and on hard fights."""

import functools

import numpy as np
import pytest
from conftest import ROOT, SAMPLES, python

import rlnotes
from rlnotes import evaluate
from rlnotes.designer.rules import Condition, Rule, RuleBook
from rlnotes.envs import spec_of
from rlnotes.rpg import (
    Battle,
    Planner,
    recommended,
    replay,
    search_rules,
)
from rlnotes.rpg.rules.tactics import Quantity

pytestmark = pytest.mark.slow

CLASSIC = ["knight", "thief", "wizard", "cleric"]
FROST = {"roster": SAMPLES / "roster-2", "party": ["hero", "soldier", "pilgrim", "sage"]}
FREE = dict.fromkeys(vars(Battle().rewards), 0)
TINY = {
    "settings": "setting,value\nspread,0",
    "jobs": "job,hp,mp,attack,magic,defence,magic_defence,skills\nmonk,60,12,20,0,0,0,Gamble;Mend",
    "skills": "skill,effect,power,mp,targets,amount,hit\n"
    "Gamble,physical,4,2,one,,50%\nMend,heal,,3,one,40\nCrush,physical,3,0,one",
    "bosses": "boss,hp,mp,attack,magic,defence,magic_defence\nogre,120,0,16,0,0,0",
    "boss_moves": "boss,hp_from,hp_to,skill,weight,target,once\n"
    "ogre,0,1,Attack,2,first,no\nogre,0,1,Crush,1,first,no",
}


def exact(win, mend):
    """The best expected pay in the tiny battle, worked out without the package."""

    @functools.cache
    def ours(hp, mp, boss):
        options = [theirs(hp, mp, boss - 10)]
        if mp >= 2:
            options.append((theirs(hp, mp - 2, boss - 40) + theirs(hp, mp - 2, boss)) / 2)
        if mp >= 3:
            options.append(mend + theirs(min(60, hp + 40), mp - 3, boss))
        return max(options)

    def theirs(hp, mp, boss):
        if boss <= 0:
            return win
        return sum(p * ours(hp - d, mp, boss) for p, d in ((2 / 3, 8), (1 / 3, 24)) if hp > d)

    return ours(60, 12, 120)


@pytest.fixture
def tiny(tmp_path):
    for sheet, text in TINY.items():
        (tmp_path / f"{sheet}.csv").write_text(text)
    return Battle(
        roster=tmp_path, party=["monk"], rewards=FREE | {"win": 1}, without_mp="forbidden"
    )


@pytest.mark.parametrize(("goal", "mend"), [("win", 0), ("reward", 0), ("reward", 0.15)])
def test_both_players_come_near_exact_play_and_never_above_it(tiny, goal, mend):
    battle, best = tiny.replace(skill_rewards={"Mend": mend}), exact(1, mend)
    rules = search_rules(battle, goal=goal)
    script = evaluate(battle, "cautious", episodes=5000).reward.mean()
    for player, battles, least in (
        (rules, 40_000, best - 0.02),
        (Planner(goal=goal), 1500, best - 0.06),
        (Planner(goal=goal, base="cautious"), 1500, script + 0.05),
    ):
        earned = evaluate(battle, player, episodes=battles).reward
        assert least < earned.mean() < best + 3 * earned.sem()


@pytest.mark.parametrize(
    ("party", "hp", "least"),
    [
        (["knight", "thief", "thief", "wizard"], None, 0.85),
        (["knight", "knight", "thief", "cleric"], None, 0.97),
        (CLASSIC, 1875, 0.9),
        (CLASSIC, 2250, 0.6),
    ],
)
def test_the_rules_win_the_examples_hard_fights(party, hp, least):
    battle = Battle(roster=ROOT / "data/rpg/example", party=party, boss_hp=hp)
    assert evaluate(battle, search_rules(battle), episodes=4000).won.mean() >= least


def test_the_best_earner_farms_a_regenerating_boss_only_if_it_is_paid_gross_damage():
    battle, _ = recommended(**FROST, boss_hp=900)
    gross = battle.with_rewards(boss_heals=0)
    ours, farmed = (evaluate(b, search_rules(b, goal="reward")) for b in (battle, gross))
    assert ours.won.mean() > 0.9 and farmed.length.mean() > 1.5 * ours.length.mean()


def test_the_planner_does_not_see_the_order_of_turns_that_is_already_drawn():
    battle = Battle(**FROST)
    for seed in range(12):
        choices = set()
        for flip in (1, -1):
            real = spec_of(battle).start("cautious")
            game, script = Planner(rollouts=4, base="cautious").attach(spec_of(battle), real)
            game.reset(rng := np.random.default_rng(seed))
            later = real.order[real.now[0].turn + 1 :]
            later[:] = later[::flip].copy()
            choices.add((game.follow(script, rng), game.results.tobytes()))
        assert len(choices) == 1


@pytest.mark.parametrize("actions", ["each", "joint"])
def test_a_replay_is_the_first_battle_of_the_test(actions):
    battle = Battle(actions=actions)
    for player in (search_rules(battle), Planner(goal="reward", rollouts=2)):
        first = evaluate(battle, player, episodes=1, seed=3).iloc[0]
        assert replay(battle, player, seed=3).log.reward.sum() == pytest.approx(first.reward)


def test_a_seed_fixes_both_players_compiled_or_not(tiny):
    code = f"""
import rlnotes
from rlnotes.designer import rule_search
from rlnotes.rpg import Battle, Planner
rule_search.TURNS, rule_search._FINAL_BATTLES, rule_search._STAGES = 30_000, 20, [(1, 12, 1)]
battle = Battle(roster={tiny.roster!r}, party=["monk"])
print(rules := rule_search.search_rules(battle, seed=5))
print(rlnotes.evaluate(battle, Planner(base=rules, rollouts=9), episodes=3).to_csv())
"""
    plain = python(f"import os; os.environ['NUMBA_DISABLE_JIT'] = '1'{code}")
    assert plain.stdout == python(code).stdout


def test_rules_can_earn_a_reward_of_the_readers_own(tiny, capsys):
    game = rlnotes.customise(tiny, reward=lambda step: float(step.action == 2))
    assert evaluate(game, search_rules(game, goal="reward")).reward.mean() == 4
    assert "as Python" not in capsys.readouterr().err
    with pytest.raises(TypeError, match="customised"):
        evaluate(game, Planner())


def test_rules_read_as_sentences():
    rules = (
        Rule("Prayer", (Condition(Quantity.LOWEST_HP, True, 0.5),)),
        Rule(
            "Cure",
            (Condition(Quantity.BOSS_STATUS, True, 1, "rage"), Condition(Quantity.ROUND, 0, 3)),
        ),
    )
    assert str(RuleBook({"cleric": rules, "knight": ()})).splitlines() == [
        "cleric: if an ally is under half HP, Prayer",
        "cleric: if the boss lacks rage and it is round 3 or later, Cure",
        "cleric: otherwise Attack",
        "knight: always Attack",
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: search_rules(rlnotes.Grid("SG")), "for a Battle"),
        (lambda: search_rules(Battle(), goal="fun"), "'win' or 'reward'"),
        (lambda: search_rules(Battle(), goal="reward", gamma=99), "gamma must be"),
        (lambda: Planner(Battle()), "Write evaluate"),
        (lambda: search_rules("my-fight"), "Give it a battle"),
        (lambda: Battle(roster=FROST["roster"]), "Name some, as in party="),
        (lambda: Planner(base="random"), "base must be"),
        (lambda: evaluate(Battle(), Planner(), epsilon=0.1), "does not explore"),
        (lambda: evaluate(Battle(), RuleBook({"mage": ()})), "say nothing of warrior"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
