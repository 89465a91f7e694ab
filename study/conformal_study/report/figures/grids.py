"""Figures across the cells of a grid."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from ...core.rank_rule import rank
from ...store.manifest import Manifest
from ..style import (
    GREY,
    TARGET,
    Drawn,
    colours,
    key,
    label_axes,
    legend,
    method_keys,
    panels,
    text,
)
from ..view import View
from .marks import lines, verdict_keys

_MOST_BANDS = 8  # rows of the grid figure


def _main_factor(manifest: Manifest) -> tuple[str, list[str]]:
    """The factor with the most values, and the others."""
    factor = max(
        manifest.factors, key=lambda name: len({cell.factors[name] for cell in manifest.cells})
    )
    return factor, [name for name in manifest.factors if name != factor]


def grid(view: View) -> Drawn | None:
    manifest = view.analysis.manifest
    if len(manifest.cells) < 2:
        return None
    rows, colour = view.select("alpha"), colours(manifest.methods)
    factor, others = _main_factor(manifest)
    bands = list(rows.groupby([*others, "model"], sort=False))
    shown, metrics = bands[:_MOST_BANDS], ("coverage", *view.analysis.headline)
    if len(shown) == 1:
        figure, axes = panels(len(metrics), 1.9, 2, sharex=True)
    else:
        figure, axes = panels(
            len(shown) * len(metrics), 1.55, len(metrics), sharex=True, sharey="col"
        )
    position = _place_factor(axes, rows, factor, narrow=len(shown) > 1)
    for band, (values, own) in enumerate(shown):
        own, row_of_axes = own.assign(position=position), axes[band * len(metrics) :]
        for ax, metric in zip(row_of_axes, metrics, strict=False):
            if metric in ("coverage", "SSC"):
                ax.axhline(view.target, **TARGET)
            lines(ax, own, "position", metric, colour, marked=metric == "coverage")
            ax.set_title(metric if band == 0 else "")
            if (
                metric == "coverage"
            ):  # a scale that fits only the noise would make it look like news
                ax.update_datalim([(position.iloc[0], 1 - view.alpha * f) for f in (0.8, 1.2)])
        if len(bands) > 1:
            names = [f"{k.rpartition('.')[2]} = {v}" for k, v in zip(others, values, strict=False)]
            names += [values[-1]] * (len(manifest.models) > 1)
            row_of_axes[0].set_ylabel("\n".join(text(name, 20, 2) for name in names))
    legend(figure, [*method_keys(colour), *verdict_keys(rows), key("1−α", **TARGET)])
    label_axes(figure, text(factor, 60))
    where = view.where("alpha") if len(manifest.models) > 1 else view.where("model", "alpha")
    caption = f"Means over seeds ({where}); the markers of coverage give the verdict."
    if len(bands) > len(shown):
        caption += f" The first {len(shown)} of {len(bands)} combinations are shown."
    return Drawn(figure, f"Each metric against {factor}", caption)


def spread(view: View) -> Drawn | None:
    """For a grid over the calibration rows: the saw-tooth, and how far one seed strays from it."""
    manifest, rows = view.analysis.manifest, view.select("model", "alpha")
    others = [factor for factor in manifest.factors if factor != "split.calibration"]
    for factor in others:
        rows = rows[rows[factor] == manifest.cells[view.cell].factors[factor]]
    if rows.n_calibration.nunique() < 2:
        return None
    rows, colour = rows.sort_values("n_calibration"), colours(manifest.methods)
    figure, (mean, single) = panels(2, 2.5, sharex=True)
    sizes = np.geomspace(rows.n_calibration.min(), rows.n_calibration.max(), 1500)
    sizes = np.unique(sizes.round().astype(int))
    mean.plot(sizes, [rank(n, view.alpha) / (n + 1) for n in sizes.tolist()], color=GREY, lw=0.9)
    for method, own in rows.groupby("method", sort=False):
        sns.scatterplot(
            own, x="n_calibration", y="coverage", color=colour[method], s=18, zorder=3, ax=mean
        )
        bounds = [
            np.quantile(view.analysis.per_seed("coverage", i), [0.05, 0.95]) for i in own.index
        ]
        single.fill_between(
            own.n_calibration, *np.transpose(bounds), color=colour[method], alpha=0.25, lw=0
        )
        single.plot(own.n_calibration, own.coverage, color=colour[method], linewidth=1.1)
    for ax, title in ((mean, "Mean over seeds"), (single, "The middle 90% of seeds")):
        ax.axhline(view.target, **TARGET)
        ax.set(title=title, xlabel="", ylabel="")
    _numeric_axis(mean, rows.n_calibration)
    keys = [key("k/(n+1)", color=GREY, linewidth=0.9), key("1−α", **TARGET)]
    legend(figure, method_keys(colour) + keys)
    label_axes(figure, "Calibration rows, n", "Coverage")
    fixed = "".join(f"{name} = {rows[name].iloc[0]}, " for name in others)
    return Drawn(
        figure,
        "Coverage against the number of calibration rows",
        f"With {fixed}{view.where('model', 'alpha')}. An exact method's mean is the saw-tooth "
        "k/(n+1), never below 1−α. A single seed strays from it less as n grows.",
    )


def _place_factor(axes: list[Axes], rows: pd.DataFrame, factor: str, narrow: bool) -> pd.Series:
    """Where each row stands on the shared x axis: at its value, or else in its turn."""
    values = rows[factor]
    numeric = pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)
    if numeric and not (factor.startswith("split.") and values.min() < 1 <= values.max()):
        _numeric_axis(axes[0], values)
        return values
    codes, names = pd.factorize(values)
    axes[0].set_xticks(range(len(names)), [text(name, 14) for name in names])
    axes[0].set_xlim(-0.4, len(names) - 0.6)
    if sum(len(str(name)) + 1 for name in names) > (16 if narrow else 40):
        for ax in axes:
            ax.tick_params(axis="x", labelrotation=90)
    return pd.Series(codes, values.index)


def _numeric_axis(ax: Axes, values: pd.Series) -> None:
    if values.min() > 0 and values.max() / values.min() >= 30:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    else:
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=pd.api.types.is_integer_dtype(values)))
