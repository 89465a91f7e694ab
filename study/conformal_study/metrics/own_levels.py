"""How each class and subgroup fares against a long-run bound of its own."""

import numpy as np

from ..core.arrays import Array
from ..core.claims import COMBINATIONS, LEVEL_STEP, OVERALL, own_levels_in
from ..core.groupings import groupings
from .measurement import Measurement

_ROUNDING = 1e-9


def against_own_levels(seen: Measurement) -> dict[tuple[str, tuple[str, ...]], Array]:
    """Counts like `by_group`, in which the seed is a subgroup's only row.

    It is missed if it falls below its level. That level stands in the place of the calibration
    rows, as a multiple of LEVEL_STEP.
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
        level = np.rint(sure / np.maximum(rows, 1) / LEVEL_STEP)
        counts = np.column_stack([below, ~below & (rows > 0), level]).astype(np.int32)
        found[own_levels_in(name), column.names] = counts[None, None]
    return found
