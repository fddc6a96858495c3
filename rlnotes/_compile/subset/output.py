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

Recipe = Callable[[tuple[Any, ...]], Any]  # makes a value from the variables that are handed over
_FORMATTERS = str, slice, format, round


def rewrite_output(code: Editor) -> None:
    calls = code.assignments("call")
    # A bar of the user's is left out, since `train` shows one.
    bars = [s for s in calls if _is_bar(code.value_of(s.value.func))]
    for statement in calls:
        if not is_expression(statement, "call") or (call := statement.value).vararg:
            continue
        function, method = code.value_of(call.func), code.definition(call.func)
        owner = method.value.value if is_expression(method, "getattr") else call.func
        if any(code.definition(owner, named=True) is bar for bar in bars):
            _hand_over(code, statement, _ignore, call.args)
        elif not _has_source(method) and any(bar.loc.line == statement.loc.line for bar in bars):
            _leave_with(code, statement)
        elif function is print or getattr(function, "__name__", "") == "clear_output":
            _hand_over(code, statement, function, call.args)
        elif code.value_of(owner) is sys.stdout and getattr(method.value, "attr", "") == "flush":
            code.definition(owner).value = ir.Const(None, statement.loc)
            _hand_over(code, statement, lambda: sys.stdout.flush(), call.args)
    for bar in bars:
        arguments, items = bar.value.args, bar.value.args[:1]
        if code.value_of(bar.value.func) is tqdm.trange:
            items, arguments = [code.insert(bar, code.call(bar, range, *arguments))], []
        _hand_over(code, bar, _ignore, arguments[1:])
        bar.value = items[0] if items else ir.Const(None, bar.loc)


def _is_bar(maker: Any) -> bool:
    return maker is tqdm.trange or (isinstance(maker, type) and issubclass(maker, tqdm.tqdm))


def _has_source(statement: Any) -> bool:
    return statement is not None and not isinstance(statement.value, ir.Var)


def _leave_with(code: Editor, statement: Any) -> None:
    """Drop the call that ends `with tqdm() as bar`, whose callee numba has lost track of."""
    for copy in code.assignments():
        if (
            isinstance(copy.value, ir.Var)
            and copy.value.is_temp
            and not code.definitions[copy.value.name]
        ):
            copy.value = statement.value = ir.Const(None, statement.loc)


def _paired(*parts: Any) -> dict[Any, Any]:
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _ignore(*arguments: Any, **named: Any) -> None:
    pass


def _hand_over(code: Editor, statement: Any, function: Any, arguments: list[Any]) -> None:
    """Have Python make the call. Of one that shows nothing, only the text need go."""
    handed: list[Any] = []
    recipe = _called(code, statement, function, arguments, handed)
    if function is _ignore:
        return

    def show(values: tuple[Any, ...]) -> None:
        with numba.objmode():
            recipe(values)

    vars(show)["target"] = print
    values = code.insert(statement, ir.Expr.build_tuple(handed, statement.loc))
    statement.value = code.call(statement, jitable(show), values)


def _called(code: Editor, statement: Any, function: Any, arguments: Any, handed: Any) -> Recipe:
    """Take a statement out of the compiled code, and return it as Python."""
    step, statement.value = statement.value, ir.Const(None, statement.loc)
    parts = [_part(code, variable, handed) for variable in arguments]
    named = {k: _part(code, v, handed) for k, v in (step.kws if step.op == "call" else ())}
    callee: Any = code.definition(step.func) if step.op == "call" else None
    if isinstance(getattr(callee, "value", None), ir.Global) or is_expression(callee, "getattr"):
        callee.value = ir.Const(None, callee.loc)
    return lambda values: function(
        *(part(values) for part in parts), **{k: part(values) for k, part in named.items()}
    )


def _part(code: Editor, variable: Any, handed: list[Any]) -> Recipe:
    if isinstance(text := code.value_of(variable), str):
        return lambda values: text
    if maker := _text_maker(code, source := code.definition(variable)):
        return _called(code, source, *maker, handed)
    handed.append(variable)
    return operator.itemgetter(len(handed) - 1)


def _text_maker(code: Editor, statement: Any) -> tuple[Any, list[Any]] | None:
    """The function and the arguments of a statement that makes text."""
    if is_expression(statement, "binop"):
        sides = [statement.value.lhs, statement.value.rhs]
        for side in sides:
            if isinstance(code.value_of(side), str) or _text_maker(code, code.definition(side)):
                return statement.value.fn, sides
    elif is_expression(statement, "build_map"):
        return _paired, [part for item in statement.value.items for part in item]
    elif is_expression(statement, "call") and not (call := statement.value).vararg:
        function, method = code.value_of(call.func), code.definition(call.func)
        if is_expression(method, "getattr") and method.value.attr == "format":
            return str.format, [method.value.value, *call.args]
        if any(function is formatter for formatter in _FORMATTERS):
            return format if function is slice else function, call.args
    return None
