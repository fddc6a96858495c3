"""The reward terms. `Rewards` holds the weight of each term."""

from rlnotes._compile.jit import helper
from rlnotes.rpg.rules.combat import (
    Combat,
    Term,
    boss_index,
    party_health,
)

URGENT = 0.7  # the pinch or chance from which its bonus is paid
LOW_HP = 0.5  # a heal at this share of HP or less earns `heal_low`


@helper
def add_reward(c: Combat, term: Term, amount: float) -> None:
    """Add `amount` times the term's weight to the step's reward, and to the latest log entry."""
    now, reward = c.now[0], c.reward_weights[term.value] * amount
    now.reward += reward
    c.episode_stats[term.value] += reward
    if now.n_events:
        c.events[now.n_events - 1].reward += reward


@helper
def reward_hit(c: Combat, is_skill: bool) -> None:
    """The bonuses for hitting the boss. `count_damage` rewards the damage itself."""
    now = c.now[0]
    if now.buffed and is_skill:
        add_reward(c, Term.BUFFED_SKILL, 1.0)
    if now.chance >= URGENT:
        add_reward(c, Term.CHANCE_ATTACK, now.chance)


@helper
def reward_heal(c: Combat, healed: float, hp_before: float, max_hp: float) -> None:
    add_reward(c, Term.HEAL, healed / max_hp)
    add_reward(c, Term.HEAL_LOW if hp_before <= LOW_HP * max_hp else Term.WASTED_HEAL, 1.0)
    if c.now[0].pinch >= URGENT:
        add_reward(c, Term.PINCH_HEAL, c.now[0].pinch)


@helper
def add_shaping(c: Combat, over: bool) -> None:
    """Potential-based shaping: add gamma times this state's potential, less the last state's.
    A terminal state has a potential of 0."""
    now, gamma, buffed = c.now[0], c.rules.potential_gamma, False
    for who in range(boss_index(c)):
        buffed |= c.fighters[who].buff_turns > 0
    health_potential = 0.0 if over else party_health(c)
    buff_potential = 1.0 if buffed and not over else 0.0
    add_reward(c, Term.POTENTIAL_HEALTH, gamma * health_potential - now.health_potential)
    add_reward(c, Term.POTENTIAL_BUFF, gamma * buff_potential - now.buff_potential)
    now.health_potential, now.buff_potential = health_potential, buff_potential
