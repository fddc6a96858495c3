"""The rules of King of Thule, which run as plain Python or compiled.

`world` is one nested record that holds the whole game. Passing it costs one pointer, where a
tuple of twenty arrays would take several times as long to compile. `who` and `whom` are the
numbers of leaders, and a `place` is the number of a hex.
"""
