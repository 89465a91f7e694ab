"""The ways to choose which rows to flag."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Bools, Ints
from ...core.claims import AT_MOST, PROBABLE, Claim, alpha_itself
from ...core.parameters import Share
from ...core.quantity import Aim
from ...core.rank_rule import rank, rows_needed
from ...methods.forms import hierarchical_threshold
from ..risk_forms import Formed
from .counts import BELOW_ALL, Counts, Levels, Members
from .precision import cut_of_groups, cut_of_rows, fewest_flags
from .quantities import FALSE_ALARMS, FDP, QUANTITIES, RECALL

ENOUGH_RECALL = Claim(quantity=RECALL.name)
FEW_ALARMS = Claim(quantity=FALSE_ALARMS.name, side=AT_MOST, level=alpha_itself)
FEW_FALSE = replace(FEW_ALARMS, quantity=FDP.name)
_ROUNDING = 1 + 1e-12  # a share that equals α is enough


@dataclass(frozen=True)
class FlagRule:
    # From the counts of the calibration rows, those of the test rows and α to a level (B,).
    cut: Callable[[Counts, Counts, float], Ints]
    claim: Claim
    fewest: Callable[[float], tuple[int, int]]  # the negatives and positives that it needs at α
    strict: bool = False  # the rows at that very level are not flagged
    promised: bool = True
    among: bool | None = None  # the label of the rows on which it is the rank rule, if it is that
    by_batch: bool = False  # the level depends on the test rows' scores
    of_groups: Callable[[Members, float], int] | None = None  # `cut` for rows in groups

    @property
    def serves_groups(self) -> bool:
        return self.of_groups is not None

    @property
    def adds_up(self) -> bool:
        """A part's mean share of false flags is also low if it seldom has any flags."""
        return not self.by_batch

    @property
    def aim(self) -> Aim:
        return next(own.aim for own in QUANTITIES if own.aim and own.name == self.claim.quantity)

    def lowest_flagged(self, calibration: Counts, test: Counts, alpha: float) -> Ints:
        return np.clip(self.cut(calibration, test, alpha) - self.strict, 0, test.levels)

    def lowest_of_groups(self, members: Members, alpha: float) -> int:
        assert self.of_groups
        return self.of_groups(members, alpha) - self.strict

    def flags(self, known: ArrayLike, y: ArrayLike, new: ArrayLike, alpha: float) -> Bools:
        """For one set of `known` scores with their labels, and one batch of `new` ones."""
        scores, n = np.concatenate([known, new], dtype=float), np.size(y)
        levels, rows = Levels.of(scores, np.resize(y, len(scores))), np.arange(len(scores))[None]
        lowest = self.lowest_flagged(levels.count(rows[:, :n]), levels.count(rows[:, n:]), alpha)
        return levels.of_row[n:] <= lowest[0]


def recall() -> FlagRule:
    """The rank rule on the positives, from the top.

    >>> print(recall().flags([1, 2, 3, 4], [1, 1, 1, 1], [1.5, 2, 9], 0.4))
    [False  True  True]
    """
    return FlagRule(
        _by_positives, ENOUGH_RECALL, _needs_positives, among=True, of_groups=_by_positive_groups
    )


def false_alarms() -> FlagRule:
    """The rank rule on the negatives, from the bottom.

    >>> print(false_alarms().flags([1, 2, 3, 4], [0, 0, 0, 0], [3, 3.5], 0.4))
    [False  True]
    """
    return FlagRule(
        _by_negatives,
        FEW_ALARMS,
        _needs_negatives,
        strict=True,
        among=False,
        of_groups=_by_negative_groups,
    )


def fdr() -> FlagRule:
    """Benjamini and Hochberg's step-up on conformal p-values (Jin and Candès 2023).

    >>> print(fdr().flags([1, 2, 3, 4], [0, 0, 1, 1], [2, 3], 0.4))
    [ True  True]
    """
    return FlagRule(partial(_step_up, False), FEW_FALSE, _needs_positives, by_batch=True)


