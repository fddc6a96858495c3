"""A student's own update rule, state, reward and policy; and grids."""

import copy
import functools
import pickle

import gymnasium
import joblib
import numpy as np
import pytest
from conftest import SAMPLES
from environments import BLACKJACK, CLIFF
from pytest import approx

from rlnotes import Grid, OwnRule, QLearning, customise, evaluate, solve, train, train_many
from rlnotes.rpg import Battle


def q_learning(q, step):
    target = step.reward + (0 if step.done else 0.99 * q[step.next_state, step.legal].max())
    q[step.state, step.action] += 0.1 * (target - q[step.state, step.action])


@pytest.mark.parametrize(
    "game",
    [
        Battle(without_mp="forbidden"),
        Grid("S..G", slip=0.3, max_steps=5),
        gymnasium.make(BLACKJACK),
    ],
)
def test_an_own_rule_can_be_the_built_in_one(game):
    own, built_in = (
        train(game, rule, episodes=40) for rule in (OwnRule(update=q_learning), QLearning())
    )
    assert own.q.any() and (own.q == built_in.q).all() and (own.visits == built_in.visits).all()


def test_an_own_state_can_be_a_built_in_one():
    def state(now):
        weakest = min(
            (hp / full for hp, full in zip(now.hp, now.max_hp, strict=True) if hp), default=0
        )
        return (now.hero * 4 + min(int(4 * weakest), 3)) * 2 + now.buffed[now.hero]

    own = train(customise(Battle(), state=state, n_states=24), QLearning(), episodes=30)
    assert (
        own.q == train(Battle(sees=["hero", "weakest", "buff"]), QLearning(), episodes=30).q
    ).all()
    with pytest.raises(ValueError, match="another game"):
        evaluate(Battle(sees=["hero", "weakest", "buff"]), own.policy)


@pytest.mark.parametrize(
    ("game", "policy"),
    [(Battle(boss_hp=1150), "aggressive"), (gymnasium.make(BLACKJACK), "random")],
)
def test_an_own_reward_changes_the_pay_and_not_who_wins(game, policy):
    plain = evaluate(game, policy, episodes=40)
    own = evaluate(
        customise(game, reward=lambda step: -2 * step.reward), policy, episodes=40, details=True
    )
    assert own.won.equals(plain.won) and 0 < own.won.sum() < 40
    assert own.reward.tolist() == approx((-2 * plain.reward).tolist())
    assert not own.filter(like="reward_").size


