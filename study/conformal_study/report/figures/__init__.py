"""The figures by name. Each takes a view, and gives None where it has nothing to show."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from typing import Annotated

# A notebook hands its inline backend down to the programs that it starts, and matplotlib refuses
# to be imported where that backend is not installed. Figures are only saved, and so need none.
if "matplotlib" not in sys.modules and (_asked := os.environ.pop("MPLBACKEND", None)):
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = _asked
    with suppress(ValueError):  # a backend that exists stays, for the user's own plots
        matplotlib.rcParams["backend"] = _asked  # type: ignore[typeddict-item, unused-ignore]

from annotated_types import Ge, Le

from ...core.errors import InputError, listing, unknown, warn
from ...core.parameters import checked
from ...inference.findings import any_value
from ..phrases import Name
from ..view import View
from . import (
    distributions,
    estimators,
    features,
    grids,
    nested_loop,
    over_seeds,
    over_time,
    scatter,
    settings,
    sizes_and_classes,
    subgroups,
    sweeps,
)
from .captions import whole_caption
from .lettering import is_settable, undrawable
from .narrowing import on_one_page
from .panels import Drawn, styled, trim

FIGURES: dict[str, Callable[[View], Drawn | None]] = {
    "law": over_seeds.law,
    "distributions": over_seeds.distributions,
    "convergence": over_seeds.convergence,
    "verdicts": settings.verdicts,
    "efficiency": scatter.efficiency,
    "scatter": scatter.scatter,
    "sweep": sweeps.sweep,
    "grid": grids.grid,
    "nested-loop": nested_loop.nested_loop,
    "measures": estimators.measures,
    "zip": estimators.zip_plot,
    "spread": grids.spread,
    "sizes": sizes_and_classes.sizes,
    "size-coverage": sizes_and_classes.size_coverage,
    "width-coverage": sizes_and_classes.width_coverage,
    "bands": features.bands,
    "along-x": features.along_x,
    "horizons": over_time.horizons,
    "time": over_time.over_time,
    "second-file": subgroups.second_file,
    "subgroups": subgroups.subgroups,
    "many-subgroups": subgroups.many_subgroups,
    "classes": sizes_and_classes.classes,
    "adaptivity": features.adaptivity,
    "map": features.coverage_map,
    "levels": distributions.levels,
    "wis": distributions.wis,
    "fan": distributions.fan,
    "risks": over_seeds.risks,
    "trade-off": settings.trade_off,
    "subgroup-rates": subgroups.subgroup_rates,
}

_Inches = Annotated[float, Ge(2), Le(30)] | None
_OVER_SEEDS = {"law", "distributions", "convergence"}  # one series cannot fill them
_TAKE_METRICS = "scatter", "grid", "distributions", "sweep", "nested-loop", "measures"
_NEEDS = {
    "nested-loop": "a grid in which at least three factors vary. For fewer, draw 'grid'",
    "grid": "a grid or several data sets",
    "sweep": "a method with a `sweep`",
    "scatter": "two metrics with finite means, which `metrics` names",
}


def draw_figure(name: str, view: View, width: float | None = None) -> Drawn:
    figures, width = view.analysis.task.figures, checked(_Inches, width, "width, in inches,")
    if name not in figures:
        raise unknown("figure", name, figures)
    if view.metrics and name not in _TAKE_METRICS:
        others = listing(own for own in _TAKE_METRICS if own in figures)
        raise InputError(f"The figure '{name}' takes no metrics. These do: {others}.")
    for metric in (own for own in view.metrics if not any_value(view.select(), own.name)):
        raise InputError(f"The metric {metric.name} has no value in this study.")
    anew = partial(draw, name)
    if not (drawn := copy_context().run(on_one_page, anew, view, width) if width else anew(view)):
        needs = f" It needs {_NEEDS[name]}." if name in _NEEDS else ""
        raise InputError(f"This study has nothing to show in the figure '{name}'.{needs}")
    drawn.figure.set_label(drawn.caption)
    for notice in filter(None, [boxes_notice(drawn), latex_notice(view)]):
        warn(notice)
    return drawn


def boxes_notice(drawn: Drawn) -> str:
    if not (lacking := undrawable(drawn.figure)):
        return ""
    return (
        f"The figures' font lacks some characters ({listing(lacking, 5)}) and draws them as boxes. "
        "The tables show them. For the figures, use names in Latin, Greek or Cyrillic letters."
    )


def latex_notice(view: View) -> str:
    given = (pair for own in view.analysis.manifest.latex.values() for pair in own.items())
    if not (plain := [label for label, latex in given if not is_settable(Name(label, latex))]):
        return ""
    return (
        f"Matplotlib cannot set the `latex` of {listing(plain, 5)}, so figures show the plain "
        "label. It knows most commands of mathematics, but none for text."
    )


def draw(name: str, view: View) -> Drawn | None:
    if name in _OVER_SEEDS:
        view = view.with_many_seeds()
    with styled():
        if drawn := FIGURES[name](view) if view.rows else None:
            trim(drawn.figure)
            drawn = replace(drawn, caption=whole_caption(drawn, view))
    return drawn
