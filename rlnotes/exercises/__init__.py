"""Checks for the notebooks' exercises. Each tests what an answer does, not how it is written."""

from rlnotes.exercises import battle, beyond, designer, template, theory, thule  # noqa: F401  (they register)
from rlnotes.exercises.checker import Feedback, check

__all__ = ["Feedback", "check"]