def test_an_own_policy_sees_the_situation_which_is_also_the_state():
    def cautious(now):
        if now.job != "priest":
            return 2 * (now.mp[now.hero] >= 10)
        low = any(0 < hp < full / 2 for hp, full in zip(now.hp, now.max_hp, strict=True))
        return int(low and now.mp[now.hero] >= 8)

    assert evaluate(Battle(), cautious, episodes=20).equals(
        evaluate(Battle(), "cautious", episodes=20)
    )
    table = np.arange(100) // 10 % 3
    assert evaluate(Battle(), lambda state: table[state], episodes=5).equals(
        evaluate(Battle(), table, episodes=5)
    )


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: train(Grid("SG"), OwnRule(update=lambda q, step: 1.0)), "in place"),
        (lambda: train(Grid("S.G"), OwnRule(update=lambda q, step: q.fill(np.nan))), "left NaN"),
        (lambda: customise(Battle(), state=int), "go together"),
        (lambda: evaluate(customise(Battle(), state=lambda s: 7, n_states=3), "random"), "0 to 2"),
        (lambda: evaluate(customise(Grid("SG"), reward=lambda step: None), "random"), "finite"),
        (lambda: Battle(sees=["hp"]), "Unknown part of the state"),
        (lambda: Grid("S.\n..."), "Row 2"),
        (lambda: Grid("S?G"), "Unknown cell"),
        (lambda: Grid("..G"), "one start"),
    ],
)
def test_mistake(mistake, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mistake()


def test_grids_give_the_published_values():
    world = Grid("...G\n.#.X\nS...", slip=0.2, step=-0.04, goal=0.96, pit=-1.04)
    assert solve(world, gamma=1).values[8:] == approx([0.705, 0.655, 0.611, 0.388], abs=5e-4)
    cliff = Grid("............\n" * 3 + "SCCCCCCCCCCG", step=-1, goal=-1)
    best, peer = solve(cliff, gamma=1), solve(gymnasium.make(CLIFF), gamma=1)
    assert best.q[cliff.floor] == approx(peer.q[cliff.floor])
    assert len(cliff.walk(best.policy)) == 14 and evaluate(cliff, best.policy).won.all()
    assert not evaluate(Grid("Sg"), "random").won.any()


EXAMPLE = Battle(roster=SAMPLES / "roster-1-full", party=["thief", "cleric", "wizard"])


def digest(now):
    """A number that depends on everything in a situation."""
    total = 1.0 * now + len(now.job) + now.hero + now.round + now.pinch + now.chance
    for who in range(len(now.hp)):
        total = total * 0.9 + now.hp[who] + 2 * now.mp[who] + now.max_hp[who] - now.max_mp[who]
        total += now.buffed[who] + 2 * now.helped[who] + 4 * now.harmed[who]
    total += now.boss_buffed + 2 * now.boss_helped + 4 * now.boss_harmed + now.legal[-1]
    return total + now.boss_hp / now.boss_max_hp + now.damage_dealt + len(now.legal)


def paid(step):
    moved = digest(step.next_state) - 0.5 * digest(step.state)
    return moved + step.action + step.reward + step.done + 2 * step.won + len(step.legal)


def in_python(function):
    return functools.partial(function)  # which is never compiled


@pytest.mark.parametrize("battle", [EXAMPLE, Battle(party=["priest"], max_rounds=9)])
def test_compiled_parts_see_and_give_what_python_does(battle, capsys):
    def results(form):
        game = customise(
            battle, reward=form(paid), won=form(lambda step: step.next_state.round > 8)
        )
        seen = customise(game, state=form(lambda now: int(digest(now)) % 7), n_states=7)
        run = train(seen, OwnRule(update=form(q_learning)), episodes=15, details=True)
        last = form(lambda now: now.legal[now.round % len(now.legal)])
        tested = evaluate(game, last, episodes=9, epsilon=0.2, max_steps=20, details=True)
        return run.q.tolist(), run.visits.tolist(), run.history.to_dict(), tested.to_dict()

    fast = results(lambda function: function)
    assert "as Python" not in capsys.readouterr().err
    assert fast == results(in_python) and any(fast[2]["won"].values())
    assert "it is a partial" in capsys.readouterr().err


@pytest.mark.slow
def test_other_processes_compile_a_users_code_for_themselves():
    game = customise(Grid("S..G", slip=0.2), reward=lambda step: step.next_state - 3)
    rule = OwnRule(update=lambda q, step: q.fill(q[0, 0] + step.reward))
    here = train_many(game, rule, episodes=9, seeds=range(2))
    with joblib.parallel_config("loky"):
        there = train_many(game, rule, episodes=9, seeds=range(2), workers=2)
    assert [run.q[0, 0] for run in there] == [run.history.reward.sum() for run in here]


def test_a_copy_of_a_customised_game_remembers_the_last_observation():
    game, rng = customise(Battle(), reward=paid), np.random.default_rng(0)
    game.reset(rng)
    game.step(0, rng)
    games = copy.copy(game), copy.deepcopy(game), pickle.loads(pickle.dumps(game)), game
    futures = [[each.step(0, np.random.default_rng(n)) for n in range(4)] for each in games]
    assert futures[0] == futures[1] == futures[2] == futures[3] and futures[0][0] != futures[0][1]


def test_a_situation_is_a_number_in_compiled_code_too(capsys):
    table = np.arange(100) // 10 % 3
    for policy in (lambda now: table[now], lambda now: now // 10 % 3):
        assert evaluate(Battle(), policy, episodes=5).equals(evaluate(Battle(), table, episodes=5))
    assert "as Python" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("hooks", "error", "message"),
    [
        ({"state": lambda now: now.round // 99, "n_states": 1}, ValueError, "returned 1 for"),
        ({"reward": lambda step: (0.0,)[step.state.round // 99]}, IndexError, "tuple index"),
        ({"reward": lambda step: 1 / (99 - step.state.round)}, ZeroDivisionError, "zero"),
        ({"reward": lambda step: np.inf if step.state.round == 99 else 0}, ValueError, "finite"),
        ({"won": lambda step: "yes"}, TypeError, "True or False"),
    ],
)
def test_a_late_slip_in_compiled_code_gets_pythons_error(hooks, error, message):
    long_battle = Battle(boss_hp=1e6, boss_power=0.001)
    with pytest.raises(error, match=message):
        evaluate(customise(long_battle, **hooks), "random", episodes=1)
