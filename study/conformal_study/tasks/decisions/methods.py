"""A built-in rule or a user's function, as a method that a study runs."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.claims import Claim
from ...core.method import NO_FITS, Method, Trial
from ...methods.custom import SUBGROUP_NUMBERS, WEIGHTS_OF_ROWS, BlackBox, as_array, call_on_rows
from ...usercode.reference import Reference
from ..risks import rule_as_method
from .counts import at, counts_of, levels_of
from .quantities import Flagged
from .rules import FlagRule, find_rule
from .shortage import shortage

_ARGUMENTS = ("score_cal", "y_cal", "score_test", "alpha")
_INPUTS = {"subgroup": SUBGROUP_NUMBERS, "weights": WEIGHTS_OF_ROWS}


def builtin_method(name: str, parameters: Mapping[str, Any]) -> Method[Any, Flagged]:
    rule, values = find_rule(name, parameters)
    apply = partial(_by_rule, rule)
    return rule_as_method(
        apply, values, rule.claim, rule.promised, partial(shortage, rule), rule.among
    )


def _by_rule(rule: FlagRule, trial: Trial[Any], alphas: Sequence[float]) -> Flagged:
    draw = trial.draw
    levels, calibration, test = draw.once(counts_of)
    lowest = np.stack([rule.lowest_flagged(calibration, test, alpha) for alpha in alphas], axis=1)
    return Flagged(
        at(test.positives, lowest).T,
        at(test.negatives, lowest).T,
        lambda: draw.held.once(levels_of).of_row.take(draw.test) <= at(levels, lowest).T[..., None],
    )


def users_method(
    reference: Reference, parameters: Mapping[str, Any], claims: tuple[Claim, ...]
) -> Method[Any, Flagged]:
    function = BlackBox.checked(reference, parameters, _ARGUMENTS, _INPUTS)
    apply = partial(_by_function, function)
    return Method(
        apply, claims, function.needs, False, refits=NO_FITS, black_box=True, judged_on=claims
    )


def _by_function(function: BlackBox, trial: Trial[Any], alphas: Sequence[float]) -> Flagged:
    output, y = call_on_rows(function, trial, trial.draw.held.array, alphas[0]), trial.draw.y_test
    flags = as_array(output, y[0].shape, "a boolean array", _is_yes_or_no).astype(bool)[None, None]
    return Flagged((flags & y).sum(axis=-1), (flags & ~y).sum(axis=-1), lambda: flags)


def _is_yes_or_no(array: Array) -> bool:
    return array.dtype == bool or (array.dtype.kind in "iu" and bool(np.isin(array, (0, 1)).all()))
