"""Reads and changes a function in numba's IR: blocks of statements with one operation each."""

import collections
import linecache
from typing import Any

from numba.core import ir

from rlnotes._compile.subset.registry import Unsupported


def refuse(location: ir.Loc, reason: str) -> Unsupported:
    """The error to raise, with the line of the user's source that numba's location names."""
    source = linecache.getline(location.filename, location.line or 0).strip()
    where = f"`{source[:100]}`" if source else f"line {location.line}"
    return Unsupported(f"in {where}, {reason}")


def is_expression(statement: ir.Stmt, *operations: str) -> bool:
    """Whether a statement assigns the result of one of these operations, such as "call"."""
    value = getattr(statement, "value", None)
    return isinstance(value, ir.Expr) and value.op in operations


def read_by(statement: ir.Stmt) -> list[ir.Var]:
    """The variables that a statement reads."""
    source = statement.value if isinstance(statement, ir.Assign) else statement
    if isinstance(source, ir.Var):
        return [source]
    return list(source.list_vars()) if isinstance(source, ir.Inst) else []


class Editor:
    """Finds and inserts statements. After any other change to the blocks, make a new one."""

    OURS = "<rlnotes>"  # the name of each global that is added here

    def __init__(self, blocks: dict[int, ir.Block]) -> None:
        self.blocks = blocks
        self.labels = {id(s): label for label, block in blocks.items() for s in block.body}
        self.definitions = collections.defaultdict(list)
        for statement in self.assignments():
            self.definitions[statement.target.name].append(statement)

    def statements(self) -> list[ir.Stmt]:
        return [s for _, block in sorted(self.blocks.items()) for s in block.body]

    def assignments(self, operation: str = "") -> list[ir.Assign]:
        found = (s for s in self.statements() if isinstance(s, ir.Assign))
        return [s for s in found if not operation or is_expression(s, operation)]

    def definition(self, variable: ir.Var, named: bool = False) -> Any:
        """The one statement that gives a temporary its value, through any copies; or None.

        named: whether to follow the user's own variables too, if they are set in only one place.
        """
        origins: dict[int, ir.Assign | None] = {}  # by id, since equal statements may be distinct
        waiting: list[tuple[ir.Var, ir.Assign | None]] = [(variable, None)]
        seen = set()
        while waiting:
            variable, copied_by = waiting.pop()
            found = self.definitions[variable.name]
            is_followed = variable.is_temp or (named and len(found) == 1)
            if not (is_followed and found):
                origins[id(copied_by)] = copied_by
            elif variable.name not in seen:
                seen.add(variable.name)
                for statement in found:
                    if isinstance(statement.value, ir.Var):
                        waiting.append((statement.value, statement))
                    else:
                        origins[id(statement)] = statement
        return origins.popitem()[1] if len(origins) == 1 else None

    def value_of(self, variable: ir.Var, named: bool = False) -> Any:
        """The constant or the global that a variable holds, or None."""
        source = getattr(self.definition(variable, named), "value", None)
        return source.value if isinstance(source, ir.Const | ir.Global | ir.FreeVar) else None

    def position_of(self, statement: ir.Stmt) -> tuple[ir.Block, int]:
        """A statement's block, and its index there."""
        block = self.blocks[self.labels[id(statement)]]
        return block, next(index for index, other in enumerate(block.body) if other is statement)

    def insert(
        self, before: ir.Stmt, value: ir.Inst | ir.Var, target: ir.Var | None = None
    ) -> ir.Var:
        """Assign the value, to a new temporary unless a variable is given, and return that."""
        block, index = self.position_of(before)
        target = target or block.scope.redefine("$rlnotes", before.loc)
        statement = ir.Assign(value, target, before.loc)
        block.body.insert(index, statement)
        self.labels[id(statement)] = self.labels[id(before)]
        self.definitions[target.name].append(statement)
        return target

    def load(self, before: ir.Stmt, value: object) -> ir.Var:
        """A new temporary that holds a Python value."""
        return self.insert(before, ir.Global(self.OURS, value, before.loc))

    def call(self, before: ir.Stmt, function: object, *arguments: ir.Var) -> ir.Expr:
        """The expression for a call of one of our functions."""
        return ir.Expr.call(self.load(before, function), list(arguments), (), before.loc)

    def replace(
        self, statement: ir.Stmt, value: ir.Inst | ir.Var, target: ir.Var | None = None
    ) -> ir.Var:
        """As `insert`, and then remove the statement."""
        target = self.insert(statement, value, target)
        block, index = self.position_of(statement)
        del block.body[index]
        return target
