"""What a calibration keeps of its rows, so that a monitor can compare new rows with them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from ..core.arrays import Floats, Ints
from ..core.claims import CLASS, OVERALL, SUBGROUP
from ..core.rows import Column, Rows
from ..metrics.noise import block_variance, blocks_of
from ..store.calibration_file import Baseline
from ..tasks.serving import Seen, Watched
from .drift import usual_of
from .tallies import COST, Grouping, first_of_each, shares, tallied

_CAUTION = 0.1  # so often may the blocks show less variance than is allowed for


def baseline_of(
    claims: Sequence[Watched], seen: Seen, rows: Rows, alpha: float, weighted: bool
) -> Baseline:
    assert rows.schema
    columns = {(OVERALL, ""): Column(np.zeros(len(rows), np.intp), ("",))}
    columns |= {(CLASS, ""): Column(rows.y, rows.classes)} if rows.classes else {}
    by = zip(rows.schema.by, rows.subgroups.values(), strict=True)
    columns |= {(SUBGROUP, how.column): column for how, column in by}
    weights = rows.weights[:, 0] if weighted and rows.weights is not None else None
    levels: dict[float | None, dict[tuple[str, str, str], Watched]] = {}
    for own in claims:
        levels.setdefault(own.alpha, {})[own.grouping, own.column, own.name] = own
    in_time = rows.times is not None

    outputs = {**seen.watched, **({} if in_time or seen.costs is None else {COST: seen.costs})}
    units = _units_to_watch(rows, weights)
    usual = {name: usual_of(values[units], in_time) for name, values in outputs.items()}
    return Baseline(
        claims=tuple(
            replace(claim, alpha=at)
            for at, promised in (levels or {None: {}}).items()
            for grouping, column in columns.items()
            for claim in _claims(
                promised, grouping, column, seen.at(at), rows, weights, at or alpha
            )
        ),
        by=rows.schema.by,
        outputs={name: own for name, own in usual.items() if own},
        approximate=in_time,
    )


def _claims(
    promised: Mapping[tuple[str, str, str], Watched],
    grouping: Grouping,
    column: Column,
    seen: Seen,
    rows: Rows,
    weights: Floats | None,
    alpha: float,
) -> Iterator[Watched]:
    """A rank's law needs independent rows. Any other bound comes from the losses of these rows."""
    units, totals, _ = tallied(column, seen.losses, rows.groups, seen)
    worth, known = _worth_in_time(column, seen, rows, units, alpha), units
    if weights is not None:
        totals, known = _under_weights(column, seen, rows, weights, units, alpha)
    independent = rows.groups is None and rows.times is None
    for place, name in enumerate(column.names):
        claim = promised.get((*grouping, name)) or Watched(alpha, errors=1, promised=False)
        if claim.errors and units[place] and not (claim.ranked and independent):
            n, loss = known[place] * worth[place], totals[place] / units[place]
            bound = Watched.of_mean(n, loss, claim.floor)
            claim = replace(
                bound, promised=claim.promised, choices=max(claim.choices, bound.choices)
            )
        yield replace(
            claim, worth=worth[place].item(), grouping=grouping[0], column=grouping[1], name=name
        )


def _worth_in_time(column: Column, seen: Seen, rows: Rows, units: Floats, alpha: float) -> Floats:
    """Of one unit of a series. A few blocks show its variance badly, so a high one is assumed."""
    counted = np.flatnonzero(~np.isnan(losses := seen.losses))
    if rows.times is None or not len(counted):
        return np.ones(len(units))
    (blocks,) = blocks_of([(rows, counted)])
    weights = shares(column, losses, rows.groups, seen)[counted]
    variance, _, count = block_variance(
        losses[counted], weights, column.take(counted), blocks, alpha
    )
    freedom = np.maximum(count - 1, 1)
    effective = alpha * (1 - alpha) / variance * chdtri(freedom, 1 - _CAUTION) / freedom
    return np.minimum(np.where(count > 1, effective, 0).clip(1) / units.clip(1), 1)


def _under_weights(
    column: Column, seen: Seen, rows: Rows, weights: Floats, units: Floats, alpha: float
) -> tuple[Floats, Floats]:
    """The total loss that the shifted population would have, and what these rows are worth."""
    own, losses = (
        weights * shares(column, seen.losses, rows.groups, seen),
        np.nan_to_num(seen.losses),
    )
    total, lost, squares, scatter = (
        np.bincount(column.codes, values, len(column.names))
        for values in (own, own * losses, own**2, (own * (losses - alpha)) ** 2)
    )
    effective = total**2 / np.maximum(squares, scatter / (alpha * (1 - alpha))).clip(1e-300)
    return units * lost / total.clip(1e-300), np.minimum(effective, units)


def _units_to_watch(rows: Rows, weights: Floats | None) -> Ints:
    """A series as it was predicted, and otherwise rows that pass for new, independent ones."""
    if rows.times is not None:
        return np.argsort(rows.times if rows.cutoffs is None else rows.cutoffs, kind="stable")
    units = first_of_each(rows.groups, len(rows))
    if weights is None or not (own := weights[units]).any():
        return units
    count = round(own.sum() ** 2 / np.sum(own**2))
    return units[own.cumsum().searchsorted((np.arange(count) + 0.5) / count * own.sum())]
