"""Validation, files, progress and report pages. Nothing here knows of a game."""
