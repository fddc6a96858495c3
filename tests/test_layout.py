"""The package keeps to its folders. import-linter holds the direction of the imports."""

import ast
from collections import defaultdict

import pytest
from conftest import ROOT, python


def reach_ins(sources):
    """Each use of a private name that the user's own folder does not define."""
    defined, used = defaultdict(set), set()
    for path, text in sources.items():
        folder = path.split("/")[0]
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                defined[folder].add(node.name)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                defined[folder].add(node.id)
            elif isinstance(node, ast.ImportFrom):
                used |= {(folder, path, alias.name) for alias in node.names}
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) != "super()":
                if ast.unparse(node.value) != "self":
                    used.add((folder, path, node.attr))
                elif isinstance(node.ctx, ast.Store):
                    defined[folder].add(node.attr)
    private = {name for names in defined.values() for name in names if name[0] == "_" != name[-1]}
    return sorted((path, name) for folder, path, name in used if name in private - defined[folder])


def test_no_folder_reaches_into_another():
    package = ROOT / "rlnotes"
    sources = {
        p.relative_to(package).as_posix(): p.read_text("utf-8") for p in package.rglob("*.py")
    }
    assert reach_ins(sources) == []
    sources["widgets/new.py"] = "battle._setup"
    assert reach_ins(sources) == [("widgets/new.py", "_setup")]


@pytest.mark.slow
def test_the_folders_load_when_first_used():
    python(
        "import sys, rlnotes\n"
        "assert not {'matplotlib', 'ipywidgets', 'rlnotes.rpg'} & sys.modules.keys()\n"
        "assert rlnotes.rpg.Battle and 'rlnotes.studies' not in sys.modules\n"
        "assert rlnotes.rpg.Study and rlnotes.stats.mean and rlnotes.widgets.explore\n"
        "assert 'thule' in dir(rlnotes) and not hasattr(rlnotes, 'nothing')"
    )
