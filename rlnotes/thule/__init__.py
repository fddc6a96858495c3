"""King of Thule, the strategy game of Jarno Hyrkäs's thesis, and the thesis's analysis."""

from typing import TYPE_CHECKING

from rlnotes._util.lazy import on_first_use
from rlnotes.thule.game import KingOfThule
from rlnotes.thule.interfaces import env
from rlnotes.thule.match import Match, replay
from rlnotes.thule.recommendation import recommended

if TYPE_CHECKING:
    from rlnotes.studies.hyrkas.study import Study

__getattr__, __dir__ = on_first_use(__name__, Study="rlnotes.studies.hyrkas.study:Study")

__all__ = ["KingOfThule", "Match", "Study", "env", "recommended", "replay"]
