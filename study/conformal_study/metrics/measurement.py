"""An outcome with all that a metric may ask about it, and the metrics of every task."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..core.arrays import Array, Bools, Floats, Ints
from ..core.claims import CLASS, nominal
from ..core.draw import Draw
from ..core.method import Trial
from ..core.outcome import Outcome
from ..core.rows import Column

POOLED_SHARE = 0.01  # a pooled stratum counts when it holds this share of the rows


@dataclass(frozen=True, eq=False)
class Measurement:
    outcome: Outcome
    trial: Trial[Any]
    alphas: Floats
    # (A, B, strata, 2): the test rows missed and covered, by the size of their set or interval.
    # Stratum 0 holds the empty ones.
    by_size: Ints

    @property
    def rows(self) -> int:
        return self.outcome.covered.shape[-1]

    @cached_property
    def targets(self) -> Floats:
        return np.array([nominal(alpha) for alpha in self.alphas.tolist()])

    @cached_property
    def by_group(self) -> dict[str, Ints]:
        """For each grouping, (A, B, groups, 3): test rows missed, covered, and calibration rows."""
        counted: dict[str, Ints] = {}
        for name, column in groupings(self.trial.draw).items():
            tested, calibrating = self.trial.draw.once(_groups_of_rows, name)
            counts = np.empty((*self.outcome.tied.shape, len(column.names), 3), np.int32)
            counts[..., :2] = count_by(tested, self.outcome.covered, len(column.names))
            counts[..., 2] = calibrating
            counted[name] = counts
        return counted


# It gives an array that broadcasts to (A, B), or None where it is not defined.
Metric = Callable[[Measurement], Array | None]


def groupings(draw: Draw) -> dict[str, Column]:
    """The ways to group the held-out rows in which coverage is counted and judged."""
    rows = draw.held
    return {**({CLASS: Column(rows.y, rows.classes)} if rows.classes else {}), **rows.subgroups}


def _groups_of_rows(draw: Draw, grouping: str) -> tuple[Ints, Ints]:
    """The group of each test row (B, m), and the calibration rows in each group (B, groups)."""
    column = groupings(draw)[grouping]
    codes, count = column.codes.take(draw.calibration), len(column.names)
    codes = codes + np.arange(0, count * len(codes), count)[:, None]
    calibrating = np.bincount(codes.ravel(), minlength=count * len(codes))
    return column.codes.take(draw.test), calibrating.reshape(-1, count)


def count_by(groups: Ints, covered: Bools, size: int) -> Ints:
    """Missed and covered rows in each of `size` groups, along the last axis of `covered`."""
    shape = covered.shape[:-1]
    trials = math.prod(shape)
    codes = 2 * groups + np.arange(0, 2 * size * trials, 2 * size).reshape(*shape, 1)
    codes += covered
    return np.bincount(codes.ravel(), minlength=2 * size * trials).reshape(*shape, size, 2)


def worst_stratum(by_size: Ints, least_share: float = 0.0) -> Floats:
    """The lowest coverage among the sizes from 1 up that occur; NaN if every set is empty."""
    rows = by_size[..., 0] + by_size[..., 1]
    counted = (rows > 0) & (rows >= least_share * rows.sum(axis=-1, keepdims=True))
    coverage = np.divide(by_size[..., 1], rows, out=np.full(rows.shape, np.nan), where=counted)
    return np.fmin.reduce(coverage[..., 1:], axis=-1, initial=np.nan)


def coverage(seen: Measurement) -> Floats:
    """Where rows come in groups, each test group counts the same, however many rows it has."""
    draw = seen.trial.draw
    if draw.held.groups is None:
        return seen.by_size[..., 1].sum(axis=-1) / seen.rows
    groups = draw.once(_test_groups)
    counts = count_by(groups, seen.outcome.covered, int(groups.max()) + 1)
    return (counts[..., 1] / counts.sum(axis=-1)).mean(axis=-1)


def _test_groups(draw: Draw) -> Ints:
    """Numbered from 0 among the test rows."""
    assert draw.held.groups is not None
    return np.unique(draw.held.groups[draw.test[0]], return_inverse=True)[1]


def size_stratified_coverage(seen: Measurement) -> Floats:
    return worst_stratum(seen.by_size)


def empty(seen: Measurement) -> Floats:
    return seen.by_size[..., 0, :].sum(axis=-1) / seen.rows


def tied(seen: Measurement) -> Bools:
    return seen.outcome.tied


def shortfall(seen: Measurement) -> Floats | None:
    """The mean amount by which a row's true coverage lies below 1 − α."""
    if seen.outcome.true_coverage is None:
        return None
    return np.maximum(seen.targets[:, None, None] - seen.outcome.true_coverage, 0).mean(axis=-1)
