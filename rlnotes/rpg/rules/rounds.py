"""One battle in progress, and the course of its rounds."""

from typing import Any, NamedTuple

from rlnotes._support.jit import compiled, helper
from rlnotes.learning.game import Flags, Floats, Ints, Outcome, Rng
from rlnotes.rpg.rules.moves import take_turn
from rlnotes.rpg.rules.rows import NOBODY, Coding, Fact, Rules, Term, boss_of, earn
from rlnotes.rpg.rules.scripts import boss_move, hero_move
from rlnotes.rpg.rules.senses import Sees, chance, command, health, observe, pinch, shape
from rlnotes.rpg.rules.statuses import begin_turn, clear, end_turn, line_up


@compiled
class Combat(NamedTuple):
    fighters: Any  # the heroes in party order, then the boss
    moves: Any  # each fighter has a stretch of these, which begins with the plain attack
    now: Any  # a single row
    events: Any  # the log; it has no rows unless a log is wanted
    statuses: Any
    stocks: Any  # of each item
    timers: Ints  # by fighter and status
    affinities: Floats  # by fighter, and by status and then element
    order: Ints  # whose each turn of this round is
    sees: Sees
    rules: Rules
    pay: Floats  # the weight of each reward term, by `Term`
    legal: Flags
    tally: Floats

    def reset(self, rng: Rng) -> int:
        for who in range(len(self.fighters)):
            fighter = self.fighters[who]
            fighter.hp, fighter.mp = fighter.max_hp, fighter.max_mp
            fighter.buff_turns, fighter.guard = 0, 1.0
            clear(self, who, True)
        for slot in range(len(self.moves)):
            self.moves[slot].tried = False
        for item in range(len(self.stocks)):
            self.stocks[item].left = self.stocks[item].full
        for column in range(len(self.tally)):
            self.tally[column] = 0
        now = self.now[0]
        now.round_number, now.turn, now.hero, now.living = 1, 0, 0, boss_of(self)
        now.dealt, now.logged, now.reward, now.outcome = 0, 0, 0, Outcome.PLAYING.value
        self.tally[Term.LENGTH.value] = 1
        if self.rules.by_speed:  # the boss may strike before the party's first choice
            line_up(self.fighters, self.order, self.rules.speed_spread, rng)
            play_on(self, NOBODY, rng)
        now.was_well, now.was_ready = health(self), 0.0
        return observe(self)

    def step(self, action: int, rng: Rng) -> tuple[int, float, Outcome]:
        now = self.now[0]
        play_on(self, action, rng)
        outcome = Outcome.PLAYING
        if now.outcome != Outcome.PLAYING:
            lost = Outcome.LOST if now.outcome == Outcome.LOST else Outcome.CUT
            outcome = Outcome.WON if now.outcome == Outcome.WON else lost
            take_stock(self)
        if now.shaped:
            shape(self, outcome == Outcome.WON or outcome == Outcome.LOST)
        reward, now.reward = now.reward, 0.0
        return observe(self), reward, outcome

    def follow(self, script: int, rng: Rng) -> int:
        return hero_move(self, script)


@helper
def play_on(c: Any, action: int, rng: Rng) -> None:
    """Play until the party has its next choice to make."""
    now, boss, each = c.now[0], boss_of(c), c.rules.coding == Coding.EACH
    begun = action != NOBODY  # the turn that this action is for began before it was chosen
    while now.outcome == Outcome.PLAYING:
        who = c.order[now.turn]
        if begun or (c.fighters[who].hp > 0 and begin_turn(c, who)):
            if who == boss:
                slot = boss_move(c, rng)
            elif action == NOBODY:
                now.hero = who
                return
            else:
                slot = command(c, action, who)
                if each:
                    action = NOBODY
                else:  # the bonuses read the present
                    now.pinch, now.chance = pinch(c), chance(c)
            take_turn(c, who, slot, rng)
        end_turn(c, who)
        begun, now.turn = False, now.turn + 1

        if c.fighters[boss].hp <= 0:
            now.outcome = Outcome.WON.value
            earn(c, Term.WIN, 1.0)
        elif now.living == 0:
            now.outcome = Outcome.LOST.value
            earn(c, Term.LOSS, 1.0)
        elif now.turn == len(c.order):
            action = NOBODY
            end_round(c, rng)


@helper
def end_round(c: Any, rng: Rng) -> None:
    now = c.now[0]
    earn(c, Term.PER_ROUND, 1.0)
    if now.round_number == c.rules.max_rounds:
        now.outcome, now.hero = Outcome.CUT.value, 0
        while c.fighters[now.hero].hp <= 0:
            now.hero += 1
        return
    now.round_number, now.turn = now.round_number + 1, 0
    c.tally[Term.LENGTH.value] = now.round_number
    if c.rules.by_speed:
        line_up(c.fighters, c.order, c.rules.speed_spread, rng)


@helper
def take_stock(c: Any) -> None:
    mp = 0.0
    for who in range(boss_of(c)):
        mp += c.fighters[who].mp
    c.tally[Fact.HP_LEFT.value] = health(c)
    c.tally[Fact.MP_LEFT.value] = mp / c.now[0].full_mp if c.now[0].full_mp else 0.0
