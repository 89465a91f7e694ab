"""What decisions and losses share: each picks one threshold, so that a risk stays below α."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.arrays import Array, Floats, Ints
from ..core.claims import AT_MOST, WHOLE_SEED, Claim, nominal, usual_tolerance
from ..core.draw import Draw, Sizes
from ..core.quantity import Quantity, measured
from ..core.rows import LOSS_ROUNDING
from ..metrics.measurement import Observed, count_by
from .task import Defaults


def tolerance(level: float, alpha: float) -> float:
    """
    >>> tolerance(0.1, 0.1), tolerance(0.01, 0.1), tolerance(0.99, 0.1)
    (0.005, 0.001, 0.001)
    """
    return usual_tolerance(min(level, nominal(level)))


DEFAULTS = Defaults("Do the thresholds keep their promises?", "auto", tolerance)
FIGURES = (
    *("second-file", "risks", "trade-off", "subgroup-rates"),
    *("sweep", "grid", "verdicts", "scatter", "convergence"),
)


def with_users_metrics(
    ours: object, observed: Observed[Any], quantities: Sequence[Quantity]
) -> dict[str, Any]:
    """The task's own quantities are functions of `ours`, and a user's of what was `observed`."""
    offered = [own for own in quantities if own.needs <= observed.trial.offers]
    found = measured(ours, (own for own in offered if not own.on_request))
    return found | measured(observed, (own for own in offered if own.on_request))


def subgroup_totals(values: Array, draw: Draw, codes: Ints, count: int) -> Array:
    """As in `Numbers.by_group`, of `values` (A, B, m) between 0 and 1. `codes` are of all rows."""
    totals = count_by(codes.take(draw.test), values, count, draw.test_weights)
    in_file = np.bincount(codes, draw.held.test_weights, count)[:, None]
    return np.concatenate([totals, np.broadcast_to(in_file, (*totals.shape[:-1], 1))], axis=-1)


def as_whole_seeds(rates: Floats, claim: Claim, alphas: Sequence[float]) -> Ints:
    """As in `Numbers.by_group`, of each seed's rates (A, B, subgroups), which may be NaN.

    A promise is about those, and not about the rows of all seeds pooled. The last count says
    whether the seed misses the claim's level.
    """
    levels = np.array([claim.level(alpha, Sizes(0, 0, 0)) for alpha in alphas])[:, None, None]
    excess = rates - levels if claim.side == AT_MOST else levels - rates
    parts, known = np.rint(np.nan_to_num(rates) * WHOLE_SEED), ~np.isnan(rates)
    counts = [WHOLE_SEED * known - parts, parts, excess > LOSS_ROUNDING]
    return np.stack(counts, axis=-1).astype(np.int32)


def curve_rows(draw: Draw) -> tuple[Ints, Floats | None]:
    """Those on which a figure shows every possible choice, and their weights.

    They are all rows, unless the test rows may differ from the others.
    """
    rows = draw.test[0] if draw.clock or draw.given else np.arange(len(draw.held))
    return rows, None if draw.held.test_weights is None else draw.held.test_weights[rows]
