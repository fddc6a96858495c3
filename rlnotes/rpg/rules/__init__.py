"""The rules of combat. Compiled. Every number comes from the roster or a `Battle` setting.

In reading order: rows, rounds, moves, damage, statuses, rewards, senses, scripts and tactics.
"""
