"""Answers other than the notebooks' own, a file for each module of checks.

WRONG: an exercise, a wrong answer, and words that the feedback must hold.
RIGHT: an exercise, and a right answer in another style.
HARMLESS: for an exercise, those mutants of its solution that are still right.
"""


def lazy(make):
    """Marks a right answer that takes time to make, such as a trained agent."""
    make.lazy = True
    return make
