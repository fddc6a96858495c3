"""The templates and styles of web/, and the still pictures that are made from the same drawings."""

import contextlib
import functools
import gzip
import json
import logging
import re
import zlib
from importlib.metadata import version
from pathlib import Path
from typing import Any

import platformdirs
import vl_convert
from markupsafe import Markup, escape

from rlnotes._util.files import write_atomically
from rlnotes._util.templates import templates_in

WEB = Path(__file__).parent / "web"
CSS = "\n".join(path.read_text("utf-8") for path in sorted(WEB.glob("*.css")))

# vl-convert 2 logs each style and empty shape that it passes over, which would litter a cell.
for _part in ("vl_convert", "simplecss", "usvg", "tiny_skia", "swc_ecma_transforms_optimization"):
    logging.getLogger(_part).addHandler(logging.NullHandler())


def do(action: str, *values: object) -> Markup:
    """The attributes by which an element calls the panel's `_on_<action>(*values)`.
    A field or a menu adds its own value to those."""
    return Markup(f'data-do="{escape(action)}" data-with="{escape(json.dumps(values))}"')


def exact(number: float) -> str:
    """The shortest text that reads back as this very number."""
    return repr(float(number) + 0.0).removesuffix(".0")  # adding 0.0 turns -0.0 into 0.0


_TEMPLATES = templates_in(WEB)
_TEMPLATES.globals["do"] = do
_TEMPLATES.filters["exact"] = exact


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(**values)


def svg_as_png(svg: str) -> bytes:
    """A drawing as a PNG, in the light theme. It needs `xmlns`, `width` and `height`."""
    _load_fonts()
    # The renderer knows no CSS variables. The last colour in each one's value is the light theme's.
    colours = dict(re.findall(r"(--rl-[\w-]+):[^;]*(#\w+)[^;#]*;", CSS))
    background = '<rect width="100%" height="100%" fill="white"/>'
    svg = svg.replace(">", f"><style><![CDATA[{CSS}]]></style>{background}", 1)
    svg = re.sub(r"var\((--rl-[\w-]+)\)", lambda variable: colours.get(variable[1], "none"), svg)
    svg = re.sub(r"[\x00-\x08\x0b-\x1f]", " ", svg)  # XML allows no control characters
    return vl_convert.svg_to_png(svg)


def chart_as_png(spec: dict[str, Any]) -> bytes:
    """A Vega-Lite chart that holds its data, and so fetches nothing, as a PNG."""
    _load_fonts()
    return vl_convert.vegalite_to_png(spec)


@functools.cache
def chart_library() -> str:
    """Vega and Vega-Lite as one module, so that a page fetches nothing. Bundling them takes over
    a second, so the module is kept in the user's cache, where gzip's checksum shows any damage."""
    file = platformdirs.user_cache_path("rlnotes") / f"vega-{version('vl-convert-python')}.js.gz"
    with contextlib.suppress(OSError, EOFError, zlib.error):
        if source := gzip.decompress(file.read_bytes()).decode():
            return source
    source = vl_convert.javascript_bundle("globalThis.rlnotesEmbed = vegaEmbed")
    with contextlib.suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, gzip.compress(source.encode()))
    return source


@functools.cache
def _load_fonts() -> None:
    from rlnotes.plots.fonts import japanese_font  # Matplotlib is slow to import

    vl_convert.register_font_directory(str(japanese_font().parent))
