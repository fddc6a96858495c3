"""King of Thule, the strategy game of Jarno Hyrkäs's thesis, and the thesis's analysis."""

from typing import TYPE_CHECKING, Any

from rlnotes._util.lazy import lazy_attributes
from rlnotes.thule.game import KingOfThule
from rlnotes.thule.match import Match, replay
from rlnotes.thule.observation import Observation
from rlnotes.thule.recommendation import recommended

if TYPE_CHECKING:
    from pettingzoo import AECEnv

    from rlnotes.studies.hyrkas.study import Study

__getattr__, __dir__ = lazy_attributes(__name__, Study="rlnotes.studies.hyrkas.study:Study")

__all__ = ["KingOfThule", "Match", "Observation", "Study", "env", "recommended", "replay"]


def env(players: int = 2, *, render_mode: str | None = None, **settings: Any) -> "AECEnv":
    """King of Thule as a PettingZoo AEC environment. `settings` go to `KingOfThule`."""
    try:
        from pettingzoo.utils import OrderEnforcingWrapper
    except ImportError:
        raise ImportError("thule.env needs PettingZoo. Run: pip install pettingzoo") from None
    from rlnotes.thule.environment import ThuleEnv

    return OrderEnforcingWrapper(ThuleEnv(KingOfThule(players=players, **settings), render_mode))
