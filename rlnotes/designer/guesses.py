"""The rules that the search tries: first guesses from what each skill does, and small changes."""

import random
from collections.abc import Sequence
from typing import TypeVar

from rlnotes.designer.rules import MAX_CONDITIONS, MAX_RULES, Condition, Rule
from rlnotes.rpg.roster import ATTACK, Skill
from rlnotes.rpg.rules.damage import base_damage, hit_chance
from rlnotes.rpg.rules.rows import NOBODY, Effect
from rlnotes.rpg.rules.tactics import Sign
from rlnotes.rpg.setup import Setup

T = TypeVar("T")
Jobs = dict[str, tuple[Rule, ...]]
_SHARES = (0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9)
_ROUNDS = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 50, 100, 150)
_LEVELS: dict[Sign, Sequence[float]] = {
    **dict.fromkeys([sign for sign in Sign if Sign.NOTHING < sign < Sign.ROUND], _SHARES),
    **dict.fromkeys([Sign.FALLEN, Sign.HARMED], (1, 2)),
    **dict.fromkeys([Sign.BUFFED, Sign.BOSS_BUFFED], (1,)),
    **dict.fromkeys([Sign.BOSS_STATUS, Sign.OWN_STATUS, Sign.PARTY_STATUS], (1, 2)),
    Sign.ROUND: _ROUNDS,
}
_URGENCY = ["revive", "heal", "restore_mp", "cure", "aid", "afflict", "buff", "guard"]


class Guesser:
    def __init__(self, setup: Setup, seed: int) -> None:
        self.setup, self.draw = setup, random.Random(seed).random  # the same in every Python
        self.heroes = {job: setup.party.index(job) for job in setup.party}
        self.moves = {
            job: {skill.name: skill for skill in setup.moves_of(who)}
            for job, who in self.heroes.items()
        }
        effects = {skill.effect for skill in setup.skills}
        self.topics = [(sign, "") for sign in _LEVELS if sign <= Sign.FALLEN]
        self.topics += [(Sign.BOSS_HP, ""), (Sign.LOWEST_HP, "")]  # which matter most often
        self.topics += [(Sign.BUFFED, ""), (Sign.BOSS_BUFFED, "")] * ("buff" in effects)
        self.topics += [(Sign.HARMED, "")] * bool(setup.status_names)
        boss = setup.fighters[-1].first_move
        for slot, skill in enumerate(setup.skills):
            on_boss = (setup.moves[slot].effect <= Effect.AFFLICT) == (slot < boss)
            if skill.status:
                self.topics.append((Sign.BOSS_STATUS if on_boss else Sign.OWN_STATUS, skill.status))
        self.topics += [(Sign.BOSS_STATUS, status) for status in setup.boss.starts_with]

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.draw() * len(options))]

    def first(self, share: float) -> Jobs:
        """Each job's skills at their obvious moments, the most urgent first, and each with a chance
        of `share`. Then its attacks, hardest first."""
        jobs = {}
        for job, moves in self.moves.items():
            skills = sorted(moves.values(), key=lambda skill: self._rank(job, skill))
            timed = [self._obvious(skill) for skill in skills if skill.effect in _URGENCY[:-1]]
            timed += [self._obvious(s) for s in skills if s.status and s.effect not in _URGENCY]
            blows = [Rule(skill.name) for skill in skills if skill.effect not in _URGENCY]
            blows = blows[: blows.index(Rule(ATTACK.name))][:2]
            kept = [rule for rule in timed if self.draw() < share]
            jobs[job] = (*kept[: MAX_RULES - len(blows)], *blows)
        return jobs

    def _rank(self, job: str, skill: Skill) -> tuple[int, float]:
        if skill.effect in _URGENCY:
            return _URGENCY.index(skill.effect), -skill.mp
        setup = self.setup
        hero, boss = setup.fighters[self.heroes[job]], setup.fighters[-1]
        move = setup.moves[hero.first_move + list(self.moves[job]).index(skill.name)]
        damage = base_damage(hero, move, boss, 1.0, setup.rules) * hit_chance(hero, move, boss)
        damage *= 1 if move.element == NOBODY else setup.affinities[-1, move.element]
        return len(_URGENCY), -damage

    def _obvious(self, skill: Skill) -> Rule:
        level, own = self.pick(_SHARES[1:7]), skill.targets == "self"
        hurt = Sign.OWN_HP if own else Sign.PARTY_HP if skill.targets == "all" else Sign.LOWEST_HP
        when = {
            "heal": Condition(hurt, True, self.pick(_SHARES[3:8])),
            "guard": Condition(Sign.OWN_HP if skill.targets == "one" else hurt, True, level),
            "restore_mp": Condition(Sign.OWN_MP if own else Sign.LOWEST_MP, True, level),
            "cure": Condition(Sign.HARMED, False, 1),
            "aid": Condition(Sign.OWN_STATUS if own else Sign.PARTY_STATUS, True, 1, skill.status),
        }.get(skill.effect)
        if skill.status and skill.effect in ("physical", "magic", "afflict"):
            when = Condition(Sign.BOSS_STATUS, True, 1, skill.status)
        return Rule(skill.name, (when,) if when else ())

    def _condition(self) -> Condition:
        sign, status = self.pick(self.topics)
        return Condition(sign, self.draw() < 0.5, self.pick(_LEVELS[sign]), status)

    def changed(self, jobs: Jobs) -> Jobs:
        """The same rules but for one, which is new, gone, moved or altered."""
        job, luck = self.pick(list(jobs)), self.draw()
        rules = list(jobs[job])
        if luck < 0.3 or not rules:
            rule = self._obvious(self.pick(list(self.moves[job].values())))
            for _ in range(self.pick((0, 0, 1, 1, 2))):
                rule = self._altered(rule, job)
            if len(rules) == MAX_RULES:
                rules.remove(self.pick(rules))
            rules.insert(self.pick(range(len(rules) + 1)), rule)
        else:
            rule = rules.pop(place := self.pick(range(len(rules))))
            if luck < 0.42:
                rules.insert(self.pick(range(len(rules) + 1)), rule)
            elif luck < 0.9:
                rules.insert(place, self._altered(rule, job))
        return jobs | {job: tuple(dict.fromkeys(rules))}

    def _altered(self, rule: Rule, job: str) -> Rule:
        conditions, luck = list(rule.conditions), self.draw()
        if luck < 0.08:
            return rule._replace(move=self.pick(list(self.moves[job])))
        if not conditions or (luck < 0.4 and len(conditions) < MAX_CONDITIONS):
            conditions.append(self._condition())
        else:
            old = conditions.pop(place := self.pick(range(len(conditions))))
            if luck < 0.5:
                conditions.insert(place, self._condition())
            elif luck < 0.9:
                near = sorted(_LEVELS[old.sign], key=lambda level: abs(level - old.level))
                conditions.insert(place, old._replace(level=self.pick(near[1:5] or near)))
        return Rule(rule.move, tuple(dict.fromkeys(conditions)))


def simpler(jobs: Jobs, job: str, place: int) -> list[Jobs]:
    """The rules without one of a job's, and then without each of its conditions."""
    before, rule, after = jobs[job][:place], jobs[job][place], jobs[job][place + 1 :]
    looser = [
        (Rule(rule.move, tuple(c for c in rule.conditions if c != dropped)),)
        for dropped in rule.conditions
    ]
    return [jobs | {job: (*before, *middle, *after)} for middle in [(), *looser]]
