"""The rules of combat. Compiled. Every number comes from the roster or a `Battle` setting.

Each function takes the `Combat` of core.py as `c`. `_setup.py` lists the fields of its rows.
"""
