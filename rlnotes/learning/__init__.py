"""Tabular reinforcement learning. In reading order:

    game.py           what a game is, and the history of its episodes
    learners.py       the learners' settings, exploration, the targets and the update
    training.py       `train` and `evaluate`, and the loop that they run
    policy.py         what training yields, and the other things that can be evaluated
    solver.py         dynamic programming, for a game whose transitions are known
    own_learners.py   `OwnLoop` and `OwnRule`, the learners that a user writes

A function under `@helper` and a class under `@compiled` are ordinary Python, which is also
compiled to machine code. You can read them as if the decorators were not there.
"""
