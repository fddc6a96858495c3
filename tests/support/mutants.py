"""Makes small mistakes in the notebooks' solutions, one at a time."""

import ast
import copy
import itertools
import re

import nbformat
from run_notebooks import NOTEBOOKS

SWAPS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.Mult,
    ast.Pow: ast.Mult,
    ast.Lt: ast.Gt,
    ast.Gt: ast.Lt,
    ast.LtE: ast.GtE,
    ast.GtE: ast.LtE,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
}
NAMES = {"max": "min", "min": "max", "argmax": "argmin", "sum": "max", "mean": "sum"}
NAMES |= {"next_state": "state", "next_action": "action", "maximum": "minimum"}


def mistakes(node):
    """What might be written in a node's place."""

    def but(**fields):
        return type(node)(**dict(ast.iter_fields(node)) | fields)

    match node:
        case ast.BinOp() | ast.AugAssign() if type(node.op) in SWAPS:
            yield but(op=SWAPS[type(node.op)]())
            if isinstance(node, ast.AugAssign):
                yield ast.Assign([node.target], node.value, lineno=0)
            elif isinstance(node.op, ast.Mult | ast.Sub):
                yield from (node.left, node.right)
        case ast.Compare(ops=[op]) if type(op) in SWAPS:
            yield but(ops=[SWAPS[type(op)]()])
        case ast.IfExp():
            yield from (node.body, node.orelse)
        case ast.UnaryOp():
            yield node.operand
        case ast.Name(ctx=ast.Load()) if node.id in NAMES:
            yield but(id=NAMES[node.id])
        case ast.Attribute() if node.attr in NAMES:
            yield but(attr=NAMES[node.attr])


def mutants(code):
    """Each mutant's source, by the line that is changed in it."""
    tree, found = ast.parse(code), {}
    lines = ast.unparse(tree).splitlines()
    for place, node in enumerate(ast.walk(tree)):
        for mistake in mistakes(node):
            twin = copy.deepcopy(tree)
            target = list(ast.walk(twin))[place]
            target.__class__, target.__dict__ = type(mistake), vars(mistake).copy()
            source = ast.unparse(twin)
            changed = (
                new for new, old in zip(source.splitlines(), lines, strict=True) if new != old
            )
            found[next(changed, "").strip()] = source
    return found


def solutions():
    """For each exercise, its notebook's imports and functions, and its solution."""
    for path in NOTEBOOKS:
        cells, tools = nbformat.read(path, as_version=4).cells, []
        for cell, after in itertools.pairwise(cells):
            if call := re.search(r'exercises\.check\("(\w+)"', cell.source):
                yield call[1], [*tools], re.search(r"```python\n(.*?)```", after.source, re.S)[1]
            elif cell.cell_type == "code":
                tools += filter(is_tool, ast.parse(re.sub(r"(?m)^%.*", "", cell.source)).body)


def is_tool(node):
    kinds = ast.Import | ast.ImportFrom | ast.FunctionDef
    return isinstance(node, kinds) and not re.search("torch|stable_baselines", ast.unparse(node))


def answer(name, tools, code):
    scope = {}
    for tool in tools:
        try:
            exec(ast.unparse(tool), scope)
        except NameError:  # a default that only the running notebook has
            continue
    exec(code, scope)
    return scope[name]
