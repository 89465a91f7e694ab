"""Whole distributions: their coverage at each level, their score in parts, and one series."""

import math

import numpy as np
from matplotlib.axes import Axes

from ...core.claims import nominal
from ...core.levels import as_percent
from ...core.method import FAN
from ...inference.findings import SummaryRow, grouped
from ..phrases import aside, model_name, unrounded
from ..view import View
from ..words.evidence import wording
from .lettering import text
from .marks import PALETTE, key, legend, lines, look_of, method_keys, note
from .panels import GREY, INK, TARGET, Drawn, label_axes, name_rows, panels, round_ticks

_MOST_MODELS, _MOST_BARS = 4, 24
_PARTS = {"widths": GREY, "forecasts too high": PALETTE[2], "forecasts too low": PALETTE[0]}
_FAN_LEVELS = 0.05, 0.2, 0.5
_GAP = 4  # times the usual step: the series is broken there


def _named(view: View, model: str) -> str:
    manifest = view.analysis.manifest
    return text(model_name(manifest, model), 26) if len(manifest.models) > 1 else ""


def _place(row: SummaryRow) -> tuple[float, float]:
    return 100 * nominal(row.arm.alpha), 100 * row.aim.lead


def _on_all_rows(ax: Axes, view: View, rows: list[SummaryRow]) -> None:
    """The forecasts as they stand, of which the answer speaks, where only some rows are tested."""
    given = view.analysis.task.methods.as_given
    whole = [row.shuffled for row in rows if given and row.method == given.method and row.shuffled]
    if whole:
        x, y = zip(*map(_place, whole), strict=True)
        ax.plot(x, y, ".-", color=GREY, linewidth=1.4, label=f"{whole[0].method}, on all rows")


def levels(view: View) -> Drawn | None:
    if not view.analysis.manifest.has_levels:
        return None
    best = sorted(view.select("cell", "alpha"), key=view.analysis.score_of)
    models = list(dict.fromkeys([view.model, *(row.arm.model for row in best)]))
    of_model = grouped(view.select("cell"), lambda row: row.arm.model)
    figure, axes = panels(len(models[:_MOST_MODELS]), 2.6, 2, sharex=True, sharey=True)
    for ax, model in zip(axes, models, strict=False):
        ax.axhline(0, **TARGET, label="just as stated")
        lines(ax, view, ((*_place(row), row) for row in of_model[model]))
        _on_all_rows(ax, view, of_model[model])
        ax.set_title(_named(view, model))
        round_ticks(ax.xaxis, 5)
    shown = [row for model in models[:_MOST_MODELS] for row in of_model[model]]
    legend(figure, method_keys(view, shown))
    label_axes(figure, "Nominal level of the interval, in %", "Coverage less the level, in points")
    caption = (
        f"Coverage{wording(view.analysis, shown[0]).tested} against the nominal level. Below the "
        "dashed line, the intervals hold the true value less often than they state."
    )
    if len(models) > _MOST_MODELS:
        caption += f" Of {len(models):,} models, those with the best WIS are shown."
    return Drawn(figure, "Coverage at each level", caption, shown)


