"""Lays out the scene of web/battle_stage.html: the fighters as they stand, and the latest blows."""

import math
import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

from rlnotes.rpg.fight import LogEntry
from rlnotes.rpg.roster import SCALED, Profile, Status
from rlnotes.rpg.rules.combat import EventKind
from rlnotes.rpg.setup import Setup
from rlnotes.rpg.timeline import BattleSnapshot, Timeline

_COATS = {
    "warrior": ("#c8402f", "#2f6fc0", "#2e8b57", "#d9822b"),
    "priest": ("#1f9e8e", "#d9822b", "#c8508c", "#2f6fc0"),
    "mage": ("#6a4fc0", "#2f6fc0", "#b8384f", "#2e8b57"),
    "rogue": ("#3f8f4f", "#4a5478", "#8a4fa0", "#a8702f"),
}
EFFECTS = {  # what floats over the target, and the colour that goes with it
    "physical": ("-{}", "red"),
    "magic": ("-{}", "red"),
    "afflict": ("", "pink"),
    "heal": ("+{}", "green"),
    "revive": ("+{}", "green"),
    "cure": ("cured", "green"),
    "aid": ("", "green"),
    "restore_mp": ("+{} MP", "blue"),
    "guard": ("guards", "blue"),
    "buff": ("attack x{}", "orange"),
}
_DRAGONS = re.compile("dragon|drake|wyrm|wyvern|竜|龍|ドラゴン", re.IGNORECASE)
_BOSS_X, _BOSS_WIDTH = 542, 180
_BADGES, _STOCKS, _NUMBERS = 4, 5, 4  # the most that there is room for
_BEAT = 0.35  # seconds from one fighter's blow to the next one's


class Animated(NamedTuple):
    """Words or a path, which appear after a delay."""

    drawn: str
    colour: str
    delay: float


class Badge(NamedTuple):
    """A status, or the stock of an item."""

    name: str
    left: int | str
    colour: str
    tip: str


class Gauge(NamedTuple):
    """A bar of HP or MP."""

    unit: str
    share: float
    colour: str
    text: str


@dataclass(kw_only=True, eq=False)
class FighterView:
    name: str
    tip: str
    x: float
    width: int
    look: str  # which figure is drawn
    coat: str  # its colour
    is_boss: bool
    alive: bool
    buffed: bool
    guarded: bool
    bars: list[Gauge]
    badges: list[Badge]
    # From the lines that are animated:
    numbers: list[Animated] = field(default_factory=list)  # which float over it
    hurt: Animated | None = None  # the first of those that is damage
    moves: list[str] = field(default_factory=list)  # that it made
    move: Animated | None = None  # their label
    move_width: int = 0


class Stage(NamedTuple):
    round: int
    fighters: list[FighterView]
    hero: int | None  # who is about to choose
    paths: list[tuple[Animated, str]]
    stocks: list[Badge]


