"""How much a result may owe to chance, where the rows are dealt only once.

Repeated seeds show that by themselves. One series shows it by its blocks of time, and a second
file by its groups. Both need the method to be tried on further rows.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.arrays import Array, Bools, Floats, Ints
from ..core.claims import LEVEL_STEP, OVERALL, counted_under, errors_in
from ..core.draw import Draw
from ..core.method import TWO_FILES, Method, Numbers, Output, Trial
from ..core.rows import REFIT, Column, Rows
from .measurement import judged_columns

_MOST_BLOCKS = 8


@dataclass(frozen=True)
class Rate:
    """A claimed quantity as the mean of the test rows' values, in one seed."""

    values: Array  # (A, m)
    among: Bools | None = None  # (A or 1, m): the rows that it is about, unless that is all

    def weights(self, draw: Draw, a: int) -> Floats:
        """What each row counts for at one alpha."""
        among = np.broadcast_to(True if self.among is None else self.among, self.values.shape)[a]
        weights = draw.claimed_weights(among[None])
        return among * (1.0 if weights is None else weights[0])


Rates = Callable[[Output, Trial[Any]], Mapping[str, Rate]]  # by quantity


def with_noise(
    numbers: Numbers,
    output: Output,
    method: Method[Any, Output],
    rates: Rates[Output],
    trial: Trial[Any],
    alphas: Sequence[float],
) -> Numbers:
    draw = trial.draw

    def on_itself(rows: Ints) -> tuple[Mapping[str, Rate], Draw]:
        own = replace(draw, calibration=rows, test=rows, clock=None, given=False)
        tried = replace(trial, draw=own)
        with warnings.catch_warnings(action="ignore"):  # the method has given them already
            return rates((method.unmoving or method.apply)(tried, alphas), tried), own

    if draw.in_own_order and draw.streams[0].seed == 0:
        parts = on_itself(draw.calibration), (rates(output, trial), draw)
        errors = _of_a_series(parts, judged_columns(trial), alphas)
        return replace(numbers, by_group={**numbers.by_group, **errors})
    # A method that corrects a shift expects the files to differ.
    expects_alike = method.claims and not method.wants and REFIT not in method.needs
    if draw.given and draw.held.groups is not None and expects_alike:
        pooled, both = on_itself(np.append(draw.calibration, draw.test, axis=1))
        gaps = {
            TWO_FILES + name: np.array([_gap(rate, both, draw, a) for a in range(len(alphas))])
            for name, rate in pooled.items()
        }
        return replace(numbers, first_seed={**numbers.first_seed, **gaps})
    return numbers


def _of_a_series(
    parts: Sequence[tuple[Mapping[str, Rate], Draw]],
    columns: Mapping[str, Column],
    alphas: Sequence[float],
) -> dict[tuple[str, tuple[str, ...]], Array]:
    """As `Numbers.by_group`, with two standard errors and the number of blocks for each group.

    The first error is that of both parts. The second takes the test rows to vary as the
    calibration rows do, so that a late collapse cannot hide behind its own variance.
    """
    in_blocks = blocks_of([(draw.held, draw.test[0]) for _, draw in parts])
    every = {**columns, OVERALL: Column(np.zeros(len(parts[0][1].held), np.intp), ("",))}
    found = {}
    for quantity, (name, column) in ((q, own) for q in parts[0][0] for own in every.items()):
        errors = np.zeros((len(alphas), 1, len(column.names), 3), np.int32)
        for a, alpha in enumerate(alphas):
            (v_cal, n, b_cal), (v_test, m, b_test) = (
                block_variance(
                    rates[quantity].values[a],
                    rates[quantity].weights(draw, a),
                    column.take(draw.test[0]),
                    blocks,
                    alpha,
                )
                for (rates, draw), blocks in zip(parts, in_blocks, strict=True)
            )
            both = np.sqrt([v_cal + v_test, v_cal * (1 + n / m)]).clip(max=1) / LEVEL_STEP
            errors[a, 0] = np.column_stack([*both, np.minimum(b_cal, b_test)])
        found[errors_in(counted_under(quantity, name)), column.names] = errors
    return found


def blocks_of(parts: Sequence[tuple[Rows, Ints]]) -> list[Ints]:
    """For some rows of each part, their block of time. All parts have equally many blocks."""
    moments = [_moments(*part) for part in parts]
    blocks = max(1, min(_MOST_BLOCKS, *((own.max() + 1) // span for own, span in moments)))
    return [own * blocks // (own.max() + 1) for own, _ in moments]


def _moments(rows: Rows, tested: Ints) -> tuple[Ints, int]:
    """Each tested row's cutoff, numbered from 0, and the most of those that one forecast spans."""
    assert rows.times is not None
    times = rows.times[tested]
    made = times - 1 if rows.cutoffs is None else rows.cutoffs[tested]
    if rows.groups is not None:  # the rows of one are alike, so they go with its first
        first = np.full(rows.groups.max() + 1, np.inf)
        np.minimum.at(first, rows.groups[tested], made)
        times, made = times - made + first[rows.groups[tested]], first[rows.groups[tested]]
    cutoffs, places = np.unique(made, return_inverse=True)
    return places, max(1, int((cutoffs.searchsorted(times) - places).max()))


def block_variance(
    values: Array, weights: Floats, column: Column, blocks: Ints, alpha: float
) -> tuple[Floats, Floats, Ints]:
    """Of each group's rate, from its blocks. With its rows, and the blocks that have any."""
    shape, slots = (len(column.names), _MOST_BLOCKS), column.codes * _MOST_BLOCKS + blocks
    hits, sizes, rows = (
        np.bincount(slots, own, np.prod(shape)).reshape(shape)
        for own in (weights * values, weights, weights > 0)
    )
    total, count = np.where(sizes.any(axis=1), sizes.sum(axis=1), 1), np.count_nonzero(sizes, 1)
    squares = ((hits - (hits.sum(axis=1) / total)[:, None] * sizes) ** 2).sum(axis=1)
    variance, n = squares / total**2 * count / np.maximum(count - 1, 1), rows.sum(axis=1).clip(1)
    # Blocks that happen to agree must not look surer than independent rows would be.
    return np.maximum(variance, alpha * (1 - alpha) / n), n, count


def _gap(rate: Rate, both: Draw, draw: Draw, a: int) -> list[float]:
    """The second file's mean over its groups less the first's, under the threshold of both.

    With its standard error, degrees of freedom and skewness, if the files are alike.
    """
    assert draw.held.groups is not None
    groups, weights = draw.held.groups[both.test[0]], rate.weights(both, a)
    totals = np.bincount(groups, weights)
    known = np.flatnonzero(totals)
    means = np.bincount(groups, weights * rate.values[a])[known] / totals[known]
    later = np.isin(known, draw.held.groups[draw.test[0]])
    n, m = int(np.sum(~later)), int(np.sum(later))
    if min(n, m) < 1 or n + m < 3 or not np.ptp(means):
        return [0, np.inf, 1, 0]
    first, second = means[~later], means[later]
    variance = (n * first.var() + m * second.var()) / (n + m - 2)
    skewness = np.mean((means - means.mean()) ** 3) / means.std() ** 3
    skewness *= (n - m) / np.sqrt(n * m * (n + m))
    return [second.mean() - first.mean(), np.sqrt(variance * (1 / n + 1 / m)), n + m - 2, skewness]
