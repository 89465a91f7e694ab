"""The table for a paper: which estimates it holds, with how many digits, and which are bold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...core.claims import nominal
from ...core.errors import InputError, unknown
from ...inference.analysis import Analysis
from ...inference.comparison import paired
from ...inference.summary import mean_and_error
from ...inference.verdict import INCONCLUSIVE, VIOLATED
from ...metrics.meanings import MEANINGS
from .. import status
from ..view import narrowed
from ..words.advice import eligible
from ..words.phrases import counted, number, setting
from ..words.series import in_one_series

MARKS = {
    "†": "Violated: coverage is shown to be below the target.",
    "§": "Inconclusive: it is not decided whether coverage reaches the target.",
    "‡": "Promises no coverage in this setting.",
    "*": "Guarantees less than 1−α, and is judged against that.",
    "¶": "Fails a class or subgroup that it promised to cover, or its exact law is rejected.",
}


@dataclass(frozen=True)
class Estimate:
    text: str
    bold: bool = False


@dataclass(frozen=True)
class Line:
    method: str
    marks: str
    status: status.Status
    estimates: tuple[Estimate, ...]


@dataclass(frozen=True)
class Block:
    """The methods of one setting. Its title names only what differs between blocks."""

    title: str
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Layout:
    metrics: tuple[str, ...]
    blocks: tuple[Block, ...]
    caption: str
    notes: dict[str, str]  # for the marks that occur


def lay_out(
    analysis: Analysis,
    metrics: str | Sequence[str] | None = None,
    alpha: float | None = None,
    model: str | None = None,
    versus: str | None = None,
) -> Layout:
    shown, rows = _metrics(analysis, metrics), analysis.summary
    rows = rows.assign(
        status_=status.statuses(analysis), eligible_=rows.index.isin(eligible(analysis).index)
    )
    rows = narrowed(rows, alpha=alpha, model=model)
    if versus is not None and versus not in analysis.manifest.methods:
        raise unknown("method", versus, analysis.manifest.methods)
    keys = ["cell", "model", "alpha"]
    varied = [key for key in keys if rows[key].nunique() > 1]
    blocks = tuple(
        Block(_where(analysis, own, varied), _lines(analysis, own, shown, versus))
        for _, own in rows.groupby(keys, sort=False)
    )
    marks = {mark for block in blocks for line in block.lines for mark in line.marks}
    caption = _caption(analysis, rows, _where(analysis, rows, set(keys) - set(varied)), versus)
    return Layout(shown, blocks, caption, {mark: MARKS[mark] for mark in MARKS if mark in marks})


def to_its_error(value: float, error: float, signed: bool = False) -> str:
    """Both are rounded to the first digit of the standard error."""
    sign = "+" if signed and value > 0 else ""
    if not (math.isfinite(value) and error > 1e-12 * abs(value)):
        return sign + number(value)
    digits = -math.floor(math.log10(error))
    value, error = round(value, digits) + 0.0, round(error, digits)
    places = max(digits, 0)
    return f"{sign}{value:.{places}f} ± {error:.{places}f}".replace("-", "−")


def _metrics(analysis: Analysis, asked: str | Sequence[str] | None) -> tuple[str, ...]:
    if asked is None:
        return ("coverage", *analysis.headline)
    names = tuple(dict.fromkeys([asked] if isinstance(asked, str) else asked))
    for name in names:
        if name in analysis.task.metrics.optional and name not in analysis.manifest.metrics:
            raise InputError(f"This study did not measure {name}. Run it with --metric {name}.")
        if name not in analysis.manifest.metrics:
            raise unknown("metric", name, analysis.manifest.metrics)
    if not names:
        raise InputError("A table needs at least one metric.")
    return names


def _where(analysis: Analysis, rows: pd.DataFrame, keys: Any) -> str:
    return setting(analysis.manifest, **{key: rows[key].iloc[0] for key in keys})


def _lines(
    analysis: Analysis, rows: pd.DataFrame, metrics: tuple[str, ...], versus: str | None
) -> tuple[Line, ...]:
    bold = {metric: _best(analysis, rows, metric) for metric in metrics}
    baseline = next(iter(rows.index[rows.method == versus]), None)
    lines = []
    for row in rows.itertuples():
        estimates = []
        for metric in metrics:
            values, relative = analysis.tally.metrics[metric], baseline not in (None, row.Index)
            with np.errstate(invalid="ignore"):  # two infinite widths have no difference
                own = values[row.Index] - values[baseline] if relative else values[row.Index]
            text = to_its_error(*mean_and_error(own), signed=relative)
            estimates.append(Estimate(text, row.Index in bold[metric]))
        applies = (
            row.verdict == VIOLATED,
            row.verdict == INCONCLUSIVE,
            row.promise == "none",
            row.target != nominal(row.alpha),
            row.status_ == status.BROKEN_IN_PART,
        )
        marks = "".join(mark for mark, on in zip(MARKS, applies, strict=True) if on)
        lines.append(Line(row.method, marks, row.status_, tuple(estimates)))
    return tuple(lines)


def _best(analysis: Analysis, rows: pd.DataFrame, metric: str) -> set[int]:
    """The best of the eligible methods, and all that paired seeds cannot tell from it."""
    better = MEANINGS[metric].better if metric in MEANINGS else 0
    pairs = math.comb(int((rows.verdict != VIOLATED).sum()), 2)  # as in the comparisons
    holding = rows[rows.eligible_ & np.isfinite(rows[metric])]
    if not better or holding.empty:
        return set()
    rows = rows[rows.index.isin(holding.index) | (rows.status_ == status.OPEN)]
    best = (better * holding[metric]).idxmax()
    values = analysis.tally.metrics[metric]
    bounds = {arm: paired(values[arm], values[best], max(pairs, 1))[2:] for arm in rows.index}
    return {best, *(arm for arm, (lower, upper) in bounds.items() if lower <= 0 <= upper)}


def _caption(analysis: Analysis, rows: pd.DataFrame, where: str, versus: str | None) -> str:
    said = f"Means over {counted(int(rows.seeds.max()), 'seed')}, with their standard errors"
    said += f" ({where})." if where else "."
    if in_one_series(analysis, rows).any():
        said += " A file in time order is run once, and has no standard error."
    if versus:
        said += f" The other rows give their difference from {versus} on the same seeds."
    return (
        f"{said} Bold marks the best of the methods that keep their promise of coverage, and those "
        "that paired seeds cannot tell from it."
    )
