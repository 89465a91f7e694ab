"""The look that all figures share. They are matplotlib objects, which pyplot does not track."""

import io
import math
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
from ..names import Name
from .font import FONT
from .lettering import inches, one_line, text, wrapped
from .room import room

WIDTH = 7.2  # inches: the text width of a two-column paper
_LOWEST_SHARE = 0.7  # of its usual height, in a narrow figure
_LABEL_SIZE, _NOTE_SIZE = 8.5, 7  # points; journals ask for at least 7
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
    with styled(), matplotlib.rc_context(NO_LAYOUT):
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)


def panels(
    count: int, height: float, most_columns: int = 4, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """`count` panels in rows of even length; `height` is that of one row."""
    rows = math.ceil(count / min(most_columns, room().across))
    columns = math.ceil(count / rows)
    width = room().width or (WIDTH if columns > 1 else 0.7 * WIDTH)
    height *= min(1, max(_LOWEST_SHARE, width / WIDTH)) if room().width else 1
    figure = ShownFigure(figsize=(width, 0.6 + height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).ravel())
    for index in range(count, len(axes)):
        axes[index].remove()
        axes[index - columns].tick_params(labelbottom=True)
    return figure, axes[:count]


def group_panels(
    methods: Sequence[Name], groups: int, target: float, margin: float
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
    if x:
        figure.supxlabel(wrapped(x, _LABEL_SIZE, figure.get_figwidth() - 0.1), fontsize=_LABEL_SIZE)
    if y:
        figure.supylabel(y, fontsize=_LABEL_SIZE)


def footnote(figure: Figure, parts: Sequence[Name]) -> None:
    """Small type below everything else. It comes last, since it fixes the figure's height."""
    width, lines = figure.get_figwidth() - 0.15, [""]
    for part in map(one_line, parts):
        # A line ends between two parts, so that "α = 0.1" stays together.
        if lines[-1] and inches(f"{lines[-1]} · {part}", _NOTE_SIZE) > width:
            lines.append("")
        line = f"{lines[-1]} · {part}" if lines[-1] else part
        lines[-1:] = wrapped(line, _NOTE_SIZE, width).split("\n")
    note = "\n".join(lines)
    foot = 0.09 + 0.125 * (note.count("\n") + 1) + (0.03 if "$" in note else 0)  # inches
    height = figure.get_figheight() + foot
    figure.set_figheight(height)
    figure.text(0.008, 0.04 / height, note, fontsize=_NOTE_SIZE, color="#555555", va="bottom")
    if label := figure.get_supxlabel():  # the layout would put it on top of the note
        figure.supxlabel(label, y=foot / height, fontsize=_LABEL_SIZE)
        foot += 0.16 * (label.count("\n") + 1)
    figure.set_layout_engine(ConstrainedLayoutEngine(rect=(0, foot / height, 1, 1 - foot / height)))


def heighten(figure: Figure, by: float) -> None:
    """Give the panels of a finished figure so many more inches. Its foot stays as it is."""
    shrunk = figure.get_figheight() / (figure.get_figheight() + by)
    figure.set_figheight(figure.get_figheight() + by)
    for label in (own for own in figure.texts if not own.get_rotation()):
        label.set_y(label.get_position()[1] * shrunk)
    engine: Any = figure.get_layout_engine()
    foot = engine.get()["rect"][1] * shrunk
    engine.set(rect=(0, foot, 1, 1 - foot))


def key(label: str, **style: Any) -> Key:
    return Line2D([], [], **style), label


def legend(figure: Figure, keys: Sequence[Key]) -> None:
    size, width = matplotlib.rcParams["legend.fontsize"], figure.get_figwidth()
    longest = (width / 2 if len(keys) > 4 else width) - 0.52  # many keys need two columns
    handles, labels = [own for own, _ in keys], [wrapped(own, size, longest) for _, own in keys]
    each = [0.49 + inches(label, size) for label in labels]
    for rows in range(1, len(keys) + 1):  # the fewest with which the columns fit side by side
        columns = math.ceil(len(keys) / rows)
        if sum(map(max, np.array_split(each, columns))) <= width:
            break
    spacing = {"handlelength": 2.6, "handletextpad": 0.5, "columnspacing": 1.2}
    figure.legend(
        handles, labels, loc="outside upper center", ncols=columns, frameon=False, **spacing
    )
    breaks = np.array_split([label.count("\n") for label in labels], columns)
    figure.set_figheight(figure.get_figheight() + 0.2 * rows + 0.13 * max(map(sum, breaks)))
