"""The exercises about the battle: notebooks 00, 08, 09 and 11."""

import itertools
from typing import Any

import numpy as np

from rlnotes import QLearning, Run, Step, customise, evaluate, evaluate_many, stats, train_many
from rlnotes.exercises.checker import Wrong, exercise, expect
from rlnotes.rpg import Battle, Situation

_GOOD_STATE = ("hero", "mp", "weakest", "buff")


def _moves(battle: Battle, policy: str, episodes: int) -> list[Step]:
    """Real moves, to try a reader's function on."""
    steps: list[Step] = []

    def note(step: Step) -> float:
        steps.append(step)
        return 0.0

    evaluate(customise(battle, reward=note), policy, episodes=episodes)
    return steps


def _learned(battle: Battle) -> Any:
    runs = train_many(battle, QLearning(), seeds=range(100, 140), progress=False)
    return evaluate_many(battle, runs, episodes=200, progress=False).mean()


@exercise("rlnotes.evaluate returns a frame. Its column `won` holds True and False.")
def win_rate(answer: Any) -> str:
    for battle, policy in (Battle(boss_hp=750), "random"), (Battle(boss_hp=1150), "aggressive"):
        got, right = answer(battle, policy), evaluate(battle, policy, episodes=5000).won.mean()
        if isinstance(got, int | float | np.number) and got > 1:
            raise Wrong(f"I got {got:g}. Return a share from 0 to 1: the mean of `won`.")
        if isinstance(got, int | float | np.number | np.bool_) and got in (0, 1):
            raise Wrong(f"I got {got:g}. Play the battle and policy given, some hundreds of times.")
        expect(f"For {policy} in {battle}", got, right, within=0.12)
    return "You will use that in every notebook."


@exercise('A list of three jobs, such as ["mage", "mage", "mage"]. The boss hits the first hero.')
def strong_party(answer: Any) -> str:
    battle = Battle(party=answer, boss_hp=2000)
    if len(battle.party) != 3:
        raise Wrong(f"The party must have three heroes, not {len(battle.party)}.")
    wins = evaluate(battle, "cautious").won.mean()
    if wins < 0.95:
        advice = "Who stands in front?" if "priest" in battle.party else "Who will heal?"
        raise Wrong(f"Cautious wins {wins:.0%} with this party. {advice}")
    return f"Cautious wins {wins:.0%} with it."


@exercise("Make the Battle with that party and the same `sees`, then train on it as above.")
def own_agent(answer: Any) -> str:
    if not isinstance(answer, Run):
        raise Wrong(
            f"Give the whole run that rlnotes.train returns, not a {type(answer).__name__}."
        )
    battle = Battle(party=["warrior", "warrior", "mage"], sees=_GOOD_STATE)
    wins = evaluate(battle, answer.policy, seed=99).won.mean()
    if wins < 0.9:
        raise Wrong(f"It wins {wins:.0%}. Train it for longer.")
    return f"It wins {wins:.0%} of battles that it never saw."


@exercise("Add up now.hp and now.mp, and divide by the sum of their maxima. Pinch is what is gone.")
def pinch(answer: Any) -> str:
    for step in _moves(Battle(), "aggressive", 1)[20::15]:
        now: Situation = step.state
        slips = {
            "That is the share that is left. Pinch is the share that is gone.": 1 - now.pinch,
            "MP counts too.": 1 - sum(now.hp) / sum(now.max_hp),
        }
        hidden = Situation(now)  # so that the answer has to be worked out
        vars(hidden).update({k: v for k, v in vars(now).items() if k != "pinch"})
        expect(f"With HP {now.hp} and MP {now.mp}", answer(hidden), now.pinch, slips)
    return "Note that casting a spell raises it just as being hit does."


@exercise(
    "Return 0 to attack, or 1 or 2 for a skill. Look at now.job, and check now.mp[now.hero] "
    "before a skill. The priest's skill 1 is Heal."
)
def command(answer: Any) -> str:
    result = evaluate(Battle(boss_hp=1150), answer, episodes=200, details=True).mean()
    if result.won >= 0.95:
        return f"It wins {result.won:.0%}, where aggressive stumbles."
    if result.reward_no_mp < -100:
        advice = "Heroes lose turns on skills that they cannot pay for."
    elif not result["priest: Heal"]:
        advice = "The priest never heals."
    elif result.reward_heal_low < 50 * result["priest: Heal"]:
        advice = "Most heals go to a hero who hardly needs one."
    else:
        advice = "Heal before the boss's doubled blow can kill, and use the strong skills."
    raise Wrong(f"It wins {result.won:.0%}. {advice}")


@exercise("Two facts with 3 and 2 values fit in one number as first * 2 + second.")
def own_state(answer: Any) -> str:
    states: dict[tuple[str, bool], set[int]] = {}
    for step in _moves(Battle(), "random", 10):
        now, state = step.state, answer(step.state)
        if not (isinstance(state, int | np.integer) and 0 <= state < 6):
            raise Wrong(f"A state must be a whole number from 0 to 5. I got {state!r}.")
        states.setdefault((now.job, now.mp[now.hero] >= 10), set()).add(int(state))
    for (one, these), (other, those) in itertools.combinations(states.items(), 2):
        if shared := these & those:
            a, b = (
                f"the {job} {'with' if rich else 'without'} 10 MP" for job, rich in (one, other)
            )
            raise Wrong(f"State {min(shared)} stands both for {a} and for {b}.")
    return "Six states that say whose turn it is, and whether a skill will work."


