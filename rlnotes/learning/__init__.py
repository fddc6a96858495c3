"""The learner. In reading order:

game.py        what a game is
learners.py    the update, the four targets, and the learners' settings
choices.py     epsilon-greedy
agent.py       which update is due when, for targets of one step or many
loop.py        the loop
training.py    train and evaluate

recorder.py and hooks.py run a reader's own code. adapters/ brings in other kinds of game, and
solver.py solves those whose transitions are known.
"""
