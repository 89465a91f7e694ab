"""One series: a file in time order runs once, and is set beside the same rows shuffled."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from ...core.arrays import Floats
from ...core.claims import LEVEL_STEP, counted_under, errors_in
from ...core.method import HORIZONS
from ...store.batch import Group
from ..findings import NEGLECT, Case, Evidence, Finding, Obstacle, SummaryRow, rows_to_trust
from ..verdict import HOLDS, INCONCLUSIVE, ROUNDING, VIOLATED, Judgement, grave_level
from .repeated_seeds import RepeatedSeeds

FEWEST_BLOCKS = 3
_ERRORS = 0.01, 0.001  # of the two tests, which go with the two standard errors


class _TestedInTime(Evidence):
    in_time = True

    def obstacle(self, row: SummaryRow, doubted: bool) -> Obstacle | None:
        if not row.overall:
            return Obstacle.NO_PROMISE
        if _is_too_short(row):
            return Obstacle.FEW_ROWS
        if not (row.arm.promises_if_shuffled or row.long_run):
            return Obstacle.NO_PROMISE
        # Nothing can be shown short in a folder of format 3 or earlier, which kept no blocks.
        unjudged = not (self.repeated or row.aim.blocks or row.aim.verdict == HOLDS)
        return Obstacle.TOO_LITTLE if unjudged or falls_short(row) else None


class OneSeries(_TestedInTime):
    """Neighbouring rows resemble each other, so chance is judged by long blocks of time."""

    def completed(
        self, case: Case, sums: Mapping[Group, Floats], kept: Mapping[str, Floats]
    ) -> Case:
        under = errors_in(counted_under(case.claim.quantity, case.claim.grouping))
        if (stored := sums.get((under, case.group))) is None:
            return case
        _, both, second, *_, blocks = stored.tolist()
        errors = (both - second) * LEVEL_STEP, second * LEVEL_STEP
        return replace(case, blocks=(*errors, round(blocks)))

    def judge(self, case: Case) -> Judgement:
        claim, mean = case.claim, case.readings.sums.mean
        if math.isnan(mean) or (claim.delta and claim.promised):  # one run is no share of seeds
            return Judgement(INCONCLUSIVE)
        lead, (usual, least) = claim.sign * (mean - claim.target), _margins(case)
        enough = self.units(case) >= rows_to_trust(case.arm.alpha)
        verdict = HOLDS if enough and lead >= -claim.tolerance - ROUNDING else INCONCLUSIVE
        bounds = [mean - claim.sign * usual, mean + claim.sign * least][:: claim.sign]
        return Judgement(VIOLATED if lead < -least else verdict, *np.clip(bounds, 0, 1).tolist())

    def speaks_of_new_data(self, case: Case) -> bool:
        return True

    def could_fail(self, row: SummaryRow) -> bool:
        return _margins(row.aim)[1] < abs(grave_level(row.aim.claim) - row.aim.target)

    def neglects(self, finding: Finding) -> bool:
        """Its bounds are wide, so far too many misses count unless chance is shown to allow them.

        Every horizon is met again at each cutoff, so for those they always count.
        """
        line, enough = self.cell.timeline, finding.units >= rows_to_trust(finding.arm.alpha)
        is_horizon = line is not None and finding.claim.grouping == line.horizon_column
        counts = enough and (is_horizon or math.isnan(finding.at_best))
        return finding.misses(NEGLECT) and (finding.verdict == VIOLATED or counts)


class GeneratedSeries(_TestedInTime, RepeatedSeeds):
    """Each seed draws a new series. They are judged as seeds are, and trusted as a series is."""


def _margins(case: Case) -> tuple[float, float]:
    """How far off chance may put its mean by the first test, and by the stricter of the two."""
    if not case.blocks or (blocks := case.blocks[2]) < FEWEST_BLOCKS:
        return math.nan, math.nan
    reaches = -stdtrit([2 * blocks - 2, blocks - 1], np.divide(_ERRORS, case.peers))
    usual, late = (reaches * case.blocks[:2]).tolist()
    return usual, min(usual, late)


def falls_short(row: SummaryRow) -> bool:
    """Whether it is shown short, or has missed far too many of enough test rows."""
    return row.aim.verdict == VIOLATED or (not _is_too_short(row) and row.aim.misses(NEGLECT))


def _is_too_short(row: SummaryRow) -> bool:
    return steps(row) < rows_to_trust(row.arm.alpha)


def steps(row: SummaryRow) -> int:
    """The test rows or groups that its aim is about. Under weights, what they are worth."""
    return round(row.tested * row.evidence.worth_of_a_row)


def lags(row: SummaryRow) -> bool:
    """Whether it is short by more than the tolerance, which chance may yet explain."""
    return row.aim.lead < -row.aim.claim.tolerance


def first_plain(rows: Sequence[SummaryRow]) -> SummaryRow:
    """Of the methods of one setting, that with which the others are compared."""
    return min(rows, key=lambda row: (not _rank(row), not row.arm.promises_if_shuffled))


def _rank(row: SummaryRow) -> int | None:
    """Of its threshold, if it is exact on shuffled rows."""
    return row.shuffled.first.claim.rank if row.shuffled and row.shuffled.overall else None


@dataclass(frozen=True)
class AtHorizon:
    """How the forecasts of one horizon fare."""

    name: str
    rows: int
    coverage: float
    size: float
    # Its share of the shortfall, which is the misses beyond α at the horizons that have any.
    share: float


def by_horizon(row: SummaryRow) -> list[AtHorizon]:
    """From the nearest on. Nothing if all forecasts have the same one."""
    if not (kept := row.first_seed(HORIZONS)):
        return []
    ahead, rows, covered = (kept[name].astype(int) for name in ("steps", "rows", "covered"))
    target, coverage = row.aim.target, covered / rows
    lacking = np.maximum(target * rows - covered, 0).round(6)
    named = row.cell.timeline and row.cell.timeline.horizons
    names = np.take(named, ahead) if named else ahead.astype(str)
    columns = names, rows, coverage, kept["size"], lacking / (lacking.sum() or 1)
    return [AtHorizon(*own) for own in zip(*(column.tolist() for column in columns), strict=True)]


def besides_horizons(row: SummaryRow) -> list[Finding]:
    """Its subgroups in every rate, without those that the horizons' own table and figure show."""
    line = row.cell.timeline if row.first_seed(HORIZONS) else None
    return [
        own for own in row.in_subgroups if not line or own.claim.grouping != line.horizon_column
    ]
