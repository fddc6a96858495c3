"""Each operation that is compiled gives Python's answer, and each near miss is left to Python."""

import collections
import linecache
import math
import random

import numpy as np
import pytest
from conftest import python
from test_same_as_python import outcome

from rlnotes import Grid, OwnLoop, train

GAME = Grid("S.G")
NAMES = {"np": np, "math": math, "random": random, "deque": collections.deque}
NAMES |= {"defaultdict": collections.defaultdict, "SIZES": [1, 2, 3], "TABLE": np.ones(2)}
NAMES |= {
    "MAP": [[0, 0.5], [1, 2]],
    "WORDS": {"a": 1},
    "LINES": ["ab", "cd"],
    "__name__": "student",
}


class Sometimes:
    def __init__(self, is_set):
        if is_set:
            self.value = 1


NAMES["Sometimes"] = Sometimes
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def compare(body):
    """Run lines, with `n` as 3 and `x` as 0.7, that leave their result in `found`."""
    lines = ["n, x = episodes, episodes * 0.7 / 3", "game.reset(rng)", *body.split("\n")]
    result = lines.pop().removeprefix("found = ") if lines[-1].startswith("found = ") else "found"
    lines += [f"return np.zeros(game.n_states), ({result})"]
    text = "def learner(game, episodes, rng):\n" + "".join(f"    {line}\n" for line in lines)
    linecache.cache["<cell>"] = len(text), None, text.splitlines(True), "<cell>"
    exec(compile(text, "<cell>", "exec"), space := dict(NAMES))
    ours = outcome(lambda: train(GAME, OwnLoop(space["learner"]), episodes=3).measured)
    np.random.seed(0)  # noqa: NPY002
    random.seed(0)
    assert ours == outcome(lambda: space["learner"](GAME, 3, np.random.default_rng(0))[1])
    return ours


