"""Advice that has been tried. Changes are chosen on other seeds than the lab's, and the best is
then run on the lab's own, so the result that it comes with is the one that the user will get."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from rlnotes.learning.learners import Decay
from rlnotes.widgets.lab.config import MAX_EPISODES, OTHER_SEED, Changes, Config, Stop
from rlnotes.widgets.lab.controls import in_words
from rlnotes.widgets.lab.diagnosis import EARNER, WINNER, Analysis
from rlnotes.widgets.lab.trial import gains, run_trial

_SEEDS = range(OTHER_SEED + 1, OTHER_SEED + 11)
_WORTH = 0.03  # the share of the best score that a change must add
_NEAR = 0.05  # and the share within which of it the search ends
_WHOLE = {"epsilon": "Explore for half of the training", "learner": "The recommended learner"}


class Advice(NamedTuple):
    changes: Changes  # empty if none helped
    words: str


class _Tried(NamedTuple):
    changes: Changes
    safe: bool
    score: float


def advise(analysis: Analysis, stop: Stop) -> Advice:
    """First the reward is mended, and then the state and the learner are tried on top of that."""
    found, trial = analysis.diagnose(stop), analysis.trial
    search = _Search(analysis, stop)
    if not found.blame and search.knows_best:
        return Advice({}, "")
    present = search.tried({})
    if found.blame == "fight":
        candidates = trial.config.remedies(is_too_hard=True)
    else:
        dropped = search.terms_dropped()
        plainer = search.best_of(present, dropped)
        plainest = next((changes for changes in dropped if search.is_safe(changes)), {})
        starts = [plainest, plainer.changes, search.best_of(plainer, search.edges()).changes]
        others = [{}, *trial.config.remedies(is_too_hard=False), *search.learner_changes()]
        starts = [{}, *starts] if present.safe else starts
        candidates = [start | other for other in others for start in starts]
    best = search.best_of(present, candidates, floor=present.score - search.worth)

    if best.changes:
        checked, _ = run_trial(trial.config.changed(best.changes), stop)
        gain = checked.gain_on(trial)
        if gain.low > 0 or (best.safe and not present.safe and gain.high >= -search.worth):
            result = trial.config.measure.of(checked.score.value)
            return Advice(best.changes, f"{_in_words(trial.config, best.changes)}: {result}")
    return Advice({}, f"We tried {len(search.results) - 1} changes, and none helped.")


class _Search:
    def __init__(self, analysis: Analysis, stop: Stop) -> None:
        self.analysis, self.stop, self.config = analysis, stop, analysis.trial.config
        self.found = found = analysis.diagnose(stop)
        self.knows_best = found.blame != "fight" and (not found.unsolved or self.config.SEARCHES)
        best = found.yardstick.best_score
        self.worth = _WORTH * (1.0 if self.config.measure.is_win else abs(best))
        self.enough = best - _NEAR * abs(best) if self.knows_best else math.inf
        self.results: dict[Config, _Tried] = {}

    def is_safe(self, changes: Changes) -> bool:
        return self.analysis.is_safe(self.config.changed(changes), self.stop)

    def tried(self, changes: Changes) -> _Tried:
        try:
            other = self.config.changed(changes)
        except ValueError:  # such as tables that would be too large
            return _Tried(changes, False, -math.inf)
        if other not in self.results:
            score = run_trial(other, self.stop, seeds=_SEEDS)[0].score.value
            self.results[other] = _Tried(changes, self.analysis.is_safe(other, self.stop), score)
        return self.results[other]

    def best_of(
        self, best: _Tried, candidates: Iterable[Changes], floor: float = -math.inf
    ) -> _Tried:
        """A later candidate must be clearly better. If it is safe where the best so far is not, it
        need only score above the `floor`."""
        for changes in candidates:
            if best.changes and best.safe and best.score >= self.enough:
                break
            new = self.tried(changes)
            if new.safe != best.safe:
                best = new if new.safe and new.score > floor else best
            elif new.score > best.score + self.worth:
                best = new
        return best

    def terms_dropped(self) -> list[Changes]:
        """Each term at 0, the most farmed first; then all that are farmed; then all bonuses."""
        config, results = self.config, self.found.results
        farmer = results[EARNER] if self.found.blame == "reward" else self.analysis.trial.means
        gained = gains(config, farmer, results[WINNER])
        paid = sorted((t for t in config.live_terms if config.weights[t]), key=lambda t: -gained[t])
        bonuses = [term for term in paid if config.weights[term] > 0]
        groups = [[term] for term in paid]
        groups += [
            [t for t in bonuses if gained[t] > 0],
            [t for t in bonuses if t not in config.GOALS],
        ]
        # An agent that is paid nothing walks at random, which can beat a farmer but is no remedy.
        return [dict.fromkeys(group, 0.0) for group in groups if len(group) < len(paid)]

    def edges(self) -> Iterable[Changes]:
        """A weight just inside each safe range. Where those are estimates, only for a paid term."""
        weights = self.config.weights
        for term in self.config.live_terms if self.found.blame == "reward" else ():
            safe = self.analysis.safe_range(term, self.stop)
            if safe and (weights[term] or not self.found.unsolved):
                yield {term: _just_inside(*safe, weights[term])}

    def learner_changes(self) -> list[Changes]:
        config, learner = self.config, self.config.learner
        rate = round(0.05 ** (2 / config.episodes), 6)
        best_return = float(f"{max(self.found.results[WINNER]['reward'], 0):.1g}")
        return [
            {"epsilon": Decay(rate=rate, floor=0.05)},
            {"alpha": 0.5 if config.values["alpha"] < 0.3 else 0.1},
            {"initial": 0.0 if learner.initial else best_return},
            {"n_steps": 4 if learner.n_steps == 1 else 1},
            *({"gamma": gamma} for gamma in (0.9, 0.99, 0.999)),
            {"test_epsilon": 0.0},
            {"episodes": min(5 * config.episodes, MAX_EPISODES)},
        ]


def _just_inside(low: float, high: float, outside: float) -> float:
    """A round weight a little way into a range."""
    edge, way = (low, 1) if abs(outside - low) < abs(outside - high) else (high, -1)
    depth = min(abs(edge) / 10 or abs(outside) or 1.0, (high - low) / 2) or 1e-9
    return round(edge + way * depth, -math.floor(math.log10(depth))) + 0.0


def _in_words(config: Config, changes: Changes) -> str:
    """Such as "Healing to 0"."""
    by_value: dict[str, list[str]] = {}
    for name, value in changes.items():
        if name in config.controls:
            by_value.setdefault(f" to {in_words(value)}", []).append(config.controls[name].words)
        else:
            words = _WHOLE.get(name, f"{name.capitalize()} {in_words(value)}")
            by_value.setdefault("", []).append(words)
    return "; ".join(f"{', '.join(names)}{value}" for value, names in by_value.items())
