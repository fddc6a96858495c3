"""Seeded random learners. Most lines can be compiled, and a few are where numba goes wrong.

In a pattern, a capital letter in braces stands for any expression of a type: Int, Float, Bool, List
of floats, Array of floats, or Place, which is an index below 4.
"""

# ruff: noqa: E501

import linecache
import math
import random
import re
from collections import defaultdict, deque

import numpy as np

LEAVES = {
    "I": "i|j|state|action|episode|0|1|2|7|-3|counts[action]",
    "F": "x|y|reward|q[state, action]|0.0|0.5|-2.5|1e-3|2.675|mixed",
    "B": "flag|done|True|reward > 0",
    "L": "items|others|[x, y, 0.5, reward]",
    "A": "row|q[state]|q[after]|q[:4, action]",
    "P": "action|0|3|-1",
}
EXPRESSIONS = {
    "I": """{I} + {I}|{I} - {I}|{I} * {I}|{I} // 3|{I} % 5|{I} % -3|-{I}|abs({I})|~{I}|{I} & {I}|{I} ^ {I}
        |{I} >> 1|{I} ** 2|{I} + {B}|{B} * {I}|int({F})|int({B})|round({F})|math.floor({F})|len({L})
        |max({I}, {I})|np.argmax({A})|{A}.argmin()|np.argmax({L})|np.sum({A} > {F})|len(legal)
        |{I} if {B} else {I}|sum([{B}, {B}])|rng.integers(5)|rng.integers(-2, 9)|rng.choice(legal)
        |np.random.randint(6)|np.random.choice(legal)|random.randint(0, 7)|random.randrange(4)
        |random.choice(legal)|rng.choice(4, p=SHARES)|np.random.choice(4, p=SHARES)|divmod({I}, 4)[1]
        |max(legal, key=lambda a: q[state, a])|len(np.where({A} == {F})[0])|len(seen)""",
    "F": """{F} + {F}|{F} - {F}|{F} * {F}|{F} / 3|{I} / 7|{F} * {I}|{B} * {F}|{F} // 0.3|{F} % -1.5|-{F}
        |abs({F})|{F} ** 2|abs({F}) ** 0.5|0.9 ** {P}|float({I})|max({F}, {F})|min({F}, 1)|max(0, {F})
        |max({L})|min({A})|sum({A})|np.sum({L})|np.mean({L})|{A}.sum()|np.mean({A})|{A}.max()|q.mean()
        |np.min({A})|{A}[{P}]|{L}[-1]|np.exp(-abs({F}))|math.exp(min({F}, 9))|np.log(abs({F}) + 1)
        |math.sqrt(abs({F}))|np.tanh({F})|math.cos({F})|np.sign({F})|np.clip({F}, -1, 1)|row @ q[state]
        |{F} if {B} else {I}|rng.random()|rng.normal(1, 2)|rng.uniform(-1, 1)|np.random.rand()
        |np.random.normal()|random.random()|random.uniform(0, 2)|table[state, {P}]|halved({F})
        |q[state, legal].max()|meter.add({F})|np.maximum({F}, {F})|np.mean(recent)|SHARES[{P}]""",
    "B": """{F} < {F}|{F} == {F}|{I} >= {F}|{I} != {I}|not {B}|{B} and {B}|{B} or {B}|{B} & {B}|not {F}
        |{I} in legal|{I} < {I} <= {I}|bool({L})|np.any({A} > {F})|all({A} < {F})|np.isnan({F})
        |(state, {P}) in table|{B} == {B}""",
    "L": """{L} + {L}|{L}[-3:]|{L}[::-1]|[v * {F} for v in {L}[:5]]|[{F}] * 2|list({A})|{A}.tolist()
        |[v for v in reversed({L})]|[u + v for u, v in zip({L}, {A})]|sorted({L})""",
    "A": """{A} + {A}|{A} * {F}|{I} - {A}|{A} / 3|{A} ** 2|-{A}|np.abs({A})|np.exp(-np.abs({A}))
        |{A} * ({A} > {F})|np.where({A} > {F}, {A}, 0)|np.maximum({A}, {F})|{A}[::-1]|{A}.copy()
        |np.cumsum({A})|q.sum(axis=0)|q.mean(axis=1)[:4]|rng.random(4)|np.array(SHARES)|{A}[legal]""",
    "P": "{I} % 4",
}
HAZARDS = {
    "I": """{B} + {B}|~{B}|-{B}|{I} << 40|{I} * 2**31 * 2**31|int({F} * 1e30)|{I} ** {I}|{I} // {I}
        |len(legal * 2)|list({{I}, {I}, 9})[0]|{B} if {B} else {I}|counts[{B}].size|{L}.index({F})""",
    "F": """round({F}, 2)|np.float32({F})|math.log({F})|math.exp({F} * 999)|{F} / {F}|{F} ** {F}|unset
        |{L}[{I}]|{A}[{I}]|np.inf|np.nan|sum({L})|np.std({A})|{A}[{A} > {F}].max()|q[{I}, {I}]""",
    "B": "{B} is True|{F} in {L}|bool({A})|legal == [0, 1, 2, 3]",
    "L": "[{I}] * 4|[0] * 4|{L}[{I}:{I}]",
    "A": "{A} ** 3|{A} / {A}|np.full(4, {F})|np.array({L})|{A}[1:]|np.zeros(4, int)|np.sort({A})",
    "P": "{I}",
}
STATEMENTS = """i = {I} % 99|j += {P}|x = np.tanh({F})|y += 0.1 * {F}|mixed = {F}|mixed = {P}|flag = {B}
    |i, j = j, i|x, y = y, x|items.append({F})|items[0] = {F}|others = {L}[:9]|others = items
    |items += {L}[:2]|row = {A} / 9|row = q[state]|row[{P}] = {F}|row += {A} / 9|row *= 0.5
    |row[1:] += row[:-1] / 9|row[1:] = row[:-1]|row[row > {F}] = 0|q[{P}] = {A} / 9|q[after, :] = {F}
    |counts[{P}] += 1|counts[{P}] += {B}|table[state, {P}] += {F}|recent.append({F})|seen[{P}] = {F}"""
