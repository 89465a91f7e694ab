"""The wrapper that gives each subgroup a calibrator of its own."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial, wraps
from typing import Any

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.claims import OVERALL, SUBGROUP, Claim
from ..core.draw import Draw, Sizes
from ..core.errors import warn
from ..core.rank_rule import rows_needed
from ..core.rows import SUBGROUPS
from .calibration import Calibrator, Guarantee, Scored
from .calibrators import plain

MONDRIAN = "mondrian"
_MISSES_SEARCHED = 20  # a level that depends on the calibration size is lowest below this over α


def mondrian() -> Calibrator:
    """The rank rule within each combination of the `by` columns.

    >>> mondrian().by_hand([1, 2, 3, 10, 20, 30], 0.5, groups=[0, 0, 0, 1, 1, 1, 1])
    [20.0]
    """
    return in_each_subgroup(plain())


def followed_by_mondrian(form: Callable[..., Calibrator]) -> Callable[..., Calibrator]:
    """It has the parameters of `form`."""

    @wraps(form)
    def make(**parameters: Any) -> Calibrator:
        return in_each_subgroup(form(**parameters))

    return make


def in_each_subgroup(inner: Calibrator) -> Calibrator:
    """What `inner` promises of all rows, this promises of each subgroup too."""
    overall = [_of_any_size(claim) for claim in inner.claims if claim.grouping == OVERALL]
    fixed = inner.fixed
    return replace(
        inner,
        thresholds=partial(_thresholds, inner),
        claims=(*overall, *(replace(claim, grouping=SUBGROUP) for claim in overall)),
        needs=inner.needs | {SUBGROUPS},
        vectorised=False,
        p_values=None,
        guarantee=inner.guarantee and partial(_guarantee, inner.guarantee),
        fixed=fixed and replace(fixed, per=SUBGROUP, scope=f"in each subgroup, {fixed.scope}"),
    )


def _of_any_size(claim: Claim) -> Claim:
    """A subgroup may have any number of the calibration rows, so no one law holds."""
    return replace(claim, rank=None, level=partial(_lowest_level, claim.level))


@lru_cache(maxsize=64)
def _lowest_level(level: Callable[[float, Sizes], float], alpha: float, sizes: Sizes) -> float:
    most = min(sizes.calibration, math.ceil(_MISSES_SEARCHED / alpha))
    return min(level(alpha, replace(sizes, calibration=n)) for n in range(1, most + 1))


@dataclass(frozen=True)
class _Part:
    """One subgroup, with its places among the calibration rows and among the test rows."""

    name: str
    calibration: Ints
    test: Ints
    draw: Draw


def _parts(draw: Draw) -> list[_Part]:
    column = draw.held.combinations
    assert column

    def places(rows: Ints) -> list[Ints]:
        codes = column.codes[rows].astype(np.min_scalar_type(len(column.names)))  # sorts faster
        sizes = np.bincount(codes, minlength=len(column.names))
        return np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes[:-1]))

    parts, (calibration,), (test,) = [], draw.calibration, draw.test
    for name, own, tested in zip(column.names, places(calibration), places(test), strict=True):
        rows = calibration[None, own], test[None, tested]
        clock = draw.clock and draw.clock.take(own, tested)
        parts.append(
            _Part(name, own, tested, Draw(draw.train, draw.held, *rows, draw.streams, clock=clock))
        )
    return parts


def _scored_parts(scored: Scored, alpha: float) -> Iterator[tuple[_Part, Scored]]:
    """Those that have test rows."""
    parts, needed = scored.draw.once(_parts), rows_needed(alpha)
    enough = [len(part.calibration) for part in parts if len(part.calibration) >= needed]
    usual = int(np.median(enough)) if enough else 0
    for part in (part for part in parts if len(part.test)):
        own = scored.calibration[:, part.calibration], scored.test[:, part.test]
        yield part, Scored(part.draw, *own, usual)


def _thresholds(inner: Calibrator, scored: Scored, alphas: Sequence[float]) -> Floats:
    q, short = np.full(scored.test.size, np.inf), []
    fewest = 0 if inner.waits else inner.fewest(alphas[0])
    needed = max(fewest, rows_needed(alphas[0]))
    for part, own in _scored_parts(scored, alphas[0]):
        if len(part.calibration) >= fewest:
            q[part.test] = inner.thresholds(own, alphas)[0, 0, :, 0]
        if len(part.calibration) < needed and np.isposinf(q[part.test]).any():
            short.append(part.name)
    if short:
        warn(
            f"alpha = {alphas[0]} needs {needed:,} calibration rows in each subgroup. Some have "
            f"fewer, such as {short[0]}, so their sets hold every label, or their intervals are "
            f"infinite{' until that many are known' if inner.waits else ''}."
        )
    return q[None, None, :, None]


def _guarantee(inner: Guarantee, scored: Scored, alpha: float) -> Floats:
    levels = np.empty(scored.test.size)
    for part, own in _scored_parts(scored, alpha):
        levels[part.test] = inner(own, alpha)
    return levels
