"""Every public name, argument and flag of a release still works."""

import json

import pytest
from conftest import SAMPLES
from released import interface

RELEASES = [json.loads(path.read_text()) for path in sorted(SAMPLES.glob("interface-*.json"))]
# Defaults that have changed on purpose, for which CHANGELOG.md has the upgrade step.
NEW_DEFAULTS = {("without_mp", "'lose_turn'"): "None"}
NAMED = ("KEYWORD_ONLY", "POSITIONAL_OR_KEYWORD")


@pytest.fixture(scope="module")
def today():
    return interface()


def breaks(old, new):
    """Whether some call that fitted the old arguments would now fail, or mean something else."""
    if not isinstance(old, list):
        return old is not None and old != new
    now = {name: (place, kind, default) for place, (name, kind, default) in enumerate(new or [])}
    for place, (name, kind, default) in enumerate(old):
        default = NEW_DEFAULTS.get((name, default), default)
        if name not in now or default not in (None, now[name][2]):
            return True
        if now[name][1] not in NAMED if kind == "KEYWORD_ONLY" else now[name][:2] != (place, kind):
            return True
    added = [entry for entry in new or [] if entry[0] not in {name for name, *_ in old}]
    return any(default is None and "VAR" not in kind for _, kind, default in added)


@pytest.mark.parametrize(
    ("new", "broken"),
    [
        ([["a", NAMED[1], None], ["b", NAMED[0], "1"], ["c", NAMED[0], "2"]], False),
        ([["a", NAMED[1], None], ["b", NAMED[0], "1"], ["c", NAMED[0], None]], True),
        ([["a", NAMED[1], None], ["b", NAMED[0], "2"]], True),
        ([["a", NAMED[0], None], ["b", NAMED[0], "1"]], True),
        ([["b", NAMED[1], "1"], ["a", NAMED[1], "0"]], True),
        ([["a", NAMED[1], None]], True),
    ],
)
def test_a_break_is_told_from_an_addition(new, broken):
    assert breaks([["a", NAMED[1], None], ["b", NAMED[0], "1"]], new) == broken


@pytest.mark.parametrize("release", RELEASES, ids=lambda _: "release")
def test_nothing_released_has_gone_or_changed(release, today):
    for part in release:
        assert not release[part].keys() - today[part].keys()
    assert not [name for name, old in release["names"].items() if breaks(old, today["names"][name])]
    for thing, names in release["attributes"].items():
        assert set(names) <= set(today["attributes"][thing]), thing
    for flag, (default, choices, required) in release["flags"].items():
        now = today["flags"][flag]
        assert (required or now[0] == default) and now[2] <= required, flag
        assert not now[1] or (choices and set(choices) <= set(now[1])), flag
