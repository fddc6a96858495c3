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

import jinja2
import platformdirs
import vl_convert
from markupsafe import Markup, escape

from rlnotes._util.files import write_atomically

WEB = Path(__file__).parent / "web"
CSS = "\n".join(path.read_text("utf-8") for path in sorted(WEB.glob("*.css")))

# vl-convert 2 logs each style and empty shape that it passes over, which would litter a cell.
for _part in ("vl_convert", "simplecss", "usvg", "tiny_skia", "swc_ecma_transforms_optimization"):
    logging.getLogger(_part).addHandler(logging.NullHandler())


def do(action: str, *values: Any) -> Markup:
    """The attributes by which an element calls the panel's `_on_<action>(*values)`.
    A field or a menu adds its own value to those."""
    return Markup(f'data-do="{escape(action)}" data-with="{escape(json.dumps(values))}"')


def exact(number: float) -> str:
    """The shortest text that reads back as this very number."""
    return repr(float(number) + 0.0).removesuffix(".0")


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(WEB),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["do"] = do
_TEMPLATES.filters["exact"] = exact


def render(template: str, **facts: Any) -> str:
    return _TEMPLATES.get_template(template).render(**facts)


def still(svg: str) -> bytes:
    """A drawing as a PNG, in the light theme. It needs `xmlns`, `width` and `height`."""
    _load_fonts()
    light = dict(re.findall(r"(--rl-[\w-]+):[^;]*(#\w+)[^;#]*;", CSS))
    paper = '<rect width="100%" height="100%" fill="white"/>'
    styled = svg.replace(">", f"><style><![CDATA[{CSS}]]></style>{paper}", 1)
    plain = re.sub(r"var\((--rl-[\w-]+)\)", lambda name: light.get(name[1], "none"), styled)
    return vl_convert.svg_to_png(re.sub(r"[\x00-\x08\x0b-\x1f]", " ", plain))


def still_chart(spec: dict[str, Any]) -> bytes:
    """A Vega-Lite chart that holds its data, and so fetches nothing, as a PNG."""
    _load_fonts()
    return vl_convert.vegalite_to_png(spec)


@functools.cache
def chart_library() -> str:
    """Vega and Vega-Lite as one module, so that a page fetches nothing. Bundling them takes over
    a second, so the module is kept in the user's cache, where gzip's checksum shows any damage."""
    kept = platformdirs.user_cache_path("rlnotes") / f"vega-{version('vl-convert-python')}.js.gz"
    with contextlib.suppress(OSError, EOFError, zlib.error):
        if source := gzip.decompress(kept.read_bytes()).decode():
            return source
    source = vl_convert.javascript_bundle("globalThis.rlnotesEmbed = vegaEmbed")
    with contextlib.suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(kept, gzip.compress(source.encode()))
    return source


@functools.cache
def _load_fonts() -> None:
    from rlnotes.plots.fonts import japanese_font  # Matplotlib is slow to import

    vl_convert.register_font_directory(str(japanese_font().parent))
