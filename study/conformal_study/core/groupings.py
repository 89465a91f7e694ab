"""The classes and subgroups of some rows, and how many independent units each has."""

from dataclasses import replace

import numpy as np

from .arrays import Ints
from .claims import CLASS
from .rows import Column, Rows
from .sample import Sample


def groupings(rows: Rows) -> dict[str, Column]:
    """The ways to group rows in which coverage is counted and judged."""
    return {**({CLASS: Column(rows.y, rows.classes)} if rows.classes else {}), **rows.subgroups}


def as_sample(rows: Rows, ids: Ints | None = None, id_column: str = "") -> Rows:
    """A whole file, with its `sample`. `ids` numbers the values of a repeated id from 0."""
    size = len(rows) if rows.groups is None else int(rows.groups.max()) + 1
    units, unit = (size, rows.groups) if ids is None else (int(ids.max()) + 1, ids)
    within = {name: _units_in_each(column, unit) for name, column in groupings(rows).items()}
    return replace(rows, sample=Sample(size, units, within, id_column))


def _units_in_each(column: Column, unit: Ints | None) -> dict[str, int]:
    """`unit` numbers each row's unit. Without it, every row is one."""
    codes, count = column.codes, len(column.names)
    if unit is not None:
        codes = np.unique(unit.astype(np.int64) * count + codes) % count
    return dict(zip(column.names, np.bincount(codes, minlength=count).tolist(), strict=True))
