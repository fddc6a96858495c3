"""A single battle with a log, fought by hand or by a policy."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rlnotes._util.cells import lookup
from rlnotes._util.rows import Rows
from rlnotes._util.validation import InputError, Seed, check, unknown
from rlnotes.learning.adapters import spec_of
from rlnotes.learning.game import Outcome
from rlnotes.learning.loop import testing_rng
from rlnotes.learning.policy import Policy, Strategist
from rlnotes.learning.seats import seat
from rlnotes.rpg.battle import Battle, setup_of
from rlnotes.rpg.positions import Choice, Position, commanded_as
from rlnotes.rpg.rules import senses
from rlnotes.rpg.rules.rows import Event, Line, NoMp
from rlnotes.rpg.rules.scripts import SCRIPTS
from rlnotes.rpg.setup import Setup
from rlnotes.rpg.situation import Situation, situation

_COLUMNS = ["round", "fighter", "move", "target", "amount", "reward", "text"]
_ENDINGS = {
    Outcome.WON: "The party wins",
    Outcome.LOST: "The party is beaten",
    Outcome.CUT: "Time runs out",
}


class Fight:
    """One battle, commanded hero by hero with `act`. Print it to read its log."""

    def __init__(self, battle: Battle, *, seed: int = 0) -> None:
        self._setup, self._battle = setup_of(battle), battle
        self._combat = self._setup.start(by_hero=True, log=True)
        self._seed: int = check("seed", seed, Seed)
        self._rng = testing_rng(self._seed)
        self._choices: list[Choice] = []
        self._combat.reset(self._rng)
        self.outcome = Outcome(self._combat.now[0].outcome)

    @property
    def hero(self) -> str | None:
        """Whose turn it is, or None once the battle is over."""
        return None if self.outcome else self._setup.names[self._combat.now[0].hero]

    @property
    def moves(self) -> dict[str, float]:
        """The moves of that hero, each with its cost in MP."""
        if self.outcome:
            return {}
        return {skill.name: skill.mp for skill in self._setup.moves_of(self._combat.now[0].hero)}

    @property
    def pinch(self) -> float:
        return senses.pinch(self._combat)

    @property
    def chance(self) -> float:
        return senses.chance(self._combat)

    @property
    def state(self) -> int:
        """The row of the table that a learner would look at now."""
        return senses.observe(self._combat)

    def act(self, move: str) -> float:
        """Make the hero's move, and the boss's if it is next. Return the reward."""
        if self.outcome:
            raise InputError("This battle is over. Start another with Fight(battle).")
        name = lookup(move, self.moves) if isinstance(move, str) else None
        called = self._setup.called(self._combat.now[0].hero)
        if name is None:
            raise InputError(unknown(f"move for {called}", move, self.moves))
        action = list(self.moves).index(name)
        if not self._combat.legal[action]:
            hero = self._combat.fighters[self._combat.now[0].hero]
            poor = self.moves[name] > hero.mp
            why = "lacks the MP for" if poor else "has none left of, or nobody to revive with,"
            raise InputError(f"{called[0].upper()}{called[1:]} {why} {name}. Choose another move.")
        before = Position.of(self._combat, self._rng)
        self._choices.append(Choice(before, before.dice, action))
        _, reward, self.outcome = self._combat.step(action, self._rng)
        return float(reward)

    def status(self, after: int | None = None) -> pd.DataFrame:
        """Each fighter's HP and MP: now, or after so many lines of the log."""
        fighters = self._combat.fighters
        hp, mp = fighters["max_hp"].copy(), fighters["max_mp"].copy()
        for event in self._events()[:after]:
            mp[event.who] = event.mp_left
            hp[event.whom], mp[event.whom] = event.their_hp, event.their_mp
        columns = {"hp": hp, "max_hp": fighters["max_hp"], "mp": mp, "max_mp": fighters["max_mp"]}
        return pd.DataFrame(columns, pd.Index(self._setup.names, name="fighter"))

    @property
    def log(self) -> pd.DataFrame:
        """A row for each thing that happened, with the reward that it brought."""
        return pd.DataFrame(
            [_line(self._setup, event) for event in self._events()], columns=_COLUMNS
        )

    def _events(self) -> Rows[Line]:
        return self._combat.events[: self._combat.now[0].logged]

    def __repr__(self) -> str:
        return "\n".join(lines_of(self))


