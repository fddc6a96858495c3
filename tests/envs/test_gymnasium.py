from unittest import mock

import gymnasium
import numpy as np
import pytest
from environments import BLACKJACK, CART_POLE, CLIFF, LAKE, TAXI
from gymnasium import spaces
from gymnasium.envs.toy_text import FrozenLakeEnv
from pytest import approx

from rlnotes import QLearning, customise, evaluate, solve, train, train_many


def stepped(env):
    """The same environment behind a wrapper that we do not know, so that it is really stepped."""
    return gymnasium.Wrapper(env)


class Echo(gymnasium.Env):
    """Pays for the action that matches the observation's last number."""

    action_space = spaces.Discrete(2, start=5)

    def __init__(self, space):
        self.observation_space = space

    def right(self, observation):
        return 5 + int(spaces.flatten(self.observation_space, observation)[-1]) % 2

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.observation_space.seed(seed)
        self.seen = self.observation_space.sample()
        return self.seen, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.seen, float(action == self.right(self.seen)), True, False, {}


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(3, start=-1),
        spaces.Tuple([spaces.Discrete(2), spaces.Tuple([spaces.Discrete(3, start=1)])]),
        spaces.MultiDiscrete([[2, 3], [1, 2]], start=[[0, -1], [4, 0]]),
        spaces.MultiBinary(3),
        spaces.Dict(a=spaces.Discrete(2), b=spaces.Discrete(3)),
        spaces.Dict(at=spaces.Box(-1, 1, (2,), int), lit=spaces.Box(0, 1, (), np.uint8)),
        spaces.OneOf([spaces.Discrete(2), spaces.MultiBinary(2)]),
        spaces.Text(2, min_length=0, charset="ab"),
    ],
)
def test_any_discrete_observation(space):
    env = Echo(space)
    policy = train(env, QLearning(epsilon=1), episodes=400).policy
    for player in (policy, env.right, np.asarray(policy)):
        assert evaluate(env, player, episodes=50).reward.all()
    assert policy(env.seen) == env.right(env.seen)


@pytest.mark.slow
def test_blackjack_learns_when_to_stick():
    env = gymnasium.make(BLACKJACK)
    policy = train(env, QLearning(epsilon=0.5, alpha=0.05), episodes=15_000, progress=False).policy
    assert (policy((20, 10, 0)), policy((8, 10, 0))) == (0, 1)
    assert evaluate(env, policy, episodes=3000).reward.mean() > -0.2  # random play: about -0.4


@pytest.mark.parametrize("name", [LAKE, TAXI])
@pytest.mark.slow
def test_the_compiled_table_plays_like_the_environment(name):
    env = gymnasium.make(name)
    policy = solve(env).policy
    fast, real = (
        evaluate(env, policy, episodes=50_000),
        evaluate(stepped(env), policy, episodes=1500),
    )
    for column in fast:
        assert real[column].mean() == approx(fast[column].mean(), abs=4 * fast[column].sem() * 6)
    assert real.length.max() <= env.spec.max_episode_steps >= fast.length.max()


def test_a_wrapper_or_subclass_that_changes_the_game_is_honoured():
    class Generous(FrozenLakeEnv):
        def step(self, action):
            state, _, *rest = super().step(action)
            return state, 7, *rest

    wrapped = gymnasium.wrappers.TransformReward(gymnasium.make(LAKE), lambda r: 7)
    for env in (wrapped, Generous()):
        played = evaluate(env, "random", episodes=20)
        assert (played.reward == 7 * played.length).all()


@pytest.mark.parametrize("wrap", [stepped, lambda env: env])
def test_taxis_mask_is_honoured_when_asked_for(wrap):
    taxi = gymnasium.make(TAXI)
    forbidden = np.array([taxi.unwrapped.action_mask(s) for s in range(500)]) == 0
    for asked in (True, False):
        run = train(wrap(taxi), QLearning(), episodes=20, action_mask=asked)
        assert run.visits[forbidden].any() != asked


def test_a_seed_fixes_a_stepped_environment():
    env = stepped(gymnasium.make(LAKE))
    first, other, again = train_many(env, QLearning(), episodes=200, seeds=[1, 2, 1])
    assert first.history.equals(again.history) and not first.history.equals(other.history)


def test_an_environment_without_a_time_limit_cannot_hang():
    played = evaluate(gymnasium.make(CLIFF), np.zeros(48, int), episodes=2, details=True)
    assert played.cut.all() and (played.length == 10_000).all()


def test_the_old_interface_is_named():
    class Old(Echo):
        def step(self, action):
            return 0, 0, True, {}

    for env in (Old(spaces.Discrete(2)), gymnasium.wrappers.TimeLimit(Old(spaces.Discrete(2)), 5)):
        with pytest.raises(TypeError, match="old gym interface"):
            train(env, QLearning())


def test_a_continuous_space_is_refused():
    with pytest.raises(TypeError, match=r"continuous.*Discrete"):
        train(gymnasium.make(CART_POLE), QLearning())


def test_a_space_too_large_to_list_is_refused():
    with pytest.raises(ValueError, match="coarser state"):
        train(Echo(spaces.Box(0, 255, (210, 160, 3), np.uint8)), QLearning())


