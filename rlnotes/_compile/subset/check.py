"""Walks a user's function once its types are known, and refuses whatever is not listed."""

import operator as op
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numba import types
from numba.core import ir, ir_utils

from rlnotes._compile.numbered import Numbered
from rlnotes._compile.pointers import Pointer
from rlnotes._compile.subset import kinds, registry
from rlnotes._compile.subset.editing import Editor, is_expression, read_by, refuse
from rlnotes._compile.subset.kinds import fits, matches, plain
from rlnotes._compile.subset.registry import Unsupported

NOT_LISTED = "an operation is not among those that are compiled for these types"
SOMETIMES_NONE = "a variable is now None and now a value (0 or -1 would do)"
_ALWAYS_ALLOWED = "getiter", "pair_first", "pair_second", "exhaust_iter", "null", "undef"
# With this many arguments no dtype is given, and so the last argument decides it.
_WITHOUT_DTYPE = {np.full: 2, np.array: 1, np.asarray: 1, np.copy: 1}
_ARRAY_ATTRIBUTES = "shape", "size", "ndim"


class Checker:
    """Also puts our version of an operation in the place of numba's, where the registry has one."""

    def __init__(self, state: Any) -> None:
        self.state, self.code = state, Editor(state.func_ir.blocks)

    def run(self) -> None:
        for statement in self.code.statements():
            try:
                self._statement(statement)
            except Unsupported as error:
                raise refuse(statement.loc, str(error)) from None
        self.state.func_ir._definitions = ir_utils.build_definitions(self.code.blocks)

    def _type(self, variable: ir.Var) -> types.Type:
        return self.state.typemap[variable.name]

    def _statement(self, statement: ir.Stmt) -> None:
        if isinstance(statement, ir.Assign):
            place = self._type(statement.target)
            if not kinds.is_allowed(place):
                raise Unsupported(_why_not_allowed(place))
            if isinstance(statement.value, ir.Expr):
                self._expression(statement, statement.value, place)
            elif isinstance(statement.value, ir.Var):
                _require_fits(self._type(statement.value), place)
        elif isinstance(statement, ir.SetItem | ir.StaticSetItem):
            index = getattr(statement, "index_var", statement.index)
            self._set_item(statement, statement.target, index, statement.value)
        elif not isinstance(statement, ir.Terminator | ir.Del):
            raise Unsupported(NOT_LISTED)

    def _expression(self, statement: ir.Stmt, step: ir.Expr, place: types.Type) -> None:
        if step.op in ("binop", "inplace_binop"):
            if step.op == "inplace_binop":
                self._require_floats(step.lhs)
            self._operation(statement, self._operator(step), step.lhs, step.rhs)
        elif step.op == "iternext":
            self._guard_dict(statement, step.value)
        elif step.op == "unary":
            self._operation(statement, step.fn, step.value)
        elif step.op == "getitem":
            self._operation(statement, op.getitem, step.value, step.index)
        elif step.op == "static_getitem":
            if step.index_var:  # unpacking a tuple has none
                self._operation(statement, op.getitem, step.value, step.index_var)
        elif step.op == "call":
            self._call(statement, step)
        elif step.op == "getattr":
            _require_attribute(self._type(step.value), step.attr, place)
        elif step.op == "phi":
            for source in step.incoming_values:
                if isinstance(source, ir.Var) and not fits(self._type(source), place):
                    statement.loc = self.code.definitions[source.name][0].loc  # the line to change
                    _require_fits(self._type(source), place)
        elif step.op == "cast":  # of what is returned
            _require_fits(self._type(step.value), self.state.return_type)
            if not self.state.flags.forceinline:
                _require_returnable(self._type(step.value))
        elif step.op == "build_list":
            for item in step.items:
                self._require_floats(item)
                _require_fits(self._type(item), getattr(place, "dtype", None), "list")
        elif step.op == "build_map":
            for key, value in step.items:
                _require_fits_dict(place, self._type(key), self._type(value))
        elif step.op not in ("build_tuple", *_ALWAYS_ALLOWED):
            raise Unsupported(NOT_LISTED)
        if isinstance(place, types.List) and (signature := self.state.calltypes.get(step)):
            _require_fits(
                signature.return_type, place
            )  # `append` may have made numba widen the variable

    def _operator(self, step: ir.Expr) -> object:
        """The registry's target for a binary operation."""
        sides = step.lhs, step.rhs
        whole = [side for side in sides if matches(self._type(side), kinds.Int)]
        is_mixed = len(whole) == 1 and all(matches(self._type(s), kinds.Real) for s in sides)
        if step.fn in (op.pow, op.ipow) and is_mixed and self._may_be_numpy_integer(whole[0]):
            return "power with NumPy's integer"
        return step.fn

    def _sources(
        self, variable: ir.Var, is_followed: Callable[[ir.Assign], bool]
    ) -> Iterator[ir.Assign]:
        """The statements that a value comes from, and in turn the sources of those followed."""
        waiting, seen = [variable], set()
        while waiting:
            if (name := waiting.pop().name) not in seen:
                seen.add(name)
                for source in self.code.definitions[name]:
                    yield source
                    if is_followed(source):
                        waiting += read_by(source)

    def _may_be_numpy_integer(self, number: ir.Var) -> bool:
        """Whether an integer may be NumPy's in Python: it comes from a container or from `rng`."""

        def is_followed(source: ir.Assign) -> bool:
            if is_expression(source, "call"):
                return self._target(source) not in (int, len, range)  # these give Python's
            return True

        holders = kinds.Array | kinds.List | kinds.Dict | kinds.Generator
        return any(
            matches(self._type(s.target), holders) for s in self._sources(number, is_followed)
        )

    def _guard_dict(self, statement: ir.Stmt, iterator: ir.Var) -> None:
        """numba ends a loop over a dict that has grown, where Python raises an error."""
        if not isinstance(self._type(iterator), types.DictIteratorType):
            return
        start = self.code.definition(iterator, named=True)  # a comprehension is given its iterator
        _require(is_expression(start, "getiter"))
        if matches(self._type(table := start.value.value), kinds.DictView):
            view = self.code.definition(table)
            _require(is_expression(view, "call"))
            table = self.code.definition(view.value.func).value.value
        size = self.code.insert(start, self._typed_call(start, "size", table))
        self.state.typemap[size.name] = types.int64
        test = self._typed_call(statement, "require size", table, size)
        self.state.typemap[self.code.insert(statement, test).name] = types.none

    def _call(self, statement: ir.Stmt, call: ir.Expr) -> None:
        callee, given = self._type(call.func), [self._type(value) for value in call.args]
        target: Any = getattr(callee, "typing_key", None)
        if call.vararg:
            given += self._type(call.vararg)
        if isinstance(callee, types.BoundFunction):
            source = self.code.definition(call.func).value
            if isinstance(callee.this, Pointer):  # the game
                _require(all(matches(kind, kinds.Int | kinds.Generator) for kind in given))
                return
            _require(not call.kws and not call.vararg)
            self._operation(statement, f".{source.attr}", source.value, *call.args)
        elif isinstance(callee, types.Dispatcher | types.NamedTupleClass):
            pass  # a function of the user's is checked as it is compiled
        elif self._target(statement) is print:
            _require_returnable(*given)
        elif self._target(statement) is sum and self._is_observation_field(call.args[0]):
            self._substitute(statement, "sum of Python's floats", *call.args)
        elif not str(getattr(target, "__module__", "")).startswith("rlnotes."):
            _require(not call.kws and not call.vararg)
            self._operation(statement, target, *call.args)

    def _is_observation_field(self, variable: ir.Var) -> bool:
        """Whether it is a tuple of floats from an observation, which are known to be Python's."""
        source = self.code.definition(variable, named=True)
        if not is_expression(source, "getattr"):
            return False
        owner = self._type(source.value.value)
        return isinstance(owner, Numbered) and matches(self._type(variable), kinds.FloatRow)

    def _set_item(self, statement: ir.Stmt, owner: ir.Var, index: ir.Var, value: ir.Var) -> None:
        table, where, stored = map(self._type, (owner, index, value))
        if type(table) is types.Array:
            item = plain(stored)
            while isinstance(item, types.Array | types.List | types.UniTuple):
                item = item.dtype
            if item != types.boolean:
                _require_fits(item, table.dtype, "array")
            self._require_floats(owner)
            places = where.types if isinstance(where, types.BaseTuple) else [where]
            if len(places) == table.ndim and all(matches(place, kinds.Int) for place in places):
                _require(matches(stored, kinds.Number))
                return
        self._operation(statement, op.setitem, owner, index, value)

    def _require_floats(self, array: ir.Var) -> None:
        """A variable that holds now an integer and now a float is compiled as a float. An array
        that Python makes from it may hold integers, and so cut off what is stored in it."""

        def is_followed(source: ir.Assign) -> bool:
            return matches(self._type(source.target), kinds.Floats) and not _is_division(source)

        for source in filter(is_followed, self._sources(array, is_followed)):
            given = []
            if is_expression(source, "call"):
                given = [*source.value.args, *dict(source.value.kws).values()]
                given = given[-1:] if _WITHOUT_DTYPE.get(self._target(source)) == len(given) else []
            elif is_expression(source, "binop"):
                given = read_by(source)
            if given and all(map(self._may_be_int, given)):
                raise Unsupported("the array may hold whole numbers (make it with dtype=float)")

    def _target(self, call: ir.Assign) -> Any:
        """The function that is called, or that the stand-in which is called stands for."""
        function = getattr(self._type(call.value.func), "typing_key", None)
        return getattr(function, "target", function)

    def _may_be_int(self, variable: ir.Var) -> bool:
        """Whether Python may have an integer here, even if the compiled variable is a float."""
        kind, source = self._type(variable), self.code.definition(variable, named=True)
        if matches(kind, kinds.Int | kinds.Array):
            return matches(kind, kinds.Int | kinds.Ints)
        if is_expression(source, "binop"):
            sides = source.value.lhs, source.value.rhs
            return not _is_division(source) and all(map(self._may_be_int, sides))
        if is_expression(source, "build_list", "build_tuple"):
            return all(map(self._may_be_int, source.value.items))
        if is_expression(source, "unary"):
            return self._may_be_int(source.value.value)
        if is_expression(source, "call"):
            return self._target(source) is not float
        return not isinstance(getattr(source, "value", None), ir.Const | ir.Global | ir.Arg)

    def _operation(self, statement: ir.Stmt, target: object, *operands: ir.Var) -> None:
        """Keep numba's version of an operation if it is listed, or else substitute ours."""
        given = [self._type(operand) for operand in operands]
        if target in (op.setitem, ".append") and matches(given[0], kinds.List | kinds.Dict):
            self._require_floats(operands[-1])  # it can be changed from there
        if not registry.is_listed(target, given):
            self._substitute(statement, target, *operands)
        elif given and isinstance(owner := given[0], types.DictType):
            _require_fits_dict(owner, *given[1:])
        elif given and isinstance(owner, types.List | types.BaseTuple):
            if target in (op.setitem, op.contains, ".append", ".index", ".remove", ".count"):
                _require_fits(given[-1], getattr(plain(owner), "dtype", None), "list")
            elif isinstance(owner, types.List) and isinstance(given[-1], types.List):
                _require_fits(given[-1], owner)

    def _substitute(self, statement: ir.Stmt, target: object, *operands: ir.Var) -> None:
        """Call our version of an operation in the place of numba's."""
        given, state = [self._type(operand) for operand in operands], self.state
        if not registry.replacement(target, *given):
            if given and all(matches(kind, kinds.Bool) for kind in given):
                raise Unsupported(
                    "Python and NumPy treat True and False differently (use `not` or `int`)"
                )
            raise Unsupported(NOT_LISTED)
        call = self._typed_call(statement, target, *operands)
        if isinstance(statement, ir.Assign):
            _require_fits(state.calltypes[call].return_type, self._type(statement.target))
            statement.value = call
        else:
            state.typemap[self.code.replace(statement, call).name] = types.none

    def _typed_call(self, before: ir.Stmt, target: object, *operands: ir.Var) -> ir.Expr:
        """A call of our version. Inference is over, so its types are entered by hand."""
        given, state = tuple(map(self._type, operands)), self.state
        function = registry.stand_in(target)
        call = self.code.call(before, function, *operands)
        state.typingctx.refresh()
        callee = state.typemap[call.func.name] = state.typingctx.resolve_value_type(function)
        state.calltypes[call] = callee.get_call_type(state.typingctx, given, {})
        return call


