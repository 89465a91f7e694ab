"""Rows dealt at random, one by one."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Ints
from ..core.claims import LEAKAGE
from ..core.draw import Draw, Sizes, Split
from ..core.rows import Rows, Source
from ..core.streams import Streams
from .sizes import with_training, without_training


def split_with_training(
    source: Source, *, test: Any = 0.1, calibration: Any = 0.2, leakage: bool = False
) -> Split:
    """With `leakage`, the model also trains on the calibration rows, as a deliberate mistake."""
    sizes = with_training(source.rows, test, calibration)
    return Split(sizes, partial(_deal, sizes, leakage), frozenset([LEAKAGE] if leakage else []))


def split_without_training(source: Source, *, test: Any = None, calibration: Any = 0.5) -> Split:
    sizes = without_training(source.rows, test, calibration)
    return Split(sizes, partial(_deal_pool, sizes))


def shuffled(count: int, streams: Streams) -> Ints:
    return streams("split").permutation(count)


def _deal(sizes: Sizes, leakage: bool, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    if not rows.in_random_order:
        rows = rows.take(shuffled(len(rows), seeds[0]))
    train = rows.take(slice(sizes.train + leakage * sizes.calibration))
    calibration, test = np.split(np.arange(len(rows) - sizes.train)[None], [sizes.calibration], 1)
    return Draw(train, rows.take(slice(sizes.train, None)), calibration, test, seeds)


def _deal_pool(sizes: Sizes, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    """All rows are held out and stay in place, so that many seeds share their predictions."""
    calibration = np.empty((len(seeds), sizes.calibration), dtype=np.intp)
    test = np.empty((len(seeds), sizes.test), dtype=np.intp)
    for index, streams in enumerate(seeds):
        order = shuffled(len(rows), streams)
        calibration[index], test[index] = order[: sizes.calibration], order[-sizes.test :]
    return Draw(rows.take(slice(0)), rows, calibration, test, seeds)
