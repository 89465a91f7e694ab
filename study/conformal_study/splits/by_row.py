"""Rows dealt at random, one by one."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..core.arrays import Ints
from ..core.claims import LEAKAGE
from ..core.draw import Draw, Sizes
from ..core.rows import Rows
from ..core.source import Source
from ..core.split import Dealer, Split
from ..core.streams import Streams, generators

_STREAM = "split"


def dealer(source: Source, sizes: Sizes, leakage: object) -> Dealer:
    """With `leakage`, the model also trains on the calibration rows."""
    if not sizes.train:
        return Dealer(sizes, partial(_deal_pool, sizes), many_seeds=True)
    breaches = frozenset([LEAKAGE] if leakage else [])
    return Dealer(sizes, partial(_deal, sizes, bool(leakage)), breaches)


def shuffled(count: int, streams: Streams) -> Ints:
    return streams(_STREAM).permutation(count)


def _deal(sizes: Sizes, leakage: bool, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    if not rows.in_random_order:
        rows = rows.take(shuffled(len(rows), seeds[0]))
    return Draw.in_order(rows, sizes.train, sizes.calibration, leakage, seeds)


def _deal_pool(sizes: Sizes, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    """All rows are held out and stay in place, so that many seeds share their predictions."""
    calibration = np.empty((len(seeds), sizes.calibration), dtype=np.intp)
    test = np.empty((len(seeds), sizes.test), dtype=np.intp)
    for index, rng in enumerate(generators(seeds, _STREAM)):
        order = rng.permutation(len(rows))
        calibration[index], test[index] = order[: sizes.calibration], order[-sizes.test :]
    return Draw(rows.take(slice(0)), rows, calibration, test, seeds)


BY_ROW = Split("row", dealer)
