"""The log of a round: the decisions, who went where, each fight, and the cause of every change."""

from dataclasses import dataclass, field
from typing import NamedTuple

from rlnotes.thule.decisions import PlayerDecision
from rlnotes.thule.narration import SIDES, action_name, ending, event_text
from rlnotes.thule.position import altered, snapshot, store
from rlnotes.thule.rules.basics import (
    CASTLE,
    NONE,
    VOTE_NO,
    VOTE_YES,
    Detail,
    Ending,
    RoundEvent,
    castle_strength,
    holder,
)
from rlnotes.thule.rules.rounds import submit
from rlnotes.thule.rules.state import N_KINDS, World
from rlnotes.thule.settings import LEADERS


class Movement(NamedTuple):
    """A leader's step from one hex to the next."""

    who: int
    start: int
    end: int
    seen: bool  # by Blue at the time, as everywhere in this file
    beaten: bool = False  # and so carried home


class LoggedEvent(NamedTuple):
    event: RoundEvent
    who: int
    whom: int
    text: str
    seen: bool


class Change(NamedTuple):
    """One entry in a `Ledger`."""

    amount: int
    cause: str
    seen: bool = True


class Ledger(NamedTuple):
    """How one number changed in a round. `before` and the parts add up to `after`."""

    what: str  # coins, wounds, minions, level, diplomacy, tax or castle
    whose: tuple[int, ...]  # a player, a leader, a pair of players, or nobody
    before: int
    parts: list[Change]
    after: int


@dataclass
class Army:
    """One side of a fight."""

    who: int  # NONE for a building
    player: int  # NONE for the king
    place: int
    level: int  # or a building's own strength
    minions: int
    wounds: int
    opening: int  # the points that it has after the volley
    left: int = 0
    killed: int = 0  # of its minions
    hurt: int = 0  # new wounds
    dies: bool = False

    @property
    def strength(self) -> int:
        return self.level + self.minions - self.wounds


class FightLog(NamedTuple):
    attacker: Army
    defender: Army
    seen: bool


@dataclass
class RoundLog:
    """A position, and the round that led to it. The opening's `number` is 0."""

    position: World
    number: int = 0
    decisions: list[PlayerDecision] = field(default_factory=list)
    steps: list[Movement] = field(default_factory=list)
    fights: list[FightLog] = field(default_factory=list)
    events: list[LoggedEvent] = field(default_factory=list)
    ledgers: list[Ledger] = field(default_factory=list)
    proposal: int = 0
    votes: list[tuple[int, bool, int]] = field(default_factory=list)  # player, for, villagers

    @property
    def commands(self) -> list[PlayerDecision]:
        """The decisions that are not votes."""
        return [one for one in self.decisions if one.action not in (VOTE_YES, VOTE_NO)]

    def lines(self) -> list[str]:
        """The round as `Match.log` gives it."""
        if self.number == 0:
            return ["The king is dying. Take his castle, or outlast the others."]
        lines = [f"Round {self.number}"]
        for decision in self.commands:
            line = f'{SIDES[decision.player]} commands "{action_name(decision.action)}"'
            lines.append(f"{line}, because {decision.reason}." if decision.reason else f"{line}.")
        lines += [event.text for event in self.events]
        if self.position.now.ending != Ending.OPEN:
            lines.append(ending(self.position))
        return lines


def in_sight(world: World, who: int) -> bool:
    """Whether Blue can see where a leader stands."""
    return who < N_KINDS or bool(world.known[0, world.leaders[who].place])


def submit_logged(world: World, action: int) -> RoundLog:
    """Take an action as `submit` does, in plain Python, and log all that follows from it."""
    before, after = snapshot(world), snapshot(world)
    logger = _RoundLogger(before, after)
    submit(altered(after, listener=logger.on_report), action)
    store(after, world)
    return logger.finish()


def _amount(world: World, what: str, whose: tuple[int, ...]) -> int:
    """The number that a ledger is about, in one position."""
    if not whose:
        return world.now.tax if what == "tax" else castle_strength(world)
    if what == "diplomacy":
        return int(world.diplomacy[whose])
    if what == "coins":
        return world.players[whose[0]].coins
    return int(getattr(world.leaders[whose[0]], what))