def wis(view: View) -> Drawn | None:
    if not view.analysis.manifest.has_levels:
        return None
    every = sorted(view.select("cell", "alpha"), key=view.analysis.score_of)
    rows, (total, *parts) = every[:_MOST_BARS], view.analysis.quantities.of_levels
    several = len(view.analysis.manifest.models) > 1
    figure, (ax,) = panels(1, 0.5 + (0.31 if several else 0.22) * len(rows))
    values = np.array([[row.mean(own.name) for own in parts] for row in rows])
    finite = np.isfinite(values).all(axis=1)
    values, places = np.where(finite[:, None], values, 0), range(len(rows))
    for width, left, (name, colour) in zip(
        values.T, (values.cumsum(axis=1) - values).T, _PARTS.items(), strict=True
    ):
        bars = ax.barh(places, width, 0.7, left, color=colour, label=name)
    scores = [row.mean(total.name) for row in rows]
    labels = [unrounded(own, 1 if own >= 10 else 2) if own < math.inf else "" for own in scores]
    ax.bar_label(bars, labels, padding=2, fontsize=7)
    for place in np.flatnonzero(~finite).tolist():
        note(ax, place, "infinite")
    names = ([_named(view, row.arm.model), text(view.name(row), 26)] for row in rows)
    name_rows(ax, ["\n".join(filter(None, own)) for own in names])
    ax.tick_params("y", labelsize=7)
    ax.set_xlim(0, 1.18 * (values.sum(axis=1).max() or 1))
    legend(figure)
    label_axes(figure, "Weighted interval score (WIS)")
    caption = (
        f"The mean score{wording(view.analysis, rows[0]).tested} over all levels, in the unit of "
        "the label. Lower is better. It adds the widths to a penalty for each true value that lies "
        "outside an interval."
    )
    if len(every) > len(rows):
        caption += f" These are the best {len(rows)} of {len(every):,}."
    drawn = [level for row in rows for level in row.levels]
    return Drawn(figure, "The weighted interval score, in its parts", caption, drawn)


def fan(view: View) -> Drawn | None:
    """The forecasts as they stand, above the method to use or else the best."""
    analysis, given = view.analysis, view.analysis.task.methods.as_given
    found = [row for row in view.rows if row.together and row.first_seed(FAN)]
    if not (found and given):
        return None
    repaired = [row for row in sorted(found, key=analysis.score_of) if row.method != given.method]
    rows = [row for row in found if row.method == given.method]
    rows += sorted(repaired, key=lambda row: row not in analysis.chosen)[:1]
    alphas = sorted({min(analysis.manifest.alphas, key=lambda a: abs(a - f)) for f in _FAN_LEVELS})
    figure, axes = panels(len(rows), 1.9, 1, sharex=True, sharey=True)
    first = rows[0].first_seed(FAN)
    steps = np.diff(first["time"])
    gaps = 1 + np.flatnonzero(steps > _GAP * (np.median(steps) if len(steps) else 0))
    bands = [
        [own.first_seed(FAN) for own in row.levels if own.arm.alpha in alphas and own.seeds]
        for row in rows
    ]
    ends = [own[end] for each in bands for own in each for end in ("lower", "upper", "y")]
    seen = np.concatenate(ends)[np.isfinite(np.concatenate(ends))]
    low, high = seen.min() - 0.03 * np.ptp(seen), seen.max() + 0.03 * np.ptp(seen) + 1e-9

    def broken(values: np.ndarray) -> np.ndarray:
        return np.insert(values.astype(float), gaps, np.nan)

    time, shades = broken(first["time"]), np.linspace(0.18, 0.3, len(alphas))
    for ax, row, each in zip(axes, rows, bands, strict=True):
        colour = look_of(view, row).colour
        for own, shade in zip(each, shades, strict=False):
            lower, upper = (broken(own[end].clip(low, high)) for end in ("lower", "upper"))
            ax.fill_between(time, lower, upper, color=colour, alpha=shade, linewidth=0)
        ax.plot(time, broken(first["median"]), color=colour, linewidth=0.9)
        ax.plot(first["time"], first["y"], ".", color=INK, markersize=3, label="true value")
        ax.set(title=text(view.name(row), 40), ylim=(low, high))
    if line := rows[0].cell.timeline:
        axes[-1].set_xticks(first["ticks"], [text(own, 11, 2) for own in line.ticks.values()])
    darkness = 1 - np.cumprod(1 - shades)
    keys = [
        key(f"{as_percent(alpha)}%", color=INK, alpha=0.7 * dark, linewidth=6)
        for alpha, dark in zip(alphas, darkness, strict=True)
    ]
    legend(figure, [*keys, key("median", color=INK, linewidth=0.9)])
    series = rows[0].cell.facts["plotted"]
    label_axes(figure, text(f"Time{aside(series)}", 70))
    caption = (
        f"The intervals around the latest test rows{series and f' with {series}'} "
        f"({view.where('model')}). An infinite interval fills its panel."
    )
    drawn = [level for row in rows for level in row.levels]
    return Drawn(figure, "The forecasts of one series over time", caption, drawn)
