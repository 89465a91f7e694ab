"""The metrics of test rows that come in time order. Elsewhere they have no value."""

from functools import partial

import numpy as np

from ..core.arrays import Array, Floats, Ints
from ..core.claims import COMBINATIONS, COVERAGE, LEVEL_STEP, OVERALL, OWN_LEVEL, own_levels_in
from ..core.groupings import groupings
from ..core.method import HORIZONS, SERIES
from ..core.quantity import HIGHER, Quantity
from ..core.rows import TIME
from .measurement import Measurement

WINDOW = 100  # steps
_PLOTTED_STEPS = 400
_ROUNDING = 1e-9


def worst_window(seen: Measurement) -> Floats:
    window = min(WINDOW, seen.rows)
    sums = _sums_before(seen.outcome.covered)
    return (sums[..., window:] - sums[..., :-window]).min(axis=-1) / window


def long_run_bound(seen: Measurement) -> Floats | None:
    return None if seen.outcome.guaranteed is None else seen.outcome.guaranteed.mean(axis=-1)


_in_time = partial(Quantity, needs=frozenset({TIME}), shown=True)
IN_TIME = (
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


def over_time(seen: Measurement) -> dict[str, Array]:
    """The first seed's coverage and size as time goes by, and at each horizon."""
    if not (clock := seen.trial.draw.clock):
        return {}
    covered, size = seen.outcome.covered[:, 0], seen.outcome.extent[:, 0]
    finite = np.isfinite(size)
    terms = covered, np.where(finite, size, 0), finite
    starts, stops = _plotted_windows(clock.times[clock.order])
    sums = (_sums_before(own[:, clock.order]) for own in terms)
    hits, *sizes = (own[:, stops] - own[:, starts] for own in sums)
    found = {"step": stops, "coverage": hits / (stops - starts), "size": _finite_mean(*sizes)}
    kept = {f"{SERIES}{name}": values for name, values in found.items()}
    if (draw := seen.trial.draw).in_own_order and draw.held.horizons:
        tested = draw.held.horizons.codes[draw.test[0]]
        steps, codes, rows = np.unique(tested, return_inverse=True, return_counts=True)
        each = [np.stack([np.bincount(codes, line) for line in own]) for own in terms]
        found = {"steps": steps, "rows": rows, "covered": each[0], "size": _finite_mean(*each[1:])}
        kept |= {f"{HORIZONS}{name}": values for name, values in found.items()}
    return kept


def _plotted_windows(times: Ints) -> tuple[Ints, Ints]:
    """They hold whole time stamps, or the mix of series and horizons would make the lines shake."""
    window = running_window(len(times))
    last = np.linspace(window - 1, len(times) - 1, _PLOTTED_STEPS).astype(int)
    stops = np.unique(np.searchsorted(times, times[last], side="right"))
    return np.searchsorted(times, times[stops - window]), stops


def _finite_mean(total: Array, count: Array) -> Floats:
    return np.divide(total, count, out=np.full(total.shape, np.nan), where=count > 0)


def _sums_before(values: Array) -> Array:
    """Of the values before each place, and lastly of all. A window's sum is a difference of two."""
    return np.insert(np.cumsum(values, axis=-1), 0, 0, axis=-1)


def against_own_levels(seen: Measurement) -> dict[tuple[str, tuple[str, ...]], Array]:
    """Counts like `by_group`, in which the seed is the only row of a class or subgroup.

    It is missed if it falls below its own long-run bound. That bound stands in the place of the
    calibration rows, as a multiple of LEVEL_STEP.
    """
    levels, draw, found = seen.outcome.guaranteed, seen.trial.draw, {}
    if levels is None or levels.shape[-1] < seen.rows:
        return {}
    parts = groupings(draw.held).items()
    for name, column in (own for own in parts if own[0] not in (OVERALL, COMBINATIONS)):
        missed, covered, _ = seen.by_group[name, column.names][0, 0].T
        rows = missed + covered
        sure = np.bincount(column.codes[draw.test[0]], levels[0, 0], len(column.names))
        below = covered < sure * (1 - _ROUNDING)
        level = np.rint((sure / np.maximum(rows, 1)).clip(max=1) / LEVEL_STEP)
        counts = np.column_stack([below, ~below & (rows > 0), level]).astype(np.int32)
        found[own_levels_in(name), column.names] = counts[None, None]
    return found
