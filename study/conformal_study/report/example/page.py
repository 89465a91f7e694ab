"""The example's page, its figures and numbers.json."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ...core.arrays import Floats
from ...core.errors import warn
from ...core.parameters import checked
from ...inference.law import covered_law
from ...inference.planning import chance_below_target, coverage_range
from ...sources.generators import Sigma
from ...store import outputs, ownership
from ...tasks import classification
from ..figures.marks import PALETTE, USUAL, key, legend
from ..figures.panels import GREY, INK, TARGET, Drawn, label_axes, panels, styled
from ..figures.saving import picture_of
from ..html import render, write_picture
from .run import (
    ALPHA,
    CALIBRATION,
    CENTRES,
    RANK,
    TARGET_COVERAGE,
    TEST,
    Example,
    has_libsvm_probabilities,
    run_example,
)

_CLASSES = range(len(CENTRES))
_CLASS_COLOURS = PALETTE[2:6]
_SIZE_COLOURS = (PALETTE[4], "#cfcfcf", PALETTE[5], PALETTE[0], INK)
_METHODS = ("naive", "lac", "aps")
_COLOURS = {method: PALETTE[USUAL[method]] for method in _METHODS}
_DOT: dict[str, Any] = {"marker": "o", "linestyle": "none", "markersize": 5}


def _points(ax: Axes, x: Floats, shades: Floats, size: float) -> None:
    ax.scatter(x[:, 0], x[:, 1], c=shades, s=size, linewidths=0, rasterized=True)
    ax.set_aspect("equal")


def data(example: Example) -> Figure:
    figure, (rows, regions) = panels(2, 3.1, sharex=True, sharey=True)
    _points(rows, example.x, np.take(_CLASS_COLOURS, example.y), 3)
    side = np.linspace(-1, 1, 110) * np.abs(example.x).max()
    plane = np.stack(np.meshgrid(side, side), axis=-1)
    predicted = example.predict(plane.reshape(-1, 2)).reshape(plane.shape[:2])
    shades = ListedColormap(_CLASS_COLOURS)
    regions.pcolormesh(
        side, side, predicted, cmap=shades, vmin=0, vmax=3, alpha=0.22, rasterized=True
    )
    _points(regions, example.x[-TEST:], np.take(_CLASS_COLOURS, example.y[-TEST:]), 7)
    rows.set_title("All 8,000 rows")
    regions.set_title(f"Decision regions and test rows: {example.accuracy:.1%} right")
    legend(figure, [key(f"class {c}", color=_CLASS_COLOURS[c], **_DOT) for c in _CLASSES])
    label_axes(figure, "First feature", "Second feature")
    return figure


def _size_maps(example: Example, methods: tuple[str, ...]) -> Figure:
    figure, axes = panels(2 * len(methods), 2.6, 2)
    for method, plane, bars in zip(methods, axes[::2], axes[1::2], strict=True):
        sizes = example.sets[method].sum(axis=1)
        _points(plane, example.x[-TEST:], np.take(_SIZE_COLOURS, sizes), 9)
        plane.set(
            title=f"{method}: test rows by set size",
            xlabel="First feature",
            ylabel="Second feature",
        )
        counts = np.bincount(sizes, minlength=len(_SIZE_COLOURS))
        bars.bar_label(bars.bar(range(len(counts)), counts, color=_SIZE_COLOURS))
        bars.set(
            title=f"avgC {sizes.mean():.2f}", xlabel="Set size", ylabel="Test rows", ylim=(0, TEST)
        )
    return figure


def scores(example: Example) -> Figure:
    ordered, q, colour = example.scores, example.threshold, _COLOURS["lac"]
    figure, (histogram, steps) = panels(2, 2.2)
    sns.histplot(x=ordered, bins=40, color=colour, linewidth=0, ax=histogram)
    histogram.axvline(q, **TARGET, label=f"threshold q = {q:.3f}")
    histogram.set(xlabel="Score, 1 − p(true label)", ylabel="Calibration rows")
    steps.plot(np.arange(1, CALIBRATION + 1), ordered, color=colour)
    steps.axhline(q, **TARGET)
    steps.plot(RANK, q, color=INK, **_DOT, label=f"rank k = {RANK:,}")
    steps.set(xlabel="Rank", ylabel="Score")
    legend(figure)
    return figure


def first_row(example: Example) -> Figure:
    ordered, own = example.scores, 1 - example.p_test[0]
    figure, axes = panels(len(CENTRES), 1.9, sharey=True)
    for label, ax, p in zip(_CLASSES, axes, example.first_p_values, strict=True):
        place, ranks = np.searchsorted(ordered, own[label]), np.arange(1, CALIBRATION + 1)
        ax.plot(ranks, ordered, color=GREY)
        ax.fill_between(
            ranks[place:], ordered[place:], color=_CLASS_COLOURS[label], alpha=0.35, lw=0
        )
        ax.plot(place + 1, own[label], color=_CLASS_COLOURS[label], clip_on=False, zorder=3, **_DOT)
        ax.axhline(example.threshold, **TARGET)
        ax.set(
            title=f"Class {label}: {'kept' if p > ALPHA else 'dropped'}\np-value {p:.4f}",
            ylim=(0, 1.04),
        )
    label_axes(figure, "Rank among the calibration scores", "Score")
    return figure


def by_size(example: Example) -> Figure:
    figure, axes = panels(len(_METHODS), 1.9, sharey=True)
    for ax, (method, colour) in zip(axes, _COLOURS.items(), strict=True):
        counts = example.measured(method).by_size[0, 0]
        rows = counts.sum(axis=1)
        sizes = np.flatnonzero(rows[1:]) + 1
        ax.axhline(TARGET_COVERAGE, **TARGET, label="1−α")
        ax.plot(sizes, counts[sizes, 1] / rows[sizes], color=colour, **_DOT)
        ax.set_xticks(
            range(1, len(rows)), [f"{size}\n({rows[size]})" for size in range(1, len(rows))]
        )
        ax.set(title=method, xlim=(0.5, len(rows) - 0.5))
    legend(figure)
    label_axes(figure, "Set size (test rows)", "Coverage")
    return figure


def one_run(example: Example) -> Figure:
    law = covered_law(CALIBRATION, TEST, RANK)
    covered = np.flatnonzero(law > 1e-4)
    seen, colour = float(example.measured("lac").outcome.covered.mean()), _COLOURS["lac"]
    figure, (ax,) = panels(1, 2.0)
    short = covered < round(TARGET_COVERAGE * TEST)
    ax.bar(
        covered / TEST, law[covered], 0.85 / TEST, color=np.where(short, GREY, "#cfcfcf").tolist()
    )
    ax.axvline(TARGET_COVERAGE, **TARGET, label="1−α")
    ax.axvline(seen, color=colour, linewidth=1.8, label=f"this run: {seen:.4f}")
    ax.set(xlabel="Coverage of one run of a correct method", ylabel="Share of runs")
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend(figure)
    return figure


FIGURES: dict[str, tuple[str, Callable[[Example], Figure]]] = {
    "data": ("The rows and the decision regions", data),
    "naive": ("Sizes of the naive sets", lambda example: _size_maps(example, ("naive",))),
    "scores": ("The calibration scores", scores),
    "first-row": ("One test row among the calibration scores", first_row),
    "sets": ("Sizes of the LAC and APS sets", lambda example: _size_maps(example, ("lac", "aps"))),
    "by-size": ("Coverage by set size", by_size),
    "one-run": ("The law of one run's coverage", one_run),
}


NUMBERS = "numbers.json"
SUBSTITUTE = (
    "This scikit-learn has no SVC(probability=True), so the svm model stands in for it and the "
    "numbers differ a little from those usually taught."
)
# The study that shows where the shortcut fails.
_SHORTCUT_STUDY = {
    "seeds": 200,
    "methods": ["aps-shortcut", "aps"],
    "models": "oracle",
    "data": {"source": "many-classes", "rows": 2001},
    "split": {"calibration": 1000, "test": 1000},
}


def write_example(
    sigma: float, summarise: Callable[[dict[str, Any]], pd.DataFrame], folder: Path
) -> Path:
    """`summarise` runs a study from its keys, which a report cannot do by itself."""
    sigma = checked(Sigma, sigma, "sigma")
    names = [outputs.PAGE, NUMBERS, outputs.MANIFEST, *outputs.figure_files(FIGURES)]
    ownership.refuse_strangers(folder, names, "example")
    substitute = "" if has_libsvm_probabilities() else SUBSTITUTE
    if substitute:
        warn(substitute)
    example = run_example(sigma)
    numbers = {"sigma": sigma, "alpha": ALPHA, **numbers_of(example)}
    with styled():
        figures = {name: Drawn(draw(example), title, "") for name, (title, draw) in FIGURES.items()}
    text = render(
        "example.html",
        numbers=numbers,
        substitute=substitute,
        pictures={
            name: write_picture(picture_of(name, own), folder) for name, own in figures.items()
        },
        k=RANK,
        first_p=example.p_test[0],
        first_label=example.y[-TEST],
        shortcut=summarise(_SHORTCUT_STUDY).set_index("method"),
        usual=coverage_range(ALPHA, CALIBRATION, TEST, 0.9),
        chance_below=chance_below_target(ALPHA, CALIBRATION, TEST),
    )
    ownership.write(folder, outputs.PAGE, text.encode())
    ownership.write(folder, NUMBERS, json.dumps(numbers, indent=2).encode())
    return folder / outputs.PAGE


def numbers_of(example: Example) -> dict[str, Any]:
    numbers: dict[str, Any] = {
        "accuracy": example.accuracy,
        "threshold": example.threshold,
        "first_p_values": example.first_p_values.tolist(),
    }
    metrics: dict[str, Any] = {q.name: q.measure for q in classification.TASK.quantities}
    for method in example.sets:
        seen = example.measured(method)
        for name in ("coverage", "oneC", "avgC", "SSC", "empty"):
            numbers[f"{method.replace('-', '_')}_{name}"] = np.asarray(metrics[name](seen)).item()
    return numbers
