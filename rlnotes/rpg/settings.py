"""A battle's settings: who fights, for which rewards, under which reading of the rules."""

import os
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import Field, dataclass, field
from typing import Annotated, Any, Literal, Self

from rlnotes._util.cells import lookup
from rlnotes._util.validation import (
    Amount,
    Flag,
    InputError,
    Settings,
    Share,
    check,
    number,
    unknown,
    whole,
)
from rlnotes.rpg.roster import ATTACK, MAX_PARTY, Profile, Roster, Target
from rlnotes.rpg.roster_sheets import load_roster
from rlnotes.rpg.rules.senses import BINS

# The parts of a state, in the order of `Sees`, with the number of values that each can take.
# 0 stands for the number of heroes.
SIGHTS = {"pinch": BINS, "chance": BINS, "hero": 0, "mp": 3, "weakest": 4, "buff": 2}
SIGHTS |= {"fallen": 0, "boss_hp": 4, "boss_buff": 2, "statuses": 8}
Formula = Literal["dragon_quest", "power_on_stat", "minus_defence", "minus_half_defence"]
Power = Annotated[float, number(0, 1000, above=True)]


@dataclass(frozen=True, kw_only=True, repr=False)
class Rewards(Settings):
    """The weight of each reward term. The defaults are the study's; it lacks the last seven."""

    damage: Amount = 50.0  # times the share of the boss's max HP that an attack deals
    no_mp: Amount = -20.0  # a skill chosen without the MP for it
    heal: Amount = 30.0  # times the share of the target's max HP that the heal is worth
    heal_low: Amount = 100.0  # a heal on a hero at half HP or less
    buff: Amount = 50.0  # a buff
    buffed_skill: Amount = 50.0  # an attack skill used while buffed
    pinch_heal: Amount = 30.0  # times pinch, for a heal when pinch is 0.7 or more
    chance_attack: Amount = 30.0  # times chance, for an attack when chance is 0.7 or more
    win: Amount = 100.0
    loss: Amount = -100.0
    damage_taken: Amount = 0.0  # times the share of a hero's max HP that a blow takes
    hero_falls: Amount = 0.0  # a hero's death
    wasted_heal: Amount = 0.0  # a heal on a hero above half HP
    per_round: Amount = 0.0  # a round after which both sides still stand
    # Potential-based terms, which pay for a rise in something and take it back when it falls:
    potential_health: Amount = 0.0  # the party's share of its full HP
    potential_buff: Amount = 0.0  # 1 while any hero is buffed
    boss_heals: Amount = 0.0  # times the share of its max HP that the boss gets back


_STUDY_REWARDS = Rewards()


@dataclass(frozen=True, kw_only=True, repr=False)
class BattleSettings(Settings):
    """The settings alone, checked. `Battle` describes them."""

    party: Sequence[str] = ("warrior", "priest", "mage")
    rewards: Rewards | Mapping[str, float] = _STUDY_REWARDS
    skill_rewards: Mapping[str, float] | None = field(default=None, hash=False)
    boss_hp: Annotated[float, number(1, 1_000_000_000)] | None = None
    boss_power: Power = 1.0
    hero_power: Power = 1.0
    roster: str | os.PathLike[str] | None = field(default=None, compare=False)
    boss: str | None = None
    sees: Sequence[str] = ("pinch", "chance")
    potential_gamma: Share = 0.99

    damage: Formula | None = None
    spread: Share | None = None
    boss_target: Target | None = None
    buff_target: Literal["first", "random", "strongest"] = "first"
    buff_turns: Annotated[int, whole(1, 10_000)] | Literal["battle"] = 1
    without_mp: Literal["lose_turn", "attack", "forbidden"] | None = None
    chance: Literal["damage_per_round", "boss_hp_lost"] = "damage_per_round"
    actions: Literal["each", "joint", "shared"] = "each"
    script_checks_mp: Flag = True
    script_buffs: Flag = False
    max_rounds: Annotated[int, whole(1, 10_000)] = 200

    _roster: Roster = field(init=False)  # what was read; two battles are equal by this

    def __post_init__(self) -> None:
        object.__setattr__(self, "_roster", load_roster(self.roster))
        super().__post_init__()

    @property
    def _usual_without_mp(self) -> str:
        """The wasted turn is the study's rule, so only the study's roster has it unasked."""
        return "lose_turn" if self._roster.source is None else "forbidden"

    def _default(self, field: Field[Any]) -> Any:
        return self._usual_without_mp if field.name == "without_mp" else field.default

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed. The roster is read again only if it is one of them."""
        kept: dict[str, Any] = {"roster": self._roster}
        if self.without_mp == self._usual_without_mp == "lose_turn":
            kept["without_mp"] = None  # the study's rule does not pass to another roster
        return super().replace(**kept | changes)

    def with_rewards(self, terms: Mapping[str, float] | None = None, /, **more: float) -> Self:
        """A copy with these reward terms changed, and the others as they are."""
        return self.replace(rewards=Rewards(**vars(self.rewards) | dict(terms or {}, **more)))

    def _checked(self, name: str, value: Any, kind: Any) -> Any:
        if name == "party":
            return self._checked_party(value)
        if name == "sees":
            if isinstance(value, str | Set) or not isinstance(value, Iterable):
                raise TypeError(f'sees must be a list, such as ["hero", "mp"]; not {value!r}.')
            return tuple(
                sorted(
                    {_known("part of the state", v, SIGHTS) for v in value}, key=list(SIGHTS).index
                )
            )
        if name == "rewards":
            if not isinstance(value, Rewards | Mapping):
                raise TypeError(f"rewards must be Rewards(...) or a dict of terms, not {value!r}.")
            return value if isinstance(value, Rewards) else Rewards(**value)
        if name == "skill_rewards" and value is not None:
            if not isinstance(value, Mapping):
                raise TypeError(f'skill_rewards must be a dict like {{"Heal": 5}}, not {value!r}.')
            owned = {s.name: 0 for job in self._roster.jobs.values() for s in (ATTACK, *job.skills)}
            pay = {_known("skill", s, owned): check(str(s), v, Amount) for s, v in value.items()}
            return {skill: amount for skill, amount in pay.items() if amount} or None
        if name == "roster":
            return self._roster.source
        if name == "without_mp" and value is None:
            return self._usual_without_mp
        if name == "boss" and value is not None:
            return _known("boss", value, self._roster.bosses)
        return super()._checked(name, value, kind)

    def _checked_party(self, party: Any) -> tuple[str, ...]:
        example = list(self._roster.jobs)[:3]
        if isinstance(party, str | Set | Mapping) or not isinstance(party, Iterable):
            raise TypeError(f"party must be a list of jobs, such as {example}; not {party!r}.")
        party = list(party)
        if not 1 <= len(party) <= MAX_PARTY:
            raise InputError(
                f"A party has 1 to {MAX_PARTY} heroes, such as {example}; "
                f"this one {f'has {len(party)}' if party else 'is empty'}."
            )
        if tuple(party) == BattleSettings.party and not all(
            lookup(j, self._roster.jobs) for j in party
        ):
            raise InputError(f"This roster has other jobs. Name some, as in party={example}.")
        return tuple(_known("job", job, self._roster.jobs) for job in party)

    @property
    def _boss(self) -> Profile:
        return self._roster.bosses[self.boss or next(iter(self._roster.bosses))]


def _known(what: str, name: Any, known: Iterable[str]) -> str:
    found = lookup(name, known) if isinstance(name, str) else None
    if found is None:
        raise InputError(unknown(what, name, known))
    return found