HAZARDOUS = "counts[{P}] = {F}|unset = {F}|i = {I}|row += {A}[1:]|whole[{P}] += {F}|q[{I}] = {F}"
BLOCKS = "if {B}:|if reward > 0:|for j in range({P}):|for x in {A}:|for i, y in enumerate({A}):"

FRAME = """
def learner(game, episodes, rng):
    q, counts, whole = np.zeros((game.n_states, 4)), np.zeros(4, dtype=int), [0] * 4
    i, j, x, y, mixed, flag, row = 1, 2, 0.3, -0.7, 0, False, np.ones(4)
    others, noted, meter = [1.5], [], Meter()
    table, recent, seen = defaultdict(float), deque(maxlen=3), {}
    table[0, 0] = seen[0] = 0.5
    recent.append(0.25)
    if episodes < 0:
        unset = 0.0
    for episode in range(episodes):
        state, items = game.reset(rng), [0.25, -1.0]
        for _ in range(game.max_steps):
            legal = game.legal_actions()
            action = rng.choice(legal)
            after, reward, done = game.step(action, rng)
            q[state, action] += 0.1 * (reward + 0.9 * q[after].max() - q[state, action])
            items, others = items[-6:], others[-6:]
BODY
            state = after
            if done:
                break
        noted.append(np.array([i, j, x, y, mixed, 1.0 * flag, len(items), items[-1], others[0]], float))
    return q, noted, row, counts, whole, table, recent, seen, meter.total, rng.random()
"""


def halved(value):
    return value / 2


class Meter:
    def __init__(self):
        self.total = 0

    def add(self, amount):
        self.total = self.total / 2 + amount
        return self.total


def source(seed, lines=6, hazard=0.02):
    pick = random.Random(seed)

    def one_of(options):
        return pick.choice(options.split("|")).strip()

    def fill(pattern, depth):
        return re.sub(r"\{([IFBLAP])\}", lambda found: expression(found[1], depth), pattern)

    def expression(kind, depth):
        if not depth or pick.random() < 0.25:
            return f"({one_of(LEAVES[kind])})"
        options = HAZARDS if pick.random() < hazard else EXPRESSIONS
        return f"({fill(one_of(options[kind]), depth - 1)})"

    body = []
    for _ in range(lines):
        heads = [fill(one_of(BLOCKS), 1)] if pick.random() < 0.3 else []
        statement = fill(one_of(HAZARDOUS if pick.random() < hazard else STATEMENTS), 2)
        body += [" " * (12 + 4 * n) + line for n, line in enumerate([*heads, statement])]
    return FRAME.replace("BODY", "\n".join(body))


def learner(seed, **options):
    text, name = source(seed, **options), f"<program {seed}>"
    linecache.cache[name] = len(text), None, text.splitlines(True), name
    space = {"np": np, "math": math, "random": random, "defaultdict": defaultdict, "deque": deque}
    space |= {"halved": halved, "Meter": Meter, "SHARES": [0.1, 0.2, 0.3, 0.4], "__name__": name}
    exec(compile(text, name, "exec"), space)
    return space["learner"]
