"""The look that all figures share. They are plain matplotlib objects; pyplot is not involved."""

import io
import itertools
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from . import backend  # noqa: F401 - must come before matplotlib

# isort: split
import matplotlib
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.text import Text

WIDTH = 7.2  # inches: the text width of a two-column paper
INK, GREY = "#222222", "#8c8c8c"
# Okabe and Ito's colours, then some of Tol's: distinct under the common colour blindnesses.
PALETTE = (
    *("#0072B2", "#009E73", "#E69F00", "#CC79A7", "#D55E00"),
    *("#56B4E9", "#332288", "#999933", "#882255", "#666666"),
)
_USUAL = {"lac": 0, "aps": 1, "naive": 2, "absolute": 0, "cqr": 1}
TARGET: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 2)), "linewidth": 0.9}
_FONT = "DejaVu Sans"  # comes with matplotlib, so a figure looks the same everywhere
_RC = {
    "font.size": 8.5,
    "font.family": _FONT,
    "axes.titlesize": 9,
    "axes.labelsize": 8.5,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.7,
    "axes.formatter.useoffset": False,
    "text.usetex": False,
}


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


@contextmanager
def styled() -> Iterator[None]:
    with sns.axes_style("ticks"), matplotlib.rc_context(_RC), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        warnings.filterwarnings("ignore", module="seaborn")
        yield


def saved(figure: Figure, kind: str, dpi: int = 200) -> bytes:
    buffer = io.BytesIO()
    with styled():
        undated = {"CreationDate": None} if kind == "pdf" else None
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=undated)
    return buffer.getvalue()


def undrawable(figure: Figure) -> list[str]:
    """The characters in the figure that its font lacks."""
    ticks = [t for ax in figure.axes for t in (*ax.get_xticklabels(), *ax.get_yticklabels())]
    written = "".join(label.get_text() for label in (*ticks, *figure.findobj(Text)))
    known = get_font(findfont(_FONT)).get_charmap()
    return [c for c in dict.fromkeys(written) if c != "\n" and ord(c) not in known]


def colours(methods: Sequence[str]) -> dict[str, str]:
    """The usual methods keep their colour from study to study."""
    usual = {method: PALETTE[_USUAL[method]] for method in methods if method in _USUAL}
    free = itertools.cycle([colour for colour in PALETTE if colour not in usual.values()])
    return {method: usual.get(method) or next(free) for method in methods}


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


def label_axes(figure: Figure, x: str, y: str = "") -> None:
    figure.supxlabel(x, fontsize=8.5)
    if y:
        figure.supylabel(y, fontsize=8.5)


def key(label: str, **style: Any) -> tuple[Line2D, str]:
    return Line2D([], [], **style), label


def method_keys(colour: dict[str, str]) -> list[tuple[Line2D, str]]:
    return [key(text(name, 30), color=shade, linewidth=3) for name, shade in colour.items()]


def legend(figure: Figure, keys: Sequence[tuple[Any, str]]) -> None:
    longest = max(len(line) for _, label in keys for line in label.split("\n"))
    fitting = max(1, int(figure.get_figwidth() / (0.55 + 0.062 * longest)))
    rows = math.ceil(len(keys) / fitting)
    handles, labels = zip(*keys, strict=True)
    columns = math.ceil(len(keys) / rows)
    figure.legend(handles, labels, loc="outside upper center", ncols=columns, frameon=False)
    figure.set_figheight(figure.get_figheight() + 0.2 * rows)
