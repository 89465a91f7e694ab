"""A user's online form: a class with the methods `threshold()` and `update(scores, thresholds)`."""

import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.claims import Claim
from ..core.errors import InputError
from ..core.streams import seed_globals
from ..usercode.pickling import Arguments
from ..usercode.reference import Reference, find_reference
from .calibrator import Calibrator, Context
from .forms import PARTITIONS, Form, without_suffixes
from .online import online
from .user_methods import WrongOutput, needed_for

Parameters = Mapping[str, Any]
_ARGUMENTS = ("scores", "alpha")


@dataclass(frozen=True)
class UsersForm:
    reference: Reference
    per: tuple[str, ...]

    def declares(self, parameter: str) -> bool:
        return parameter in self.reference.parameters_after(len(_ARGUMENTS))

    def calibrator(
        self, parameters: Parameters, claims: tuple[Claim, ...], offset: float
    ) -> Calibrator:
        """The class sees the manual's scores, which are `offset` above the computed ones."""
        random = self.declares("rng") and "rng" not in parameters
        self.reference.check_call(_ARGUMENTS, {**parameters, **({"rng": None} if random else {})})
        begin = partial(_UsersState, self.reference, Arguments(parameters), random, offset)
        found = online(begin).partitioned(self.per)
        return replace(found, claims=claims, needs=found.needs | needed_for(claims))


def find_form(given: Any) -> UsersForm:
    """Its name may end in -classwise and -mondrian."""
    target, form = (
        without_suffixes(given, PARTITIONS) if isinstance(given, str) else (given, Form())
    )
    reference = find_reference(target)
    for name in ("threshold", "update") if isinstance(reference.target, type) else ():
        if not callable(getattr(reference.target, name, None)):
            raise InputError(
                f"The form '{reference.name}' has no method {name}. It needs threshold() and "
                "update(scores, thresholds)."
            )
    return UsersForm(reference, form.per)


class _UsersState:
    def __init__(
        self,
        reference: Reference,
        parameters: Parameters,
        random: bool,
        offset: float,
        scores: Floats,
        context: Context,
        alpha: float,
    ) -> None:
        rng = context.rng()
        seed_globals(int(rng.integers(2**32)))
        own = {**parameters, **({"rng": rng} if random else {})}
        self._form = reference.target(scores + offset, alpha, **own)
        self._offset, self._given = offset, {math.inf: math.inf}

    def threshold(self, rows: Context | None = None, /) -> float:
        given = self._form.threshold()
        given = given.item() if isinstance(given, np.ndarray) and given.size == 1 else given
        if not isinstance(given, Real) or math.isnan(given):
            raise WrongOutput(f"threshold() must return one number, not {reprlib.repr(given)}")
        q = _largest_below(float(given), self._offset)
        self._given[q] = float(given)
        return q

    def update(self, scores: list[float], thresholds: list[float], times: list[int]) -> None:
        given = np.array([self._given[q] for q in thresholds])
        self._form.update(np.array(scores) + self._offset, given)


def _largest_below(threshold: float, offset: float) -> float:
    """The largest score that is at most `threshold` once `offset` is added, which rounds.

    >>> _largest_below(-0.1 + 1, 1) >= -0.1
    True
    """
    if not offset or math.isinf(threshold):
        return threshold
    score = threshold - offset + math.ulp(threshold) / 2
    while score + offset > threshold:
        score = math.nextafter(score, -math.inf)
    return score
