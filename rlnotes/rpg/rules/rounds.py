"""The course of a battle: its start, the order of turns, and its end."""

import math

from rlnotes._compile.jit import compiled, helper, place, routine
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Ints, Rows
from rlnotes.learning.game import Outcome, has_ended
from rlnotes.learning.links import FOLLOW, RESET, Answer
from rlnotes.rpg.rules.damage import count_damage, count_healing
from rlnotes.rpg.rules.moves import take_turn
from rlnotes.rpg.rules.rewards import earn, shape
from rlnotes.rpg.rules.rows import (
    NOBODY,
    Coding,
    Combat,
    Event,
    Fact,
    Fighter,
    Term,
    boss_of,
    health,
    note,
)
from rlnotes.rpg.rules.scripts import boss_move, hero_move
from rlnotes.rpg.rules.senses import chance, command, observe, pinch
from rlnotes.rpg.rules.statuses import HALVES, open_with_statuses, restate
from rlnotes.rpg.rules.tactics import TACTICS, by_tactics


@compiled
class BattleCore(Combat):
    """The battle as the loop plays it."""

    def reset(self, rng: Rng) -> int:
        return self.serve(RESET, NOBODY, rng)[0]

    def step(self, action: int, rng: Rng) -> Answer:
        now = self.now[0]
        play_on(self, action, rng)
        outcome, reward = Outcome.PLAYING, 0.0
        if now.outcome != Outcome.PLAYING:
            lost = Outcome.LOST if now.outcome == Outcome.LOST else Outcome.CUT
            outcome = Outcome.WON if now.outcome == Outcome.WON else lost
            take_stock(self)
        if action == NOBODY:  # the opening, in which a fast boss strikes before the first choice
            now.was_well, now.was_ready = health(self), 0.0
        else:
            if now.shaped:
                shape(self, has_ended(outcome))
            reward, now.reward = now.reward, 0.0
        return observe(self), reward, outcome

    def follow(self, script: int, rng: Rng) -> int:
        return hero_move(self, script) if script != TACTICS else by_tactics(self)

    def title(self) -> str:
        return "the battle"

    def serve(self, method: int, argument: int, rng: Rng) -> Answer:
        if method == FOLLOW:
            return self.follow(argument, rng), 0.0, Outcome.PLAYING
        if method == RESET:
            set_up(self, rng)
        return self.step(NOBODY if method == RESET else argument, rng)


@helper
def set_up(c: Combat, rng: Rng) -> None:
    now = c.now[0]
    now.round_number, now.turn, now.hero, now.living = 1, 0, 0, boss_of(c)
    now.dealt, now.logged, now.reward, now.outcome = 0, 0, 0, Outcome.PLAYING.value
    for who in range(len(c.fighters)):
        fighter = c.fighters[who]
        fighter.hp, fighter.mp = fighter.max_hp, fighter.max_mp
        fighter.buff_turns, fighter.guard = 0, 1.0
        open_with_statuses(c, who)
    for slot in range(len(c.moves)):
        c.moves[slot].tried = False
    for item in range(len(c.stocks)):
        c.stocks[item].left = c.stocks[item].full
    for column in range(len(c.episode_stats)):
        c.episode_stats[column] = 0
    c.episode_stats[Term.LENGTH.value] = c.episode_stats[Fact.BOSS_HP_LOWEST.value] = 1
    if c.rules.by_speed:
        line_up(c.fighters, c.order, c.rules.speed_spread, rng)


@helper
def play_on(c: Combat, action: int, rng: Rng) -> None:
    """Play until the party has its next choice to make."""
    now, boss, each = c.now[0], boss_of(c), c.rules.coding == Coding.EACH
    begun = action != NOBODY  # the turn that this action is for began before it was chosen
    while now.outcome == Outcome.PLAYING:
        who = place(c.order[place(now.turn)])
        if begun or (has_turn(c, who, rng) and begin_turn(c, who)):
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
            take_turn(c, who, place(slot), rng)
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


@routine
def line_up(fighters: Rows[Fighter], order: Ints, spread: float, rng: Rng) -> None:
    """Sort the turns, fastest first. Of equals, heroes go in party order, and the boss last."""
    for who in range(len(fighters)):
        luck = 1 + spread * (2 * rng.random() - 1) if spread else 1.0
        fighters[who].pace = fighters[who].speed * luck
    for turn in range(len(order)):
        who, rank = min(turn, len(fighters) - 1), turn
        while rank and fighters[order[rank - 1]].pace < fighters[who].pace:
            order[rank] = order[rank - 1]
            rank -= 1
        order[rank] = who


@helper
def has_turn(c: Combat, who: int, rng: Rng) -> bool:
    """The living do. But a boss's last turn of a round may be one that it gets only by chance."""
    if who == boss_of(c) and c.rules.extra_turn:
        after = c.now[0].turn + 1
        if after == len(c.order) or c.order[after] != who:
            return bool(rng.random() < c.rules.extra_turn)
    return bool(c.fighters[who].hp > 0)


@helper
def begin_turn(c: Combat, who: int) -> bool:
    """Let statuses work, and return whether the fighter gets to act."""
    fighter, acts = c.fighters[who], True
    fighter.guard = 1.0
    for number in range(len(c.statuses) if fighter.helped or fighter.harmed else 0):
        if c.timers[who, number] > 0:
            status, before = c.statuses[number], fighter.hp
            c.timers[who, number] -= 1
            if status.hp_per_turn:
                change = max(1.0, math.floor(abs(status.hp_per_turn) * fighter.max_hp + 1e-9))
                change = -change if status.hp_per_turn < 0 else change
                fighter.hp = min(max(before + change, 0.0), fighter.max_hp)
                note(c, Event.TICKS, who, number, who, fighter.hp - before)
                if change < 0:
                    count_damage(c, who, -change)
                else:
                    count_healing(c, who, fighter.hp - before)
            if status.skips_turn and acts and fighter.hp > 0:
                acts = False
                note(c, Event.SKIPS, who, number, who, 0.0)
    return bool(acts and fighter.hp > 0)


@helper
def end_turn(c: Combat, who: int) -> None:
    fighter = c.fighters[who]
    if fighter.helped or fighter.harmed:
        for number in range(len(c.statuses)):
            c.timers[who, number] -= c.timers[who, number] % HALVES
        restate(fighter, c.statuses, c.timers[who])


@helper
def end_round(c: Combat, rng: Rng) -> None:
    now = c.now[0]
    earn(c, Term.PER_ROUND, 1.0)
    for who in range(len(c.fighters)):
        fighter = c.fighters[who]
        if fighter.regeneration and 0 < fighter.hp < fighter.max_hp:
            gain = min(fighter.regeneration, fighter.max_hp - fighter.hp)
            fighter.hp += gain
            note(c, Event.REGAINS, who, NOBODY, who, gain)
            count_healing(c, who, gain)
    if now.round_number == c.rules.max_rounds:
        now.outcome, now.hero = Outcome.CUT.value, 0
        while c.fighters[now.hero].hp <= 0:
            now.hero += 1
        return
    now.round_number, now.turn = now.round_number + 1, 0
    c.episode_stats[Term.LENGTH.value] = now.round_number
    if c.rules.by_speed:
        line_up(c.fighters, c.order, c.rules.speed_spread, rng)


@helper
def take_stock(c: Combat) -> None:
    mp = 0.0
    for who in range(boss_of(c)):
        mp += c.fighters[who].mp
    c.episode_stats[Fact.HP_LEFT.value] = health(c)
    c.episode_stats[Fact.MP_LEFT.value] = mp / c.now[0].full_mp if c.now[0].full_mp else 0.0
