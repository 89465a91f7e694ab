"""Where rows in time order are cut, and what a user must know of that cut."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools, Ints
from ..core.draw import Clock, Sizes, Timeline
from ..core.errors import FEW_CUTOFFS, InputError, listing, warn
from ..core.method import Caveat
from ..core.rows import HORIZON, Rows

_MOST_OVERLAP = 0.05  # how often a row that trains or calibrates may be later than a test row


@dataclass(frozen=True)
class Cut:
    """The positions of each part's rows. If the parts do not take all, the earliest are unused."""

    unused: Ints
    train: Ints
    calibration: Ints
    test: Ints
    clock: Clock
    asked: Sizes  # in rows, before any were dropped because their truth came too late
    sizes: Sizes  # the rows or groups that are left
    too_far: tuple[str, ...] = ()  # the horizons that are not studied


def cut_in_time(rows: Rows, sizes: Sizes) -> Cut:
    """`rows` are sorted by time, file by file. With cutoffs, they are cut in the order of those.

    A group goes whole to the part in which its first row lies.
    """
    times, cutoffs, groups = rows.times, rows.cutoffs, rows.groups
    assert times is not None
    order = np.arange(len(rows))
    units = order if groups is None else groups
    edges = units.max() + 1 - np.cumsum([sizes.test, sizes.calibration, sizes.train])[::-1]
    if cutoffs is not None:
        order = np.lexsort((cutoffs, units >= edges[-1]) if rows.second else (cutoffs,))
    asked = Sizes(*np.diff([*edges, len(rows)]).tolist())
    if (
        cutoffs is not None and rows.horizons and groups is None
    ):  # a cutoff's horizons stay together
        made = cutoffs[order[: edges[-1] if rows.second else None]]
        edges = np.where(edges < len(made), made.searchsorted(made.take(edges, mode="clip")), edges)
    parts: list[Ints] = np.split(order, edges)
    if groups is not None:
        turns = np.unique(groups[order], return_index=True)[1].argsort().argsort()
        part_of_row = edges.searchsorted(turns, side="right")[groups[order]]
        parts = [order[part_of_row == part] for part in range(len(parts))]
        asked = Sizes(*map(len, parts[1:]))
    unused, train, calibration, test = parts
    too_far: tuple[str, ...] = ()
    if cutoffs is not None:
        in_time = times <= cutoffs[test[0]]
        train = train[times[train] <= cutoffs[np.append(calibration, test)[0]]]
        if rows.horizons and len(calibration):
            calibration, test, too_far = _with_one_mix(rows, calibration, test, in_time)
        calibration = calibration[in_time[calibration]]
        train, calibration = (p[np.argsort(times[p], kind="stable")] for p in (train, calibration))
    made = times[test] - 1 if cutoffs is None else cutoffs[test]
    kept = (len(np.unique(units[own])) for own in (train, calibration, test))
    clock = Clock(times[calibration], times[test], made)
    return Cut(unused, train, calibration, test, clock, asked, Sizes(*kept), too_far)


def _with_one_mix(
    rows: Rows, calibration: Ints, test: Ints, in_time: Bools
) -> tuple[Ints, Ints, tuple[str, ...]]:
    """Of horizons. Only the cutoffs calibrate whose truths all arrive `in_time` for the test.

    If there is none, both parts keep only the nearer horizons. The others are named.
    """
    assert rows.cutoffs is not None and rows.horizons
    cutoffs, codes, too_far = rows.cutoffs, rows.horizons.codes, np.empty(0, int)

    def complete(part: Ints) -> Ints:
        return part[~np.isin(cutoffs[part], cutoffs[part[~in_time[part]]])]

    first = calibration[cutoffs[calibration] == cutoffs[calibration[0]]]
    near = np.isin(codes, np.setdiff1d(codes[first], codes[first[~in_time[first]]]))
    if not len(complete(calibration)) and near[test].any():
        too_far = np.unique(codes[test[~near[test]]])
        calibration, test = calibration[near[calibration]], test[near[test]]
    return complete(calibration), test, tuple(rows.horizons.names[code] for code in too_far)


def timeline(rows: Rows, cut: Cut) -> Timeline:
    leads = (how.lead for how in rows.schema.by if how.lead) if rows.schema else ()
    return Timeline(
        ticks=_ticks(rows, cut.clock),
        dropped=len(rows) - sum(map(len, (cut.unused, cut.train, cut.calibration, cut.test))),
        backlog=None if rows.cutoffs is None else cut.clock.backlog,
        horizon_column=rows.horizon_column,
        series_column=rows.hints.series,
        horizons=rows.horizons.names if rows.horizons else (),
        horizon_unit=next((lead.unit for lead in leads if rows.horizon_column == HORIZON), ""),
    )


def periods(rows: Rows, cut: Cut) -> dict[str, tuple[str, str]]:
    """Each part's first and last time, as the file has them."""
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
    return {place: rows.stamps[time].decode() for place, time in clock.ticks.items()}


def overlap(rows: Rows, cut: Cut) -> Caveat | None:
    """Whole groups may go on long after the first test row. The test then says little of time."""
    if rows.groups is None:
        return None
    assert rows.times is not None
    known, tested = rows.times[np.append(cut.train, cut.calibration)], np.sort(cut.clock.times)
    if tested.searchsorted(known).mean() / len(tested) <= _MOST_OVERLAP:
        return None
    return Caveat(
        reason="the groups overlap in time, so the thresholds come from the very period in which "
        "they are tested",
        remedy="ask about the future with --time alone, and about new groups with --group alone",
        unmet=True,
    )


def check_cut(rows: Rows, cut: Cut) -> None:
    _refuse_an_empty_part(cut.asked, cut.sizes)
    if cut.too_far:
        warn(
            "The cutoffs are so few that no forecast of these horizons has its true value in time "
            f"to calibrate, so the study says nothing of them: {listing(cut.too_far)}.",
            FEW_CUTOFFS,
        )
    _warn_of_newcomers(rows, cut)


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


def _warn_of_newcomers(rows: Rows, cut: Cut) -> None:
    if not (column := rows.combinations):
        return
    earlier = column.codes[np.concatenate([cut.train, cut.calibration])]
    if new := [column.names[code] for code in np.setdiff1d(column.codes[cut.test], earlier)]:
        warn(
            f"These subgroups first appear among the test rows: {listing(new, 5)}. A -mondrian "
            "method has no calibration rows for them, so it gives them infinite intervals, or sets "
            "of every label. An online one starts once enough of their true values are known."
        )