COMPILED = {
    "sums": """found = [0.0]
for size in range(1, 600, 7):
    a = rng.random(size) - 0.3
    m = rng.random((size, 1 + size % 11))
    found += [a.sum(), np.mean(a), a[::-2].sum(), np.sum(m), np.std(a), sum(a), m[:, 0].mean()]
    found += list(m.sum(axis=0)) + list(m.mean(axis=1)) + list(np.max(m, axis=0))""",
    "rounding": """found = [0.0]
for size in range(1, 200):
    a, b = rng.random(size) * 9, rng.random(size)
    found += [np.exp(a)[-1], np.exp(a[0]), np.log(a[0]), np.tanh(b)[0], np.cos(a[0]), np.sin(a)[0]]
    found += [a @ b, np.dot(rng.random((5, size)), b)[4], 0.99**size, a[0] ** 2, 2.0 ** a[0]]
    found += [math.exp(a[0]), math.log(a[0]), 10 ** b[0], a[0] ** 0.5, a[0] ** -1, a[0] // -0.3]""",
    "draws": """found = [0]
for k in range(1, 70):
    p = rng.random(k)
    p /= p.sum()
    found += [rng.integers(k), rng.integers(-k, 1), rng.choice(k, p=p), rng.choice(SIZES)]
    found += [np.random.randint(k), np.random.choice(k, p=p), np.random.choice(range(2, 3 * k, 3))]
    found += [random.randint(0, k), random.randrange(k), random.choice(SIZES)]
    found += [np.random.binomial(1, k / 70), rng.integers(k, size=3)[2]]
found = found, rng.normal(1, 2, (2, 3)), rng.uniform(size=2), np.random.uniform(-2, 0, size=[2, 2])
found = found, np.random.randn(3), np.random.normal(), random.uniform(3, 1), rng.uniform(2, 3)""",
    "ties and NaN": """a = np.array([1.0, np.nan, 3.0, np.nan])
found = np.argmax(a), a.max(), max(a), min(a[1:]), max(a[1], 2), np.argmin([2, 1, 1]), round(2.5)
found = found, max(SIZES, key=lambda size: size % 2), min(range(4), key=lambda k: -(k // 2))""",
    "overlap": """a = np.arange(5.0)
a[1:] += a[:-1]
a[::-1] = a
a[a > 5] = 0
found = a, a[SIZES], MAP[0][1], 2 in SIZES""",
    "reversed": """items, found = [1, 2, n], []
for item in reversed(items):
    items[0] += 10
    found.append(item)
found += [k for k in reversed(range(5, 0, -2))] + [k for k in reversed(game.legal_actions())]""",
    "containers": """counts, rows, recent = {}, defaultdict(lambda: np.ones(2)), deque(maxlen=2)
for k in range(5):
    counts[k % 2] = counts.get(k % 2, 0) + 1
    rows[k % 3][1] += k
    recent.append(k * x)
found = counts, rows, recent, np.mean(recent), {"never": [], "size": len(rows)}""",
    "late binding": """def scaled():
    return [n * k for k in range(2)]
first = scaled()
n = 5
found = first, scaled()""",
    "whole numbers": """found = -7 // n, -7 % n, 1 << 50, -9 >> 1, n**30, int(-x), True - n, 7 / n
found = found, np.zeros(2, dtype=int), np.sum([n, 1]), np.array([x, -x * 9]).astype(int)""",
    "round": """found = [0.0]
for k in range(2000):
    a = (rng.random(1) - 0.5) * 10.0 ** (k % 5)
    found += [round(a[0], k % 7), round(float(a[0]), k % 7)]""",
    "masks": """a, order = rng.random((3, 4)), [n, 1, 2]
a[a < 0.5] = 0
order.sort()
found = a, a[0][a[0] > 0], order, np.where(x > 0, x, 0) + 1, "c" == LINES[1][0]""",
    "lists of arrays": """recent, rows, pairs = deque(maxlen=2), [[1.0], [2.0]], [(0, np.ones(1))]
for k in range(6):
    recent.append(np.ones(2) * k)
    rows.append([x * k])
    pairs.append((k, np.ones(1) * k))
    rows.pop(-2)
    pairs.pop(0)
found = recent, rows, pairs, np.ones(2) * 99""",
    "order": """def change(a):
    a[0] = 5.0
    return 1.0
q = np.ones(3)
found = q * 2 + change(q)""",
    "dicts": """table = defaultdict(float)
for k, size in enumerate(SIZES, start=1):
    table[k] += size * x
for key, value in table.items():
    table[key] = value + table.get(9, 0.5)
found = table, max(table.values()), [key for key in table], TABLE.argmax() ** 0.7""",
    "handlers": """try:
    found = 1 / n
except ZeroDivisionError:
    found = 0.0""",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", COMPILED)
def test_compiled(name, said):
    assert not isinstance(compare(COMPILED[name]), str) and said() == []


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("found = [0] * 2\nfound[0] += x", "`found[0] += x`, the list holds whole numbers"),
        ("found = [0]\nfound += [x]", "start it with 0.0"),
        ("found = {1: 0}\nfound[1] += x", "start it with 0.0"),
        ("found = defaultdict(int)\nfound[1] += x", "start it with 0.0"),
        ("found = x in [0, n]", "not among those"),
        ("found = np.zeros(2, int)\nfound[0] = x", "dtype=float"),
        ("found = np.full((2, 2), n if x > 0 else 0.5)\nfound[0][1] = x", "dtype=float"),
        ("found = {0: 1.0 * TABLE}\nfound[0] = np.full(2, max(0, x - 1))", "dtype=float"),
        ("found = np.asarray(MAP[1])\nfound[0] = x", "dtype=float"),
        ("found = np.arange(2) * max(1, x)\nfound[0] = x", "dtype=float"),
        ("found = ~(x > 0)", "True and False"),
        ("found = (TABLE[0] > 0) + (TABLE[1] > 0)", "True and False"),
        ("found = (TABLE[0] > 0) is True", "True and False"),
        ("found = list({n * 8, 1, 16})", "a set has no fixed order"),
        ("found = np.ones(2, np.float32) * x", "np.float32 is not among"),
        ("found = round(2.675 * (n - 2), 2)", "halfway"),
        ("found = sorted([(1, n), (1, 0)], key=lambda p: p[0], reverse=True)", "a function is"),
        ("found = len(game.legal_actions() * 2)", "not among those"),
        ("found = game.legal_actions() == [0, 1, 2, 3]", "not among those"),
        ("found = game.legal_actions()", "can leave"),
        ("found = 1 << 23 * n", "beyond 2**53"),
        ("found = sum([2**52, 2**52, n])", "beyond 2**53"),
        ("found = int(x * 1e30)", "beyond 2**53"),
        ("found = n * 10**30", "beyond 2**53"),
        ("found = 2 ** (n - 5)", "negative power"),
        ("found = TABLE[0] / (n - 3)", "ZeroDivisionError"),
        ("found = sum(k for k in range(n))", "square brackets"),
        ("found = None if n < 2 else 0", "now None"),
        ("found = WORDS['a']", "WORDS is a dict from outside"),
        ("TABLE[0] = 1\nfound = 1", "from outside the function is changed"),
        ("TABLE.reshape(1, 2).fill(1)\nfound = 1", "from outside the function is changed"),
        ("table = TABLE\ntable *= 1\nfound = 1", "not among those"),
        ("MAP[0][0] = 0\nfound = 1", "from outside the function is changed"),
        ("def f(k):\n    return k and f(k - 1)\nfound = f(n)", "in learner"),
        ("def f():\n    nonlocal n\n    n += 1\nf()\nfound = n", "changes n"),
        ("fs = [lambda k=k: k for k in range(n)]\nfound = fs[0]()", "a default value"),
        (
            "for k in range(2):\n    new = deque(maxlen=1)\n    new.append(k)\n"
            "    if not k:\n        old = new\nfound = old[0]",
            "an object or a function",
        ),
        ("try:\n    found = SIZES[n]\nexcept IndexError:\n    found = 9", "IndexError"),
    ],
)
def test_left_to_python_with_one_line_that_says_why(body, reason, said):
    assert not isinstance(compare(body), str)
    (line,) = said()
    assert line.startswith("Running learner as Python") and reason in line


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("found = math.exp(x * 1e4)", "OverflowError"),
        ("found = math.log(n - 3)", "ValueError"),
        ("found = (x * 1e200) ** 2", "OverflowError"),
        ("found = int(x * np.inf)", "OverflowError"),
        ("if n > 5:\n    found = 1", "UnboundLocalError"),
        (
            "def f(k):\n    if k:\n        y = 1\n    return y\nfound = [f(k) for k in (1, 0)]",
            "Unb",
        ),
        ("found = Sometimes(n > 5).value", "AttributeError"),
        ("found = np.zeros((2, 2))\nfound[n, :] = 1", "IndexError"),
        ("found = np.zeros(4)[np.ones(n) > 0]", "IndexError"),
        ("found = np.zeros((2, 3))\nfound[np.ones((n, 2)) > 0] = 1", "IndexError"),
        ("found = np.zeros(4)\nfound += np.ones(n)", "ValueError"),
        ("found = np.zeros(2, int)\nfound += x", "UFunc"),
        ("found = [1, n].max()", "AttributeError"),
        ("found = game.legal_actions().size", "AttributeError"),
        ("found = deque(maxlen=2)\nfound.append(1)\nfound = found + [1]", "TypeError"),
        ("found = {0: x}\nfor k in found:\n    found[k + 1] = x", "RuntimeError"),
        ("found = {0: x, 1: x}\nfor k, v in found.items():\n    found.clear()", "RuntimeError"),
        ("found = deque(maxlen=1)\nfound.append(1)\nfor k in found:\n    found.append(k)", "Runt"),
        ("if n > 5:\n    f = lambda k: k\nfound = f(1)", "UnboundLocalError"),
        ("found = max([x][1:])", "ValueError"),
        ("found = rng.choice(2, p=[x, x])", "ValueError"),
        ("found = rng.integers(n - 3)", "ValueError"),
        ("found = 1\nprint(f'{x:d}')", "ValueError"),
        ("found = 1\nassert n > 5, f'only {n}'", "AssertionError('only 3')"),
    ],
)
def test_the_error_is_pythons(body, error):
    assert compare(body).startswith(error)


