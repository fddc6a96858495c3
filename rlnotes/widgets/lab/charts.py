"""The lab's charts, in Vega-Lite. Each is a `spec` and its `rows`. A row's `tip` shows on hover,
and its `do` is what a click does."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rlnotes.stats import Estimate
from rlnotes.widgets.lab.config import SEEDS
from rlnotes.widgets.lab.controls import Control, own_control
from rlnotes.widgets.lab.diagnosis import EARNER, WINNER, Diagnosis
from rlnotes.widgets.lab.sweeps import SweepResult
from rlnotes.widgets.lab.trial import Trial, curve_edges, terms_in

Chart = dict[str, Any]
_Json = dict[str, object]
BLUE, ORANGE, GREEN, PINK, SKY, RED, GREY = (
    "#1f86c9", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a8a8a",
)  # fmt: skip
_COLOURS = {WINNER: GREEN, EARNER: ORANGE, "aggressive": RED, "cautious": PINK, "random": GREY}
_MOVE_COLOURS = ["#c9c9c9", SKY, ORANGE, "#5fc9a8", "#e3a3c8", "#f0e442"]
_MOST_TERMS = 6
_INK = {"labelColor": "currentColor", "titleColor": "currentColor", "labelFontSize": 11}
CONFIG = {
    "background": "transparent",
    "font": "system-ui, Liberation Sans, sans-serif",
    "view": {"stroke": None},
    "axis": _INK | {"titleFontWeight": "normal", "gridColor": GREY, "gridOpacity": 0.2},
    "axisY": {"domain": False, "ticks": False, "labelPadding": 6, "labelLimit": 190},
    "text": {"color": "currentColor", "fontSize": 11},
}
_PAINT = {"color": {"field": "colour", "type": "nominal", "scale": None}}


def _number(field: str, title: str | None = None, **more: object) -> _Json:
    return {"field": field, "type": "quantitative", "title": title, **more}


def _share(field: str, title: str | None = None) -> _Json:
    return _number(field, title, scale={"domain": [0, 1]}, axis={"format": "%", "tickCount": 4})


def _name(field: str, **more: object) -> _Json:
    return {"field": field, "type": "nominal", "title": None, "sort": {"field": "place"}, **more}


def _layer(kind: str, mark: _Json, **encoding: object) -> _Json:
    only = [{"filter": {"field": "kind", "equal": kind}}]
    return {"transform": only, "mark": mark, "encoding": encoding}


def _chart(rows: list[dict[str, Any]], *layers: _Json, **encoding: object) -> Chart:
    fitted = {"autosize": {"type": "fit", "contains": "padding"}, "padding": 3, "config": CONFIG}
    spec = {"data": {"name": "rows"}, "layer": layers, "encoding": encoding, **fitted}
    return {"spec": spec, "rows": rows}


def _dots(rows: list[dict[str, Any]], title: str) -> Chart:
    """A line for each `who`, with dots, a bar at their mean, and its figure at the right."""
    spread = _number("shift", scale={"domain": [-0.45, 1.45]})
    dot = {"type": "circle", "opacity": 0.7, "cursor": "pointer"}
    middle = {"yOffset": {"datum": 0.5, "type": "quantitative"}}
    bar = {"type": "rule", "color": "currentColor", "strokeWidth": 2}
    figure = {"type": "text", "align": "left", "dx": 10, "fontWeight": "bold"}
    return _chart(
        rows,
        _layer(
            "dot",
            dot,
            x=_share("won", title),
            yOffset=spread,
            size=_number("size", scale=None),
            **_PAINT,
        ),
        _layer("mean", bar, x=_share("low", title), x2={"field": "high"}, **middle),
        _layer(
            "mean",
            {
                "type": "point",
                "shape": "diamond",
                "filled": True,
                "opacity": 1,
                "size": 60,
                "color": "currentColor",
            },
            x=_share("won", title),
            **middle,
        ),
        _layer("figure", figure, x={"value": "width"}, text={"field": "text"}, **middle),
        y=_name("who", axis={"grid": False}),
    )


def _line_of(
    who: str,
    place: int,
    colour: str,
    rates: Sequence[float],
    clicks: Sequence[Any],
    wins: Estimate | None = None,
) -> list[dict[str, Any]]:
    """The rows for one line of `_dots`. With several rates, `wins` is their mean's estimate."""
    line, several = {"who": who, "place": place}, len(rates) > 1
    rows = [line | {"kind": "figure", "text": f"{np.mean(rates):.0%}" if len(rates) else "..."}]
    for seed, (won, click) in enumerate(zip(rates, clicks, strict=False)):
        name = f"{who}, seed {seed}," if several else who
        hint = {"watch": " Click to watch.", "party": " Click to take this party."}
        dot = {"kind": "dot", "won": won, "colour": colour, "size": 70 if several else 130}
        # Times 7 scatters the seeds over the line's height, so that equal dots do not hide.
        dot |= {"shift": seed * 7 % SEEDS / SEEDS if several else 0.5, "do": click}
        rows.append(
            line | dot | {"tip": f"{name} wins {won:.1%}.{hint[click[0]] if click else ''}"}
        )
    if wins:
        rows.append(line | {"kind": "mean", "won": wins.value, "low": wins.low, "high": wins.high})
    return rows


