"""What a user's function sees of King of Thule, against the position and against Python."""

import copy
import functools
import pickle

import numpy as np
import pytest

from rlnotes import customise, evaluate
from rlnotes.thule import KingOfThule, Observation
from rlnotes.thule.position import snapshot
from rlnotes.thule.rules.observations import SUMMARY_SIZES
from rlnotes.thule.scene import scene_of

TABLE = np.random.default_rng(0).random((KingOfThule.n_states, 2))


def expected(position, state, price):
    """The fields, from the tables that a map is drawn from, and from the state's digits."""
    scene, seat = scene_of(position), position.now.seat
    mine = scene.leaders.player == seat
    own = scene.leaders[mine].set_index("leader").drop(columns="order").astype(int)
    own = own.reindex(["captain", "hunter", "warrior"], fill_value=0)
    villages = scene.villages[scene.villages.owner == seat]
    coins, digits = position.players[seat].coins, np.unravel_index(state, SUMMARY_SIZES)
    return {
        "round": position.now.round_number,
        "tax": position.now.tax,
        "opponents": scene.leaders.player[~mine].nunique(),
        "coins": coins,
        "minions": own.minions.sum(),
        "villages": len(villages),
        "villagers": villages.villagers.sum(),
        "affordable": min(coins // price, max(villages.minions[villages.invader < 0], default=0)),
        "invaded": digits[5],
        "invading": digits[6],
        "alive": tuple(own.alive),
        "levels": tuple(own.level),
        "wounds": tuple(own.wounds),
        "strengths": tuple(own.strength),
        "castle_strength": scene.castle,
        "enemy_strength": max(scene.leaders.strength[~mine], default=0),
        "actions": KingOfThule().actions[:25],
    }


def test_the_fields_are_the_positions_even_after_the_game_has_moved_on():
    game = KingOfThule(players=3, start="anywhere", rules={"minion_price": 2})
    spec, rng, seen = game._spec(), np.random.default_rng(0), []
    core = spec.start(None)
    for episode in range(10):
        state, outcome = core.reset(rng), 0
        while not outcome:
            legal = np.flatnonzero(core.legal)
            raids = [a for a in legal if game.actions[a].endswith("attack village")]
            state, _, outcome = core.step(
                rng.choice(raids if raids and episode % 2 else legal), rng
            )
            now = spec.observation(core, state)
            assert now == state and list(now.legal) == np.flatnonzero(core.legal).tolist()
            seen.append((now, expected(snapshot(core.world[0]), state, price=2)))
    unread = copy.deepcopy(now), pickle.loads(pickle.dumps(now))
    for now, fields in seen:
        assert {name: getattr(now, name) for name in fields} == fields
    constant = [name for name in fields if len({each[name] for _, each in seen}) == 1]
    assert constant == ["actions"]
    assert all(name in Observation.__doc__ for name in fields)
    assert f"{now}" == str(int(now)) and f"coins={fields['coins']}," in repr(now)
    for other in unread:
        assert other == now and {name: getattr(other, name) for name in fields} == fields


def digest(now):
    total = (
        0.1 * now
        + TABLE[now][0]
        + TABLE[now, 1]
        + now.legal[-1]
        + now.round
        + 2 * now.tax
        + 3 * now.opponents
    )
    total += now.minions + 2 * now.villages + 3 * now.villagers + 5 * now.affordable
    total += now.invaded + 2 * now.invading + now.castle_strength + 2 * now.enemy_strength
    for kind in range(3):
        total = 0.9 * total + now.alive[kind] + 2 * now.levels[kind] + 3 * now.wounds[kind]
    return total + max(now.strengths)


def paid(step):
    foraging = step.state.actions[step.action] == "hunter: forage"
    return digest(step.next_state) - 0.3 * digest(step.state) + foraging


@pytest.mark.parametrize("reward", [paid, lambda step: step.next_state.coins - step.state.coins])
def test_compiled_code_sees_what_python_does(reward, said):
    for game in KingOfThule(players=6, opponent="balanced"), KingOfThule(leaders=2):
        fast = evaluate(customise(game, reward=reward), "random", episodes=12)
        assert not said()
        slow = evaluate(customise(game, reward=functools.partial(reward)), "random", episodes=12)
        assert said() and fast.equals(slow) and fast.reward.nunique() > 3


def test_a_table_that_is_too_small_is_pythons_error():
    small = TABLE[:9]
    with pytest.raises(IndexError, match="out of bounds for axis 0 with size 9"):
        evaluate(customise(KingOfThule(), reward=lambda step: small[step.state, 0]), "random")


def test_a_misspelt_field_is_pythons_error():
    with pytest.raises(AttributeError, match="'Observation' object has no attribute 'coin'"):
        evaluate(customise(KingOfThule(), reward=lambda step: step.state.coin), "random")
