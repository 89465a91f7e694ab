"""Repeated seeds: each deals the rows afresh, so that their mean has confidence bounds."""

import math
from dataclasses import replace

import numpy as np

from ...core.claims import BREACHES, GROUP_LEAKAGE, GROUPED, LEAKAGE
from ...core.sampling import SECOND
from ...store.manifest import ClaimRecord
from ..bounds import (
    FEWEST_SEEDS,
    Sums,
    betting_bounds,
    more_to_pass,
    pooled_bounds,
    seeds_to_decide,
    student_bounds,
)
from ..findings import Case, Evidence, Finding, Obstacle, SummaryRow
from ..law import check_law
from ..verdict import (
    HOLDS,
    INCONCLUSIVE,
    VIOLATED,
    Judgement,
    Readings,
    as_share,
    grave_level,
    is_beyond,
    within,
)


class RepeatedSeeds(Evidence):
    repeated = True

    @property
    def can_resample(self) -> bool:
        undone = {LEAKAGE, GROUP_LEAKAGE} if self.cell.fixed else BREACHES.keys() - {GROUPED}
        return not (self.in_time or undone.intersection(self.cell.breaches))

    def units(self, case: Case) -> float:
        return super().units(case) if self.cell.fixed else math.inf

    def judge(self, case: Case) -> Judgement:
        if case.claim.estimated:
            return Judgement(INCONCLUSIVE)
        return judge(case.claim, case.readings, case.risk)

    def obstacle(self, row: SummaryRow, doubted: bool) -> Obstacle | None:
        """A theorem needs no seeds to confirm it. Any other promise does."""
        if not (row.promised or row.only_in_subgroups):
            return Obstacle.NO_PROMISE
        verdicts = {finding.verdict for finding in row.overall}
        if row.aim.proved or verdicts == {HOLDS}:
            return None
        return Obstacle.TOO_LITTLE if VIOLATED in verdicts else Obstacle.UNDECIDED

    def could_fail(self, row: SummaryRow) -> bool:
        if row.law and (k := row.first.claim.rank):
            n, m = self.cell.n_calibration, self.cell.n_test
            covered = np.full(row.seeds, round(grave_level(row.first.claim) * m))
            if check_law(covered, n, m, k).p_downward < row.first.risk:
                return True
        claim = as_share(row.aim.claim)
        grave = Readings.of(np.full(row.seeds, grave_level(claim)), floor=row.aim.readings.floor)
        return not claim.estimated and judge(claim, grave, row.aim.risk).verdict == VIOLATED

    def is_checked(self, row: SummaryRow) -> bool:
        """Beside a second file, a theorem could only add false alarms to those of that file."""
        beside = self.cell.sampling.tested == SECOND and not self.cell.sampling.in_time
        return not (beside and row.overall and row.first.proved and not row.failed)

    def is_short_in_file(self, finding: Finding) -> bool:
        by_luck = finding.verdict == VIOLATED and finding.population.verdict != VIOLATED
        return by_luck and not self.only_file


def judge(claim: ClaimRecord, readings: Readings, error: float) -> Judgement:
    """`error` is this verdict's share of the risk. It stands whatever failed seeds had given."""
    sums, failed, floor = readings.sums, readings.failed, readings.floor
    if not sums.seeds:
        waiting = floor is not None and not failed
        return Judgement(INCONCLUSIVE, seeds_needed=FEWEST_SEEDS if waiting else math.nan)
    if claim.delta is not None:
        beyond = is_beyond(claim, readings.values, claim.target).astype(float)
        return judge(as_share(claim), Readings.of(beyond, failed), error)
    if readings.most_rows:
        return within(claim, *pooled_bounds(sums, failed, readings.most_rows, error), sums)
    if floor is None:
        return within(claim, *betting_bounds(readings.values, failed, error), sums)
    if sums.seeds < 2:
        return Judgement(INCONCLUSIVE, seeds_needed=math.nan if failed else FEWEST_SEEDS)
    found = within(claim, *student_bounds(sums, failed, floor, error), sums)
    if found.verdict != INCONCLUSIVE:
        return found
    return replace(found, seeds_needed=_seeds_needed(claim, sums, failed, floor, error))


def _seeds_needed(claim: ClaimRecord, sums: Sums, failed: int, floor: float, error: float) -> float:
    worst, best = [sums.with_seeds(failed, 0), sums.with_seeds(failed, 1)][:: claim.sign]
    to_hold = claim.sign * (worst.mean - claim.target) + claim.tolerance
    needed = min(
        seeds_to_decide(to_hold, max(worst.spread, floor), error),
        seeds_to_decide(claim.sign * (claim.target - best.mean), max(best.spread, floor), error),
    )
    needed = max(needed, worst.seeds + 1, math.ceil(FEWEST_SEEDS * sums.seeds / sums.occurring))
    return needed if needed < math.inf else math.nan


def seeds_by_betting(case: Case) -> float:
    """About the seeds that decide a claim on a mean, if those to come are like these, or else ∞."""
    claim, readings = case.claim, case.readings
    if claim.delta or not len(readings.values):
        return math.inf
    good, target = claim.as_coverage(readings.values), claim.as_coverage(claim.target)  # type: ignore[arg-type]
    worst, best = (np.append(own, np.zeros(readings.failed)) for own in (good, 1 - good))
    to_hold = more_to_pass(worst, target - claim.tolerance, case.risk)
    more = min(to_hold, more_to_pass(best, 1 - target, case.risk))
    return max(len(worst) + max(more, 1), FEWEST_SEEDS)


def within_reach(case: Case, most: int) -> bool:
    """Whether `most` seeds are likely to decide a claim about a group, which may be rare.

    A shortfall that is hidden in the noise so far counts, so two standard errors are allowed for.
    """
    claim, sums = as_share(case.claim), case.readings.sums
    if case.claim.delta:
        sums = Sums.of_shares(1.0 * is_beyond(case.claim, case.readings.values, case.claim.target))
    if sums.seeds < 2:
        return True
    spread = max(sums.spread, case.readings.floor or 0)
    worst = np.clip(sums.mean - claim.sign * 2 * spread / math.sqrt(sums.seeds), 0, 1)
    to_hold = claim.sign * (sums.mean - claim.target) + claim.tolerance
    gap = max(to_hold, claim.sign * (claim.target - worst))
    to_occur = FEWEST_SEEDS * sums.seeds / sums.occurring
    return max(seeds_to_decide(gap, spread, case.risk), to_occur) <= most
