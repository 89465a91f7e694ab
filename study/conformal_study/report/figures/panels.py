"""The look and the panels that figures share.

They are matplotlib objects, which pyplot does not track.
"""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...core.quantity import Quantity
from ...inference.findings import SummaryRow
from .lettering import FONT, ROOM, wrapped

WIDTH = 7.2  # inches: the text width of a two-column paper
DPI = 200
LABEL_SIZE = 8.5  # points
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
    metrics: Sequence[Quantity] = ()  # those that it shows, if a user may choose them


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


_LOWEST_SHARE = 0.7  # of its usual height, in a narrow figure


def panels(
    count: int, height: float, most_columns: int = 0, wide: bool = False, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """`count` panels in rows of even length; `height` is that of one row.

    A single column is narrower than the page, unless it is to be `wide`.
    """
    room = ROOM.get()
    most_columns = most_columns or (4 if count == 4 else 3)
    rows = math.ceil(count / min(most_columns, room.across))
    columns = math.ceil(count / rows)
    width = room.width or (WIDTH if columns > 1 or wide else 0.7 * WIDTH)
    height *= min(1, max(_LOWEST_SHARE, width / WIDTH)) if room.width else 1
    figure = ShownFigure(figsize=(width, 0.6 + height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).ravel())
    for index in range(count, len(axes)):
        axes[index].remove()
        axes[index - columns].tick_params(labelbottom=True)
    return figure, axes[:count]


def panel_table(
    bands: int, count: int, height: float, most_columns: int, **sharing: Any
) -> tuple[Figure, list[list[Axes]]]:
    """Bands of `count` panels, one below the other. What does not fit across goes on below all."""
    blocks = math.ceil(count / min(most_columns, ROOM.get().across))
    across = math.ceil(count / blocks)
    figure, axes = panels(blocks * bands * across, height, across, **sharing)
    table = [
        [axes[(i // across * bands + band) * across + i % across] for i in range(blocks * across)]
        for band in range(bands)
    ]
    for unused in range(count, blocks * across):
        table[-1][unused - across].tick_params(labelbottom=True)
        for band in table:
            band[unused].remove()
    return figure, [band[:count] for band in table]


def starts_a_row(ax: Axes) -> bool:
    place = ax.get_subplotspec()
    return place is not None and place.is_first_col()


def name_rows(ax: Axes, names: Sequence[str], named: bool = True) -> None:
    """From the top down. Unless it is `named`, the panel only lines up with one that is."""
    ax.set_yticks(range(len(names) * named), names if named else [])
    ax.set_ylim(len(names) - 0.4, -0.6)


def round_ticks(axis: Axis, steps: int = 4) -> None:
    axis.set_major_locator(MaxNLocator(steps, steps=[1, 2, 5, 10]))


def label_axes(figure: Figure, x: str, y: str = "") -> None:
    if x:
        figure.supxlabel(wrapped(x, LABEL_SIZE, figure.get_figwidth() - 0.1), fontsize=LABEL_SIZE)
    if y:
        figure.supylabel(y, fontsize=LABEL_SIZE)


def trim(figure: Figure) -> None:
    """Spare each drawing the ticks that have no labels, and the placing of empty axis labels."""
    for ax in figure.axes:
        for axis, side in ((ax.xaxis, "bottom"), (ax.yaxis, "left")):
            if not axis.get_label_text():
                axis.set_label_coords(0, 0)
                if not axis.get_tick_params().get(f"label{side}", True):
                    axis.set_visible(False)
