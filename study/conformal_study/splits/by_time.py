"""Rows cut in time order: the model trains on the earliest, and the latest are tested."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..core.arrays import Ints
from ..core.claims import LEAKAGE, TIME_ORDER
from ..core.clock import Clock, Timeline, horizons
from ..core.draw import Draw, Sizes
from ..core.errors import InputError, listing, warn
from ..core.groupings import group_alike
from ..core.rows import GROUP, REFIT, TIME, Rows
from ..core.source import Source
from ..core.split import Dealer, Split
from ..core.streams import Streams
from . import by_row

_TICKS = 3


@dataclass(frozen=True)
class _Cut:
    """The positions of each part's rows. If the parts do not take all, the earliest are unused."""

    unused: Ints
    train: Ints
    calibration: Ints
    test: Ints
    clock: Clock


def dealer(source: Source, sizes: Sizes, leakage: object) -> Dealer:
    """A file is one series, which may have changed in any way. A generator says if it has."""
    rows = source.fixed or source.make(sizes, Streams(0, 0))  # all its seeds have the same times
    cut, breaches = _cut(rows, sizes), {LEAKAGE} if leakage else set()
    kept = Sizes(len(cut.train), len(cut.calibration), len(cut.test))
    _refuse_an_empty_part(sizes, kept)
    _warn_of_newcomers(rows, cut)
    if source.fixed:
        breaches.add(TIME_ORDER)
    deal = partial(_deal, sizes, bool(leakage))
    if not sizes.test:
        return Dealer(kept, deal, frozenset(breaches))
    dropped = sizes.train + sizes.calibration - kept.train - kept.calibration
    backlog = None if rows.cutoffs is None else cut.clock.backlog
    timeline = Timeline(
        _ticks(rows, cut.clock), dropped, backlog, _horizon_column(rows), rows.series_column
    )
    return Dealer(kept, deal, frozenset(breaches), periods=_periods(rows, cut), timeline=timeline)


def shuffled(source: Source, sizes: Sizes, leakage: object) -> Dealer:
    """The yardstick: a series' rows in random order, revealed at its pace but without cutoffs."""
    at_random = by_row.dealer(source, sizes, leakage)
    return replace(at_random, deal=partial(_deal_shuffled, at_random))


def _cut(rows: Rows, sizes: Sizes) -> _Cut:
    """`rows` are sorted by time. With cutoffs, they are cut in the order of those."""
    times, cutoffs = rows.times, rows.cutoffs
    assert times is not None
    order = np.arange(len(rows)) if cutoffs is None else np.argsort(cutoffs, kind="stable")
    edges = len(rows) - np.cumsum([sizes.test, sizes.calibration, sizes.train])[::-1]
    parts: list[Ints] = np.split(order, edges)
    unused, train, calibration, test = parts
    if cutoffs is None:
        clock = Clock.one_step_ahead(times[edges[1] :], sizes.calibration)
        return _Cut(unused, train, calibration, test, clock)

    def known_before(part: Ints, following: Ints) -> Ints:
        known = part[times[part] <= cutoffs[following[0]]] if len(following) else part
        return known[np.argsort(times[known], kind="stable")]

    train, calibration = known_before(train, calibration), known_before(calibration, test)
    clock = Clock(times[calibration], times[test], cutoffs[test])
    return _Cut(unused, train, calibration, test, clock)


def _deal(sizes: Sizes, leakage: bool, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    cut = _cut(rows, sizes)
    if not sizes.train:  # saved outputs stay in place, since the yardstick shares their predictions
        parts = cut.calibration[None], cut.test[None]
        return Draw(rows.take(slice(0)), rows, *parts, seeds, clock=cut.clock)
    dealt = rows.take(np.concatenate([cut.train, cut.calibration, cut.test]))
    draw = Draw.in_order(dealt, len(cut.train), len(cut.calibration), leakage, seeds)
    return replace(draw, clock=cut.clock)


def _deal_shuffled(at_random: Dealer, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    clock = _cut(replace(rows, cutoffs=None), at_random.sizes).clock
    return replace(at_random.deal(rows, seeds), clock=clock)


def _refuse_an_empty_part(asked: Sizes, kept: Sizes) -> None:
    for part, before, after in (
        ("training", asked.train, kept.train),
        ("calibration", asked.calibration, kept.calibration),
    ):
        if before and not after:
            raise InputError(
                f"None of the {before:,} {part} rows can be used, because their true values were "
                "not yet known when the next rows were predicted. Give that part more rows with "
                "--calibration and --test, or use a file with more cutoffs."
            )


def _warn_of_newcomers(rows: Rows, cut: _Cut) -> None:
    if not (column := rows.combinations):
        return
    earlier = column.codes[np.concatenate([cut.train, cut.calibration])]
    if new := [column.names[code] for code in np.setdiff1d(column.codes[cut.test], earlier)]:
        warn(
            f"These subgroups first appear among the test rows: {listing(new, 5)}. A -mondrian "
            "method has no calibration rows for them, so it gives them infinite intervals, or sets "
            "of every label. An online one starts once enough of their true values are known."
        )


def _horizon_column(rows: Rows) -> str:
    if rows.times is None or rows.cutoffs is None:
        return ""
    ahead = horizons(rows.times, rows.cutoffs)
    alike = (name for name, own in rows.subgroups.items() if group_alike(own.codes, ahead))
    return next(alike, "") if np.ptp(ahead) else ""


def _periods(rows: Rows, cut: _Cut) -> dict[str, tuple[str, str]]:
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
