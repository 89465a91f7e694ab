"""A figure of a given width, on one page. Its type keeps its size, so all else has to give way."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis, YAxis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FixedLocator
from matplotlib.transforms import Bbox

from ...core.errors import listing, warn
from ..view import KEYS, View
from .lettering import ANY_ROOM, ROOM, Room, wrapped
from .panels import NO_LAYOUT, Drawn, styled

_WIDTH_OF_A_PANEL = 1.2  # inches, with its labels, at the first try
_NARROWEST_PANEL, _LOWEST_PLOT = 0.7, 0.7  # inches
_SHORTER_NAMES = 16, 10  # letters in a line
_GAP_ACROSS, _GAP_DOWN = 3, 0.6  # points between two texts
_ROUNDS = 12
_PAGE = 8.0  # inches of height, which leave room for a caption
_LEAST_SHARE = 0.55  # of its usual height, below which no figure can be squeezed
_FEWEST_METRICS = 2

_Draw = Callable[[View], Drawn | None]


def on_one_page(draw: _Draw, view: View, width: float) -> Drawn | None:
    """What a page cannot hold is left out, and a warning names the rest. This sets `ROOM`."""
    page, kept = max(_PAGE, width), {}
    drawn, fits = _at_width(draw, view, width, page)
    while drawn and (share := page / drawn.figure.get_figheight()) < 1:
        worth_it = 0.9 * _height(draw(view))  # or else it is not what makes the figure tall
        for smaller, kind, names in _with_less(view, drawn, share):
            if _height(draw(smaller)) < worth_it:
                view, kept[kind] = smaller, names
                drawn, fits = _at_width(draw, view, width, page)
                break
        else:
            fits = _settled(drawn.figure, page, may_grow=False)
    if kept:
        shown = "; ".join(f"{kind}s {listing(names, 6)}" for kind, names in kept.items())
        warn(f"To fit a page, the figure shows only the {shown}. Choose fewer, or a larger width.")
    if drawn and not fits:
        warn(f"Some text does not fit into {width:g} inches. Try a larger width, or labels.")
    return drawn


def _with_less(view: View, drawn: Drawn, share: float) -> Iterator[tuple[View, str, list[Any]]]:
    """Views with less of one kind of thing, each with that kind and what is left of it."""
    for count in _fewer(len(drawn.metrics), share, _FEWEST_METRICS):
        metrics = tuple(drawn.metrics[:count])
        yield replace(view, metrics=metrics), "metric", [own.name for own in metrics]
    for key in (*KEYS, "method"):
        rows = [*view.rows, *drawn.rows] if key in KEYS else drawn.rows or view.rows
        values = list(dict.fromkeys(getattr(row.arm, key) for row in rows))
        for kept in (values[:count] for count in _fewer(len(values), share, 1)):
            others = {row for row in view.select() if getattr(row.arm, key) not in kept}
            yield replace(view, left_out=view.left_out | others), key, kept


def _fewer(count: int, share: float, least: int) -> list[int]:
    """Panels stand in rows, so the first of these may not save one."""
    counts = {max(least, int(own * count)) for own in (min(share, 0.8), min(share, 0.5))}
    return sorted((own for own in counts if own < count), reverse=True)


def _height(drawn: Drawn | None) -> float:
    return drawn.figure.get_figheight() if drawn else math.inf


def _at_width(draw: _Draw, view: View, width: float, page: float) -> tuple[Drawn | None, bool]:
    """Until it fits, it is drawn again with shorter lines of names and fewer panels across."""
    across = max(1, int(width / _WIDTH_OF_A_PANEL))
    while True:
        for letters in (ANY_ROOM.letters, *_SHORTER_NAMES[: 1 if across > 1 else None]):
            ROOM.set(Room(width=width, across=across, letters=letters))
            if not (drawn := draw(view)) or _LEAST_SHARE * _height(drawn) > page:
                return drawn, False
            if (fits := _settled(drawn.figure, page)) or _height(drawn) > page:
                return drawn, fits
        if across == 1:
            return drawn, False
        assert drawn
        grid = drawn.figure.axes[0].get_gridspec()
        across = max(1, grid.ncols - 1) if grid else 1


def _settled(figure: Figure, page: float, may_grow: bool = True) -> bool:
    """Mend what can be mended in place, and lay the figure out for good. Says whether it fits."""
    figure.set_figheight(min(page, figure.get_figheight()))
    FigureCanvasAgg(figure)
    engine = ConstrainedLayoutEngine()
    with styled(), matplotlib.rc_context(NO_LAYOUT), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "constrained_layout not applied")
        for _ in range(_ROUNDS):
            engine.execute(figure)
            mended = _wrap_titles(figure) or (may_grow and _make_taller(figure))
            if not (mended or _thin_ticks(figure)):
                break
        figure.set_layout_engine(None)
        _centre_side_label(figure)
        for axis in _every_axis(figure):  # or else another resolution might choose other ticks
            _keep_ticks(axis, _ticks(axis))
        figure.draw_without_rendering()
        roomy = all(_size(ax)[0] >= _NARROWEST_PANEL for ax in _panels(figure))
        return roomy and _is_clear(figure)


def _panels(figure: Figure) -> list[Axes]:
    return [ax for ax in figure.axes if ax.get_label() != "<colorbar>"]


def _every_axis(figure: Figure) -> list[Axis]:
    axes = [own for ax in figure.axes for own in (ax, *ax.child_axes)]
    return [axis for ax in axes for axis in (ax.xaxis, ax.yaxis)]


def _size(ax: Axes) -> tuple[float, float]:
    box, dpi = ax.get_window_extent(), ax.figure.dpi
    return box.width / dpi, box.height / dpi


def _wrap_titles(figure: Figure) -> bool:
    changed = False
    for ax in _panels(figure):
        for label in (ax.title, ax.xaxis.label):
            lines = wrapped(label.get_text(), float(label.get_fontsize()), _size(ax)[0] + 0.08)
            changed |= lines != label.get_text()
            label.set_text(lines)
    return changed


def _make_taller(figure: Figure) -> bool:
    """Until each panel has room for the names of its rows, and for the label beside them."""
    grid, lacking = figure.axes[0].get_gridspec(), 0.0
    for ax in _panels(figure):
        height, labels = _size(ax)[1], _labels(ax.yaxis)
        names = [_box(own) for own in labels]
        if any("\n" in own.get_text() for own in labels):  # or they would run together
            names = [box.padded(0, _GAP_ACROSS / 2 * figure.dpi / 72) for box in names]
        needs = [_box(ax.yaxis.label).height / figure.dpi] if ax.get_ylabel() else []
        if isinstance(ax.yaxis.get_major_locator(), FixedLocator):
            for one, other in itertools.pairwise(names):
                apart = max(abs(one.y0 + one.y1 - other.y0 - other.y1), 1)
                needs.append(height * (one.height + other.height) / apart)
        elif not ax.images:
            needs.append(_LOWEST_PLOT)
        lacking = max([lacking, *(need - height for need in needs)])
    lacking *= grid.nrows if grid else 1
    beside = (_box(own).height / figure.dpi for own in figure.texts if own.get_rotation() == 90)
    lacking = max([lacking, *(need + 0.1 - figure.get_figheight() for need in beside)])
    if lacking > 0:
        figure.set_figheight(figure.get_figheight() + min(lacking, figure.get_figheight()) + 0.05)
    return lacking > 0


def _centre_side_label(figure: Figure) -> None:
    """On the panels, and not on a figure that may be half legend."""
    panels = Bbox.union([ax.get_position() for ax in _panels(figure)])
    for label in (own for own in figure.texts if own.get_rotation() == 90):
        if _box(label).height < panels.height * figure.bbox.height:
            label.set_y((panels.y0 + panels.y1) / 2)


def _thin_ticks(figure: Figure) -> bool:
    """Every other tick of a scale goes, where two of its labels overlap."""
    changed = False
    for axis in _every_axis(figure):
        named = isinstance(axis, YAxis) and isinstance(axis.get_major_locator(), FixedLocator)
        boxes = [_box(label) for label in _labels(axis)]
        if not named and any(one.overlaps(other) for one, other in itertools.pairwise(boxes)):
            ticks = _ticks(axis)
            places = list(ticks)
            kept = places[places.index(0) % 2 if 0 in places else 0 :: 2]
            _keep_ticks(axis, {place: ticks[place] for place in kept})
            changed = True
    return changed


def _ticks(axis: Axis) -> dict[float, str]:
    """Those that are in view, with their texts."""
    places, (low, high) = list(axis.get_majorticklocs()), sorted(axis.get_view_interval())
    texts, slack = axis.get_major_formatter().format_ticks(places), 1e-9 * (high - low)
    ticks = zip(places, texts, strict=True)
    return {place: text for place, text in ticks if low - slack <= place <= high + slack}


def _keep_ticks(axis: Axis, ticks: dict[float, str]) -> None:
    """They stay as they are in the view that the figure has, whose scale is left alone."""
    offset: Any = axis.get_major_formatter().get_offset()
    axis.set_major_locator(FixedLocator(list(ticks)))
    formatter = FixedFormatter(list(ticks.values()))
    formatter.set_offset_string(offset)
    axis.set_major_formatter(formatter)


def _labels(axis: Axis) -> list[Text]:
    """Of the ticks that are drawn."""
    if not axis.get_visible():
        return []
    axis.get_ticklabels()  # brings their texts and places up to date
    shown = _ticks(axis)
    ticks = (tick for tick in axis.get_major_ticks() if tick.get_loc() in shown)
    return [own for tick in ticks for own in (tick.label1, tick.label2) if _is_shown(own)]


def _is_shown(label: Text) -> bool:
    return label.get_visible() and bool(label.get_text().strip())


def _box(label: Text) -> Bbox:
    """With half the gap that is due around it."""
    point = label.figure.dpi / 72
    across = _GAP_DOWN if label.get_rotation() == 90 else _GAP_ACROSS
    return label.get_window_extent().padded(across / 2 * point, _GAP_DOWN / 2 * point)


def _texts(figure: Figure) -> Iterator[Text]:
    yield from figure.texts
    for legend in figure.legends:
        yield from legend.get_texts()
    for ax in _panels(figure):
        yield from (ax.title, *ax.texts)
    for axis in (axis for axis in _every_axis(figure) if axis.get_visible()):
        yield from (axis.label, axis.get_offset_text(), *_labels(axis))


def _is_clear(figure: Figure) -> bool:
    labels = list(filter(_is_shown, _texts(figure)))
    boxes, page = [_box(label) for label in labels], figure.bbox
    ends = [own.get_window_extent() for own in (*labels, *figure.legends)]
    inside = all(page.contains(*box.min) and page.contains(*box.max) for box in ends)
    return inside and all(box.count_overlaps(boxes[:at]) == 0 for at, box in enumerate(boxes))
