"""Fills in HTML templates. Every value is escaped, so a user's text stays text."""

from pathlib import Path

import jinja2


def templates_in(folder: Path) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


_REPORTS = templates_in(Path(__file__).parent / "html")


def render(template: str, /, **values: object) -> bytes:
    """A page from one of the templates in html/."""
    return _REPORTS.get_template(template).render(**values).encode()
