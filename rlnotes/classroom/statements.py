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

_INSTALLS = (
    r"\b(?:pip3?|uv|conda|mamba|micromamba|apt|apt-get)"
    r"(?: +-\S+)* +(?:install|uninstall|remove|update|upgrade|add)\b"
)
_INSTALL_LINE = re.compile(rf"(?m)^([ \t]*)%?(?:uv )?{_INSTALLS}(?:.*\\\n)*.*")
_SHELL_LINE = re.compile(r"(?m)^([ \t]*!)((?:.*\\\n)*.*)")
_TIMING = re.compile(r"\A\s*%%(time|capture)( +--[\w-]+)* *\n")  # which change no result
_RUNS_TEXT = {"get_ipython", "eval", "exec", "globals", "locals", "vars"}
_MOST_QUOTED = 80  # letters
_IMPORTS = ast.Import, ast.ImportFrom


@dataclass(frozen=True, eq=False)
class Statement:
    """A top-level statement, or a whole cell that does not compile."""

    cell: int  # counts code cells, from 1
    line: str  # its first, to quote
    words: frozenset[str]  # in its names and its strings
    code: CodeType | Exception
    digest: str  # the same for statements that differ only in comments and layout
    reads: frozenset[str]  # global names, whether at once or inside a function
    writes: frozenset[str]
    is_definition: bool = False  # an import or a function, which makes no data


def statements_of(cells: Sequence[str]) -> list[Statement]:
    """IPython's magics become calls, and commands that install packages are left out."""
    compiler = CachingCompiler()
    compiler.flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    found: list[Statement] = []
    imported: set[str] = set()
    for number, cell in enumerate(cells, 1):
        try:
            found += list(_split(number, without_installs(cell), compiler, imported))
        except Exception as error:  # Python and IPython refuse a cell in several ways
            line, words = (getattr(error, "text", None) or cell).strip(), words_in(cell)
            first = line.partition("\n")[0][:_MOST_QUOTED]
            found.append(Statement(number, first, words, error, "", frozenset(), words))
    return found


def without_installs(cell: str) -> str:
    """A shell line keeps its other commands, as in `!pip install x && unzip data.zip`."""

    def shell_line(line: re.Match[str]) -> str:
        parts = re.split(r"(&&|;|\|\|)", line[2])
        return line[1] + "".join(" echo " if re.search(_INSTALLS, p) else p for p in parts)

    return _SHELL_LINE.sub(shell_line, _INSTALL_LINE.sub(r"\1pass", cell))


def _split(
    number: int, cell: str, compiler: CachingCompiler, imported: set[str]
) -> Iterator[Statement]:
    """`imported` gains the names that the cell imports."""
    cell = _TIMING.sub("", cell).lstrip("\n")
    text, written = TransformerManager().transform_cell(cell), cell.split("\n")
    file = compiler.cache(text, number)  # so that `inspect` and tracebacks find the source
    nodes = ast.parse(text, file).body
    for node in nodes:
        if node is nodes[-1] and isinstance(node, ast.Expr):  # a notebook keeps its value as `_`
            code = compiler(ast.Expression(node.value), file, "eval")  # type: ignore[arg-type]
        else:
            code = compiler(ast.Module([node], []), file, "exec")  # type: ignore[arg-type]
        leaves = (getattr(n, "id", None) or getattr(n, "value", None) for n in ast.walk(node))
        words = words_in(" ".join(leaf for leaf in leaves if isinstance(leaf, str)))
        digest = checksum(ast.dump(node).encode())
        reads = frozenset(_names(code, "LOAD_NAME", "LOAD_GLOBAL", "DELETE_NAME"))
        writes = frozenset(_names(code, "STORE_NAME", "STORE_GLOBAL"))
        if isinstance(node, _IMPORTS):
            imported |= writes
        is_definition = isinstance(node, (*_IMPORTS, ast.FunctionDef))
        if not is_definition:
            writes |= reads.intersection(_changed_in_place(node)) - imported
        if reads & _RUNS_TEXT:
            reads |= words
        line = written[min(node.lineno, len(written)) - 1][:_MOST_QUOTED].strip()
        yield Statement(number, line, words, code, digest, reads, writes, is_definition)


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
            target = target.value
            if isinstance(target, ast.Name):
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
