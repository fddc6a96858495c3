"""Things to turn in a notebook. Each also leaves a picture, for readers without a kernel."""

from rlnotes.widgets.battle import fight, step_through
from rlnotes.widgets.explorer import explore
from rlnotes.widgets.lab import RewardLab, reward_lab
from rlnotes.widgets.q_updates import updates
from rlnotes.widgets.text import say
from rlnotes.widgets.thule import play, rounds

__all__ = [
    "RewardLab",
    "explore",
    "fight",
    "play",
    "reward_lab",
    "rounds",
    "say",
    "step_through",
    "updates",
]
