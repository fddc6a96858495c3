"""Searches for good rules by hill climbing: it mutates one, and keeps the change if it helps."""

import math
import operator
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rlnotes._compile import user_runs
from rlnotes._compile.jit import is_compiled
from rlnotes._compile.kernels import Kernel
from rlnotes._compile.rng import Rng
from rlnotes._util.progress import Progress
from rlnotes._util.rows import Floats, Ints
from rlnotes._util.tracebacks import users_errors_first
from rlnotes._util.validation import Seed, Share, check
from rlnotes.designer.mutations import JobRules, Mutator, simpler
from rlnotes.designer.rollouts import Goal, Objective, RolloutRng, paired_difference, rollout
from rlnotes.designer.rules import RuleBook, battle_in, write_rules
from rlnotes.envs import spec_of
from rlnotes.envs.base import ready_to_play
from rlnotes.learning.game import Core, Spec
from rlnotes.rpg.rules.combat import ActionCoding, Term
from rlnotes.rpg.rules.scripts import SCRIPTS
from rlnotes.rpg.rules.tactics import TACTICS

TURNS = 24_000_000  # that a search may play
_TURNS_PER_MUTATION = 600  # turns that take as long to play as a mutation takes to make
_STARTS, _EARNER_STARTS = 40, 300  # initial candidates
_TRIES = 100  # mutations that are tested on the same battles
# Each stage: how many candidates go on to it, the battles that judge a change, its share of turns.
_STAGES = [(8, 48, 0.3), (3, 128, 0.3), (1, 512, 0.3)]
_FINAL_BATTLES = 1024  # that show whether rules ever lose, and which of them are needless
_SIZE_PENALTY = 0.002  # the fitness that each rule and each condition must add to be kept
_USUAL_TURNS = 150  # in a battle. Of longer ones, fewer are played
_MIN_BATTLES, _EARNER_MIN_BATTLES = 8, 3  # before a mutation can be given up
_GIVE_UP_ERRORS = 0.5  # standard errors by which it must then be behind


def _race(
    game: Core,
    seeds: Ints,
    rival: Floats,
    ours: Floats,
    bonus: float,
    objective: Objective,
    state: Ints,
    rng: Rng,
) -> tuple[int, float]:
    """Play a battle on each seed, and write its result to `ours`. Stop early once those, plus the
    bonus, are clearly no better than the rival's. Return the battles played, and their rounds."""
    rounds, check_at = 0.0, _MIN_BATTLES if objective.to_win else _EARNER_MIN_BATTLES
    for number in range(len(seeds)):
        state[0] = state[1] = seeds[number]
        game.reset(rng)
        ours[number] = rollout(game, game.follow(TACTICS, rng), TACTICS, objective, rng)
        rounds += game.episode_stats[Term.LENGTH.value]
        if number + 1 == check_at and check_at < len(seeds):
            ahead, error = paired_difference(ours, rival, check_at)
            if ahead + _GIVE_UP_ERRORS * error + bonus <= 0:
                return check_at, rounds
            check_at += check_at // 2
    return len(seeds), rounds


race = Kernel(_race)


@dataclass(frozen=True)
class RuleSearch:
    """A search on one battle.

    on_progress: is called with the turns as they are played, and may raise to stop the search.
    gamma: discounts the reward at each of a learner's steps.
    """

    spec: Spec
    goal: Goal
    seed: int
    on_progress: Callable[[int], None] | None = None
    gamma: float = 1.0

    def run(self, turns: float, known: Sequence[RuleBook] = ()) -> RuleBook:
        """Spend about so many turns. The `known` rules join the initial candidates."""
        by_round = battle_in(self.spec).rules.coding != ActionCoding.EACH
        objective = Objective(self.goal == "win", float(self.gamma), bool(by_round))

        def work(
            spec: Spec,
            player: None,
            seed: int,
            bar: Progress,
            run_loop: Callable[..., None] = operator.call,
        ) -> RuleBook:
            climber = _Climber(spec, objective, seed, self.on_progress)
            search = climber.best_winner if objective.to_win else climber.best_earner
            found: list[JobRules] = []
            run_loop(lambda: found.append(search(turns, [dict(rules.jobs) for rules in known])))
            return RuleBook(found[0])

        # A user's functions are compiled if they can be, and run again as Python if they raise.
        run = user_runs.prepare(work, self.spec, None, False) if self.spec.wrappers else work
        with Progress() as bar:
            return run(self.spec, None, self.seed, bar)


