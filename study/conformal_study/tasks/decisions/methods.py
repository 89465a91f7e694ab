"""A rule in its form, or a user's function, as a study runs it."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...core.arrays import Array, Bools, Ints
from ...core.claims import Claim
from ...core.draw import Draw
from ...core.method import NO_FITS, Caveat, Method, Trial
from ...core.rows import Rows
from ...methods.forms import Form
from ...methods.user_methods import (
    SUBGROUP_NUMBERS,
    WEIGHTS_OF_ROWS,
    BlackBox,
    as_array,
    call_on_rows,
)
from ...usercode.reference import Reference
from ..risk_forms import Formed, calibration_groups, rows_in_each_part, times_drawn
from .counts import Counts, Levels, Members, at, counts_of, levels_of
from .quantities import Flagged
from .rules import FlagRule, find_rule
from .shortage import shortage, too_few_groups

ARGUMENTS = ("score_cal", "y_cal", "score_test", "alpha")
INPUTS = {"subgroup": SUBGROUP_NUMBERS, "weights": WEIGHTS_OF_ROWS}


def builtin_method(name: str, parameters: Mapping[str, Any]) -> Method[Any, Flagged]:
    formed = find_rule(name, parameters)
    rule = formed.rule()
    apply = partial(_by_rule, rule) if formed.form == Form() else partial(_in_parts, formed)
    return formed.as_method(apply, partial(_caveat, formed), rule.among)


def _caveat(formed: Formed[FlagRule], rows: Rows, n: int, alpha: float) -> Caveat | None:
    if formed.form == Form():
        return shortage(formed.rule(), rows, n, alpha)
    if (unmet := formed.unmet(rows)) or not (formed.by_group and formed.claim.delta):
        return unmet
    return too_few_groups(formed.claim.delta, rows, n, alpha)


def _by_rule(rule: FlagRule, trial: Trial[Any], alphas: Sequence[float]) -> Flagged:
    draw = trial.draw
    levels, calibration, test = draw.once(counts_of)
    lowest = np.stack([rule.lowest_flagged(calibration, test, alpha) for alpha in alphas], axis=1)
    return Flagged(
        at(test.positives, lowest).T,
        at(test.negatives, lowest).T,
        lambda: draw.held.once(levels_of).of_row.take(draw.test) <= at(levels, lowest).T[..., None],
    )


def _in_parts(formed: Formed[FlagRule], trial: Trial[Any], alphas: Sequence[float]) -> Flagged:
    """Each part has levels of its own."""
    draw, held = trial.draw, trial.draw.held
    each, level_of_row = held.once(_levels_in_parts, formed.by_subgroup)
    rule, part_of_row = formed.rule(len(each)), formed.part_of_row(held)
    if formed.by_group:
        (drawn,) = draw.calibration
        members = Members(level_of_row[drawn], held.y[drawn], calibration_groups(draw))
        samples = [members.only(part_of_row[drawn] == part) for part in range(len(each))]
        found = [[[rule.lowest_of_groups(own, alpha)] for own in samples] for alpha in alphas]
        lowest = np.array(found)
    else:
        counts = draw.once(_counts_in_parts)
        lowest = np.array([[rule.lowest_flagged(*own, a) for own in counts] for a in alphas])
    seeds = np.arange(len(draw.test))[:, None]
    flags = level_of_row[draw.test] <= lowest[:, part_of_row[draw.test], seeds]
    caught = (flags & draw.y_test).sum(axis=-1)
    return Flagged(caught, flags.sum(axis=-1) - caught, lambda: flags, formed.subgroup_claim)


def _levels_in_parts(rows: Rows, by_subgroup: bool) -> tuple[list[Levels], Ints]:
    """With each row's level in its part."""
    each, of_row = [], np.empty(len(rows), np.intp)
    for own in rows.once(rows_in_each_part, by_subgroup):
        each.append(Levels.of(rows.array[own], rows.y[own]))
        of_row[own] = each[-1].of_row
    return each, of_row


def _counts_in_parts(draw: Draw) -> list[tuple[Counts, Counts]]:
    """Of each subgroup's calibration rows and test rows."""
    parts, each = draw.held.once(rows_in_each_part, True), draw.held.once(_levels_in_parts, True)[0]
    drawn, tested = times_drawn(draw), None if draw.tests_all else times_drawn(draw, tested=True)
    return [
        (own.tally(drawn[:, rows]), own.whole if tested is None else own.tally(tested[:, rows]))
        for rows, own in zip(parts, each, strict=True)
    ]


def users_method(
    reference: Reference, parameters: Mapping[str, Any], claims: tuple[Claim, ...]
) -> Method[Any, Flagged]:
    function = BlackBox.checked(reference, parameters, ARGUMENTS, INPUTS)
    apply = partial(_by_function, function)
    return Method(
        apply, claims, function.needs, False, refits=NO_FITS, black_box=True, judged_on=claims
    )


def _by_function(function: BlackBox, trial: Trial[Any], alphas: Sequence[float]) -> Flagged:
    output, y = call_on_rows(function, trial, trial.draw.held.array, alphas[0]), trial.draw.y_test
    flags = as_flags(output, y[0])[None, None]
    return Flagged((flags & y).sum(axis=-1), (flags & ~y).sum(axis=-1), lambda: flags)


def as_flags(output: Any, tested: Array) -> Bools:
    return as_array(output, tested.shape, "a boolean array", _is_yes_or_no).astype(bool)


def _is_yes_or_no(array: Array) -> bool:
    return array.dtype == bool or (array.dtype.kind in "iu" and bool(np.isin(array, (0, 1)).all()))
