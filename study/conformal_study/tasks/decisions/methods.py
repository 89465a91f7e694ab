"""The ways to choose which rows to flag, and whether they have enough rows to be of use."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Array, Bools, Ints
from ...core.claims import AT_MOST, PROBABLE, Claim, alpha_itself
from ...core.method import NO_FITS, Caveat, Method, Trial
from ...core.parameters import Share
from ...core.quantity import Aim, measured
from ...core.rank_rule import rank, rows_needed
from ...core.rows import Rows
from ...methods.forms import pac_rows_needed
from ...methods.user_methods import (
    SUBGROUP_NUMBERS,
    WEIGHTS_OF_ROWS,
    BlackBox,
    as_array,
    call_on_rows,
)
from ...usercode.reference import Reference
from ..risks import made, rule_as_method
from .counts import Counts, Levels, at, counts_of, levels_of
from .quantities import FALSE_ALARMS, FDP, QUANTITIES, RECALL, Confusion, Flagged

ENOUGH_RECALL = Claim(quantity=RECALL.name)
FEW_ALARMS = Claim(quantity=FALSE_ALARMS.name, side=AT_MOST, level=alpha_itself)
_FEW_FALSE = replace(FEW_ALARMS, quantity=FDP.name)
_ROUNDING = 1 + 1e-12  # a share that equals α is enough
_EVEN_CUTS, _FIRST_CUT = 40, 16


@dataclass(frozen=True)
class FlagRule:
    # From the counts of the calibration rows, those of the test rows and α to a level (B,).
    cut: Callable[[Counts, Counts, float], Ints]
    claim: Claim
    # Given α and the number of calibration rows, how many negatives and positives they need.
    fewest: Callable[[float, int], tuple[int, int]]
    strict: bool = False  # the rows at that very level are not flagged
    promised: bool = True
    among: bool | None = None  # the label of the rows on which it is the rank rule, if it is that
    by_batch: bool = False  # the level depends on the test rows' scores

    @property
    def aim(self) -> Aim:
        return next(own.aim for own in QUANTITIES if own.aim and own.name == self.claim.quantity)

    def lowest_flagged(self, calibration: Counts, test: Counts, alpha: float) -> Ints:
        return np.clip(self.cut(calibration, test, alpha) - self.strict, 0, test.levels)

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
    return FlagRule(_by_positives, ENOUGH_RECALL, _needs_positives, among=True)


def false_alarms() -> FlagRule:
    """The rank rule on the negatives, from the bottom.

    >>> print(false_alarms().flags([1, 2, 3, 4], [0, 0, 0, 0], [3, 3.5], 0.4))
    [False  True]
    """
    return FlagRule(_by_negatives, FEW_ALARMS, _needs_negatives, strict=True, among=False)


def fdr() -> FlagRule:
    """Benjamini and Hochberg's step-up on conformal p-values (Jin and Candès 2023).

    >>> print(fdr().flags([1, 2, 3, 4], [0, 0, 1, 1], [2, 3], 0.4))
    [ True  True]
    """
    return FlagRule(partial(_step_up, False), _FEW_FALSE, _needs_positives, by_batch=True)


def outlier_fdr() -> FlagRule:
    """The same with p-values from the negatives alone (Bates et al. 2023).

    >>> print(outlier_fdr().flags([1, 2, 3, 4], [0, 0, 1, 1], [2, 3], 0.4))
    [False False]
    """
    return FlagRule(partial(_step_up, True), _FEW_FALSE, _needs_negatives, by_batch=True)


def naive_precision(*, delta: Share = 0.1) -> FlagRule:
    """The threshold that a validation set suggests. It is judged as `precision` is.

    >>> print(naive_precision().flags([1, 2, 3, 4], [0, 0, 1, 1], [1.5, 2], 0.4))
    [False  True]
    """
    return FlagRule(_as_tuned, _probably(delta), _needs_none, promised=False)


def precision(*, delta: Share = 0.1) -> FlagRule:
    """Learn then Test: the lowest of some cuts at which a binomial test shows few false flags.

    >>> print(precision().flags(range(40), [0] * 20 + [1] * 20, [16, 17], 0.4))
    [False False]
    """
    cut, fewest = partial(_as_tested, delta), partial(_needs_a_passing_cut, delta)
    return FlagRule(cut, _probably(delta), fewest, strict=True)


RULES: dict[str, Callable[..., FlagRule]] = {
    "recall": recall,
    "false-alarms": false_alarms,
    "fdr": fdr,
    "outlier-fdr": outlier_fdr,
    "naive-precision": naive_precision,
    "precision": precision,
}


def find_rule(name: str, parameters: Mapping[str, Any]) -> tuple[FlagRule, dict[str, Any]]:
    return made(RULES, "decisions", name, parameters)


def _probably(delta: float) -> Claim:
    return replace(_FEW_FALSE, sense=PROBABLE, delta=delta)


def _by_positives(calibration: Counts, test: Counts, alpha: float) -> Ints:
    return np.array([own.searchsorted(rank(own[-1], alpha)) for own in calibration.positives])


def _by_negatives(calibration: Counts, test: Counts, alpha: float) -> Ints:
    each = calibration.negatives
    return np.array([own.searchsorted(own[-1] + 1 - rank(own[-1], alpha)) for own in each])


def _step_up(negatives_alone: bool, calibration: Counts, test: Counts, alpha: float) -> Ints:
    n = calibration.negatives[:, -1:] + (0 if negatives_alone else calibration.positives[:, -1:])
    most = test.rows * (_ROUNDING * alpha * (n + 1) / test.rows[:, -1:])
    return _last(calibration.negatives + 1 <= most)


def _as_tuned(calibration: Counts, test: Counts, alpha: float) -> Ints:
    rows = calibration.rows
    passing = calibration.negatives <= _ROUNDING * alpha * rows
    passing[:, 1:] &= rows[:, 1:] > rows[:, :-1]  # only a calibration score can be the threshold
    return _last(passing)


def _as_tested(delta: float, calibration: Counts, test: Counts, alpha: float) -> Ints:
    from scipy.special import bdtr

    ranks = _ranks_of_cuts(int(calibration.rows[0, -1]))
    cuts = np.stack([own.searchsorted(ranks) for own in calibration.rows])
    chance = bdtr(at(calibration.negatives, cuts - 1), at(calibration.rows, cuts - 1), alpha)
    return np.where(chance <= delta / len(ranks), cuts, 0).max(axis=1)


@lru_cache(maxsize=64)
def _ranks_of_cuts(n: int) -> Ints:
    """From the top. The powers of two serve where positives are rare."""
    powers = _FIRST_CUT * 2 ** np.arange(n.bit_length())
    even = -(-n * np.arange(1, _EVEN_CUTS + 1) // _EVEN_CUTS)
    return np.union1d(even, powers[powers * _EVEN_CUTS < n])


def _last(passing: Bools) -> Ints:
    """The last level that passes, or 0."""
    last = passing.shape[1] - 1 - passing[:, ::-1].argmax(axis=1)
    return np.where(passing.any(axis=1), last, 0)


def _needs_none(alpha: float, n: int) -> tuple[int, int]:
    return 0, 0


def _needs_negatives(alpha: float, n: int) -> tuple[int, int]:
    return rows_needed(alpha), 0


def _needs_positives(alpha: float, n: int) -> tuple[int, int]:
    return 0, rows_needed(alpha)


def _needs_a_passing_cut(delta: float, alpha: float, n: int) -> tuple[int, int]:
    return 0, pac_rows_needed(alpha, delta / len(_ranks_of_cuts(n)))


_TRIES, _RARELY = 100, 0.1
_LEVELS_AT_EACH_END = 150  # the others are merged, so that a large file takes no longer
_ALPHAS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
_FACTORS = (2, 3, 5, 10, 20, 50, 100)


def shortage(rule: FlagRule, rows: Rows, n: int, alpha: float) -> Caveat | None:
    """That depends on how well the scores tell the positives apart, so a few resamples try it."""
    if not rule.promised or not _often_idle(rule, rows, n, alpha):
        return None
    larger = next((a for a in _ALPHAS if a > alpha and not _often_idle(rule, rows, n, a)), None)
    sizes = sorted({len(rows), *(k * n for k in _FACTORS if not 0.9 < k * n / len(rows) < 1.1)})
    more = next((k for k in sizes if k > n and not _often_idle(rule, rows, k, alpha)), None)
    helps = [f"α = {larger:g}"] if larger else []
    if more and more <= len(rows):
        helps.append(f"calibrating on {'all ' if more == len(rows) else ''}{more:,} rows")
    elif more:
        helps.append(f"about {float(f'{more:.2g}'):,.0f} calibration rows like these")
    remedy = f"{' or '.join(helps)} would help" if helps else "no usual α or number of rows helps"
    for noun, needed, count in _needs(rule, rows, n, alpha):
        if (expected := count * n / len(rows)) - 2 * math.sqrt(expected) < needed:
            reason = (
                f"α = {alpha:g} needs at least {needed:,} {noun} among the calibration rows, and "
                f"these hold about {expected:,.{0 if expected > 5 else 1}f}"
                + (", which is barely enough" if expected >= needed else "")
            )
            return Caveat(reason, remedy, pressing=expected < needed, alpha=larger)
    reason = f"the positives stand out too little for α = {alpha:g} and {n:,} calibration rows"
    return Caveat(reason, remedy, alpha=larger)


def lacking(rule: FlagRule, rows: Rows, alpha: float) -> str:
    """What all these rows together have too few of, if anything."""
    for noun, needed, count in _needs(rule, rows, len(rows), alpha):
        if count < needed:
            return f"α = {alpha:g} needs at least {needed:,} {noun}, and there are {count:,}"
    return ""


def _needs(rule: FlagRule, rows: Rows, n: int, alpha: float) -> list[tuple[str, int, int]]:
    """Each with the number that the calibration rows need, and the number in the file."""
    counts = np.bincount(rows.y, minlength=2).tolist()
    each = zip(("negatives", "positives"), rule.fewest(alpha, n), counts, strict=True)
    return [own for own in each if own[1]]


def _often_idle(rule: FlagRule, rows: Rows, n: int, alpha: float) -> bool:
    whole = rows.once(_coarse)
    lowest = rule.lowest_flagged(rows.once(_resamples, n), whole, alpha)
    seen = Confusion.down_to(whole, lowest)
    idle = (own for own in QUANTITIES if own.name in rule.aim.idle)
    return any(np.mean(values) > _RARELY for values in measured(seen, idle).values())


def _coarse(rows: Rows) -> Counts:
    whole = rows.once(levels_of).whole
    steps = np.rint(np.geomspace(1, whole.levels, _LEVELS_AT_EACH_END)).astype(int)
    kept = np.unique([*steps, *(whole.levels - steps)])
    return Counts(whole.negatives[:, kept], whole.positives[:, kept])


def _resamples(rows: Rows, n: int) -> Counts:
    whole = rows.once(_coarse)
    shares = np.diff([whole.negatives[0], whole.positives[0]], prepend=0) / len(rows)
    drawn = np.random.default_rng(0).multinomial(n, shares.ravel(), _TRIES)
    return Counts(*drawn.reshape(_TRIES, 2, -1).cumsum(axis=2).swapaxes(0, 1))


_ARGUMENTS = ("score_cal", "y_cal", "score_test", "alpha")
_INPUTS = {"subgroup": SUBGROUP_NUMBERS, "weights": WEIGHTS_OF_ROWS}


def builtin_method(name: str, parameters: Mapping[str, Any]) -> Method[Any, Flagged]:
    rule, values = find_rule(name, parameters)
    apply = partial(_by_rule, rule)
    return rule_as_method(
        apply, values, rule.claim, rule.promised, partial(shortage, rule), rule.among
    )


def _by_rule(rule: FlagRule, trial: Trial[Any], alphas: Sequence[float]) -> Flagged:
    draw = trial.draw
    levels, calibration, test = draw.once(counts_of)
    lowest = np.stack([rule.lowest_flagged(calibration, test, alpha) for alpha in alphas], axis=1)
    return Flagged(
        at(test.positives, lowest).T,
        at(test.negatives, lowest).T,
        lambda: draw.held.once(levels_of).of_row.take(draw.test) <= at(levels, lowest).T[..., None],
    )


def users_method(
    reference: Reference, parameters: Mapping[str, Any], claims: tuple[Claim, ...]
) -> Method[Any, Flagged]:
    function = BlackBox.checked(reference, parameters, _ARGUMENTS, _INPUTS)
    apply = partial(_by_function, function)
    return Method(
        apply, claims, function.needs, False, refits=NO_FITS, black_box=True, judged_on=claims
    )


def _by_function(function: BlackBox, trial: Trial[Any], alphas: Sequence[float]) -> Flagged:
    output, y = call_on_rows(function, trial, trial.draw.held.array, alphas[0]), trial.draw.y_test
    flags = as_array(output, y[0].shape, "a boolean array", _is_yes_or_no).astype(bool)[None, None]
    return Flagged((flags & y).sum(axis=-1), (flags & ~y).sum(axis=-1), lambda: flags)


def _is_yes_or_no(array: Array) -> bool:
    return array.dtype == bool or (array.dtype.kind in "iu" and bool(np.isin(array, (0, 1)).all()))