def width_of(text: str, size: float) -> float:
    """About how wide a text is drawn, erring on the wide side."""

    def ems(letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw@%…<>+=&#":
            return 1.05
        if letter in "fijlrtI .,:'":
            return 0.38
        return 0.76 if letter.isupper() else 0.66

    return size * sum(map(ems, text))


def fit(text: str, width: float, size: float) -> str:
    """Shorten a text in the middle, since it is often the end that tells two names apart."""
    kept = min(len(text), int(3 * width / size))
    short = text
    while kept > 2 and width_of(short, size) > width:
        kept -= 1
        short = f"{text[: kept - 2]}…{text[-2:]}"
    return short


def format_number(number: float) -> str:
    return f"{number:,.10g}"


def stage(timeline: Timeline, since: int, line: int, hero: int | None) -> Stage:
    """After so many lines, with those from `since` on animated. `hero` is about to choose."""
    setup, now = timeline.setup, timeline.snapshot(line)
    fighters = [_fighter(setup, now, who) for who in range(len(setup.names))]
    paths, beat, last = {}, -1, None
    for event in timeline.fight.entries[since:line]:
        is_move = event.kind <= EventKind.LACKS_MP
        if last is None or (is_move and (event.who, event.slot) != last):
            beat, last = beat + 1, (event.who, event.slot)
        delay = round(_BEAT * min(beat, 4), 2)
        user, target = fighters[event.who], fighters[event.whom]
        words, colour = _result(setup, event)
        number = Animated(fit(words, target.width + 10, 13), colour, delay)
        if words:
            target.numbers = [*target.numbers, number][-_NUMBERS:]
        if colour == "red":
            target.hurt = target.hurt or number
        if is_move:
            user.moves = list(dict.fromkeys([*user.moves, event.move]))
            name = fit(", ".join(user.moves), user.width - 6, 12)
            user.move = user.move or Animated(name, "", delay)
            user.move = user.move._replace(drawn=name)
            user.move_width = round(width_of(name, 12)) + 12
            if user is not target:
                paths[event.who, event.whom] = _path(user, target, colour, delay)
    stocks = []
    for (item, full), left in zip(setup.roster.items.items(), now.stocks, strict=True):
        short = fit(item, 62 - 6 * len(str(left)), 10)
        tip = f"{item}: {left} of {full} left, for the whole party."
        stocks.append(Badge(short, left, "pink" if left else "grey", tip))
    return Stage(now.round, fighters, hero, list(paths.values()), _at_most(_STOCKS, stocks))


def look_of(profile: Profile, is_boss: bool, items: Container[str]) -> str:
    """The figure that suits a fighter's numbers and skills, whatever it is called."""
    if is_boss:
        plain = "wraith" if profile.magic > profile.attack else "ogre"
        return "dragon" if _DRAGONS.search(profile.name) else plain
    own = [skill.effect for skill in profile.skills if skill.name not in items]
    if {"heal", "revive"} & set(own) and profile.attack <= 1.5 * profile.magic:
        return "priest"
    if profile.magic > profile.attack:
        return "mage"
    return "rogue" if profile.evade >= 0.1 or profile.critical >= 0.15 else "warrior"


def _fighter(setup: Setup, now: BattleSnapshot, who: int) -> FighterView:
    row, name, heroes = now.fighters[who], setup.names[who], len(setup.party)
    is_boss, pitch = who == heroes, min(440 // heroes, 146)
    profiles = [*(setup.roster.jobs[job] for job in setup.party), setup.boss]
    looks = [look_of(p, n == heroes, setup.roster.items) for n, p in enumerate(profiles)]
    width = _BOSS_WIDTH if is_boss else pitch - 6
    badges = []
    if row.buff_turns:
        turns = row.buff_turns if row.buff_turns <= 10_000 else ""
        until = f"Turns left: {turns}." if turns else "It lasts the battle."
        badges += [
            Badge("buffed", turns, "orange", f"Attack x{row.boost:g}, but not magic. {until}")
        ]
    if row.guard != 1:
        tip = f"Damage taken x{row.guard:g}, until its next turn."
        badges += [Badge("guarding", "", "blue", tip)]
    for called, left in zip(setup.status_names, now.status_turns[who].tolist(), strict=True):
        if left:
            status = setup.roster.statuses[called]
            tip = f"{called}: {status_in_words(status)}. Turns left: {left}."
            short = fit(called, width - 22 - 7 * len(str(left)), 9)
            badges += [Badge(short, left, "pink" if status.harmful else "green", tip)]
    if is_boss or row.hp <= row.max_hp / 4:
        hp_colour = "red"
    else:
        hp_colour = "green" if row.hp > row.max_hp / 2 else "orange"
    bars = [("HP", row.hp, row.max_hp, hp_colour), ("MP", row.mp, row.max_mp, "blue")]
    stats = ", ".join(f"{s.replace('_', ' ')} {row[s]:.4g}" for s in SCALED[:5] if row[s])
    points = ", ".join(
        f"{format_number(has)} of {format_number(full)} {unit}" for unit, has, full, _ in bars
    )
    skills = ", ".join(dict.fromkeys(skill.name for skill in setup.moves_of(who)))
    return FighterView(
        name=fit(name, width - 10, 14),
        tip=f"{name}: {points}\n{stats}\nMoves: {skills}",
        x=_BOSS_X if is_boss else 226 + pitch * (who - (heroes - 1) / 2),
        width=width,
        look=looks[who],
        coat="" if is_boss else _COATS[looks[who]][looks[:who].count(looks[who])],
        is_boss=is_boss,
        alive=row.hp > 0,
        buffed=row.buff_turns > 0,
        guarded=row.guard < 1,
        bars=[_bar(*bar, width) for bar in bars if bar[2]],
        badges=_at_most(_BADGES, badges),
    )


def _bar(unit: str, has: float, full: float, colour: str, width: float) -> Gauge:
    forms = f"{format_number(has)} / {format_number(full)}", format_number(has), f"{has:.3g}"
    text = next((form for form in forms if width_of(form, 10) <= width - 32), forms[-1])
    return Gauge(unit, has / full, colour, text)


def _at_most(room: int, tags: list[Badge]) -> list[Badge]:
    if len(tags) <= room:
        return tags
    rest = tags[room - 1 :]
    return [
        *tags[: room - 1],
        Badge(f"{len(rest)} more", "", "grey", "\n".join(t.tip for t in rest)),
    ]


def status_in_words(status: Status) -> str:
    scales = {name: getattr(status, name) for name in SCALED}
    words = [f"{name.replace('_', ' ')} x{by:g}" for name, by in scales.items() if by != 1]
    if status.element and status.damage_taken != 1:
        words[-1] += f" from {status.element}"
    if status.hp_per_turn:
        words.append(f"{100 * status.hp_per_turn:+g}% HP a turn")
    if status.skips_turn:
        words.append("loses its turns")
    return ", ".join(words) or "no effect"


def _result(setup: Setup, event: LogEntry) -> tuple[str, str]:
    """What floats over the target, and its colour."""
    amount = format_number(abs(event.amount))
    if event.kind in (EventKind.REGAINS, EventKind.TICKS):
        return (f"-{amount}", "red") if event.amount < 0 else (f"+{amount}", "green")
    if event.kind == EventKind.TAKES_HOLD:
        return event.move, "pink" if setup.roster.statuses[event.move].harmful else "green"
    if event.kind > EventKind.CRITICAL:
        fails = {
            EventKind.MISSES: "miss",
            EventKind.LACKS_MP: "no MP",
            EventKind.SKIPS: "loses a turn",
        }
        return fails[event.kind], "grey"
    if event.kind == EventKind.CRITICAL:
        return f"-{amount}!", "red"
    words, colour = EFFECTS[setup.skills[event.slot].effect]
    return words.format(amount), colour


def _path(
    user: FighterView, target: FighterView, colour: str, delay: float
) -> tuple[Animated, str]:
    """An arc from one fighter to another, and where its arrowhead goes."""
    way = 1 if target.x > user.x else -1
    x0, y0 = (user.x - 66, 84) if user.is_boss else (user.x + 24 * way, 94)
    x1, y1 = (target.x - 66, 104) if target.is_boss else (target.x - 24 * way, 94)
    x, y = (x0 + x1) / 2, min(y0, y1) - 14 - abs(x1 - x0) / 5
    angle = math.degrees(math.atan2(y1 - y, x1 - x))
    arc = Animated(f"M{x0} {y0}Q{x} {y} {x1} {y1}", colour, delay)
    return arc, f"translate({x1} {y1}) rotate({angle:.0f})"
