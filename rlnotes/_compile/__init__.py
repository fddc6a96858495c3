"""All that knows of numba. Compiling changes no result: it only makes the same code faster.

jit.py         the decorators, by which one source runs as Python or as machine code
kernels.py     compiles a function that Python calls, and keeps its machine code on disk
rng.py         NumPy's generator, written out for compiled code
native.py      handles, through which a loop calls a game that was compiled separately
pointers.py    the addresses that handles hold
user_runs.py   decides whether a user's code is compiled, and falls back to Python
own_code.py    compiles a user's function, in the subset of Python that subset/ defines
numbered.py    the type of an observation that is also a state's number
stopping.py    ends a user's endless loop
"""
