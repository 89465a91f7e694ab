"""What an estimator gives, whether a user's function returns it or a table of results holds it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .arrays import Floats

TRUTH, ESTIMATE, SE, LOWER, UPPER = "truth", "estimate", "se", "lower", "upper"
GIVEN = ESTIMATE, SE, LOWER, UPPER
RESULTS = "results"  # the key of [data] that names a finished simulation
REPETITIONS = "repetitions"  # among the facts of such a source: how many it has

# By those names, each with a number for every seed. What a method does not give at all is left
# out, and NaN marks a seed in which it failed.
Estimates = Mapping[str, Floats]


@dataclass(frozen=True, eq=False)
class Scenario:
    """One setting of a finished simulation. Its methods have the same repetitions, in one order."""

    values: Mapping[str, Any]  # of the columns that tell the scenarios apart
    methods: Mapping[str, Estimates]
    repetitions: int
