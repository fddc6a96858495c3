"""Makes one function of a user's function and all that it calls, with no objects left in it.

Each call of a helper, a method or a lambda becomes a copy of its body, and each attribute of an
object becomes a variable. numba can then infer every type, even that of a list which starts empty
in one method and grows in another.
"""

import enum
import inspect
import operator
from collections.abc import Hashable
from dataclasses import dataclass, field
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from numba.core import analysis, compiler, ir, ir_utils

from rlnotes._compile.subset import library, outside
from rlnotes._compile.subset.editing import Editor, is_expression, read_by, refuse
from rlnotes._compile.subset.guards import check_unset
from rlnotes._compile.subset.output import rewrite_output
from rlnotes._compile.subset.outside import Copied, Members

_MOST_CALLS = 300


@dataclass(eq=False)
class _Function:
    """A function that is known while compiling."""

    function: FunctionType
    free: list[Any] = field(default_factory=list)  # the variables that it shares with its maker
    owner: Any = None  # of a method


@dataclass(eq=False)
class _Object:
    """An instance of a class, or a dict whose keys are words."""

    site: Any  # the statement that makes it
    members: dict[str, Any]
    is_dict: bool = False
    variables: dict[str, Any] = field(default_factory=dict)

    @property
    def is_librarys(self) -> bool:
        return "_parts" in self.members


_KNOWN: Any = (
    _Object,
    _Function,
    Members,
    Copied,
)  # these are gone by the time that types are inferred


def inline_all(blocks: dict[int, Any], function: FunctionType, returns_to_python: bool) -> None:
    _prepare(blocks, function)
    inliner = _Inliner(blocks, returns_to_python)
    while inliner.sweep():
        pass
    inliner.finish()


def _prepare(blocks: dict[int, Any], function: FunctionType) -> None:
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
    check_unset(Editor(blocks))  # before inlining, so that no call sees what an earlier one set
    for statement in code.assignments("make_function"):
        made = statement.value
        if made.defaults:
            raise refuse(statement.loc, "an inner function has a default value")
        cells = tuple(CellType(None) for _ in made.code.co_freevars)
        made.function = FunctionType(made.code, function.__globals__, None, None, cells)


