"""Searches for good rules by hill climbing: it mutates one, and keeps the change if it helps."""

import os
from collections.abc import Callable, Sequence

import numpy as np

from rlnotes._compile.kernels import Kernel
from rlnotes._compile.rng import Rng
from rlnotes._compile.user_runs import compile_or_explain
from rlnotes._util.progress import Progress
from rlnotes._util.rows import Floats, Ints
from rlnotes._util.validation import Seed, check
from rlnotes.designer.mutations import JobRules, Mutator, simpler
from rlnotes.designer.rollouts import Goal, RolloutRng, paired_difference, rollout
from rlnotes.designer.rules import RuleBook, battle_in, write_rules
from rlnotes.envs import spec_of
from rlnotes.envs.base import ready_to_play
from rlnotes.learning.game import Core, Spec
from rlnotes.rpg.rules.combat import Term
from rlnotes.rpg.rules.tactics import TACTICS

TURNS = 24_000_000  # that a search may play
_TURNS_PER_MUTATION = 600  # turns that take as long to play as a mutation takes to make
_STARTS = 40  # initial candidates
_TRIES = 100  # mutations that are tested on the same battles
# Each stage: how many candidates go on to it, the battles that judge a change, its share of turns.
_STAGES = [(8, 48, 0.3), (3, 128, 0.3), (1, 512, 0.3)]
_FINAL_BATTLES = 1024  # that show whether rules ever lose, and which of them are needless
_SIZE_PENALTY = 0.002  # the fitness that each rule and each condition must add to be kept
_USUAL_TURNS = 150  # in a battle. Of longer ones, fewer are played
_MIN_BATTLES = 8  # before a mutation can be given up
_GIVE_UP_ERRORS = 0.5  # standard errors by which it must then be behind


def _race(
    game: Core,
    seeds: Ints,
    rival: Floats,
    ours: Floats,
    bonus: float,
    to_win: bool,
    state: Ints,
    rng: Rng,
) -> tuple[int, float]:
    """Play a battle on each seed, and write its result to `ours`. Stop early once those, plus the
    bonus, are clearly no better than the rival's. Return the battles played, and their rounds."""
    rounds, check_at = 0.0, _MIN_BATTLES
    for number in range(len(seeds)):
        state[0] = state[1] = seeds[number]
        game.reset(rng)
        ours[number] = rollout(game, game.follow(TACTICS, rng), TACTICS, to_win, rng)
        rounds += game.episode_stats[Term.LENGTH.value]
        if number + 1 == check_at and check_at < len(seeds):
            ahead, error = paired_difference(ours, rival, check_at)
            if ahead + _GIVE_UP_ERRORS * error + bonus <= 0:
                return check_at, rounds
            check_at += check_at // 2
    return len(seeds), rounds


race = Kernel(_race)


class RuleSearch:
    """One search on one battle.

    on_progress: is called with the turns as they are played, and may raise to stop the search.
    """

    def __init__(
        self, spec: Spec, goal: Goal, seed: int, on_progress: Callable[[int], None] | None = None
    ) -> None:
        self.setup, self.to_win, self.on_progress = battle_in(spec), goal == "win", on_progress
        self.mutator = Mutator(self.setup, seed)
        self.turns = 0.0  # spent so far
        self.battle_length = 0.0  # lately, in turns
        self.result_scale = 1.0  # the usual size of a result, which scales the size penalty
        # A stream of its own, so that no test meets these battles.
        self.rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[3]))

        # One core plays every candidate, whose rules are written into its table of tactics.
        self.written: JobRules = dict.fromkeys(self.setup.party, ())
        core = RuleBook(self.written).attach(spec, None)[0]
        code = compile_or_explain(spec)
        self.tactics = core.tactics
        self.game = ready_to_play(code.in_spec(spec) if code else spec, core, spec.max_steps)
        self.rollout_rng = RolloutRng(code is not None)
        example = self._arguments(self.seeds(1), np.zeros(1), np.zeros(1), 0.0)
        self.race = race.for_types_of(*example) if code else race.plain

    def _arguments(
        self, seeds: Ints, rival: Floats, ours: Floats, bonus: float
    ) -> tuple[object, ...]:
        state, rng = self.rollout_rng.state, self.rollout_rng.rng
        return self.game, seeds, rival, ours, bonus, self.to_win, state, rng

    def run(self, turns: float, known: Sequence[RuleBook] = ()) -> RuleBook:
        """Spend about so many turns. The `known` rules join the initial candidates."""
        candidates = [self.mutator.initial_rules(n / (_STARTS - 1)) for n in range(_STARTS)]
        candidates += [dict(rules.jobs) for rules in known]
        self.play(candidates[-1], self.seeds(_MIN_BATTLES))  # to learn how long a battle is
        for kept, battles, share in _STAGES:
            candidates = self.ranked(candidates, 2 * battles)[:kept]
            if self.to_win and self.play(candidates[0], self.seeds(_FINAL_BATTLES)).min() > 0:
                break  # it never loses
            candidates = [self.climb(jobs, battles, turns * share / kept) for jobs in candidates]
        return RuleBook(self.pruned(candidates[0]))

    def ranked(self, candidates: Sequence[JobRules], battles: int) -> list[JobRules]:
        seeds = self.seeds(battles)
        return sorted(candidates, key=lambda jobs: -self.play(jobs, seeds).mean())

    def climb(self, jobs: JobRules, battles: int, turns: float) -> JobRules:
        end = self.turns + turns
        while self.turns < end:
            # Fresh battles after each change, or rules that were lucky would be hard to beat.
            seeds = self.seeds(battles)
            results = self.play(jobs, seeds)
            self.result_scale = 1.0 if self.to_win else float(np.abs(results).mean())
            for _ in range(_TRIES):
                new = self.mutator.mutated(jobs)
                if new != jobs and self.beats(new, jobs, seeds, results) is not None:
                    jobs = new
                    break
                if self.turns >= end:
                    break
        return jobs

    def pruned(self, jobs: JobRules) -> JobRules:
        """The rules without those, and without the conditions, that add too little."""
        seeds = self.seeds(_FINAL_BATTLES)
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


def search_rules(
    battle: object, *, goal: Goal = "win", seed: int = 0, progress: bool = True
) -> RuleBook:
    """A strong player for any fight, as a few rules for each job. It takes some seconds.

    goal: to "win", or to earn the most of the battle's "reward".

    Print the result to read it, or give it to `evaluate`, `replay` or `save_policy`.
    """
    if isinstance(battle, str | os.PathLike):
        raise TypeError(f"Give it a battle, as in Battle(roster={battle!r}, party=[...]).")
    goal, seed = check("goal", goal, Goal), check("seed", seed, Seed)
    with Progress(TURNS, "turns", progress) as bar:
        return RuleSearch(spec_of(battle), goal, seed, bar.advance).run(TURNS)
