"""Reads and changes numba's intermediate form of a function: blocks of one-step statements."""

import collections
import linecache
from collections.abc import Iterator
from typing import Any

from numba.core import ir

from rlnotes._compile.subset.registry import Unsupported


def refuse(place: Any, reason: str) -> Unsupported:
    """The reason, with the line of the user's source that numba's location names."""
    source = linecache.getline(place.filename, place.line or 0).strip()
    return Unsupported(f"in {f'`{source[:100]}`' if source else f'line {place.line}'}, {reason}")


def is_expression(statement: Any, *operations: str) -> bool:
    value = getattr(statement, "value", None)
    return isinstance(value, ir.Expr) and value.op in operations


def read_by(statement: Any) -> list[Any]:
    """The variables that a statement reads."""
    source = statement.value if isinstance(statement, ir.Assign) else statement
    if isinstance(source, ir.Var):
        return [source]
    return list(source.list_vars()) if isinstance(source, ir.Inst) else []


class Editor:
    """It knows the definitions that there were when it was made."""

    OURS = "<rlnotes>"  # the name of each global that is added here

    def __init__(self, blocks: dict[int, Any]) -> None:
        self.blocks = blocks
        self.labels = {id(s): label for label, block in blocks.items() for s in block.body}
        self.definitions = collections.defaultdict(list)
        for statement in self.assignments():
            self.definitions[statement.target.name].append(statement)

    def statements(self) -> Iterator[Any]:
        return iter([s for _, block in sorted(self.blocks.items()) for s in block.body])

    def assignments(self, operation: str = "") -> list[Any]:
        found = (s for s in self.statements() if isinstance(s, ir.Assign))
        return [s for s in found if not operation or is_expression(s, operation)]

    def definition(self, variable: Any, named: bool = False) -> Any:
        """The one statement that gives a temporary its value, through any copies; or None.

        named: whether to follow the user's own variables too, if they are set in only one place.
        """
        origins, waiting, seen = dict[int, Any](), [(variable, None)], set()
        while waiting:
            variable, copy = waiting.pop()
            found = self.definitions[variable.name]
            if not (variable.is_temp or (named and len(found) == 1)) or not found:
                origins[id(copy)] = copy
            elif variable.name not in seen:
                seen.add(variable.name)
                waiting += [(s.value, s) for s in found if isinstance(s.value, ir.Var)]
                origins |= {id(s): s for s in found if not isinstance(s.value, ir.Var)}
        return origins.popitem()[1] if len(origins) == 1 else None

    def value_of(self, variable: Any, named: bool = False) -> Any:
        """The constant or the global that a variable holds, or None."""
        source = getattr(self.definition(variable, named), "value", None)
        return source.value if isinstance(source, ir.Const | ir.Global | ir.FreeVar) else None

    def place_of(self, statement: Any) -> tuple[Any, int]:
        block = self.blocks[self.labels[id(statement)]]
        return block, next(index for index, other in enumerate(block.body) if other is statement)

    def insert(self, before: Any, value: Any, target: Any = None) -> Any:
        """Assign the value, to a new temporary unless a variable is given, and return that."""
        block, index = self.place_of(before)
        target = target or block.scope.redefine("$rlnotes", before.loc)
        block.body.insert(index, statement := ir.Assign(value, target, before.loc))
        self.labels[id(statement)] = self.labels[id(before)]
        self.definitions[target.name].append(statement)
        return target

    def load(self, before: Any, value: Any) -> Any:
        return self.insert(before, ir.Global(self.OURS, value, before.loc))

    def call(self, before: Any, function: Any, *arguments: Any) -> Any:
        """The expression for a call of one of our functions."""
        return ir.Expr.call(self.load(before, function), list(arguments), (), before.loc)

    def replace(self, statement: Any, value: Any, target: Any = None) -> Any:
        """As `insert`, but the statement goes."""
        target = self.insert(statement, value, target)
        block, index = self.place_of(statement)
        del block.body[index]
        return target
