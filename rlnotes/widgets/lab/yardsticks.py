"""Finds the strong players that a try is judged by: exactly if the game can be solved, and
otherwise by measuring all the players that can be had."""

import functools
import math
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from rlnotes._util.progress import Progress, parallel_map, watched
from rlnotes._util.validation import InputError
from rlnotes.designer.optimal import Optimal
from rlnotes.designer.pool import Measured, Pool
from rlnotes.designer.returns import measurer
from rlnotes.designer.yardstick import Yardstick
from rlnotes.envs import spec_of
from rlnotes.envs.custom import table_of
from rlnotes.envs.model import Table
from rlnotes.experiment import Experiment
from rlnotes.learning.policy import Policy
from rlnotes.widgets.lab.config import OTHER_SEED, Config, Stop

MAX_TRANSITIONS = 250_000  # of a game that the lab solves
MAX_WORK = 2_500_000_000  # its transitions, times the steps of an episode
_QUICK_WORK = 4_000_000  # the same, for a verdict that comes with the picture
_REMEMBERED = 8  # players of earlier tries: searched best earners, or else the best agents
_STEPS, _STEPS_AS_PYTHON = 30_000, 1_500  # that measure a player
_PILOT = 10  # episodes, which show how long a player's episodes last
_MOST_EPISODES = 1000  # that measure a player
_FINAL = 5  # times as many measure a leader again


def is_quick(config: Config) -> bool:
    """Whether the game is a table that is solved in a moment."""
    spec = spec_of(config.game)
    size = len(spec.table.model.pair) if spec.table else math.inf
    return size * max(spec.max_steps, 200) <= _QUICK_WORK


