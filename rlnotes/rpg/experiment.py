"""Train on a seed, test, and keep the means: the step that the study's sweep, the balance report
and the reward lab each repeat many times."""

from rlnotes._util.progress import Progress
from rlnotes.learning.game import Spec
from rlnotes.learning.learners import Learner
from rlnotes.learning.loop import means_of
from rlnotes.learning.runs import Run, evaluate_once, runs_compiled, train_once

Means = dict[str, float]  # of the columns that `evaluate` gives, so "won" is the win rate


class Experiment:
    """Gives the numbers of `train` and `evaluate` on one game, without checking its arguments
    or building a DataFrame for each test.

    details: whether the means include the game's own columns.
    bar: counts the episodes, and can stop the work.
    """

    def __init__(
        self,
        spec: Spec,
        learner: Learner | None = None,
        *,
        details: bool = False,
        bar: Progress | None = None,
    ) -> None:
        self.spec, self.learner, self.details = spec, learner, details
        self.bar = bar or Progress()
        self.compiled = runs_compiled(spec, learner or "random")

    def train(self, episodes: int, seed: int) -> Run:
        assert self.learner is not None
        return train_once(self.spec, self.learner, episodes, seed, False, self.bar, self.compiled)

    def test(self, player: object, episodes: int, seed: int = 0, epsilon: float = 0.0) -> Means:
        columns = evaluate_once(
            self.spec, player, episodes, seed, epsilon, self.details, self.bar, self.compiled
        )
        return dict(zip(columns, means_of(columns.values()), strict=True))
