"""Lays a battle's settings and roster out as the arrays that the rules work on."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from rlnotes._util.progress import notify
from rlnotes._util.rows import rows
from rlnotes.rpg.features import BOSS_HP_LOST, FEATURES
from rlnotes.rpg.roster import ATTACK, Profile, Roster, Skill
from rlnotes.rpg.rules.combat import (
    NONE,
    ActionCoding,
    Aim,
    CombatState,
    Effect,
    EpisodeStat,
    EventRow,
    FeatureFlags,
    Fighter,
    Move,
    NoMp,
    Rules,
    Stats,
    StatusRow,
    Stock,
    Tactic,
    Term,
)
from rlnotes.rpg.rules.damage import base_damage
from rlnotes.rpg.rules.rounds import BattleCore
from rlnotes.rpg.rules.scripts import SCRIPTS
from rlnotes.rpg.rules.statuses import TICKS_PER_TURN

if TYPE_CHECKING:
    from rlnotes.rpg.battle import Battle

Formula = Literal["dragon_quest", "power_on_stat", "minus_defence", "minus_half_defence"]
# The weight of the stat, the weight of the defence, and whether power multiplies the stat alone.
FORMULAS: dict[Formula, tuple[float, float, bool]] = {
    "dragon_quest": (0.5, 0.25, False),
    "power_on_stat": (0.5, 0.25, True),
    "minus_defence": (1.0, 1.0, True),
    "minus_half_defence": (1.0, 0.5, True),
}
# Whom a skill with one target is used on. For a buff, the battle's `buff_target` says.
_USUAL_AIM = {
    "heal": Aim.MOST_HURT,
    "guard": Aim.SELF,
    "aid": Aim.NEEDIEST,
    "restore_mp": Aim.NEEDIEST,
    "cure": Aim.NEEDIEST,
}
_CHANGED = (
    "A high defence now takes something off the amount of {!r}, as the damage formula says. "
    "rlnotes 0.1 dealt that amount in full, so results may differ from those it gave. In the "
    "skills sheet's column flat_amount, write yes to deal it in full, or no to keep the formula."
)
_notify_once = functools.cache(notify)


class Setup:
    """The fixed part of a battle, from which any number of `Combat`s can start."""

    def __init__(self, battle: "Battle", roster: Roster) -> None:
        self.roster, self.boss, self.party = roster, roster.boss(battle.boss), battle.party
        heroes = [roster.jobs[job] for job in battle.party]
        self.names = [*_hero_names(battle.party, self.boss.name), self.boss.name]
        self.n_moves = [len(hero.skills) + 1 for hero in heroes]  # each hero's number of moves
        self.skills: list[Skill] = []  # by slot
        self.columns: list[tuple[str, type]] = [("length", np.int64)]  # of `episode_stats`
        self.columns += [(f"reward_{term.name.lower()}", float) for term in list(Term)[1:]]
        self.columns += [
            (stat.name.lower(), float if stat <= EpisodeStat.BOSS_HP_LOWEST else np.int64)
            for stat in EpisodeStat
        ]
        self._add_fighters(battle, heroes)
        self._add_statuses([*heroes, self.boss])
        self._add_moves(battle)

        # At first the heroes go in party order, and all the turns after theirs are the boss's.
        boss_turns = self.boss.turns + (1 if self.boss.extra_turn else 0)
        self.order = np.minimum(np.arange(len(heroes) + boss_turns, dtype=np.int64), len(heroes))
        weights = vars(battle.rewards) | {"length": 0, "skills": 1}
        self.reward_weights = np.array([weights[term.name.lower()] for term in Term], np.float64)
        self.rules = self._rules(battle)

        known = FEATURES | {"chance": BOSS_HP_LOST} if self.rules.chance_is_hp_lost else FEATURES
        self.features = {name: known[name] for name in battle.sees}
        self.feature_flags = FeatureFlags(**{name: name in battle.sees for name in FEATURES})
        self.feature_sizes = {name: known[name].size or len(heroes) for name in battle.sees}
        self.n_states = math.prod(self.feature_sizes.values())
        self.n_actions = self._n_actions(self.rules.coding)
        self.masked = bool(
            len(self.stocks)
            or (self.moves["effect"] == Effect.REVIVE).any()
            or battle.without_mp == "forbidden"
            or len(set(self.n_moves)) > 1
        )
        self._announce_changed_damage()

    def _announce_changed_damage(self) -> None:
        """An older roster's results move if a defence can now take something off an amount."""
        boss = len(self.party)
        boost = min([1.0, *(skill.power for skill in self.skills if skill.effect == "buff")])
        at_worst = self.fighters.copy()
        for stat in ("attack", "magic"):
            at_worst[stat] *= np.minimum(self.statuses[stat], 1).prod()
        for stat in ("defence", "magic_defence"):
            at_worst[stat] *= np.maximum(self.statuses[stat], 1).prod()
        for who, user in enumerate(at_worst):
            targets = at_worst[:boss] if who == boss else at_worst[boss:]
            for slot, skill in enumerate(self.moves_of(who), user.first_move):
                move = self.moves[slot]
                if (
                    skill.amount
                    and skill.name in self.roster.once_flat
                    and move.effect <= Effect.MAGIC
                ):
                    least = min(base_damage(user, move, t, boost, self.rules) for t in targets)
                    if least < skill.amount:
                        _notify_once(_CHANGED.format(skill.name))

    def _add_fighters(self, battle: "Battle", heroes: Sequence[Profile]) -> None:
        self.fighters = rows(Fighter, len(heroes) + 1)
        for who, hero in enumerate(heroes):
            row = self._add_fighter(who, hero, hero.skills, battle.hero_power)
            row.place_value = math.prod(self.n_moves[who + 1 :])
            row.first_column = len(self.columns)
            counted = [ATTACK.name, *(skill.name for skill in hero.skills), "no MP"]
            self.columns += [(f"{self.names[who]}: {name}", np.int64) for name in counted]
        skills = [move.skill for move in self.roster.boss_moves[self.boss.name]]
        row = self._add_fighter(-1, self.boss, skills, battle.boss_power)
        row.max_hp = battle.boss_hp or self.boss.hp

    def _add_fighter(
        self, who: int, stats: Profile, skills: Sequence[Skill], power: float
    ) -> Fighter:
        row = self.fighters[who]
        row.max_hp, row.max_mp = stats.hp, stats.mp
        for name in Stats.__annotations__:
            scale = power if name in ("attack", "magic") else 1
            row[name] = row.base_stats[name] = getattr(stats, name) * scale
        row.evade, row.critical, row.damage_taken = stats.evade, stats.critical, 1
        row.regeneration = stats.regeneration
        row.first_move, row.n_moves = len(self.skills), len(skills) + 1
        self.skills += [ATTACK, *skills]
        return row

    def _add_statuses(self, fighters: Sequence[Profile]) -> None:
        """Lay out the statuses and elements that occur in this battle, and the items."""
        roster = self.roster
        given = [skill.status for skill in self.skills if skill.status]
        given += [name for fighter in fighters for name in fighter.starts_with]
        known = {name: roster.statuses[name] for name in given}
        elements = [s.element for s in self.skills] + [s.element for s in known.values()]
        self.status_names = list(known)
        self.kinds = [*known, *filter(None, dict.fromkeys(elements))]  # the columns of `affinities`
        self.statuses = rows(StatusRow, len(known))
        for row, status in zip(self.statuses, known.values(), strict=True):
            element = self.kinds.index(status.element) if status.element else NONE
            for column, value in (vars(status) | {"element": element}).items():
                row[column] = value
        self.first_timers = np.zeros((len(fighters), len(known)), np.int64)
        for who, fighter in enumerate(fighters):
            for name in fighter.starts_with:
                self.first_timers[who, self.kinds.index(name)] = TICKS_PER_TURN * known[name].turns
        self.affinities = np.array(
            [[roster.affinities.get((f.name, kind), 1) for kind in self.kinds] for f in fighters],
            np.float64,
        )
        self.stocks = rows(Stock, len(roster.items))
        self.stocks["full"] = list(roster.items.values())

    def _add_moves(self, battle: "Battle") -> None:
        roster, first_of_boss = self.roster, self.fighters[-1].first_move
        self.moves = rows(Move, len(self.skills))
        for slot, (move, skill) in enumerate(zip(self.moves, self.skills, strict=True)):
            move.effect = Effect[skill.effect.upper()]
            for name in ("power", "amount", "flat_amount", "mp", "hit", "status_chance"):
                move[name] = getattr(skill, name)
            if skill.targets != "one":
                move.aim = Aim[skill.targets.upper()]
            elif skill.effect == "buff":
                move.aim = Aim[battle.buff_target.upper()]
            else:
                move.aim = _USUAL_AIM.get(skill.effect, Aim.FIRST)
            move.element = self.kinds.index(skill.element) if skill.element else NONE
            move.status = self.kinds.index(skill.status) if skill.status else NONE
            move.stock = NONE
            if slot < first_of_boss:
                move.reward = (battle.skill_rewards or {}).get(skill.name, 0)
                if skill.name in roster.items:
                    move.stock = list(roster.items).index(skill.name)
        boss_moves = roster.boss_moves[self.boss.name]
        for move, given in zip(self.moves[first_of_boss + 1 :], boss_moves, strict=True):
            move.hp_from = given.hp_from
            move.hp_to = math.inf if given.hp_to == 1 else given.hp_to  # so that full HP is in it
            move.once, move.weight = given.once, 0 if given.once else given.weight
            move.plain_aim = Aim[(battle.boss_target or given.target).upper()]
            move.aim = Aim.ALL if given.skill.targets == "all" else move.plain_aim

    def _rules(self, battle: "Battle") -> Rules:
        sheet = self.roster.settings
        own = sheet.stat_weight, sheet.defence_weight, sheet.power_on_stat
        return Rules(
            *(FORMULAS[battle.damage] if battle.damage else own),
            spread=sheet.spread if battle.spread is None else battle.spread,
            critical_damage=sheet.critical_damage,
            speed_spread=sheet.speed_spread,
            extra_turn=float(self.boss.extra_turn),
            by_speed=bool(self.fighters["speed"].any()),
            buff_turns=2**40 if battle.buff_turns == "battle" else battle.buff_turns,
            no_mp=NoMp[str(battle.without_mp).upper()].value,
            coding=ActionCoding[battle.actions.upper()].value,
            chance_is_hp_lost=battle.chance == "boss_hp_lost",
            script_checks_mp=battle.script_checks_mp,
            script_buffs=battle.script_buffs,
            max_rounds=battle.max_rounds,
            potential_gamma=battle.potential_gamma,
        )

    def _n_actions(self, coding: int) -> int:
        return math.prod(self.n_moves) if coding == ActionCoding.JOINT else max(self.n_moves)

    def moves_of(self, who: int) -> list[Skill]:
        fighter = self.fighters[who]
        return self.skills[fighter.first_move : fighter.first_move + fighter.n_moves]

    def fighter_frame(self) -> pd.DataFrame:
        stats = ["max_hp", "max_mp", "attack", "magic", "defence", "magic_defence"]
        extras = "speed", "evade", "critical", "regeneration"
        stats += [name for name in extras if self.fighters[name].any()]
        stats += ["hit"] if (self.fighters["hit"] != 1).any() else []
        frame = pd.DataFrame({stat.removeprefix("max_"): self.fighters[stat] for stat in stats})
        frame["skills"] = [
            ", ".join(dict.fromkeys(skill.name for skill in self.moves_of(who) if skill != ATTACK))
            for who in range(len(self.fighters))
        ]
        return frame.set_index(pd.Index(self.names, name="fighter"))

    def called(self, hero: int) -> str:
        """A hero in a sentence: "the thief", but "thief 2"."""
        name = self.names[hero]
        return f"the {name}" if name == self.party[hero] else name

    def __deepcopy__(self, memo: object) -> "Setup":
        return self  # it never changes

    def start(
        self, script: str | None = None, *, by_hero: bool = False, log: bool = False
    ) -> BattleCore:
        """A new battle. Scripts and people command `by_hero`, however actions are coded."""
        rules = self.rules
        if by_hero or script in SCRIPTS:
            rules = rules._replace(coding=ActionCoding.EACH.value)
        now, heroes = rows(CombatState), self.fighters[:-1]
        potentials = self.reward_weights[[Term.POTENTIAL_HEALTH, Term.POTENTIAL_BUFF]]
        now["masked"], now["shaped"] = self.masked, potentials.any()
        now["full_hp"], now["full_mp"] = heroes["max_hp"].sum(), heroes["max_mp"].sum()
        events_a_turn = 3 * len(self.fighters) + 2 * len(self.statuses)  # at most
        return BattleCore(
            fighters=self.fighters.copy(),
            moves=self.moves.copy(),
            now=now,
            events=rows(EventRow, rules.max_rounds * len(self.order) * events_a_turn if log else 0),
            statuses=self.statuses,
            stocks=self.stocks.copy(),
            timers=np.zeros_like(self.first_timers),
            first_timers=self.first_timers,
            affinities=self.affinities,
            order=self.order.copy(),
            tactics=rows(Tactic, 0),
            features=self.feature_flags,
            rules=rules,
            reward_weights=self.reward_weights,
            legal=np.ones(self._n_actions(rules.coding), np.bool_),
            episode_stats=np.zeros(len(self.columns)),
        )


def _hero_names(party: Sequence[str], boss: str) -> list[str]:
    """Each hero's job. Where the party has several of it, a number that makes the name unique."""
    names: list[str] = []
    for job in party:
        numbered = (f"{job} {number}" for number in itertools.count(1))
        free = (name for name in numbered if name not in (*names, *party, boss))
        names.append(next(free) if party.count(job) > 1 else job)
    return names
