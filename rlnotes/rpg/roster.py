"""What a roster holds. roster_sheets.py reads one, and docs/roster.md gives the format."""

import functools
from dataclasses import dataclass, field, fields
from typing import Literal, Self

MAX_PARTY = 4
Target = Literal["first", "random", "lowest_hp", "most_hurt", "strongest"]
SCALED = ("attack", "magic", "defence", "magic_defence", "speed", "hit", "damage_taken")


@dataclass(frozen=True)
class Skill:
    name: str
    effect: str
    power: float
    mp: float
    targets: str
    amount: float = 0.0
    hit: float = 1.0
    element: str = ""
    status: str = ""
    status_chance: float = 1.0
    flat_amount: bool = False  # whether `amount` is dealt in full, however high the defence


ATTACK = Skill("Attack", "physical", 1.0, 0.0, "one")


@dataclass(frozen=True)
class Status:
    """A timed status. The fields from `attack` on multiply the stat of that name."""

    turns: int
    harmful: bool
    skips_turn: bool
    hp_per_turn: float
    element: str  # if given, `damage_taken` is for this element alone
    attack: float
    magic: float
    defence: float
    magic_defence: float
    speed: float
    hit: float
    damage_taken: float


@dataclass(frozen=True)
class Profile:
    """The stats and skills of a job or of a boss."""

    name: str
    skills: tuple[Skill, ...]  # a job's own, then the items
    hp: float
    mp: float
    attack: float
    magic: float
    defence: float
    magic_defence: float
    speed: float
    hit: float
    evade: float
    critical: float
    regeneration: float  # HP a round
    starts_with: tuple[str, ...]  # statuses
    turns: int  # a round
    extra_turn: float  # the chance of one more


@dataclass(frozen=True)
class BossMove:
    """A skill that a boss may use while its share of HP is in a range."""

    hp_from: float
    hp_to: float
    skill: Skill
    weight: float
    target: str
    once: bool


@dataclass(frozen=True)
class Coefficients:
    """The roster's settings sheet."""

    stat_weight: float = 0.5
    defence_weight: float = 0.25
    power_on_stat: bool = False
    spread: float = 0.1
    critical_damage: float = 1.5
    speed_spread: float = 0.0


@dataclass(frozen=True, eq=False, repr=False)
class Roster:
    settings: Coefficients
    skills: dict[str, Skill]
    statuses: dict[str, Status]
    items: dict[str, int]  # how many of each the party has
    jobs: dict[str, Profile]
    bosses: dict[str, Profile]
    boss_moves: dict[str, list[BossMove]]
    affinities: dict[tuple[str, str], float]  # by fighter, and by element or status
    parties: dict[str, tuple[str, ...]]
    cells: dict[str, list[dict[str, str]]] = field(compare=False)  # each sheet's rows, as text
    once_flat: frozenset[str] = field(compare=False)  # skills whose amount rlnotes 0.1 made flat
    source: str | None = field(default=None, compare=False)  # the path that it was read from

    @property
    def hero_moves(self) -> list[str]:
        """The name of every move that some job has, beginning with the plain attack."""
        skills = [skill.name for job in self.jobs.values() for skill in job.skills]
        return list(dict.fromkeys([ATTACK.name, *skills]))

    def boss(self, name: str | None) -> Profile:
        """The boss of that name, or else the first."""
        return self.bosses[name or next(iter(self.bosses))]

    @functools.cached_property
    def _content(self) -> str:
        """What two rosters are compared by. It is text because dicts ignore their order."""
        return repr([getattr(self, part.name) for part in fields(self) if part.compare])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Roster) and self._content == other._content

    def __hash__(self) -> int:
        return hash(self._content)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes
