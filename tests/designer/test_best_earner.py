"""The search for the largest discounted return, measured by playing in plain Python."""

import numpy as np
import pytest
from conftest import ROOT

import rlnotes
from rlnotes import evaluate
from rlnotes._compile.native import native_game
from rlnotes.designer.imitation import rules_like
from rlnotes.designer.rule_search import TURNS, RuleSearch
from rlnotes.designer.rules import Condition, Rule, RuleBook
from rlnotes.envs import spec_of
from rlnotes.rpg import Battle, search_rules
from rlnotes.rpg.rules.tactics import Quantity

pytestmark = pytest.mark.slow

FREE = dict.fromkeys(vars(Battle().rewards), 0)
EXAMPLE = {"roster": ROOT / "data/rpg/example", "party": ["knight", "thief", "wizard", "cleric"]}


def discounted(battle, rules, gamma=0.99, battles=300):
    core, script = rules.attach(spec_of(battle), None)
    game, rng, total = native_game(core), np.random.default_rng(7), 0.0
    for _ in range(battles):
        game.reset(rng)
        rewards, over = [], False
        while not over:
            _, reward, over = game.step(game.follow(script, rng), rng)
            rewards.append(reward)
        total += np.dot(rewards, gamma ** np.arange(len(rewards)))
    return total / battles


def quick(game, seed=0, gamma=0.99, turns=TURNS / 100, known=()):
    return RuleSearch(spec_of(game), "reward", seed, gamma=gamma).run(turns, known)


def test_seeds_agree_on_the_study_and_beat_the_undiscounted_earner():
    battle = Battle()
    earned = [
        discounted(battle, search_rules(battle, goal="reward", gamma=gamma, seed=seed))
        for seed, gamma in ((20, 0.99), (21, 0.99), (22, 0.99), (20, 1))
    ]
    assert min(earned[:3]) > max(1077, 0.95 * max(earned), 1.2 * earned[3])


@pytest.mark.parametrize(("actions", "buffs"), [("each", 0), ("joint", 1), ("shared", 1)])
def test_the_discount_is_for_each_of_the_learners_steps(actions, buffs):
    """In one round the priest can heal for 60, or buff so that the warrior's skill pays 100 on
    the next turn. That is worth 50 if a turn is a step, and 100 if the round is."""
    battle = Battle(
        party=["priest", "warrior"],
        rewards=FREE | {"buffed_skill": 100},
        skill_rewards={"Heal": 60},
        buff_target="strongest",
        actions=actions,
        max_rounds=1,
    )
    played = evaluate(battle, quick(battle, gamma=0.5, turns=TURNS / 20), details=True)
    assert (played["priest: Buff"] == buffs).all() and (played["priest: Heal"] == 1 - buffs).all()


@pytest.mark.parametrize(("gamma", "buffs"), [(0.45, 0), (0.55, 1)])
def test_a_round_is_discounted_once_for_joint_actions(gamma, buffs):
    """The warrior goes first, so a buff pays 100 in the next round. A heal pays 50 at once."""
    battle = Battle(
        party=["warrior", "priest"],
        rewards=FREE | {"buffed_skill": 100},
        skill_rewards={"Heal": 50},
        actions="joint",
        max_rounds=2,
    )
    opening = Rule("Buff", (Condition(Quantity.ROUND, True, 2),))
    plans = [(Rule("Heal"),), (opening, Rule("Heal"))]
    known = [RuleBook({"warrior": (Rule("Slash"),), "priest": plan}) for plan in plans]
    played = evaluate(battle, quick(battle, gamma=gamma, known=known), details=True)
    assert (played["priest: Buff"] == buffs).all()


@pytest.mark.parametrize(
    ("term", "weight", "least"),
    # The priest's MP pays for 12 skills and the warrior's for 10. The party can fall, or survive.
    [("buff", 1, 12), ("buffed_skill", 1, 9), ("hero_falls", 1, 2.9), ("hero_falls", -1, -0.1)],
)
def test_a_short_search_finds_the_farm_of_one_term(term, weight, least):
    battle = Battle(rewards=FREE | {term: weight})
    assert evaluate(battle, quick(battle)).reward.mean() >= least


def test_a_short_search_keeps_the_best_of_many_known_rules():
    battle, low = Battle(), (Condition(Quantity.LOWEST_HP, True, 0.5),)
    good = {
        "warrior": (Rule("Slash", (Condition(Quantity.BUFFED, False, 1),)),),
        "priest": (Rule("Heal", low), Rule("Buff", (Condition(Quantity.OWN_MP, False, 0.1),))),
        "mage": (Rule("Fireball"),),
    }
    late = [(Rule("Buff", (Condition(Quantity.ROUND, False, n),)),) for n in range(1, 50)]
    known = [RuleBook(good | {"priest": rules}) for rules in late]
    known.insert(25, RuleBook(good))
    assert len({*known, RuleBook(dict(reversed(good.items())))}) == 50
    for seed in range(3):
        found = quick(battle, seed, known=known)
        assert discounted(battle, found) > 0.99 * discounted(battle, RuleBook(good))


@pytest.mark.parametrize("script", ["aggressive", "cautious"])
@pytest.mark.parametrize("settings", [{}, {"script_buffs": True}, EXAMPLE])
def test_rules_like_a_script_play_its_very_battles(script, settings):
    battle = Battle(**settings)
    rules = rules_like(spec_of(battle), script)
    assert evaluate(battle, rules, episodes=50).equals(evaluate(battle, script, episodes=50))


def test_rules_like_a_learner_farm_what_it_farms():
    battle = Battle(rewards=FREE | {"buff": 1}, sees=["hero", "mp"])
    rules = rules_like(spec_of(battle), rlnotes.train(battle, rlnotes.QLearning()).policy)
    assert evaluate(battle, rules).reward.mean() == 12


def test_an_error_in_a_compiled_reward_is_pythons_own():
    def reward(step):
        return 1 / (step.next_state.round - 5)

    with pytest.raises(ZeroDivisionError) as caught:
        search_rules(rlnotes.customise(Battle(), reward=reward), goal="reward")
    assert caught.traceback[-1].name == "reward"

    def not_finite(step):
        return np.inf if step.next_state.round == 5 else 0.0

    with pytest.raises(ValueError, match=r"reward function.*inf"):
        search_rules(rlnotes.customise(Battle(), reward=not_finite), goal="reward")
