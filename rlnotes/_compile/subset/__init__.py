"""The subset of Python in which a user's code is compiled, because there it agrees with Python.

Two rules keep it so. Whatever is not listed is refused before the code runs. And where a listed
operation could still differ, as on an overflow, it raises an exception, so that the caller runs
the function again as Python.

    kinds.py        the types that a variable may have
    registry.py     how an operation is listed
    python.py       operators, built-in functions, lists, dicts and `math`
    arrays.py       making, indexing and combining arrays
    numerics.py     NumPy's reductions, and its functions that round in their own way
    sampling.py     `rng`, `np.random` and `random`
    iterators.py    `reversed`
    library.py      `defaultdict`, `deque`, and `max` with a key

and the steps of compiling, in order:

    outside.py      copies a function, with all that it reads from outside
    inlining.py     copies what it calls into it, and turns objects into variables
    output.py       hands `print` to Python
    rewrite.py      puts our versions of functions in the place of the originals
    guards.py       adds the tests for unset variables and for Stop
    check.py        once numba has inferred the types, refuses whatever is not listed
    lowering.py     counts references
    compiler.py     numba's pipeline with those steps

The steps work on numba's intermediate representation (IR), through the helpers of editing.py.
"""

# Importing these fills the registry.
from rlnotes._compile.subset import arrays, numerics, python, sampling  # noqa: F401
