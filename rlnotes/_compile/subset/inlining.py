"""Makes one function of a user's function and all that it calls, with no objects left in it.

Each call of a helper, a method or a lambda becomes a copy of its body, and each attribute of an
object becomes a variable. numba can then infer every type, even that of a list which starts empty
in one method and grows in another.
"""

import enum
import inspect
import operator
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from numba.core import analysis, compiler, ir, ir_utils

from rlnotes._compile.subset import library, outside
from rlnotes._compile.subset.editing import Editor, is_expression, read_by, refuse
from rlnotes._compile.subset.guards import check_unset
from rlnotes._compile.subset.output import rewrite_output
from rlnotes._compile.subset.outside import Copied, Members

_MAX_CALLS = 300


@dataclass(eq=False)
class _Function:
    """A function that is known while compiling."""

    function: FunctionType
    free: list[ir.Var] = field(default_factory=list)  # the variables that it shares with its maker
    owner: "_Object | None" = None  # of a method


@dataclass(eq=False)
class _Object:
    """An instance of a class, or a dict whose keys are strings."""

    site: ir.Stmt  # the statement that makes it
    members: dict[str, Any]
    is_dict: bool = False
    variables: dict[str, ir.Var] = field(default_factory=dict)

    @property
    def is_from_library(self) -> bool:
        """Whether its class is one of those in library.py."""
        return "_rlnotes_parts" in self.members

    @property
    def is_users(self) -> bool:
        """Whether its class is the user's own."""
        return not self.is_dict and not self.is_from_library


# Values that exist only while compiling. None is left by the time that types are inferred.
_COMPILE_TIME = (_Object, _Function, Members, Copied)


def inline_all(
    blocks: dict[int, ir.Block], function: FunctionType, returns_to_python: bool
) -> None:
    _prepare(blocks, function)
    inliner = _Inliner(blocks, returns_to_python)
    while inliner.sweep():
        pass
    inliner.finish()


def _prepare(blocks: dict[int, ir.Block], function: FunctionType) -> None:
    """The rewrites that each function gets by itself, before it is joined to others."""
    for block in blocks.values():
        if isinstance(block.terminator, ir.Raise):  # Python will raise it again, with its message
            block.body = [ir.StaticRaise(ValueError, (), block.terminator.loc)]
    code = Editor(blocks)
    for statement in code.assignments("getattr"):  # `np.random.rand` becomes a plain global
        holder, name = code.value_of(statement.value.value), statement.value.attr
        if isinstance(holder, SimpleNamespace | ModuleType | enum.EnumType):
            base = code.definition(statement.value.value)
            value = outside.attribute(holder, name)
            statement.value = ir.Global(f"{base.value.name}.{name}", value, statement.loc)
            base.value = ir.Const(None, base.loc)
    rewrite_output(code)
    # After inlining, a call in a loop would find the variables that the last call had set.
    check_unset(Editor(blocks))
    for statement in code.assignments("make_function"):
        made = statement.value
        if made.defaults:
            raise refuse(statement.loc, "an inner function has a default value")
        cells = tuple(CellType(None) for _ in made.code.co_freevars)
        made.function = FunctionType(made.code, function.__globals__, None, None, cells)


