"""The rules that the search tries: initial ones from what each skill does, and mutations."""

import random
from collections.abc import Sequence
from typing import TypeVar

from rlnotes.designer.rules import MAX_CONDITIONS, MAX_RULES, Condition, Rule
from rlnotes.rpg.roster import ATTACK, Skill
from rlnotes.rpg.rules.combat import NONE, Effect
from rlnotes.rpg.rules.damage import base_damage, hit_chance
from rlnotes.rpg.rules.moves import restored_amount
from rlnotes.rpg.rules.scripts import HEAL_UNDER, SCRIPTS
from rlnotes.rpg.rules.tactics import Quantity
from rlnotes.rpg.setup import Setup

T = TypeVar("T")
JobRules = dict[str, tuple[Rule, ...]]  # each job's rules, in order
_SHARES = (0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9)
_ROUNDS = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 50, 100, 150)
# The levels that a condition on each quantity may have.
_LEVELS: dict[Quantity, Sequence[float]] = {
    **dict.fromkeys(
        [quantity for quantity in Quantity if Quantity.NOTHING < quantity < Quantity.ROUND], _SHARES
    ),
    **dict.fromkeys([Quantity.FALLEN, Quantity.HARMED], (1, 2)),
    **dict.fromkeys([Quantity.BUFFED, Quantity.BOSS_BUFFED], (1,)),
    **dict.fromkeys([Quantity.BOSS_STATUS, Quantity.OWN_STATUS, Quantity.PARTY_STATUS], (1, 2)),
    Quantity.ROUND: _ROUNDS,
}
# The effects that deal no damage, the most urgent first.
_URGENCY = ["revive", "heal", "restore_mp", "cure", "aid", "afflict", "buff", "guard"]


