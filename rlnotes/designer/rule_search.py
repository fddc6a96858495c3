"""Looks for good rules by changing one at a time, and keeping the changes that help."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rlnotes._compile.kernels import Kernel
from rlnotes._compile.rng import Rng, native_rng, state_of
from rlnotes._util.progress import Progress
from rlnotes._util.rows import Floats, Ints
from rlnotes._util.validation import Seed, check
from rlnotes.designer.guesses import Guesser, Jobs, simpler
from rlnotes.designer.playouts import Goal, lead, play_out
from rlnotes.designer.rules import RuleBook, battle_in, write_rules
from rlnotes.learning.adapters import spec_of
from rlnotes.learning.game import Core, Spec
from rlnotes.learning.hooks import wrap
from rlnotes.learning.runs import runs_compiled
from rlnotes.rpg.rules.rows import Term
from rlnotes.rpg.rules.tactics import TACTICS

TURNS = 24_000_000  # that a search may play
_TRY = 600  # turns that take as long as making up a change does
# Each stage: how many rule books go on to it, the battles that judge a change, its share of turns.
_STAGES = [(8, 48, 0.3), (3, 128, 0.3), (1, 512, 0.3)]
_JUDGING = 1024  # battles that show whether rules ever lose, and which of them are needless
_WORD = 0.002  # what a rule or a condition must add to be kept, where a loss is 1 less than a win
_USUAL_TURNS = 150  # in a battle. Of longer ones, fewer are played
_FIRST = 8  # battles before a change can be given up
_DOUBT = 0.5  # standard errors by which it must then be behind


def _race(
    game: Core,
    seeds: Ints,
    rival: Floats,
    ours: Floats,
    handicap: float,
    to_win: bool,
    state: Ints,
    rng: Rng,
) -> tuple[int, float]:
    """Play a battle on each seed, until it is plain that `ours` are no better than the rival's
    less the handicap. Return the battles played, and their rounds."""
    rounds, check_at = 0.0, _FIRST
    for number in range(len(seeds)):
        state[0] = state[1] = seeds[number]
        game.reset(rng)
        ours[number] = play_out(game, game.follow(TACTICS, rng), TACTICS, to_win, rng)
        rounds += game.episode_stats[Term.LENGTH.value]
        if number + 1 == check_at and check_at < len(seeds):
            ahead, error = lead(ours, rival, check_at)
            if ahead + _DOUBT * error + handicap <= 0:
                return check_at, rounds
            check_at += check_at // 2
    return len(seeds), rounds


race = Kernel(_race)


class Search:
    """`tell` is told of the turns as they are played, and may raise to stop the search."""

    def __init__(self, spec: Spec, goal: Goal, seed: int, tell: Callable[[int], Any] = int) -> None:
        self.tell = tell
        self.length = 0.0  # of a battle lately, in turns
        self.setup, self.to_win = battle_in(spec), goal == "win"
        self.guesser, self.turns, self.unit = Guesser(self.setup, seed), 0.0, 1.0
        self.written: Jobs = dict.fromkeys(self.setup.party, ())
        core = RuleBook(self.written)._seated(spec, None)[0]
        fast = runs_compiled(spec, "random")
        self.tactics, self.core = core.tactics, wrap(spec, core, fast, spec.max_steps)
        # A stream of its own, so that no test meets these battles.
        self.rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[3]))
        self.dice: Any = np.random.default_rng(0)
        self.fixed = state_of(self.dice), native_rng(self.dice) if fast else self.dice
        self.game = self.core.link if fast else self.core
        example = self.seeds(1), np.zeros(1), np.zeros(1), 0.0, True
        self.race = race.bound(self.game, *example, *self.fixed) if fast else race.plain

    def seeds(self, count: int) -> Ints:
        thrift = _USUAL_TURNS / max(self.length, _USUAL_TURNS)
        return self.rng.integers(2**62, size=max(int(count * thrift), min(count, 2 * _FIRST)))

    def play(
        self, jobs: Jobs, seeds: Ints, rival: Floats | None = None, handicap: float = np.inf
    ) -> Floats:
        for job, rules in jobs.items():
            if rules is not self.written[job]:
                write_rules(self.tactics, self.setup, job, rules)
        self.written, ours = jobs, np.empty(len(seeds))
        against = ours if rival is None else rival
        count, rounds = self.race(
            self.game, seeds, against, ours, handicap, self.to_win, *self.fixed
        )
        self.turns += _TRY + (turns := rounds * len(self.setup.order))
        self.tell(_TRY + int(turns))
        self.length = turns / count if rival is None else self.length
        return ours[:count]

    def beats(self, new: Jobs, old: Jobs, seeds: Ints, results: Floats) -> Floats | None:
        """The new rules' results, if they beat the old ones' once words are paid for."""
        handicap = _WORD * self.unit * (_words(old) - _words(new))
        ours = self.play(new, seeds, results, handicap)
        is_better = len(ours) == len(seeds) and ours.mean() + handicap > results.mean()
        return ours if is_better else None

    def climb(self, jobs: Jobs, battles: int, turns: float) -> Jobs:
        end = self.turns + turns
        while self.turns < end:  # fresh battles after each change, or luck would be hard to beat
            results = self.play(jobs, seeds := self.seeds(battles))
            self.unit = 1.0 if self.to_win else float(np.abs(results).mean())
            for _ in range(100):
                new = self.guesser.changed(jobs)
                if new != jobs and self.beats(new, jobs, seeds, results) is not None:
                    jobs = new
                    break
                if self.turns >= end:
                    break
        return jobs

    def ranked(self, books: Sequence[Jobs], battles: int) -> list[Jobs]:
        seeds = self.seeds(battles)
        return sorted(books, key=lambda jobs: -self.play(jobs, seeds).mean())

    def pruned(self, jobs: Jobs) -> Jobs:
        results = self.play(jobs, seeds := self.seeds(_JUDGING))
        for job in jobs:
            for place in reversed(range(len(jobs[job]))):
                for new in simpler(jobs, job, place):
                    if (ours := self.beats(new, jobs, seeds, results)) is not None:
                        jobs, results = new, ours
                        break
        return jobs

    def run(self, turns: float, known: Sequence[RuleBook] = ()) -> RuleBook:
        books = [self.guesser.first(n / 39) for n in range(40)] + [dict(k.jobs) for k in known]
        self.play(books[-1], self.seeds(_FIRST))  # to learn how long a battle is
        for kept, battles, share in _STAGES:
            books = self.ranked(books, 2 * battles)[:kept]
            if self.to_win and self.play(books[0], self.seeds(_JUDGING)).min() > 0:
                break  # it never loses
            books = [self.climb(jobs, battles, turns * share / kept) for jobs in books]
        return RuleBook(self.pruned(books[0]))


def _words(jobs: Jobs) -> int:
    return sum(1 + len(rule.conditions) for rules in jobs.values() for rule in rules)


def search_rules(
    battle: Any, *, goal: Goal = "win", seed: int = 0, progress: bool = True
) -> RuleBook:
    """A strong player for any fight, as a few rules for each job. It takes some seconds.

    goal: to "win", or to earn the most of the battle's "reward".

    Print the result to read it, or give it to `evaluate`, `replay` or `save_policy`.
    """
    if isinstance(battle, str | os.PathLike):
        raise TypeError(f"Give it a battle, as in Battle(roster={battle!r}, party=[...]).")
    goal, seed = check("goal", goal, Goal), check("seed", seed, Seed)
    with Progress(TURNS, "turns", progress) as bar:
        return Search(spec_of(battle), goal, seed, bar.advance).run(TURNS)