def outlier_fdr() -> FlagRule:
    """The same with p-values from the negatives alone (Bates et al. 2023).

    >>> print(outlier_fdr().flags([1, 2, 3, 4], [0, 0, 1, 1], [2, 3], 0.4))
    [False False]
    """
    return FlagRule(partial(_step_up, True), FEW_FALSE, _needs_negatives, by_batch=True)


def naive_precision(*, delta: Share = 0.1) -> FlagRule:
    """The threshold that a validation set suggests. It is judged as `precision` is.

    >>> print(naive_precision().flags([1, 2, 3, 4], [0, 0, 1, 1], [1.5, 2], 0.4))
    [False  True]
    """
    return FlagRule(_as_tuned, _probably(delta), _needs_none, promised=False)


def precision(*, delta: Share = 0.1) -> FlagRule:
    """The lowest of some cuts at which a test shows few false flags.

    >>> print(precision().flags(range(40), [0] * 20 + [1] * 20, [10, 17], 0.4))
    [False  True]
    """
    cut, fewest = partial(cut_of_rows, delta), partial(_needs_a_passing_cut, delta)
    return FlagRule(
        cut, _probably(delta), fewest, strict=True, of_groups=partial(cut_of_groups, delta)
    )


RULES: dict[str, Callable[..., FlagRule]] = {
    "recall": recall,
    "false-alarms": false_alarms,
    "fdr": fdr,
    "outlier-fdr": outlier_fdr,
    "naive-precision": naive_precision,
    "precision": precision,
}


def find_rule(name: str, parameters: Mapping[str, Any]) -> Formed[FlagRule]:
    return Formed.of(RULES, "decisions", name, parameters)


def _probably(delta: float) -> Claim:
    return replace(FEW_FALSE, sense=PROBABLE, delta=delta)


def _by_positives(calibration: Counts, test: Counts, alpha: float) -> Ints:
    return np.array([own.searchsorted(rank(own[-1], alpha)) for own in calibration.positives])


def _by_negatives(calibration: Counts, test: Counts, alpha: float) -> Ints:
    each = calibration.negatives
    return np.array([own.searchsorted(own[-1] + 1 - rank(own[-1], alpha)) for own in each])


def _by_positive_groups(members: Members, alpha: float) -> int:
    own = members.only(members.positive)
    return int(min(hierarchical_threshold(1.0 * own.levels, own.groups, alpha), BELOW_ALL))


def _by_negative_groups(members: Members, alpha: float) -> int:
    own = members.only(~members.positive)
    return int(max(-hierarchical_threshold(-1.0 * own.levels, own.groups, alpha), 0))


def _step_up(negatives_alone: bool, calibration: Counts, test: Counts, alpha: float) -> Ints:
    n = calibration.negatives[:, -1:] + (0 if negatives_alone else calibration.positives[:, -1:])
    most = test.rows * (_ROUNDING * alpha * (n + 1) / test.rows[:, -1:].clip(1))
    return _last(calibration.negatives + 1 <= most)


def _as_tuned(calibration: Counts, test: Counts, alpha: float) -> Ints:
    rows = calibration.rows
    passing = calibration.negatives <= _ROUNDING * alpha * rows
    passing[:, 1:] &= rows[:, 1:] > rows[:, :-1]  # only a calibration score can be the threshold
    return _last(passing)


def _last(passing: Bools) -> Ints:
    """The last level that passes, or 0."""
    last = passing.shape[1] - 1 - passing[:, ::-1].argmax(axis=1)
    return np.where(passing.any(axis=1), last, 0)


def _needs_none(alpha: float) -> tuple[int, int]:
    return 0, 0


def _needs_negatives(alpha: float) -> tuple[int, int]:
    return rows_needed(alpha), 0


def _needs_positives(alpha: float) -> tuple[int, int]:
    return 0, rows_needed(alpha)


def _needs_a_passing_cut(delta: float, alpha: float) -> tuple[int, int]:
    return 0, fewest_flags(delta, alpha)
