"""Splits a notebook into its top-level statements, and finds which of them need which."""

import ast
import dis
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from types import CodeType

from IPython.core.compilerop import CachingCompiler
from IPython.core.inputtransformer2 import TransformerManager

from rlnotes._util.files import checksum

# Such as `%pip install`, `!python -m pip -q install` or, in a shell cell, `apt-get install`.
_INSTALL = re.compile(
    r"^([ \t]*)(?:[!%].*\b)?(?:pip3?|uv|conda|mamba|micromamba|apt|apt-get)"
    r"(?: +-\S+)* +(?:install|uninstall|remove|update|upgrade|add)\b(?:.*\\\n)*.*",
    re.MULTILINE,
)
_RUNS_TEXT = {"get_ipython", "eval", "exec", "globals", "locals", "vars"}
_IMPORTS = ast.Import, ast.ImportFrom


@dataclass(frozen=True, eq=False)
class Statement:
    """A top-level statement, or a whole cell that does not compile."""

    cell: int  # counts code cells, from 1
    source: str
    code: CodeType | Exception
    digest: str  # the same for statements that differ only in comments and layout
    reads: frozenset[str]  # global names, whether at once or inside a function
    writes: frozenset[str]
    is_definition: bool = False  # an import or a function, which makes no data


def statements_of(cells: Sequence[str]) -> list[Statement]:
    """IPython's magics become calls, and lines that install packages are left out."""
    compiler, transformer = CachingCompiler(), TransformerManager()
    compiler.flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    found: list[Statement] = []
    imported: set[str] = set()
    for number, cell in enumerate(cells, 1):
        try:
            text = transformer.transform_cell(_INSTALL.sub(r"\1pass", cell))
            file = compiler.cache(text, number)  # so that `inspect` and tracebacks find the source
            nodes = ast.parse(text, file).body
            codes = [compiler(ast.Module([node], []), file, "exec") for node in nodes]  # type: ignore[arg-type]
            digests = [checksum(ast.dump(node).encode()) for node in nodes]
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            line = getattr(error, "text", None) or cell
            found.append(Statement(number, line, error, "", frozenset(), words_in(cell)))
            continue
        lines = text.split("\n")
        for node, code, digest in zip(nodes, codes, digests, strict=True):
            source = "\n".join(lines[node.lineno - 1 : node.end_lineno])
            reads = frozenset(_names(code, "LOAD_NAME", "LOAD_GLOBAL", "DELETE_NAME"))
            writes = frozenset(_names(code, "STORE_NAME", "STORE_GLOBAL"))
            if isinstance(node, _IMPORTS):
                imported |= writes
            is_definition = isinstance(node, (*_IMPORTS, ast.FunctionDef))
            if not is_definition:
                writes |= reads.intersection(_changed_in_place(node)) - imported
            if reads & _RUNS_TEXT:
                reads |= words_in(source)
            found.append(Statement(number, source, code, digest, reads, writes, is_definition))
    return found


def words_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))


def _names(code: CodeType, *operations: str) -> Iterator[str]:
    """The names that these operations use, in the code and in the functions that it holds."""
    for instruction in dis.get_instructions(code):
        if instruction.opname in operations:
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _names(instruction.argval, *operations)


def _changed_in_place(statement: ast.stmt) -> Iterator[str]:
    """The `x` of each `x[key] = value`, `x.name = value` and `x.method()`."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            target = node.value.func
        elif isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            target = node
        else:
            continue
        while isinstance(target, ast.Attribute | ast.Subscript):
            if isinstance(target := target.value, ast.Name):
                yield target.id


def needed_by(roots: Iterable[Statement], statements: Sequence[Statement]) -> set[Statement]:
    """The roots, each statement that writes a name which they read, and so on."""
    writers: dict[str, list[Statement]] = {}
    for statement in statements:
        for name in statement.writes:
            writers.setdefault(name, []).append(statement)
    needed, waiting = set(), list(roots)
    while waiting:
        if (statement := waiting.pop()) not in needed:
            needed.add(statement)
            for name in statement.reads:
                waiting += writers.pop(name, [])
    return needed