def solvable_table(config: Config) -> Table | str:
    """The game's table, or a sentence on why the lab cannot solve it."""
    spec = spec_of(config.game)
    try:
        table = table_of(config.game, min(MAX_TRANSITIONS, MAX_WORK // spec.max_steps))
    except TypeError:
        return "It has no table of transitions."
    except InputError as error:
        return str(error)
    if table.score is None and table.wins is None:
        return "Its table P does not say which endings are wins. Give customise a won or a score."
    if config.game.state and not spec.compiled:
        return "It is stepped in Python, and your state function hides its own states."
    return table


class Yardsticks:
    """Keeps the players that it has found, since most changes leave them of use."""

    def __init__(self) -> None:
        self._found: dict[Hashable, object] = {}
        self._earlier: dict[object, deque[object]] = defaultdict(lambda: deque(maxlen=_REMEMBERED))

    def find(self, config: Config, learned: Sequence[Policy], stop: Stop) -> tuple[Yardstick, str]:
        """The yardstick for a try, and why it is not exact, or ""."""
        if not isinstance(table := solvable_table(config), str):
            optimal = _optimal(config, table)
            if not _is_cut_early(config, optimal, stop):
                return optimal, ""
            table = "It cuts episodes short by a rule that its table P does not show."
        unpaid = config.paying_only({})
        if config.SEARCHES:  # which is the same for every learner
            unpaid = unpaid.changed({"learner": type(config.learner)(), "episodes": 1})
        winner = self._once(("winner", unpaid), lambda: unpaid.strong_winner(stop))
        known = [winner, *self._farmers(config, stop), *self._earlier[config.player_key]]
        seek = functools.partial(config.strong_player, stop, known, learned)
        # Rules are small and slow to find. A table for every try would fill the memory.
        earner = self._once(("earner", config), seek) if config.SEARCHES else seek()
        pool = _pool(config, [earner, *known, *learned], stop)
        earlier = self._earlier[config.player_key]
        player = earner if config.SEARCHES else pool.winner
        if not isinstance(player, str) and player not in earlier:
            earlier.append(player)
        return pool, table

    def borrowed(self, config: Config, of: Yardstick, stop: Stop) -> Yardstick:
        """A yardstick for other settings, with no new search."""
        if isinstance(of, Optimal) and not isinstance(table := solvable_table(config), str):
            return _optimal(config, table)
        known = [
            of.earner,
            of.winner,
            *self._farmers(config, stop),
            *self._earlier[config.player_key],
        ]
        fitting = [p for p in known if not (config.SEARCHES and isinstance(p, Policy))]
        return _pool(config, fitting, stop)

    def _farmers(self, config: Config, stop: Stop) -> list[object]:
        """For each term, a player who seeks only that, and one who only shuns it."""

        def farmer(term: str, sign: float) -> object:
            return self._once(
                (term, sign, config.player_key),
                lambda: config.paying_only({term: sign}).strong_player(stop, brief=True),
            )

        return [farmer(term, sign) for term in config.live_terms for sign in (1.0, -1.0)]

    def _once(self, key: Hashable, find: Callable[[], object]) -> object:
        if key not in self._found:
            self._found[key] = find()
        return self._found[key]


def _optimal(config: Config, table: Table) -> Optimal:
    game = config.game
    return Optimal(table, config.learner.gamma, game.max_steps, is_hidden=bool(game.state))


def _is_cut_early(config: Config, optimal: Optimal, stop: Stop) -> bool:
    """Whether a game that is stepped truncates the best players before its `max_steps`."""
    if spec_of(config.game).compiled:
        return False
    with watched(stop), Progress() as bar:
        play = measurer(Experiment(config.game, bar=bar), 1.0)
        played = [
            play(p, _PILOT, OTHER_SEED).columns for p in (optimal.earner, optimal.winner, "random")
        ]
    return any((each["cut"] & (each["length"] < config.game.max_steps)).any() for each in played)


def _pool(config: Config, known: Sequence[object], stop: Stop) -> Pool:
    """Measure these players and the game's scripts. Whoever leads may only have been lucky, so is
    measured again. If the first player's rules were searched, it stays the best earner unless
    another earns more beyond chance, because rules can be read."""
    gamma, by_round = config.learner.gamma, config.steps_by_round
    # A term with no weight leaves no trace in the results, so its amounts take a second run.
    weighted = config.changed({term: 1.0 for term in config.live_terms if not config.weights[term]})
    with watched(stop), Progress() as bar:
        experiment = Experiment(config.game, bar=bar)
        play = measurer(experiment, gamma, by_round)
        play_weighted = measurer(Experiment(weighted.game, bar=bar), gamma, by_round)

        def measured(player: object, _: object = None, effort: int = 1) -> tuple[Measured, float]:
            steps = _STEPS if experiment.compiled else _STEPS_AS_PYTHON
            length = play(player, _PILOT, OTHER_SEED).steps
            episodes = effort * int(min(max(steps / length, 2 * _PILOT), _MOST_EPISODES))
            split = returns = play(player, episodes, OTHER_SEED + effort)
            if weighted != config:
                split = play_weighted(player, episodes, OTHER_SEED + effort)
            paid = weighted.paid(split.by_column)
            amounts = {term: paid[term] / (w or 1) for term, w in weighted.weights.items()}
            score = float(returns.columns[config.measure.column].mean())
            error = float(returns.discounted.std()) / math.sqrt(episodes)
            return Measured(player, score, float(returns.discounted.mean()), amounts), error

        players = [*dict.fromkeys([*known, *experiment.spec.scripts, "random"])]
        found = parallel_map(measured, players, bar, each=0, threads=experiment.compiled)
        doubt, leaders, checked = 2.0 if config.SEARCHES else 0.0, {0}, set[int]()
        while True:
            for number in leaders - checked:
                found[number] = measured(players[number], effort=_FINAL)
            checked |= leaders
            (first, first_error), *rest = found
            rivals = (
                m._replace(earned=m.earned - doubt * math.hypot(e, first_error)) for m, e in rest
            )
            pool = Pool([first, *rivals], config.weights)
            if (leaders := pool.leaders) <= checked:
                return pool
