"""The levels of a forecast's quantiles, the intervals that they pair into, and a label's limits."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Bools, Floats

LEVELS, FLOOR = "levels", "floor"  # a source offers them, as it does those of core/rows.py
MEDIAN = "q0.5"  # its kind of prediction
MOST_LEVELS = 201
DECIMALS = 6  # of a level, which may have been saved in single precision
_USUAL_ALPHA = 0.1


@dataclass(frozen=True)
class Limits:
    """The least and the greatest label that is possible."""

    floor: float = -math.inf
    ceiling: float = math.inf

    def clip(self, values: Floats) -> Floats:
        return np.clip(values, self.floor, self.ceiling) if self else values

    def faults(self, y: Floats) -> dict[str, Bools]:
        """The labels beyond each limit, by what a message says of them."""
        return {
            f"the label is below the floor of {self.floor:.12g}": y < self.floor,
            f"the label is above the ceiling of {self.ceiling:.12g}": y > self.ceiling,
        }

    def __bool__(self) -> bool:
        return math.isfinite(self.floor) or math.isfinite(self.ceiling)


NO_LIMITS = Limits()


def kind_at(level: float) -> str:
    """The kind of prediction that is this quantile.

    >>> kind_at(1 - 0.7)
    'q0.3'
    """
    return f"q{level:.{DECIMALS}f}".rstrip("0")


def pair_at(alpha: float) -> tuple[str, str]:
    return kind_at(alpha / 2), kind_at(1 - alpha / 2)


def levels_in(kinds: Iterable[str]) -> list[float]:
    return sorted(float(kind[1:]) for kind in kinds if re.fullmatch(r"q0\.\d+", kind))


def alphas_in(kinds: Iterable[str]) -> tuple[float, ...]:
    """Of the intervals that these have both ends of, from the widest.

    >>> alphas_in(["point", "q0.05", "q0.1", "q0.25", "q0.5", "q0.75", "q0.95"])
    (0.1, 0.5)
    """
    levels = levels_in(known := set(kinds))
    return tuple(2 * level for level in levels if level < 0.5 and kind_at(1 - level) in known)


def innermost(levels: Sequence[float]) -> float:
    """0.5, or else the lower level of the narrowest interval. A mean would take skew for bias."""
    return 0.5 if 0.5 in levels else max(alphas_in(map(kind_at, levels))) / 2


def nested_in(alphas: Iterable[float], kinds: Iterable[str]) -> tuple[float, ...]:
    """These alphas, and those of the file's narrower intervals, which theirs must hold."""
    asked = set(alphas)
    return tuple(sorted(asked.union(own for own in alphas_in(kinds) if own > min(asked))))


def leading(alphas: Iterable[float]) -> float:
    """The one that a sentence speaks of, where it has room for only one."""
    return min(alphas, key=lambda alpha: (abs(math.log(alpha / _USUAL_ALPHA)), alpha))


def as_percent(alpha: float) -> str:
    """An interval's nominal coverage, by which forecasters name it.

    >>> as_percent(0.1), as_percent(0.025)
    ('90', '97.5')
    """
    return f"{100 * (1 - alpha):.10g}"
