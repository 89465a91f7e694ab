"""Pools in which the hard rows are those that share some visible property.

A function that drops, clips or reweights rows by a property still covers as long as those rows are
as hard as the others. So a stock holds rows of every sort, half of them hard, and a pool takes
the hard ones that have a trait and the easy ones that lack it. That is done before any split is
drawn, so the rows stay exchangeable.
"""

import itertools
from collections.abc import Iterator, Set
from dataclasses import replace

import numpy as np

from ..core.arrays import Array, Bools
from . import inputs
from .pools import Pool, Splits, Trait, batches
from .situations import Covering, Scale

_FREQUENT = 0.04  # a value with this share of the rows is a trait by itself
_MANY_ROWS = 1000  # n for every other stock, since a cap on a class shows only among many rows


def rivals(kind: Covering, scale: Scale, asks: Set[str], rng: np.random.Generator) -> list[Splits]:
    sizes = max(_MANY_ROWS, scale.usual), scale.usual
    hard = np.arange(3 * sum(sizes)) % 2 == 1
    found = []
    for stock, n in zip(kind.stocks(hard, rng), itertools.cycle(sizes)):
        # Named inputs must not tell the hard rows, or no easy row would share their values.
        named = inputs.varied(replace(stock, hardness=rng.permutation(hard) * 1.0), asks, rng).named
        rows = replace(stock, named=named).take(np.argsort(stock.hardness))
        for trait in _distinct_traits(rows, kind.properties(rows) | inputs.properties(rows)):
            if len(pool := trait.pool()) >= n + scale.usual:
                found.append(replace(batches(pool, n, scale.usual), trait=trait))
    return found


def _distinct_traits(stock: Pool, properties: dict[str, Array]) -> list[Trait]:
    found: dict[bytes, Trait] = {}
    for name, values in properties.items():
        for said, has in _traits(values):
            if 0.02 < has.mean() < 0.9:
                found.setdefault(has.tobytes(), Trait(f"whose {name} is {said}", stock, has))
    return list(found.values())


def _traits(values: Array) -> Iterator[tuple[str, Bools]]:
    """The usual ways to pick rows by one property. Of two that agree, the first gives the name."""
    distinct, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    frequent = counts >= _FREQUENT * len(values)
    for value, count in zip(distinct[frequent], counts[frequent], strict=True):
        yield f"{value:g}" + " (the commonest)" * int(count == counts.max()), values == value
    yield "repeated in other rows", counts[which] > 1
    yield "a rare one", ~frequent[which]
    yield "negative", values < 0
    yield "positive", values > 0
    for share in (0.05, 0.2):
        yield f"among the lowest {share:.0%}", values <= np.quantile(values, share)
        yield f"among the highest {share:.0%}", values >= np.quantile(values, 1 - share)
    low, high = np.quantile(values, [0.4, 0.6])
    yield "near the median", (low <= values) & (values <= high)
