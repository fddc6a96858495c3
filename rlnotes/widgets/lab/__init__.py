"""The reward lab."""

from rlnotes.widgets.lab.panel import RewardLab, reward_lab

__all__ = ["RewardLab", "reward_lab"]
