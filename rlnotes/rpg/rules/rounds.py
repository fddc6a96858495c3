"""The course of a battle: its start, the order of turns, and its end."""

import math

from rlnotes._compile.jit import compiled, helper, routine, unsigned
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Ints, Rows
from rlnotes.learning.game import Outcome, StepResult, has_ended
from rlnotes.rpg.rules.combat import (
    NONE,
    ActionCoding,
    Combat,
    EpisodeStat,
    EventKind,
    Fighter,
    Term,
    boss_index,
    log_event,
    party_health,
)
from rlnotes.rpg.rules.damage import count_damage, count_healing
from rlnotes.rpg.rules.moves import take_turn
from rlnotes.rpg.rules.observations import chance, commanded_slot, observe, pinch
from rlnotes.rpg.rules.rewards import add_reward, add_shaping
from rlnotes.rpg.rules.scripts import boss_move, hero_move
from rlnotes.rpg.rules.statuses import TICKS_PER_TURN, apply_initial_statuses, recompute_stats
from rlnotes.rpg.rules.tactics import TACTICS, tactics_move


@compiled
class BattleCore(Combat):
    """A `Combat` with the methods that the training loop calls."""

    def reset(self, rng: Rng) -> int:
        self.set_up_episode(rng)
        return self.step(NONE, rng)[0]

    def set_up_episode(self, rng: Rng) -> None:
        """All of `reset` but its step with no action, which plays up to the first choice."""
        start_battle(self, rng)

    def step(self, action: int, rng: Rng) -> StepResult:
        now = self.now[0]
        advance(self, action, rng)
        outcome, reward = Outcome.PLAYING, 0.0
        if now.outcome != Outcome.PLAYING:
            # The row holds an int, which compiled code cannot turn into an Outcome by a call.
            if now.outcome == Outcome.WON:
                outcome = Outcome.WON
            elif now.outcome == Outcome.LOST:
                outcome = Outcome.LOST
            else:
                outcome = Outcome.CUT
            record_final_stats(self)
        if action == NONE:  # the opening, in which a fast boss strikes before the first choice
            now.health_potential, now.buff_potential = party_health(self), 0.0
        else:
            if now.shaped:
                add_shaping(self, has_ended(outcome))
            reward, now.reward = now.reward, 0.0
        return observe(self), reward, outcome

    def follow(self, script: int, rng: Rng) -> int:
        return hero_move(self, script) if script != TACTICS else tactics_move(self)

    def title(self) -> str:
        return "the battle"


@helper
def start_battle(c: Combat, rng: Rng) -> None:
    now = c.now[0]
    now.round_number, now.turn, now.hero, now.living = 1, 0, 0, boss_index(c)
    now.dealt, now.n_events, now.reward, now.outcome = 0, 0, 0, Outcome.PLAYING.value
    for who in range(len(c.fighters)):
        fighter = c.fighters[who]
        fighter.hp, fighter.mp = fighter.max_hp, fighter.max_mp
        fighter.buff_turns, fighter.guard = 0, 1.0
        apply_initial_statuses(c, who)
    for slot in range(len(c.moves)):
        c.moves[slot].tried = False
    for item in range(len(c.stocks)):
        c.stocks[item].left = c.stocks[item].full
    for column in range(len(c.episode_stats)):
        c.episode_stats[column] = 0
    c.episode_stats[Term.LENGTH.value] = c.episode_stats[EpisodeStat.BOSS_HP_LOWEST.value] = 1
    if c.rules.by_speed:
        sort_turns(c.fighters, c.order, c.rules.speed_spread, rng)


@helper
def advance(c: Combat, action: int, rng: Rng) -> None:
    """Play the action, and go on until the party has its next choice to make."""
    now, boss, each = c.now[0], boss_index(c), c.rules.coding == ActionCoding.EACH
    begun = action != NONE  # the turn that this action is for began before it was chosen
    while now.outcome == Outcome.PLAYING:
        who = unsigned(c.order[unsigned(now.turn)])
        if begun or (has_turn(c, who, rng) and begin_turn(c, who)):
            if who == boss:
                slot = boss_move(c, rng)
            elif action == NONE:
                now.hero = who
                return
            else:
                slot = commanded_slot(c, action, who)
                if each:
                    action = NONE
                else:  # the action was chosen earlier, but the bonuses are for the present state
                    now.pinch, now.chance = pinch(c), chance(c)
            take_turn(c, who, unsigned(slot), rng)
        end_turn(c, who)
        begun, now.turn = False, now.turn + 1

        if c.fighters[boss].hp <= 0:
            now.outcome = Outcome.WON.value
            add_reward(c, Term.WIN, 1.0)
        elif now.living == 0:
            now.outcome = Outcome.LOST.value
            add_reward(c, Term.LOSS, 1.0)
        elif now.turn == len(c.order):
            action = NONE
            end_round(c, rng)


