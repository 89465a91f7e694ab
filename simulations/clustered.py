"""Four ways to estimate a mean from clusters of normal values, as estimators.toml compares them.

Each value has the variance 1, and those of one cluster have the given correlation. So every
measure of every method is known exactly.
"""

import math
from functools import cache

from scipy.special import stdtrit

SIZE = 4  # of a cluster
quantile = cache(stdtrit)


def draw(rng, clusters, correlation, effect):
    shared = math.sqrt(correlation) * rng.standard_normal((clusters, 1))
    return effect + shared + math.sqrt(1 - correlation) * rng.standard_normal((clusters, SIZE))


def student(data, alpha):
    """The textbook interval for the means of the clusters, which is exact."""
    return with_student_bounds(data.mean(axis=1), alpha)


def normal(data, alpha):
    """The same estimate and standard error. Without bounds, the normal quantile gives them."""
    return mean_and_error(data.mean(axis=1))


def unclustered(data, alpha):
    """It takes all values for independent."""
    return with_student_bounds(data.ravel(), alpha)


def shrunk(data, alpha):
    """It pulls the estimate and its interval towards 0."""
    return with_student_bounds(0.8 * data.mean(axis=1), alpha)


def mean_and_error(values):
    return {"estimate": values.mean(), "se": values.std(ddof=1) / math.sqrt(len(values))}


def with_student_bounds(values, alpha):
    found = mean_and_error(values)
    reach = quantile(len(values) - 1, 1 - alpha / 2) * found["se"]
    return found | {"lower": found["estimate"] - reach, "upper": found["estimate"] + reach}