class Mutator:
    """Makes up rules at random, for one battle."""

    def __init__(self, setup: Setup, seed: int) -> None:
        self.setup = setup
        self.draw = random.Random(seed).random  # the only method that is the same in every Python
        self.heroes = {job: setup.party.index(job) for job in setup.party}
        self.moves = {
            job: {skill.name: skill for skill in setup.moves_of(who)}
            for job, who in self.heroes.items()
        }
        self.subjects = _subjects(setup)
        self.ranked: dict[str, list[Skill]] = {}
        self.attacks: dict[str, list[Rule]] = {}  # those that are harder than the plain one
        for job, moves in self.moves.items():
            self.ranked[job] = sorted(moves.values(), key=lambda skill: self._rank(job, skill))
            attacks = [Rule(s.name) for s in self.ranked[job] if s.effect not in _URGENCY]
            self.attacks[job] = attacks[: attacks.index(Rule(ATTACK.name))]

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.draw() * len(options))]

    def initial_rules(self, keep: float) -> JobRules:
        """Each job's skills at their natural moments, the most urgent first, each kept with the
        probability `keep`. Then its attacks, hardest first."""
        jobs = {}
        for job, skills in self.ranked.items():
            timed = [self.natural_rule(skill) for skill in skills if skill.effect in _URGENCY[:-1]]
            timed += [self.natural_rule(s) for s in skills if s.status and s.effect not in _URGENCY]
            attacks = self.attacks[job][:2]
            kept = [rule for rule in timed if self.draw() < keep]
            jobs[job] = (*kept[: MAX_RULES - len(attacks)], *attacks)
        return jobs

    def script_rules(self, script: str) -> JobRules:
        """A script as rules: revive, heal at low HP, and else make the hardest attack."""
        jobs, low = {}, Condition(Quantity.LOWEST_HP, True, HEAL_UNDER[SCRIPTS.index(script)])
        for job, moves in self.moves.items():
            hero = self.setup.fighters[self.heroes[job]]
            rows = self.setup.moves[hero.first_move :]
            healed = {
                m: restored_amount(row, hero.max_hp) for m, row in zip(moves, rows, strict=False)
            }
            heals = sorted(
                (m for m in moves if moves[m].effect == "heal"), key=lambda m: -healed[m]
            )
            rules = [Rule(move) for move in moves if moves[move].effect == "revive"]
            rules += [Rule(move, (low,)) for move in heals]
            buffs = [Rule(move) for move in moves if moves[move].effect == "buff"]
            rules += self.attacks[job] + (buffs if self.setup.rules.script_buffs else [])
            jobs[job] = tuple(rules[:MAX_RULES])
        return jobs

    def _rank(self, job: str, skill: Skill) -> tuple[int, float]:
        """The key that sorts skills by urgency, and then attacks by their expected damage."""
        if skill.effect in _URGENCY:
            return _URGENCY.index(skill.effect), -skill.mp
        setup = self.setup
        hero, boss = setup.fighters[self.heroes[job]], setup.fighters[-1]
        move = setup.moves[hero.first_move + list(self.moves[job]).index(skill.name)]
        damage = base_damage(hero, move, boss, 1.0, setup.rules) * hit_chance(hero, move, boss)
        if move.element != NONE:
            damage *= setup.affinities[-1, move.element]
        return len(_URGENCY), -damage

    def natural_rule(self, skill: Skill) -> Rule:
        """A rule that uses the skill when one would expect, such as a heal at low HP."""
        level, own = self.pick(_SHARES[1:7]), skill.targets == "self"
        hurt = {"self": Quantity.OWN_HP, "all": Quantity.PARTY_HP}.get(
            skill.targets, Quantity.LOWEST_HP
        )
        when = {
            "heal": Condition(hurt, True, self.pick(_SHARES[3:8])),
            "guard": Condition(Quantity.OWN_HP if skill.targets == "one" else hurt, True, level),
            "restore_mp": Condition(Quantity.OWN_MP if own else Quantity.LOWEST_MP, True, level),
            "cure": Condition(Quantity.HARMED, False, 1),
            "aid": Condition(
                Quantity.OWN_STATUS if own else Quantity.PARTY_STATUS, True, 1, skill.status
            ),
        }.get(skill.effect)
        if skill.status and skill.effect in ("physical", "magic", "afflict"):
            when = Condition(Quantity.BOSS_STATUS, True, 1, skill.status)
        return Rule(skill.name, (when,) if when else ())

    def _condition(self) -> Condition:
        quantity, status = self.pick(self.subjects)
        return Condition(quantity, self.draw() < 0.5, self.pick(_LEVELS[quantity]), status)

    def mutated(self, jobs: JobRules, repeat: float) -> JobRules:
        """The same rules but for one, which is new, gone, moved or altered. With the probability
        `repeat`, they are then mutated again."""
        job, roll = self.pick(list(jobs)), self.draw()
        rules = list(jobs[job])
        if roll < 0.3 or not rules:  # add one
            rule = self.natural_rule(self.pick(list(self.moves[job].values())))
            for _ in range(self.pick((0, 0, 1, 1, 2))):
                rule = self._mutated_rule(rule, job)
            if len(rules) == MAX_RULES:
                rules.remove(self.pick(rules))
            rules.insert(self.pick(range(len(rules) + 1)), rule)
        else:  # take one out, and most often put it back
            place = self.pick(range(len(rules)))
            rule = rules.pop(place)
            if roll < 0.42:  # elsewhere
                rules.insert(self.pick(range(len(rules) + 1)), rule)
            elif roll < 0.9:  # altered
                rules.insert(place, self._mutated_rule(rule, job))
        jobs = jobs | {job: tuple(dict.fromkeys(rules))}
        return self.mutated(jobs, repeat) if repeat and self.draw() < repeat else jobs

    def _mutated_rule(self, rule: Rule, job: str) -> Rule:
        """The rule with another move, or with a condition added, replaced, shifted or removed."""
        conditions, roll = list(rule.conditions), self.draw()
        if roll < 0.08:
            return rule._replace(move=self.pick(list(self.moves[job])))
        if not conditions or (roll < 0.4 and len(conditions) < MAX_CONDITIONS):
            conditions.append(self._condition())
        else:
            place = self.pick(range(len(conditions)))
            old = conditions.pop(place)
            if roll < 0.5:
                conditions.insert(place, self._condition())
            elif roll < 0.9:
                near = sorted(_LEVELS[old.quantity], key=lambda level: abs(level - old.level))
                conditions.insert(place, old._replace(level=self.pick(near[1:5] or near)))
        return Rule(rule.move, tuple(dict.fromkeys(conditions)))


def _subjects(setup: Setup) -> list[tuple[Quantity, str]]:
    """What a condition can be about in this battle: a quantity, and its status if it has one."""
    quantities = [quantity for quantity in _LEVELS if quantity <= Quantity.FALLEN]
    quantities += [
        Quantity.BOSS_HP,
        Quantity.LOWEST_HP,
    ]  # listed twice, since they matter most often
    if any(skill.effect == "buff" for skill in setup.skills):
        quantities += [Quantity.BUFFED, Quantity.BOSS_BUFFED]
    if setup.status_names:
        quantities.append(Quantity.HARMED)
    subjects = [(quantity, "") for quantity in quantities]
    for slot, skill in enumerate(setup.skills):
        if skill.status:
            is_hostile = setup.moves[slot].effect <= Effect.AFFLICT
            is_heros = slot < setup.fighters[-1].first_move
            quantity = Quantity.BOSS_STATUS if is_hostile == is_heros else Quantity.OWN_STATUS
            subjects.append((quantity, skill.status))
    return subjects + [(Quantity.BOSS_STATUS, status) for status in setup.boss.starts_with]


def simpler(jobs: JobRules, job: str, place: int) -> list[JobRules]:
    """The rules without one of a job's, and then without each of its conditions."""
    before, rule, after = jobs[job][:place], jobs[job][place], jobs[job][place + 1 :]
    looser = [
        (Rule(rule.move, tuple(c for c in rule.conditions if c != dropped)),)
        for dropped in rule.conditions
    ]
    return [jobs | {job: (*before, *middle, *after)} for middle in [(), *looser]]
