"""The look that all figures share. They are matplotlib objects, which pyplot does not track."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import seaborn as sns
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from ...inference.findings import SummaryRow
from .lettering import FONT

WIDTH = 7.2  # inches: the text width of a two-column paper
DPI = 200
LABEL_SIZE, NOTE_SIZE = 8.5, 7  # points; journals ask for at least 7
INK, GREY = "#222222", "#8c8c8c"
TARGET: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 2)), "linewidth": 0.9}
_THEME: Any = {
    **sns.axes_style("ticks"),
    **sns.plotting_context("paper", font_scale=0.9),
    "font.family": FONT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.titley": 1.0,  # or else every drawing measures all ticks to place each title
    "patch.force_edgecolor": False,  # white edges would hide thin bars
    "lines.solid_capstyle": "butt",  # a line ends at its value
    "text.usetex": False,
    "text.parse_math": True,
    "mathtext.fontset": "dejavusans",
}
_SAVING: dict[str, Any] = {
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"pil_kwargs": {"compress_level": 3}},  # quicker than the usual 6
}
NO_LAYOUT: Any = {"figure.autolayout": False, "figure.constrained_layout.use": False}


class ShownFigure(Figure):
    """Shows itself in a notebook in which pyplot was never used."""

    def savefig(self, fname: Any, **options: Any) -> None:  # type: ignore[override, unused-ignore]
        """Embeds TrueType fonts, since journals refuse matplotlib's default, Type 3."""
        # PdfPages embeds its fonts when it closes, and they must be of the type of its pages.
        fonts: Any = {} if isinstance(fname, PdfPages) else {"pdf.fonttype": 42, "ps.fonttype": 42}
        with matplotlib.rc_context(fonts):
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        return saved(self, "png", dpi=110)


@dataclass(frozen=True)
class Drawn:
    figure: Figure
    title: str
    caption: str
    rows: Sequence[SummaryRow] = ()  # those that it shows, unless just the view's
    first_seed: bool = False  # it shows one seed only


@contextmanager
def styled() -> Iterator[None]:
    """seaborn's theme for papers, which leaves the settings of the user's own plots alone."""
    with matplotlib.rc_context(_THEME), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="seaborn")  # on its own use of matplotlib
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def saved(figure: Figure, kind: str, dpi: int = DPI) -> bytes:
    buffer = io.BytesIO()
    with styled():
        figure.savefig(buffer, format=kind, dpi=dpi, **_SAVING[kind])
    return buffer.getvalue()
