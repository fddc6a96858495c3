"""The reward lab.

config.py       the settings of one try, with learner_settings.py, controls.py and files.py
trial.py        trains and tests the seeds; sweeps.py does that for a map
yardsticks.py   finds the strong players, from whom diagnosis.py and advice.py draw conclusions
session.py      the tries, and the work that follows a change
screen.py       the page and its actions, with charts.py
panel.py        the lab as code drives it
battle/, grid.py    what those two games add: settings, views and a way to find strong players
"""

from rlnotes.widgets.lab.opening import reward_lab
from rlnotes.widgets.lab.panel import RewardLab

__all__ = ["RewardLab", "reward_lab"]