class _Inliner:
    def __init__(self, blocks: dict[int, Any], returns_to_python: bool) -> None:
        self.blocks, self.returns_to_python = blocks, returns_to_python
        self.code, self.scope = Editor(blocks), blocks[min(blocks)].scope
        self.calls, self.parameters = 0, set[str]()

    def known(self, variable: Any) -> Any:
        value = self.code.value_of(variable, named=True)
        return _Function(value.function) if isinstance(value, Copied) else value

    def sweep(self) -> bool:
        """Deal with each statement that can be dealt with now, and say whether there was one."""
        self.code = Editor(self.blocks)
        return any([self._statement(statement) for statement in self.code.statements()])  # noqa: C419

    def _statement(self, statement: Any) -> bool:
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

    def _set(self, statement: Any, value: Any) -> bool:
        statement.value = ir.Global(Editor.OURS, value, statement.loc)
        return True

    def _make_function(self, statement: Any, made: Any) -> bool:
        free = []
        if made.closure:
            cells = self.code.definition(made.closure)
            for cell in cells.value.items:  # a cell that is passed on from further out is a copy
                source = getattr(self.code.definition(cell), "value", None)
                free.append(source if isinstance(source, ir.Var) else cell)
            cells.value = ir.Const(None, cells.loc)
        return self._set(statement, _Function(made.function, free))

    def _make_dict(self, statement: Any, items: list[Any]) -> bool:
        keys = [self.code.value_of(key) for key, _ in items]
        if not all(isinstance(key, str) for key in keys):
            return False
        made = _Object(statement, {}, is_dict=True)
        for key, (_, value) in zip(keys, items, strict=True):
            self.code.insert(statement, value, self._variable(made, key))
        return self._set(statement, made)

    def _variable(self, owner: _Object, name: str) -> Any:
        if name not in owner.variables:
            variable = owner.variables[name] = self.scope.redefine("attribute", owner.site.loc)
            if name in owner.members:  # the class's value, until the object has its own
                default = ir.Global(name, owner.members[name], owner.site.loc)
                self.code.insert(owner.site, default, variable)
        return owner.variables[name]

    def _method(self, statement: Any, owner: _Object, name: str, *arguments: Any) -> Any:
        method = _Function(owner.members[name].function, owner=owner)
        return self.code.call(statement, method, *arguments)

    def _load(self, statement: Any, step: Any) -> bool:
        if not isinstance(owner := self.known(step.value), _Object):
            return False
        if step.op == "getitem" and owner.is_dict:
            if not (variable := owner.variables.get(self.code.value_of(step.index))):
                return False
            statement.value = variable
        elif step.op == "getitem" and owner.is_librarys:
            statement.value = self._method(statement, owner, "__getitem__", step.index)
        elif step.op == "getitem" or owner.is_dict:
            return False
        elif isinstance(member := owner.members.get(step.attr), Copied):
            self._set(statement, _Function(member.function, owner=owner))
        elif owner.is_librarys and step.attr in ("keys", "values", "items", "get"):
            step.value = self._variable(owner, "contents")
        else:
            statement.value = self._variable(owner, step.attr)
        return True

    def _store(self, statement: Any) -> bool:
        if not isinstance(owner := self.known(statement.target), _Object):
            return False
        value, place = statement.value, None
        if isinstance(statement, ir.SetAttr):
            if owner.is_dict or isinstance(owner.members.get(statement.attr), Copied):
                return False
            place = self._variable(owner, statement.attr)
        elif owner.is_librarys and "__setitem__" in owner.members:
            value = self._method(statement, owner, "__setitem__", statement.index, value)
        elif not (
            owner.is_dict and (place := owner.variables.get(self.code.value_of(statement.index)))
        ):
            return False
        self.code.replace(statement, value, place)
        return True

    def _call(self, statement: Any, call: Any) -> bool:
        callee, method = self.known(call.func), self.code.definition(call.func)
        if is_expression(method, "getattr") and method.value.attr == "get" and len(call.args) == 2:
            if self.known(method.value.value):  # an object, whose own method comes in due course
                return False
            call.args, callee = (
                [method.value.value, *call.args],
                _Function(_ours(library.get).function),
            )
            method.value = ir.Const(None, method.loc)
        if callable(callee) and isinstance(callee, Hashable):
            if callee in library.CLASSES:
                methods = vars(library.CLASSES[callee]).items()
                callee = Members(**{n: _ours(f) for n, f in methods if inspect.isfunction(f)})
            elif callee in library.WITH_KEY and "key" in dict(call.kws):
                callee = _Function(_ours(library.WITH_KEY[callee]).function)
            else:
                return False
            self._set(self.code.definition(call.func, named=True), callee)
        if isinstance(callee, Members) and isinstance(callee.__dict__["__init__"], Copied):
            made = _Object(statement, vars(callee))
            start = self._method(statement, made, "__init__", *call.args)
            start.kws = call.kws
            self._set(statement, made)
            # A place before the call of __init__, for the class's own values:
            made.site = self.code.definition(start.func)
            self.code.insert(statement, start)
            return True
        if isinstance(callee, _Function):
            self._inline(statement, call, callee)
        return isinstance(callee, _Function)

    def _inline(self, statement: Any, call: Any, callee: _Function) -> None:
        self.calls += 1
        if self.calls > _MOST_CALLS:
            raise refuse(statement.loc, "there are too many calls, or a method calls itself")
        owner = [self.code.load(statement, callee.owner)] if callee.owner else []
        try:
            given = inspect.signature(callee.function).bind(*owner, *call.args, **dict(call.kws))
        except TypeError as error:
            raise refuse(
                statement.loc, f"the call is not compiled in this form ({error})"
            ) from None
        if any(
            p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in given.signature.parameters.values()
        ):
            raise refuse(statement.loc, "the function that is called takes *args or **kwargs")
        given.apply_defaults()
        arguments = [
            value if isinstance(value, ir.Var) else ir.Global(name, value, statement.loc)
            for name, value in given.arguments.items()
        ]
        body, result = self._body(callee.function), self.scope.redefine("$result", statement.loc)

        # The caller's block is cut in two, and the body goes between.
        block, index = self.code.place_of(statement)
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

    def _body(self, function: FunctionType) -> dict[int, Any]:
        """The function's blocks, with labels and variables that the caller does not use."""
        blocks = compiler.run_frontend(function).blocks
        _prepare(blocks, function)
        renamed: dict[str, Any] = {}

        def rename(variable: Any, _: Any) -> Any:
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

        def is_in_loop(statement: Any) -> bool:
            return bool(graph.in_loops(self.code.labels[id(statement)]))

        for statement in self.code.statements():
            for variable in read_by(statement):
                if isinstance(value := self.known(variable), _KNOWN):
                    is_remade = is_in_loop(self.code.definition(variable, named=True))
                    self._last_use(statement, variable, value, is_remade)
        for statement in self.code.assignments():
            is_outside = isinstance(statement.value, ir.Global | ir.FreeVar)
            if is_outside and isinstance(value := statement.value.value, _KNOWN):
                statement.value = ir.Const(None, statement.loc)
                is_users = isinstance(value, _Object) and value.members and not value.is_librarys
                if is_users and is_in_loop(value.site):
                    raise refuse(value.site.loc, "an object is made inside a loop")

    def _last_use(self, statement: Any, variable: Any, value: Any, is_remade: bool) -> None:
        step = getattr(statement, "value", None)
        if isinstance(statement, ir.Assign) and isinstance(step, ir.Var):
            name = statement.target.name
            # Of what a loop makes anew, another variable could hold an older one.
            is_passing = statement.target.is_temp or name in self.parameters
            if self.known(statement.target) and (is_passing or not is_remade):
                return
        elif (
            isinstance(value, _Object) and value.is_librarys and self._only_reads(statement, value)
        ):
            ir_utils.replace_vars_stmt(statement, {variable.name: value.variables["contents"]})
            return
        raise refuse(statement.loc, "an object or a function is used in a way that is not compiled")

    def _only_reads(self, statement: Any, owner: _Object) -> bool:
        """Whether the contents will do. Not for a loop over a deque, which must not change it."""
        if is_expression(statement, "call"):  # such as `len` or `np.mean`
            function = self.code.value_of(statement.value.func)
            return callable(function) and (function is list or not isinstance(function, type))
        is_search = is_expression(statement, "binop") and statement.value.fn is operator.contains
        return is_search or (is_expression(statement, "getiter") and "append" not in owner.members)

    def _returned(self, statement: Any, variable: Any) -> Any:
        owner, source = self.known(variable), self.code.definition(variable)
        if is_expression(source, "build_tuple"):
            source.value.items = [self._returned(source, item) for item in source.value.items]
        elif isinstance(owner, _Object) and owner.is_librarys:
            return self.code.insert(statement, self._method(statement, owner, "_parts"))
        elif isinstance(owner, _Object) and owner.is_dict:
            values = [self._returned(statement, value) for value in owner.variables.values()]
            contents = self.code.insert(statement, ir.Expr.build_tuple(values, statement.loc))
            names = self.code.load(statement, tuple(owner.variables))
            parts = [self.code.load(statement, "<dict>"), names, contents]
            return self.code.insert(statement, ir.Expr.build_tuple(parts, statement.loc))
        return variable


def _ours(function: Any) -> Copied:
    return Copied(outside.detached(function))
