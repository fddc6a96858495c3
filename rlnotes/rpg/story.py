"""A fight, line by line: what happened, how everyone then stood, and what was chosen.

The log holds only HP and MP. For the rest, the one step that wrote a line is played again by the
rules themselves, with a log that looks round whenever it is written to.
"""

import bisect
import sys
from typing import Any, NamedTuple, cast

from rlnotes._util.rows import Ints, Rows, rows
from rlnotes.learning.game import Outcome
from rlnotes.learning.loop import testing_rng
from rlnotes.rpg.fight import Fight, _line
from rlnotes.rpg.positions import Choice, Position
from rlnotes.rpg.rules.rounds import BattleCore
from rlnotes.rpg.rules.rows import Combat, Event, Fighter, Line
from rlnotes.rpg.rules.senses import observe
from rlnotes.rpg.rules.statuses import HALVES


class Happening(NamedTuple):
    """A line of the log."""

    what: Event
    round: int
    who: int
    slot: int
    whom: int
    move: str
    amount: float
    reward: float
    text: str


class Standing(NamedTuple):
    fighters: Rows[Fighter]
    turns: Ints  # that are left, by fighter and status. One that is under way counts
    stocks: list[int]
    round: int

    @classmethod
    def of(cls, c: Combat) -> "Standing":
        stocks, number = c.stocks["left"].tolist(), int(c.now[0].round_number)
        return cls(c.fighters.copy(), (c.timers + 1) // HALVES, stocks, number)


class Story:
    """It keeps up with a fight that is still going on."""

    def __init__(self, fight: Fight) -> None:
        self.fight, self.battle, self.seed = fight, fight._battle, fight._seed
        self.setup, self.choices = fight._setup, fight._choices
        self._rng = testing_rng(self.seed)
        self._scratch = {each: self.setup.start(by_hero=each) for each in (False, True)}
        self._told: list[Happening] = []
        self._standings: dict[int, Standing] = {}

    @property
    def outcome(self) -> Outcome:
        return self.fight.outcome

    @property
    def lines(self) -> list[Happening]:
        for event in self.fight._events()[len(self._told) :]:
            number, _, move, _, amount, reward, text = _line(self.setup, event)
            places = int(number), int(event.who), int(event.slot), int(event.whom)
            facts = move, float(amount), float(reward), text
            self._told.append(Happening(Event(event.what), *places, *facts))
        return self._told

    def made_before(self, line: int) -> int:
        """How many choices it took to write so many lines."""
        return bisect.bisect_left(self.choices, line, key=lambda choice: choice.before.line)

    def line_of(self, number: int) -> int:
        """The length of the log after so many choices."""
        return self.choices[number].before.line if number < len(self.choices) else len(self.lines)

    def facing(self, number: int, by_hero: bool = True) -> tuple[BattleCore, int]:
        """The battle and its state after so many choices. It is good until the next call."""
        combat, fight = self._scratch[by_hero], self.fight
        if number < len(self.choices):
            self.choices[number].before.restore(combat, self._rng)
        else:
            Position.of(fight._combat, fight._rng).restore(combat, self._rng)
        return combat, observe(combat)

    def standing(self, line: int) -> Standing:
        """After so many lines. Where a choice comes next, it is what the player then faces."""
        if line not in self._standings:
            number = self.made_before(line)
            if line >= self.line_of(number):
                return Standing.of(self.facing(number)[0])
            self._play_again(number - 1)
        return self._standings[line]

    def _play_again(self, number: int) -> None:
        """The step that a choice led to, or for -1 the opening."""
        choice: Choice | None = self.choices[number] if number >= 0 else None
        combat = self.facing(number, choice.by_hero)[0] if choice else self._fresh()
        witness = _Witness(combat)
        watched = combat._replace(events=cast(Any, witness))
        if choice:
            self._rng.bit_generator.state = choice.dice
            watched.step(choice.action, self._rng)
        else:
            self._standings[0] = Standing.of(combat)
            watched.reset(testing_rng(self.seed))
        witness.seen.popitem()  # more can happen after the last line, which `facing` has
        self._standings |= witness.seen

    def _fresh(self) -> BattleCore:
        combat = self.setup.start(by_hero=True)
        fighters = combat.fighters
        fighters["hp"], fighters["mp"] = fighters["max_hp"], fighters["max_mp"]
        fighters["guard"], combat.now["round_number"] = 1, 1
        combat.stocks["left"] = combat.stocks["full"]
        return combat


class _Witness:
    """Stands in for the log, and notes how things stand as each line is begun."""

    def __init__(self, combat: Combat) -> None:
        self._combat, self._row = combat, rows(Line)[0]
        self.seen: dict[int, Standing] = {}

    def __len__(self) -> int:
        return sys.maxsize

    def __getitem__(self, line: int) -> Line:
        if line == self._combat.now[0].logged:  # an earlier one is only being paid for
            self.seen[int(line) + 1] = Standing.of(self._combat)
        return self._row
