"""A single battle with a log, fought by hand or by a policy."""

from typing import Any

import numpy as np
import pandas as pd

from rlnotes._support.checks import Seed, check, unknown
from rlnotes._support.sheets import lookup
from rlnotes.learning.episodes import play_episodes, testing_rng
from rlnotes.learning.game import Outcome
from rlnotes.learning.policy import player_for, script_of
from rlnotes.rpg.battle import Battle
from rlnotes.rpg.log import COLUMNS, line
from rlnotes.rpg.rules import senses

_ENDINGS = {
    Outcome.WON: "The party wins",
    Outcome.LOST: "The party is beaten",
    Outcome.CUT: "Time runs out",
}


class Fight:
    """One battle, commanded hero by hero with `act`. Print it to read its log."""

    def __init__(self, battle: Battle, *, seed: int = 0) -> None:
        if not isinstance(battle, Battle):
            raise TypeError(f"battle must be a Battle(...), not {battle!r}.")
        self._setup = battle._setup
        self._combat = self._setup.start(by_hero=True, log=True)
        self._rng = testing_rng(check("seed", seed, Seed))
        self._combat.reset(self._rng)
        self.outcome = Outcome(self._combat.now[0].outcome)

    @property
    def hero(self) -> str | None:
        """Whose turn it is, or None once the battle is over."""
        return None if self.outcome else self._setup.names[self._combat.now[0].hero]

    @property
    def moves(self) -> dict[str, float]:
        """The moves of that hero, each with its cost in MP."""
        if self.outcome:
            return {}
        return {skill.name: skill.mp for skill in self._setup.moves_of(self._combat.now[0].hero)}

    @property
    def pinch(self) -> float:
        return senses.pinch(self._combat)

    @property
    def chance(self) -> float:
        return senses.chance(self._combat)

    @property
    def state(self) -> int:
        """The row of the table that a learner would look at now."""
        return senses.observe(self._combat)

    def act(self, move: str) -> float:
        """Make the hero's move, and the boss's if it is next. Return the reward."""
        if self.outcome:
            raise ValueError("This battle is over. Start another with Fight(battle).")
        name = lookup(move, self.moves) if isinstance(move, str) else None
        if name is None:
            raise ValueError(unknown(f"move for the {self.hero}", move, self.moves))
        action = list(self.moves).index(name)
        if not self._combat.legal[action]:
            hero = self._combat.fighters[self._combat.now[0].hero]
            poor = self.moves[name] > hero.mp
            why = "lacks the MP for" if poor else "has none left of, or nobody to revive with,"
            raise ValueError(f"The {self.hero} {why} {name}. Choose another move.")
        _, reward, self.outcome = self._combat.step(action, self._rng)
        return float(reward)

    def status(self, after: int | None = None) -> pd.DataFrame:
        """Each fighter's HP and MP: now, or after so many lines of the log."""
        fighters = self._combat.fighters
        hp, mp = fighters["max_hp"].copy(), fighters["max_mp"].copy()
        for event in self._events()[:after]:
            mp[event.who] = event.mp_left
            hp[event.whom], mp[event.whom] = event.their_hp, event.their_mp
        columns = {"hp": hp, "max_hp": fighters["max_hp"], "mp": mp, "max_mp": fighters["max_mp"]}
        return pd.DataFrame(columns, pd.Index(self._setup.names, name="fighter"))

    @property
    def log(self) -> pd.DataFrame:
        """A row for each thing that happened, with the reward that it brought."""
        return pd.DataFrame([line(self._setup, event) for event in self._events()], columns=COLUMNS)

    def _events(self) -> Any:
        return self._combat.events[: self._combat.now[0].logged]

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> list[str]:
        log = self.log
        lines = [
            f"round {number:>2}  {text}" + (f"  [{reward:+.1f}]" if reward else "")
            for number, text, reward in zip(log["round"], log["text"], log["reward"], strict=True)
        ]
        ending = _ENDINGS.get(self.outcome, f"It is the {self.hero}'s turn")
        return [*lines, f"{ending}. Total reward: {log['reward'].sum():.1f}."]


def replay(battle: Battle, policy: Any, *, seed: int = 0) -> Fight:
    """The first battle of `evaluate(battle, policy, seed=seed)`, with its log."""
    fight, spec = Fight(battle, seed=seed), battle._spec()
    script = script_of(policy)
    fight._combat = battle._setup.start(by_hero=script is not None, log=True)
    agent = player_for(policy, spec, fight._combat, np.zeros(1))
    result = play_episodes(
        spec, fight._combat, agent, episodes=1, rng=testing_rng(seed), script=script, details=True
    ).iloc[0]
    fight.outcome = Outcome.WON if result.won else Outcome.CUT if result.cut else Outcome.LOST
    return fight