def win_dots(now: Trial, before: Trial | None, then: str, found: Diagnosis | None) -> Chart:
    seeds = [["watch", seed] for seed in range(SEEDS)]
    rows = _line_of("learner", 0, BLUE, now.results.won.tolist(), seeds, now.wins)
    if before:
        rows += _line_of(then, 1, GREY, before.results.won.tolist(), [None] * SEEDS, before.wins)
    rates = now.scripts.won.to_dict() | (found.results.won.to_dict() if found else {})
    for place, (name, colour) in enumerate(_COLOURS.items(), 2):
        rows += _line_of(
            name, place, colour, [rates[name]] if name in rates else [], [["watch", name]]
        )
    return _dots(rows, "win rate: a dot for each seed, and their mean with its 95% interval")


def party_dots(found: Mapping[tuple[str, ...], SweepResult | None], now: Sequence[str]) -> Chart:
    rows = []
    for place, (party, result) in enumerate(found.items()):
        who, colour = ", ".join(party), BLUE if party == tuple(now) else GREY
        rates, wins = (result.seeds, result.wins) if result else ([], None)
        rows += _line_of(who, place, colour, rates, [["party", *party]] * SEEDS, wins)
    return _dots(rows, "win rate: a dot for each seed, and their mean with its 95% interval")


def curves(now: Trial, before: Trial | None) -> Chart:
    rows = []
    for trial, kind, colour in ((before, "before", GREY), (now, "now", BLUE)):
        if trial:
            low, high = np.quantile(trial.curves, [0.1, 0.9], axis=0)
            points = curve_edges(trial.config.episodes)[1:].tolist(), trial.curves.mean(axis=0)
            rows += [
                {"kind": kind, "colour": colour, "battle": x, "won": y, "low": a, "high": b}
                for x, y, a, b in zip(*points, low, high, strict=True)
            ]
    wins = _share("won")
    return _chart(
        rows,
        _layer(
            "now",
            {"type": "area", "opacity": 0.2, "color": BLUE},
            y=_share("low"),
            y2={"field": "high"},
        ),
        _layer("before", {"type": "line", "color": GREY, "strokeDash": [4, 3]}, y=wins),
        _layer("now", {"type": "line", "color": BLUE, "strokeWidth": 2.5}, y=wins),
        x=_number("battle", "training battle", axis={"tickCount": 4, "labelSeparation": 8}),
    )


