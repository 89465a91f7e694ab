"""What a method promises and what a user requires, written down as data."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from .draw import Sizes
from .errors import InputError
from .rank_rule import as_typed

COVERAGE = "coverage"  # the quantity of a claim that names no other
AT_LEAST, AT_MOST = "at least", "at most"
# A claim is about the mean over seeds, about all but a few seeds, or about every one. For the
# last, each seed has a level of its own, which is the quantity OWN_LEVEL.
MEAN, PROBABLE, EVERY_SEED = "mean", "probable", "every seed"
OWN_LEVEL = "long_run_bound"
LEVEL_STEP = 1e-9  # a level or an error is stored among a subgroup's counts, as a multiple of this
WHOLE_SEED = 2**20

# The rows that a claim is about: all of them together, each class, or each subgroup.
OVERALL, CLASS, SUBGROUP = "overall", "class", "subgroup"
QUARTER = "quarter of the predictions"  # in a regression, these are judged as classes are
PAIR = "class in a subgroup"
COMBINATIONS = ""  # of the values of all `by` columns, which are counted but never claimed

# A breach is a reason why calibration rows and test rows are not exchangeable.
LABEL_SHIFT, COVARIATE_SHIFT, LEAKAGE = "label shift", "covariate shift", "leakage"
GROUPED, GROUP_LEAKAGE = "a split by group", "leakage of groups"
TIME_ORDER, SECOND_FILE = "a split in time order", "a second file"
BREACHES = {
    LABEL_SHIFT: "the test rows have other class shares than the calibration rows",
    COVARIATE_SHIFT: "the test rows have another distribution of x than the calibration rows",
    LEAKAGE: "the model was trained on the calibration rows, but not on the test rows",
    TIME_ORDER: "the test rows come after the calibration rows, and may differ from them",
    SECOND_FILE: "the test rows come from another file, and may differ from the calibration rows",
    GROUPED: "the rows of one group resemble each other, and the test rows come from new groups",
    GROUP_LEAKAGE: "the model has seen the groups of the calibration rows, but no test group",
}


def pairs_in(column: str) -> str:
    """The grouping of each class within each subgroup of a column."""
    return f"{CLASS} and {column}"


def kind_of(grouping: str) -> str:
    """
    >>> kind_of("class"), kind_of("area"), kind_of("class and area")
    ('class', 'subgroup', 'class in a subgroup')
    """
    if grouping in (OVERALL, CLASS, QUARTER):
        return grouping
    return PAIR if grouping.startswith(pairs_in("")) else SUBGROUP


def own_levels_in(grouping: str) -> str:
    """The grouping under which the levels of these subgroups are stored."""
    return f"{OWN_LEVEL} of {grouping}"


def errors_in(grouping: str) -> str:
    """The grouping under which the standard errors of one series are stored."""
    return f"standard errors of {grouping}"


def seeds_in(grouping: str) -> str:
    """The grouping under which each seed's own rate is stored, in parts of WHOLE_SEED."""
    return f"seeds of {grouping}"


def counted_under(quantity: str, grouping: str) -> str:
    """The grouping under which the rows behind a quantity are counted in each subgroup."""
    return grouping if quantity == COVERAGE else f"{quantity} in {grouping}"


def usual_tolerance(errors: float) -> float:
    """By how much a claim may be missed and still hold, given the share of errors that it allows.

    >>> usual_tolerance(0.1), usual_tolerance(0.01)
    (0.005, 0.001)
    """
    return min(0.005, float(as_typed(errors) / 10))


def alpha_itself(alpha: float, sizes: Sizes) -> float:
    return alpha


@lru_cache(maxsize=1024)
def nominal(alpha: float, sizes: Sizes | None = None) -> float:
    """1 − α, the coverage that a user asks for."""
    return float(1 - as_typed(alpha))


@dataclass(frozen=True)
class Claim:
    """A quantity between 0 and 1 lies on one side of `level`, in each group of `grouping`."""

    grouping: str = OVERALL
    quantity: str = COVERAGE
    side: str = AT_LEAST
    level: Callable[[float, Sizes], float] = nominal
    sense: str = MEAN
    delta: float | None = None  # of a probable claim: the share of seeds that may lie beyond
    survives: frozenset[str] = frozenset()  # the breaches under which it is still promised
    # For an exact method, the rank of its threshold given n and α. That fixes the exact law.
    rank: Callable[[int, float], int] | None = None
    # If it is made only in some cells: keys such as "data.effect", each with its values there.
    where: tuple[tuple[str, tuple[Any, ...]], ...] = ()


_FORM = re.compile(r"(.*\S)\s*(>=|<=)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")
_TYPESET = str.maketrans({"≥": ">=", "≤": "<=", "−": "-"})


@dataclass(frozen=True)
class Requirement:
    metric: str
    sign: int  # 1 for at least, and −1 for at most
    level: float

    def __str__(self) -> str:
        return f"{self.metric}{'>=' if self.sign > 0 else '<='}{self.level:.12g}"


@dataclass(frozen=True)
class Miss:
    requirement: Requirement
    value: float  # NaN if the method has none

    @property
    def gap(self) -> float:
        return abs(self.value - self.requirement.level)

    @property
    def relative_gap(self) -> float:
        return math.inf if math.isnan(self.gap) else self.gap / (abs(self.requirement.level) or 1)


def read_requirement(text: object) -> Requirement:
    """
    >>> read_requirement("avgC <= 3")
    Requirement(metric='avgC', sign=-1, level=3.0)
    """
    found = _FORM.fullmatch(text.translate(_TYPESET).strip()) if isinstance(text, str) else None
    if not found or re.search("[<>]=", found[1]):
        raise InputError(
            f"A requirement is one metric, then >= or <=, then a number; not {text!r}. Write for "
            'example "coverage>=0.88", with the quotes, since a shell would act on > and <.'
        )
    return Requirement(found[1], 1 if found[2] == ">=" else -1, float(found[3]))
