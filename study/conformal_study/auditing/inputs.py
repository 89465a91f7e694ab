"""Subgroups, weights, spreads and quantiles, for functions that ask for them.

They are fixed for each row before any split is drawn, so the rows stay exchangeable.
"""

from collections.abc import Iterator, Set
from dataclasses import replace

import numpy as np

from ..core.arrays import Array
from .pools import Pool, Splits
from .situations import Situation


def constant(rows: Pool, asks: Set[str]) -> Pool:
    """The same values for every row, which leaves the order of the scores as it is."""
    # A band within the smallest residual adds no rounding error beyond what intervals are allowed.
    reach = np.full((len(rows), 2), np.abs(rows.hardness).min() / 2)
    return _with(rows, asks, np.zeros(len(rows), dtype=int), reach)


def varied(rows: Pool, asks: Set[str], rng: np.random.Generator) -> Pool:
    """Values that tell something about how hard a row is, as a real model's do."""
    places = np.argsort(np.argsort(rows.hardness)) / len(rows) + rng.normal(0, 0.2, len(rows))
    size = np.abs(rows.hardness)
    reach = (size + np.median(size))[:, None] / 2 * rng.lognormal(0, 0.5, (len(rows), 2))
    return _with(rows, asks, np.digitize(places, [1 / 3, 2 / 3]), reach)


def _with(rows: Pool, asks: Set[str], subgroup: Array, reach: Array) -> Pool:
    """`reach` is how far the quantiles lie below and above the prediction."""
    # Test and calibration rows come from one pool, so only equal weights are true.
    named, dtype = {"subgroup": subgroup, "weights": np.ones(len(rows))}, rows.predictions.dtype
    if asks - named.keys():
        named["spread"] = np.where(reach[:, 0] > 0, reach[:, 0], 1).astype(dtype)
        named["quantiles"] = (rows.predictions[:, None] + reach * [-1, 1]).astype(dtype)
    return replace(rows, named={name: named[name] for name in sorted(asks)} | dict(rows.named))


def furnished(situation: Situation, asks: Set[str], rng: np.random.Generator) -> Situation:
    def of_splits(splits: Splits) -> Splits:
        rows = varied(splits.rows, asks, rng) if splits.m > 1 else constant(splits.rows, asks)
        return replace(splits, rows=rows)

    if not asks:
        return situation
    return replace(
        situation,
        pools=[constant(rows, asks) for rows in situation.pools],
        splits=[of_splits(splits) for splits in situation.splits],
    )


def situations(ordinary: Splits, asks: Set[str], rng: np.random.Generator) -> Iterator[Situation]:
    """Ordinary rows with awkward values of what the function asks for."""
    rows = ordinary.rows

    def situation(name: str, **named: Array) -> Situation:
        awkward = replace(rows, named={**rows.named, **named})
        return Situation(name, splits=[replace(ordinary, rows=awkward)])

    if "subgroup" in asks:
        subgroups = rng.integers(0, ordinary.n // 2, len(rows))
        yield situation("small and unseen subgroups", subgroup=subgroups)
    if "spread" in asks:
        yield situation("very unequal spreads", spread=rng.lognormal(0, 3, len(rows)))
    if "quantiles" in asks:
        quantiles = rows.named["quantiles"]
        yield situation("quantiles that are too wide", quantiles=quantiles + np.array([-5, 5]))
        crossed = np.where(rng.random((len(rows), 1)) < 0.3, quantiles[:, ::-1], quantiles)
        yield situation("crossed quantiles", quantiles=crossed)