def replay(battle: Battle, policy: Any, *, seed: int = 0) -> Fight:
    """The first battle of `evaluate(battle, policy, seed=seed)`, with its log."""
    fight = Fight(battle, seed=seed)
    for _ in handed_over(fight, policy):
        pass
    return fight


def handed_over(fight: Fight, policy: Any, name: str = "") -> Iterator[None]:
    """Let anything that `evaluate` takes play the rest of a fight, one choice at a time."""
    strategy = policy if isinstance(policy, str | Strategist) else None
    by_hero = isinstance(policy, Strategist) or strategy in SCRIPTS
    combat, rng = commanded_as(fight._combat, fight._setup.start(by_hero=by_hero)), fight._rng
    player, name = seat(spec_of(fight._battle), policy, combat), name or _name_of(policy)
    state = senses.observe(combat)
    while not fight.outcome:
        before = Position.of(combat, rng)
        action = int(player.choose(state, rng))
        values, visits = (None if t is None else t[state].copy() for t in (player.q, player.visits))
        dice = rng.bit_generator.state
        fight._choices.append(Choice(before, dice, action, by_hero, name, strategy, values, visits))
        state, _, fight.outcome = player.step(action, rng)
        yield


def _name_of(policy: Any) -> str:
    if isinstance(policy, str):
        return policy
    if isinstance(policy, Strategist):
        return type(policy).__name__.replace("RuleBook", "rule book").lower()
    if callable(policy) and not isinstance(policy, Policy):
        return str(getattr(policy, "__name__", "<lambda>")).replace("<lambda>", "function")
    return "agent"


def rewound(fight: Fight, choices: int | None = None) -> Fight:
    """A copy of a fight as it was after so many choices, dice and all. By default, as it is."""
    copy, then = Fight(fight._battle, seed=fight._seed), Position.of(fight._combat, fight._rng)
    if choices is not None and choices < len(fight._choices):
        then = fight._choices[choices].before
    then.restore(copy._combat, copy._rng)
    copy._combat.events[: then.line] = fight._combat.events[: then.line]
    copy._choices, copy.outcome = fight._choices[:choices], Outcome(copy._combat.now[0].outcome)
    senses.observe(copy._combat)  # which marks the legal moves
    return copy


def lines_of(fight: Fight) -> list[str]:
    """The log as it prints."""
    log = fight.log
    lines = [
        f"round {number:>2}  {text}" + (f"  [{reward:+.1f}]" if reward else "")
        for number, text, reward in zip(log["round"], log["text"], log["reward"], strict=True)
    ]
    ending = _ENDINGS.get(fight.outcome)
    ending = ending or f"It is {fight._setup.called(fight._combat.now[0].hero)}'s turn"
    return [*lines, f"{ending}. Total reward: {log['reward'].sum():.1f}."]


def situation_of(fight: Fight) -> Situation:
    state = fight.state
    return situation(fight._battle.party, fight._combat, state)


def _line(setup: Setup, event: Line) -> tuple[Any, ...]:
    """One event as a row of the log."""
    fighter, target = setup.names[event.who], setup.names[event.whom]
    amount, left = event.amount, event.their_hp
    after = f"{left:.10g} HP left" if left else f"{target} falls"
    if event.what >= Event.TAKES_HOLD:
        move = setup.status_names[event.slot]
        text = {
            Event.TAKES_HOLD: f"{target} now has {move}",
            Event.TICKS: f"{move} works on {target}: {amount:+g} HP, {after}",
            Event.SKIPS: f"{target} loses the turn to {move}",
        }[Event(event.what)]
    elif event.what == Event.REGAINS:
        move, text = "regeneration", f"{target} regains {amount:g} HP, {after}"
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
            "heal": f": +{amount:g} HP, {left:.10g} left",
            "revive": f": back with {left:.10g} HP",
            "restore_mp": f": +{amount:g} MP",
        }.get(skill.effect, f": {amount:.10g} damage, {after}" if hurts else "")
        if event.what == Event.MISSES:
            result = ", and misses"
        elif event.what == Event.CRITICAL:
            result = f", a critical hit{result}"
        text = f"{fighter}{' (buffed)' if event.buffed and hurts else ''} uses {move} on {target}"
        text += result
    return event.round_number, fighter, move, target, amount, event.reward, text
