"""`rlnotes mark`: runs every student's notebooks, and gives a mark for each exercise."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

import joblib
import psutil

from rlnotes._compile.kernels import copy_cache
from rlnotes._util.progress import Progress, Stopped, notify
from rlnotes._util.validation import InputError, unknown
from rlnotes.classroom import own_checks
from rlnotes.classroom.assignments import answered_by, assignments, lecture
from rlnotes.classroom.downloads import Student, handed_in
from rlnotes.classroom.lab import compile_everything
from rlnotes.classroom.mark_files import OWN_EXERCISES, Mark, MarkFiles, Report
from rlnotes.classroom.messages import Job
from rlnotes.classroom.sandbox import check_sandbox
from rlnotes.classroom.saved_results import mark_once
from rlnotes.classroom.statements import words_in
from rlnotes.classroom.supervisor import Result, Supervisor
from rlnotes.classroom.uploads import Notebook
from rlnotes.exercises import NOT_YET

Tasks = dict[str, list[str]]  # the exercises to mark, by notebook


@dataclass
class Submission:
    """A notebook to run."""

    notebook: Notebook
    stems: list[str]  # of our notebooks that it answers
    job: Job
    result: Result


def mark(
    source: Path,
    out: Path,
    notebooks: Sequence[str] = (),
    checks: Path | None = None,
    seconds: int = 60,
    *,
    gigabytes: float = 2,
    workers: int | None = None,
    class_list: Path | None = None,
    sandboxed: bool = True,
) -> bool:
    """Write the marks, the gradebook and the feedback. Return whether everything was marked."""
    if seconds < 1:
        raise InputError(f"--timeout must be at least 1 second, not {seconds}.")
    if not gigabytes >= 0.5:
        raise InputError(f"--memory must be at least 0.5 GB, not {gigabytes:g}.")
    if workers is not None and workers < 1:
        raise InputError(f"--workers must be at least 1, not {workers}.")
    files = MarkFiles(out)
    private = [source, out, *files.earlier(), *filter(None, [class_list])]
    if sandboxed:
        check_sandbox(private)
    check_files = own_checks.files_of(checks, private) if checks else []
    job = Job(checks=check_files, seconds=seconds, gigabytes=gigabytes)

    with tempfile.TemporaryDirectory() as unpacked, tempfile.TemporaryDirectory() as compiled:
        ignore = [*private[1:], *check_files]
        students = handed_in(source, Path(unpacked), class_list=class_list, ignore=ignore)
        tasks = _tasks(students, notebooks)
        if checks:
            own = _own_exercises(Supervisor(Path(compiled), sandboxed, Progress()), job)
            listed = {name for names in tasks.values() for name in names}
            tasks[OWN_EXERCISES] = [name for name in own if name not in listed]
        if not (students and any(tasks.values())):
            raise InputError(f"{source} holds no notebook with our exercises.")
        work = {student.name: _submissions(student, tasks, job) for student in students}
        files.open()
        compile_everything()  # so that nobody's time limit pays for it
        copy_cache(Path(compiled))
        try:
            fitting = max(1, int(psutil.virtual_memory().available / (gigabytes * 1e9)))
            workers = workers or min(joblib.cpu_count(), fitting)
            _run(work, Path(compiled), sandboxed, workers, out.parent)
        finally:
            reports = [_report(student, work[student.name], tasks) for student in students]
            files.write(reports)
    return all(report.total() is not None for report in reports)


def _tasks(students: Sequence[Student], notebooks: Sequence[str]) -> Tasks:
    """Those that are asked for, or else those of every notebook that anyone handed in."""
    known = {stem[:2]: stem for stem in assignments()}
    numbers = [Path(name).name.partition("-")[0].zfill(2) for name in notebooks]
    if wrong := [number for number in numbers if number not in known]:
        raise InputError(unknown("notebook", wrong[0], known))
    stems = {known[number] for number in numbers} or {
        stem
        for student in students
        for notebook in student.notebooks
        for stem in answered_by(notebook.name, notebook.cells)
    }
    return {stem: names for stem, names in assignments().items() if stem in stems}


def _own_exercises(supervisor: Supervisor, empty: Job) -> list[str]:
    """Load the teacher's checks just as each notebook will, and return their names."""
    result, file = supervisor.mark(empty), empty.checks[0].name
    if result.fault:
        raise InputError(
            f"{file} could not be run. {result.fault}\n"
            "It can read only the files and folders beside it whose names it spells out."
        )
    if not result.own_exercises:
        raise InputError(f"{file} defines no check. Put @exercises.exercise(hint) on each.")
    return result.own_exercises


