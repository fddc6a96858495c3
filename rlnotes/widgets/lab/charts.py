"""The lab's charts, in Vega-Lite. Each is a `spec` and its `rows`. A row's `tip` shows on hover,
and its `do` is what a click does."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlnotes.stats import Estimate
from rlnotes.widgets.lab.config import SEEDS, Measure
from rlnotes.widgets.lab.diagnosis import EARNER, WINNER, Diagnosis
from rlnotes.widgets.lab.trial import Trial, curve_edges, means_in

Chart = dict[str, Any]
_Json = dict[str, object]
BLUE, ORANGE, GREEN, PINK, SKY, RED, GREY = (
    "#1f86c9", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a8a8a",
)  # fmt: skip
_COLOURS = {WINNER: GREEN, EARNER: ORANGE, "random": GREY}
_SCRIPT_COLOURS = RED, PINK, SKY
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
PAINT = {"color": {"field": "colour", "type": "nominal", "scale": None}}


def number(field: str, title: str | None = None, **more: object) -> _Json:
    return {"field": field, "type": "quantitative", "title": title, **more}


def share_axis(field: str, title: str | None = None) -> _Json:
    return number(field, title, scale={"domain": [0, 1]}, axis={"format": "%", "tickCount": 4})


def _score_axis(measure: Measure, field: str, title: str | None = None) -> _Json:
    return (
        share_axis(field, title) if measure.is_win else number(field, title, axis={"tickCount": 4})
    )


def nominal(field: str, **more: object) -> _Json:
    return {"field": field, "type": "nominal", "title": None, "sort": {"field": "place"}, **more}


def layer(kind: str, mark: _Json, **encoding: object) -> _Json:
    only = [{"filter": {"field": "kind", "equal": kind}}]
    return {"transform": only, "mark": mark, "encoding": encoding}


def chart(rows: list[dict[str, Any]], *layers: _Json, **encoding: object) -> Chart:
    fitted = {"autosize": {"type": "fit", "contains": "padding"}, "padding": 3, "config": CONFIG}
    spec = {"data": {"name": "rows"}, "layer": layers, "encoding": encoding, **fitted}
    return {"spec": spec, "rows": rows}


def dots(rows: list[dict[str, Any]], measure: Measure) -> Chart:
    """A line for each `who`, with its name, dots, a bar at their mean, and its figure."""
    title = f"{measure.noun}: a dot for each seed, and their mean with its 95% interval"
    spread, size = number("shift", scale={"domain": [-0.45, 1.45]}), number("size", scale=None)
    middle = {"yOffset": {"datum": 0.5, "type": "quantitative"}}
    score, low = (_score_axis(measure, field, title) for field in ("score", "low"))
    dot = {"type": "circle", "opacity": 0.7}
    bar = {"type": "rule", "color": "currentColor", "strokeWidth": 2}
    diamond = {"type": "point", "shape": "diamond", "filled": True, "opacity": 1, "size": 60}
    figure = {"type": "text", "align": "left", "dx": 10, "fontWeight": "bold"}
    name = {"type": "text", "align": "right", "dx": -10, "limit": 190}
    return chart(
        rows,
        layer("dot", dot, x=score, yOffset=spread, size=size, **PAINT),
        # The style sheet lets clicks pass through these two, by their names.
        layer("mean", bar, x=low, x2={"field": "high"}, **middle) | {"name": "interval"},
        layer("mean", diamond | {"color": "currentColor"}, x=score, **middle) | {"name": "mean"},
        layer("figure", figure, x={"value": "width"}, text={"field": "text"}, **middle),
        # An axis's own labels cannot be clicked.
        layer("figure", name, x={"value": 0}, text={"field": "who"}, **middle),
        y=nominal("who", axis=None),
    )


def line_of(
    measure: Measure,
    who: str,
    place: int,
    colour: str,
    scores: Sequence[float],
    mean: Estimate | None = None,
) -> list[dict[str, Any]]:
    """The rows for one line of `dots`: first its dots, and then the rest."""
    rows: list[dict[str, Any]] = []
    several = len(scores) > 1
    for seed, score in enumerate(scores):
        dot = {"kind": "dot", "score": score, "colour": colour, "size": 70 if several else 130}
        # Times 7 scatters the seeds over the line's height, so that equal dots do not hide.
        dot["shift"] = seed * 7 % SEEDS / SEEDS if several else 0.5
        rows.append(
            dot | {"tip": f"{f'{who}, seed {seed},' if several else who} {measure.of(score)}."}
        )
    rows.append(
        {"kind": "figure", "text": measure.figure(float(np.mean(scores))) if scores else "..."}
    )
    if mean:
        rows.append({"kind": "mean", "score": mean.value, "low": mean.low, "high": mean.high})
    return [row | {"who": who, "place": place} for row in rows]


def colour_of(trial: Trial, player: str) -> str:
    if player in _COLOURS:
        return _COLOURS[player]
    return _SCRIPT_COLOURS[list(trial.scripts.index).index(player) % len(_SCRIPT_COLOURS)]


def score_dots(
    now: Trial, before: Trial | None, then: str, found: Diagnosis | None, can_watch: bool
) -> Chart:
    def watchable(line: list[dict[str, Any]], players: Sequence[object]) -> list[dict[str, Any]]:
        for row, player in zip(line, players if can_watch else (), strict=False):
            if row["kind"] == "dot":
                row |= {"do": ["watch", player], "tip": f"{row['tip']} Click to watch."}
        return line

    measure = now.config.measure
    rows = watchable(
        line_of(measure, "learner", 0, BLUE, now.scores.tolist(), now.score), range(SEEDS)
    )
    if before:
        rows += line_of(measure, then, 1, GREY, before.scores.tolist(), before.score)
    scores = now.script_scores.to_dict() | (found.scores if found else {})
    for place, name in enumerate([WINNER, EARNER, *now.scripts.index], 2):
        known = [scores[name]] if name in scores else []
        who = measure.best if name == WINNER else name
        rows += watchable(line_of(measure, who, place, colour_of(now, name), known), [name])
    return dots(rows, measure)


def curves(now: Trial, before: Trial | None) -> Chart:
    rows = []
    for trial, kind, colour in ((before, "before", GREY), (now, "now", BLUE)):
        if trial:
            low, high = np.quantile(trial.curves, [0.1, 0.9], axis=0)
            points = curve_edges(trial.config.episodes)[1:].tolist(), trial.curves.mean(axis=0)
            rows += [
                {"kind": kind, "colour": colour, "episode": x, "score": y, "low": a, "high": b}
                for x, y, a, b in zip(*points, low, high, strict=True)
            ]
    score, low = (_score_axis(now.config.measure, field) for field in ("score", "low"))
    band = {"type": "area", "opacity": 0.2, "color": BLUE}
    return chart(
        rows,
        layer("now", band, y=low, y2={"field": "high"}),
        layer("before", {"type": "line", "color": GREY, "strokeDash": [4, 3]}, y=score),
        layer("now", {"type": "line", "color": BLUE, "strokeWidth": 2.5}, y=score),
        x=number("episode", "training episode", axis={"tickCount": 4, "labelSeparation": 8}),
    )


def rival_of(now: Trial, found: Diagnosis | None) -> tuple[str, str]:
    """The name and colour of the best earner, or until it is known those of the best script."""
    name = EARNER if found else str(now.script_scores.idxmax())
    return name, colour_of(now, name)


def sources(now: Trial, found: Diagnosis | None) -> Chart:
    """What the learner is paid for, beside its rival."""
    config, (other, colour) = now.config, rival_of(now, found)
    ours = config.paid(now.means)
    theirs = config.paid(found.results[other] if found else means_in(now.scripts.loc[[other]]))
    size = {term: max(abs(ours[term]), abs(theirs[term])) for term in ours}
    terms = [term for term in sorted(size, key=lambda t: -size[t]) if size[term]]
    shown = terms if len(terms) <= _MOST_TERMS else terms[: _MOST_TERMS - 1]
    groups = {config.controls[term].words: [term] for term in shown}
    groups |= {"The rest": terms[len(shown) :]} if shown != terms else {}
    rows = []
    for place, (name, group) in enumerate(groups.items()):
        for who, pay, paint in (("learner", ours, BLUE), (other, theirs, colour)):
            paid = float(sum(pay[term] for term in group))
            row = {"kind": "bar", "term": name, "place": place, "paid": paid}
            row |= {"second": who != "learner", "colour": paint}
            rows.append(row | {"tip": f"{name}: {who} gets {paid:,.1f} in an episode."})
    paid_axis = number("paid", "reward in an episode", axis={"tickCount": 3})
    pairs = {"y": nominal("term"), "yOffset": {"field": "second"}}
    return chart(rows, layer("bar", {"type": "bar"}, x=paid_axis, **pairs, **PAINT))


def together(title: str, lines: Sequence[str], charts: Sequence[tuple[str, Chart]]) -> Chart:
    """Charts under a heading, as one that holds its data."""
    parts = [
        {key: part["spec"][key] for key in ("layer", "encoding")}
        | {"data": {"values": part["rows"]}, "title": name, "width": 330, "height": 170}
        for name, part in charts
    ]
    heading = {"text": title, "subtitle": list(lines), "fontSize": 22, "offset": 14}
    config = CONFIG | {"background": "white", "title": {"anchor": "start"}}
    apart = {"scale": dict.fromkeys(["yOffset", "size", "opacity", "color"], "independent")}
    return {"concat": parts, "columns": 2, "title": heading, "config": config, "resolve": apart}
