"""The rules of combat, in Python that numba compiles. Every number comes from the roster or from
a `Battle` setting.

In reading order: combat, rounds, moves, damage, statuses, rewards, observations, scripts, tactics.
"""
