"""Why an estimator's interval covers too little."""

import math

from scipy.special import ndtr, ndtri

from ..core.claims import COVERAGE
from ..metrics.estimators import BECOVER, BIAS, EMPSE, RELERROR
from .findings import Finding, SummaryRow
from .verdict import VIOLATED

BIASED, SMALL_SE, BOTH = "bias", "se too small", "bias and se too small"
NEITHER, NO_BIAS, UNKNOWN = "neither", "not bias", "unknown"  # the last two lack an se, or both
BEYOND_CHANCE = 2.58  # Monte Carlo errors, which chance passes once in 100 times
_PART = 0.25  # of a shortfall, that its cause must explain


def short_coverage(row: SummaryRow) -> Finding | None:
    """Of an estimator whose interval is shown to miss its target."""
    judged = (own for own in row.overall if own.claim.quantity == COVERAGE and own.claim.sign > 0)
    found = next((own for own in judged if own.verdict == VIOLATED), None)
    return found if BECOVER in row.derived else None


def cause_of(row: SummaryRow) -> str:
    """Nothing, unless it fails. With enough seeds any flaw is seen, so it must also matter."""
    if not (short := short_coverage(row)):
        return ""
    if math.isnan(row.mean(BIAS)):
        return UNKNOWN
    biased = _is_biased(row, short)
    if math.isnan(row.mean(RELERROR)):
        return BIASED if biased else NO_BIAS
    if _is_too_sure(row, short, row.mean(BECOVER if biased else COVERAGE)):
        return BOTH if biased else SMALL_SE
    return BIASED if biased else NEITHER


def _is_biased(row: SummaryRow, short: Finding) -> bool:
    """A standard error that is far too small hides what a bias would cost without it."""
    bias, spread, z = row.means[BIAS], row.mean(EMPSE), ndtri(1 - row.arm.alpha / 2)
    shift = abs(bias.value) / spread if spread else math.inf
    alone = 1 - row.arm.alpha - (ndtr(z - shift) - ndtr(-z - shift))
    lost = row.mean(BECOVER) - short.mean.value
    hidden = row.mean(RELERROR) < 0 and alone > row.arm.alpha / 2
    return abs(bias.value) > BEYOND_CHANCE * bias.error and (lost >= _PART * -short.lead or hidden)


def _is_too_sure(row: SummaryRow, short: Finding, covered: float) -> bool:
    """Its cost is what normal estimates would lose by it. `covered` is what a bias leaves."""
    relative, z = row.means[RELERROR], ndtri(1 - row.arm.alpha / 2)
    lost = 1 - row.arm.alpha - (2 * ndtr(z * (1 + relative.value)) - 1)
    left = short.target - covered
    matters = left > short.claim.tolerance / 2 and lost >= _PART * left
    return relative.value < -BEYOND_CHANCE * relative.error and matters
