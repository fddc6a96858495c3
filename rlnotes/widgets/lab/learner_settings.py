"""A learner's settings by their controls' names: reading them, and changing them."""

from collections.abc import Mapping
from typing import Any

from rlnotes._util.validation import InputError, Share, check, unknown
from rlnotes.learning.learners import (
    Decay,
    DoubleQLearning,
    ExpectedSarsa,
    Learner,
    PerVisit,
    QLearning,
    Sarsa,
    with_usual_name,
)

RULES: dict[str, type[Learner]] = {
    rule.__name__: rule for rule in (QLearning, Sarsa, ExpectedSarsa, DoubleQLearning)
}
_PLAIN = ["gamma", "n_steps", "initial", "ties"]
_OF_DECAY = {f"epsilon_{part}": part for part in ("start", "rate", "floor")}


def check_learner(learner: object) -> Learner:
    if not isinstance(learner, Learner):
        raise TypeError(f"The lab takes a learner such as QLearning(...), not {learner!r}.")
    alpha, epsilon = learner.alpha, learner.epsilon
    if not (isinstance(alpha, float | PerVisit) and isinstance(epsilon, float | Decay)):
        raise InputError(
            "In the lab, alpha is a number or PerVisit, and epsilon is a number or Decay."
        )
    return with_usual_name(learner)


def rule_of(learner: Learner) -> str:
    """Its entry in the menu, and in a file. `MonteCarlo` is Q-learning's, with whole episodes."""
    return next(name for name, rule in RULES.items() if isinstance(learner, rule))


def learner_values(learner: Learner) -> dict[str, Any]:
    alpha, decay = learner.alpha, _as_decay(learner)
    return {
        "rule": rule_of(learner),
        "alpha": alpha.floor if isinstance(alpha, PerVisit) else alpha,
        "visit_power": alpha.power if isinstance(alpha, PerVisit) else 0.0,
        **{name: getattr(learner, name) for name in _PLAIN},
        **{name: getattr(decay, part) for name, part in _OF_DECAY.items()},
    }


def changed_learner(learner: Learner, new: Mapping[str, Any]) -> Learner:
    learner = check_learner(new.get("learner", learner))
    settings = vars(learner) | {n: new[n] for n in [*_PLAIN, "epsilon"] if n in new}
    if isinstance(new.get("alpha"), PerVisit):
        settings["alpha"] = new["alpha"]
    elif new.keys() & {"alpha", "visit_power"}:
        now = {**learner_values(learner), **new}
        alpha, power = (check(name, now[name], Share) for name in ("alpha", "visit_power"))
        settings["alpha"] = PerVisit(power=power, floor=alpha) if power else alpha
    if parts := {part: check(n, new[n], Share) for n, part in _OF_DECAY.items() if n in new}:
        settings["epsilon"] = _as_decay(learner).replace(**parts)
    if "rule" in new and str(new["rule"]) not in RULES:
        raise InputError(unknown("rule", new["rule"], RULES))
    return RULES[new.get("rule", rule_of(learner))](**settings)


def _as_decay(learner: Learner) -> Decay:
    """The learner's epsilon as a schedule, which for a number never decays."""
    if isinstance(learner.epsilon, float):
        return Decay(start=learner.epsilon, rate=1, floor=0)
    assert isinstance(learner.epsilon, Decay)  # the lab refuses any other
    return learner.epsilon
