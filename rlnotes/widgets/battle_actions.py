"""The panel under the battle scene: the moves on offer, what the player saw, and why it chose."""

import math
from typing import NamedTuple

import numpy as np

from rlnotes.designer.rules import RuleBook, condition_holds
from rlnotes.rpg.fight import Decision
from rlnotes.rpg.roster import Skill
from rlnotes.rpg.rules.combat import NONE, ActionCoding, Combat, Effect, Fighter, Move, is_usable
from rlnotes.rpg.rules.damage import base_damage
from rlnotes.rpg.rules.observations import commanded_slot
from rlnotes.rpg.rules.scripts import HEAL_UNDER, SCRIPTS
from rlnotes.rpg.rules.statuses import resistance
from rlnotes.rpg.setup import Setup
from rlnotes.rpg.timeline import Timeline
from rlnotes.widgets.battle_stage import EFFECTS, format_number, status_in_words

_COLUMNS, _BEST = 5, 4  # moves in a row; commands for the whole party that are shown


class MoveButton(NamedTuple):
    """One button."""

    action: int
    name: str
    cost: str = ""
    about: str = ""
    tip: str = ""
    barred: str = ""  # why it cannot be chosen
    short: bool = False  # of MP
    colour: str = "grey"
    chosen: bool = False
    value: str = ""
    share: float = 0.0  # of the width, for a bar that is shortest for the lowest value


class ActionPanel(NamedTuple):
    title: str
    note: str
    options: list[MoveButton | None]  # the gaps keep each item in one place, whoever's turn it is
    columns: int
    hero: int | None = None  # who is about to choose
    live: bool = False  # whether that is for the user to do
    state_label: str = ""
    state: int | None = None
    parts: tuple[tuple[str, str], ...] = ()  # each feature in words, and its tooltip


def action_panel(timeline: Timeline, line: int, by_hand: bool) -> ActionPanel:
    """The decision that comes after so many lines of the log, or else the one being played out."""
    setup, fight, number = timeline.setup, timeline.fight, timeline.decisions_before(line)
    is_next = line == timeline.line_of(number) and not (
        fight.outcome and line == len(fight.entries)
    )
    if not is_next:
        number -= 1
    if number < 0:
        return ActionPanel("The battle opens", "The party has had no choice to make yet.", [], 1)
    decision = fight.decisions[number] if number < len(fight.decisions) else None
    live = by_hand and is_next
    c, state = timeline.restored(number, live or decision is None or decision.by_hero)
    hero, slots = int(c.now[0].hero), max(setup.n_moves)
    options: list[MoveButton | None]
    if decision and c.rules.coding != ActionCoding.EACH:
        options, columns, whose = [*_commands(setup, c, decision)], 2, "The party's"
    else:
        options = [_move(setup, c, hero, action) for action in range(setup.n_moves[hero])]
        own = len(options) - len(setup.roster.items)
        options[own:own] = [None] * (slots - len(options))
        columns = slots if slots <= _COLUMNS else min(_COLUMNS, math.ceil(slots / 2))
        called = setup.called(hero)
        whose = f"{called[0].upper()}{called[1:]}'s"
    title, note = f"{whose} turn", "Choose a move." if live else ""
    if decision and live:
        note = "Choose a move, and the battle goes on afresh from here."
    elif decision:
        options = _with_values(options, decision)
        made = next(option.name for option in options if option and option.chosen)
        title = f"{whose} {'next' if is_next else 'last'} move: {made}"
        note = _why(setup, c, decision)
    has_table = decision is not None and decision.values is not None and not live
    label = "The agent sees only" if has_table else "A learner would see only"
    parts = _features_in_words(setup, state)
    return ActionPanel(
        title, note, options, columns, hero if is_next else None, live, label, state, parts
    )


def script_in_words(name: str) -> str:
    if name not in SCRIPTS:
        return "It picks any move at random."
    under = HEAL_UNDER[SCRIPTS.index(name)]
    return f"The script heals when a hero is under {under:.0%} HP, or else hits its hardest."


def _move(setup: Setup, c: Combat, hero: int, action: int) -> MoveButton:
    skill, fighter = setup.moves_of(hero)[action], c.fighters[hero]
    move, short = c.moves[fighter.first_move + action], bool(skill.mp > fighter.mp)
    left = None if move.stock == NONE else c.stocks[move.stock].left
    costs = [f"{format_number(skill.mp)} MP"] if skill.mp else []
    if left is not None:
        costs.append(f"{left} left")
    about = tip = _skill_in_words(skill, _damage(c, fighter, move))
    if skill.status:
        status = setup.roster.statuses[skill.status]
        tip += f"\n{skill.status}: {status_in_words(status)}, for {status.turns} turns."
    barred = ""
    if not c.legal[action]:
        unusable = "none left" if left == 0 else "nobody has fallen"
        barred = "too little MP" if is_usable(c, move) else unusable
        about = f"Cannot be chosen: {barred}."
    elif short:
        about = f"Too little MP: {'it attacks' if c.rules.no_mp else 'the turn is lost'}."
    tip = f"{skill.name} (action {action})\n{tip}"
    if short or barred:
        tip += f"\n{about}"
    cost, colour = ", ".join(costs) or "free", EFFECTS[skill.effect][1]
    return MoveButton(action, skill.name, cost, about, tip, barred, short, colour)


