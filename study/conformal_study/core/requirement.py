"""A condition that a user puts on the mean of a metric, such as `avgC<=3`."""

import math
import re
from dataclasses import dataclass

from .errors import InputError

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
