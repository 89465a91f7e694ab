"""Which situations an audit tries, given what the function's author promises and rules out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np

from ..core.claims import AT_LEAST, CLASS, SUBGROUP
from ..core.errors import InputError, unknown
from ..core.rank_rule import as_typed, rows_needed
from ..methods.promises import EACH_CLASS, EACH_SUBGROUP, EXACT
from . import inputs, sets
from .function import AuditedFunction
from .pools import Call, Pool
from .situations import ORDINARY, PIVOT, TINY, TOO_SMALL, WHOLE, Pivot, Scale, Situation

PROMISES = (AT_LEAST, EXACT, EACH_CLASS, EACH_SUBGROUP)
_MOST_ROWS = 12_000
_GROUPS = 3


@dataclass(frozen=True)
class Scope:
    alpha: float
    promise: str
    skip: tuple[str, ...]
    strict: bool

    def skips(self, situation: str) -> bool:
        return _typeable(situation) in map(_typeable, self.skip)

    def excuses(self, rows: Pool, call: Call) -> bool:
        """Whether it is fair to refuse this call, because it has too few calibration rows.

        Many situations use small pools, so whoever rules out a tiny n may refuse them all.
        """
        n, needed = len(call.calibration), rows_needed(self.alpha)
        if n < (Scale(self.alpha).usual if self.skips(TINY) else needed):
            return True
        groupings = [CLASS] if self.promise == EACH_CLASS else []
        if "subgroup" in rows.named:
            groupings.append(SUBGROUP)
        for grouping in groupings:
            groups = rows.groups(grouping)
            count = rows.predictions.shape[1] if grouping == CLASS else groups.max() + 1
            if np.bincount(groups[call.calibration], minlength=count).min() < needed:
                return True
        return False


def scope_of(function: AuditedFunction, promise: str, skip: Sequence[str], strict: bool) -> Scope:
    if promise not in PROMISES:
        raise unknown("promise for an audit", promise, PROMISES)
    if promise == EACH_CLASS and function.kind is not sets.SETS:
        raise InputError("The promise 'each class' is for sets: a regression has no classes.")
    if promise == EACH_SUBGROUP and "subgroup" not in function.asks:
        raise InputError(
            "The promise 'each subgroup' needs a function with the parameters subgroup_cal and "
            "subgroup_test."
        )
    scope = Scope(alpha=function.alpha, promise=promise, skip=tuple(map(str, skip)), strict=strict)
    if scope.skips(ORDINARY):
        raise InputError(f"'{ORDINARY}' cannot be skipped, because every method must handle it.")
    return scope


def _typeable(name: str) -> str:
    """A situation's name as it is typed on any keyboard."""
    return name.replace("α", "alpha").replace("−", "-")


def situations_of(
    function: AuditedFunction, scope: Scope, rng: np.random.Generator
) -> list[Situation]:
    """Ordinary input comes first. The skipped situations are included."""
    plain = list(function.kind.situations(Scale(function.alpha), rng))
    situations = [inputs.furnished(situation, function.asks, rng) for situation in plain]
    situations += inputs.situations(situations[0].splits[0], function.asks, rng)
    situations += _searches(function, scope)
    # Two situations do not exist at every alpha, but one `skip` must serve a list of alphas.
    names = dict.fromkeys([*(situation.name for situation in situations[1:]), WHOLE, TOO_SMALL])
    for name in scope.skip:
        if _typeable(name) not in map(_typeable, names):
            choices = ", ".join(f"'{choice}'" for choice in names)
            raise InputError(f"Unknown situation {name!r} to skip. Choices: {choices}.")
    return situations


def _searches(function: AuditedFunction, scope: Scope) -> Iterator[Situation]:
    """For too little coverage, and for a breach of a further promise if there is one.

    Of N rows a valid method may miss αN. With ⌊αN⌋ + 1 hard rows it must therefore cover the
    easiest of them at times. With ⌊αN⌋ hard rows an exact method must miss them all.
    """
    alpha, scale = as_typed(scope.alpha), Scale(scope.alpha)

    def pivot(rows: int, grouping: str = "", label: int = 0, over: bool = False) -> Pivot:
        hard = math.floor(alpha * rows) + (not over)
        pool = partial(_with_gap, function, rows, hard, grouping, label)
        return Pivot(rows=pool, hard=hard, grouping=grouping, over=over)

    least = max(scale.tiny) + 1 if scope.skips(TINY) else scale.least
    sizes = [rows for rows in _sizes(alpha) if rows >= least]
    yield Situation(PIVOT, pivots=[pivot(rows) for rows in sizes])
    if scope.promise == EXACT:
        pivots = [pivot(rows, over=True) for rows in sorted(sizes)]
        yield Situation("no more than required", pivots=pivots)
    elif scope.promise != AT_LEAST:
        grouping = CLASS if scope.promise == EACH_CLASS else SUBGROUP
        # A group of one row is absent from calibration when that row is held out.
        small = [] if scope.skips(TOO_SMALL) else [*scale.too_small, 1]
        pivots = [pivot(rows, grouping, own) for rows in small + sizes for own in range(_GROUPS)]
        yield Situation(f"one hard {grouping}", pivots=pivots)


def _with_gap(function: AuditedFunction, rows: int, hard: int, grouping: str, label: int) -> Pool:
    """With a `grouping` the rows all have `label`, and twice as many easier ones do not."""
    place = np.arange(3 * rows + 2)
    groups = np.where(place < rows, label, (label + 1 + place % 2) % _GROUPS)
    if grouping == CLASS:
        pool = sets.with_gap(len(groups), hard, groups)
    elif grouping == SUBGROUP:
        pool = replace(function.kind.with_gap(len(groups), hard), named={"subgroup": groups})
    else:
        pool = function.kind.with_gap(rows, hard)
    return inputs.constant(pool, function.asks)


def _sizes(alpha: Fraction) -> list[int]:
    """Pools with αN at every tenth between whole numbers, those with the shortest proof first."""
    allowances = (
        whole + Fraction(tenth, 10)
        for whole in (1, 2, 3, 5, 10, 20, 50, 100)
        for tenth in range(10)
    )
    sizes = {math.ceil(allowance / alpha) for allowance in allowances}
    usable = [rows for rows in sorted(sizes) if rows <= _MOST_ROWS]
    return sorted(usable, key=lambda rows: alpha * rows / (math.floor(alpha * rows) + 1))