class _Inliner:
    """Each method that takes a statement returns whether it could rewrite that statement yet."""

    def __init__(self, blocks: dict[int, ir.Block], returns_to_python: bool) -> None:
        self.blocks, self.returns_to_python = blocks, returns_to_python
        self.code, self.scope = Editor(blocks), blocks[min(blocks)].scope
        self.calls, self.parameters = 0, set[str]()

    def known(self, variable: ir.Var) -> Any:
        """The value that a variable is known to hold while compiling, or None."""
        value = self.code.value_of(variable, named=True)
        return _Function(value.function) if isinstance(value, Copied) else value

    def sweep(self) -> bool:
        """Deal with each statement that can be dealt with now, and say whether there was one."""
        self.code = Editor(self.blocks)
        rewritten = [self._statement(statement) for statement in self.code.statements()]
        return any(rewritten)

    def _statement(self, statement: ir.Stmt) -> bool:
        if isinstance(statement, ir.SetAttr | ir.SetItem):
            return self._store(statement)
        if is_expression(statement, "getattr", "getitem"):
            return self._load(statement, statement.value)
        if is_expression(statement, "call"):
            return not statement.value.vararg and self._call(statement, statement.value)
        if is_expression(statement, "make_function"):
            return self._make_function(statement, statement.value)
        if is_expression(statement, "build_map") and statement.value.items:
            return self._make_dict(statement, statement.value.items)
        return False

    def _set_known(self, statement: ir.Stmt, value: object) -> bool:
        statement.value = ir.Global(Editor.OURS, value, statement.loc)
        return True

    def _make_function(self, statement: ir.Stmt, made: ir.Expr) -> bool:
        free = []
        if made.closure:
            cells = self.code.definition(made.closure)
            for cell in cells.value.items:  # a cell that is passed on from further out is a copy
                source = getattr(self.code.definition(cell), "value", None)
                free.append(source if isinstance(source, ir.Var) else cell)
            cells.value = ir.Const(None, cells.loc)
        return self._set_known(statement, _Function(made.function, free))

    def _make_dict(self, statement: ir.Stmt, items: list[tuple[ir.Var, ir.Var]]) -> bool:
        keys = [self.code.value_of(key) for key, _ in items]
        if not all(isinstance(key, str) for key in keys):
            return False
        made = _Object(statement, {}, is_dict=True)
        for key, (_, value) in zip(keys, items, strict=True):
            self.code.insert(statement, value, self._variable(made, key))
        return self._set_known(statement, made)

    def _variable(self, owner: _Object, name: str) -> ir.Var:
        """The variable that stands for an attribute, or for a key of a dict."""
        if name not in owner.variables:
            variable = owner.variables[name] = self.scope.redefine("attribute", owner.site.loc)
            if name in owner.members:  # the class's value, until the object has its own
                default = ir.Global(name, owner.members[name], owner.site.loc)
                self.code.insert(owner.site, default, variable)
        return owner.variables[name]

    def _method(self, statement: ir.Stmt, owner: _Object, name: str, *arguments: ir.Var) -> ir.Expr:
        method = _Function(owner.members[name].function, owner=owner)
        return self.code.call(statement, method, *arguments)

    def _load(self, statement: ir.Stmt, step: ir.Expr) -> bool:
        if not isinstance(owner := self.known(step.value), _Object):
            return False
        if step.op == "getitem" and owner.is_dict:
            if not (variable := owner.variables.get(self.code.value_of(step.index))):
                return False
            statement.value = variable
        elif step.op == "getitem" and owner.is_from_library:
            statement.value = self._method(statement, owner, "__getitem__", step.index)
        elif step.op == "getitem" or owner.is_dict:
            return False
        elif isinstance(member := owner.members.get(step.attr), Copied):
            self._set_known(statement, _Function(member.function, owner=owner))
        elif owner.is_from_library and step.attr in ("keys", "values", "items", "get"):
            step.value = self._variable(owner, "contents")
        else:
            statement.value = self._variable(owner, step.attr)
        return True

    def _store(self, statement: ir.Stmt) -> bool:
        if not isinstance(owner := self.known(statement.target), _Object):
            return False
        value, place = statement.value, None
        if isinstance(statement, ir.SetAttr):
            if owner.is_dict or isinstance(owner.members.get(statement.attr), Copied):
                return False
            place = self._variable(owner, statement.attr)
        elif owner.is_from_library and "__setitem__" in owner.members:
            value = self._method(statement, owner, "__setitem__", statement.index, value)
        elif owner.is_dict and self.code.value_of(statement.index) in owner.variables:
            place = owner.variables[self.code.value_of(statement.index)]
        else:
            return False
        self.code.replace(statement, value, place)
        return True

    def _call(self, statement: ir.Stmt, call: ir.Expr) -> bool:
        callee, method = self.known(call.func), self.code.definition(call.func)
        if is_expression(method, "getattr") and method.value.attr == "get" and len(call.args) == 2:
            if self.known(method.value.value):  # an object, whose own method comes in due course
                return False
            call.args = [method.value.value, *call.args]
            callee = _library_function(library.get)
            method.value = ir.Const(None, method.loc)
        if callable(callee) and isinstance(callee, Hashable):
            if callee in library.CLASSES:
                callee = _methods_of(library.CLASSES[callee])
            elif callee in library.WITH_KEY and "key" in dict(call.kws):
                callee = _library_function(library.WITH_KEY[callee])
            else:
                return False
            self._set_known(self.code.definition(call.func, named=True), callee)
        if isinstance(callee, Members) and isinstance(callee.__dict__["__init__"], Copied):
            self._construct(statement, call, callee)
            return True
        if isinstance(callee, _Function):
            self._inline(statement, call, callee)
        return isinstance(callee, _Function)

    def _construct(self, statement: ir.Stmt, call: ir.Expr, members: Members) -> None:
        """Turn the call of a class into a new object, and a call of its `__init__`."""
        made = _Object(statement, vars(members))
        init_call = self._method(statement, made, "__init__", *call.args)
        init_call.kws = call.kws
        self._set_known(statement, made)
        # The class's own values are assigned at the site, which must come before `__init__`.
        made.site = self.code.definition(init_call.func)
        self.code.insert(statement, init_call)

    def _inline(self, statement: ir.Stmt, call: ir.Expr, callee: _Function) -> None:
        """Put a copy of the callee's body in the place of a call."""
        self.calls += 1
        if self.calls > _MAX_CALLS:
            raise refuse(statement.loc, "there are too many calls, or a method calls itself")
        arguments = self._arguments(statement, call, callee)
        body, result = self._body(callee.function), self.scope.redefine("$result", statement.loc)

        # The caller's block is cut in two, and the body goes between.
        block, index = self.code.position_of(statement)
        rest = max(body) + 1
        self.blocks[rest] = ir.Block(self.scope, statement.loc)
        self.blocks[rest].body = block.body[index:]
        self.code.labels.update(dict.fromkeys(map(id, block.body[index:]), rest))
        block.body[index:] = [ir.Jump(min(body), statement.loc)]
        statement.value = result
        for part in body.values():
            for step in part.find_insts(ir.Assign):
                if isinstance(step.value, ir.Arg):
                    step.value = arguments[step.value.index]
                    self.parameters.add(step.target.name)
                elif isinstance(step.value, ir.FreeVar) and callee.free:
                    step.value = callee.free[step.value.index]
            if isinstance(end := part.terminator, ir.Return):
                cast = part.body[-2]
                part.body[-2:] = (
                    ir.Assign(cast.value.value, result, end.loc),
                    ir.Jump(rest, end.loc),
                )
        self.blocks.update(body)

    def _arguments(
        self, statement: ir.Stmt, call: ir.Expr, callee: _Function
    ) -> list[ir.Var | ir.Global]:
        """The value of each of the callee's parameters, in order."""
        owner = [self.code.load(statement, callee.owner)] if callee.owner else []
        try:
            given = inspect.signature(callee.function).bind(*owner, *call.args, **dict(call.kws))
        except TypeError as error:
            raise refuse(
                statement.loc, f"the call is not compiled in this form ({error})"
            ) from None
        parameters = given.signature.parameters.values()
        if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters):
            raise refuse(statement.loc, "the function that is called takes *args or **kwargs")
        given.apply_defaults()
        return [
            value if isinstance(value, ir.Var) else ir.Global(name, value, statement.loc)
            for name, value in given.arguments.items()
        ]

    def _body(self, function: FunctionType) -> dict[int, ir.Block]:
        """The function's blocks, with labels and variables that the caller does not use."""
        blocks = compiler.run_frontend(function).blocks
        _prepare(blocks, function)
        renamed: dict[str, ir.Var] = {}

        def rename(variable: ir.Var, _: None) -> ir.Var:
            if variable.name not in renamed:
                name = "$inlined" if variable.is_temp else "inlined"
                renamed[variable.name] = self.scope.redefine(name, variable.loc)
            return renamed[variable.name]

        ir_utils.visit_vars(blocks, rename, None)
        for block in blocks.values():
            block.scope = self.scope
        return dict(ir_utils.add_offset_to_labels(blocks, max(self.blocks) + 1))

    def finish(self) -> None:
        """Hand back the objects that are returned, and see that no other use of one is left."""
        for statement in self.code.assignments("cast") if self.returns_to_python else ():
            statement.value.value = self._returned(statement, statement.value.value)
        while self.sweep():
            pass
        graph = analysis.compute_cfg_from_blocks(self.blocks)

        def is_in_loop(statement: ir.Stmt) -> bool:
            return bool(graph.in_loops(self.code.labels[id(statement)]))

        for statement in self.code.statements():
            for variable in read_by(statement):
                if isinstance(value := self.known(variable), _COMPILE_TIME):
                    is_remade = is_in_loop(self.code.definition(variable, named=True))
                    self._check_use(statement, variable, value, is_remade)
        for statement in self.code.assignments():
            is_outside = isinstance(statement.value, ir.Global | ir.FreeVar)
            if is_outside and isinstance(value := statement.value.value, _COMPILE_TIME):
                statement.value = ir.Const(None, statement.loc)
                if isinstance(value, _Object) and value.is_users and is_in_loop(value.site):
                    raise refuse(value.site.loc, "an object is made inside a loop")

    def _check_use(
        self, statement: ir.Stmt, variable: ir.Var, value: object, is_remade: bool
    ) -> None:
        """Refuse a use of an object or function, unless it only names it or reads its contents.

        is_remade: whether the value is made inside a loop.
        """
        step = getattr(statement, "value", None)
        if isinstance(statement, ir.Assign) and isinstance(step, ir.Var):
            name = statement.target.name
            # A variable of the user's could still hold the one from an earlier pass of the loop.
            is_passing = statement.target.is_temp or name in self.parameters
            if self.known(statement.target) and (is_passing or not is_remade):
                return
        elif (
            isinstance(value, _Object)
            and value.is_from_library
            and self._only_reads(statement, value)
        ):
            ir_utils.replace_vars_stmt(statement, {variable.name: value.variables["contents"]})
            return
        raise refuse(statement.loc, "an object or a function is used in a way that is not compiled")

    def _only_reads(self, statement: ir.Stmt, owner: _Object) -> bool:
        """Whether the plain list or dict inside a deque or defaultdict can stand in for it here.

        It cannot in a loop over a deque, where Python raises an error if the deque changes.
        """
        if is_expression(statement, "call"):  # such as `len` or `np.mean`
            function = self.code.value_of(statement.value.func)
            return callable(function) and (function is list or not isinstance(function, type))
        is_search = is_expression(statement, "binop") and statement.value.fn is operator.contains
        return is_search or (is_expression(statement, "getiter") and "append" not in owner.members)

    def _returned(self, statement: ir.Stmt, variable: ir.Var) -> ir.Var:
        """The variable to return, with each object as a tuple that `library.to_python` reads."""
        owner, source = self.known(variable), self.code.definition(variable)
        if is_expression(source, "build_tuple"):
            source.value.items = [self._returned(source, item) for item in source.value.items]
        elif isinstance(owner, _Object) and owner.is_from_library:
            return self.code.insert(statement, self._method(statement, owner, "_rlnotes_parts"))
        elif isinstance(owner, _Object) and owner.is_dict:
            values = [self._returned(statement, value) for value in owner.variables.values()]
            contents = self.code.insert(statement, ir.Expr.build_tuple(values, statement.loc))
            names = self.code.load(statement, tuple(owner.variables))
            parts = [self.code.load(statement, "<dict>"), names, contents]
            return self.code.insert(statement, ir.Expr.build_tuple(parts, statement.loc))
        return variable


def _library_function(function: Callable[..., object]) -> _Function:
    assert isinstance(function, FunctionType)
    return _Function(outside.frozen_copy(function))


def _methods_of(cls: type) -> Members:
    methods = {name: member for name, member in vars(cls).items() if inspect.isfunction(member)}
    return Members(
        **{name: Copied(outside.frozen_copy(method)) for name, method in methods.items()}
    )
