"""The rules of King of Thule. Compiled.

`g` is always one nested record that holds the whole game. Passing it costs one pointer, where a
tuple of twenty arrays would take several times as long to compile.
"""
