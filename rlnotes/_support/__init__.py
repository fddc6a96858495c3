"""Plumbing: compiling, checking input, progress and files. Nothing here knows of a game."""
