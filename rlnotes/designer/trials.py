"""Plays one party against one boss in every way that the report compares."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from rlnotes import stats
from rlnotes._util.progress import Progress
from rlnotes.designer.planner import Planner
from rlnotes.designer.rule_search import TURNS, Search
from rlnotes.designer.rules import Rule, RuleBook
from rlnotes.learning.adapters import spec_of
from rlnotes.learning.learners import Learner
from rlnotes.learning.policy import Policy
from rlnotes.learning.training import evaluate, train
from rlnotes.rpg.battle import Battle, setup_of
from rlnotes.rpg.roster import ATTACK

MASHER, SCRIPT, LEARNER = "button masher", "simple script", "learner"
RULES, PLANNER, BEST = "rule search", "planner", "best found"
TEST_BATTLES, TRIAL_BATTLES = 1000, 300
HOPELESS = 0.1
_SETTLED = 0.97  # rules that win less at the real HP are searched for twice, as seeds can differ
_CHOOSING, _TESTING = 0, 1  # the seeds of the battles that pick a player, and that report on it
_MEANS = "deaths", "needed_heals", "wasted_heals", "boss_hp_lowest"
_PLANNED = {_CHOOSING: 40, _TESTING: 200}  # battles, for the planner is a thousand times slower
_PLANNED_ROUNDS = 25  # and its time grows with the square of a battle's length


class Training(NamedTuple):
    learner: Learner
    battles: int
    seeds: list[int]


@dataclass(frozen=True)
class Trial:
    """The results at one boss HP."""

    boss_hp: float
    players: list[dict[str, Any]]  # the best found comes last
    seeds: list[float]  # each seed's win rate
    one_move: dict[str, float]
    moves: dict[str, dict[str, float]]  # by the best player: each hero's, a battle
    rules: RuleBook
    policy: Policy | None  # the best that was learned; this and the next only at the real HP
    best: Any

    @property
    def won(self) -> float:
        return float(self.players[-1]["won"])


def one_move_players(battle: Battle) -> dict[str, RuleBook]:
    """For each move: whoever can, uses it, and everyone else attacks."""
    jobs = setup_of(battle).roster.jobs
    known = {job: [skill.name for skill in jobs[job].skills] for job in battle.party}
    names = dict.fromkeys([ATTACK.name, *(name for own in known.values() for name in own)])
    return {
        name: RuleBook({job: (Rule(name),) * (name in own) for job, own in known.items()})
        for name in names
    }


def search_turns(neighbour: Trial | None) -> float:
    """A search that starts from the answer at a nearby boss HP needs less, and far less if that
    answer hardly ever won."""
    return TURNS * (1 if neighbour is None else 0.5 if neighbour.won > 0.01 else 0.1)


def run_trial(battle: Battle, training: Training, neighbour: Trial | None, bar: Progress) -> Trial:
    """`neighbour` is the trial at the nearest boss HP, or None if this is the real one."""

    def played(player: Any, seed: int, battles: int = TEST_BATTLES) -> pd.DataFrame:
        bar.advance(0)  # stops here after an interrupt
        battles = _PLANNED[seed] if isinstance(player, Planner) else battles
        return evaluate(battle, player, episodes=battles, seed=seed, details=True, progress=False)

    def promise(player: Any) -> float:
        return float(played(player, _CHOOSING).won.mean())

    def learned(seed: int) -> Policy:
        bar.advance(0)
        options: Any = {"episodes": training.battles, "seed": seed, "progress": False}
        return train(battle, training.learner, **options).policy

    def searched(seed: int) -> RuleBook:
        search = Search(spec_of(battle), "win", seed, lambda _: bar.advance(0))
        return search.run(search_turns(neighbour), known)

    policies = list(map(learned, training.seeds))
    habits = one_move_players(battle)
    masher = habits.pop(ATTACK.name)
    one_move = {n: played(h, _CHOOSING, TRIAL_BATTLES).won.mean() for n, h in habits.items()}
    habit = sorted(habits, key=lambda name: -one_move[name])[:1]
    known = [masher, *habits.values(), *([neighbour.rules] if neighbour else [])]
    rules = searched(0)
    if neighbour is None and promise(rules) < _SETTLED:
        rules = max(rules, searched(1), key=promise)

    shown = {MASHER: masher, SCRIPT: "cautious", LEARNER: max(policies, key=promise), RULES: rules}
    everyone = {RULES: rules} | shown | {f"only {name}": habits[name] for name in habit}
    everyone["script that heals late"] = "aggressive"
    promises = {name: promise(player) for name, player in everyone.items()}
    best = max(promises, key=lambda name: promises[name])  # of equals, the rules
    tests = {name: played(player, _TESTING) for name, player in shown.items()}
    is_hopeless = neighbour is None and promises[best] <= HOPELESS
    if is_hopeless and tests[RULES].length.mean() <= _PLANNED_ROUNDS:  # a second opinion
        everyone[PLANNER] = Planner(base=rules)
        if stats.share(played(everyone[PLANNER], _CHOOSING).won).low > max(promises[best], 0.01):
            best = PLANNER
    tests[BEST] = tests[best] if best in tests else played(everyone[best], _TESTING)

    rows = [{"player": name} | _summary(battle, frame) for name, frame in tests.items()]
    rows[-1]["which"] = best
    setup = setup_of(battle)
    moves = {
        hero: {s.name: tests[BEST][f"{hero}: {s.name}"].mean() for s in setup.moves_of(who)}
        for who, hero in enumerate(setup.names[:-1])
    }
    seeds = [played(policy, _TESTING).won.mean() for policy in policies]
    kept: Any = (None, None) if neighbour else (shown[LEARNER], everyone[best])
    return Trial(float(setup.fighters[-1].max_hp), rows, seeds, one_move, moves, rules, *kept)


def _summary(battle: Battle, played: pd.DataFrame) -> dict[str, Any]:
    wins, deaths = played[played.won], played[played.first_death_round > 0]
    won, low, high = stats.share(played.won)
    first = setup_of(battle).names[deaths.first_death_hero.mode()[0] - 1] if len(deaths) else ""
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
