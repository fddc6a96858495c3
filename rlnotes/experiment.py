"""Train on a seed, test, and keep the means: the step that the study's sweep, the balance report
and the reward lab each repeat many times."""

from rlnotes._util.copies import Snapshot
from rlnotes._util.progress import Progress
from rlnotes.envs import spec_of
from rlnotes.learning.game import Spec
from rlnotes.learning.learners import Learner
from rlnotes.learning.policy import Run
from rlnotes.learning.training import evaluator, means_of, runs_compiled, trainer

Means = dict[str, float]  # of the columns that `evaluate` gives, so "won" is the win rate


class Experiment:
    """Gives the numbers of `train_many` and `evaluate_many` on one game, a seed at a time, without
    checking its arguments or building a DataFrame for each test.

    details: whether the means include the game's own columns.
    bar: counts the episodes, and can stop the work.
    """

    def __init__(
        self,
        game: object,
        learner: Learner | None = None,
        *,
        details: bool = False,
        bar: Progress | None = None,
    ) -> None:
        self.spec, self.learner, self.details = spec_of(game), learner, details
        self.bar = bar or Progress()
        self._train = trainer(self.spec, learner) if learner else None
        self._evaluate = evaluator(self.spec)
        self.compiled = runs_compiled(self._evaluate)
        self._snapshot = None if self.compiled else Snapshot(game)

    def fresh_spec(self) -> Spec:
        """The spec for one run. Code in Python may keep a memory, so it gets its own copy."""
        return spec_of(self._snapshot.copy()) if self._snapshot else self.spec

    def train(self, episodes: int, seed: int, details: bool = False) -> Run:
        assert self._train is not None
        spec = self.fresh_spec()
        return self._train(spec, self.learner, seed, self.bar, episodes=episodes, details=details)

    def test(self, player: object, episodes: int, seed: int = 0, epsilon: float = 0.0) -> Means:
        options = {"episodes": episodes, "epsilon": epsilon, "details": self.details}
        columns = self._evaluate(self.fresh_spec(), player, seed, self.bar, **options)
        numbers = {name: column for name, column in columns.items() if column.dtype.kind != "U"}
        return dict(zip(numbers, means_of(numbers.values()), strict=True))
