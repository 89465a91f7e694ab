"""What every kind of evidence is given and gives back: readings, and the verdict on them."""

import math
from dataclasses import dataclass

from ..core.arrays import Bools, Floats
from ..core.claims import AT_MOST, MEAN
from ..store.manifest import ClaimRecord
from .bounds import FEWEST_SEEDS, Sums

FAMILY_ERROR = 0.001  # the chance of any wrong verdict among those that share it
HOLDS, VIOLATED, INCONCLUSIVE = "holds", "violated", "inconclusive"
ROUNDING = 1e-12


@dataclass(frozen=True)
class Judgement:
    verdict: str
    lower: float = math.nan
    upper: float = math.nan
    seeds_needed: float = math.nan  # about, for an inconclusive verdict that seeds can settle


@dataclass(frozen=True)
class OwnLevels:
    """For a claim about every seed, each of which has a level of its own."""

    mean: float
    beyond: int  # the seeds on the wrong side of theirs

    @classmethod
    def of(cls, claim: ClaimRecord, values: Floats, levels: Floats) -> "OwnLevels":
        mean = float(levels.mean()) if len(levels) else claim.target
        return cls(mean, int(is_beyond(claim, values, levels).sum()))

    def judge(self) -> Judgement:
        """One seed can show a fault in the code. But the bound may be 0, so it never "holds"."""
        return Judgement(VIOLATED if self.beyond else INCONCLUSIVE)


@dataclass(frozen=True)
class Readings:
    """What the seeds show of one quantity in one group of rows."""

    sums: Sums  # over the seeds that succeeded
    failed: int
    values: Floats  # of those seeds; a class or subgroup has only its sums
    floor: float | None = None  # on their spread. Without it, only betting bounds are safe.
    most_rows: float = 0  # that its group can have in a seed, if betting on its sums needs that

    @classmethod
    def of(cls, values: Floats, failed: int = 0, floor: float | None = None) -> "Readings":
        return cls(sums=Sums.of_shares(values), failed=failed, values=values, floor=floor)


def is_beyond(claim: ClaimRecord, values: Floats, level: Floats | float) -> Bools:
    return claim.sign * (values - level) < -ROUNDING


def as_share(claim: ClaimRecord) -> ClaimRecord:
    """A probable claim says that the share of seeds beyond its level is at most δ."""
    if claim.delta is None:
        return claim
    share = {"side": AT_MOST, "sense": MEAN, "target": claim.delta, "delta": None}
    return claim.model_copy(update=share)


def grave_level(claim: ClaimRecord) -> float:
    """What a check should notice: three times the errors, or halfway to all if that is less."""
    return claim.as_coverage(1 - min(3 * claim.room, (1 + claim.room) / 2))


def within(claim: ClaimRecord, lower: float, upper: float, sums: Sums) -> Judgement:
    """The verdict that these bounds give."""
    worst, best = [claim.sign * lower, claim.sign * upper][:: claim.sign]
    target, verdict = claim.sign * claim.target, INCONCLUSIVE
    if sums.occurring >= FEWEST_SEEDS and best < target:
        verdict = VIOLATED
    elif sums.occurring >= FEWEST_SEEDS and worst >= target - claim.tolerance:
        verdict = HOLDS
    return Judgement(verdict, lower, upper)
