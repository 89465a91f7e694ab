"""Rows cut in time order: the model trains on the earliest, and the latest are tested."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.arrays import Ints
from ..core.claims import LEAKAGE, TIME_ORDER
from ..core.draw import Draw, Sizes
from ..core.rows import GROUP, REFIT, TIME, Rows
from ..core.source import Source
from ..core.split import Dealer, Split
from ..core.streams import Streams
from . import by_row


def dealer(source: Source, sizes: Sizes, leakage: object) -> Dealer:
    """A file is one series, which may have changed in any way. A generator says if it has."""
    breaches, periods = {LEAKAGE} if leakage else set(), {}
    if source.fixed is not None:
        breaches, periods = breaches | {TIME_ORDER}, _periods(source.fixed, sizes)
    deal = partial(_deal, sizes, bool(leakage))
    return Dealer(sizes, deal, frozenset(breaches), periods=periods)


def shuffled(source: Source, sizes: Sizes, leakage: object) -> Dealer:
    """The yardstick for a series: its rows in random order, revealed at the same pace."""
    at_random = by_row.dealer(source, sizes, leakage)
    return replace(at_random, deal=partial(_deal_shuffled, at_random))


def _deal(sizes: Sizes, leakage: bool, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    """Where the parts do not take all rows, the earliest are left out."""
    latest = rows.take(slice(-(sizes.train + sizes.calibration + sizes.test), None))
    draw = Draw.in_order(latest, sizes.train, sizes.calibration, leakage, seeds)
    return replace(draw, stamps=_stamps(rows, sizes))


def _deal_shuffled(at_random: Dealer, rows: Rows, seeds: Sequence[Streams]) -> Draw:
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


SHUFFLED = Split(
    "shuffled",
    shuffled,
    offers=TIME,
    forms=("rolling", "decay", "aci", "tracking"),
    rules_out={
        GROUP: "has no meaning in time order: it is for whole groups that are dealt at random",
        REFIT: "has no meaning in time order: its folds would train on rows that come after those "
        "that they leave out",
    },
)
BY_TIME = replace(
    SHUFFLED, name="time", dealer=dealer, words="in time order", random=False, yardstick="shuffled"
)
