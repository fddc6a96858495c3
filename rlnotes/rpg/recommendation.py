"""The state, rewards and learner that we recommend in place of the study's."""

from collections.abc import Mapping, Sequence
from typing import Any

from rlnotes._util.validation import settings_of
from rlnotes.learning.learners import Decay, MonteCarlo, PerVisit
from rlnotes.rpg.battle import Battle, Rewards

# Found by random search on seeds from 1000 up. No result is reported on those.
_SEES = ("hero", "mp", "weakest", "buff", "fallen", "boss_hp", "boss_buff")
_REWARDS = {"damage": 100, "boss_heals": -100, "win": 30, "hero_falls": -20, "per_round": -0.05}
_LEARNER = MonteCarlo(
    alpha=PerVisit(power=0.55),
    gamma=1,
    epsilon=Decay(start=0.5, rate=0.995, floor=0.04),
    initial=100,
)


def recommended(party: Sequence[str] = Battle.party, **settings: Any) -> tuple[Battle, MonteCarlo]:
    """The battle and the learner that we recommend, with the same settings for every party.

    Combat is unchanged. The learner sees more, is paid only for net damage and the outcome, is not
    offered skills that it cannot pay for, and learns from whole battles.
    `settings` go to `Battle`, as in `boss_hp=1500`. A dict of `rewards` changes only its terms.
    """
    defaults: dict[str, Any] = {
        "sees": _SEES,
        "rewards": dict.fromkeys(settings_of(Rewards), 0) | _REWARDS,
        "without_mp": "forbidden",
        "potential_gamma": _LEARNER.gamma,
    }
    if isinstance(settings.get("rewards"), Mapping):
        settings["rewards"] = {**defaults["rewards"], **settings["rewards"]}
    return Battle(party=party, **defaults | settings), _LEARNER
