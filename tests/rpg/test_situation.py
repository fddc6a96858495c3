"""What a user's function sees of a battle, against the log and against Python."""

import functools
import pickle

import numpy as np
import pytest
from conftest import SAMPLES

from rlnotes import customise, evaluate
from rlnotes.rpg import Battle, replay
from rlnotes.rpg.rules.combat import EventKind

FULL = Battle(roster=SAMPLES / "roster-1-full", party=["thief", "cleric", "thief", "wizard"])


def steps_of(battle, policy="random", seed=0):
    """The steps of one battle, to be read only after it is over."""
    steps = []

    def keep(step):
        steps.append(step)
        return 0

    evaluate(customise(battle, reward=functools.partial(keep)), policy, episodes=1, seed=seed)
    return steps


def chosen_moves(fight):
    """The first entry of each hero's turn in the log."""
    turns = {}
    for entry in fight.entries:
        is_move = entry.kind <= EventKind.LACKS_MP and entry.who < len(fight.battle.party)
        if is_move:
            turns.setdefault((entry.round, entry.who), entry)
    return list(turns.values())


@pytest.mark.parametrize("seed", range(3))
def test_moves_and_shares_are_those_of_the_log(seed):
    battle = FULL.replace(boss_power=1.5)
    fight, steps = replay(battle, "random", seed=seed), steps_of(battle, seed=seed)
    for step, entry, decision in zip(steps, chosen_moves(fight), fight.decisions, strict=True):
        now, heroes = step.state, fight.status(decision.before.line)[:-1]
        assert (now.job, now.moves[step.action]) == (battle.party[entry.who], entry.move)
        assert now.party_moves[step.action] == [entry.move]
        hp, mp, alive = heroes.hp / heroes.max_hp, heroes.mp / heroes.max_mp, heroes.hp > 0
        assert (now.own_hp, now.own_mp) == (hp.iloc[entry.who], mp.iloc[entry.who])
        assert (now.lowest_hp, now.lowest_mp) == (hp[alive].min(), mp[alive].min())
        assert (now.party_hp, now.fallen) == (heroes.hp.sum() / heroes.max_hp.sum(), sum(~alive))
    end = steps[-1].next_state  # a beaten party is not at full health
    assert (end.fallen, end.lowest_hp, end.lowest_mp, end.own_hp, end.own_mp) == (4, 0, 0, 0, 0)
    assert end.party_statuses == {}


def test_a_status_has_as_many_turns_left_as_the_log_shows_it_to_work():
    """Poison and burn leave an entry at each turn of their bearer."""
    checked = set()
    for seed in range(4):
        fight, steps = replay(FULL, "random", seed=seed), steps_of(FULL, seed=seed)
        for step, decision in zip(steps, fight.decisions, strict=True):
            now, past = step.state, fight.entries[: decision.before.line]
            for who, name, full in (4, "poison", 4), (now.hero - 1, "burn", 3):
                entries = [e for e in past if e.whom == who and e.move in (name, "Purify")]
                given = [n for n, e in enumerate(entries) if e.kind == EventKind.TAKES_HOLD]
                since = entries[given[-1] + 1 :] if given else []
                has_fallen = any(e.whom == who and "falls" in e.text for e in past)
                if who >= 0 and not has_fallen and all(e.move == name for e in since):
                    left = full - len(since) if given else 0
                    statuses = [*now.statuses, now.boss_statuses][who]
                    assert statuses.get(name) == (left or None)
                    checked.add((name, left))
            living = [own for own, hp in zip(now.statuses, now.hp, strict=True) if hp]
            shared = set.intersection(*map(set, living))
            assert now.party_statuses == {s: min(own[s] for own in living) for s in shared}
            checked |= shared
    assert {("poison", 0), ("poison", 2), ("poison", 4), ("burn", 2), "barrier"} <= checked


@pytest.mark.parametrize("actions", ["joint", "shared"])
def test_an_action_for_the_whole_party_names_each_living_heros_move(actions):
    battle = Battle(actions=actions, boss_power=2)
    entries, steps = chosen_moves(replay(battle, "random")), steps_of(battle)
    for step in steps:
        made = [entry.move for entry in entries if entry.round == step.state.round]
        assert step.state.party_moves[step.action] == made
    assert not steps[-1].won and steps[-1].state.fallen
    with pytest.raises(ValueError, match="Use `party_moves`"):
        evaluate(customise(battle, reward=lambda step: len(step.state.moves)), "random")


def digest(now, action):
    """A number that depends on every property."""
    total = now.fallen + now.party_hp + 2 * now.lowest_hp + 3 * now.lowest_mp
    total += 5 * now.own_hp + 7 * now.own_mp + len(now.moves) + len(now.moves[-1])
    total += ("Heal" in now.party_moves[action]) + 2 * len(now.party_moves[action][0])
    total += ("poison" in now.boss_statuses) + 3 * now.boss_statuses.get("rage", 0)
    return total + now.statuses[-1].get("burn", 0) + 2 * now.party_statuses.get("barrier", 0)


def paid(step):
    named = step.state.moves[step.action] == "Cure" and step.state.job == "cleric"
    return named + digest(step.next_state, 0) - 0.3 * digest(step.state, step.action)


@pytest.mark.slow
@pytest.mark.parametrize("battle", [FULL, Battle(party=["priest"])])
def test_compiled_code_sees_what_python_does(battle, said):
    fast = evaluate(customise(battle, reward=paid), "random", episodes=8)
    assert not said()
    slow = evaluate(customise(battle, reward=functools.partial(paid)), "random", episodes=8)
    assert said() and fast.equals(slow)


def test_other_numbers_need_no_new_compiling():
    other = FULL.replace(boss_hp=99, sees=["hero"], actions="shared").with_rewards(win=3)
    assert other._spec().compiled_observe() is FULL._spec().compiled_observe()


def test_a_misspelt_field_is_pythons_error():
    with pytest.raises(AttributeError, match="'Situation' object has no attribute 'lowest'"):
        evaluate(customise(Battle(), reward=lambda step: step.state.lowest), "random")


def test_a_situation_can_be_pickled():
    now = steps_of(FULL)[9].state
    copy = pickle.loads(pickle.dumps(now))
    assert (copy, repr(copy), digest(copy, 0)) == (now, repr(now), digest(now, 0))
    assert np.arange(100)[now] == now