def sources(now: Trial, found: Diagnosis | None, controls: Mapping[str, Control]) -> Chart:
    """What the learner is paid for, beside the best earner, or the better script until then."""
    other = EARNER if found else str(now.scripts.won.idxmax())
    theirs = (found.results if found else now.scripts).loc[other].to_dict()
    words = {f"reward_{name}": control.words for name, control in controls.items()}
    words |= {"reward_skills": "Skills", "reward_own": own_control(now.config)}
    size = {t: max(abs(now.means[t]), abs(theirs[t])) for t in terms_in(now.results)}
    terms = [term for term in sorted(size, key=lambda t: -size[t]) if size[term]]
    groups = {words[term]: [term] for term in terms[:_MOST_TERMS]}
    groups |= {"The rest": terms[_MOST_TERMS:]} if terms[_MOST_TERMS:] else {}
    rows = []
    for place, (name, group) in enumerate(groups.items()):
        for who, means in (("learner", now.means), (other, theirs)):
            paid = float(sum(means[term] for term in group))
            row = {"kind": "bar", "term": name, "place": place, "paid": paid}
            row |= {"second": who != "learner", "colour": _COLOURS.get(who, BLUE)}
            rows.append(row | {"tip": f"{name}: {who} gets {paid:,.1f} a battle."})
    paid_axis = _number("paid", "reward a battle", axis={"tickCount": 3})
    pairs = {"y": _name("term"), "yOffset": {"field": "second"}}
    return _chart(rows, _layer("bar", {"type": "bar"}, x=paid_axis, **pairs, **_PAINT))


def moves(now: Trial, before: Trial | None, then: str) -> Chart:
    """How each hero spends its turns."""
    rows: list[dict[str, Any]] = []
    for place, hero in enumerate(now.config.battle.setup.names[:-1]):
        for trial, who in ((now, hero), (before, f"{hero}, {then}")):
            means = trial.means if trial else {}
            lead = f"{hero}: "
            counts = {k.removeprefix(lead): n for k, n in means.items() if k.startswith(lead)}
            total, left = sum(counts.values()) or 1, 0.0
            for number, (move, count) in enumerate(counts.items()):
                share, is_waste = count / total, number == len(counts) - 1
                row = {"kind": "bar", "who": who, "place": 2 * place + (trial is before)}
                row |= {"left": left, "right": left + share, "middle": left + share / 2}
                row["colour"] = (
                    "#f08a5d" if is_waste else _MOVE_COLOURS[number % len(_MOVE_COLOURS)]
                )
                row["text"] = move if len(move) + 1 < 64 * share else ""
                row["tip"] = f"{who}: {move}, {count:.1f} times a battle ({share:.0%})."
                rows.append(row | {"opacity": 1 if trial is now else 0.5})
                left += share
    title = "share of its turns"
    span = {"x": _share("left", title), "x2": {"field": "right"}}
    return _chart(
        rows,
        _layer("bar", {"type": "bar", "color": "white"}, **span),  # so that faded is pale, not dark
        _layer("bar", {"type": "bar"}, opacity=_number("opacity", scale=None), **span, **_PAINT),
        _layer(
            "bar",
            {"type": "text", "color": "#111"},
            x=_share("middle", title),
            text={"field": "text"},
        ),
        y=_name("who"),
    )


def together(title: str, lines: Sequence[str], charts: Sequence[tuple[str, Chart]]) -> Chart:
    """Four charts under a heading, as one that holds its data."""
    parts = [
        {key: chart["spec"][key] for key in ("layer", "encoding")}
        | {"data": {"values": chart["rows"]}, "title": name, "width": 330, "height": 170}
        for name, chart in charts
    ]
    heading = {"text": title, "subtitle": list(lines), "fontSize": 22, "offset": 14}
    config = CONFIG | {"background": "white", "title": {"anchor": "start"}}
    apart = {"scale": dict.fromkeys(["yOffset", "size", "opacity", "color"], "independent")}
    return {"concat": parts, "columns": 2, "title": heading, "config": config, "resolve": apart}
