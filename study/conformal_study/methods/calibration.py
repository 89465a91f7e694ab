"""What a calibrator is: a way from the calibration scores to thresholds.

A candidate label is kept when its score is at most its threshold. A calibrator sees scores alone,
so it serves sets and intervals alike.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..core.claims import Claim
from ..core.clock import Clock
from ..core.draw import Draw
from ..core.method import Fixed
from ..core.rank_rule import rows_needed
from ..core.rows import Column, Rows


@dataclass(frozen=True)
class Scored:
    """A draw with the scores of its true labels."""

    draw: Draw
    calibration: Floats  # (B, n)
    test: Floats  # (B, m)
    # If these are of one subgroup: the median calibration size of those that have enough rows.
    usual_size: int | None = None


# The result has the axes (A, B, m, K). Either of the last two has length 1 where the threshold
# is the same for all test rows, or for all labels.
Thresholds = Callable[[Scored, Sequence[float]], Floats]
# For a long-run claim, the coverage that one seed is sure of: (1,), or (m,) if that holds for each
# row's subgroup.
Guarantee = Callable[[Scored, float], Floats]


@dataclass(frozen=True)
class Calibrator:
    thresholds: Thresholds
    claims: tuple[Claim, ...] = ()
    needs: frozenset[str] = frozenset()  # of the rows
    vectorised: bool = True  # if not, it is given one seed and one alpha at a time
    # The p-values of one seed's candidate scores (m, K), where the calibrator defines them.
    p_values: Callable[[Scored, Floats], Floats] | None = None
    guarantee: Guarantee | None = None
    wants: frozenset[str] = frozenset()  # of the rows; without it, it runs to no purpose
    fixed: Fixed | None = None
    fewest: Callable[[float], int] = rows_needed  # calibration rows for a finite threshold
    waits: bool = False  # in a subgroup with fewer, it starts once enough test rows are known

    def guaranteed(self, scored: Scored, alpha: float) -> Floats | None:
        return self.guarantee(scored, alpha)[None, None] if self.guarantee else None

    def by_hand(
        self,
        scores: Sequence[float],
        alpha: float,
        *,
        test: Sequence[float] = (0,),
        groups: Sequence[int] = (),
        weights: Sequence[float] = (),
    ) -> list[float]:
        """The thresholds for a few calibration scores, on which to try a form.

        The `test` scores come one after another. `groups` (also classes and subgroups) and
        `weights` have a value for each calibration row and then for each test row.
        """
        places = np.arange(len(scores) + len(test))
        codes = np.array(groups) if groups else np.zeros_like(places)
        column = Column(codes, tuple(map(str, range(codes.max() + 1))))
        ratios = np.array(weights, float)[:, None] if weights else None
        rows = Rows(None, codes, column.names, weights=ratios, groups=codes, combinations=column)
        calibration, tested = np.split(places[None], [len(scores)], axis=1)
        clock = Clock.one_step_ahead(places, len(scores))
        draw = Draw(rows, rows, calibration, tested, (), clock=clock)
        scored = Scored(draw, np.array([scores], float), np.array([test], float))
        return self.thresholds(scored, [alpha]).round(2).ravel().tolist()


def for_all_rows(thresholds: Floats) -> Floats:
    """Thresholds (A, B) that hold for every test row and label."""
    return thresholds[..., None, None]


def constant(values: Floats, scored: Scored) -> Floats:
    """One threshold for each alpha, whatever the scores are."""
    return for_all_rows(np.multiply.outer(values, np.ones(len(scored.calibration))))
