"""The reward lab, as code drives it."""

import math
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from rlnotes._util.validation import InputError, unknown
from rlnotes.envs.checks import check_reward
from rlnotes.envs.custom import customise
from rlnotes.learning.game import Outcome, Step
from rlnotes.learning.learners import Learner, QLearning
from rlnotes.rpg import Battle, recommended
from rlnotes.rpg.roster_sheets import load_roster
from rlnotes.widgets.lab.changes import first_party, values_of
from rlnotes.widgets.lab.config import Config, OwnReward
from rlnotes.widgets.lab.controls import controls_of
from rlnotes.widgets.lab.screen import Screen
from rlnotes.widgets.lab.sweeps import SweepResult, sweep


def reward_lab(
    battle: Battle | None = None,
    learner: Learner | None = None,
    *,
    episodes: int = 1000,
    roster: str | os.PathLike[str] | None = None,
    reward: Callable[[Step], float] | None = None,
) -> "RewardLab":
    """Open the lab on a battle and a learner, or on the study's. Each change retrains 20 seeds.

    roster: instead, open on what we recommend for this roster's first party and boss.
    reward: a function of a `Step` that gives one more reward term, with a slider of its own. It is
        added to the others, so one that adds `step.reward` itself is refused.
    """
    if roster is not None:
        if battle is not None:
            raise InputError("Give a battle or a roster. A Battle takes a roster of its own.")
        sheets = load_roster(roster)
        battle, usual = recommended(first_party(sheets), roster=sheets)
        learner = learner or usual
    battle, learner = Battle() if battle is None else battle, learner or QLearning()
    own = None if reward is None else OwnReward(reward)
    config = Config(battle, learner, episodes, own_reward=own)
    if own and _includes_reward(own.function, battle):
        raise InputError(
            f"{own.name} includes step.reward, which the lab pays already, so it would be paid "
            "twice. Return only the extra reward: take step.reward out of the sum."
        )
    return RewardLab(config)


def _includes_reward(function: Callable[[Step], float], battle: Battle) -> bool:
    """Whether a rise in `step.reward` raises the answer as much, all through a random battle."""
    steps: list[Step] = []

    def record(step: Step) -> float:
        steps.append(step)
        return 0

    game, rng, rise = customise(battle, reward=record), np.random.default_rng(0), 1e6
    game.reset(rng)
    while game.outcome == Outcome.PLAYING:
        game.step(rng.choice(game.legal_actions()), rng)

    def paid(step: Step, more: float) -> float:
        answer = function(step._replace(reward=step.reward + more))
        return check_reward(answer, "The reward function")

    return all(math.isclose(paid(s, 0) + rise, paid(s, rise), rel_tol=1e-3) for s in steps)


class RewardLab(Screen):
    """What `reward_lab` returns. Its methods do from code what its controls do, and return once
    the result is there."""

    @property
    def battle(self) -> Battle:
        self._check_roster_files()
        return self._config.battle

    @property
    def learner(self) -> Learner:
        return self._config.learner

    @property
    def results(self) -> pd.DataFrame:
        """A row for each seed, as `evaluate_many(..., details=True)` gives."""
        return self._result().trial.results.copy()

    @property
    def history(self) -> pd.DataFrame:
        """A row for each try: what changed, the win rate with its 95% interval, the mean reward
        and length, and every setting."""
        self.wait()
        rows = [
            {"changed": one.changed}
            | dict(zip(["won", "low", "high"], one.trial.wins, strict=True))
            | {name: one.trial.means[name] for name in ("reward", "length")}
            | values_of(one.trial.config)
            for one in self._tries
        ]
        return pd.DataFrame(rows).rename_axis("try")

    @property
    def diagnosis(self) -> str:
        """What is to blame: "reward", "learner", "fight", or "" if the learner wins about as often
        as a strong player. It takes a few seconds of search."""
        now = self._result()
        self._diagnosis_jobs.wait()
        self._diagnose(now)
        self._publish()
        assert now.diagnosis
        return now.diagnosis.blame

    @property
    def warning(self) -> str:
        """A sentence if the learner earns more than a script and wins less, or else ""."""
        return self._result().trial.farming

    def set(self, /, **settings: object) -> None:
        """Change any reward terms or settings, by their code names, as one try. Everything else
        stays exactly as it is. For example: `lab.set(buff=0, party=["priest", "mage"])`.
        None drops an override of the roster, as in `lab.set(boss_hp=None)`."""
        self._check_roster_files()
        self._set(settings)
        self._result()

    def preset(self, name: str) -> None:
        """Set everything to a preset. The roster, the boss and the party stay. On a roster of your
        own, so does an override such as `boss_hp`, unless the preset sets it."""
        self._check_roster_files()
        self._on_preset(name)
        self._result()

    def map(self, across: str, up: str) -> pd.DataFrame:
        """Open the map on two settings. Return a row for each of its cells."""
        controls = controls_of(self._result().trial.config)
        for name in (across, up):
            if name not in controls:
                raise InputError(unknown("setting for a map", name, controls))
        if across == up:
            raise InputError(f"A map needs two different settings, not {across} twice.")
        self._axes = [self._axis(across), self._axis(up)]
        self._sweep("Map")
        cells = {at: cell for at, cell in self._cells.items() if isinstance(cell, Config)}
        rows = [{across: x, up: y} | _row(self._found[cell]) for (x, y), cell in cells.items()]
        return pd.DataFrame(rows)

    def parties(self) -> pd.DataFrame:
        """Open the view of all parties. Return a row for each."""
        self._result()
        self._sweep("Parties")
        rows = {", ".join(party): _row(self._found[r]) for party, r in self._parties.items()}
        return pd.DataFrame.from_dict(rows, "index").rename_axis("party")

    def _sweep(self, tab: str) -> None:
        with self._lock:
            self._tab, configs = tab, self._configs_for(tab)
        sweep(configs, self._found)
        self._publish()

    def python(self) -> str:
        """The settings as a program that gives the same numbers."""
        return self._repeatable().as_python()

    def pin(self) -> None:
        """Compare what follows with the present result, and not with the try before."""
        self._pinned = self._result()
        self._publish()

    def unpin(self) -> None:
        self._pinned = None
        self._publish()

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the settings as JSON. Without `overwrite`, a file is replaced only if this lab
        last saved or loaded it, and it has not changed since."""
        self._save(Path(path), overwrite)
        self._publish()

    def load(self, path: str | os.PathLike[str]) -> None:
        self._load(Path(path))
        self._result()


def _row(result: SweepResult) -> dict[str, object]:
    wins = dict(zip(["won", "low", "high"], result.wins, strict=True))
    return wins | {"best script": result.script, "farmed": bool(result.farmed)}
