"""Whether the reward, the learner or the game is to blame, and which weights are safe."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rlnotes._util.progress import Progress, watched
from rlnotes.designer.yardstick import Range, Yardstick
from rlnotes.experiment import Experiment, Means
from rlnotes.learning.policy import Policy
from rlnotes.widgets.lab.config import TEST_EPISODES, Config, Stop
from rlnotes.widgets.lab.trial import Trial, gains
from rlnotes.widgets.lab.yardsticks import Yardsticks

WINNER, EARNER = "best winner", "best earner"
Blame = Literal["reward", "learner", "fight", ""]
# A learner is blameless within these shares of a score that is the best, or the best that we found.
_NEAR_EXACT, _NEAR_FOUND = 0.05, 0.1
_TOO_HARD = 0.5  # a game is to blame if no searched player wins this often
_HOPELESS = 0.005  # and nothing can be judged where no player wins this often


@dataclass(frozen=True)
class Diagnosis:
    blame: Blame
    verdict: str
    evidence: str
    yardstick: Yardstick
    unsolved: str  # why the yardstick is not exact, or ""
    results: dict[str, Means]  # of the best winner and the best earner

    @property
    def players(self) -> dict[str, object]:
        return {WINNER: self.yardstick.winner, EARNER: self.yardstick.earner}

    @property
    def scores(self) -> dict[str, float]:
        return {WINNER: self.yardstick.reference, EARNER: self.yardstick.earner_score}


class Analysis:
    """What is known of one try. Each part is worked out once, by whichever thread first asks."""

    def __init__(self, trial: Trial, policies: Sequence[Policy], yardsticks: Yardsticks) -> None:
        self.trial, self.policies, self._yardsticks = trial, policies, yardsticks
        self._lock = threading.RLock()
        self.diagnosis: Diagnosis | None = None
        self.ranges: dict[str, Range | None] = {}
        self._borrowed: dict[object, Yardstick] = {}

    def diagnose(self, stop: Stop) -> Diagnosis:
        with self._lock:
            if self.diagnosis is None:
                config = self.trial.config
                yardstick, unsolved = self._yardsticks.find(config, self.policies, stop)
                with watched(stop), Progress() as bar:
                    test = Experiment(config.game, details=True, bar=bar).test
                    players = {WINNER: yardstick.winner, EARNER: yardstick.earner}
                    results = {name: test(p, TEST_EPISODES) for name, p in players.items()}
                judged = judge(self.trial, yardstick, not unsolved, results)
                self.diagnosis = Diagnosis(*judged, yardstick, unsolved, results)
            return self.diagnosis

    def safe_range(self, term: str, stop: Stop) -> Range | None:
        with self._lock:
            if term not in self.ranges:
                found = self.diagnose(stop)
                is_done = not _nobody_wins(self.trial.config, found.yardstick, not found.unsolved)
                self.ranges[term] = found.yardstick.safe_range(term, stop) if is_done else None
            return self.ranges[term]

    def is_safe(self, other: Config, stop: Stop) -> bool:
        """Whether the best earner does the task under other settings."""
        with self._lock:
            found = self.diagnose(stop)
            yardstick = found.yardstick
            if (key := _setting(other)) != _setting(self.trial.config):
                if key not in self._borrowed:
                    self._borrowed[key] = self._yardsticks.borrowed(other, yardstick, stop)
                yardstick = self._borrowed[key]
            is_done = not _nobody_wins(other, yardstick, not found.unsolved)
            return is_done and yardstick.is_safe(other.weights)


def _setting(config: Config) -> object:
    """All that a yardstick depends on, apart from the weights."""
    rules = {name: value for name, value in config.game_values().items() if name != "sees"}
    return config.learner.gamma, *rules.values()


def _nobody_wins(config: Config, yardstick: Yardstick, is_exact: bool) -> bool:
    least = _TOO_HARD if config.SEARCHES and not is_exact else _HOPELESS
    return config.measure.is_win and yardstick.best_score < least


def _cause(config: Config, yardstick: Yardstick, results: dict[str, Means]) -> str:
    """Why the best earner fails the task, in a sentence."""
    gained, weights = gains(config, results[EARNER], results[WINNER]), config.weights
    terms = sorted((term for term in weights if weights[term]), key=lambda term: -gained[term])
    for term in terms:
        if yardstick.is_safe(weights | {term: 0.0}):
            return f'With "{config.controls[term].words}" at 0 it would not fail.'
    if not yardstick.does_task(yardstick.reference):
        return f"Under this discount, even paying just the {config.measure.noun} falls short."
    if terms and gained[terms[0]] > 0:
        return f'It gains most on "{config.controls[terms[0]].words}".'
    return "Doing the task pays it nothing more."


def judge(
    trial: Trial, yardstick: Yardstick, is_exact: bool, results: dict[str, Means]
) -> tuple[Blame, str, str]:
    """The blame, the verdict in words, and the evidence."""
    config, measure, best = trial.config, trial.config.measure, yardstick.best_score
    earner = measure.of(yardstick.earner_score)
    if _nobody_wins(config, yardstick, is_exact):
        if is_exact or config.SEARCHES:
            who = "possible play" if is_exact else "player that we found"
            verdict = f"The {'game' if is_exact else 'fight'} is to blame."
            return "fight", verdict, f"Playing only to win, the best {who} {measure.of(best)}."
        return (
            "learner",
            "The learner is to blame.",
            "Until a player wins, no reward can be judged.",
        )

    near_best = best - (_NEAR_EXACT if is_exact else _NEAR_FOUND) * abs(best)
    is_near = trial.score.value >= near_best
    if not yardstick.does_task(yardstick.earner_score):
        evidence = f"Its best earner {earner}, where {measure.figure(best)} is possible."
        evidence += f" {_cause(config, yardstick, results)}"
        if is_near:
            evidence += " This learner has not found that out."
        return "reward", "The reward is to blame.", evidence
    if is_near:
        most = "any play can" if is_exact else "any player that we found"
        return (
            "",
            "Nothing is to blame.",
            f"The best earner {earner}, and the learner does about as well as {most}.",
        )
    evidence = f"The best earner of this reward {earner}"
    if max(yardstick.reference, yardstick.earner_score) < near_best:
        evidence += f", but {measure.figure(best)} is possible. A higher discount may find that."
    else:
        evidence += ", and the learner does not find that play."
    return "learner", "The learner is to blame.", evidence
