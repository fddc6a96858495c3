"""What both strong players judge by: a battle played to its end, on dice that can be used again."""

from typing import Literal

from rlnotes._compile.jit import helper
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Floats
from rlnotes.learning.game import Core, Outcome
from rlnotes.rpg.rules.rows import Fact, Term

Goal = Literal["win", "reward"]
_WIN, _HP, _MP, _ROUND = 0.5, 0.25, 0.03, 0.001


@helper
def play_out(game: Core, action: int, script: int, to_win: bool, rng: Rng) -> float:
    """Take the action, follow the script to the end, and return how well that went."""
    total = 0.0
    while True:
        _, reward, outcome = game.step(action, rng)
        total += reward
        if outcome != Outcome.PLAYING:
            return merit(game.episode_stats) if to_win else total
        action = game.follow(script, rng)


@helper
def merit(episode_stats: Floats) -> float:
    """Mostly whether the party won. A nearer loss and a safer, thriftier, quicker win count for a
    little, so that a search has a slope to climb where every player loses, or every player wins."""
    if episode_stats[Fact.BOSS_HP_LOWEST.value] > 0:
        return float(-episode_stats[Fact.BOSS_HP_LOWEST.value])
    haste = _ROUND * min(episode_stats[Term.LENGTH.value], 200)
    return float(
        _WIN
        + _HP * episode_stats[Fact.HP_LEFT.value]
        + _MP * episode_stats[Fact.MP_LEFT.value]
        - haste
    )


@helper
def lead(ours: Floats, theirs: Floats, count: int) -> tuple[float, float]:
    """The mean of the first `count` paired differences, and its standard error."""
    total = squares = 0.0
    for number in range(count):
        gap = ours[number] - theirs[number]
        total, squares = total + gap, squares + gap * gap
    mean = total / count
    return mean, (max(squares / count - mean * mean, 0.0) / count) ** 0.5
