"""Looks for the reading that comes nearest the thesis's Tables 4 and 6. Table 5 is its test."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlnotes._util.progress import Progress, parallel_map
from rlnotes._util.results import reference
from rlnotes.studies.hyrkas.records import reported
from rlnotes.studies.hyrkas.repeats import Reading, repeat, share_gap, shares, sizes
from rlnotes.thule.game import KingOfThule

Point = tuple[Any, ...]  # a value for each of `CHOICES`
SEEDS, FINAL_SEEDS = range(1000, 1004), range(1004, 1024)  # none that the study reports on
SAMPLED, CLIMBS, FINALISTS = 600, 10, 30
# Each setting that the thesis leaves open and the values that we try, our default first.
CHOICES: dict[str, list[Any]] = {
    "leaders": [3, 2, 1],
    "detail": [11, 8, 6, 4, 3],
    "votes": ["chosen", "by_lot"],
    "attack_margin": [None, 0, 2, 4, 6, 9],
    "return_at_home": [True, False],
    "persist": [False, True],
    "castle_strength": [22, 18, 15, 12],
    "periods": ["128+64", "96+96", "192+192", "500+192"],  # training games, and games of play
}
SIZES = ["turns a game", "states after training", "states after play"]
SIZE_TOLERANCE, SHARE_TOLERANCE = 0.15, 0.035  # the gaps that count as a distance of 1


def reading_under(setting: Mapping[str, Any], game: KingOfThule) -> Reading:
    """The reading that has a value for each of `CHOICES`, and is otherwise like `game`."""
    changes = {name: setting[name] for name in list(CHOICES)[:5]}
    rules = dict(game.rules or {}) | {"castle_strength": setting["castle_strength"]}
    training, play = map(int, setting["periods"].split("+"))
    return Reading(game.replace(rules=rules, **changes), training, play, setting["persist"])


def setting_of(row: Mapping[Any, Any]) -> dict[str, Any]:
    """The values of `CHOICES` in a row of the search's table."""
    return {
        name: next(v for v in values if v == row[name] or (v is None and pd.isna(row[name])))
        for name, values in CHOICES.items()
    }


def fitted_setting() -> dict[str, Any]:
    """The best setting that the stored search found."""
    return setting_of(reference("thule-search").to_dict("records")[0])


def screen(point: Point, seeds: Sequence[int]) -> dict[str, Any]:
    """A reading's results. Its distance is the worst of its four gaps, each over its tolerance."""
    setting = dict(zip(CHOICES, point, strict=True))
    repeats = [repeat(reading_under(setting, KingOfThule()), {}, seed) for seed in seeds]
    found = pd.DataFrame(map(sizes, repeats)).mean()
    training, play = (
        pd.DataFrame(map(shares, p)).mean() for p in zip(*(r[1:] for r in repeats), strict=True)
    )
    gap = share_gap(training, play)
    misses = (found[SIZES] / reported(4).set_index("row").value[SIZES] - 1).abs() / SIZE_TOLERANCE
    names = [*SIZES, "share tried after training", "share tried after play"]
    kept = {name: float(found[name]) for name in names}
    distance = max(*misses, gap / SHARE_TOLERANCE)
    return {**setting, **kept, "gap to table 6": gap, "distance": distance, "seeds": len(seeds)}


def _neighbours(point: Point) -> list[Point]:
    """The points that differ from this in one place."""
    return [
        (*point[:place], value, *point[place + 1 :])
        for place, values in enumerate(CHOICES.values())
        for value in values
        if value != point[place]
    ]


def search(progress: bool) -> pd.DataFrame:
    """A random sample, and climbs from its best. The nearest are then run on more seeds, and come
    first, nearest first."""
    rng, found = np.random.default_rng(0), dict[Point, dict[str, Any]]()

    def visit(points: Iterable[Point], seeds: Sequence[int] = SEEDS) -> None:
        new = [p for p in dict.fromkeys(points) if p not in found or seeds != SEEDS]
        with Progress(len(new), "settings", progress) as bar:
            found.update(
                zip(new, parallel_map(lambda p, _: screen(p, seeds), new, bar, each=1), strict=True)
            )

    def distance(point: Point) -> float:
        return float(found[point]["distance"])

    ours = tuple(values[0] for values in CHOICES.values())
    visit([ours, *_neighbours(ours)])
    visit(tuple(v[rng.integers(len(v))] for v in CHOICES.values()) for _ in range(SAMPLED))
    for best in sorted(found, key=distance)[:CLIMBS]:
        point = None
        while best != point:  # hill climbing
            point = best
            visit(around := _neighbours(point))
            best = min([point, *around], key=distance)
    visit(sorted(found, key=distance)[:FINALISTS], FINAL_SEEDS)
    frame = pd.DataFrame(found.values())
    return frame.sort_values(["seeds", "distance"], ascending=[False, True], ignore_index=True)