def test_any_actions_that_can_be_listed():
    class Lock(Echo):
        action_space = spaces.MultiDiscrete([2, 3])

        def step(self, action):
            right = action.tolist() == [self.seen, 2]
            return self.seen, float(right), True, False, {"is_success": right}

    env = Lock(spaces.Discrete(2))
    policy = train(env, QLearning(epsilon=1), episodes=200).policy
    assert policy(1).tolist() == [1, 2] and evaluate(env, lambda seen: policy(seen)).won.all()


def upright(seen):
    return int(seen[2] + seen[3] / 2 > 0)


def test_an_own_state_takes_any_observation_and_a_pole_is_won_by_lasting():
    pole = customise(gymnasium.make(CART_POLE, max_episode_steps=60), state=upright, n_states=2)
    steady, falling = (evaluate(pole, p, episodes=5, details=True) for p in ([0, 1], [0, 0]))
    assert steady.won.all() and steady.cut.all() and not falling.won.any()


@pytest.mark.parametrize("wrap", [stepped, lambda env: env])
@pytest.mark.filterwarnings("error")
def test_gymnasiums_own_goals_are_wins_whatever_they_pay(wrap):
    def won(env, policy):
        return evaluate(wrap(env), policy, episodes=3).won.mean()

    lake = {"desc": ["SG", "HF"], "is_slippery": False}
    assert won(gymnasium.make(LAKE, **lake, reward_schedule=(0, -10, -1)), np.full(4, 2)) == 1
    assert won(gymnasium.make(LAKE, **lake, reward_schedule=(10, 1, 0)), np.full(4, 1)) == 0
    for env in map(gymnasium.make, [TAXI, CLIFF]):
        assert won(env, solve(env).policy) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "swing"),
    [
        ("MountainCar-v0", lambda seen: int(seen[1] > 0)),
        ("Acrobot-v1", lambda seen: int(seen[5] > 0)),
    ],
)
def test_a_flag_reached_at_a_cost_is_a_win(name, swing):
    game = customise(gymnasium.make(name), state=swing, n_states=2)
    assert evaluate(game, [0, 2], episodes=2).won.all()
    assert not evaluate(game, [1, 1], episodes=1).won.any()


def test_blackjack_is_won_by_the_better_hand():
    cards = gymnasium.make(BLACKJACK)
    negated = gymnasium.wrappers.TransformReward(cards, lambda reward: -reward)
    hands = evaluate(negated, lambda seen: int(seen[0] < 17), episodes=2000)
    assert hands.won.equals(hands.reward < 0) and hands.won.any()


def test_a_patched_step_is_played_and_not_solved():
    def tolled(step):
        return lambda *given: (lambda seen, reward, *rest: (seen, -7, *rest))(*step(*given))

    env = gymnasium.make(LAKE)
    for owner in (env, env.env, env.unwrapped, FrozenLakeEnv, gymnasium.wrappers.TimeLimit):
        with mock.patch.object(owner, "step", tolled(owner.step)):
            played = evaluate(env, "random", episodes=3)
            with pytest.raises(ValueError, match="may no longer describe"):
                solve(env)
        assert (played.reward == -7 * played.length).all()


def test_solve_takes_a_subclass_unless_it_has_its_own_step():
    class Painted(FrozenLakeEnv):
        def render(self):
            return ""

    class Tolled(Painted):
        def step(self, action):
            return super().step(action)

    assert solve(Painted()).values[0] == approx(0.542026, abs=1e-6)
    with pytest.raises(ValueError, match="step of its own"):
        solve(Tolled())


def test_a_wrapper_can_supply_the_table():
    class WithTable(gymnasium.Wrapper):
        P = ([[(0.5, 0, 2.0, True), (0.5, 0, 0.0, True)]],)

    assert solve(gymnasium.wrappers.TimeLimit(WithTable(Echo(spaces.Discrete(1))), 5)).values == [1]


def test_a_person_sees_every_step():
    with mock.patch.object(FrozenLakeEnv, "render") as render:
        env = gymnasium.make(LAKE, render_mode="human", disable_env_checker=True)
        assert evaluate(env, "random", episodes=3).length.sum() + 3 == render.call_count


@pytest.mark.parametrize("wrap", [stepped, lambda env: env])
def test_max_steps_does_not_lift_the_environments_limit(wrap):
    env = wrap(gymnasium.make(CLIFF, max_episode_steps=7))
    lengths = [evaluate(env, np.zeros(48, int), episodes=1, max_steps=n).length[0] for n in (3, 7)]
    assert lengths == [3, 7]
    with pytest.raises(ValueError, match=r"at 7 steps.*max_episode_steps=50"):
        evaluate(env, "random", max_steps=50)


def test_a_table_that_is_edited_is_read_again():
    env = gymnasium.make(LAKE)
    assert evaluate(env, np.zeros(16, int)).reward.max() == 0
    env.unwrapped.P[0][0][:] = [(1.0, 15, 9.0, True)]
    assert (evaluate(env, np.zeros(16, int)).reward == 9).all()
