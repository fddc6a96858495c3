"""The tests that are added to a user's function: for unset variables, and for Stop."""

from numba.core import analysis, ir

from rlnotes._compile.stopping import stop_if_asked
from rlnotes._compile.subset.editing import Editor, is_expression, read_by
from rlnotes._compile.subset.registry import jitable


def allow_stopping(code: Editor) -> None:
    """Test for Stop at the target of each back edge, which every loop passes through."""
    graph = analysis.compute_cfg_from_blocks(code.blocks)
    for label in sorted({head for _, head in graph._find_back_edges()}):
        first = code.blocks[label].body[0]
        code.insert(first, code.call(first, stop_if_asked))


def check_unset(code: Editor) -> None:
    """numba reads 0 from a variable that was never set. So each variable that may be unset gets a
    flag, which is tested where the variable is used."""
    maybe_unset = _read_before_set(code.blocks)
    maybe_unset |= {statement.target.name for statement in code.assignments("undef")}
    # From Python 3.12, a comprehension puts its variable aside, whether that is set or not.
    moves = [s for s in code.assignments() if isinstance(s.value, ir.Var)]
    moves = [s for s in moves if s.target.is_temp or s.value.is_temp]
    while True:
        copies = {move.target.name for move in moves if move.value.name in maybe_unset}
        if copies <= maybe_unset:
            break
        maybe_unset |= copies

    statements, moved = code.statements(), set(map(id, moves))
    flags = {name: code.load(statements[0], False) for name in sorted(maybe_unset)}
    for statement in statements:
        is_set = ir.Const(not is_expression(statement, "undef"), statement.loc)
        if id(statement) in moved:
            is_set = flags.get(statement.value.name, is_set)
        else:
            for name in sorted({variable.name for variable in read_by(statement)} & maybe_unset):
                code.insert(statement, code.call(statement, _require_set, flags[name]))
        if isinstance(statement, ir.Assign) and statement.target.name in maybe_unset:
            code.insert(statement, is_set, flags[statement.target.name])


@jitable
def _require_set(is_set: bool) -> None:
    if not is_set:
        raise UnboundLocalError


def _read_before_set(blocks: dict[int, ir.Block]) -> set[str]:
    """The variables that some path from the start reads before it sets them."""
    uses, live = analysis.compute_use_defs(blocks), {label: set[str]() for label in blocks}
    changed = True
    while changed:
        changed = False
        for label, block in sorted(blocks.items(), reverse=True):
            later = set().union(*(live[target] for target in block.terminator.get_targets()))
            names = uses.usemap[label] | (later - uses.defmap[label])
            if names != live[label]:
                live[label], changed = names, True
    return live[min(blocks)]
