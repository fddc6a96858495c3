"""A learned table, told as a few rules for each hero."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rlnotes._util.rows import Flags, Ints
from rlnotes.learning.game import Outcome
from rlnotes.learning.links import playing
from rlnotes.learning.policy import Policy, learned_by
from rlnotes.rpg import Battle
from rlnotes.rpg.battle import setup_of

_CHOICES = 3000  # that the rules are fitted to. As many more then test them
_MOST_RULES = 3
_WORTH = 0.03  # the share of a hero's choices that a rule must put right
_WORD = 0.005  # and a condition
# For each part of the state, the words for being under a level and for being at it or above.
_WORDS = {
    "pinch": ("pinch is under {tenths}", "pinch is {tenths} or more"),
    "chance": ("chance is under {tenths}", "chance is {tenths} or more"),
    "weakest": ("an ally is under {quarters} HP", "no ally is under {quarters} HP"),
    "boss_hp": ("the boss is under {quarters} HP", "the boss has {quarters} HP or more"),
    "fallen": ("fewer than {level} have fallen", "{level} or more have fallen"),
    "mp": ("it cannot pay for every skill", "it can pay for every skill"),
    "buff": ("it is not buffed", "it is buffed"),
    "boss_buff": ("the boss is not buffed", "the boss is buffed"),
}
_AT_LEVEL_1 = {
    "fallen": ("nobody has fallen", "someone has fallen"),
    "mp": ("it is out of MP", "it has MP"),
}
_STATUS_BITS = {
    4: ("no ally is afflicted", "an ally is afflicted"),
    2: ("no ally is aided", "an ally is aided"),
    1: ("the boss is not afflicted", "the boss is afflicted"),
}


@dataclass(frozen=True)
class Habits:
    hero: str
    rules: list[str]  # the hero follows the first that applies and whose move is allowed
    agreement: float  # with the table, on choices that the rules were not fitted to


def habits_of(battle: Battle, policy: Policy) -> list[Habits]:
    setup, found = setup_of(battle), []
    fitting, testing = (_choices(battle, policy, seed) for seed in (0, 1))
    for who, hero in enumerate(setup.names[:-1]):
        names = [skill.name for skill in setup.moves_of(who)]
        ours, others = (rows[rows[:, 0] == who] for rows in (fitting, testing))
        if not (len(ours) and len(others)):  # it falls before its first turn
            continue
        words, holds = _conditions(setup.levels, ours[:, 1])
        fits = [_fit(holds, ours[:, 2], ours[:, 3:] > 0, last) for last in range(len(names))]
        rules = max(fits, key=lambda fit: fit[0])[1]
        holds = _conditions(setup.levels, others[:, 1])[1]
        agreement = float((_follow(rules, holds, others[:, 3:] > 0) == others[:, 2]).mean())
        said = [
            f"if {' and '.join(words[c] for c in sorted({a, b} - {0}))}, {names[move]}"
            for a, b, move in rules[:-1]
        ]
        said = [line.replace("if , ", "if it can, ") for line in said]
        last = f"{'otherwise' if said else 'always'} {names[rules[-1][2]]}"
        found.append(Habits(hero, [*said, last], agreement))
    return found


def _choices(battle: Battle, policy: Policy, seed: int) -> Ints:
    """A row for each choice in some battles: the hero, state and move, and what was allowed."""
    setup, rng = setup_of(battle), np.random.default_rng(seed)
    combat, (q, _, random_ties, _) = setup.start(), learned_by(policy)
    game, turn, hp = playing(combat), combat.now["hero"], combat.fighters["hp"][:-1]
    moves = [_moves(battle, who, np.arange(battle.n_actions)) for who in range(len(hp))]
    rows = []
    outcome, state = Outcome.ENDED, 0
    for _ in range(_CHOICES):
        state = game.reset(rng) if outcome else state
        legal = game.legal.nonzero()[0]
        best = legal[q[state, legal] == q[state, legal].max()]
        action = int(best[rng.integers(len(best))] if random_ties else best[0])
        for who in turn if battle.actions == "each" else hp.nonzero()[0]:
            allowed = np.bincount(moves[who][legal], minlength=max(setup.choices))
            rows.append([who, state, moves[who][action], *allowed])
        state, _, outcome = game.step(action, rng)
    return np.array(rows, np.int64).reshape(-1, 3 + max(setup.choices))


def _moves(battle: Battle, who: int, actions: Ints) -> Ints:
    """The move that each action asks of a hero."""
    choices = setup_of(battle).choices
    if battle.actions == "joint":
        return np.unravel_index(actions, choices)[who]
    return np.where(actions < choices[who], actions, 0)


def _conditions(levels: dict[str, int], states: Ints) -> tuple[list[str], Flags]:
    """All that can be said of a state, and in which of these it holds. The first always does."""

    def each() -> Iterator[tuple[tuple[str, str], Flags]]:
        parts = np.unravel_index(states, [*levels.values(), 1])
        for (name, size), part in zip(levels.items(), parts, strict=False):
            if name == "statuses":
                yield from ((words, part & bit > 0) for bit, words in _STATUS_BITS.items())
            for level in range(1, size if name in _WORDS else 0):
                words = (_WORDS | _AT_LEVEL_1 if level == 1 else _WORDS)[name]
                facts = {"level": level, "tenths": level / 10, "quarters": f"{level / 4:.0%}"}
                yield (words[0].format(**facts), words[1].format(**facts)), part >= level

    said, holds = [""], [np.ones(len(states), bool)]
    for words, above in each():
        said += words
        holds += [~above, above]
    return said, np.array(holds)


Rules = list[tuple[int, int, int]]  # two conditions and a move each


def _fit(holds: Flags, moves: Ints, allowed: Flags, last: int) -> tuple[float, Rules]:
    """Add the rule that puts most choices right, and so on, above one that ends in `last`."""
    rules, undecided = [(0, 0, last)], np.ones(len(moves), bool)
    right = _follow(rules, holds, allowed) == moves
    score, is_word = right.mean(), np.arange(len(holds)) > 0
    for _ in range(_MOST_RULES):
        fixed = (moves[:, None] == np.arange(allowed.shape[1])) * 1.0 - right[:, None]
        fixed *= allowed & undecided[:, None]
        gains = np.stack([(holds * column) @ holds.T for column in fixed.T], axis=-1) / len(moves)
        gains -= _WORD * (1.0 * is_word[:, None] + is_word)[..., None]
        if gains.max() < _WORTH:
            break
        first, second, move = map(int, np.unravel_index(gains.argmax(), gains.shape))
        rules.insert(-1, (first, second, move))
        undecided &= ~(holds[first] & holds[second] & allowed[:, move])
        score += gains.max() - _WORD
    return float(score), rules


def _follow(rules: Rules, holds: Flags, allowed: Flags) -> Ints:
    applies = [holds[first] & holds[second] & allowed[:, move] for first, second, move in rules]
    return np.select(applies, [move for *_, move in rules], 0)
