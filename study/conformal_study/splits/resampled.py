"""The calibration rows are drawn with replacement, and all rows are tested.

The rows are then the population that the calibration rows come from. So a seed's figures are the
true ones of its threshold, where a test sample would only estimate them.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..core.draw import Draw, Sizes
from ..core.errors import warn
from ..core.rows import RESAMPLE, Rows
from ..core.source import Source
from ..core.split import Dealer, Split
from ..core.streams import Streams
from .sizes import with_replacement, without_training


def split_or_resample(
    source: Source,
    split: Split,
    *,
    calibration: Any = 0.5,
    test: Any = None,
    resample: bool = True,
) -> Dealer:
    """Its keyword-only arguments are the keys of [split]."""
    if not resample:
        sizes = without_training(source.count, test, calibration, source.unit)
        return split.dealer(source, sizes, False)
    if test is not None:
        warn("split.test is ignored, since all rows are tested. To use it, pass --no-resample.")
    return split.dealer(source, with_replacement(source.count, calibration, source.unit), False)


def _dealer(source: Source, sizes: Sizes, leakage: object) -> Dealer:
    return Dealer(sizes, partial(_deal, sizes.calibration), many_seeds=True, tests_all=True)


def _deal(n: int, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    calibration = np.stack([streams("resample").integers(len(rows), size=n) for streams in seeds])
    test = np.broadcast_to(np.arange(len(rows)), (len(seeds), len(rows)))
    return Draw(rows.take(slice(0)), rows, calibration, test, seeds)


RESAMPLED = Split(
    "resampled",
    _dealer,
    "afresh in each seed: the calibration rows are drawn with replacement, and all rows are tested",
    RESAMPLE,
)
