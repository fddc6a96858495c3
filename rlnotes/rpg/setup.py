"""Lays a battle's settings and roster out as the arrays that the rules work on."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlnotes._util.progress import notify
from rlnotes._util.rows import rows
from rlnotes.rpg.roster import ATTACK, Profile, Skill
from rlnotes.rpg.rules.damage import base_damage
from rlnotes.rpg.rules.rounds import BattleCore
from rlnotes.rpg.rules.rows import (
    NOBODY,
    Aim,
    Coding,
    Effect,
    Fact,
    Fighter,
    Line,
    Move,
    NoMp,
    Now,
    Rules,
    Sees,
    Stats,
    Status,
    Stock,
    Tactic,
    Term,
)
from rlnotes.rpg.rules.scripts import SCRIPTS
from rlnotes.rpg.rules.statuses import HALVES
from rlnotes.rpg.settings import SIGHTS, BattleSettings

# The weight of the stat, the weight of the defence, and whether power multiplies the stat alone.
FORMULAS = {
    "dragon_quest": (0.5, 0.25, False),
    "power_on_stat": (0.5, 0.25, True),
    "minus_defence": (1.0, 1.0, True),
    "minus_half_defence": (1.0, 0.5, True),
}
_USUAL_AIM = {"heal": Aim.MOST_HURT, "guard": Aim.SELF} | dict.fromkeys(
    ["aid", "restore_mp", "cure"], Aim.NEEDIEST
)
_CHANGED = (
    "A high defence now takes something off the amount of {!r}, as the damage formula says. "
    "rlnotes 0.1 dealt that amount in full, so results may differ from those it gave. In the "
    "skills sheet's column flat_amount, write yes to deal it in full, or no to keep the formula."
)
_tell_once = functools.cache(notify)


class Setup:
    """The fixed part of a battle, from which any number of `Combat`s can start."""

    def __init__(self, battle: BattleSettings) -> None:
        roster, boss = battle._roster, battle._boss
        self.roster, self.boss, self.party = roster, boss, battle.party
        heroes = [roster.jobs[job] for job in battle.party]
        self.names = [*_hero_names(battle.party, boss.name), boss.name]
        self.skills: list[Skill] = []  # by slot
        self.columns: list[tuple[str, type]] = [("length", np.int64)]
        self.columns += [(f"reward_{term.name.lower()}", float) for term in list(Term)[1:]]
        self.columns += [
            (f.name.lower(), float if f <= Fact.BOSS_HP_LOWEST else np.int64) for f in Fact
        ]
        self.fighters = rows(Fighter, len(heroes) + 1)
        for who, hero in enumerate(heroes):
            row = self._add_fighter(who, hero, hero.skills, battle.hero_power)
            row.place = math.prod(len(other.skills) + 1 for other in heroes[who + 1 :])
            row.first_count = len(self.columns)
            used = [ATTACK.name, *(skill.name for skill in hero.skills), "no MP"]
            self.columns += [(f"{self.names[who]}: {name}", np.int64) for name in used]
        habits = roster.boss_moves[boss.name]
        row = self._add_fighter(-1, boss, [habit.skill for habit in habits], battle.boss_power)
        row.max_hp = battle.boss_hp or boss.hp
        turns = len(heroes) + boss.turns + bool(boss.extra_turn)
        self.order = np.minimum(np.arange(turns, dtype=np.int64), len(heroes))
        self._add_statuses(battle, [*heroes, boss])
        self._add_moves(battle)

        weights = vars(battle.rewards) | {"length": 0, "skills": 1}
        self.pay = np.array([weights[term.name.lower()] for term in Term], np.float64)
        self.rules = _rules(battle, by_speed=bool(self.fighters["speed"].any()))
        self.sees = Sees(*(name in battle.sees for name in SIGHTS))
        self.levels = {name: SIGHTS[name] or len(heroes) for name in battle.sees}
        self.n_states = math.prod(self.levels.values())
        self.choices = [len(hero.skills) + 1 for hero in heroes]
        self.n_actions = self._n_actions(self.rules.coding)
        limited = len(self.stocks) or (self.moves["effect"] == Effect.REVIVE).any()
        self.masked = bool(limited or battle.without_mp == "forbidden" or np.ptp(self.choices))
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
                        _tell_once(_CHANGED.format(skill.name))

    def _add_fighter(
        self, who: int, stats: Profile, skills: Sequence[Skill], power: float
    ) -> Fighter:
        row = self.fighters[who]
        row.max_hp, row.max_mp = stats.hp, stats.mp
        for name in Stats.__annotations__:
            scale = power if name in ("attack", "magic") else 1
            row[name] = row.own[name] = getattr(stats, name) * scale
        row.evade, row.critical, row.damage_taken = stats.evade, stats.critical, 1
        row.regeneration = stats.regeneration
        row.first_move, row.n_moves = len(self.skills), len(skills) + 1
        self.skills += [ATTACK, *skills]
        return row

    def _add_statuses(self, battle: BattleSettings, fighters: Sequence[Profile]) -> None:
        roster = battle._roster
        given = [skill.status for skill in self.skills if skill.status]
        given += [name for fighter in fighters for name in fighter.starts_with]
        known = {name: roster.statuses[name] for name in given}
        elements = [s.element for s in self.skills] + [s.element for s in known.values()]
        self.status_names = list(known)
        self.kinds = [*known, *filter(None, dict.fromkeys(elements))]
        self.statuses = rows(Status, len(known))
        for row, status in zip(self.statuses, known.values(), strict=True):
            element = self.kinds.index(status.element) if status.element else NOBODY
            for column, value in (vars(status) | {"element": element}).items():
                row[column] = value
        self.first_timers = np.array(
            [[HALVES * s.turns * (n in f.starts_with) for n, s in known.items()] for f in fighters],
            np.int64,
        )
        self.affinities = np.array(
            [[roster.affinities.get((f.name, kind), 1) for kind in self.kinds] for f in fighters],
            np.float64,
        )
        self.stocks = rows(Stock, len(roster.items))
        self.stocks["full"] = list(roster.items.values())

    def _add_moves(self, battle: BattleSettings) -> None:
        roster, first_of_boss = battle._roster, self.fighters[-1].first_move
        self.moves = rows(Move, len(self.skills))
        for slot, (move, skill) in enumerate(zip(self.moves, self.skills, strict=True)):
            move.effect = Effect[skill.effect.upper()]
            for name in ("power", "amount", "flat_amount", "mp", "hit", "status_chance"):
                move[name] = getattr(skill, name)
            aim = battle.buff_target if skill.targets == "one" else skill.targets
            usual = _USUAL_AIM.get(skill.effect, Aim.FIRST)
            is_named = skill.targets != "one" or skill.effect == "buff"
            move.aim = Aim[aim.upper()] if is_named else usual
            move.element = self.kinds.index(skill.element) if skill.element else NOBODY
            move.status = self.kinds.index(skill.status) if skill.status else NOBODY
            move.pay = (battle.skill_rewards or {}).get(skill.name, 0) * (slot < first_of_boss)
            is_item = skill.name in roster.items and slot < first_of_boss
            move.stock = list(roster.items).index(skill.name) if is_item else NOBODY
        habits = roster.boss_moves[battle._boss.name]
        for move, habit in zip(self.moves[first_of_boss + 1 :], habits, strict=True):
            move.hp_from, move.hp_to = habit.hp_from, math.inf if habit.hp_to == 1 else habit.hp_to
            move.once, move.weight = habit.once, 0 if habit.once else habit.weight
            move.plain_aim = Aim[(battle.boss_target or habit.target).upper()]
            move.aim = Aim.ALL if habit.skill.targets == "all" else move.plain_aim

    def _n_actions(self, coding: int) -> int:
        return math.prod(self.choices) if coding == Coding.JOINT else max(self.choices)

    def moves_of(self, who: int) -> list[Skill]:
        fighter = self.fighters[who]
        return self.skills[fighter.first_move : fighter.first_move + fighter.n_moves]

    def fighter_frame(self) -> pd.DataFrame:
        stats = ["max_hp", "max_mp", "attack", "magic", "defence", "magic_defence"]
        extras = "speed", "evade", "critical", "regeneration"
        stats += [name for name in extras if self.fighters[name].any()]
        stats += ["hit"] if (self.fighters["hit"] != 1).any() else []
        frame = pd.DataFrame({stat.removeprefix("max_"): self.fighters[stat] for stat in stats})
        known = map(self.moves_of, range(len(self.fighters)))
        frame["skills"] = [", ".join({s.name: 0 for s in own if s != ATTACK}) for own in known]
        return frame.set_index(pd.Index(self.names, name="fighter"))

    def called(self, hero: int) -> str:
        """A hero in a sentence: "the thief", but "thief 2"."""
        return f"{'the ' * (self.names[hero] == self.party[hero])}{self.names[hero]}"

    def __deepcopy__(self, memo: Any) -> "Setup":
        return self  # it never changes

    def start(
        self, script: str | None = None, *, by_hero: bool = False, log: bool = False
    ) -> BattleCore:
        """A new battle. Scripts and people command `by_hero`, however actions are coded."""
        by_hero |= script in SCRIPTS
        rules = self.rules._replace(coding=Coding.EACH.value) if by_hero else self.rules
        now, heroes = rows(Now), self.fighters[:-1]
        potentials = self.pay[[Term.POTENTIAL_HEALTH, Term.POTENTIAL_BUFF]]
        now["masked"], now["shaped"] = self.masked, potentials.any()
        now["full_hp"], now["full_mp"] = heroes["max_hp"].sum(), heroes["max_mp"].sum()
        a_turn = 3 * len(self.fighters) + 2 * len(self.statuses)  # events, at most
        return BattleCore(
            fighters=self.fighters.copy(),
            moves=self.moves.copy(),
            now=now,
            events=rows(Line, rules.max_rounds * len(self.order) * a_turn if log else 0),
            statuses=self.statuses,
            stocks=self.stocks.copy(),
            timers=np.zeros_like(self.first_timers),
            first_timers=self.first_timers,
            affinities=self.affinities,
            order=self.order.copy(),
            tactics=rows(Tactic, 0),
            sees=self.sees,
            rules=rules,
            pay=self.pay,
            legal=np.ones(self._n_actions(rules.coding), np.bool_),
            episode_stats=np.zeros(len(self.columns)),
        )


def _rules(battle: BattleSettings, by_speed: bool) -> Rules:
    sheet = battle._roster.settings
    own = sheet.stat_weight, sheet.defence_weight, sheet.power_on_stat
    return Rules(
        *(FORMULAS[battle.damage] if battle.damage else own),
        spread=sheet.spread if battle.spread is None else battle.spread,
        critical_damage=sheet.critical_damage,
        speed_spread=sheet.speed_spread,
        extra_turn=float(battle._boss.extra_turn),
        by_speed=by_speed,
        buff_turns=2**40 if battle.buff_turns == "battle" else battle.buff_turns,
        no_mp=NoMp[str(battle.without_mp).upper()].value,
        coding=Coding[battle.actions.upper()].value,
        chance_is_hp_lost=battle.chance == "boss_hp_lost",
        script_checks_mp=battle.script_checks_mp,
        script_buffs=battle.script_buffs,
        max_rounds=battle.max_rounds,
        potential_gamma=battle.potential_gamma,
    )


def _hero_names(party: Sequence[str], boss: str) -> list[str]:
    """Each hero's job. Where the party has several of it, a number that makes the name unique."""
    names: list[str] = []
    for job in party:
        numbered = (f"{job} {number}" for number in itertools.count(1))
        free = (name for name in numbered if name not in (*names, *party, boss))
        names.append(next(free) if party.count(job) > 1 else job)
    return names
