"""The look that all figures share. They are matplotlib objects, which pyplot does not track."""

import io
import itertools
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ...inference.standing import Standing
from .font import FONT

WIDTH = 7.2  # inches: the text width of a two-column paper
INK, GREY = "#222222", "#8c8c8c"
_COLOURBLIND = sns.color_palette("colorblind").as_hex()
# Grey marks what belongs to no method and yellow is faint on white, so they come last.
PALETTE = tuple(_COLOURBLIND[place] for place in (0, 2, 1, 4, 3, 9, 5, 6, 7, 8))
_USUAL = {"lac": 0, "aps": 1, "naive": 2, "absolute": 0, "cqr": 1}
# Each can be half filled. With eleven, shape and colour repeat together only after 110 methods.
_SHAPES = "os^DvPpd*hH"
_DASHES = (
    "solid",
    (0, (5, 1.2)),
    (0, (1, 1)),
    (0, (5, 1, 1, 1)),
    (0, (2.5, 1)),
    (0, (4, 1, 1, 1, 1, 1)),
)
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
}
_SAVING: dict[str, Any] = {
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"pil_kwargs": {"compress_level": 3}},  # quicker than the usual 6
}
_NO_LAYOUT: Any = {"figure.autolayout": False, "figure.constrained_layout.use": False}

Key = tuple[Any, str]  # of a legend: what is drawn, and its label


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
    rows: Sequence[Standing] = ()  # those that it shows, unless just the view's
    first_seed: bool = False  # it shows one seed only


@dataclass(frozen=True)
class Look:
    """What tells a method from the others, with or without colour."""

    colour: str
    shape: str
    dashes: Any


@contextmanager
def styled() -> Iterator[None]:
    """seaborn's theme for papers, which leaves the settings of the user's own plots alone."""
    with matplotlib.rc_context(_THEME), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="seaborn")  # on its own use of matplotlib
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def saved(figure: Figure, kind: str, dpi: int = 200) -> bytes:
    buffer = io.BytesIO()
    with styled():
        figure.savefig(buffer, format=kind, dpi=dpi, **_SAVING[kind])
    return buffer.getvalue()


def freeze(figure: Figure, dpi: int = 200) -> None:
    """Lay a finished figure out for good. Until then, saving it lays it out and draws it twice."""
    figure.set_dpi(dpi)  # text that was measured for the layout is not measured again
    FigureCanvasAgg(figure)
    with styled(), matplotlib.rc_context(_NO_LAYOUT):
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)


def colours(methods: Sequence[str]) -> dict[str, str]:
    """The usual methods keep their colour from study to study."""
    usual = {method: PALETTE[_USUAL[method]] for method in methods if method in _USUAL}
    free = itertools.cycle([colour for colour in PALETTE if colour not in usual.values()])
    return {method: usual.get(method) or next(free) for method in methods}


def looks(methods: Sequence[str]) -> dict[str, Look]:
    styles = zip(colours(methods).items(), itertools.cycle(_SHAPES), itertools.cycle(_DASHES))
    return {method: Look(colour, shape, dashes) for (method, colour), shape, dashes in styles}


def text(value: object, width: int = 24, lines: int = 3) -> str:
    """A user's text, wrapped, and safe from being read as mathematics."""
    wrapped = textwrap.wrap(str(value), width) or [""]
    if len(wrapped) > lines:
        wrapped = [*wrapped[: lines - 1], wrapped[lines - 1][:-1] + "…"]
    return "\n".join(wrapped).replace("$", r"\$")


def panels(
    count: int, height: float, most_columns: int = 4, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """`count` panels in rows of even length; `height` is that of one row."""
    rows = math.ceil(count / most_columns)
    columns = math.ceil(count / rows)
    width = WIDTH if columns > 1 else 0.7 * WIDTH
    figure = ShownFigure(figsize=(width, 0.6 + height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).ravel())
    for index in range(count, len(axes)):
        axes[index].remove()
        axes[index - columns].tick_params(labelbottom=True)
    return figure, axes[:count]


def group_panels(
    methods: Sequence[str], groups: int, target: float, margin: float
) -> tuple[Figure, list[Axes]]:
    """A panel for each method, with coverage across and a line for each group, from the top."""
    across = 2 if len(methods) == 4 else 3
    figure, axes = panels(len(methods), margin + 0.22 * groups, across, sharex=True, sharey=True)
    for ax, method in zip(axes, methods, strict=True):
        ax.axvline(target, **TARGET)
        ax.set(title=text(method), ylim=(groups - 0.4, -0.6))
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    return figure, axes


def trim(figure: Figure) -> None:
    """Spare each drawing the ticks that have no labels, and the placing of empty axis labels."""
    for ax in figure.axes:
        for axis, side in ((ax.xaxis, "bottom"), (ax.yaxis, "left")):
            if not axis.get_label_text():
                axis.set_label_coords(0, 0)
                if not axis.get_tick_params().get(f"label{side}", True):
                    axis.set_visible(False)


def label_axes(figure: Figure, x: str, y: str = "") -> None:
    figure.supxlabel(x, fontsize=8.5)
    if y:
        figure.supylabel(y, fontsize=8.5)


def footnote(figure: Figure, parts: Sequence[str]) -> None:
    """Small type below everything else. It comes last, since it fixes the figure's height."""
    width, lines = int(figure.get_figwidth() * 19.5), [""]
    for part in parts:  # a line ends between two parts, so that "α = 0.1" stays together
        if lines[-1] and len(lines[-1]) + 3 + len(part) > width:
            lines.append("")
        lines[-1] += f" · {part}" if lines[-1] else part
    note = "\n".join(text(line, width) for line in lines)
    foot = 0.08 + 0.11 * (note.count("\n") + 1)  # inches
    height = figure.get_figheight() + foot
    figure.set_figheight(height)
    figure.text(0.008, 0.04 / height, note, fontsize=6.5, color="#555555", va="bottom")
    if label := figure.get_supxlabel():  # the layout would put it on top of the note
        figure.supxlabel(label, y=foot / height, fontsize=8.5)
        foot += 0.16 * (label.count("\n") + 1)
    figure.set_layout_engine(ConstrainedLayoutEngine(rect=(0, foot / height, 1, 1 - foot / height)))


def key(label: str, **style: Any) -> Key:
    return Line2D([], [], **style), label


def legend(figure: Figure, keys: Sequence[Key]) -> None:
    handles, labels = zip(*keys, strict=True)
    inches = [0.52 + 0.064 * max(map(len, label.split("\n"))) for label in labels]
    for rows in range(1, len(keys) + 1):  # the fewest with which the columns fit side by side
        columns = math.ceil(len(keys) / rows)
        if sum(map(max, np.array_split(inches, columns))) <= figure.get_figwidth():
            break
    spacing = {"handlelength": 2.6, "handletextpad": 0.5, "columnspacing": 1.2}
    figure.legend(
        handles, labels, loc="outside upper center", ncols=columns, frameon=False, **spacing
    )
    figure.set_figheight(figure.get_figheight() + 0.2 * rows)
