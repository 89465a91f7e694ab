"""What an experiment with a `truth` expects of the user's methods, and what they promise."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...core.claims import COVERAGE, Claim
from ...core.errors import InputError, listing
from ...core.estimates import ESTIMATE, GIVEN, LOWER, SE, TRUTH, UPPER
from ...core.method import Numbers, Trial
from ...core.quantity import Quantity
from ...methods import promises
from ...methods.user_methods import WrongOutput
from ...metrics.estimators import MEASURES, POWER, WIDTH, of_each_seed
from . import functions

_MEASURED = frozenset(own.name for own in MEASURES)
# The summary's columns beside those that every study has. A method may give a width of its own.
_RESERVED = {"cause", *_MEASURED, *(f"{name}_se" for name in _MEASURED)} - {*GIVEN, WIDTH}


def claims(promise: Any) -> tuple[Claim, ...]:
    """An interval promises to cover, unless its entry says something else about that."""
    stated = promises.spelt_out(promise)
    for name in {own.quantity for own in stated} & _MEASURED - {COVERAGE, POWER}:
        raise InputError(
            f"A promise cannot be about {name}, but --require can set a limit for it. Of an "
            "estimator's measures, only coverage and power can be promised."
        )
    if promise == "none" or any(own.quantity == COVERAGE for own in stated):
        return stated
    return Claim(), *stated


def numbers(
    output: Any, trial: Trial[Any], alphas: Sequence[float], quantities: Sequence[Quantity]
) -> Numbers:
    if output is None:
        return Numbers({})
    if not isinstance(output, Mapping):
        raise WrongOutput(
            f'expected a dict such as {{"estimate": 0.4, "se": 0.1}}, got {type(output).__name__}'
        )
    own = dict(functions.numbers(output, trial, alphas, quantities).values)
    _check_keys(list(own))
    given = {name: np.array([own.pop(name)], float) for name in GIVEN if name in own}
    if SE in given and given[SE] < 0:
        raise WrongOutput(f"a standard error cannot be negative, but `se` is {given[SE][0]:g}")
    if LOWER in given and given[LOWER] > given[UPPER]:
        raise WrongOutput("`lower` lies above `upper`")
    found = of_each_seed({TRUTH: trial.draw.held.y, **given}, alphas[0])
    return Numbers({} if np.isnan(found[TRUTH][0]) else found | own)


def _check_keys(keys: Sequence[str]) -> None:
    if (LOWER in keys) != (UPPER in keys):
        raise WrongOutput("expected both `lower` and `upper`; an open end is -math.inf or math.inf")
    if ESTIMATE not in keys and (SE in keys or LOWER not in keys):
        got = listing(keys) or "an empty dict"
        raise WrongOutput(f"expected `estimate` and `se`, or `lower` and `upper`; got {got}")
    for name in sorted(_RESERVED.intersection(keys)):
        raise InputError(
            f"With a truth, the tables have a column '{name}', so that name is reserved. Give your "
            "quantity another name."
        )
