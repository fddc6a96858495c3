"""The way in to the PettingZoo environment, whose library is an extra."""

from typing import Any

from rlnotes.thule.game import KingOfThule


def env(players: int = 2, *, render_mode: str | None = None, **settings: Any) -> Any:
    """King of Thule as a PettingZoo AEC environment. `settings` go to `KingOfThule`."""
    try:
        from pettingzoo.utils import OrderEnforcingWrapper
    except ImportError:
        raise ImportError("thule.env needs PettingZoo. Run: pip install pettingzoo") from None
    from rlnotes.thule.environment import ThuleEnv

    return OrderEnforcingWrapper(ThuleEnv(KingOfThule(players=players, **settings), render_mode))
