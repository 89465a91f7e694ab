"""An outcome with all that a metric may ask about it, and the counts that metrics share."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.claims import nominal
from ..core.draw import Draw
from ..core.groupings import groupings
from ..core.method import Trial
from ..core.outcome import Outcome
from ..core.rows import Rows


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
    def by_group(self) -> dict[tuple[str, tuple[str, ...]], Ints]:
        """For each grouping, (A, B, groups, 3): test rows missed, covered, and calibration rows."""
        counted: dict[tuple[str, tuple[str, ...]], Ints] = {}
        for name, column in groupings(self.trial.draw.held).items():
            slots, tested, calibrating = self.trial.draw.once(_group_counts, name)
            counts = np.empty((*self.outcome.tied.shape, len(column.names), 3), np.int32)
            counts[..., 0] = _missed_in(slots, self.outcome.covered, len(column.names))
            counts[..., 1], counts[..., 2] = tested - counts[..., 0], calibrating
            counted[name, column.names] = counts
        return counted


def _group_counts(draw: Draw, grouping: str) -> tuple[Ints, Ints, Ints]:
    """The test rows' `_slots` (B, m), and each group's test and calibration rows (B, groups)."""
    column = groupings(draw.held)[grouping]
    size, slots = len(column.names), _slots(column.codes.take(draw.test), len(column.names))
    tested = _totals(slots, size)
    if draw.calibration.shape[1] + draw.test.shape[1] == len(draw.held):
        return slots, tested, draw.held.once(_group_sizes, grouping) - tested
    return slots, tested, _totals(_slots(column.codes.take(draw.calibration), size), size)


def _group_sizes(rows: Rows, grouping: str) -> Ints:
    column = groupings(rows)[grouping]
    return np.bincount(column.codes, minlength=len(column.names))


def count_by(groups: Ints, covered: Bools, size: int) -> Ints:
    """Missed and covered rows in each of `size` groups, along the last axis of `covered`."""
    slots = _slots(np.broadcast_to(groups, covered.shape), size)
    counts = np.empty((*covered.shape[:-1], size, 2), np.intp)
    counts[..., 0] = _missed_in(slots, covered, size)
    counts[..., 1] = _totals(slots, size) - counts[..., 0]
    return counts


def _slots(groups: Ints, size: int) -> Ints:
    """Groups (..., m) renumbered so that no two lines share a number, and one count serves all."""
    lines = groups.shape[:-1]
    return groups + np.arange(0, size * math.prod(lines), size).reshape(*lines, 1)


def _totals(slots: Ints, size: int) -> Ints:
    lines = slots.shape[:-1]
    return np.bincount(slots.ravel(), minlength=size * math.prod(lines)).reshape(*lines, size)


def _missed_in(slots: Ints, covered: Bools, size: int) -> Ints:
    """Misses are few, so only they are counted. `covered` may have one more axis than `slots`."""
    missed = np.flatnonzero(~covered)
    if slots.size == covered.size:
        own = slots.take(missed)
    else:
        copy, place = np.divmod(missed, slots.size)
        own = slots.take(place) + copy * (size * math.prod(slots.shape[:-1]))
    lines = covered.shape[:-1]
    return np.bincount(own, minlength=size * math.prod(lines)).reshape(*lines, size)


def tested_groups(draw: Draw) -> Ints:
    """Numbered from 0 among the test rows."""
    assert draw.held.groups is not None
    return np.unique(draw.held.groups[draw.test[0]], return_inverse=True)[1]
