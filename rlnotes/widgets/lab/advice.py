"""Advice that has been tried. Changes are chosen on other seeds than the lab's, and the best is
then run on the lab's own, so the result that it comes with is the one that the user will get."""

import math
from typing import NamedTuple

from rlnotes.learning.learners import Decay
from rlnotes.widgets.lab.config import MAX_EPISODES, OTHER_SEED, Changes, Config, Stop
from rlnotes.widgets.lab.controls import in_words
from rlnotes.widgets.lab.diagnosis import EARNER, WINNER, Analysis, Diagnosis
from rlnotes.widgets.lab.trial import gains, run_trial

_SEEDS = range(OTHER_SEED + 1, OTHER_SEED + 11)
_WORTH = 0.03  # the share of the best score that a change must add
_ENOUGH = 0.95  # the share of the best score at which the search ends
_COMBINED = 4  # runners-up that are tried together with the best change


class Advice(NamedTuple):
    changes: Changes  # empty if none helped
    words: str


class _Tried(NamedTuple):
    changes: Changes
    safe: bool
    score: float


def advise(analysis: Analysis, stop: Stop) -> Advice:
    trial, found = analysis.trial, analysis.diagnose(stop)
    config, best_score = trial.config, found.yardstick.best_score
    is_proved = not found.unsolved or config.SEARCHES
    if not found.blame and is_proved:
        return Advice({}, "")
    is_safe = found.blame in ("", "learner")
    scale = 1.0 if config.measure.is_win else abs(best_score)

    def tried(changes: Changes) -> _Tried:
        try:
            other = config.changed(changes)
        except ValueError:  # such as tables that would be too large
            return _Tried(changes, False, -math.inf)
        score = run_trial(other, stop, seeds=_SEEDS)[0].score.value
        return _Tried(changes, analysis.is_safe(other, stop) if changes else is_safe, score)

    def beats(new: _Tried, old: _Tried) -> bool:
        if new.safe != old.safe:
            return new.safe and new.score >= present.score - _WORTH * scale
        return new.score > old.score + _WORTH * scale

    def is_enough(one: _Tried) -> bool:
        is_best = one.score >= best_score - (1 - _ENOUGH) * abs(best_score)
        return one.safe and is_best and is_proved and found.blame != "fight"

    best = present = tried({})
    singles = []
    for changes in _candidates(analysis, found, stop):  # the plainest come first, and win ties
        singles.append(one := tried(changes))
        best = one if beats(one, best) else best
        if best.changes and is_enough(best):
            break
    for other in sorted(singles, key=lambda one: -one.score)[: _COMBINED + 1]:
        if best.changes and not is_enough(best) and other.changes.keys().isdisjoint(best.changes):
            both = tried(best.changes | other.changes)
            best = both if beats(both, best) else best

    if best.changes:
        checked, _ = run_trial(config.changed(best.changes), stop)
        gain = checked.gain_on(trial)
        if gain.low > 0 or (best.safe and not is_safe and gain.high >= -_WORTH * scale):
            words = f"{_in_words(config, best.changes)}: {config.measure.of(checked.score.value)}"
            return Advice(best.changes, words)
    return Advice({}, f"We tried {len(singles)} changes, and none helped.")


def _candidates(analysis: Analysis, found: Diagnosis, stop: Stop) -> list[Changes]:
    """Each term at 0, the farmed terms together, the edges of the safe ranges, the game's own
    remedies, and a few changes to the learner."""
    trial, config = analysis.trial, analysis.trial.config
    if found.blame == "fight":
        return config.remedies(True)
    farmer = found.results[EARNER] if found.blame == "reward" else trial.means
    gained, weights = gains(config, farmer, found.results[WINNER]), config.weights
    paid = sorted((term for term in config.live_terms if weights[term]), key=lambda t: -gained[t])
    changes: list[Changes] = [{term: 0.0} for term in paid]
    for player in (farmer, trial.means):
        gained = gains(config, player, found.results[WINNER])
        changes.append({term: 0.0 for term in paid if gained[term] > 0 and weights[term] > 0})
    for term in config.live_terms if found.blame == "reward" else ():
        if safe := analysis.safe_range(term, stop):
            changes.append({term: _just_inside(*safe, weights[term])})
    # An agent that is paid nothing walks at random, which can beat a farmer but is no remedy.
    changes = [one for one in changes if any((weights | one)[t] for t in config.live_terms)]
    changes += config.remedies(False)

    learner, values = config.learner, config.values
    rate = round(0.05 ** (2 / config.episodes), 6)  # which explores for half of the training
    best_return = float(f"{max(found.results[WINNER]['reward'], 0):.1g}")
    changes += [
        {"epsilon": Decay(rate=rate, floor=0.05)},
        {"alpha": 0.5 if values["alpha"] < 0.3 else 0.1},
        {"initial": 0.0 if learner.initial else best_return},
        {"n_steps": 4 if learner.n_steps == 1 else 1},
        {"gamma": 0.99 if learner.gamma < 0.99 else 0.9},
        {"gamma": 0.999 if found.blame == "reward" and learner.gamma < 0.999 else learner.gamma},
        {"test_epsilon": 0.0},
        {"episodes": min(5 * config.episodes, MAX_EPISODES)},
    ]
    new = [one for one in changes if any(values.get(name) != one[name] for name in one)]
    return [one for number, one in enumerate(new) if one not in new[:number]]


def _just_inside(low: float, high: float, outside: float) -> float:
    """A round weight a little way into a range."""
    edge, way = (low, 1) if outside <= low else (high, -1)
    depth = min(abs(edge) / 10 or abs(outside) or 1.0, (high - low) / 2) or 1e-9
    return round(edge + way * depth, -math.floor(math.log10(depth))) + 0.0


def _in_words(config: Config, changes: Changes) -> str:
    """Such as "Healing to 0"."""
    by_value: dict[str, list[str]] = {}
    for name, value in changes.items():
        if name in config.controls:
            by_value.setdefault(f" to {in_words(value)}", []).append(config.controls[name].words)
        elif name == "epsilon":
            by_value.setdefault("", []).append("Explore for half of the training")
        else:
            by_value.setdefault("", []).append(f"{name.capitalize()} {in_words(value)}")
    return "; ".join(f"{', '.join(names)}{value}" for value, names in by_value.items())
