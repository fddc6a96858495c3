"""Fills in the HTML templates. Whatever is put into one stays text."""

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "html"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, /, **values: object) -> bytes:
    return _TEMPLATES.get_template(template).render(**values).encode()
