"""Rows cut in time order: the model trains on the earliest, and the latest are tested."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.arrays import Ints
from ..core.claims import LEAKAGE, TIME_ORDER
from ..core.draw import Draw, Sizes, Split
from ..core.rows import Rows
from ..core.source import Source
from ..core.streams import Streams
from . import by_row


def split(source: Source, sizes: Sizes, leakage: object) -> Split:
    """A file is one series, which may have changed in any way. A generator says if it has."""
    one_series = source.fixed is not None
    breaches = frozenset([TIME_ORDER] * one_series + [LEAKAGE] * bool(leakage))
    periods = {} if source.fixed is None else _periods(source.fixed, sizes)
    deal = partial(_deal, sizes, bool(leakage))
    return Split(sizes, deal, breaches, one_series=one_series, periods=periods)


def shuffled(source: Source, sizes: Sizes, leakage: object) -> Split:
    """The yardstick for a series: its rows in random order, revealed at the same pace."""
    at_random = by_row.split(source, sizes, leakage)
    return replace(at_random, deal=partial(_deal_shuffled, at_random))


def _deal(sizes: Sizes, leakage: bool, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    """Where the parts do not take all rows, the earliest are left out."""
    latest = rows.take(slice(-(sizes.train + sizes.calibration + sizes.test), None))
    draw = Draw.in_order(latest, sizes.train, sizes.calibration, leakage, seeds)
    return replace(draw, stamps=_stamps(rows, sizes))


def _deal_shuffled(at_random: Split, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    return replace(at_random.deal(rows, seeds), stamps=_stamps(rows, at_random.sizes))


def _stamps(rows: Rows, sizes: Sizes) -> Ints:
    assert rows.times is not None
    return rows.times[-(sizes.calibration + sizes.test) :]


def _periods(rows: Rows, sizes: Sizes) -> dict[str, tuple[str, str]]:
    assert rows.times is not None and rows.stamps is not None
    parts = np.split(
        rows.times, len(rows) - np.cumsum([sizes.test, sizes.calibration, sizes.train])[::-1]
    )
    return {
        name: (rows.stamps[times[0]].decode(), rows.stamps[times[-1]].decode())
        for name, times in zip(("unused", "training", "calibration", "test"), parts, strict=True)
        if len(times)
    }
