"""Features, subgroups, weights, spreads and quantiles, for functions that ask for them.

They are fixed for each row before any split is drawn, so the rows stay exchangeable.
"""

from collections.abc import Iterator, Set
from dataclasses import replace

import numpy as np

from ..core.arrays import Array
from .pools import Pool, Splits
from .situations import Situation

_FEATURES = 4


def constant(rows: Pool, asks: Set[str]) -> Pool:
    """The same values for every row, which leaves the order of the scores as it is.

    Features are noise instead, since a function may well divide by their spread.
    """
    # A band within the smallest residual adds no rounding error beyond what intervals are allowed.
    reach = np.full((len(rows), 2), np.abs(rows.hardness).min() / 2)
    return _with(rows, asks, np.zeros(len(rows)), reach)


def varied(rows: Pool, asks: Set[str], rng: np.random.Generator) -> Pool:
    """Values that tell something about how hard a row is, as a real model's do."""
    places = np.argsort(np.argsort(rows.hardness)) / len(rows) + rng.normal(0, 0.2, len(rows))
    size = np.abs(rows.hardness)
    reach = (size + np.median(size))[:, None] / 2 * rng.lognormal(0, 0.5, (len(rows), 2))
    return _with(rows, asks, places, reach)


def _with(rows: Pool, asks: Set[str], places: Array, reach: Array) -> Pool:
    """`places` tell the subgroup and the first feature, and `reach` how far the quantiles lie."""
    # Test and calibration rows come from one pool, so only equal weights are true.
    named = {"subgroup": np.digitize(places, [1 / 3, 2 / 3]), "weights": np.ones(len(rows))}
    if "x" in asks:
        x = np.random.default_rng(len(rows)).standard_normal((len(rows), _FEATURES))
        x[:, 0] = x[:, 0] / 3 + 2 * places - 1
        named["x"] = np.where(abs(x) < 0.1, 0, x)  # 0 often stands for a missing value
    if asks - named.keys():
        dtype = rows.predictions.dtype
        named["spread"] = np.where(reach[:, 0] > 0, reach[:, 0], 1).astype(dtype)
        named["quantiles"] = (rows.predictions[:, None] + reach * [-1, 1]).astype(dtype)
    return replace(rows, named={name: named[name] for name in sorted(asks)} | dict(rows.named))


def properties(rows: Pool) -> dict[str, Array]:
    """One number for each row, from each of the inputs that it has."""
    found = {name: values for name, values in rows.named.items() if values.ndim == 1}
    if "quantiles" in rows.named:
        found["distance between the quantiles"] = np.ptp(rows.named["quantiles"], axis=1)
    if "x" in rows.named:
        found |= {f"feature {place}": values for place, values in enumerate(rows.named["x"].T)}
    return found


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

    if "x" in asks:
        x = rows.named["x"]
        yield situation("a constant feature", x=np.column_stack([x[:, :-1], np.zeros(len(x))]))
        few = rows.take(np.arange(len(rows)) % 5)
        yield Situation("repeated rows and features", splits=[replace(ordinary, rows=few)])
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
