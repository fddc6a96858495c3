"""The lab's settings by their controls' names: reading them, changing them, and describing a
change in words."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from rlnotes._util.validation import InputError, Share, check, settings_of, unknown
from rlnotes.learning.learners import Decay, Learner, PerVisit
from rlnotes.rpg import Battle, Rewards
from rlnotes.rpg.roster import Roster
from rlnotes.rpg.roster_sheets import load_roster
from rlnotes.widgets.lab.config import RULES, Config, OwnReward
from rlnotes.widgets.lab.controls import FORMULA, own_control, skill_controls
from rlnotes.widgets.markup import exact

_TERMS = settings_of(Rewards).keys()
_OF_BATTLE = [
    name
    for name in settings_of(Battle)
    if name not in ("rewards", "skill_rewards", "roster", "damage", "potential_gamma")
]
_OF_LEARNER = ["gamma", "n_steps", "initial", "ties"]
_OF_DECAY = {f"epsilon_{part}": part for part in ("start", "rate", "floor")}
# What code can set as a whole, though no one control does.
_WHOLE = ["rewards", "skill_rewards", "roster", "potential_gamma", "learner", "epsilon"]
OVERRIDES = {name: name for name in ("boss_hp", "spread", "boss_target")} | {FORMULA: "damage"}


def overrides_of(battle: Battle) -> dict[str, object]:
    """The settings that take the place of something in the roster, by their controls' names."""
    values = {name: getattr(battle, setting) for name, setting in OVERRIDES.items()}
    return {name: value for name, value in values.items() if value is not None}


def values_of(config: Config) -> dict[str, Any]:
    """What each control shows, by its name."""
    battle, learner, setup = config.battle, config.learner, config.battle.setup
    alpha, decay, paid = learner.alpha, _as_decay(learner), battle.skill_rewards or {}
    return {
        **({own_control(config): config.own_reward.weight} if config.own_reward else {}),
        **vars(battle.rewards),
        **{name: paid.get(skill, 0.0) for name, skill in skill_controls(battle).items()},
        **{name: getattr(battle, name) for name in _OF_BATTLE},
        "boss": setup.boss.name,
        "boss_hp": float(battle.boss_hp or setup.boss.hp),
        "spread": setup.rules.spread,
        FORMULA: battle.damage,
        "rule": type(learner).__name__,
        "alpha": alpha.floor if isinstance(alpha, PerVisit) else alpha,
        "visit_power": alpha.power if isinstance(alpha, PerVisit) else 0.0,
        **{name: getattr(learner, name) for name in _OF_LEARNER},
        **{name: getattr(decay, part) for name, part in _OF_DECAY.items()},
        "episodes": config.episodes,
        "test_epsilon": config.test_epsilon,
    }


def changed(config: Config, changes: Mapping[str, Any]) -> Config:
    """The settings with these changes. Every one that is not named stays exactly as it is."""
    new = dict(changes)
    if "roster" in new:
        config = on_roster(config, load_roster(new.pop("roster")))
    if isinstance(new.get("damage"), str):
        new[FORMULA] = new.pop("damage")
    if config.own_reward and "own" in new:
        new[own_control(config)] = new.pop("own")
    known = [*values_of(config), *_WHOLE]
    for name in new:
        if name not in known:
            raise TypeError(unknown("setting of the lab", name, known))
    learner, own = _learner(config, new), config.own_reward
    if own and own_control(config) in new:
        own = OwnReward(own.function, new[own_control(config)])
    rest = {name: new.get(name, getattr(config, name)) for name in ("episodes", "test_epsilon")}
    return Config(_battle(config.battle, new, learner.gamma), learner, own_reward=own, **rest)


