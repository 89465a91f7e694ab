"""The figures by name. Each takes a view, and gives None where it has nothing to show."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from annotated_types import Ge, Le

from . import backend  # noqa: F401 - must come before matplotlib

# isort: split
from ...core.errors import InputError, listing, unknown, warn
from ...core.parameters import checked
from ..names import Name
from ..view import View
from . import (
    bands,
    conditional,
    grids,
    groups,
    horizons,
    many_subgroups,
    risks,
    second_file,
    seeds,
    series,
    settings,
    subgroups,
    sweeps,
)
from .common_setting import setting_of
from .font import undrawable
from .lettering import is_settable
from .narrowing import at_width
from .style import Drawn, footnote, styled, trim

FIGURES: dict[str, Callable[[View], Drawn | None]] = {
    "law": seeds.law,
    "distributions": seeds.distributions,
    "convergence": seeds.convergence,
    "verdicts": settings.verdicts,
    "efficiency": settings.efficiency,
    "sweep": sweeps.sweep,
    "grid": grids.grid,
    "spread": grids.spread,
    "sizes": groups.sizes,
    "size-coverage": groups.size_coverage,
    "width-coverage": groups.width_coverage,
    "bands": bands.bands,
    "along-x": bands.along_x,
    "horizons": horizons.horizons,
    "time": series.over_time,
    "second-file": second_file.second_file,
    "subgroups": subgroups.subgroups,
    "many-subgroups": many_subgroups.many_subgroups,
    "classes": groups.classes,
    "adaptivity": conditional.adaptivity,
    "map": conditional.coverage_map,
    "risks": risks.risks,
    "trade-off": risks.trade_off,
    "subgroup-rates": risks.subgroup_rates,
}

_Inches = Annotated[float, Ge(2), Le(30)] | None
_OVER_SEEDS = {"law", "distributions", "convergence", "verdicts"}  # one series cannot fill them


def draw_figure(name: str, view: View, width: float | None = None) -> Drawn:
    if name not in view.analysis.task.figures:
        raise unknown("figure", name, view.analysis.task.figures)
    anew, width = partial(draw, name, view), checked(_Inches, width, "width, in inches,")
    if (drawn := at_width(anew, width) if width else anew()) is None:
        raise InputError(f"This study has nothing to show in the figure '{name}'.")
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
            rows = drawn.rows or view.rows
            trim(drawn.figure)
            footnote(drawn.figure, setting_of(view.analysis.manifest, rows, drawn.first_seed))
    return drawn
