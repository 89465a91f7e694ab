"""The results of consecutive seeds of one cell."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..arrays import Floats, Ints


@dataclass(frozen=True)
class Note:
    """An exception or a warning, and the arms of one seed that it touched."""

    kind: Literal["error", "warning"]
    seed: int
    arms: tuple[int, int]  # from, and up to
    message: str
    traceback: str = ""


@dataclass(frozen=True)
class Batch:
    cell: int
    seeds: range
    metrics: dict[str, Floats]  # (seeds, arms); NaN where the arm failed
    counts: dict[str, Ints]  # (seeds, arms, groups, 2): rows missed and covered, by size or class
    classes: tuple[str, ...]  # the groups of counts["class"]
    notes: tuple[Note, ...]
    portrait: dict[str, Floats]  # (arms, rows): test rows of seed 0, if this batch holds it


def widened(counts: Ints, groups: int) -> Ints:
    """`counts` with room for at least so many groups."""
    lacking = groups - counts.shape[-2]
    if lacking <= 0:
        return counts
    return np.pad(counts, [(0, 0)] * (counts.ndim - 2) + [(0, lacking), (0, 0)])
