"""Rows cut in time order: the model trains on the earliest, and the latest are tested."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.arrays import Ints
from ..core.claims import LEAKAGE, TIME_ORDER
from ..core.draw import Draw, Sizes, Split
from ..core.rows import Rows, Source
from ..core.streams import Streams
from . import by_row


def split(source: Source, sizes: Sizes, leakage: object) -> Split:
    """A file is one series, which may have changed in any way. A generator says if it has."""
    one_series = source.fixed is not None
    breaches = frozenset([TIME_ORDER] * one_series + [LEAKAGE] * bool(leakage))
    return Split(sizes, partial(_deal, sizes, bool(leakage)), breaches, one_series=one_series)


def shuffled(source: Source, sizes: Sizes, leakage: object) -> Split:
    """The yardstick for a series: its rows in random order, revealed at the same pace."""
    at_random = by_row.split(source, sizes, leakage)
    return replace(at_random, deal=partial(_deal_shuffled, at_random))


def _deal(sizes: Sizes, leakage: bool, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    draw = Draw.in_order(rows, sizes.train, sizes.calibration, leakage, seeds)
    return replace(draw, test=draw.test[:, : sizes.test], revealed=_revealed(rows, sizes))


def _deal_shuffled(at_random: Split, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    return replace(at_random.deal(rows, seeds), revealed=_revealed(rows, at_random.sizes))


def _revealed(rows: Rows, sizes: Sizes) -> Ints:
    """Rows with one time stamp all get their sets before any of their labels is known."""
    assert rows.times is not None
    times = rows.times[sizes.train + sizes.calibration :][: sizes.test]
    return np.searchsorted(times, times)
