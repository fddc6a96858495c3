"""The portable learning template of Jarno Hyrkäs's thesis. docs/template.md explains it."""

from rlnotes.template.ai import AI
from rlnotes.template.period import Period
from rlnotes.template.port import DRAW, Action, Port, SubState

__all__ = ["AI", "DRAW", "Action", "Period", "Port", "SubState"]
