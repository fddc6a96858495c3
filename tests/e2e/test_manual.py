"""The manual's examples give what they gave, in this release and in the earlier ones."""

import re

import pytest
from conftest import ROOT
from manual_examples import examples, kept, results


def test_every_example_has_its_results_kept():
    known = [entry["code"] for entry in kept().values()]
    missing = [page for page, code in examples().items() if code not in known]
    assert not missing, "Run tests/support/manual_examples.py, and review what it adds."


@pytest.mark.slow
@pytest.mark.parametrize("entry", kept().values(), ids=kept())
def test_an_example_gives_what_it_gave(entry):
    assert results(entry["code"]) == entry["results"]


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.name
)
def test_a_pages_links_lead_to_files(page):
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / link).exists(), link
