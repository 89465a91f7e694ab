"""How rows count towards a claim, where each group is one unit."""

import numpy as np

from ..core.arrays import Array, Floats, Ints
from ..core.rows import Column
from ..tasks.serving import Seen

COST = "cost"  # its name among the outputs that are watched
Grouping = tuple[str, str]  # OVERALL, CLASS or SUBGROUP, and the column of the last


def shares(column: Column, losses: Floats, groups: Array | None, seen: Seen) -> Floats:
    """What each row counts for. Those of one group share 1 in each class or subgroup."""
    counted = ~np.isnan(losses)
    if groups is None:
        return counted.astype(float)
    pairs = np.unique(groups, return_inverse=True)[1] * len(column.names) + column.codes
    pairs = np.unique(pairs, return_inverse=True)[1]
    sharing = np.bincount(pairs, counted).clip(seen.full_group)
    return np.where(counted, 1 / sharing[pairs], 0).astype(float)


def tallied(column: Column, losses: Floats, groups: Array | None, seen: Seen) -> Floats:
    """(3, names): the units, their total loss, and those that lie at a threshold."""
    own = shares(column, losses, groups, seen)
    each = own, own * np.nan_to_num(losses), own * (seen.tied is not None and seen.tied)
    totals = [np.bincount(column.codes, values, len(column.names)) for values in each]
    return np.array(totals, float).round(9)


def first_of_each(groups: Array | None, rows: int) -> Ints:
    """One row of each group, whatever its place in the file."""
    if groups is None:
        return np.arange(rows)
    order = np.random.default_rng(0).permutation(rows)
    return order[np.unique(groups[order], return_index=True)[1]]
