"""What the marker and the process that runs a notebook say to each other, as JSON."""

from pathlib import Path

from pydantic import BaseModel


class Job(BaseModel):
    """One notebook to run, and the exercises to check in it."""

    cells: tuple[str, ...] = ()
    exercises: list[str] = []
    lecture: list[str] = []  # the digests of our own statements
    whole: bool = False  # run all of those, and not only the ones that the student's code needs
    home: Path | None = None  # the student's files
    folder: str = ""  # the notebook's place among them
    checks: list[Path] = []  # the teacher's checks, and then the files that they name
    seconds: int  # for one statement
    gigabytes: float
    stopped: dict[str, str] = {}  # steps to leave out, with what each did in an earlier attempt


class StepStarted(BaseModel):
    """The runner has begun a statement or a check, which may take so long."""

    step: str
    seconds: float


class Verdict(BaseModel):
    exercise: str
    passed: bool | None  # None if a fault that is not the student's stands in the way
    feedback: str


class Finished(BaseModel):
    failures: list[str]  # a sentence for each statement that raised an error or was stopped
    needs_whole: bool = False  # an answer failed, and a statement that was left out may be why
    own_exercises: list[str] = []  # those of the teacher's checks
    fault: str = ""  # the runner's own, which ended the run
