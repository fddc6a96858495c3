"""One party against one boss at one HP, played by every player that the report compares."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from rlnotes import stats
from rlnotes._util.progress import Progress
from rlnotes.designer.planner import Planner
from rlnotes.designer.rule_search import TURNS, RuleSearch
from rlnotes.designer.rules import Rule, RuleBook
from rlnotes.experiment import Experiment
from rlnotes.learning.learners import Learner
from rlnotes.learning.policy import Policy
from rlnotes.learning.training import evaluate
from rlnotes.rpg.battle import Battle
from rlnotes.rpg.roster import ATTACK

MASHER, SCRIPT, LEARNER = "button masher", "simple script", "learner"
RULES, PLANNER, BEST = "rule search", "planner", "best found"
TEST_BATTLES, _ONE_MOVE_BATTLES = 1000, 300
HOPELESS = 0.1  # a win rate
_SETTLED = 0.97  # rules that win less at the real HP are searched for twice, as seeds can differ
_CHOOSING, _TESTING = 0, 1  # the seeds of the battles that pick a player, and that report on it
_MEANS = "deaths", "needed_heals", "wasted_heals", "boss_hp_lowest"
_PLANNED = {_CHOOSING: 40, _TESTING: 200}  # battles, for the planner is a thousand times slower
_PLANNED_ROUNDS = 25  # and its time grows with the square of a battle's length


class TrainingPlan(NamedTuple):
    learner: Learner
    battles: int
    seeds: list[int]


@dataclass(frozen=True)
class Matchup:
    """The results at one boss HP."""

    boss_hp: float
    players: list[dict[str, Any]]  # a row of `Balance.parties` each; the best found comes last
    seeds: list[float]  # each seed's win rate
    one_move: dict[str, float]  # the win rate of using nothing but each skill
    moves: dict[str, dict[str, float]]  # how often a battle each hero of the best player uses each
    rules: RuleBook
    policy: Policy | None  # the best that was learned; this and the next only at the real HP
    best: object

    @property
    def won(self) -> float:
        return float(self.players[-1]["won"])


def one_move_players(battle: Battle) -> dict[str, RuleBook]:
    """For each move: whoever can, uses it, and everyone else attacks."""
    jobs = battle.setup.roster.jobs
    known = {job: [skill.name for skill in jobs[job].skills] for job in battle.party}
    names = dict.fromkeys([ATTACK.name, *(name for own in known.values() for name in own)])
    return {
        name: RuleBook({job: (Rule(name),) if name in own else () for job, own in known.items()})
        for name in names
    }


def search_turns(neighbour: Matchup | None) -> float:
    """A search that starts from the answer at a nearby boss HP needs less, and far less if that
    answer hardly ever won."""
    if neighbour is None:
        return TURNS
    return TURNS * (0.5 if neighbour.won > 0.01 else 0.1)


def play_matchup(
    battle: Battle, training: TrainingPlan, neighbour: Matchup | None, bar: Progress
) -> Matchup:
    """`neighbour` is the result at the nearest boss HP, or None if this is the real one."""
    experiment = Experiment(battle, training.learner)

    def stop_if_interrupted(_turns: int = 0) -> None:
        bar.advance(0)

    def learned(seed: int) -> Policy:
        stop_if_interrupted()
        return experiment.train(training.battles, seed).policy

    def searched(seed: int) -> RuleBook:
        search = RuleSearch(experiment.spec, "win", seed, stop_if_interrupted)
        return search.run(search_turns(neighbour), known)

    def win_rate(player: object, seed: int = _CHOOSING, battles: int = TEST_BATTLES) -> float:
        stop_if_interrupted()
        return experiment.test(player, battles, seed)["won"]

    def played(player: object, seed: int = _TESTING) -> pd.DataFrame:
        stop_if_interrupted()
        battles = _PLANNED[seed] if isinstance(player, Planner) else TEST_BATTLES
        return evaluate(battle, player, episodes=battles, seed=seed, details=True, progress=False)

    # Make the players.
    policies = [learned(seed) for seed in training.seeds]
    policy = max(policies, key=win_rate)
    by_skill = one_move_players(battle)
    masher = by_skill.pop(ATTACK.name)
    one_move = {name: win_rate(p, battles=_ONE_MOVE_BATTLES) for name, p in by_skill.items()}
    known = [masher, *by_skill.values(), *([neighbour.rules] if neighbour else [])]
    rules = searched(0)
    if neighbour is None and win_rate(rules) < _SETTLED:
        rules = max(rules, searched(1), key=win_rate)

    # Choose the best on other battles than those that are reported. Of equals, the rules win.
    shown: dict[str, object] = {MASHER: masher, SCRIPT: "cautious", LEARNER: policy, RULES: rules}
    candidates = {RULES: rules, **shown}
    if one_move:
        skill = max(one_move, key=lambda name: one_move[name])
        candidates[f"only {skill}"] = by_skill[skill]
    candidates["script that heals late"] = "aggressive"
    rates = {name: win_rate(player) for name, player in candidates.items()}
    best = max(rates, key=lambda name: rates[name])
    tests = {name: played(player) for name, player in shown.items()}
    is_hopeless = neighbour is None and rates[best] <= HOPELESS
    if is_hopeless and tests[RULES].length.mean() <= _PLANNED_ROUNDS:  # the planner may do better
        candidates[PLANNER] = Planner(base=rules)
        if stats.share(played(candidates[PLANNER], _CHOOSING).won).low > max(rates[best], 0.01):
            best = PLANNER
    tests[BEST] = tests[best] if best in tests else played(candidates[best])

    rows = [{"player": name} | _summary(battle, frame) for name, frame in tests.items()]
    rows[-1]["which"] = best
    setup = battle.setup
    moves = {
        hero: {s.name: tests[BEST][f"{hero}: {s.name}"].mean() for s in setup.moves_of(who)}
        for who, hero in enumerate(setup.names[:-1])
    }
    return Matchup(
        boss_hp=float(setup.fighters[-1].max_hp),
        players=rows,
        seeds=[win_rate(each, _TESTING) for each in policies],
        one_move=one_move,
        moves=moves,
        rules=rules,
        policy=None if neighbour else policy,
        best=None if neighbour else candidates[best],
    )


def _summary(battle: Battle, played: pd.DataFrame) -> dict[str, object]:
    wins, deaths = played[played.won], played[played.first_death_round > 0]
    won, low, high = stats.share(played.won)
    first = battle.setup.names[deaths.first_death_hero.mode()[0] - 1] if len(deaths) else ""
    return {
        "won": won,
        "low": low,
        "high": high,
        "timed_out": played.cut.mean(),
        "rounds": played.length.mean(),
        "hp_left": wins.hp_left.mean(),
        "mp_left": wins.mp_left.mean(),
        "any_death": len(deaths) / len(played),
        "first_death_round": deaths.first_death_round.mean(),
        "first_to_die": first,
        "which": "",
        **{name: played[name].mean() for name in _MEANS},
    }
