"""Each check tells right from wrong. The notebooks' own solutions also run with the notebooks."""

import functools
import hashlib
import importlib
import pkgutil
import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import answers
import mutants
import pytest

from rlnotes._util.progress import Progress, parallel_map, run_interruptibly
from rlnotes.exercises import CHECKS, BrokenCheck, Wrong, check, exercise, expect

pytestmark = pytest.mark.slow

FILES = [
    importlib.import_module(f"answers.{m.name}") for m in pkgutil.iter_modules(answers.__path__)
]
WRONG = [row for file in FILES for row in file.WRONG]
RIGHT = [row for file in FILES for row in file.RIGHT]
HARMLESS = {name: lines for file in FILES for name, lines in file.HARMLESS.items()}
# A check that is given longer trains agents, and would take too long over every mutant.
MUTATED = [
    pytest.param(name, tools, code, id=name)
    for name, tools, code in mutants.solutions()
    if f"def {name}(" in code and CHECKS.get(name, [0])[-1] <= 5
]


@pytest.mark.parametrize(
    ("name", "answer", "message"), WRONG, ids=[f"{w[0]}-{w[2]}" for w in WRONG]
)
def test_a_wrong_answer_is_explained(name, answer, message):
    feedback = check(name, answer)
    assert not feedback and message in feedback.message, feedback


def test_every_check_has_met_a_wrong_answer_and_a_right_one():
    assert {name for name, *_ in WRONG} == set(CHECKS) == {name for name, _ in RIGHT}


@pytest.mark.parametrize(("name", "answer"), RIGHT, ids=[name for name, _ in RIGHT])
def test_a_right_answer_in_another_style_passes(name, answer):
    assert (feedback := check(name, answer() if getattr(answer, "lazy", False) else answer)), (
        feedback
    )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("name", "tools", "code"), MUTATED)
def test_every_small_mistake_in_a_solution_is_noticed(name, tools, code, monkeypatch):
    began = time.process_time()
    assert (feedback := check(name, mutants.answer(name, tools, code))), feedback
    seconds = min(5, 0.2 + 3 * (time.process_time() - began))  # for the endless ones
    monkeypatch.setitem(CHECKS, name, (*CHECKS[name][:2], seconds))
    tried = mutants.mutants(code).items()
    passed = {line for line, source in tried if check(name, mutants.answer(name, tools, source))}
    assert passed <= set(HARMLESS.get(name, ()))


def test_an_untouched_exercise_gets_a_hint():
    def with_a_docstring(p, k):
        """To do."""

    def with_dots(p, k):
        """To do."""
        ...  # noqa: PIE790

    def with_a_return(p, k):
        return ...

    for answer in (..., lambda p, k: ..., with_a_docstring, with_dots, with_a_return):
        assert check("best_of", answer).message.startswith("Not started. Hint")
    for answer in (lambda p, k: 0, lambda p, k: p, lambda p, k: False, lambda p, k: ()):
        assert check("best_of", answer).message.startswith("Not yet.")


@pytest.fixture
def doubling():
    @exercise("Twice each.", seconds=0.1)
    def doubled(answer):
        expect("For 1 and 2", answer([1, 2]), [2, 4], {"That squares.": [1, 4]})

    yield "doubled"
    del CHECKS["doubled"]


def test_a_teachers_own_check_takes_any_kind_of_collection(doubling):
    for kind in (list, tuple, iter, lambda values: dict(enumerate(values))):
        assert check(doubling, lambda xs, kind=kind: kind([2 * x for x in xs]))
    assert "That squares" in check(doubling, lambda xs: (x * x for x in xs)).message
    assert not check(doubling, lambda xs: {0: 2, 2: 4})
    assert not check(doubling, lambda xs: sys.exit())


@pytest.mark.parametrize("wait", [0, 0.001])
def test_an_endless_answer_is_stopped(doubling, wait):
    def endless(xs):
        while True:
            try:
                wait and time.sleep(wait)
            except Exception:
                continue

    assert "never ends" in check(doubling, endless).message


def work_for(seconds):
    """Use so much of this thread's processor time without the GIL, as compiled code does."""
    end, block = time.thread_time() + seconds, bytes(1_000_000)
    while time.thread_time() < end:
        hashlib.sha256(block)


ROUTES = {
    "here": lambda work: work(),
    "on a thread": run_interruptibly,
    "on joblib": lambda work: parallel_map(
        lambda *_: work(), [0, 1], Progress(), each=0, workers=2
    ),
}


@pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)
def test_only_an_answers_own_work_counts_against_its_limit(route, monkeypatch):
    monkeypatch.setattr("rlnotes._util.time_limit._IDLE", 0)  # so a busy machine changes nothing
    monkeypatch.setitem(CHECKS, "work", (lambda answer: route(answer) and None, "", 0.4))
    over = threading.Event()

    def train_a_panel():
        while not over.is_set():
            work_for(0.01)

    with ThreadPoolExecutor(2) as pool:
        try:
            for _ in range(2):
                pool.submit(train_a_panel)
            assert check("work", lambda: work_for(0.25))
        finally:
            over.set()
    assert "never ends" in check("work", lambda: work_for(1)).message


def test_an_endless_answer_is_stopped_while_another_thread_compiles(doubling):
    def endless(xs):
        while not finished.done():
            pass

    over = threading.Event()
    compiling = eval("lambda: wait(60)", {"__name__": "numba.core", "wait": over.wait})
    with ThreadPoolExecutor(1) as pool:
        finished = pool.submit(compiling)
        feedback = check(doubling, endless)
        over.set()
    assert "never ends" in feedback.message


def test_a_check_that_returns_false_passes_nothing(monkeypatch):
    monkeypatch.setitem(CHECKS, "three", (lambda answer: answer == 3, "", 1))
    with pytest.raises(BrokenCheck, match="must return a sentence or raise Wrong"):
        check("three", 4)


@pytest.mark.parametrize(
    "fault", ["open('nowhere')", "__import__('nowhere')", "nowhere", "re.nowhere"]
)
def test_a_checks_own_fault_is_told_from_the_answers(fault, monkeypatch):
    faulty = eval(f"lambda answer: {fault}")
    monkeypatch.setitem(CHECKS, "broken", (faulty, "", 1))
    monkeypatch.setitem(CHECKS, "sound", (lambda answer: answer(1), "", 1))
    with pytest.raises(BrokenCheck, match="nowhere"):
        check("broken", 4)
    for answer in (faulty, functools.partial(faulty)):
        assert "Trying your answer raised" in check("sound", answer).message


@pytest.mark.parametrize(
    ("got", "right", "words"),
    [
        ([0] * 7 + [2, 3] + [0] * 11, [0] * 20, "differs is [7]: I expected 0.0 and got 2.0."),
        ([[1, 1, 1], [1, 1, 1e999]], [[1] * 3] * 2, "is [1, 2]: I expected 1.0 and got inf."),
        ([0] * 19, [0] * 20, "I expected the shape (20,) and got (19,)."),
        ([1, 2], [1, 3], "I expected [1.0, 3.0] and got [1.0, 2.0]."),
        (0.50002, 0.5, "I expected 0.5 and got 0.50002."),
    ],
)
def test_feedback_shows_where_a_result_differs(got, right, words):
    with pytest.raises(Wrong, match=re.escape(words)):
        expect("Here", got, right)


def test_an_unknown_exercise_says_how_to_renew_the_copy():
    with pytest.raises(ValueError, match="run `rlnotes lab`"):
        check("pearson", 0)
