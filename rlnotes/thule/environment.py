"""King of Thule as a PettingZoo environment, in which players take turns."""

from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from rlnotes._util.validation import InputError, check
from rlnotes.learning.links import playing
from rlnotes.template.seats import OFFER, PERFORM, SENSE
from rlnotes.thule import story
from rlnotes.thule.game import KingOfThule
from rlnotes.thule.match import Match
from rlnotes.thule.rules.basics import NONE, Ending, draw_seed, seed_dice
from rlnotes.thule.rules.rounds import set_up
from rlnotes.thule.rules.rows import World
from rlnotes.thule.settings import ACTIONS


class ThuleEnv(AECEnv):  # type: ignore[misc]
    metadata = {  # noqa: RUF012
        "name": "king_of_thule_v0",
        "render_modes": ["human", "ansi", "rgb_array"],
        "render_fps": 1,
        "is_parallelizable": False,
    }

    def __init__(self, game: KingOfThule, render_mode: str | None) -> None:
        super().__init__()
        self.game, self._match = game, Match(game)
        self.render_mode = check(
            "render_mode", render_mode, Literal["human", "ansi", "rgb_array"] | None
        )
        self._realm = self._match._realm
        self._door = playing(self._realm)
        self.np_random = np.random.default_rng()
        self.possible_agents = [f"player_{player}" for player in range(game.players)]
        self.action_spaces = {name: spaces.Discrete(len(ACTIONS)) for name in self.possible_agents}
        self.observation_spaces = {
            name: spaces.Dict(
                observation=spaces.Box(0, 10, (len(game.substates),), np.int8),
                action_mask=spaces.Box(0, 1, (len(ACTIONS),), np.int8),
            )
            for name in self.possible_agents
        }

    @property
    def _g(self) -> World:
        return self._realm.world[0]

    def _ask(self, method: int, argument: int = 0) -> None:
        self._door.serve(method, argument, self.np_random)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        set_up(self._g, int(self.np_random.integers(2**40)))
        self._ask(OFFER)
        self.agents = list(self.possible_agents)
        self.agent_selection = self.agents[0]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, Any] = {name: {} for name in self.agents}

    def observe(self, agent: str) -> dict[str, Any]:
        realm, player = self._realm, self.possible_agents.index(agent)
        self._ask(SENSE, player)
        mask = realm.options & (realm.mover() == player)
        return {"observation": realm.senses.astype(np.int8), "action_mask": mask.astype(np.int8)}

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        if action not in (legal := np.flatnonzero(self._realm.options).tolist()):
            raise InputError(f"{agent} cannot take action {action!r}. Its mask allows {legal}.")
        self._cumulative_rewards[agent], before = 0.0, self._match.round
        seed_dice(self._g, draw_seed(self.np_random))
        self._ask(PERFORM, int(action))
        now = self._g.now
        for name in self.agents:
            player = self.possible_agents.index(name)
            ended = bool(now.winner != NONE or not self._g.players[player].alive)
            self.rewards[name] = 1.0 if now.winner == player else -1.0 if ended else 0.0
            self.terminations[name] = ended
            self.truncations[name] = not ended and bool(now.ending == Ending.ABORTED)
        if self._realm.mover() != NONE:
            self._ask(OFFER)
            self.agent_selection = self.possible_agents[self._realm.mover()]
        self._accumulate_rewards()
        self._deads_step_first()
        if self.render_mode == "human" and (self._match.over or self._match.round != before):
            self.render()

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        last = [story.ending(self._g)] if self._match.over else []
        scene = self._match._scene([*story.events(self._g), *last])
        if self.render_mode != "rgb_array":
            leaders = scene.leaders[["player", "leader", "place", "strength", "order"]]
            text = "\n".join([*scene.lines, scene.facts, leaders.to_string(index=False)])
            return text if self.render_mode == "ansi" else print(text)
        from rlnotes.plots.realm import KEY, realm
        from rlnotes.plots.style import pixels

        return pixels(realm(scene, fog=False, caption=KEY))

    def close(self) -> None:
        """Rendering opens no window, so there is nothing to release."""
