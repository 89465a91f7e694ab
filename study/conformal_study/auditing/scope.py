"""Which situations an audit tries, given what the function's author promises and rules out."""

import math
import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from ..core.claims import AT_LEAST, CLASS, SUBGROUP
from ..core.errors import InputError, listing, unknown
from ..core.parameters import Share, checked
from ..core.rank_rule import as_typed, rows_needed
from ..methods.forms import pac_rows_needed
from ..methods.promises import EACH_CLASS, EACH_SUBGROUP, EXACT
from . import inputs, risks, sets, traits
from .function import AuditedFunction
from .intervals import INTERVALS
from .pools import Call, Pool
from .situations import (
    ORDINARY,
    PIVOT,
    SHARED,
    TINY,
    TOO_SMALL,
    WHOLE,
    Covering,
    Kind,
    Pivot,
    Scale,
    Situation,
)

PROMISES = (AT_LEAST, EXACT, EACH_CLASS, EACH_SUBGROUP, *risks.PROMISES)
_MOST_ROWS = 12_000
_GROUPS = 3


@dataclass(frozen=True)
class Scope:
    alpha: float
    promise: str
    skip: tuple[str, ...]
    strict: bool
    regression: bool
    delta: float | None

    @cached_property
    def kind(self) -> Kind:
        if self.promise in risks.PROMISES:
            return risks.kind_of(self.promise, self.alpha, self.delta)
        return INTERVALS if self.regression else sets.SETS

    def skips(self, situation: str) -> bool:
        return _typeable(situation) in map(_typeable, self.skip)

    def excuses(self, rows: Pool, call: Call) -> bool:
        """Whether it is fair to refuse this call, because it has too few calibration rows.

        Many situations use small pools, so whoever rules out a tiny n may refuse them all.
        Likewise, whoever rules out an absent class may refuse the small classes of large calls.
        """
        n, usual = len(call.calibration), Scale(self.alpha).usual
        needed = pac_rows_needed(self.alpha, self.delta) if self.delta else rows_needed(self.alpha)
        if n < max(needed, usual if self.skips(TINY) else 0):
            return True
        groupings = [SUBGROUP] if "subgroup" in rows.named else []
        by_class = self.promise == EACH_CLASS or self.kind.noun == risks.DECISIONS
        if by_class or (n >= usual and self.skips(sets.ABSENT)):
            groupings.append(CLASS)
        return any(rows.smallest(by, call.calibration) < needed for by in groupings)


def scope_of(
    alpha: float, regression: bool, promise: str, delta: object, skip: Sequence[str], strict: bool
) -> Scope:
    # A study spells it false_alarms, and a built-in method false-alarms.
    promise = re.sub("[_-]", " ", promise.lower()) if isinstance(promise, str) else promise
    if promise not in PROMISES:
        raise unknown("promise for an audit", promise, PROMISES)
    if promise == EACH_CLASS and regression:
        raise InputError("The promise 'each class' is for sets: a regression has no classes.")
    if promise in risks.PROMISES and regression:
        raise InputError(f"The promise '{promise}' is not about intervals: leave out --regression.")
    if delta is not None and promise not in risks.PROMISES:
        raise InputError(f"delta goes only with these promises: {listing(risks.PROMISES)}.")
    if delta is None and promise == risks.PRECISION:
        delta = risks.USUAL_DELTA
    share = None if delta is None else checked(Share, delta, "delta")
    scope = Scope(alpha, promise, tuple(map(str, skip)), strict, regression, share)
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
    if scope.promise == EACH_SUBGROUP and "subgroup" not in function.asks:
        raise InputError(
            "The promise 'each subgroup' needs a function with the parameters subgroup_cal and "
            "subgroup_test."
        )
    kind, scale = function.kind, Scale(function.alpha)
    plain = list(kind.situations(scale, rng))
    situations = [inputs.furnished(situation, function.asks, rng) for situation in plain]
    situations += inputs.situations(situations[0].splits[0], function.asks, rng)
    at_some_alphas = []  # one `skip` must serve a list of alphas
    if isinstance(kind, Covering):
        rivals = [] if scope.skips(SHARED) else traits.rivals(kind, scale, function.asks, rng)
        situations += [Situation(SHARED, rivals=rivals), *_searches(kind, function.asks, scope)]
        at_some_alphas = [WHOLE, TOO_SMALL]
    names = dict.fromkeys([*(situation.name for situation in situations[1:]), *at_some_alphas])
    for name in scope.skip:
        if _typeable(name) not in map(_typeable, names):
            choices = ", ".join(f"'{choice}'" for choice in names)
            raise InputError(f"Unknown situation {name!r} to skip. Choices: {choices}.")
    return situations


def _searches(kind: Covering, asks: Set[str], scope: Scope) -> Iterator[Situation]:
    """For too little coverage, and for a breach of a further promise if there is one.

    Of N rows a valid method may miss αN. With ⌊αN⌋ + 1 hard rows it must therefore cover the
    easiest of them at times. With ⌊αN⌋ hard rows an exact method must miss them all.
    """
    alpha, scale = as_typed(scope.alpha), Scale(scope.alpha)

    def pivot(rows: int, grouping: str = "", label: int = 0, over: bool = False) -> Pivot:
        hard = math.floor(alpha * rows) + (not over)
        pool = partial(_with_gap, kind, asks, rows, hard, grouping, label)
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


def _with_gap(
    kind: Covering, asks: Set[str], rows: int, hard: int, grouping: str, label: int
) -> Pool:
    """With a `grouping` the rows all have `label`, and twice as many easier ones do not."""
    place = np.arange(3 * rows + 2)
    groups = np.where(place < rows, label, (label + 1 + place % 2) % _GROUPS)
    if grouping == CLASS:
        pool = sets.with_gap(len(groups), hard, groups)
    elif grouping == SUBGROUP:
        pool = replace(kind.with_gap(len(groups), hard), named={"subgroup": groups})
    else:
        pool = kind.with_gap(rows, hard)
    return inputs.constant(pool, asks)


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
