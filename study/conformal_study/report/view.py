"""The one cell, model and alpha that the detailed figures show."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..core.claims import nominal
from ..core.errors import InputError, listing, unknown
from ..core.quantity import Quantity
from ..core.rank_rule import check_alpha, rows_needed
from ..inference.analysis import Analysis
from ..inference.choice import is_idle
from ..inference.findings import SummaryRow, grouped
from ..inference.verdict import VIOLATED
from ..store.manifest import Manifest
from .phrases import Name, method_name, metric_name, setting

DATA = "data"  # the factor of a study with several data sets
KEYS = ("cell", "model", "alpha")  # of a setting


@dataclass(frozen=True)
class View:
    analysis: Analysis
    cell: int
    model: str
    alpha: float
    methods: tuple[str, ...] | None = None  # all of them, unless the user chooses
    metrics: tuple[Quantity, ...] = ()  # those that the user chooses, if any
    left_out: frozenset[SummaryRow] = frozenset()  # for which a figure has no room

    def select(self, *fixed: str) -> list[SummaryRow]:
        """The rows with results that share the view's value of each key in `fixed`."""
        return [
            row
            for row in self.analysis.rows
            if row.seeds
            and row not in self.left_out
            and (self.methods is None or row.method in self.methods)
            and all(getattr(row.arm, key) == getattr(self, key) for key in fixed)
        ]

    @property
    def setting(self) -> tuple[int, str, float]:
        return self.cell, self.model, self.alpha

    @property
    def target(self) -> float:
        """Of coverage."""
        return nominal(self.alpha)

    @property
    def figures(self) -> list[str]:
        """The names of those that the task has, with the study's headline figure first."""
        manifest = self.analysis.manifest
        lead = manifest.study.get("headline") or ("grid" if DATA in manifest.factors else None)
        return sorted(self.analysis.task.figures, key=lambda name: name != lead)

    @property
    def shown_metrics(self) -> Sequence[Quantity]:
        return self.metrics or self.analysis.quantities.headline

    def cost_of(self, row: SummaryRow) -> str:
        cost = self.analysis.quantities.cost_of(row.shape)
        return cost.name if cost else ""

    def name(self, row: SummaryRow) -> Name:
        return method_name(self.analysis.manifest, row.method)

    def metric(self, label: str) -> Name:
        return metric_name(self.analysis.manifest, label)

    @cached_property
    def rows(self) -> list[SummaryRow]:
        return self.select(*KEYS)

    def with_many_seeds(self) -> "View":
        """This view, or for a file in time order that of its shuffled rows."""
        return replace(self, cell=self.analysis.yardstick(self.cell))

    def where(self, *keys: str) -> str:
        return setting(self.analysis.manifest, **{key: getattr(self, key) for key in keys or KEYS})


def choose_view(
    analysis: Analysis,
    cell: int | str | None = None,
    model: str | None = None,
    alpha: float | None = None,
    methods: str | Iterable[str] | None = None,
    metrics: str | Iterable[str] | None = None,
) -> View:
    """Where the user does not choose: a broken promise, else alpha near 0.05 and a violation.

    Of several models it shows the one that the answer names.
    """
    chosen = None if methods is None else _known(methods, analysis.manifest)
    rows = [row for row in analysis.rows if chosen is None or row.method in chosen]
    if isinstance(cell, str):
        rows, cell = _in_cells_named(cell, rows), None
    allowed = narrowed(rows, cell=cell, model=model, alpha=alpha)
    first = min(allowed, key=partial(_dullness, analysis))
    rivals = analysis.choices_in.get(first.arm.setting, ())
    decisions = [analysis.decision_of[choice.rows[0]] for choice in rivals]
    named = [own.chosen for own in decisions if own.chosen]
    named = named or [own.nearest for own in decisions if not first.broken]
    settings = {row.arm.setting for row in allowed if row.seeds}
    first = next((row for row in named if row.arm.setting in settings), first)
    quantities = () if metrics is None else analysis.quantities.named(metrics)
    return View(analysis, *first.arm.setting, chosen, tuple(quantities))


def _in_cells_named(name: str, rows: Sequence[SummaryRow]) -> list[SummaryRow]:
    """A cell goes by the name of its data set, or by any other text that its grid gives it."""
    named = {row: [v for v in row.cell.factors.values() if isinstance(v, str)] for row in rows}
    if found := [row for row in rows if row.cell.factors.get(DATA) == name]:
        return found
    if found := [row for row in rows if name in named[row]]:
        return found
    if names := dict.fromkeys(own for row in rows for own in named[row]):
        raise unknown("cell", name, names)
    raise InputError(f"The cells of this study have no names, so give a number and not {name!r}.")


def _dullness(analysis: Analysis, row: SummaryRow) -> tuple[float, ...]:
    infinite = 0 < row.cell.n_calibration < rows_needed(row.arm.alpha)
    distance = abs(math.log(row.arm.alpha / 0.05))
    margin = row.first.margin.value if row.verdict == VIOLATED else 1
    idle = sum(map(is_idle, analysis.settings[row.arm.setting]))
    grave = not row.seeds, row.evidence.repeated, not row.broken
    return *grave, idle, infinite, distance, margin


def narrowed(rows: Sequence[SummaryRow], **chosen: Any) -> Sequence[SummaryRow]:
    """The rows with the values that a user has chosen. None chooses nothing."""
    for key, wanted in chosen.items():
        if wanted is not None:
            values = [getattr(row.arm, key) for row in rows]
            if isinstance(wanted, float | np.floating) and wanted not in values and 0 < wanted < 1:
                wanted = check_alpha(wanted)
            if wanted not in values:
                there = listing(value for value in dict.fromkeys(values) if value != "") or "none"
                raise InputError(f"No {key} {wanted!r}; there are {there}.")
            rows = [row for row, value in zip(rows, values, strict=True) if value == wanted]
    return rows


def _known(methods: str | Iterable[str], manifest: Manifest) -> tuple[str, ...]:
    """The name of a sweep stands for all of its methods."""
    sweeps = grouped(manifest.swept, lambda method: manifest.swept[method].label)
    known = sweeps | {method: [method] for method in manifest.methods}
    several = isinstance(methods, Iterable) and not isinstance(methods, str)
    names = tuple(methods) if several else (methods,)
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError(f"methods takes a name or a list of names, out of {listing(known)}.")
    for name in names:
        if name not in known:
            raise unknown("method", str(name), known)
    return tuple(method for name in names for method in known[str(name)])