def _submissions(student: Student, tasks: Tasks, empty: Job) -> list[Submission]:
    """Each notebook is tried on its own exercises, the teacher's, and any other that it names."""
    found = []
    for notebook in student.notebooks:
        stems = answered_by(notebook.name, notebook.cells)
        words = words_in("\n".join(notebook.cells))
        if not (tasks.keys() & stems or words.intersection(tasks.get(OWN_EXERCISES, []))):
            continue
        exercises = [
            name
            for stem, names in tasks.items()
            for name in names
            if stem in (*stems, OWN_EXERCISES) or name in words
        ]
        particulars = {
            "cells": notebook.cells,
            "exercises": exercises,
            "lecture": sorted(digest for stem in stems for digest in lecture(stem)),
            "home": notebook.home,
            "folder": notebook.folder,
        }
        waiting = Result(fault="The marking stopped before this notebook.")
        found.append(Submission(notebook, stems, empty.model_copy(update=particulars), waiting))
    return found


def _run(
    work: dict[str, list[Submission]], compiled: Path, sandboxed: bool, workers: int, beside: Path
) -> None:
    """Give each submission its result. Leaving `progress` early stops the workers."""
    count = sum(map(len, work.values()))
    where = "in a sandbox" if sandboxed else "with no sandbox, and with your rights on this machine"
    notify(f"Students: {len(work)}. Notebooks: {count}. Each runs {where}.")
    with ThreadPoolExecutor(workers) as pool, Progress(count, "notebooks", show=True) as progress:
        supervisor = Supervisor(compiled, sandboxed, progress)

        def run(student: str, submission: Submission) -> None:
            progress.check()
            label = f"{student}/{submission.notebook.name}"
            try:
                submission.result = mark_once(supervisor, submission.job, label, beside)
            except Stopped:
                raise
            except Exception as error:  # such as a full disk, which must not cost the others
                submission.result = Result(fault=f"{type(error).__name__}: {error}")
            progress.advance(1)

        running = [pool.submit(run, name, each) for name in work for each in work[name]]
        for future in as_completed(running):
            future.result()


def _report(student: Student, work: list[Submission], tasks: Tasks) -> Report:
    marks = [_best(student, work, stem, name) for stem, names in tasks.items() for name in names]
    failures = {each.notebook.name: each.result.failures for each in work}
    copies = Counter(stem for each in work for stem in each.stems)
    versions = [each.notebook.name for each in work if any(copies[s] > 1 for s in each.stems)]
    return Report(student, marks, failures, versions)


def _best(student: Student, work: list[Submission], stem: str, name: str) -> Mark:
    """Of several versions the best counts, so one that is not marked leaves a 0 in doubt."""
    marks = []
    for each in work:
        if name not in each.job.exercises:
            continue
        verdict, file = each.result.verdicts.get(name), each.notebook.name
        if verdict and verdict.passed:
            return Mark(stem, name, 1, verdict.feedback, file)
        if each.result.fault or not verdict or verdict.passed is None:
            cause = each.result.fault or (verdict.feedback if verdict else "No verdict arrived.")
            marks.append(Mark(stem, name, None, f"Not marked. {cause}", file))
        elif stem in (*each.stems, OWN_EXERCISES):
            marks.append(Mark(stem, name, 0, verdict.feedback, file))
    absent = "No notebook with this exercise was handed in."
    if student.problems:
        absent = " ".join([*student.problems[:3], "No other file holds this exercise."])
    return max(
        marks,
        key=lambda mark: (mark.mark is None, mark.feedback.startswith(NOT_YET)),
        default=Mark(stem, name, 0, absent, ""),
    )
