"""A single battle with a log, fought by hand or by a policy."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from rlnotes._compile.native import native_game
from rlnotes._compile.rng import Rng, testing_rng
from rlnotes._util.cells import lookup
from rlnotes._util.rows import Flags, Floats, Ints, Rows
from rlnotes._util.validation import InputError, Seed, check, unknown
from rlnotes.envs import spec_of
from rlnotes.learning.game import Outcome
from rlnotes.learning.policy import Player, Policy
from rlnotes.rpg.battle import Battle, check_battle
from rlnotes.rpg.players import move_chooser, tables_of
from rlnotes.rpg.rules import observations
from rlnotes.rpg.rules.combat import MUTABLE_ARRAYS, Combat, EventKind, EventRow, NoMp
from rlnotes.rpg.rules.scripts import SCRIPTS
from rlnotes.rpg.setup import Setup

_COLUMNS = ["round", "fighter", "move", "target", "amount", "reward", "text"]
_ENDINGS = {
    Outcome.WON: "The party wins",
    Outcome.LOST: "The party is beaten",
    Outcome.CUT: "Time runs out",
}


class LogEntry(NamedTuple):
    """One thing that happened: the rules' indices, and the columns of `Fight.log`."""

    kind: EventKind
    who: int
    slot: int
    whom: int
    round: int
    fighter: str
    move: str
    target: str
    amount: float
    reward: float
    text: str


class Checkpoint(NamedTuple):
    """A battle and its random generator at one moment, without the log."""

    line: int  # the length of the log
    arrays: tuple[bytes, ...]
    tried: Flags
    rng_state: Mapping[str, object]

    @classmethod
    def of(cls, combat: Combat, rng: Rng) -> Self:
        arrays = tuple(getattr(combat, name).tobytes() for name in MUTABLE_ARRAYS)
        line, tried = int(combat.now["n_events"][0]), combat.moves["tried"].copy()
        return cls(line, arrays, tried, rng.bit_generator.state)

    def restore(self, combat: Combat, rng: Rng) -> None:
        for name, saved in zip(MUTABLE_ARRAYS, self.arrays, strict=True):
            np.frombuffer(getattr(combat, name), np.uint8)[:] = np.frombuffer(saved, np.uint8)
        combat.moves["tried"][:] = self.tried
        rng.bit_generator.state = self.rng_state


class Decision(NamedTuple):
    """One action that was taken, with all that is needed to show it or to play on from there."""

    before: Checkpoint
    rng_state: Mapping[str, object]  # after choosing, which can draw random numbers
    action: int
    by_hero: bool = True  # or else the action is coded as the battle's `actions` says
    player: str = ""  # its name. A person has none
    strategy: str | Player | None = None  # the script's name or the `Player`, if it is one
    values: Floats | None = None  # of each action, in the player's table
    visits: Ints | None = None


class Fight:
    """One battle, commanded hero by hero with `act`. Print it to read its log."""

    def __init__(self, battle: Battle, *, seed: int = 0) -> None:
        self.battle, self._setup = check_battle(battle), battle.setup
        self.seed: int = check("seed", seed, Seed)
        self.combat = self._setup.start(by_hero=True, log=True)
        self.decisions: list[Decision] = []
        self._entries: list[LogEntry] = []
        self._rng = testing_rng(self.seed)
        self.combat.reset(self._rng)
        self.outcome = Outcome(self.combat.now[0].outcome)

    @property
    def hero(self) -> str | None:
        """Whose turn it is, or None once the battle is over."""
        return None if self.outcome else self._setup.names[self.combat.now[0].hero]

    @property
    def moves(self) -> dict[str, float]:
        """The moves of that hero, each with its cost in MP."""
        if self.outcome:
            return {}
        return {skill.name: skill.mp for skill in self._setup.moves_of(self.combat.now[0].hero)}

    @property
    def pinch(self) -> float:
        return observations.pinch(self.combat)

    @property
    def chance(self) -> float:
        return observations.chance(self.combat)

    @property
    def state(self) -> int:
        """The row of the table that a learner would look at now."""
        return observations.observe(self.combat)

    def act(self, move: str) -> float:
        """Make the hero's move, and the boss's if it is next. Return the reward."""
        if self.outcome:
            raise InputError("This battle is over. Start another with Fight(battle).")
        name = lookup(move, self.moves) if isinstance(move, str) else None
        called = self._setup.called(self.combat.now[0].hero)
        if name is None:
            raise InputError(unknown(f"move for {called}", move, self.moves))
        action = list(self.moves).index(name)
        if not self.combat.legal[action]:
            hero = self.combat.fighters[self.combat.now[0].hero]
            if self.moves[name] > hero.mp:
                why = "lacks the MP for"
            else:
                why = "has none left of, or nobody to revive with,"
            raise InputError(f"{called[0].upper()}{called[1:]} {why} {name}. Choose another move.")
        before = Checkpoint.of(self.combat, self._rng)
        self.decisions.append(Decision(before, before.rng_state, action))
        _, reward, self.outcome = self.combat.step(action, self._rng)
        return float(reward)

    def status(self, after: int | None = None) -> pd.DataFrame:
        """Each fighter's HP and MP: now, or after so many lines of the log."""
        fighters = self.combat.fighters
        hp, mp = fighters["max_hp"].copy(), fighters["max_mp"].copy()
        for event in self._events()[:after]:
            mp[event.who] = event.mp_left
            hp[event.whom], mp[event.whom] = event.target_hp, event.target_mp
        columns = {"hp": hp, "max_hp": fighters["max_hp"], "mp": mp, "max_mp": fighters["max_mp"]}
        return pd.DataFrame(columns, pd.Index(self._setup.names, name="fighter"))

    @property
    def log(self) -> pd.DataFrame:
        """A row for each thing that happened, with the reward that it brought."""
        return pd.DataFrame(self.entries, columns=LogEntry._fields)[_COLUMNS]

    @property
    def entries(self) -> list[LogEntry]:
        """The log, as a list of named tuples."""
        unread = self._events()[len(self._entries) :]
        self._entries += [_entry(self._setup, event) for event in unread]
        return self._entries

    def _events(self) -> Rows[EventRow]:
        return self.combat.events[: self.combat.now[0].n_events]

    def __repr__(self) -> str:
        return "\n".join(lines_of(self))


