"""The charts that only a battle has."""

from collections.abc import Mapping
from typing import Any

from rlnotes.widgets.lab.battle.config import BattleConfig
from rlnotes.widgets.lab.charts import (
    BLUE,
    GREY,
    ORANGE,
    PAINT,
    SKY,
    Chart,
    chart,
    dots,
    layer,
    line_of,
    nominal,
    number,
    share_axis,
)
from rlnotes.widgets.lab.sweeps import SweepResult
from rlnotes.widgets.lab.trial import Trial

_MOVE_COLOURS = ["#c9c9c9", SKY, ORANGE, "#5fc9a8", "#e3a3c8", "#f0e442"]


def party_dots(found: Mapping[tuple[str, ...], SweepResult | None], config: BattleConfig) -> Chart:
    rows, measure = [], config.measure
    for place, (party, result) in enumerate(found.items()):
        who, colour = ", ".join(party), BLUE if party == config.battle.party else GREY
        scores, mean = (result.seeds, result.score) if result else ([], None)
        line = line_of(measure, who, place, colour, scores, mean)
        rows += [
            row
            | {"do": ["party", *party], "tip": row.get("tip", who) + " Click to take this party."}
            for row in line
        ]
    return dots(rows, measure)


def moves(now: Trial, before: Trial | None, then: str) -> Chart:
    """How each hero spends its turns."""
    rows: list[dict[str, Any]] = []
    for place, hero in enumerate(now.config.game.game.setup.names[:-1]):
        for trial, who in ((now, hero), (before, f"{hero}, {then}")):
            means = trial.means if trial else {}
            lead = f"{hero}: "
            counts = {k.removeprefix(lead): n for k, n in means.items() if k.startswith(lead)}
            total, left = sum(counts.values()) or 1, 0.0
            for place_of_move, (move, count) in enumerate(counts.items()):
                share, is_waste = count / total, place_of_move == len(counts) - 1
                row = {"kind": "bar", "who": who, "place": 2 * place + (trial is before)}
                row |= {"left": left, "right": left + share, "middle": left + share / 2}
                row["colour"] = (
                    "#f08a5d" if is_waste else _MOVE_COLOURS[place_of_move % len(_MOVE_COLOURS)]
                )
                row["text"] = move if len(move) + 1 < 64 * share else ""
                row["tip"] = f"{who}: {move}, {count:.1f} times a battle ({share:.0%})."
                rows.append(row | {"opacity": 1 if trial is now else 0.5})
                left += share
    title = "share of its turns"
    span = {"x": share_axis("left", title), "x2": {"field": "right"}}
    return chart(
        rows,
        layer("bar", {"type": "bar", "color": "white"}, **span),  # so that faded is pale, not dark
        layer("bar", {"type": "bar"}, opacity=number("opacity", scale=None), **span, **PAINT),
        layer(
            "bar",
            {"type": "text", "color": "#111"},
            x=share_axis("middle", title),
            text={"field": "text"},
        ),
        y=nominal("who"),
    )
