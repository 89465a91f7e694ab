"""From a finished figure to the contents of its files."""

import atexit
import string
import tempfile
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from fontTools import subset  # type: ignore[import-untyped, unused-ignore]
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.font_manager import findfont
from matplotlib.text import Text

from ..html import Picture
from .lettering import FONT
from .panels import DPI, NO_LAYOUT, Drawn, saved, styled

_USUAL = frozenset(string.printable + "α−–·±÷’“”…∞")


def picture_of(name: str, drawn: Drawn, kinds: Sequence[str] = ("png", "pdf")) -> Picture:
    """The figure is laid out once and for good, or else each file would draw it twice."""
    figure = drawn.figure
    figure.set_dpi(DPI)  # text that was measured for the layout is not measured again
    FigureCanvasAgg(figure)
    with styled(), matplotlib.rc_context(NO_LAYOUT):  # the style decides how many ticks there are
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        for label in figure.findobj(Text):
            if _USUAL.issuperset(label.get_text()) and "$" not in label.get_text():
                label.get_fontproperties().set_file(_small_font())
    files = {kind: saved(figure, kind) for kind in kinds}
    return Picture(name, drawn.title, drawn.caption, figure.get_figwidth(), files)


def with_settings(settings: Any) -> AbstractContextManager[None]:
    return matplotlib.rc_context(settings)


@cache
def _small_font() -> str:
    """A PDF embeds the characters that it uses, and cutting them from the whole font is slow."""
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    options = subset.Options(glyph_names=True, notdef_outline=True)
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
    path, cutter = str(Path(folder.name, "font.ttf")), subset.Subsetter(options)
    cutter.populate(text="".join(_USUAL))
    with subset.load_font(str(findfont(FONT)), options) as font:
        cutter.subset(font)
        font.save(path)
    return path
