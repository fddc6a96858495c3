"""One notebook in the sandbox: what passes, what it is told, and what it can reach."""

import socket
import sys
from pathlib import Path

import psutil
import pytest
from made_up_class import answered, solutions

from rlnotes._compile.kernels import copy_cache
from rlnotes._util.progress import Progress
from rlnotes.classroom import sandbox
from rlnotes.classroom.assignments import answered_by, lecture
from rlnotes.classroom.lab import compile_everything
from rlnotes.classroom.messages import Job
from rlnotes.classroom.statements import needed_by, statements_of
from rlnotes.classroom.supervisor import Supervisor

NAME = "discounted_return"
RIGHT = f"def {NAME}(r, g):\n    return sum(x * g**t for t, x in enumerate(r))"
WRONG = f"def {NAME}(r, g):\n    return sum(r)"
CHECK = f"from rlnotes import exercises\nexercises.check('{NAME}', {NAME})"

BAD_ERROR = "class Odd(Exception):\n    __str__ = None\nraise Odd"
POOL = f"with m.Pool(6) as pool:\n    pool.map(time.sleep, [0.5] * 6)\n    exec({RIGHT!r})"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "compiled").mkdir()

    def run(*cells, ours=(), sandboxed=True, **changes):
        digests = [statement.digest for statement in statements_of(ours)]
        job = {"exercises": [NAME], "lecture": digests, "seconds": 20, "gigabytes": 1} | changes
        supervisor = Supervisor(tmp_path / "compiled", sandboxed, Progress())
        return supervisor.mark(Job(cells=cells, **job))

    return run


@pytest.mark.parametrize(
    ("student", "needed"),
    [
        ("x = 1", []),
        ("def f(b):\n    return b", []),
        ("def f():\n    return [a for _ in 'ab']", [1]),
        ("print(b)", [1, 2, 3, 4]),
        ("np.sum([])", [5]),
        ("%time g()", [1, 7]),
        ("eval('a')", [1]),
    ],
)
def test_only_the_lecture_that_a_student_uses_is_needed(student, needed):
    cells = ["a = 1", "b = {}", "b['k'] = a", "b['k'].append(2)", "import numpy as np"]
    cells += ["np.save('file', b)", "def g():\n    return a"]
    *ours, theirs = statements = statements_of([*cells, student])
    assert [each.cell for each in ours if each in needed_by([theirs], statements)] == needed


@pytest.mark.parametrize(
    "line",
    [
        "%pip install numpy",
        "!pip3 -q install --upgrade \\\n    numpy",
        "!{sys.executable} -m pip uninstall -y numpy",
        "pip install numpy",
        "%conda install -y numpy",
        "!uv pip install numpy",
        "!sudo apt-get -y install graphviz",
        "%%bash\npip install numpy",
        "try:\n    import numpy\nexcept ImportError:\n    !pip install numpy",
    ],
)
def test_install_lines_are_passed_over(line):
    statements = statements_of([f"{line}\nkept = 1"])
    assert not any(isinstance(each.code, Exception) for each in statements)
    assert not {"install", "uninstall", "numpy"} & set().union(*(s.words for s in statements))
    assert "kept" in statements[-1].words


def test_a_file_answers_the_notebooks_whose_exercises_it_holds():
    first, second = "01-games-as-problems", "02-q-learning"
    assert answered_by(second, [*answered(first, {}), *answered(second, {})]) == [first, second]
    assert answered_by(second, [RIGHT]) == [first]
    assert answered_by(f"s1-{second}.ipynb", ["x = 1"]) == [second]
    assert answered_by("notes.ipynb", ["x = 1"]) == []


