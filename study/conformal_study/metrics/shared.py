"""The quantities that sets and intervals have in common."""

import numpy as np

from ..core import claims
from ..core.arrays import Bools, Floats, Ints
from ..core.quantity import CLAIMED, HIGHER, LOWER, Phrases, Quantity
from .measurement import Measurement, coverage_by, mean_over_rows, tested_groups

POOLED_SHARE = 0.01  # a pooled stratum counts when it holds this share of the rows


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
        return seen.by_size[..., 1].sum(axis=-1) / seen.total
    if draw.test_weights is not None:
        return mean_over_rows(seen.outcome.covered, draw.claimed_weights())
    groups = draw.once(tested_groups)
    counts = coverage_by(groups, seen.outcome, int(groups.max()) + 1, None)
    return (counts[..., 1] / counts.sum(axis=-1)).mean(axis=-1)


def size_stratified_coverage(seen: Measurement) -> Floats:
    return worst_stratum(seen.by_size)


def empty(seen: Measurement) -> Floats:
    return seen.by_size[..., 0, :].sum(axis=-1) / seen.total


def tied(seen: Measurement) -> Bools:
    return seen.outcome.tied


def shortfall(seen: Measurement) -> Floats | None:
    if seen.outcome.true_coverage is None:
        return None
    return seen.mean(np.maximum(seen.targets[:, None, None] - seen.outcome.true_coverage, 0))


def pooled_worst_stratum(by_size: Ints) -> float:
    return float(worst_stratum(by_size, POOLED_SHARE))


def coverage_of(truth: str) -> Quantity:
    promise = f"to include the true {truth} for at least {{share}} of the test rows"
    return Quantity(
        claims.COVERAGE,
        coverage,
        "the share of test rows whose set or interval holds the truth",
        role=CLAIMED,
        phrases=Phrases(
            amount="a coverage of {value}",
            noun="coverage",
            does="covers {value}",
            target="{level}",
            promise=promise,
            in_group="covers only {value} of the rows {whose}",
            serves="cover",
        ),
        digits=4,
        known_spread=True,
    )


SSC = Quantity(
    "SSC",
    size_stratified_coverage,
    "the lowest coverage among sets or intervals of one size, leaving out the empty ones",
    HIGHER,
    shown=True,
    near=claims.COVERAGE,
    pooled=pooled_worst_stratum,
)
EMPTY = Quantity("empty", empty, "the share of empty sets or intervals", LOWER)
SHORTFALL = Quantity(
    "shortfall",
    shortfall,
    "the mean amount by which a row's true coverage is too low",
    LOWER,
    digits=4,
)
TIED = Quantity("tied", tied, "whether a test score equals the threshold", with_error=False)
