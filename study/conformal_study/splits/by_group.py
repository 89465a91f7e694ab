"""Whole groups dealt at random, so that the test rows come from groups that were not seen."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..core.claims import GROUP_LEAKAGE, GROUPED, LEAKAGE
from ..core.draw import Draw, Sizes
from ..core.rows import GROUP, Rows
from ..core.source import Source
from ..core.split import Dealer, Split
from ..core.streams import Streams

_TRAIN, _CALIBRATION, _TEST, _UNUSED = range(4)


def dealer(source: Source, sizes: Sizes, leakage: object) -> Dealer:
    """`sizes` counts groups. With `leakage = "groups"`, only the test groups stay whole."""
    single_rows = source.fixed is not None and len(source.fixed) == source.count
    breaches = set() if single_rows else {GROUPED}
    if leakage:
        breaches.add(GROUP_LEAKAGE if leakage == "groups" else LEAKAGE)
    return Dealer(sizes, partial(_deal, source.count, sizes, leakage), frozenset(breaches))


def _deal(count: int, sizes: Sizes, leakage: object, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    assert rows.groups is not None
    rng, shares = seeds[0]("split"), [sizes.train, sizes.calibration, sizes.test]
    part_of_group = rng.permutation(np.repeat(np.arange(4), [*shares, count - sum(shares)]))
    order = rng.permutation(len(rows))  # a model may need its rows in random order
    parts = part_of_group[rows.groups[order]]
    train, calibration, test = (order[parts == part] for part in (_TRAIN, _CALIBRATION, _TEST))
    if leakage == "groups":
        seen = order[parts < _TEST]
        calibrating = max(1, len(seen) * sizes.calibration // (sizes.train + sizes.calibration))
        calibration, train = np.split(seen, [calibrating])
    if not sizes.train:
        return Draw(rows.take(slice(0)), rows, calibration[None], test[None], seeds)
    dealt = rows.take(np.concatenate([train, calibration, test]))
    return Draw.in_order(dealt, len(train), len(calibration), leakage is True, seeds)


BY_GROUP = Split("group", dealer, offers=GROUP, forms=("hierarchical",))
