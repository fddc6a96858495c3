"""`print` and progress bars. Compiled code hands numbers to Python, which makes the text."""

import operator
import sys
from collections.abc import Callable
from typing import Any

import numba
import tqdm
from numba.core import ir

from rlnotes._compile.subset.editing import Editor, is_expression
from rlnotes._compile.subset.registry import jitable

# Computes a value in Python, from the variables that compiled code hands over.
Deferred = Callable[[tuple[object, ...]], object]
_FORMATTERS = str, slice, format, round  # `slice` stands for f"{x:.2f}": see outside.py


def rewrite_output(code: Editor) -> None:
    """Have Python make each call that prints, and remove progress bars."""
    calls = code.assignments("call")
    # A bar of the user's is left out, since `train` shows one.
    bars = [s for s in calls if _is_bar(code.value_of(s.value.func))]
    for statement in calls:
        if not is_expression(statement, "call") or (call := statement.value).vararg:
            continue
        function, method = code.value_of(call.func), code.definition(call.func)
        owner = method.value.value if is_expression(method, "getattr") else call.func
        if any(code.definition(owner, named=True) is bar for bar in bars):
            _call_in_python(code, statement, _ignore, call.args)
        elif not _has_source(method) and any(bar.loc.line == statement.loc.line for bar in bars):
            _drop_with_exit(code, statement)
        elif function is print or getattr(function, "__name__", "") == "clear_output":
            _call_in_python(code, statement, function, call.args)
        elif code.value_of(owner) is sys.stdout and getattr(method.value, "attr", "") == "flush":
            code.definition(owner).value = ir.Const(None, statement.loc)
            _call_in_python(code, statement, lambda: sys.stdout.flush(), call.args)
    for bar in bars:
        arguments, items = bar.value.args, bar.value.args[:1]
        if code.value_of(bar.value.func) is tqdm.trange:
            items, arguments = [code.insert(bar, code.call(bar, range, *arguments))], []
        _call_in_python(code, bar, _ignore, arguments[1:])
        bar.value = items[0] if items else ir.Const(None, bar.loc)


def _is_bar(maker: object) -> bool:
    return maker is tqdm.trange or (isinstance(maker, type) and issubclass(maker, tqdm.tqdm))


def _has_source(statement: ir.Stmt) -> bool:
    return statement is not None and not isinstance(statement.value, ir.Var)


def _drop_with_exit(code: Editor, statement: ir.Stmt) -> None:
    """Drop the call that ends `with tqdm() as bar`, whose callee numba has lost track of."""
    for copy in code.assignments():
        source = copy.value
        if isinstance(source, ir.Var) and source.is_temp and not code.definitions[source.name]:
            copy.value = statement.value = ir.Const(None, statement.loc)


def _dict_of_pairs(*parts: object) -> dict[object, object]:
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _ignore(*arguments: object, **named: object) -> None:
    pass


def _call_in_python(
    code: Editor, statement: ir.Stmt, function: Callable[..., object], arguments: list[ir.Var]
) -> None:
    """Have Python make the call. If it is `_ignore`, the call and its text are only removed."""
    handed: list[ir.Var] = []
    deferred = _defer_call(code, statement, function, arguments, handed)
    if function is _ignore:
        return

    def show(values: tuple[object, ...]) -> None:
        with numba.objmode():
            deferred(values)

    vars(show)["target"] = print  # by which check.py knows it
    values = code.insert(statement, ir.Expr.build_tuple(handed, statement.loc))
    statement.value = code.call(statement, jitable(show), values)


def _defer_call(
    code: Editor,
    statement: ir.Stmt,
    function: Callable[..., object],
    arguments: list[ir.Var],
    handed: list[ir.Var],
) -> Deferred:
    """Take a statement out of the compiled code, and return it as Python.

    handed: the variables that compiled code must hand over. This adds to it.
    """
    step, statement.value = statement.value, ir.Const(None, statement.loc)
    parts = [_defer_value(code, variable, handed) for variable in arguments]
    named = {k: _defer_value(code, v, handed) for k, v in (step.kws if step.op == "call" else ())}
    callee: Any = code.definition(step.func) if step.op == "call" else None
    if isinstance(getattr(callee, "value", None), ir.Global) or is_expression(callee, "getattr"):
        callee.value = ir.Const(None, callee.loc)
    return lambda values: function(
        *(part(values) for part in parts), **{k: part(values) for k, part in named.items()}
    )


def _defer_value(code: Editor, variable: ir.Var, handed: list[ir.Var]) -> Deferred:
    if isinstance(text := code.value_of(variable), str):
        return lambda values: text
    source = code.definition(variable)
    if operation := _text_operation(code, source):
        return _defer_call(code, source, *operation, handed)
    handed.append(variable)
    return operator.itemgetter(len(handed) - 1)


def _text_operation(
    code: Editor, statement: ir.Stmt
) -> tuple[Callable[..., object], list[ir.Var]] | None:
    """The function and the arguments of a statement that makes text."""
    if is_expression(statement, "binop"):
        sides = [statement.value.lhs, statement.value.rhs]
        for side in sides:
            if isinstance(code.value_of(side), str) or _text_operation(code, code.definition(side)):
                return statement.value.fn, sides
    elif is_expression(statement, "build_map"):
        return _dict_of_pairs, [part for item in statement.value.items for part in item]
    elif is_expression(statement, "call") and not (call := statement.value).vararg:
        function, method = code.value_of(call.func), code.definition(call.func)
        if is_expression(method, "getattr") and method.value.attr == "format":
            return str.format, [method.value.value, *call.args]
        if any(function is formatter for formatter in _FORMATTERS):
            return format if function is slice else function, call.args
    return None
