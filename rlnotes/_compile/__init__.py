"""All that knows of numba: the decorators, the cache of machine code, and users' code."""
