"""Finds fonts for the letters that Matplotlib's own lacks."""

import contextlib
import functools
import importlib.util
from pathlib import Path

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.ft2font import FT2Font


def fonts_for(letters: set[str]) -> list[str]:
    """The font families to fall back on, for those of the letters that any font here has."""
    families = (_font_for(letter) for letter in sorted(letters))
    return list(dict.fromkeys(family for family in families if family))


@functools.cache
def _font_for(letter: str) -> str | None:
    """The first font family that has a letter. None if the default font has it, or none does."""
    if FT2Font(font_manager.findfont(FontProperties())).get_char_index(ord(letter)):
        return None
    for path in _font_files():
        with contextlib.suppress(OSError, RuntimeError):  # such as a font of coloured bitmaps
            if (font := FT2Font(path)).get_char_index(ord(letter)):
                fontManager.addfont(path)
                return font.family_name
    return None


@functools.cache
def _font_files() -> list[str]:
    """The Japanese font, and then the system's fonts, plain sans-serif ones first."""
    system = sorted(font_manager.findSystemFonts())
    system.sort(key=lambda path: ("sans" not in path.lower(), "regular" not in path.lower()))
    usable = [path for path in system if "lastresort" not in path.lower()]  # its letters are boxes
    return [str(japanese_font()), *usable]


def japanese_font() -> Path:
    """IPAexGothic, which we depend on. Importing its package would change Matplotlib's settings."""
    package = importlib.util.find_spec("matplotlib_fontja")
    assert package and package.origin
    return Path(package.origin).parent / "fonts" / "ipaexg.ttf"
