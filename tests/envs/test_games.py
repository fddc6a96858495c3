"""Every game is a `Game`, is equal only to the same game, and can be copied in mid-play."""

import copy
import functools
import pickle
import random

import gymnasium
import numpy as np
import pytest
from conftest import SAMPLES, edit
from own_loops import q_learning
from ports import sticks

from rlnotes import (
    Grid,
    Outcome,
    QLearning,
    Sarsa,
    TableGame,
    customise,
    evaluate,
    solve,
    thule,
    train,
)
from rlnotes.rpg import Balance, Battle, Fight, Study, load_policy, recommended, save_policy
from rlnotes.template import AI
from rlnotes.thule import KingOfThule, Match

EXAMPLE = {"roster": SAMPLES / "roster-1-full", "party": ["thief", "wizard", "cleric"]}
COPIES = [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))]
every_copy = pytest.mark.parametrize("twin_of", COPIES, ids=["deepcopy", "pickle"])


def by_hero(now):
    return now.hero


GAMES = {
    "battle": Battle,
    "example": lambda: Battle(**EXAMPLE),
    "thule": lambda: KingOfThule(opponent="rush", players=3),
    "grid": lambda: Grid("S......\n......G", slip=0.4, max_steps=5000),
    "own state": lambda: customise(Battle(), state=by_hero, n_states=3),
}


def played(game, moves, seed=1):
    rng, seen = np.random.default_rng(seed), []
    while len(seen) < moves and not (seen and seen[-1][2]):
        seen.append(game.step(rng.choice(game.legal_actions()), rng))
    return seen


@pytest.mark.parametrize("make", [*GAMES.values(), sticks], ids=[*GAMES, "port"])
def test_a_hand_written_loop_learns_what_train_does(make):
    q = q_learning(make(), 6, np.random.default_rng(4))
    assert q.any() and (q == train(make(), QLearning(epsilon=0.2), episodes=6, seed=4).q).all()


@pytest.mark.parametrize("twin_of", [*COPIES, copy.copy], ids=["deepcopy", "pickle", "copy"])
@pytest.mark.parametrize("make", GAMES.values(), ids=GAMES)
def test_a_copy_plays_on_alike_and_apart(make, twin_of):
    game = make()
    game.reset(np.random.default_rng(0))
    played(game, 2)
    twin = twin_of(game)
    ours = played(game, 5000)
    assert twin.outcome == Outcome.PLAYING != game.outcome
    assert played(twin, 5000) == ours and len(ours) > 1 and twin.outcome == game.outcome


def test_done_is_a_flag_and_the_outcome_says_more():
    for settings, outcome in [
        ({"boss_hp": 1}, Outcome.WON),
        ({"boss_power": 50}, Outcome.LOST),
        ({"max_rounds": 2}, Outcome.CUT),
    ]:
        battle, rng = Battle(**settings), np.random.default_rng(0)
        with pytest.raises(ValueError, match="Call reset"):
            battle.step(0, rng)
        battle.reset(rng)
        assert played(battle, 99)[-1][2] is True and battle.outcome == outcome
        assert battle == Battle(**settings) and hash(battle) == hash(Battle(**settings))
        with pytest.raises(ValueError, match="Call reset"):
            battle.step(0, rng)


def test_any_kind_of_generator_will_do():
    for rng in (np.random.Generator(np.random.MT19937(0)), random.Random(0)):
        battle = Battle(boss_hp=1)
        assert (battle.reset(rng), battle.step(0, rng)[2]) == (0, True)


@every_copy
def test_fights_matches_and_learners_copy_too(twin_of):
    fight, ai = Fight(Battle()), AI(KingOfThule())
    fight.act("Slash")
    ai.train(3)
    match = Match(KingOfThule(), ai)
    match.play("hunter: search map")
    run = train(Battle(), QLearning(), episodes=9)
    twins = [twin_of(thing) for thing in (fight, match, ai, run)]
    assert twins[0].act("Buff") == fight.act("Buff") and repr(twins[0]) == repr(fight)
    assert twins[1].commands == match.commands and len(match.commands) > 1
    assert twins[1].finish().log == match.finish().log
    assert twins[2].train(3).moves.equals(ai.train(3).moves)
    assert evaluate(Battle(), twins[3].policy).equals(evaluate(Battle(), run.policy))


@every_copy
def test_environments_copy_in_mid_game(twin_of):
    def moves(env, most):
        rng, seen = np.random.default_rng(1), []
        for agent in env.agent_iter(most):
            now, reward, ended, cut, _ = env.last()
            seen.append((agent, reward, now["observation"].tolist()))
            env.step(None if ended or cut else rng.choice(now["action_mask"].nonzero()[0]))
        return seen

    realm, battle = thule.env(), gymnasium.make("rlnotes/Battle-v0", observation="vector")
    realm.reset(seed=0), battle.reset(seed=0), moves(realm, 10), battle.step(1)
    twins = twin_of(realm), twin_of(battle)
    assert moves(twins[0], 10_000) == moves(realm, 10_000) != []
    ours, theirs = ([env.step(2)[0].tolist() for _ in range(9)] for env in (battle, twins[1]))
    assert ours == theirs and ours[0] != ours[-1]