class _Climber:
    """A search in progress."""

    def __init__(
        self, spec: Spec, objective: Objective, seed: int, on_progress: Callable[[int], None] | None
    ) -> None:
        self.setup, self.objective, self.on_progress = battle_in(spec), objective, on_progress
        self.mutator = Mutator(self.setup, seed)
        self.turns = 0.0  # spent so far
        self.battle_length = 0.0  # lately, in turns
        self.result_scale = 1.0  # the usual size of a result, which scales the size penalty
        # A stream of its own, so that no test meets these battles.
        self.rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[3]))

        # One core plays every candidate, whose rules are written into its table of tactics.
        self.written: JobRules = dict.fromkeys(self.setup.party, ())
        core = RuleBook(self.written).attach(spec, None)[0]
        self.tactics, self.game = core.tactics, ready_to_play(spec, core, spec.max_steps)
        self.rollout_rng = RolloutRng(compiled := is_compiled(self.game))
        example = self._arguments(self.seeds(1), np.zeros(1), np.zeros(1), 0.0)
        self.race = race.for_types_of(*example) if compiled else race.plain

    def _arguments(self, *of_race: Ints | Floats | float) -> tuple[object, ...]:
        return self.game, *of_race, self.objective, self.rollout_rng.state, self.rollout_rng.rng

    def best_winner(self, turns: float, known: list[JobRules]) -> JobRules:
        candidates = [self.mutator.initial_rules(n / (_STARTS - 1)) for n in range(_STARTS)] + known
        self.play(candidates[-1], self.seeds(_MIN_BATTLES))  # to learn how long a battle is
        for kept, battles, share in _STAGES:
            candidates = self.ranked(candidates, 2 * battles)[:kept]
            if self.play(candidates[0], self.seeds(_FINAL_BATTLES)).min() > 0:
                break  # it never loses
            candidates = [self.climb(jobs, battles, turns * share / kept) for jobs in candidates]
        return self.pruned(candidates[0], _FINAL_BATTLES)

    def best_earner(self, turns: float, known: list[JobRules]) -> JobRules:
        """A reward may be best earned by odd play, so this starts from many mutated candidates."""
        scale = (turns / TURNS) ** 0.5  # of the numbers of candidates and of battles
        known = known + [self.mutator.script_rules(script) for script in SCRIPTS]
        candidates, draw = list(known), self.mutator.draw
        for _ in range(int(_EARNER_STARTS * scale)):
            jobs = self.mutator.initial_rules(draw())
            candidates.append(self.mutator.mutated(jobs, repeat=0.9))
        for kept, battles, share in _STAGES:
            battles, kept = max(_MIN_BATTLES, int(battles * scale)), math.ceil(kept * scale)
            candidates = self.ranked(candidates, battles // 3 + 1)[:kept]
            candidates = [self.climb(jobs, battles, turns * share / kept) for jobs in candidates]
        battles = max(_MIN_BATTLES, int(_FINAL_BATTLES * scale**1.5))
        rivals = self.ranked(known, max(_MIN_BATTLES, battles // 8))[:3]
        return self.ranked([self.pruned(candidates[0], battles), *rivals], battles)[0]

    def ranked(self, candidates: Sequence[JobRules], battles: int) -> list[JobRules]:
        seeds = self.seeds(battles)
        return sorted(candidates, key=lambda jobs: -self.play(jobs, seeds).mean())

    def climb(self, jobs: JobRules, battles: int, turns: float) -> JobRules:
        end = self.turns + turns
        while self.turns < end:
            # Fresh battles after each change, or rules that were lucky would be hard to beat.
            seeds = self.seeds(battles)
            results = self.play(jobs, seeds)
            self.result_scale = (
                1.0 if self.objective.to_win else float(np.abs(results).mean()) or 1.0
            )
            for _ in range(_TRIES):
                new = self.mutator.mutated(jobs, repeat=0.0 if self.objective.to_win else 0.3)
                if new != jobs and self.beats(new, jobs, seeds, results) is not None:
                    jobs = new
                    break
                if self.turns >= end:
                    break
        return jobs

    def pruned(self, jobs: JobRules, battles: int) -> JobRules:
        """The rules without those, and without the conditions, that add too little."""
        seeds = self.seeds(battles)
        results = self.play(jobs, seeds)
        for job in jobs:
            for place in reversed(range(len(jobs[job]))):
                for new in simpler(jobs, job, place):
                    if (ours := self.beats(new, jobs, seeds, results)) is not None:
                        jobs, results = new, ours
                        break
        return jobs

    def beats(self, new: JobRules, old: JobRules, seeds: Ints, results: Floats) -> Floats | None:
        """The new rules' results, if they beat the old ones' `results` after the size penalty."""
        bonus = _SIZE_PENALTY * self.result_scale * (_size(old) - _size(new))
        ours = self.play(new, seeds, results, bonus)
        is_better = len(ours) == len(seeds) and ours.mean() + bonus > results.mean()
        return ours if is_better else None

    def play(
        self, jobs: JobRules, seeds: Ints, rival: Floats | None = None, bonus: float = np.inf
    ) -> Floats:
        """The result of a battle on each seed. Against a `rival`, it may stop before the last."""
        for job, rules in jobs.items():
            if rules is not self.written[job]:
                write_rules(self.tactics, self.setup, job, rules)
        self.written, ours = jobs, np.empty(len(seeds))
        against = ours if rival is None else rival
        count, rounds = self.race(*self._arguments(seeds, against, ours, bonus))
        turns = rounds * len(self.setup.order)
        self.turns += _TURNS_PER_MUTATION + turns
        if self.on_progress:
            self.on_progress(_TURNS_PER_MUTATION + int(turns))
        if rival is None:
            self.battle_length = turns / count
        return ours[:count]

    def seeds(self, count: int) -> Ints:
        """The seeds for so many battles, or for fewer if battles are long."""
        share = _USUAL_TURNS / max(self.battle_length, _USUAL_TURNS)
        return self.rng.integers(2**62, size=max(int(count * share), min(count, 2 * _MIN_BATTLES)))


def _size(jobs: JobRules) -> int:
    return sum(1 + len(rule.conditions) for rules in jobs.values() for rule in rules)


@users_errors_first
def search_rules(
    battle: object, *, goal: Goal = "win", gamma: float = 1.0, seed: int = 0, progress: bool = True
) -> RuleBook:
    """A strong player for any fight, as a few rules for each job. It takes some seconds.

    goal: to "win", or to earn the most of the battle's "reward".
    gamma: the reward's discount. As for a learner, it applies at each hero's choice, or at each
        round if one action commands the whole party.

    Print the result to read it, or give it to `evaluate`, `replay` or `save_policy`.
    """
    if isinstance(battle, str | os.PathLike):
        raise TypeError(f"Give it a battle, as in Battle(roster={battle!r}, party=[...]).")
    goal, seed = check("goal", goal, Goal), check("seed", seed, Seed)
    gamma = check("gamma", gamma, Share)
    with Progress(TURNS, "turns", progress) as bar:
        return RuleSearch(spec_of(battle), goal, seed, bar.advance, gamma).run(TURNS)