def test_powers_of_numpys_integers_round_as_numpy_rounds_them():
    """Whether that differs from Python's rounding depends on NumPy's version and the processor."""
    assert len(compare("found = [k**0.5 + k**-1.0 + 0.9**k for k in np.arange(1, 9000)]")) == 8999


def test_print_shows_what_python_shows(capsys):
    compare("""print(f"{x:.2f} {n:>3}", [x], {n: x}, "%d!" % n, end="|")
print("{} {k}".format(n, k=x), "a" + str(round(x, 1)), np.ones(2), n > 2, sep=",")
found = 1""")
    printed = capsys.readouterr()
    ours, pythons = printed.out.splitlines()
    assert ours == pythons and "as Python" not in printed.err


def test_the_compiled_game_shows_no_more_than_the_one_in_python():
    with pytest.raises(AttributeError, match="visits"):
        train(GAME, OwnLoop(lambda game, episodes, rng: game.visits))


@pytest.mark.slow
def test_other_numba_code_compiles_as_if_rlnotes_were_not_there():
    code = """
import typing, numba, numpy as np

class Pair(typing.NamedTuple):
    outcome: int
    step: int
    def reset(self, rng):
        return 1

def attempts():
    pair, rng = Pair(1, 2), np.random.default_rng(0)
    for function in (
        lambda pair, rng: rng.choice(3),
        lambda pair, rng: float(pair.step > 0),
        lambda pair, rng: len(range(2) if pair.step else np.arange(3)),
        lambda pair, rng: pair.reset(rng),
        lambda pair, rng: pair.step + pair.outcome,
        lambda pair, rng: pair.step << 62,
    ):
        try:
            yield numba.njit(function)(pair, rng)
        except numba.TypingError:
            yield "refused"

print(list(attempts()))
import rlnotes
loop = rlnotes.OwnLoop(lambda game, episodes, rng: np.ones(2) * rng.choice(3) + float(episodes > 0))
rlnotes.train(rlnotes.Grid("SG"), loop)
print(list(attempts()))
"""
    before, after = python(code).stdout.splitlines()
    assert before == after and "refused" in before
