"""Train on a seed, test, and keep the means: the step that the study's sweep, the balance report
and the reward lab each repeat many times."""

from rlnotes._util.progress import Progress
from rlnotes.learning.game import Spec
from rlnotes.learning.learners import Learner
from rlnotes.learning.policy import Run
from rlnotes.learning.training import evaluator, means_of, runs_compiled, trainer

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
        self._train = trainer(spec, learner) if learner else None
        self._evaluate = evaluator(spec)
        self.compiled = runs_compiled(self._evaluate)

    def train(self, episodes: int, seed: int) -> Run:
        assert self._train is not None
        return self._train(self.spec, self.learner, seed, self.bar, episodes=episodes)

    def test(self, player: object, episodes: int, seed: int = 0, epsilon: float = 0.0) -> Means:
        options = {"episodes": episodes, "epsilon": epsilon, "details": self.details}
        columns = self._evaluate(self.spec, player, seed, self.bar, **options)
        return dict(zip(columns, means_of(columns.values()), strict=True))
