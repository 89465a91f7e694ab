"""Rows cut in time order: the model trains on the earliest, and the latest are tested."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.claims import LEAKAGE, TIME_ORDER
from ..core.clock import Clock, Timeline, horizons
from ..core.draw import Draw, Sizes
from ..core.groupings import group_alike
from ..core.rows import GROUP, REFIT, TIME, Rows
from ..core.source import Source
from ..core.split import Dealer, Split
from ..core.streams import Streams
from . import by_row
from .time_cut import Cut, check_cut, cut_in_time

_TICKS = 3


def dealer(source: Source, sizes: Sizes, leakage: object) -> Dealer:
    """A file is one series, which may have changed in any way. A generator says if it has."""
    rows = source.fixed or source.make(sizes, Streams(0, 0))  # all its seeds have the same times
    cut, breaches = cut_in_time(rows, sizes), {LEAKAGE} if leakage else set()
    check_cut(rows, sizes, cut)
    kept = cut.sizes
    if source.fixed:
        breaches.add(TIME_ORDER)
    deal = partial(_deal, sizes, bool(leakage))
    if not sizes.test:
        return Dealer(kept, deal, frozenset(breaches))
    dropped = sizes.train + sizes.calibration - kept.train - kept.calibration
    backlog = None if rows.cutoffs is None else cut.clock.backlog
    columns, furthest = (_horizon_column(rows), rows.series_column), int(cut.clock.horizons.max())
    timeline = Timeline(_ticks(rows, cut.clock), dropped, backlog, furthest, *columns)
    return Dealer(kept, deal, frozenset(breaches), periods=_periods(rows, cut), timeline=timeline)


def shuffled(source: Source, sizes: Sizes, leakage: object) -> Dealer:
    """The yardstick: a series' rows in random order, revealed at its pace but without cutoffs."""
    at_random = by_row.dealer(source, sizes, leakage)
    return replace(at_random, deal=partial(_deal_shuffled, at_random))


def _deal(sizes: Sizes, leakage: bool, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    cut = cut_in_time(rows, sizes)
    if not sizes.train:  # saved outputs stay in place, since the yardstick shares their predictions
        parts = cut.calibration[None], cut.test[None]
        return Draw(rows.take(slice(0)), rows, *parts, seeds, clock=cut.clock)
    dealt = rows.take(np.concatenate([cut.train, cut.calibration, cut.test]))
    draw = Draw.in_order(dealt, len(cut.train), len(cut.calibration), leakage, seeds)
    return replace(draw, clock=cut.clock)


def _deal_shuffled(at_random: Dealer, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    assert rows.times is not None
    sizes = at_random.sizes
    clock = Clock.one_step_ahead(rows.times[-(sizes.calibration + sizes.test) :], sizes.calibration)
    return replace(at_random.deal(rows, seeds), clock=clock)


def _horizon_column(rows: Rows) -> str:
    if rows.times is None or rows.cutoffs is None:
        return ""
    ahead = horizons(rows.times, rows.cutoffs)
    alike = (name for name, own in rows.subgroups.items() if group_alike(own.codes, ahead))
    return next(alike, "") if np.ptp(ahead) else ""


def _periods(rows: Rows, cut: Cut) -> dict[str, tuple[str, str]]:
    if rows.times is None or rows.stamps is None:
        return {}
    parts = {"unused": cut.unused, "training": cut.train, "calibration": cut.calibration}
    spans = {name: rows.times[part] for name, part in (parts | {"test": cut.test}).items()}
    return {
        name: (rows.stamps[times.min()].decode(), rows.stamps[times.max()].decode())
        for name, times in spans.items()
        if len(times)
    }


def _ticks(rows: Rows, clock: Clock) -> dict[int, str]:
    if rows.stamps is None:
        return {}
    places = np.linspace(0, len(clock.times) - 1, _TICKS).astype(int).tolist()
    return {place + 1: rows.stamps[clock.times[clock.order[place]]].decode() for place in places}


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
