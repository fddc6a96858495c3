from rlnotes.rpg import Rewards


def potential(now):
    return 50 * (1 - now.boss_hp / now.boss_max_hp)


def shaped(potential=potential, gamma=0.99, ending="done"):
    def answer(step):
        ahead = potential(step.next_state) * (not getattr(step, ending))
        return step.reward + gamma * ahead - potential(step.state)

    return answer


ROLES = ["no_mp", "heal", "heal_low", "buff", "buffed_skill", "pinch_heal", "chance_attack"]

WRONG = [
    ("farmed_rewards", {"win": -500}, "Keep win"),
    ("farmed_rewards", {"wasted_heal": 200, "loss": 0}, "Keep win"),
    ("farmed_rewards", {}, "still wins"),
    ("mended_rewards", {"win": 150}, "fresh seeds"),
    ("mended_rewards", {"bufff": 0}, "buff"),
    (
        "shaped_reward",
        lambda s: s.reward + 0.99 * potential(s.next_state) - potential(s.state),
        "must be 0",
    ),
    ("shaped_reward", shaped(ending="won"), "won or lost"),
    ("shaped_reward", shaped(gamma=1), "discounted"),
    ("shaped_reward", shaped(lambda now: 50 * (1 - now.boss_hp / 900)), "full HP of"),
    ("shaped_reward", lambda s: s.reward if s.done else shaped()(s), "last move"),
    ("shaped_reward", lambda s: shaped()(s) - s.reward, "do not replace"),
]
RIGHT = [
    ("farmed_rewards", {"no_mp": 50}),
    ("mended_rewards", Rewards(**dict.fromkeys(ROLES, 0), wasted_heal=-20)),
    ("shaped_reward", shaped(lambda now: (now.boss_max_hp - now.boss_hp) / now.boss_max_hp * 50)),
]
HARMLESS = {}
