"""The metrics of test rows that come in time order. Elsewhere they have no value."""

from functools import partial

import numpy as np

from ..core.arrays import Array, Floats
from ..core.claims import COVERAGE, OWN_LEVEL
from ..core.quantity import HIGHER, LOWER, Quantity
from ..core.rows import TIME
from .measurement import Measurement

WINDOW = 100  # steps
_PLOTTED_STEPS = 400


def infinite(seen: Measurement) -> Floats:
    """An infinite interval rules nothing out, and neither does a set of every label."""
    return (seen.outcome.size == (len(seen.trial.draw.held.classes) or np.inf)).mean(axis=-1)


def worst_window(seen: Measurement) -> Floats:
    window = min(WINDOW, seen.rows)
    return _window_sums(seen.outcome.covered, window).min(axis=-1) / window


def long_run_bound(seen: Measurement) -> Floats | None:
    return seen.outcome.guaranteed


_in_time = partial(Quantity, needs=frozenset({TIME}), shown=True)
IN_TIME = (
    _in_time("infinite", infinite, "the share of steps that rule nothing out", LOWER),
    _in_time(
        "worst_window",
        worst_window,
        "the lowest coverage in 100 steps in a row",
        HIGHER,
        near=COVERAGE,
    ),
    _in_time(
        OWN_LEVEL, long_run_bound, "the coverage that a long-run method guarantees", shown=False
    ),
)


def running_window(steps: int) -> int:
    return min(steps, max(WINDOW, steps // 40))


def running_means(seen: Measurement) -> dict[str, Array]:
    """The first seed's coverage and size over time, for a plot."""
    if seen.trial.draw.stamps is None:
        return {}
    window, size = running_window(seen.rows), seen.outcome.size[:, 0]
    starts = np.unique(np.linspace(0, seen.rows - window, _PLOTTED_STEPS).astype(int))
    finite = np.isfinite(size)
    covered, sizes, counts = (
        _window_sums(values, window)[:, starts]
        for values in (seen.outcome.covered[:, 0], np.where(finite, size, 0), finite)
    )
    sizes = np.divide(sizes, counts, out=np.full(sizes.shape, np.nan), where=counts > 0)
    return {
        "series_step": starts + window,
        "series_coverage": covered / window,
        "series_size": sizes,
    }


def _window_sums(values: Array, window: int) -> Array:
    sums = np.cumsum(values, axis=-1)
    return sums[..., window - 1 :] - np.insert(sums[..., :-window], 0, 0, axis=-1)
