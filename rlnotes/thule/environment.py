"""King of Thule as a PettingZoo environment, in which players take turns."""

from typing import Literal

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from rlnotes._compile.native import native_multiplayer_game
from rlnotes._util.validation import InputError, check
from rlnotes.thule import narration
from rlnotes.thule.game import KingOfThule
from rlnotes.thule.position import snapshot
from rlnotes.thule.rules.basics import NONE, Ending, draw_seed, seed_rng
from rlnotes.thule.rules.rounds import start_game
from rlnotes.thule.rules.state import World
from rlnotes.thule.scene import scene_of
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
        self.game = game
        self.render_mode = check(
            "render_mode", render_mode, Literal["human", "ansi", "rgb_array"] | None
        )
        self._core = game.new_core()
        start_game(self._world, 0)  # so that there is a position before the first `reset`
        self._compiled = native_multiplayer_game(self._core)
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
    def _world(self) -> World:
        return self._core.world[0]

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[np.int64]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, object] | None = None) -> None:
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        start_game(self._world, int(self.np_random.integers(2**40)))
        self._compiled.update_mask()
        self.agents = list(self.possible_agents)
        self.agent_selection = self.agents[0]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, object]] = {name: {} for name in self.agents}

    def observe(self, agent: str) -> dict[str, NDArray[np.int8]]:
        core, player = self._core, self.possible_agents.index(agent)
        self._compiled.read_substates(player)
        mask = core.action_mask & (core.current_player() == player)
        return {"observation": core.substates.astype(np.int8), "action_mask": mask.astype(np.int8)}

    def step(self, action: int | None) -> None:
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        legal = np.flatnonzero(self._core.action_mask).tolist()
        if action is None or action not in legal:
            raise InputError(f"{agent} cannot take action {action!r}. Its mask allows {legal}.")
        self._cumulative_rewards[agent], before = 0.0, self._world.now.round_number
        seed_rng(self._world, draw_seed(self.np_random))
        self._compiled.apply_action(int(action), self.np_random)
        now = self._world.now
        for name in self.agents:
            player = self.possible_agents.index(name)
            ended = bool(now.winner != NONE or not self._world.players[player].alive)
            if now.winner == player:
                self.rewards[name] = 1.0
            else:
                self.rewards[name] = -1.0 if ended else 0.0
            self.terminations[name] = ended
            self.truncations[name] = not ended and bool(now.ending == Ending.ABORTED)
        if self._core.current_player() != NONE:
            self._compiled.update_mask()
            self.agent_selection = self.possible_agents[self._core.current_player()]
        self._accumulate_rewards()
        self._deads_step_first()
        if self.render_mode == "human" and (
            now.ending != Ending.OPEN or now.round_number != before
        ):
            self.render()

    def render(self) -> str | NDArray[np.uint8] | None:
        if self.render_mode is None:
            return None
        scene, lines = scene_of(snapshot(self._world)), narration.latest_events(self._world)
        if self._world.now.ending != Ending.OPEN:
            lines.append(narration.ending(self._world))
        if self.render_mode == "rgb_array":
            from rlnotes.plots.style import pixels
            from rlnotes.plots.thule_map import map_with_log

            return np.asarray(pixels(map_with_log(scene, lines)))
        leaders = scene.leaders[["player", "leader", "place", "strength", "order"]]
        text = "\n".join([*lines, scene.status, leaders.to_string(index=False)])
        if self.render_mode == "ansi":
            return text
        print(text)
        return None

    def close(self) -> None:
        """Rendering opens no window, so there is nothing to release."""
