"""What the party is paid for. `Rewards` holds the weight of each term."""

from rlnotes._compile.jit import helper
from rlnotes.rpg.rules.rows import (
    Combat,
    Term,
    boss_of,
    health,
)

URGENT = 0.7  # the pinch or chance from which its bonus is paid
LOW_HP = 0.5  # a heal at this share of HP or less earns `heal_low`


@helper
def earn(c: Combat, term: Term, amount: float) -> None:
    """Pay `amount` times the term's weight."""
    now, reward = c.now[0], c.pay[term.value] * amount
    now.reward += reward
    c.episode_stats[term.value] += reward
    if now.logged:
        c.events[now.logged - 1].reward += reward


@helper
def pay_for_blow(c: Combat, is_skill: bool) -> None:
    """The bonuses for hitting the boss. `count_damage` pays for the damage itself."""
    now = c.now[0]
    if now.buffed and is_skill:
        earn(c, Term.BUFFED_SKILL, 1.0)
    if now.chance >= URGENT:
        earn(c, Term.CHANCE_ATTACK, now.chance)


@helper
def pay_for_heal(c: Combat, worth: float, hp_before: float, max_hp: float) -> None:
    earn(c, Term.HEAL, worth / max_hp)
    earn(c, Term.HEAL_LOW if hp_before <= LOW_HP * max_hp else Term.WASTED_HEAL, 1.0)
    if c.now[0].pinch >= URGENT:
        earn(c, Term.PINCH_HEAL, c.now[0].pinch)


@helper
def shape(c: Combat, over: bool) -> None:
    """Pay the discounted potential of this situation, less that of the last. An ending has none."""
    now, buffed = c.now[0], False
    for who in range(boss_of(c)):
        buffed |= c.fighters[who].buff_turns > 0
    well, ready = (0.0, 0.0) if over else (health(c), 1.0 * buffed)
    earn(c, Term.POTENTIAL_HEALTH, c.rules.potential_gamma * well - now.was_well)
    earn(c, Term.POTENTIAL_BUFF, c.rules.potential_gamma * ready - now.was_ready)
    now.was_well, now.was_ready = well, ready
