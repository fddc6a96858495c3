"""Finds the strong players that a try is judged by: exactly if the game can be solved, and
otherwise by measuring all the players that can be had."""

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
# Episodes that measure the two chief players, any other, and any in a game that runs as Python.
_CHIEF_EPISODES, _OTHER_EPISODES, _SLOW_EPISODES = 1000, 200, 60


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
            return _optimal(config, table), ""
        unpaid = config.paying_only({})
        if config.SEARCHES:  # which is the same for every learner
            unpaid = unpaid.changed({"learner": type(config.learner)(), "episodes": 1})
        winner = self._once(("winner", unpaid), lambda: unpaid.strong_winner(stop))
        known = [winner, *self._farmers(config, stop), *self._earlier[config.player_key]]
        earner = self._once(("earner", config), lambda: config.strong_player(stop, known, learned))
        pool = _pool(config, earner, winner, [*known[1:], *learned], stop)
        earlier, player = (
            self._earlier[config.player_key],
            earner if config.SEARCHES else pool.winner,
        )
        if not isinstance(player, str) and player not in earlier:
            earlier.append(player)
        return pool, table

    def borrowed(self, config: Config, of: Yardstick, stop: Stop) -> Yardstick:
        """A yardstick for other settings, with no new search."""
        if not isinstance(table := solvable_table(config), str):
            return _optimal(config, table)
        known = [
            of.earner,
            of.winner,
            *self._farmers(config, stop),
            *self._earlier[config.player_key],
        ]
        fitting = [p for p in known if not (config.SEARCHES and isinstance(p, Policy))]
        return _pool(config, fitting[0], fitting[1], fitting[2:], stop)

    def _farmers(self, config: Config, stop: Stop) -> list[object]:
        """For each term, a player who seeks only that, and one who only shuns it."""
        return [
            self._once(
                (term, sign, config.player_key),
                lambda only={term: sign}: config.paying_only(only).strong_player(stop, brief=True),  # type: ignore[misc]
            )
            for term in config.live_terms
            for sign in (1.0, -1.0)
        ]

    def _once(self, key: Hashable, find: Callable[[], object]) -> object:
        if key not in self._found:
            self._found[key] = find()
        return self._found[key]


def _optimal(config: Config, table: Table) -> Optimal:
    game = config.game
    return Optimal(table, config.learner.gamma, game.max_steps, is_hidden=bool(game.state))


def _pool(
    config: Config, earner: object, winner: object, others: Sequence[object], stop: Stop
) -> Pool:
    """Measure the players and the game's scripts. A searched best earner keeps its title unless
    another earns more beyond chance, because it is the one that can be read."""
    gamma, by_round = config.learner.gamma, config.steps_by_round
    unit = config.changed(dict.fromkeys(config.weights, 1.0))
    with watched(stop), Progress() as bar:
        experiment = Experiment(config.game, bar=bar)
        play = measurer(experiment, gamma, by_round)
        play_for_amounts = measurer(Experiment(unit.game, bar=bar), gamma, by_round)

        def measured(player: object, bar: Progress) -> tuple[Measured, float]:
            episodes = _CHIEF_EPISODES if player is earner or player is winner else _OTHER_EPISODES
            episodes = episodes if experiment.compiled else _SLOW_EPISODES
            returns = play(player, episodes, OTHER_SEED)
            amounts = unit.paid(play_for_amounts(player, episodes, OTHER_SEED).by_column)
            score = float(returns.columns[config.measure.column].mean())
            error = float(returns.discounted.std()) / math.sqrt(episodes)
            return Measured(player, score, float(returns.discounted.mean()), amounts), error

        players = dict.fromkeys([earner, winner, *others, *experiment.spec.scripts, "random"])
        found = parallel_map(measured, [*players], bar, each=0, threads=experiment.compiled)
    (first, first_error), *rest = found
    doubt = 2.0 if config.SEARCHES else 0.0  # in standard errors
    rivals = (m._replace(earned=m.earned - doubt * math.hypot(e, first_error)) for m, e in rest)
    return Pool([first, *rivals], config.weights)
