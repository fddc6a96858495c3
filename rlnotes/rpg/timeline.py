"""The full state of a fight after any line of its log, for the battle scene.

A fight has a checkpoint before each decision, but one step can write many lines, and the log holds
only HP and MP. So that step is played again by the rules themselves, with a stand-in for the log
that takes a snapshot whenever it is written to.
"""

import bisect
import sys
from typing import NamedTuple, Self, cast

from rlnotes._compile.rng import testing_rng
from rlnotes._util.rows import Ints, Rows, rows
from rlnotes.rpg.fight import Fight, checkpoint_at
from rlnotes.rpg.rules.combat import Combat, EventRow, Fighter
from rlnotes.rpg.rules.observations import observe
from rlnotes.rpg.rules.rounds import BattleCore
from rlnotes.rpg.rules.statuses import turns_left


class BattleSnapshot(NamedTuple):
    """What the scene draws of one moment."""

    fighters: Rows[Fighter]
    status_turns: Ints  # that are left, by fighter and status
    stocks: list[int]
    round: int

    @classmethod
    def of(cls, c: Combat) -> Self:
        stocks, number = c.stocks["left"].tolist(), int(c.now[0].round_number)
        return cls(c.fighters.copy(), turns_left(c), stocks, number)


class Timeline:
    """Looks back through a fight, which may still be going on."""

    def __init__(self, fight: Fight) -> None:
        self.fight, self.setup = fight, fight.battle.setup
        self._rng = testing_rng(fight.seed)
        self._scratch = {by_hero: self.setup.start(by_hero=by_hero) for by_hero in (False, True)}
        self._snapshots: dict[int, BattleSnapshot] = {}  # by line

    def decisions_before(self, line: int) -> int:
        """How many decisions it took to write so many lines."""
        return bisect.bisect_left(self.fight.decisions, line, key=lambda made: made.before.line)

    def line_of(self, number: int) -> int:
        """The length of the log after so many decisions."""
        return checkpoint_at(self.fight, number).line

    def restored(self, number: int, by_hero: bool = True) -> tuple[BattleCore, int]:
        """The battle and its state after so many decisions. The next call overwrites the battle."""
        combat = self._scratch[by_hero]
        checkpoint_at(self.fight, number).restore(combat, self._rng)
        return combat, observe(combat)

    def snapshot(self, line: int) -> BattleSnapshot:
        """The battle after so many lines. If a decision comes next, it is as the player saw it."""
        if line not in self._snapshots:
            number = self.decisions_before(line)
            if line >= self.line_of(number):
                return BattleSnapshot.of(self.restored(number)[0])
            self._replay_step(number - 1)
        return self._snapshots[line]

    def _replay_step(self, number: int) -> None:
        """Take snapshots of the step that a decision led to, or for -1 of the opening."""
        decision = self.fight.decisions[number] if number >= 0 else None
        combat = self.restored(number, decision.by_hero)[0] if decision else self._before_opening()
        log = _SnapshotLog(combat)
        watched = combat._replace(events=cast(Rows[EventRow], log))
        if decision:
            self._rng.bit_generator.state = decision.rng_state
            watched.step(decision.action, self._rng)
        else:
            self._snapshots[0] = BattleSnapshot.of(combat)
            watched.reset(testing_rng(self.fight.seed))
        log.snapshots.popitem()  # more can change after the last line, as the next checkpoint shows
        self._snapshots |= log.snapshots

    def _before_opening(self) -> BattleCore:
        combat = self.setup.start(by_hero=True)
        fighters = combat.fighters
        fighters["hp"], fighters["mp"] = fighters["max_hp"], fighters["max_mp"]
        fighters["guard"], combat.now["round_number"] = 1, 1
        combat.stocks["left"] = combat.stocks["full"]
        return combat


class _SnapshotLog:
    """Stands in for `Combat.events`, and takes a snapshot as each entry is begun."""

    def __init__(self, combat: Combat) -> None:
        self._combat, self._row = combat, rows(EventRow)[0]
        self.snapshots: dict[int, BattleSnapshot] = {}

    def __len__(self) -> int:
        return sys.maxsize

    def __getitem__(self, line: int) -> EventRow:
        if line == self._combat.now[0].n_events:  # an earlier entry is only getting its reward
            self.snapshots[int(line) + 1] = BattleSnapshot.of(self._combat)
        return self._row