def _battle(battle: Battle, new: dict[str, Any], gamma: float) -> Battle:
    def table(name: str) -> dict[str, Any]:
        given = new.get(name) or {}
        if not isinstance(given, Mapping | Rewards):
            raise TypeError(f"{name} must be a dict of names and numbers, not {given!r}.")
        return dict(vars(given) if isinstance(given, Rewards) else given)

    terms = table("rewards") | {name: new[name] for name in new.keys() & _TERMS}
    rewards = Rewards(**vars(battle.rewards) | terms)
    skills = {skill: new[name] for name, skill in skill_controls(battle).items() if name in new}
    settings: dict[str, Any] = {"boss_hp": None} if "boss" in new else {}  # it brings its own HP
    touched = {"gamma", "learner", "potential_health", "potential_buff"} & {*new, *terms}
    if touched and (rewards.potential_health or rewards.potential_buff):
        settings["potential_gamma"] = gamma
    settings |= {name: new[name] for name in [*_OF_BATTLE, "potential_gamma"] if name in new}
    return battle.replace(
        rewards=rewards,
        skill_rewards=dict(battle.skill_rewards or {}) | table("skill_rewards") | skills,
        damage=new.get(FORMULA, battle.damage),
        **settings,
    )


def _learner(config: Config, new: dict[str, Any]) -> Learner:
    learner = dataclasses.replace(config, learner=new.get("learner", config.learner)).learner
    settings = vars(learner) | {n: new[n] for n in [*_OF_LEARNER, "epsilon"] if n in new}
    if isinstance(new.get("alpha"), PerVisit):
        settings["alpha"] = new["alpha"]
    elif new.keys() & {"alpha", "visit_power"}:
        now = values_of(dataclasses.replace(config, learner=learner)) | new
        alpha, power = (check(name, now[name], Share) for name in ("alpha", "visit_power"))
        settings["alpha"] = PerVisit(power=power, floor=alpha) if power else alpha
    if parts := {part: check(n, new[n], Share) for n, part in _OF_DECAY.items() if n in new}:
        settings["epsilon"] = _as_decay(learner).replace(**parts)
    if "rule" in new and str(new["rule"]) not in RULES:
        raise InputError(unknown("rule", new["rule"], RULES))
    return (RULES[new["rule"]] if "rule" in new else type(learner))(**settings)


def _as_decay(learner: Learner) -> Decay:
    """The learner's epsilon as a schedule, which for a number never decays."""
    if isinstance(learner.epsilon, float):
        return Decay(start=learner.epsilon, rate=1, floor=0)
    assert isinstance(learner.epsilon, Decay)  # the lab refuses any other
    return learner.epsilon


def first_party(roster: Roster) -> tuple[str, ...]:
    return next(iter(roster.parties.values()), tuple(roster.jobs)[:3])


def on_roster(config: Config, roster: Roster) -> Config:
    """The same settings on another roster, less any job, boss or skill that it lacks."""
    battle = config.battle
    skills = set(roster.hero_moves)
    has_boss = battle.boss is None or battle.boss in roster.bosses
    battle = battle.replace(
        roster=roster,
        party=battle.party if set(battle.party) <= roster.jobs.keys() else first_party(roster),
        skill_rewards={s: pay for s, pay in (battle.skill_rewards or {}).items() if s in skills},
        **({} if has_boss else {"boss": None, "boss_hp": None}),
    )
    return dataclasses.replace(config, battle=battle)


def in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return ", ".join(value)
    if value is None:
        return "as in the roster"
    return exact(value) if isinstance(value, float) else str(value)


def difference(old: Config, new: Config) -> list[str]:
    """Such as ["buff 50 to 0", "priest moved first"]."""
    was, now = values_of(old), values_of(new)
    is_same = old.battle.setup.roster == new.battle.setup.roster
    words = [] if is_same else ["roster changed"]
    for name in (name for name in now if name in was and now[name] != was[name]):
        before, after = was[name], now[name]
        if name == "sees":
            words += [f"sees {part}" for part in after if part not in before]
            words += [f"no longer sees {part}" for part in before if part not in after]
        elif name == "party" and sorted(before) == sorted(after) and before[0] != after[0]:
            words.append(f"{after[0]} moved first")
        elif name == "party":
            words.append(f"party now {in_words(after)}")
        else:
            words.append(f"{name} {in_words(before)} to {in_words(after)}")
    had, has = overrides_of(old.battle), overrides_of(new.battle)
    for name in (name for name in OVERRIDES if was[name] == now[name]):
        if (name in had) != (name in has):
            words.append(f"{name} {'overrides' if name in has else 'follows'} the roster")
    return words
