"""Puts a battle's events into words."""

from typing import Any

from rlnotes.rpg.rules.rows import Event, NoMp
from rlnotes.rpg.setup import Setup

COLUMNS = ["round", "fighter", "move", "target", "amount", "reward", "text"]


def line(setup: Setup, event: Any) -> tuple[Any, ...]:
    fighter, target = setup.names[event.who], setup.names[event.whom]
    amount, left = event.amount, event.their_hp
    after = f"{left:g} HP left" if left else f"{target} falls"
    if event.what >= Event.TAKES_HOLD:
        move = setup.status_names[event.slot]
        text = {
            Event.TAKES_HOLD: f"{target} now has {move}",
            Event.TICKS: f"{move} works on {target}: {amount:+g} HP, {after}",
            Event.SKIPS: f"{target} loses the turn to {move}",
        }[event.what]
    elif event.what == Event.LACKS_MP:
        move, target = setup.skills[event.slot].name, ""
        lost = setup.rules.no_mp == NoMp.LOSE_TURN
        text = f"{fighter} lacks the MP for {move}{' and loses the turn' if lost else ''}"
    else:
        skill = setup.skills[event.slot]
        move, hurts = skill.name, skill.effect in ("physical", "magic")
        result = {
            "buff": f": attack x{amount:g}",
            "guard": f": damage taken x{amount:g}",
            "heal": f": +{amount:g} HP, {left:g} left",
            "revive": f": back with {left:g} HP",
            "restore_mp": f": +{amount:g} MP",
        }.get(skill.effect, f": {amount:g} damage, {after}" if hurts else "")
        if event.what == Event.MISSES:
            result = ", and misses"
        elif event.what == Event.CRITICAL:
            result = f", a critical hit{result}"
        text = f"{fighter}{' (buffed)' if event.buffed and hurts else ''} uses {move} on {target}"
        text += result
    return event.round_number, fighter, move, target, amount, event.reward, text
