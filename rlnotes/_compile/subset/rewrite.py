"""Rewrites a user's function, in numba's IR, before its types are inferred."""

import operator
from types import CodeType, FunctionType

import numpy as np
from numba.core import ir

from rlnotes._compile.subset.editing import Editor, is_expression, read_by, refuse
from rlnotes._compile.subset.guards import allow_stopping, check_unset
from rlnotes._compile.subset.inlining import inline_all
from rlnotes._compile.subset.outside import DTYPES, constant
from rlnotes._compile.subset.registry import Unsupported, jitable, replacements, stand_in

# Called as a function, np.int64 is compiled as int, and so on.
_CONVERSIONS = {dtype: builtin for builtin, dtype in DTYPES.items()} | {
    kind: kind for kind in DTYPES
}


def rewrite(blocks: dict[int, ir.Block], function: FunctionType, returns_to_python: bool) -> None:
    inline_all(blocks, function, returns_to_python)
    _replace_calls(Editor(blocks))
    _replace_names(Editor(blocks))
    _type_unused_lists(Editor(blocks))
    # Inlining has checked each function's own variables. Only now are attributes variables too.
    check_unset(Editor(blocks))
    allow_stopping(Editor(blocks))


def _replace_calls(code: Editor) -> None:
    """Rewrite the forms of call that numba would not know, or would do in its own way."""
    for statement in code.assignments("binop"):
        if (product := statement.value).fn is operator.matmul:
            statement.value = code.call(statement, stand_in(np.matmul), product.lhs, product.rhs)

    for statement in code.assignments("call"):
        call, loc = statement.value, statement.loc
        callee, target = code.definition(call.func), code.value_of(call.func, named=True)
        first = code.value_of(call.args[0]) if call.args else None
        if is_expression(callee, "getattr") and f".{callee.value.attr}" in replacements:
            # x.max() becomes a call of our function for ".max", with x
            method, callee.value = stand_in(f".{callee.value.attr}"), callee.value.value
            call.args = [call.func, *call.args]
            call.func = code.load(statement, method)
        elif target is enumerate and list(dict(call.kws)) == ["start"]:
            call.args, call.kws = [*call.args, *dict(call.kws).values()], ()
        elif target is float and isinstance(first, str) and "inf" in first.lower():
            statement.value = ir.Const(float(first), loc)
        elif isinstance(target, type) and target in _CONVERSIONS:  # and not a dtype
            convert = _CONVERSIONS[target]
            call.func = code.load(statement, bool if convert is bool else stand_in(convert))

        shapes = [value for name, value in call.kws if name in ("size", "shape")]
        if any(target is maker for maker in (np.zeros, np.ones, np.full)):
            shapes += call.args[:1]
        for shape in shapes:
            _make_tuple(code, code.definition(shape))


def _make_tuple(code: Editor, shape: ir.Stmt) -> None:
    """numba takes no list for a shape."""
    if is_expression(shape, "build_list"):
        shape.value = ir.Expr.build_tuple(shape.value.items, shape.loc)
    elif is_expression(shape, "binop") and shape.value.fn is operator.add:
        for side in shape.value.lhs, shape.value.rhs:
            _make_tuple(code, code.definition(side))


def _replace_names(code: Editor) -> None:
    """Give each global its compiled value, and refuse the constants that have none."""
    for statement in code.assignments():
        source = statement.value
        try:
            if isinstance(source, ir.Global | ir.FreeVar) and source.name != Editor.OURS:
                value = constant(source.value, source.name)
                statement.value = ir.Global(source.name, value, statement.loc)
            elif isinstance(source, ir.Const) and isinstance(source.value, CodeType):
                statement.value = ir.Const(None, statement.loc)  # its function has been inlined
            elif isinstance(source, ir.Const):
                constant(source.value, f"`{source.value!r}`")
        except Unsupported as error:
            raise refuse(statement.loc, str(error)) from None


@jitable
def _empty_list() -> list[float]:
    return [0.0][:0]


def _type_unused_lists(code: Editor) -> None:
    """numba cannot tell the type of a list that stays empty."""
    used = set()
    for statement in code.statements():
        is_copy = isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Var)
        is_copy = is_copy and len(code.definitions[statement.target.name]) == 1
        if not is_copy and not is_expression(statement, "build_tuple", "cast"):
            used |= {id(code.definition(variable, named=True)) for variable in read_by(statement)}
    for statement in code.assignments("build_list"):
        is_unused = code.definition(statement.target, named=True) and id(statement) not in used
        if is_unused and not statement.value.items:
            statement.value = code.call(statement, _empty_list)
