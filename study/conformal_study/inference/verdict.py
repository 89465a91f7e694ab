"""The one judge: from a claim and what the seeds show of it to a verdict."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Bools, Floats
from ..core.claims import AT_MOST, MEAN
from ..store.manifest import ClaimRecord
from .betting import betting_bounds, pooled_bounds
from .population import POPULATION_ERROR, clopper_pearson
from .single_run import SingleRun
from .student import FEWEST_SEEDS, Sums, seeds_to_decide, student_bounds

FAMILY_ERROR = 0.001  # the chance of any wrong verdict among those that share it
HOLDS, VIOLATED, INCONCLUSIVE = "holds", "violated", "inconclusive"
ROUNDING = 1e-12


@dataclass(frozen=True)
class OwnLevels:
    """For a claim about every seed, each of which has a level of its own."""

    mean: float
    beyond: int  # the seeds on the wrong side of theirs

    @classmethod
    def of(cls, claim: ClaimRecord, values: Floats, levels: Floats) -> "OwnLevels":
        mean = float(levels.mean()) if len(levels) else claim.target
        return cls(mean, int(is_beyond(claim, values, levels).sum()))


@dataclass(frozen=True)
class Evidence:
    """What the seeds show of one quantity in one group of rows."""

    sums: Sums  # over the seeds that succeeded
    failed: int
    values: Floats  # of those seeds; a class or subgroup has only its sums
    floor: float | None = None  # on their spread. Without it, only betting bounds are safe.
    own_levels: OwnLevels | None = None
    repeatable: bool = True  # more seeds would tell more, which they do not of a file in time order
    run: SingleRun | None = None  # for a claim that is tested on a second file
    most_rows: float = 0  # that its group can have in a seed, if betting on its sums needs that

    @classmethod
    def of(cls, values: Floats, failed: int = 0, floor: float | None = None) -> "Evidence":
        return cls(Sums.of_shares(values), failed, values, floor)


@dataclass(frozen=True)
class Judgement:
    verdict: str
    lower: float = math.nan
    upper: float = math.nan
    seeds_needed: float = math.nan  # about, for an inconclusive verdict that seeds can settle


def judge(claim: ClaimRecord, evidence: Evidence, error: float) -> Judgement:
    """`error` is this verdict's share of the risk. It stands whatever failed seeds had given."""
    sums, failed, floor = evidence.sums, evidence.failed, evidence.floor
    if evidence.own_levels:  # no probability is involved, so one seed decides
        if evidence.own_levels.beyond:
            return Judgement(VIOLATED)
        return Judgement(HOLDS if sums.seeds and not failed else INCONCLUSIVE)
    if run := evidence.run:
        lower, upper = clopper_pearson(run.coverage, run.by_id.rows, POPULATION_ERROR)
        enough = HOLDS if lower >= claim.target - claim.tolerance else INCONCLUSIVE
        return Judgement(VIOLATED if run.chance < error else enough, lower, upper)
    if not (evidence.repeatable and sums.seeds):
        waiting = evidence.repeatable and floor is not None and not failed
        return Judgement(INCONCLUSIVE, seeds_needed=FEWEST_SEEDS if waiting else math.nan)
    if claim.delta is not None:
        beyond = is_beyond(claim, evidence.values, claim.target).astype(float)
        return judge(as_share(claim), Evidence.of(beyond, failed), error)
    if evidence.most_rows:
        return within(claim, *pooled_bounds(sums, failed, evidence.most_rows, error), sums)
    if floor is None:
        return within(claim, *betting_bounds(evidence.values, failed, error), sums)
    if sums.seeds < 2:
        return Judgement(INCONCLUSIVE, seeds_needed=math.nan if failed else FEWEST_SEEDS)
    found = within(claim, *student_bounds(sums, failed, floor, error), sums)
    if found.verdict != INCONCLUSIVE:
        return found
    return replace(found, seeds_needed=_seeds_needed(claim, sums, failed, floor, error))


def is_beyond(claim: ClaimRecord, values: Floats, level: Floats | float) -> Bools:
    return claim.sign * (values - level) < -ROUNDING


def as_share(claim: ClaimRecord) -> ClaimRecord:
    """A probable claim says that the share of seeds beyond its level is at most δ."""
    if claim.delta is None:
        return claim
    share = {"side": AT_MOST, "sense": MEAN, "target": claim.delta, "delta": None}
    return claim.model_copy(update=share)


def within(claim: ClaimRecord, lower: float, upper: float, sums: Sums) -> Judgement:
    """The verdict that these bounds give."""
    worst, best = [claim.sign * lower, claim.sign * upper][:: claim.sign]
    target, verdict = claim.sign * claim.target, INCONCLUSIVE
    if sums.occurring >= FEWEST_SEEDS and best < target:
        verdict = VIOLATED
    elif sums.occurring >= FEWEST_SEEDS and worst >= target - claim.tolerance:
        verdict = HOLDS
    return Judgement(verdict, lower, upper)


def _seeds_needed(claim: ClaimRecord, sums: Sums, failed: int, floor: float, error: float) -> float:
    worst, best = [sums.with_seeds(failed, 0), sums.with_seeds(failed, 1)][:: claim.sign]
    to_hold = claim.sign * (worst.mean - claim.target) + claim.tolerance
    needed = min(
        seeds_to_decide(to_hold, max(worst.spread, floor), error),
        seeds_to_decide(claim.sign * (claim.target - best.mean), max(best.spread, floor), error),
    )
    needed = max(needed, worst.seeds + 1, math.ceil(FEWEST_SEEDS * sums.seeds / sums.occurring))
    return needed if needed < math.inf else math.nan


def within_reach(claim: ClaimRecord, evidence: Evidence, error: float, most: int) -> bool:
    """Whether `most` seeds are likely to decide a claim about a group, which may be rare.

    A shortfall that is hidden in the noise so far counts, so two standard errors are allowed for.
    """
    if (sums := evidence.sums).seeds < 2:
        return True
    spread = max(sums.spread, evidence.floor or 0)
    worst = np.clip(sums.mean - claim.sign * 2 * spread / math.sqrt(sums.seeds), 0, 1)
    to_hold = claim.sign * (sums.mean - claim.target) + claim.tolerance
    gap = max(to_hold, claim.sign * (claim.target - worst))
    to_occur = FEWEST_SEEDS * sums.seeds / sums.occurring
    return max(seeds_to_decide(gap, spread, error), to_occur) <= most


def unseen_failures(seeds: int) -> float:
    """The largest share of bad seeds that so many seeds miss more often than the error allows."""
    return 1 - FAMILY_ERROR ** (1 / seeds)
