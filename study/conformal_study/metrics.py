"""Per-seed metrics of an outcome. Every result has the leading shape (A, B)."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .arrays import Array, Bools, Floats, Ints
from .outcome import Outcome

SizeAt = Callable[[Floats], Floats]  # a mean set size as a function of coverage
POOLED_SHARE = 0.01  # a pooled stratum counts when it holds this share of the rows


@dataclass(frozen=True)
class Measured:
    metrics: dict[str, Array]
    counts: dict[str, Ints]  # (A, B, groups, 2): the rows missed and the rows covered


def count_by(groups: Ints, covered: Bools, size: int) -> Ints:
    """Missed and covered rows in each of `size` groups, along the last axis of `covered`."""
    shape = covered.shape[:-1]
    trials = math.prod(shape)
    codes = 2 * groups + np.arange(0, 2 * size * trials, 2 * size).reshape(*shape, 1)
    codes += covered
    return np.bincount(codes.ravel(), minlength=2 * size * trials).reshape(*shape, size, 2)


def worst_stratum(by_size: Ints, least_share: float = 0.0) -> Floats:
    """The lowest coverage among the sizes from 1 up that occur; NaN if every set is empty."""
    rows = by_size[..., 0] + by_size[..., 1]
    counted = (rows > 0) & (rows >= least_share * rows.sum(axis=-1, keepdims=True))
    coverage = np.divide(by_size[..., 1], rows, out=np.full(rows.shape, np.nan), where=counted)
    return np.fmin.reduce(coverage[..., 1:], axis=-1, initial=np.nan)


def measure_sets(
    outcome: Outcome, y: Ints, classes: int, smallest: SizeAt | None, alphas: Floats
) -> Measured:
    """`y` (B, m) holds the test labels."""
    by_size = count_by(outcome.size, outcome.covered, classes + 1)
    rows, m = by_size[..., 0] + by_size[..., 1], y.shape[-1]
    metrics = _shared(outcome, by_size, alphas) | {
        "oneC": rows[..., 1] / m,
        "avgC": rows @ np.arange(classes + 1) / m,
    }
    if smallest and outcome.true_coverage is not None:
        least = smallest(outcome.true_coverage.mean(axis=-1))
        metrics["relative_avgC"] = metrics["avgC"] / np.where(least > 0, least, np.nan)
    return Measured(metrics, {"size": by_size, "class": count_by(y, outcome.covered, classes)})


def smallest_size(truth: Floats) -> SizeAt:
    """The least mean size at any coverage, reached by taking the likeliest labels of all rows."""
    gains = np.sort(truth, axis=None)[::-1]
    reached = np.concatenate([[0], np.cumsum(gains)]) / len(truth)
    sizes = np.arange(len(reached)) / len(truth)
    return lambda coverage: np.interp(coverage, reached, sizes)


def measure_intervals(outcome: Outcome, y: Floats, alphas: Floats) -> Measured:
    """`y` (B, m) holds the test targets."""
    assert outcome.bounds is not None
    (lower, upper), width = outcome.bounds, outcome.size
    empty = (lower > upper) & ~outcome.covered
    by_width = count_by(np.where(empty, 0, _quarters(width)), outcome.covered, 5)
    with np.errstate(invalid="ignore"):
        # An empty interval is scored as the point between its crossed bounds.
        distance = np.where(
            empty, np.abs(y - (lower + upper) / 2), np.maximum(lower - y, y - upper)
        )
    distance = np.where(outcome.covered, 0, np.nan_to_num(distance, nan=np.inf, posinf=np.inf))
    metrics = {
        "width": width.mean(axis=-1),
        "interval_score": (width + 2 / alphas[:, None, None] * distance).mean(axis=-1),
    }
    return Measured(_shared(outcome, by_width, alphas) | metrics, {"size": by_width})


def _quarters(width: Floats) -> Ints:
    """1 to 4 by rising width. Widths that differ only by rounding stay together."""
    m = width.shape[-1]
    cuts = np.sort(width)[..., [(m * quarter - 1) // 4 for quarter in (1, 2, 3)]]
    return 1 + (width[..., None] > cuts[..., None, :] * (1 + 1e-6)).sum(axis=-1)


def _shared(outcome: Outcome, by_size: Ints, alphas: Floats) -> dict[str, Array]:
    m = outcome.covered.shape[-1]
    metrics = {
        "coverage": by_size[..., 1].sum(axis=-1) / m,
        "SSC": worst_stratum(by_size),
        "empty": by_size[..., 0, :].sum(axis=-1) / m,
        "tied": outcome.tied,
    }
    if outcome.true_coverage is not None:
        lacking = 1 - alphas[:, None, None] - outcome.true_coverage
        metrics["shortfall"] = np.maximum(lacking, 0).mean(axis=-1)
    return metrics
