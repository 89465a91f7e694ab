"""What a method promises, written down as data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from .draw import Sizes
from .rank_rule import as_typed

TOLERANCE = 0.005  # how far below its target coverage may lie and still hold, unless a study says

# The rows that a claim is about: all of them together, each class, or each subgroup.
OVERALL, CLASS, SUBGROUP = "overall", "class", "subgroup"

# A breach is a reason why calibration rows and test rows are not exchangeable.
LABEL_SHIFT, COVARIATE_SHIFT, LEAKAGE = "label shift", "covariate shift", "leakage"
GROUPED, GROUP_LEAKAGE = "a split by group", "leakage of groups"
TIME_ORDER = "a split in time order"
BREACHES = {
    LABEL_SHIFT: "the test rows have other class shares than the calibration rows",
    COVARIATE_SHIFT: "the test rows have another distribution of x than the calibration rows",
    LEAKAGE: "the model was trained on the calibration rows, but not on the test rows",
    TIME_ORDER: "the test rows come after the calibration rows, and may differ from them",
    GROUPED: "the rows of one group resemble each other, and the test rows come from new groups",
    GROUP_LEAKAGE: "the model has seen the groups of the calibration rows, but no test group",
}


@lru_cache(maxsize=1024)
def nominal(alpha: float, sizes: Sizes | None = None) -> float:
    """1 − α, the coverage that a user asks for."""
    return float(1 - as_typed(alpha))


@dataclass(frozen=True)
class Claim:
    """Mean coverage is at least `level` in each group of rows that `grouping` names."""

    grouping: str = OVERALL
    level: Callable[[float, Sizes], float] = nominal
    survives: frozenset[str] = frozenset()  # the breaches under which it is still promised
    # For an exact method, the rank of its threshold given n and α. That fixes the exact law.
    rank: Callable[[int, float], int] | None = None
    # It holds on every series, with no probability involved, to within a bound of its own.
    long_run: bool = False