@routine
def sort_turns(fighters: Rows[Fighter], order: Ints, spread: float, rng: Rng) -> None:
    """Sort the turns by insertion, fastest first. Of equals, heroes go in party order, and the
    boss last. The turns beyond one for each fighter are the boss's."""
    for who in range(len(fighters)):
        luck = 1 + spread * (2 * rng.random() - 1) if spread else 1.0
        fighters[who].rolled_speed = fighters[who].speed * luck
    for turn in range(len(order)):
        who, rank = min(turn, len(fighters) - 1), turn
        while rank and fighters[order[rank - 1]].rolled_speed < fighters[who].rolled_speed:
            order[rank] = order[rank - 1]
            rank -= 1
        order[rank] = who


@helper
def has_turn(c: Combat, who: int, rng: Rng) -> bool:
    """Whether a fighter gets this turn. The boss may get its last of a round only by chance."""
    if who == boss_index(c) and c.rules.extra_turn:
        after = c.now[0].turn + 1
        if after == len(c.order) or c.order[after] != who:
            return bool(rng.random() < c.rules.extra_turn)
    return bool(c.fighters[who].hp > 0)


@helper
def begin_turn(c: Combat, who: int) -> bool:
    """Let statuses work, and return whether the fighter gets to act."""
    fighter, acts = c.fighters[who], True
    fighter.guard = 1.0
    n_statuses = len(c.statuses) if fighter.helped or fighter.harmed else 0  # most have none
    for number in range(n_statuses):
        if c.timers[who, number] > 0:
            status, before = c.statuses[number], fighter.hp
            c.timers[who, number] -= 1
            if status.hp_per_turn:
                change = max(1.0, math.floor(abs(status.hp_per_turn) * fighter.max_hp + 1e-9))
                change = -change if status.hp_per_turn < 0 else change
                fighter.hp = min(max(before + change, 0.0), fighter.max_hp)
                log_event(c, EventKind.TICKS, who, number, who, fighter.hp - before)
                if change < 0:
                    count_damage(c, who, -change)
                else:
                    count_healing(c, who, fighter.hp - before)
            if status.skips_turn and acts and fighter.hp > 0:
                acts = False
                log_event(c, EventKind.SKIPS, who, number, who, 0.0)
    return bool(acts and fighter.hp > 0)


@helper
def end_turn(c: Combat, who: int) -> None:
    fighter = c.fighters[who]
    if fighter.helped or fighter.harmed:
        for number in range(len(c.statuses)):  # a status given in this turn has no odd tick
            c.timers[who, number] -= c.timers[who, number] % TICKS_PER_TURN
        recompute_stats(fighter, c.statuses, c.timers[who])


@helper
def end_round(c: Combat, rng: Rng) -> None:
    now = c.now[0]
    add_reward(c, Term.PER_ROUND, 1.0)
    for who in range(len(c.fighters)):
        fighter = c.fighters[who]
        if fighter.regeneration and 0 < fighter.hp < fighter.max_hp:
            gain = min(fighter.regeneration, fighter.max_hp - fighter.hp)
            fighter.hp += gain
            log_event(c, EventKind.REGAINS, who, NONE, who, gain)
            count_healing(c, who, gain)
    if now.round_number == c.rules.max_rounds:
        now.outcome, now.hero = Outcome.CUT.value, 0
        while c.fighters[now.hero].hp <= 0:  # the last observation is a living hero's
            now.hero += 1
        return
    now.round_number, now.turn = now.round_number + 1, 0
    c.episode_stats[Term.LENGTH.value] = now.round_number
    if c.rules.by_speed:
        sort_turns(c.fighters, c.order, c.rules.speed_spread, rng)


@helper
def record_final_stats(c: Combat) -> None:
    mp = 0.0
    for who in range(boss_index(c)):
        mp += c.fighters[who].mp
    c.episode_stats[EpisodeStat.HP_LEFT.value] = party_health(c)
    c.episode_stats[EpisodeStat.MP_LEFT.value] = mp / c.now[0].full_mp if c.now[0].full_mp else 0.0
