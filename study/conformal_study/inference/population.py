"""From a file to the population that it is a sample of.

More seeds make a file's own figures exact. They say nothing more about new data, so the bounds
here depend on how many independent rows the file has.
"""

import math

import numpy as np
from scipy.special import betaincinv

from ..core.arrays import Floats
from ..core.schema import Sample
from ..store.manifest import CellRecord

POPULATION_ERROR = 0.05  # the classes and subgroups of one arm share it


def sample_of(cell: CellRecord) -> Sample:
    """Where none was recorded, the rows that were dealt stand for the file."""
    dealt = cell.n_train + cell.n_calibration + cell.n_test
    return cell.sample or Sample(dealt, dealt)


def clopper_pearson(share: float, units: float, error: float) -> tuple[float, float]:
    """One-sided bounds on a probability, from a `share` of successes among so many `units`.

    >>> [round(bound, 4) for bound in clopper_pearson(0, 10, 0.05)]
    [0.0, 0.2589]
    """
    hits, misses = share * units, (1 - share) * units
    lower = betaincinv(hits, misses + 1, error) if hits > 0 else 0.0
    upper = betaincinv(hits + 1, misses, 1 - error) if misses > 0 else 1.0
    return float(lower), float(upper)


def variance_between_files(gaps: Floats, coverages: Floats, cell: CellRecord) -> float:
    """How much the mean of `gaps`, one for each seed, would vary from one file to the next.

    The seeds split one file at random, so their spread shows this, scaled as in Nadeau and
    Bengio's correction. What the two methods' `coverages` (seeds, 2) explain of it comes from the
    thresholds, and so from the calibration rows. The rest may come from either part.
    """
    if len(gaps) < 2 or not np.isfinite(gaps).all():
        return math.nan
    gaps, coverages = gaps - gaps.mean(), coverages - coverages.mean(axis=0)
    left = gaps - coverages @ np.linalg.lstsq(coverages, gaps, rcond=None)[0]
    whole, unexplained = gaps.var(ddof=1), left.var(ddof=1)
    sample = sample_of(cell)
    calibrating, tested = (n / (sample.size - n) for n in (cell.n_calibration, cell.n_test))
    variance = (whole - unexplained) * calibrating + unexplained * max(calibrating, tested)
    # At worst, all rows of a repeated id say the same.
    return float(variance) * sample.size / sample.units
