"""What a method of sets or intervals yields, and the numbers that any task makes of a trial."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .arrays import Array, Bools, Floats, Ints
from .draw import Draw

RECALIBRATED, INWARD = "recalibrated_size", "inward_share"  # their keys in `Numbers.first_seed`
SERIES, HORIZONS = "series_", "horizon_"  # there they start the keys of what is not about one row
LOWER_ONLY, UPPER_ONLY = -1, 1  # of `Outcome.side`


@dataclass(frozen=True)
class Outcome:
    """Arrays of shape (A, B, m), but for `tied`, which is (A, B)."""

    covered: Bools
    size: Array  # labels in a set, or the width of an interval
    tied: Bools
    true_coverage: Floats | None = None  # P(Y in C(x) | x), where the source knows it
    bounds: tuple[Floats, Floats] | None = None  # of intervals
    # Of sets: those (m, K) at one alpha and seed. Most studies need only their sizes.
    sets: Callable[[int, int], Bools] | None = None
    guess: Array | None = None  # (B, m): the best guess at y of a method with fits of its own
    # (A, B, 1): the coverage that a long-run method is sure of; (A, B, m) if each part has its own.
    guaranteed: Floats | None = None
    counts_groups: bool = False  # in a class or subgroup too, each group counts the same
    # (A, B): the mean size if a second file had calibrated too; ∞ if that rules nothing out.
    recalibrated: Floats | None = None
    # (A, B): the only finite bound of a seed's intervals; 0 if both are, and NaN if neither is.
    side: Floats | float = 0.0
    reach: Floats | None = None  # `size`, but with that bound's distance from the prediction
    # (A, B): the share of those intervals that leave the prediction out.
    inward: Floats | None = None

    @property
    def extent(self) -> Array:
        """What each set or interval costs."""
        return self.size if self.reach is None else self.reach

    @cached_property
    def missed(self) -> Ints:
        """Flat positions in `covered`. Misses are few, so metrics count them and not the rest."""
        return np.flatnonzero(~self.covered)


@dataclass(frozen=True)
class Numbers:
    """All that is stored of one method in B seeds at A alphas."""

    values: Mapping[str, Array | float | None]  # by quantity; each broadcasts to (A, B)
    by_size: Array | None = None  # (A, B, strata, 2): test rows missed and covered, or their weight
    # By a grouping and its groups, (A, B, groups, 3): the same, and the effective calibration rows.
    # For a quantity other than coverage, the last is the group's rows in the whole file.
    by_group: Mapping[tuple[str, tuple[str, ...]], Array] = field(default_factory=dict)
    first_seed: Mapping[str, Array] = field(default_factory=dict)  # (rows,) or (A, rows), to plot


def outcome_of_sets(sets: Bools, draw: Draw) -> Outcome:
    """For the sets (A, m, K) of one seed, which are taken at their one draw of `u`."""
    return Outcome(
        sets[:, np.arange(sets.shape[1]), draw.y_test],
        sets.sum(axis=-1)[:, None],
        np.zeros((len(sets), 1), bool),
        None if draw.truth is None else (sets * draw.truth).sum(axis=-1)[:, None],
        sets=lambda a, b: sets[a].copy(),
    )