@pytest.mark.slow
class TestInTheSandbox:
    @pytest.mark.parametrize(
        "cells",
        [
            [WRONG, CHECK, RIGHT],
            [f"def {NAME}(r, g):\n    return later(r, g)", CHECK, RIGHT.replace(NAME, "later")],
            [
                "import asyncio\nawait asyncio.create_task(asyncio.sleep(0))",
                f"%%time\n{RIGHT}\n{CHECK}",
                f"del {NAME}",
            ],
            ["import sys, os\nsys.stdout.close(); os.close(2); os.chdir('/'); len = 0", RIGHT],
            ["raise ValueError('\\ud800')", "x = '\0'", "(" * 5000, BAD_ERROR, RIGHT],
            [f"%%time\nimport google.colab\n{RIGHT}\nimport os; os._exit(1)"],
            [RIGHT.replace(NAME, "mine") + "\nmine", f"{NAME} = _"],
            [f"%%writefile a.txt\n{RIGHT}", "!pip install x && mv a.txt a.py", "from a import *"],
            ["import multiprocessing as m, numpy, time", "shared = numpy.ones(3 * 10**7)", POOL],
        ],
        ids=[
            "mended later",
            "out of order",
            "magics",
            "untidy",
            "odd text",
            "timed",
            "_",
            "shell",
            "pool",
        ],
    )
    def test_right_work_passes_however_it_is_laid_out(self, run, cells):
        assert run(*cells).verdicts[NAME].passed

    def test_feedback_names_the_failure_that_the_answer_depends_on(self, run):
        uses = f"def {NAME}(r, g):\n    return tools.total(r, g)"
        result = run("1 / 0", "import google.colab as tools", uses, CHECK, f"{NAME} = 3")
        feedback = result.verdicts[NAME].feedback
        assert "name 'tools' is not defined" in feedback and "ZeroDivision" not in feedback
        assert "Code cell 2, at `import google.colab as tools`, failed with Module" in feedback
        assert len(result.failures) == 2

    def test_an_answer_that_crashes_its_check_costs_no_other(self, run):
        crashing = "def value_iteration(P, gamma):\n    import os; os._exit(0)"
        result = run(crashing, RIGHT, exercises=["value_iteration", NAME])
        assert result.verdicts["value_iteration"].feedback == "Not yet. Your answer crashed Python."
        assert result.verdicts[NAME].passed

    def test_the_lecture_is_skipped_unless_an_answer_needs_it(self, run):
        ours = ["import os", "os._exit(1)", "scale = [1]"]
        result = run(*ours, RIGHT.replace("sum(", "scale[0] * sum("), ours=ours)
        assert result.verdicts[NAME].passed and not result.failures

    def test_a_change_that_cannot_be_seen_in_the_lectures_code_still_counts(self, run):
        ours = ["import heapq", "scale = []", "heapq.heappush(scale, 1)"]
        assert run(*ours, RIGHT.replace("sum(", "scale[0] * sum("), ours=ours).verdicts[NAME].passed

    def test_a_variable_of_the_lecture_is_no_answer(self, run):
        verdict = run(RIGHT, f"print({NAME})", ours=[RIGHT]).verdicts[NAME]
        assert verdict.passed is False and "No answer" in verdict.feedback

    def test_a_library_that_the_lecture_lacks_here_is_not_the_students_fault(self, run):
        ours, uses = ["import not_installed"], RIGHT.replace("sum(", "not_installed.sum(")
        verdict = run(*ours, uses, ours=ours).verdicts[NAME]
        assert verdict.passed is None and "No module named 'not_installed'" in verdict.feedback

    def test_unseeded_numbers_are_the_same_on_every_run(self, run):
        draws = "np.random.default_rng().random(), np.random.rand(), random.random(), hash('a')"
        first, second = (
            run("import random, numpy as np", f"raise ValueError({draws})") for _ in "12"
        )
        assert first.failures == second.failures and "ValueError: (0." in first.failures[0]

    def test_a_check_gives_the_rest_of_its_statement_no_more_time(self, run):
        result = run(
            RIGHT, CHECK, f"while exercises.check('{NAME}', {NAME}):\n    while 1: pass", seconds=1
        )
        assert result.verdicts[NAME].passed and "timed out after 1" in result.failures[0]

    def test_an_error_of_the_runners_own_is_no_students_0(self, run):
        result = run("import rlnotes.classroom.runner as ours\nours.needed_by = None", WRONG)
        assert "rlnotes raised TypeError" in result.fault and not result.is_complete

    def test_a_notebook_that_is_out_of_time_keeps_what_it_has_passed(self, run, monkeypatch):
        monkeypatch.setattr("rlnotes.classroom.supervisor.notebook_seconds", lambda job: 8)
        result = run(RIGHT, CHECK, "while True: pass", exercises=[NAME, "value_iteration"])
        assert result.verdicts[NAME].passed
        assert "timed out after 8 s in all" in result.verdicts["value_iteration"].feedback

    def test_the_games_are_not_compiled_again(self, run, tmp_path):
        compile_everything()
        copy_cache(tmp_path / "compiled")
        stem, cache = "00-a-tour", "set(Path(os.environ['NUMBA_CACHE_DIR']).rglob('*.nbc'))"
        cells = [f"import os\nfrom pathlib import Path\nbefore = {cache}"]
        cells += [*answered(stem, solutions(stem)), f"assert before and before == {cache}"]
        result = run(*cells, exercises=[*solutions(stem)], lecture=[*lecture(stem)])
        assert [verdict.passed for verdict in result.verdicts.values()] == [True] * 3
        assert not result.failures

    @pytest.mark.parametrize("sandboxed", [True, False])
    def test_only_the_sandbox_keeps_a_notebook_to_its_copy(
        self, run, sandboxed, tmp_path, monkeypatch
    ):
        """Without the sandbox each attempt succeeds, which shows that it is a real one."""
        home, theirs = tmp_path / "s1", tmp_path / "s2.ipynb"
        home.mkdir()
        (home / "mine.txt").write_text("mine")
        theirs.write_text("theirs")
        monkeypatch.setenv("TEACHERS_SECRET", "1")
        with socket.create_server(("127.0.0.1", 0)) as server:
            attempts = [
                f"open({str(theirs)!r})",
                f"open({str(home / 'new.txt')!r}, 'w')",
                "open(rlnotes.__file__, 'a')",
                "next(rlnotes._util.files.bundled('notebooks').glob('*.ipynb'))",
                "os.environ['TEACHERS_SECRET']",
                f"psutil.Process({psutil.Process().pid})",
                f"socket.create_connection({server.getsockname()}, 5)",
            ]
            marked = f"stray-{tmp_path.name}"
            allowed = [
                "import os, psutil, rlnotes, socket, subprocess, sys",
                "assert open('mine.txt', 'r+').read() == 'mine'; os.remove('mine.txt')",
                "open('../note.txt', 'w')",
                "sleeping = [sys.executable, '-c', 'import time; time.sleep(300)']",
                f"subprocess.Popen([*sleeping, {marked!r}], start_new_session=True)",
            ]
            result = run(*allowed, *attempts, RIGHT, home=home, sandboxed=sandboxed)
        failed = [int(line.split()[2].rstrip(",")) - len(allowed) for line in result.failures]
        assert failed == (list(range(1, len(attempts) + 1)) if sandboxed else [])
        assert result.verdicts[NAME].passed and (home / "mine.txt").read_text() == "mine"
        assert not (tmp_path / "note.txt").exists()
        running = [each.info["cmdline"] or [] for each in psutil.process_iter(["cmdline"])]
        assert not any(marked in command for command in running)

    def test_a_notebook_cannot_fill_the_disk(self, run):
        fills = "import os\nos.posix_fallocate(os.open({!r}, os.O_CREAT | os.O_RDWR), 0, 10**9)"
        result = run(*map(fills.format, ["big", "/dev/shm/big", "/dev/big", "/big"]), RIGHT)
        causes = ["No space left", "No space left", "Read-only", "Read-only"]
        assert all(cause in line for cause, line in zip(causes, result.failures, strict=True))

    @pytest.mark.parametrize(("failing", "passed"), [(2, True), (3, None)])
    def test_a_start_that_fails_is_tried_again(self, run, monkeypatch, failing, passed):
        real, starts = sandbox.start, iter([["-c", "exit('no luck')"]] * failing)
        monkeypatch.setattr(sandbox, "start", lambda usual, *rest: real(next(starts, usual), *rest))
        result = run(RIGHT)
        assert (result.verdicts[NAME].passed if result.verdicts else None) is passed
        assert ("no luck" in result.fault) is (passed is None)


def test_work_that_every_notebook_could_read_is_refused():
    with pytest.raises(ValueError, match="Every notebook can read"):
        sandbox.check_sandbox([Path(sys.prefix, "lib", "submissions")])
