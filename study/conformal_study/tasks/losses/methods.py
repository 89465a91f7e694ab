"""A built-in rule or a user's function, as a method that a study runs."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.claims import Claim
from ...core.draw import Draw
from ...core.method import NO_FITS, Method, Trial
from ...methods.custom import BlackBox, WrongOutput
from ...usercode.reference import Reference
from ..risks import rule_as_method
from .rules import LOW_RISK, LossRule, caveat, find_rule, unmet_condition


def builtin_method(name: str, parameters: Mapping[str, Any]) -> Method[Any, Ints]:
    rule, values = find_rule(name, parameters)
    apply = partial(_by_rule, rule)
    return rule_as_method(apply, values, rule.claim, rule.promised, partial(caveat, rule))


def _by_rule(rule: LossRule, trial: Trial[Any], alphas: Sequence[float]) -> Ints:
    means, n = trial.draw.once(_calibration_means), trial.draw.calibration.shape[1]
    return np.stack([rule.column(means, n, alpha) for alpha in alphas])


def _calibration_means(draw: Draw) -> Floats:
    """(B, choices). A sample is a vector of counts, so no row is copied."""
    counts = [np.bincount(own, minlength=len(draw.held)) for own in draw.calibration]
    return np.array(counts, float) @ draw.held.loss_table.losses / draw.calibration.shape[1]


def users_method(
    reference: Reference, parameters: Mapping[str, Any], claims: tuple[Claim, ...]
) -> Method[Any, Ints]:
    """Its promise is judged whatever the table is like. Without one, it is judged as `crc` is."""
    function = BlackBox.checked(reference, parameters, ("losses_cal", "alpha"), {})
    return Method(
        partial(_by_function, function),
        claims,
        frozenset(),
        False,
        refits=NO_FITS,
        black_box=True,
        judged_on=claims or (LOW_RISK,),
        caveat=unmet_condition,
    )


def _by_function(function: BlackBox, trial: Trial[Any], alphas: Sequence[float]) -> Ints:
    draw, losses = trial.draw, trial.draw.held.loss_table.losses
    output = function((losses[draw.calibration[0]],), alphas[0], draw.streams[0]("method"), {})
    column, choices = np.asarray(output), losses.shape[1]
    if column.size != 1 or column.dtype.kind not in "iu" or not -choices <= column.item() < choices:
        got = repr(output) if column.size == 1 else f"an array of shape {column.shape}"
        raise WrongOutput(f"expected the index of a column, from 0 to {choices - 1}, got {got}")
    return np.full((1, 1), column.item() % choices)
