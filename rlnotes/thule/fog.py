"""A round as Blue may know it. Fog hides forests, and where enemy leaders stand."""

from copy import copy
from dataclasses import replace

from rlnotes.thule.decisions import PlayerDecision
from rlnotes.thule.narration import SIDES
from rlnotes.thule.position import altered
from rlnotes.thule.round_log import Change, Ledger, LoggedEvent, RoundLog, in_sight
from rlnotes.thule.rules.basics import NONE, Order, RoundEvent
from rlnotes.thule.rules.state import N_KINDS

HIDDEN = "in the fog"
_PUBLIC = {  # what anyone can tell from the buildings
    RoundEvent.INVADES: "{side} invades {other}'s village.",
    RoundEvent.FREES: "{side} frees its village.",
}


def fogged(log: RoundLog) -> RoundLog:
    """A hidden leader's place is NONE, and a hidden hex has no forest."""
    world = log.position
    hexes, leaders = list(map(copy, world.hexes)), list(map(copy, world.leaders))
    for cell, known in zip(hexes, world.known[0], strict=True):
        cell.forest = cell.forest and known
    for who, leader in enumerate(leaders):
        if not in_sight(world, who):
            leader.place, leader.order, leader.shaken = NONE, Order.IDLE, 0
    return replace(
        log,
        position=altered(world, hexes=hexes, leaders=leaders),
        decisions=list(map(_decision, log.decisions)),
        steps=[step for step in log.steps if step.seen],
        fights=[fight for fight in log.fights if fight.seen],
        events=[logged for logged in map(_event, log.events) if logged.seen],
        ledgers=[ledger for ledger in map(_ledger, log.ledgers) if ledger.parts],
    )


def _event(logged: LoggedEvent) -> LoggedEvent:
    if logged.event in _PUBLIC and not logged.seen:
        text = _PUBLIC[logged.event].format(
            side=SIDES[logged.who // N_KINDS], other=SIDES[logged.whom]
        )
        return logged._replace(text=text, seen=True)
    return logged._replace(
        seen=logged.seen or logged.event == RoundEvent.DIES
    )  # strength is no secret


def _ledger(ledger: Ledger) -> Ledger:
    """Merge the changes that Blue did not see into one."""
    unseen = sum(part.amount for part in ledger.parts if not part.seen)
    parts = [Change(unseen, HIDDEN)] if unseen else []
    return ledger._replace(parts=parts + [part for part in ledger.parts if part.seen])


def _decision(decision: PlayerDecision) -> PlayerDecision:
    """Leave out the distances that a player saw, which would tell where its leaders are."""
    saw = {name: HIDDEN if " to " in name else value for name, value in decision.saw.items()}
    return replace(decision, saw=saw)