def replay(battle: Battle, policy: object, *, seed: int = 0) -> Fight:
    """The first battle of `evaluate(battle, policy, seed=seed)`, with its log."""
    fight = Fight(battle, seed=seed)
    for _ in play_rest(fight, policy):
        pass
    return fight


def play_rest(fight: Fight, policy: object, name: str = "") -> Iterator[None]:
    """Let anything that `evaluate` takes play the rest of a fight, one choice at a time."""
    strategy = policy if isinstance(policy, str | Player) else None
    by_hero = isinstance(policy, Player) or strategy in SCRIPTS
    # The fight's own arrays, with the actions coded as this player gives them.
    coded, rng = fight._setup.start(by_hero=by_hero), fight._rng
    combat = fight.combat._replace(rules=coded.rules, legal=coded.legal)
    choose, game = move_chooser(spec_of(fight.battle), policy, combat), native_game(combat)
    (q, all_visits), name = tables_of(policy), name or _name_of(policy)
    state = observations.observe(combat)
    while not fight.outcome:
        before = Checkpoint.of(combat, rng)
        action = choose(state, rng)
        values = None if q is None else q[state].copy()
        visits = None if all_visits is None else all_visits[state].copy()
        rng_state = rng.bit_generator.state
        fight.decisions.append(
            Decision(before, rng_state, action, by_hero, name, strategy, values, visits)
        )
        state, _, fight.outcome = game.step(action, rng)
        yield


def _name_of(policy: object) -> str:
    if isinstance(policy, str):
        return policy
    if isinstance(policy, Player):
        return type(policy).__name__.replace("RuleBook", "rule book").lower()
    if callable(policy) and not isinstance(policy, Policy):
        return str(getattr(policy, "__name__", "<lambda>")).replace("<lambda>", "function")
    return "agent"


def checkpoint_at(fight: Fight, number: int) -> Checkpoint:
    """A fight as it was after so many decisions."""
    if number < len(fight.decisions):
        return fight.decisions[number].before
    return Checkpoint.of(fight.combat, fight._rng)


def rewound(fight: Fight, number: int | None = None) -> Fight:
    """A copy of a fight as it was after so many decisions, or by default as it is now."""
    number = len(fight.decisions) if number is None else number
    copy, then = Fight(fight.battle, seed=fight.seed), checkpoint_at(fight, number)
    then.restore(copy.combat, copy._rng)
    copy.combat.events[: then.line] = fight.combat.events[: then.line]
    copy.decisions, copy.outcome = fight.decisions[:number], Outcome(copy.combat.now[0].outcome)
    observations.observe(copy.combat)  # which marks the legal moves
    return copy


def lines_of(fight: Fight) -> list[str]:
    """The log as it prints."""
    log = fight.log
    lines = [
        f"round {number:>2}  {text}" + (f"  [{reward:+.1f}]" if reward else "")
        for number, text, reward in zip(log["round"], log["text"], log["reward"], strict=True)
    ]
    ending = _ENDINGS.get(fight.outcome)
    ending = ending or f"It is {fight._setup.called(fight.combat.now[0].hero)}'s turn"
    return [*lines, f"{ending}. Total reward: {log['reward'].sum():.1f}."]


def _entry(setup: Setup, event: EventRow) -> LogEntry:
    """Put an event into words."""
    fighter, target = setup.names[event.who], setup.names[event.whom]
    amount, left = float(event.amount), event.target_hp
    after = f"{left:.10g} HP left" if left else f"{target} falls"
    if event.kind >= EventKind.TAKES_HOLD:
        move = setup.status_names[event.slot]
        text = {
            EventKind.TAKES_HOLD: f"{target} now has {move}",
            EventKind.TICKS: f"{move} works on {target}: {amount:+g} HP, {after}",
            EventKind.SKIPS: f"{target} loses the turn to {move}",
        }[EventKind(event.kind)]
    elif event.kind == EventKind.REGAINS:
        move, text = "regeneration", f"{target} regains {amount:g} HP, {after}"
    elif event.kind == EventKind.LACKS_MP:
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
        if event.kind == EventKind.MISSES:
            result = ", and misses"
        elif event.kind == EventKind.CRITICAL:
            result = f", a critical hit{result}"
        text = f"{fighter}{' (buffed)' if event.buffed and hurts else ''} uses {move} on {target}"
        text += result
    return LogEntry(
        kind=EventKind(event.kind),
        who=int(event.who),
        slot=int(event.slot),
        whom=int(event.whom),
        round=int(event.round_number),
        fighter=fighter,
        move=move,
        target=target,
        amount=amount,
        reward=float(event.reward),
        text=text,
    )
