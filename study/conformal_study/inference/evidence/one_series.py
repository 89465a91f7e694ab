"""One series: a file in time order runs once, and is set beside the same rows shuffled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.method import HORIZONS
from ..bounds import POPULATION_ERROR, clopper_pearson
from ..findings import Evidence, Finding, Obstacle, SummaryRow
from ..law import OneRun
from .repeated_seeds import RepeatedSeeds

_FEWEST_MISSES = 10  # that a series must be long enough to expect


class OneSeries(Evidence):
    in_time = True

    def obstacle(self, row: SummaryRow, doubted: bool) -> Obstacle | None:
        if not row.overall:
            return Obstacle.NO_PROMISE
        if steps(row) < steps_needed(row.arm.alpha):
            return Obstacle.SHORT_SERIES
        if not (row.arm.promises_if_shuffled or row.promises_long_run):
            return Obstacle.NO_PROMISE
        return None if row.aim.lead >= -allowance(row) else Obstacle.TOO_LITTLE


class GeneratedSeries(OneSeries, RepeatedSeeds):
    """Each seed draws a new series. They are judged as seeds are, and trusted as a series is."""


def steps(row: SummaryRow) -> int:
    """The test rows or groups that its aim is about. Under weights, what they are worth."""
    return round(row.tested * row.evidence.worth_of_a_row)


def steps_needed(alpha: float) -> int:
    return math.ceil(round(_FEWEST_MISSES / alpha, 6))


def allowance(row: SummaryRow) -> float:
    """How far from its target a series may end: two standard errors, or the tolerance."""
    return max(row.aim.claim.tolerance, 2 * _noise(row))


def _noise(row: SummaryRow) -> float:
    """The standard error of its aim, if the test rows are independent."""
    room = row.aim.claim.room
    return math.sqrt(room * (1 - room) / max(steps(row), 1))


def lags(row: SummaryRow) -> bool:
    """Whether it is short by more than the tolerance, which its allowance may yet excuse."""
    return row.aim.lead < -row.aim.claim.tolerance


def overlap_may_explain(row: SummaryRow) -> bool:
    """Whether its shortfall is as chance would have it, if overlapping forecasts miss together.

    At worst, all forecasts of one series that wait at one time are worth a single row.
    """
    if row.evidence.repeated or not ((line := row.cell.timeline) and line.backlog):
        return False
    together = min(line.backlog, line.furthest * (line.furthest + 1) / 2)
    return row.aim.lead >= -2 * _noise(row) * math.sqrt(together)


def first_plain(rows: Sequence[SummaryRow]) -> SummaryRow:
    """Of the methods of one setting, that with which the others are compared."""
    return min(rows, key=lambda row: (not _rank(row), not row.arm.promises_if_shuffled))


def chance_without_order(row: SummaryRow) -> float:
    """Of so little coverage, if the order did not matter. NaN where the law is not known."""
    n, m = row.cell.n_calibration, row.cell.n_test
    # Under cutoffs that drop rows, the shuffled rows have another rank.
    if not ((k := _rank(row)) and row.shuffled and row.shuffled.cell.n_calibration == n):
        return math.nan
    return OneRun(thresholds=((n, m, k),), coverage=row.aim.mean.value).chance


def _rank(row: SummaryRow) -> int | None:
    """Of its threshold, if it is exact on shuffled rows."""
    return row.shuffled.first.claim.rank if row.shuffled and row.shuffled.overall else None


@dataclass(frozen=True)
class AtHorizon:
    """How forecasts fare that were made so many time stamps ahead."""

    steps: int
    rows: int
    coverage: float
    size: float
    # Its share of the shortfall, which is the misses beyond α at the horizons that have any.
    share: float
    is_short: bool  # by more than chance would explain among independent rows


def by_horizon(row: SummaryRow) -> list[AtHorizon]:
    """From the nearest on. Nothing if all forecasts have the same one."""
    if not (kept := row.first_seed(HORIZONS)):
        return []
    ahead, rows, covered = (kept[name].astype(int) for name in ("steps", "rows", "covered"))
    target, coverage = row.aim.target, covered / rows
    lacking = np.maximum(target * rows - covered, 0).round(6)
    shares, error = lacking / (lacking.sum() or 1), POPULATION_ERROR / len(ahead)
    short = [clopper_pearson(*own, error)[1] < target for own in zip(coverage, rows, strict=True)]
    columns = ahead, rows, coverage, kept["size"], shares, np.array(short)
    return [AtHorizon(*own) for own in zip(*(column.tolist() for column in columns), strict=True)]


def unexamined_shortfall(row: SummaryRow) -> AtHorizon | None:
    """The worst horizon that falls short, unless the horizons are among the study's subgroups."""
    if not row.cell.timeline or row.cell.timeline.horizon_column:
        return None
    short = (own for own in by_horizon(row) if own.is_short)
    return min(short, key=lambda own: own.coverage, default=None)


def besides_horizons(row: SummaryRow) -> list[Finding]:
    """Its subgroups in every rate, without those that the horizons' own table and figure show."""
    line = row.cell.timeline if row.first_seed(HORIZONS) else None
    return [
        own for own in row.in_subgroups if not line or own.claim.grouping != line.horizon_column
    ]
