"""The one cell, model and alpha that the detailed figures show."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..core.claims import nominal
from ..core.errors import InputError, listing, unknown
from ..core.rows import SHUFFLED
from ..inference.analysis import Analysis
from ..inference.verdict import VIOLATED
from .words.phrases import setting

DATA = "data"  # the factor of a study with several data sets


@dataclass(frozen=True)
class View:
    analysis: Analysis
    cell: int
    model: str
    alpha: float
    methods: tuple[str, ...] | None = None  # all of them, unless the user chooses

    def select(self, *fixed: str) -> pd.DataFrame:
        """The summary rows with results that share the view's value of each key in `fixed`."""
        rows = self.analysis.summary[self.analysis.summary.seeds > 0]
        if self.methods is not None:
            rows = rows[rows.method.isin(self.methods)]
        for key in fixed:
            rows = rows[rows[key] == getattr(self, key)]
        return rows

    @property
    def target(self) -> float:
        return nominal(self.alpha)

    @cached_property
    def rows(self) -> list[Any]:
        """One per method. A row's `Index` is its position in the summary."""
        return list(self.select("cell", "model", "alpha").itertuples())

    def with_many_seeds(self) -> "View":
        """This view, or for a file in time order that of its shuffled rows."""
        cells = self.analysis.manifest.cells
        if not cells[self.cell].one_series:
            return self
        twin = cells[self.cell].factors | {"order": SHUFFLED}
        return replace(self, cell=next(i for i, cell in enumerate(cells) if cell.factors == twin))

    def where(self, *keys: str) -> str:
        values = {key: getattr(self, key) for key in ("cell", "model", "alpha")}
        return setting(self.analysis.manifest, **{key: values[key] for key in keys or values})


def choose_view(
    analysis: Analysis,
    cell: int | None = None,
    model: str | None = None,
    alpha: float | None = None,
    methods: str | Iterable[str] | None = None,
) -> View:
    """Where the user does not choose: a broken promise, else alpha near 0.05 and a violation."""
    rows, chosen = analysis.summary, None
    if methods is not None:
        chosen = _known(methods, analysis.manifest.methods)
        rows = rows[rows.method.isin(chosen)]
    rows = narrowed(rows, cell=cell, model=model, alpha=alpha)
    best = rows.assign(
        _empty=rows.seeds == 0,
        _shuffled=[not analysis.manifest.cells[cell].one_series for cell in rows.cell],
        _intact=~rows.index.isin(analysis.broken.index),
        _distance=np.abs(np.log(rows.alpha / 0.05)),
        _coverage=rows.coverage.where(rows.verdict == VIOLATED, 1),
        _infinite=(rows.n_calibration + 1) * rows.alpha < 1,
    ).sort_values(
        ["_empty", "_shuffled", "_intact", "_infinite", "_distance", "_coverage"], kind="stable"
    )
    first = best.iloc[0]
    return View(analysis, int(first.cell), first.model, float(first.alpha), chosen)


def narrowed(rows: pd.DataFrame, **chosen: Any) -> pd.DataFrame:
    """The summary rows with the values that a user has chosen. None chooses nothing."""
    for key, wanted in chosen.items():
        if wanted is not None:
            if not (rows[key] == wanted).any():
                raise InputError(f"No {key} {wanted!r}; there are {listing(rows[key].unique())}.")
            rows = rows[rows[key] == wanted]
    return rows


def _known(methods: str | Iterable[str], known: list[str]) -> tuple[str, ...]:
    several = isinstance(methods, Iterable) and not isinstance(methods, str)
    names = tuple(methods) if several else (methods,)
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError(f"methods takes a name or a list of names, out of {listing(known)}.")
    for name in names:
        if name not in known:
            raise unknown("method", str(name), known)
    return tuple(map(str, names))
