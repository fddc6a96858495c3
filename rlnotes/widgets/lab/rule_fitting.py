"""Approximates a learned policy by a few rules for each hero, fitted greedily to its choices."""

from dataclasses import dataclass

import numpy as np

from rlnotes._compile.native import native_game
from rlnotes._util.rows import Flags, Ints
from rlnotes.learning.game import Outcome
from rlnotes.learning.policy import Policy
from rlnotes.rpg import Battle
from rlnotes.rpg.features import STATUS_BITS
from rlnotes.rpg.setup import Setup

_CHOICES = 3000  # that the rules are fitted to. As many more then test them
_MOST_RULES = 3
_MIN_GAIN = 0.03  # the share of a hero's choices that a rule must put right
_SIZE_PENALTY = 0.005  # and each of its conditions


@dataclass(frozen=True)
class FittedRules:
    hero: str
    rules: list[str]  # the hero follows the first that applies and whose move is allowed
    agreement: float  # with the table, on choices that the rules were not fitted to


def fit_rules(battle: Battle, policy: Policy) -> list[FittedRules]:
    setup, found = battle.setup, []
    fitting, testing = (_choices(battle, policy, seed) for seed in (0, 1))
    for who, hero in enumerate(setup.names[:-1]):
        names = [skill.name for skill in setup.moves_of(who)]
        ours, others = (rows[rows[:, 0] == who] for rows in (fitting, testing))
        if not (len(ours) and len(others)):  # it falls before its first turn
            continue
        words, holds = _conditions(setup, ours[:, 1])
        fits = [_fit(holds, ours[:, 2], ours[:, 3:] > 0, last) for last in range(len(names))]
        rules = max(fits, key=lambda fit: fit[0])[1]
        holds = _conditions(setup, others[:, 1])[1]
        agreement = float((_follow(rules, holds, others[:, 3:] > 0) == others[:, 2]).mean())
        lines = [
            f"if {' and '.join(words[c] for c in sorted({a, b} - {0}))}, {names[move]}"
            for a, b, move in rules[:-1]
        ]
        lines = [line.replace("if , ", "if it can, ") for line in lines]
        last = f"{'otherwise' if lines else 'always'} {names[rules[-1][2]]}"
        found.append(FittedRules(hero, [*lines, last], agreement))
    return found


def _choices(battle: Battle, policy: Policy, seed: int) -> Ints:
    """A row for each choice in some battles: the hero, state and move, and what was allowed."""
    setup, rng = battle.setup, np.random.default_rng(seed)
    combat, q, random_ties = setup.start(), policy.q, policy.random_ties
    game, turn, hp = native_game(combat), combat.now["hero"], combat.fighters["hp"][:-1]
    moves = [_moves(battle, who, np.arange(battle.n_actions)) for who in range(len(hp))]
    rows = []
    outcome, state = Outcome.ENDED, 0
    for _ in range(_CHOICES):
        state = game.reset(rng) if outcome else state
        legal = game.legal.nonzero()[0]
        best = legal[q[state, legal] == q[state, legal].max()]
        action = int(best[rng.integers(len(best))] if random_ties else best[0])
        for who in turn if battle.actions == "each" else hp.nonzero()[0]:
            allowed = np.bincount(moves[who][legal], minlength=max(setup.n_moves))
            rows.append([who, state, moves[who][action], *allowed])
        state, _, outcome = game.step(action, rng)
    return np.array(rows, np.int64).reshape(-1, 3 + max(setup.n_moves))


def _moves(battle: Battle, who: int, actions: Ints) -> Ints:
    """The move that each action asks of a hero."""
    choices = battle.setup.n_moves
    if battle.actions == "joint":
        return np.unravel_index(actions, choices)[who]
    return np.where(actions < choices[who], actions, 0)


def _conditions(setup: Setup, states: Ints) -> tuple[list[str], Flags]:
    """Every condition on a state in words, and in which of these states each holds. The first is
    empty, and always holds."""
    words, holds = [""], [np.ones(len(states), bool)]
    digits = np.unravel_index(states, [*setup.feature_sizes.values(), 1])
    for (name, size), digit in zip(setup.feature_sizes.items(), digits, strict=False):
        feature = setup.features[name]
        if name == "statuses":
            for bit, (_, clear_words, set_words) in STATUS_BITS.items():
                words += [clear_words, set_words]
                holds += [digit & bit == 0, digit & bit > 0]
        elif feature.thresholds:
            for level in range(1, size):
                words += feature.threshold_in_words(level, size)
                holds += [digit < level, digit >= level]
    return words, np.array(holds)


_Rules = list[tuple[int, int, int]]  # two conditions and a move each


def _fit(holds: Flags, moves: Ints, allowed: Flags, last: int) -> tuple[float, _Rules]:
    """Begin with a default rule, which makes the move `last`. Above it, keep adding the rule that
    puts most choices right. Return the share that is right, less penalties, and the rules."""
    rules, undecided = [(0, 0, last)], np.ones(len(moves), bool)
    right = _follow(rules, holds, allowed) == moves
    score, is_condition = right.mean(), np.arange(len(holds)) > 0
    for _ in range(_MOST_RULES):
        # For each choice and move: +1 if a rule for it would put the choice right, -1 if wrong.
        fixed = (moves[:, None] == np.arange(allowed.shape[1])) * 1.0 - right[:, None]
        fixed *= allowed & undecided[:, None]
        gains = np.stack([(holds * column) @ holds.T for column in fixed.T], axis=-1) / len(moves)
        gains -= _SIZE_PENALTY * (1.0 * is_condition[:, None] + is_condition)[..., None]
        if gains.max() < _MIN_GAIN:
            break
        first, second, move = map(int, np.unravel_index(gains.argmax(), gains.shape))
        rules.insert(-1, (first, second, move))
        undecided &= ~(holds[first] & holds[second] & allowed[:, move])
        score += gains.max() - _SIZE_PENALTY
    return float(score), rules


def _follow(rules: _Rules, holds: Flags, allowed: Flags) -> Ints:
    """The move that the rules make at each choice."""
    applies = [holds[first] & holds[second] & allowed[:, move] for first, second, move in rules]
    return np.select(applies, [move for *_, move in rules], 0)
