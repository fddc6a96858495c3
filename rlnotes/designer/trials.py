"""Plays one party against one boss in every way that the report compares."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rlnotes import stats
from rlnotes._support.progress import Progress
from rlnotes.learning.policy import Policy
from rlnotes.learning.training import evaluate, train
from rlnotes.rpg.battle import Battle, setup_of
from rlnotes.rpg.roster import ATTACK

MASHER, SCRIPT, LEARNER, BEST = "button masher", "simple script", "learner", "best found"
TEST_BATTLES, TRIAL_BATTLES = 1000, 300
_CHOOSING, _TESTING = 0, 1  # the seeds of the battles that pick a player, and that report on it
Player = tuple[Battle, Any]


@dataclass(frozen=True)
class Trial:
    """The results at one boss HP."""

    boss_hp: float
    policy: Policy | None  # the best that was learned, if it is to be kept
    players: list[dict[str, Any]]
    seeds: list[float]  # each seed's win rate
    one_move: dict[str, float]
    uses: dict[str, tuple[float, float]]  # by the best player: a skill's uses, and turns with it


def one_move_players(battle: Battle) -> dict[str, Player]:
    """For each move: whoever can, uses it, and everyone else attacks."""
    simple, setup = battle.replace(sees=["hero"]), setup_of(battle)
    moves = [[skill.name for skill in setup.moves_of(who)] for who in range(len(battle.party))]
    players = {}
    for name in dict.fromkeys(itertools.chain(*moves)):
        table = np.zeros((len(moves), battle.n_actions))
        table[:, 0] = 1
        for who, known in enumerate(moves):
            if name in known:
                table[who, known.index(name)] = 2
        players[name] = simple, table
    return players


def _played(player: Player, seed: int) -> pd.DataFrame:
    episodes = TEST_BATTLES if seed == _TESTING else TRIAL_BATTLES
    return evaluate(*player, episodes=episodes, seed=seed, details=True, progress=False)


def _promise(player: Player) -> tuple[float, float]:
    played = _played(player, _CHOOSING)
    return played.won.mean(), played.reward.mean()


def run_trial(
    battle: Battle, learner: Any, battles: int, seeds: list[int], keep: bool, bar: Progress
) -> Trial:
    policies = []
    for seed in seeds:
        policies.append(train(battle, learner, episodes=battles, seed=seed, progress=False).policy)
        bar.advance(0)  # stops here after an interrupt
    policy = max(policies, key=lambda policy: _promise((battle, policy)))
    habits = one_move_players(battle)
    players = {MASHER: habits.pop(ATTACK.name), SCRIPT: (battle, "cautious")}
    players[LEARNER] = battle, policy
    everyone = players | {f"only {name}": player for name, player in habits.items()}
    everyone["script that heals late"] = battle, "aggressive"
    promises = {name: _promise(player) for name, player in everyone.items()}
    best = max(promises, key=lambda name: promises[name])
    played = {name: _played(p, _TESTING) for name, p in (players | {BEST: everyone[best]}).items()}
    rows = [{"player": name} | _summary(battle, frame) for name, frame in played.items()]
    rows[-1]["which"] = best
    return Trial(
        float(setup_of(battle).fighters[-1].max_hp),
        policy if keep else None,
        rows,
        [_played((battle, each), _TESTING).won.mean() for each in policies],
        {name: promises[f"only {name}"][0] for name in habits},
        _uses(battle, played[BEST]),
    )


def _summary(battle: Battle, played: pd.DataFrame) -> dict[str, Any]:
    wins, deaths = played[played.won], played[played.first_death_round > 0]
    won, low, high = stats.share(played.won)
    first = setup_of(battle).names[deaths.first_death_hero.mode()[0] - 1] if len(deaths) else ""
    return {
        "won": won,
        "low": low,
        "high": high,
        "timed_out": played.cut.mean(),
        "rounds": played.length.mean(),
        "hp_left": wins.hp_left.mean(),
        "mp_left": wins.mp_left.mean(),
        "any_death": len(deaths) / len(played),
        "first_death_round": deaths.first_death_round.mean(),
        "first_to_die": first,
        "which": "",
    }


def _uses(battle: Battle, played: pd.DataFrame) -> dict[str, tuple[float, float]]:
    setup, uses = setup_of(battle), dict[str, tuple[float, float]]()
    for who, hero in enumerate(setup.names[:-1]):
        counts = {s.name: played[f"{hero}: {s.name}"].mean() for s in setup.moves_of(who)}
        for name, count in counts.items():
            used, turns = uses.get(name, (0.0, 0.0))
            uses[name] = used + count, turns + sum(counts.values())
    return uses