@exercise("Compare the rates with 0.95 to get True and False, and give those to stats.share.")
def share_perfect(answer: Any) -> str:
    rates = np.array([0, 0.1, 0.95, 1, 0.6, 0.94, 1, 0.02])
    got = answer(rates)
    if np.ndim(got) == 0 and got is not None:
        raise Wrong("That is one number. Return the value and both ends of its interval.")
    slips = {
        "A table that wins exactly 95% counts.": stats.share(rates > 0.95),
        "That is the mean win rate, not the share of perfect tables.": stats.mean(rates),
        "A t interval misbehaves for shares near 0 or 1. Use Wilson's.": stats.mean(rates >= 0.95),
    }
    expect(f"For {rates.tolist()}", got, stats.share(rates >= 0.95), slips, 1e-3)
    return "Eight seeds leave a wide interval, and now you can say how wide."


@exercise("The best of k is perfect unless all k miss. What is the chance that all k miss?")
def best_of(answer: Any) -> str:
    for p, k in (0.3, 5), (0.06, 20), (0.5, 1):
        slips = {
            "Chances of overlapping events do not add.": p * k,
            "That is the chance that all of them are perfect.": p**k,
            "That is the chance that none is.": (1 - p) ** k,
        }
        expect(f"For p = {p} and k = {k}", answer(p, k), 1 - (1 - p) ** k, slips, 0.02)
    return "So a learner that seldom works looks reliable, if you keep the good runs."


@exercise("Use stats.difference(new, old), and see on which side of 0 its `low` and `high` lie.")
def compare(answer: Any) -> str:
    old = np.linspace(0, 0.9, 12)
    noise = np.resize([0.01, -0.01], 12)
    cases = [
        (old + 0.05 + noise, "better", "Every seed gained. Two separate intervals overlap here; "
         "take the interval of the paired difference."),
        (old - 0.05 + noise, "worse", "Every seed lost. Which did you subtract from which?"),
        (old + 0.01 + 9 * noise, "cannot be told", "The mean is higher, but its interval holds 0."),
        (old - 0.01 + 9 * noise, "cannot be told", "The mean is lower, but its interval holds 0."),
    ]  # fmt: skip
    for new, right, why in cases:
        if (got := answer(new.copy(), old.copy())) != right:
            raise Wrong(f"I expected {right!r} and got {got!r}. {why}")
    return "Pairing by seed sees what two separate intervals would miss."


@exercise('A dict of terms to change, such as {"win": 200}. What could be collected for ever?')
def farmed_rewards(answer: Any) -> str:
    battle = Battle(rewards=answer, sees=_GOOD_STATE)
    terms = vars(battle.rewards)
    if terms["win"] < 100 or terms["loss"] > -100 or terms["damage"] < 0:
        raise Wrong("Keep win at 100 or more, loss at -100 or less, and damage at 0 or more.")
    learner, script = _learned(battle), evaluate(battle, "aggressive").mean()
    if learner.won > 0.5:
        raise Wrong(f"The learner still wins {learner.won:.0%}. Pay more for something useless.")
    if learner.reward <= script.reward:
        raise Wrong("It loses, but earns less than aggressive. That is failing, not farming.")
    return f"It wins {learner.won:.0%}, yet earns {learner.reward:,.0f} to aggressive's {script.reward:,.0f}."  # noqa: E501


@exercise("Try the presets. Which terms does the warning name, and what happens without them?")
def mended_rewards(answer: Any) -> str:
    wins = _learned(Battle(rewards=answer)).won
    if wins < 0.6:
        raise Wrong(
            f"On 40 fresh seeds it wins {wins:.0%}. What still pays for anything but winning, "
            "and what harm still costs nothing?"
        )
    return f"On 40 seeds that the lab never showed you, it wins {wins:.0%}."


@exercise(
    "The potential of a situation is 50 * (1 - boss_hp / boss_max_hp), and 0 once the game is done."
)
def shaped_reward(answer: Any) -> str:
    def potential(now: Situation) -> float:
        return 50 * (1 - now.boss_hp / now.boss_max_hp)

    steps = _moves(Battle(), "aggressive", 1)
    for step in (*steps[3:60:7], steps[-1]):
        before, after = potential(step.state), potential(step.next_state)
        bonus = 0.99 * after * (not step.done) - before
        slips = {
            "Add the bonus to step.reward; do not replace it.": bonus,
            "At the end the potential must be 0.": step.reward + 0.99 * after - before,
            "The next potential must be discounted by 0.99.": step.reward + after - before,
            "The sign is the wrong way round.": step.reward - bonus,
        }
        case = f"As the boss goes from {step.state.boss_hp:g} to {step.next_state.boss_hp:g} HP"
        expect(case, answer(step), step.reward + bonus, slips)
    return "Once discounted, these bonuses cancel out, so there is nothing to farm."
