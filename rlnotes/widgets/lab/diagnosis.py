"""Whether the reward, the learner or the fight is to blame, as the strong players show."""

import functools
from collections.abc import Hashable, MutableMapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from rlnotes._util.progress import Progress, watched
from rlnotes.designer.rollouts import Goal
from rlnotes.designer.rule_search import TURNS, RuleSearch
from rlnotes.designer.rules import RuleBook
from rlnotes.learning.training import evaluator, runs_compiled
from rlnotes.rpg.experiment import Experiment
from rlnotes.widgets.lab.config import Config
from rlnotes.widgets.lab.controls import controls_of, own_control, skill_controls
from rlnotes.widgets.lab.trial import Cancelled, Trial, amounts, frame_of, stopper, terms_in

WINNER, EARNER = "best winner", "best earner"
Blame = Literal["reward", "learner", "fight", ""]
_BATTLES = 1000  # that test a strong player
_HOPELESS = 0.5  # a fight is to blame if no player wins this often
_NEAR = 0.1  # a learner is blameless within this of the best win rate
_LOSING = 0.2  # a reward is to blame if its best earner falls this far short of it
_AS_PYTHON = 100  # times fewer turns are searched, if a user's reward does not compile


@dataclass(frozen=True)
class Diagnosis:
    blame: Blame
    verdict: str
    evidence: str
    control: str  # the one to change, if any
    players: dict[str, RuleBook]
    results: pd.DataFrame  # a row for each of those


def diagnose(
    trial: Trial, known: MutableMapping[Hashable, RuleBook], cancelled: Cancelled = None
) -> Diagnosis:
    """`known` caches the searches, which hold for every learner and state."""
    config, stop_if_cancelled = trial.config, stopper(cancelled)
    rules_only = config.battle.replace(sees=(), actions="each")
    plain = functools.partial(Config, learner=type(config.learner)())

    def best(goal: Goal, game: Config, *rivals: RuleBook) -> RuleBook:
        if (key := (goal, game.battle, game.own_reward)) not in known:
            turns = TURNS if runs_compiled(evaluator(game.spec())) else TURNS / _AS_PYTHON
            known[key] = RuleSearch(game.spec(), goal, 0, stop_if_cancelled).run(turns, rivals)
        return known[key]

    winner = best("win", plain(rules_only.replace(rewards={}, skill_rewards=None)))
    earner = best("reward", plain(rules_only, own_reward=config.own_reward), winner)
    players = {WINNER: winner, EARNER: earner}
    with watched(stop_if_cancelled), Progress() as bar:
        experiment = Experiment(config.spec(), details=True, bar=bar)
        rows = [experiment.test(player, _BATTLES) for player in players.values()]
    strong = frame_of(config, rows, pd.Index(list(players)))
    return Diagnosis(*judge(trial, strong), players, strong)


def judge(trial: Trial, strong: pd.DataFrame) -> tuple[Blame, str, str, str]:
    """The blame, the verdict in words, the evidence, and the control to change."""
    everyone = pd.concat([strong, trial.scripts, trial.results], ignore_index=True)
    most, ours = everyone.won.max(), trial.means
    if most < _HOPELESS:
        evidence = f"Even playing only to win, the best player that we found wins {most:.0%}."
        return "fight", "The fight is to blame.", evidence, "boss_hp"

    richest = everyone.sort_values(["reward", "won"], ascending=[False, True]).iloc[0]
    winner = everyone[everyone.won >= most - _NEAR].sort_values("reward").iloc[-1]
    is_near = ours["won"] >= most - _NEAR
    # A learner that falls short is not to blame if earning more would win it no more.
    is_farm = richest.won < most - _LOSING or (not is_near and richest.won <= ours["won"])
    evidence, control = "", ""
    if is_farm:
        control, gain = _most_gained(trial, richest, winner)
        more, less = amounts(richest.reward, winner.reward)
        evidence = (
            f"Its best earner makes {more} and wins {richest.won:.0%}; a player who "
            f"wins {winner.won:.0%} makes {less}. "
        )
        if gain > 0 and richest.reward > winner.reward:
            words = controls_of(trial.config)[control].words
            evidence += f'It gains most on "{words}".'
        else:
            evidence, control = f"{evidence}Winning pays nothing more.", "win"
    if is_near:
        if is_farm:
            return "", "It plays well, but this reward could be farmed.", evidence, control
        evidence = (
            f"The best player that we found wins {most:.0%}, and the one who earns most wins "
            f"{richest.won:.0%}."
        )
        return "", "Nothing is to blame.", evidence, ""
    if is_farm:
        return "reward", "The reward is to blame.", evidence, control
    less, more = amounts(ours["reward"], richest.reward)
    evidence = (
        f"It earns {less}, but the best earner of these rewards makes "
        f"{more} and wins {richest.won:.0%}. Let it see more, or train it longer."
    )
    return "learner", "The learner is to blame.", evidence, "episodes"


def _most_gained(
    trial: Trial, farmer: "pd.Series[float]", winner: "pd.Series[float]"
) -> tuple[str, float]:
    """The control through which the farmer gains most on the winner, and by how much."""
    battle, lead = trial.config.battle, farmer - winner
    gains = {term.removeprefix("reward_"): lead[term] for term in terms_in(trial.results)}
    del gains["skills"]
    if "own" in gains:
        gains[own_control(trial.config)] = gains.pop("own")
    for name, skill in skill_controls(battle).items():
        uses = sum(lead[column] for column in lead.index if column.endswith(f": {skill}"))
        gains[name] = uses * (battle.skill_rewards or {}).get(skill, 0)
    control = max(gains, key=gains.__getitem__)
    return control, float(gains[control])
