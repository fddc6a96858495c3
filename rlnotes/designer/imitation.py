"""Rules that play roughly as another player does, from which a search can start."""

from collections import Counter

from rlnotes._util.progress import Progress
from rlnotes.designer.mutations import Mutator
from rlnotes.designer.rules import MAX_RULES, Rule, RuleBook, battle_in
from rlnotes.learning.game import Spec
from rlnotes.learning.policy import Policy
from rlnotes.learning.training import evaluator
from rlnotes.rpg.roster import ATTACK

_BATTLES = 30  # in which the player's moves are counted
_MIN_SHARE = 0.05  # of a job's moves, that a skill needs to get a rule


def rules_like(spec: Spec, player: str | Policy) -> RuleBook:
    """Rules for a script's name, or for a policy that was trained on `spec`. A policy's skills get
    their natural conditions, the rarest first, and a job's most frequent move gets none."""
    setup = battle_in(spec)
    mutator = Mutator(setup, 0)
    if isinstance(player, str) and player in spec.scripts:
        return RuleBook(mutator.script_rules(player))
    played = evaluator(spec)(spec, player, 0, Progress(), episodes=_BATTLES, details=True)
    jobs = {}
    for job, moves in mutator.moves.items():
        heroes = [name for name, own in zip(setup.names, setup.party, strict=False) if own == job]
        uses = Counter({m: sum(played[f"{hero}: {m}"].sum() for hero in heroes) for m in moves})
        rules = [
            mutator.natural_rule(moves[move]) if rank else Rule(move)
            for rank, (move, count) in enumerate(uses.most_common(MAX_RULES))
            if move != ATTACK.name and count > _MIN_SHARE * uses.total()
        ]
        jobs[job] = tuple(reversed(rules))
    return RuleBook(jobs)
