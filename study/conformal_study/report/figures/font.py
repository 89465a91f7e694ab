"""The figures' font: what it cannot draw, and a small copy of it for the page's PDFs."""

import atexit
import string
import tempfile
from functools import cache
from pathlib import Path

from fontTools import subset  # type: ignore[import-untyped, unused-ignore]
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.text import Text

FONT = "DejaVu Sans"  # comes with matplotlib, so a figure looks the same everywhere
_USUAL = frozenset(string.printable + "α−–·±÷’“”…∞")


def undrawable(figure: Figure) -> list[str]:
    """The characters in the figure that its font lacks."""
    written = "".join(label.get_text() for label in figure.findobj(Text))
    known = get_font(findfont(FONT)).get_charmap()
    return [c for c in dict.fromkeys(written) if c != "\n" and ord(c) not in known]


def use_small_font(figure: Figure) -> None:
    """A PDF embeds the characters that it uses, and cutting them from the whole font is slow."""
    for label in figure.findobj(Text):
        if _USUAL.issuperset(label.get_text()) and "$" not in label.get_text():
            label.get_fontproperties().set_file(_small_font())


@cache
def _small_font() -> str:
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