class _RoundLogger:
    """Builds a `RoundLog` from what the rules `report` while they change `world`."""

    def __init__(self, before: World, world: World) -> None:
        self._before, self._world = before, world
        self._log = RoundLog(world, before.now.round_number, proposal=before.now.proposal)
        self._parts: dict[tuple[str, tuple[int, ...]], list[Change]] = {}

    def on_report(self, what: RoundEvent | Detail, *facts: int) -> None:
        if isinstance(what, RoundEvent):
            who, whom, amount = facts
            seen = what >= RoundEvent.CONQUERS or in_sight(self._world, who)
            if what in (RoundEvent.BEATS, RoundEvent.FLEES, RoundEvent.TRADES):
                seen = self._met_in_sight(who, whom)
            elif what in (RoundEvent.DIES, RoundEvent.RETREATS):
                seen = self._log.fights[-1].seen
            text = event_text(what, who, whom, amount)
            self._log.events.append(LoggedEvent(what, who, whom, text, seen))
            self._on_event(what, who, whom, amount, seen)
        else:
            self._on_detail(what, *facts)

    def finish(self) -> RoundLog:
        world = self._world
        if world.now.round_number > self._log.number:
            self._add_change("castle", (), -world.rules.castle_decay, "decay", limits=(1, None))
        for (what, whose), parts in self._parts.items():
            before, after = (_amount(position, what, whose) for position in (self._before, world))
            self._log.ledgers.append(Ledger(what, whose, before, parts, after))
        return self._log

    def _met_in_sight(self, who: int, whom: int) -> bool:
        """Whether Blue saw a meeting: one of its own leaders took part, or all were in sight."""
        leaders = [one for one in (who, whom) if one != NONE]
        return min(leaders) < N_KINDS or all(in_sight(self._world, one) for one in leaders)

    def _so_far(self, what: str, whose: tuple[int, ...]) -> int:
        parts = self._parts.get((what, whose), [])
        return _amount(self._before, what, whose) + sum(part.amount for part in parts)

    def _add_change(
        self,
        what: str,
        whose: tuple[int, ...],
        amount: int,
        cause: str,
        seen: bool = True,
        limits: tuple[int, int | None] = (0, None),
    ) -> None:
        """Add to a ledger, and add a second entry if the rules then cut the total to `limits`."""
        if not amount:
            return
        (least, most), total = limits, self._so_far(what, whose) + amount
        parts = self._parts.setdefault((what, whose), [])
        parts.append(Change(amount, cause, seen))
        if total < least:
            parts.append(Change(least - total, f"never under {least}", seen))
        elif most is not None and total > most:
            parts.append(Change(most - total, f"never over {most}", seen))

    def _change_diplomacy(
        self, one: int, other: int, amount: int, cause: str, seen: bool = True
    ) -> None:
        pair = min(one, other), max(one, other)
        self._add_change("diplomacy", pair, amount, cause, seen, limits=(1, 5))

    def _on_detail(self, what: Detail, *facts: int) -> None:
        world, who = self._world, facts[0]
        if what == Detail.STEPS:
            _, start, end = facts
            seen = who < N_KINDS or bool(world.known[0, start] and world.known[0, end])
            self._log.steps.append(Movement(who, start, end, seen))
        elif what == Detail.STORMS:
            one, other = sorted((who // N_KINDS, facts[1]))
            drop = 1 - self._so_far("diplomacy", (one, other))
            self._change_diplomacy(one, other, drop, "a village was stormed", in_sight(world, who))
        elif what == Detail.FIGHTS:
            _, whom, walls, attack, defence = facts
            foe = self._building(who, walls, defence) if whom == NONE else self._army(whom, defence)
            seen = self._met_in_sight(who, whom)
            self._log.fights.append(FightLog(self._army(who, attack), foe, seen))
        elif what == Detail.BATTLE_ENDS:
            fight = self._log.fights[-1]
            fight.attacker.left, fight.defender.left = facts
        else:  # Detail.SURVIVES
            army, seen = self._fighter(who), self._log.fights[-1].seen
            _, army.killed, army.hurt = facts
            self._add_change("minions", (who,), -army.killed, "fell in a fight", seen)
            self._add_change("wounds", (who,), army.hurt, "from a fight", seen)

    def _army(self, who: int, opening: int) -> Army:
        row = self._world.leaders[who]
        return Army(who, who // N_KINDS, row.place, row.level, row.minions, row.wounds, opening)

    def _building(self, attacker: int, walls: int, opening: int) -> Army:
        place = self._world.leaders[attacker].place
        if (number := self._world.hexes[place].village) == NONE:
            return Army(NONE, NONE, CASTLE, walls, 0, 0, opening)
        village = self._world.villages[number]
        minions = village.minions if walls else 0
        return Army(NONE, holder(village), place, walls - minions, minions, 0, opening)

    def _fighter(self, who: int) -> Army:
        attacker, defender, _ = self._log.fights[-1]
        return attacker if attacker.who == who else defender

    def _on_event(self, event: RoundEvent, who: int, whom: int, amount: int, seen: bool) -> None:
        world, player, name = self._world, who // N_KINDS, LEADERS[who % N_KINDS]
        if event == RoundEvent.BEATS:
            self._change_diplomacy(player, whom // N_KINDS, -1, "their leaders fought", seen)
        elif event in (RoundEvent.DIES, RoundEvent.RETREATS):
            self._beaten(who, event == RoundEvent.DIES, seen)
        elif event in (RoundEvent.INVADES, RoundEvent.REPELLED):
            walls = self._log.fights[-1].defender
            walls.killed = walls.minions - world.villages[world.hexes[walls.place].village].minions
        elif event == RoundEvent.TRADES:
            for one, other in ((player, whom // N_KINDS), (whom // N_KINDS, player)):
                self._add_change("coins", (one,), amount, f"trade with {SIDES[other]}", seen)
        elif event == RoundEvent.RECRUITS:
            price = world.rules.minion_price
            self._add_change(
                "coins", (player,), -amount * price, f"hired {amount} at {price}", seen
            )
            self._add_change("minions", (who,), amount, "hired", seen)
        elif event == RoundEvent.HEALS:
            self._add_change("wounds", (who,), -amount, "healed", seen)
        elif event == RoundEvent.FORAGES:
            tax = world.rules.forage_coins - amount
            land = world.hexes[world.leaders[who].place].land
            owner = NONE if land == NONE else world.villages[land].owner
            to = "the king" if owner == NONE else SIDES[owner]
            self._add_change("coins", (player,), amount + tax, f"{name} foraged", seen)
            self._add_change("coins", (player,), -tax, f"tax to {to}", seen)
            if owner != NONE:
                self._add_change("coins", (owner,), tax, f"tax from {SIDES[player]}", seen)
            gained = world.leaders[who].level - self._before.leaders[who].level
            self._add_change("level", (who,), gained, "experience", seen)
        elif event == RoundEvent.LAW:
            self._count_votes(passed=bool(whom))

    def _beaten(self, who: int, dies: bool, seen: bool) -> None:
        army = self._fighter(who)
        army.killed, army.dies = army.minions, dies
        self._add_change("minions", (who,), -army.minions, "lost in defeat", seen)
        if not dies:
            army.hurt = army.level - 1 - army.wounds
            self._add_change("wounds", (who,), army.hurt, "beaten, and left at strength 1", seen)
            home = self._world.leaders[who].place
            both = bool(self._world.known[0, army.place]) and in_sight(self._world, who)
            self._log.steps.append(Movement(who, army.place, home, both, beaten=True))

    def _count_votes(self, passed: bool) -> None:
        world, votes = self._world, self._log.votes
        villages = world.villages[: world.n_players]
        for player in range(world.n_players):
            if world.players[player].alive:
                villagers = sum(one.villagers for one in villages if one.owner == player)
                vote = bool(world.players[player].vote)
                for other, theirs, _ in votes:
                    change = (1, "voted alike") if vote == theirs else (-1, "voted differently")
                    self._change_diplomacy(player, other, *change)
                votes.append((player, vote, villagers))
        if passed:
            self._add_change("tax", (), world.now.proposal, "the law passed", limits=(0, 10))