def test_battles_are_equal_by_what_the_roster_held_and_carry_it_along(roster):
    before = Battle(roster=roster)
    assert before == Battle(roster=SAMPLES / "roster-1") and before.roster == str(roster)
    edit(roster / "bosses.csv", "900", "9")
    assert before != Battle(roster=roster) == before.replace(roster=roster)
    (roster / "jobs.csv").unlink()
    changed = before.replace(max_rounds=50)
    assert changed.fighters.hp.iloc[-1] == 900 and changed.roster == str(roster)


@pytest.mark.slow
def test_a_changed_setting_gives_new_results():
    study = Study(seeds=range(3))
    before = study.by_seed()
    study.learner = QLearning(alpha=0)
    assert study.by_seed().equals(Study(seeds=range(3), learner=study.learner).by_seed())
    assert not study.by_seed().equals(before)
    study.seeds.append(7)
    assert study.by_seed().index.tolist() == [0, 1, 2, 7]

    other = thule.Study(seeds=range(3))
    turns = other.by_seed()["turns a game"]
    other.turn = "command"
    assert other.by_seed()["turns a game"].equals(2 * turns)


@pytest.mark.slow
def test_a_balance_follows_its_settings(roster):
    (roster / "parties.csv").write_text("party,hero_1\nalone,mage\n")
    balance = Balance(roster, battles=5, seeds=[1])
    assert set(balance.by_seed().seed) == {1}
    balance.seeds = [2, 3]
    assert set(balance.by_seed().seed) == {2, 3}


def test_two_state_functions_are_two_games_unless_they_are_alike():
    def game(size):
        return customise(Grid("S.G"), state=lambda cell: min(cell, size), n_states=3)

    policy = train(game(2), QLearning(), episodes=99).policy
    assert evaluate(game(2), policy).won.all()
    for other in (game(1), customise(Grid("S.G"), state=lambda cell: 2 - cell, n_states=3)):
        with pytest.raises(ValueError, match="another game"):
            evaluate(other, policy)


@pytest.mark.parametrize("limit", [0, -1, 2.5, 10**9])
def test_a_limit_changed_afterwards_is_checked(limit):
    world = Grid("S..G")
    world.max_steps = limit
    with pytest.raises(ValueError, match="max_steps must be"):
        train(world, Sarsa(n_steps=3))


def test_thules_numbers_and_opponents_are_checked_where_they_are_used():
    game = KingOfThule(rules={"speed": 2})
    game.rules["minion_price"] = 0
    with pytest.raises(ValueError, match="minion_price must be"):
        evaluate(game, "random")
    impostor = TableGame([[[(1, 0, 0, True)]]], name="King of Thule")
    with pytest.raises(TypeError, match="trained on King of Thule"):
        KingOfThule(opponent=train(impostor, QLearning()).policy)


def test_an_overridden_step_is_played_and_not_solved():
    class Tolled(Grid):
        def step(self, action, rng):
            state, reward, done = super().step(action, rng)
            return state, reward - 5, done

    patched = Battle(boss_hp=1)
    vars(patched)["step"] = lambda action, rng: (Battle.step(patched, action, rng)[0], -3, True)
    for game, reward in (Tolled("SG"), -4), (patched, -3):
        games = evaluate(game, np.ones(game.n_states, int), episodes=3)
        assert (games.reward == reward).all() and games.won.all()
    with pytest.raises(ValueError, match="step of its own"):
        solve(Tolled("SG"))


@pytest.mark.parametrize("pair", [recommended(**EXAMPLE), (KingOfThule(), QLearning(ties="first"))])
def test_a_policy_plays_what_is_legal_now(pair):
    game, learner = pair
    run = train(game, learner.replace(ties="first"), episodes=300)
    tested = evaluate(game, run.policy, episodes=20)
    assert evaluate(game, lambda now: run.policy(now), episodes=20).equals(tested)
    rng, hindered = np.random.default_rng(0), 0
    for _ in range(20):
        state, done = game.reset(rng), False
        while not done:
            assert run.policy(state) in game.legal_actions()
            hindered += run.q[state].argmax() not in game.legal_actions()
            state, _, done = game.step(run.policy(state), rng)
    assert hindered


def test_a_tables_policy_is_legal_in_states_that_it_never_met():
    game = TableGame({0: {0: [(1, 0, 0, True)]}, 1: {1: [(1, 0, 0, True)]}})
    assert train(game, QLearning(), episodes=1).policy(1) == 1


def test_a_save_can_be_told_to_overwrite(tmp_path):
    battle, ai, path = Battle(), AI(KingOfThule()), tmp_path / "file"
    policy = train(battle, QLearning(), episodes=5).policy
    for save, load in [
        (ai.save, lambda: AI.load(path, ai.game)),
        (
            functools.partial(save_policy, battle=battle, policy=policy),
            lambda: load_policy(path, battle),
        ),
    ]:
        path.write_text("mine")
        with pytest.raises(FileExistsError):
            save(path)
        assert path.read_text() == "mine"
        save(path, overwrite=True)
        load()


def test_a_table_refuses_a_step_before_its_first_reset_and_an_unknown_action():
    grid, rng = Grid("..SG"), np.random.default_rng(0)
    with pytest.raises(ValueError, match="reset"):
        grid.step(1, rng)
    grid.reset(rng)
    with pytest.raises(ValueError, match=r"one of \[0, 1, 2, 3\]"):
        grid.step(4, rng)
