"""Prose with computed numbers in it."""

import inspect

from IPython.display import display


def say(markdown: str) -> None:
    """Show a sentence as part of the notebook's text."""
    text = inspect.cleandoc(markdown)
    display({"text/markdown": text, "text/plain": text}, raw=True)