def _is_division(statement: ir.Stmt) -> bool:
    return is_expression(statement, "binop") and statement.value.fn is op.truediv


def _require(is_listed: bool) -> None:
    if not is_listed:
        raise Unsupported(NOT_LISTED)


def _require_fits(value: types.Type, place: types.Type, holder: str = "variable") -> None:
    """Refuse a store that would change the value."""
    if place is not None and fits(value, place):
        return
    while isinstance(value, types.List) and isinstance(place, types.List):
        value, place, holder = value.dtype, place.dtype, "list"
    if place is not None and {plain(value), plain(place)} == {types.int64, types.float64}:
        advice = "make it with dtype=float" if holder == "array" else "start it with 0.0, not 0"
        raise Unsupported(f"the {holder} holds whole numbers and is given a fraction ({advice})")
    raise Unsupported(f"one {holder} holds two kinds of value")


def _require_fits_dict(table: types.Type, key: types.Type = None, value: types.Type = None) -> None:
    _require(isinstance(table, types.DictType))
    for given, place in (key, table.key_type), (value, table.value_type):
        if given is not None:
            _require_fits(given, place, "dict")


def _require_attribute(owner: types.Type, name: str, kind: types.Type) -> None:
    if isinstance(owner, Pointer):
        _require(name in owner.instance_class.public)
    elif not isinstance(kind, types.BoundFunction):  # which is checked where it is called
        is_field = name in getattr(getattr(owner, "facts", owner), "fields", ())
        _require(is_field or (matches(owner, kinds.Array) and name in _ARRAY_ATTRIBUTES))


def _require_returnable(*given: types.Type) -> None:
    """Refuse values that would reach Python in another form than Python gives them."""
    for kind in given:
        if isinstance(kind, types.BaseTuple):
            _require_returnable(*kind.types)
        elif isinstance(kind, types.List | types.DictType):
            _require_returnable(getattr(kind, "dtype", None) or kind.value_type)
        elif not matches(kind, kinds.Number | kinds.Text | kinds.Array | None):
            raise Unsupported("only numbers, arrays, and lists, tuples or dicts of them can leave")


def _why_not_allowed(kind: types.Type) -> str:
    if isinstance(kind, types.BaseTuple):
        return _why_not_allowed(
            next((part for part in kind.types if not kinds.is_allowed(part)), None)
        )
    if isinstance(kind, types.Optional):
        return SOMETIMES_NONE
    if isinstance(kind, types.Set):
        return "a set has no fixed order (use a list or an array)"
    if isinstance(kind, types.Array | types.Number):
        return (
            f"{getattr(kind, 'dtype', kind)} is not compiled in this form (use float, int or bool)"
        )
    return "a value is of a type that is not compiled"