def _damage(c: Combat, hero: Fighter, move: Move) -> int:
    """What a move would do to the boss now, with neither good luck nor bad."""
    boss = c.fighters[-1]
    scale = boss.guard * boss.damage_taken if move.effect <= Effect.MAGIC else 0.0
    if move.element != NONE:
        scale *= c.affinities[-1, move.element] * resistance(c, -1, move.element)
    base = base_damage(hero, move, boss, hero.boost if hero.buff_turns else 1.0, c.rules)
    return max(1, int(base * scale + 1e-9)) if scale else 0


def _skill_in_words(skill: Skill, damage: int) -> str:
    whom = {"all": "every hero", "self": "itself"}.get(skill.targets, "a hero")
    terms = [f"{100 * skill.power:g}%"] if skill.power else []
    if skill.amount:
        terms.append(format_number(skill.amount))
    restored = " + ".join(terms) or "0"
    blow = f"About {damage:,} {skill.element or skill.effect} damage."
    words = {
        "physical": blow,
        "magic": blow,
        "heal": f"Heals {whom} by {restored} HP.",
        "revive": f"Revives {whom} with {restored} HP.",
        "restore_mp": f"Gives {whom} {restored} MP.",
        "buff": f"Attack x{skill.power:g} for {whom}.",
        "guard": f"Damage taken x{skill.power:g} for {whom}.",
        "cure": f"Rids {whom} of harmful statuses.",
    }.get(skill.effect, "")
    if skill.status:
        target = f" to {whom}" if skill.effect == "aid" else ""
        odds = f" ({100 * skill.status_chance:g}%)" if skill.status_chance < 1 else ""
        words += f" Gives {skill.status}{target}{odds}."
    if skill.hit < 1:
        words += f" Hits {100 * skill.hit:g}% of the time."
    return words.strip()


def _commands(setup: Setup, c: Combat, decision: Decision) -> list[MoveButton]:
    """Where one action commands the whole party: the one that was chosen, and the next best."""
    actions = np.flatnonzero(c.legal)
    if decision.values is not None:
        actions = actions[np.argsort(-decision.values[actions], kind="stable")]
    living = [who for who in range(len(setup.party)) if c.fighters[who].hp > 0]
    options = []
    for action in list(dict.fromkeys([decision.action, *actions[:_BEST].tolist()]))[:_BEST]:
        moves = {
            setup.names[who]: setup.skills[commanded_slot(c, action, who)].name for who in living
        }
        tip = "\n".join(f"{hero}: {move}" for hero, move in moves.items())
        cost = f"action {action} of {len(c.legal):,}"
        options.append(MoveButton(action, ", ".join(moves.values()), cost, tip=tip))
    return options


def _with_values(options: list[MoveButton | None], decision: Decision) -> list[MoveButton | None]:
    """Mark the move that was made, and give each the value that the player's table has for it."""
    values, visits = decision.values, decision.visits
    known = {
        o.action: values[o.action] for o in options if o and not o.barred and values is not None
    }
    finite = [*filter(np.isfinite, known.values())] or [0.0]
    low, span = min(finite), max(finite) - min(finite)

    def with_value(option: MoveButton) -> MoveButton:
        option = option._replace(chosen=option.action == decision.action)
        if option.action not in known:
            return option
        value = known[option.action]
        tip = f"{option.tip}\nValue {value:.6g}: the discounted reward that it expects from here."
        if visits is not None:
            tip += f"\nTries in this state, in training: {visits[option.action]:,}."
        share = 0.1 + 0.9 * float(np.clip((value - low) / span, 0, 1)) if span else 0.0
        text = f"{value:,.1f}" if 10 <= abs(value) < 1e6 else f"{value:.3g}"
        return option._replace(value=text, share=share, tip=tip)

    return [option and with_value(option) for option in options]


def _why(setup: Setup, c: Combat, decision: Decision) -> str:
    if isinstance(decision.strategy, str):
        return script_in_words(decision.strategy)
    if isinstance(decision.strategy, RuleBook):
        hero = c.now[0].hero
        move = setup.moves_of(hero)[decision.action].name
        for rule in decision.strategy.jobs[setup.party[hero]]:
            if rule.move == move and all(
                condition_holds(setup, c, test) for test in rule.conditions
            ):
                return f"Its rule: {rule}."
        return "None of its rules applies."
    if decision.strategy is not None:
        return "It played on from each move in its head, and this one did best."
    if decision.values is None:
        return ""
    if decision.visits is not None and not decision.visits.any():
        return "It never met this state in training, so it can only guess."
    if (decision.values[c.legal] == decision.values[decision.action]).sum() > 1:
        return "Several moves tie for the highest value."
    return "The numbers are its values for the moves, and it takes the highest."


def _features_in_words(setup: Setup, state: int) -> tuple[tuple[str, str], ...]:
    """The digits of a state, each in words and with its meaning."""
    sizes = setup.feature_sizes
    digits = np.unravel_index(state, list(sizes.values())) if sizes else ()
    parts = []
    for (name, feature), digit in zip(setup.features.items(), map(int, digits), strict=True):
        tip = f"{name}: {feature.meaning}\nIts digit is {digit}, of 0 to {sizes[name] - 1}."
        parts.append((feature.value_in_words(digit, setup.names[:-1]), tip))
    return tuple(parts)
