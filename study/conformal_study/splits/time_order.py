"""Where rows in time order are cut, and what a user must know of that cut."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Ints
from ..core.draw import Clock, Sizes, Timeline, horizons
from ..core.errors import FEW_CUTOFFS, InputError, listing, warn
from ..core.groupings import group_alike
from ..core.method import Caveat
from ..core.rows import Rows

_TICKS = 3
_MOST_OVERLAP = 0.05  # how often a row that trains or calibrates may be later than a test row
_NOTABLE = 0.2  # the share of the calibration rows whose loss can decide a study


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
    parts: list[Ints] = np.split(order, edges)
    if groups is not None:
        turns = np.unique(groups[order], return_index=True)[1].argsort().argsort()
        part_of_row = edges.searchsorted(turns, side="right")[groups[order]]
        parts = [order[part_of_row == part] for part in range(len(parts))]
    unused, train, calibration, test = parts
    asked = Sizes(len(train), len(calibration), len(test))

    def known_before(part: Ints, following: Ints) -> Ints:
        if cutoffs is None:
            return part
        known = part[times[part] <= cutoffs[following[0]]]
        return known[np.argsort(times[known], kind="stable")]

    train, calibration = known_before(train, calibration), known_before(calibration, test)
    made = times[test] - 1 if cutoffs is None else cutoffs[test]
    kept = [len(own if groups is None else np.unique(groups[own])) for own in (train, calibration)]
    clock = Clock(times[calibration], times[test], made)
    return Cut(unused, train, calibration, test, clock, asked, Sizes(kept[0], kept[1], sizes.test))


def timeline(rows: Rows, cut: Cut) -> Timeline:
    return Timeline(
        ticks=_ticks(rows, cut.clock),
        dropped=cut.asked.train + cut.asked.calibration - len(cut.train) - len(cut.calibration),
        backlog=None if rows.cutoffs is None else cut.clock.backlog,
        furthest=int(cut.clock.horizons.max()),
        horizon_column=_horizon_column(rows),
        series_column=rows.series_column,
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


def _horizon_column(rows: Rows) -> str:
    if rows.times is None or rows.cutoffs is None:
        return ""
    ahead = horizons(rows.times, rows.cutoffs)
    alike = (name for name, own in rows.subgroups.items() if group_alike(own.codes, ahead))
    return next(alike, "") if np.ptp(ahead) else ""


def _ticks(rows: Rows, clock: Clock) -> dict[int, str]:
    if rows.stamps is None:
        return {}
    places = np.linspace(0, len(clock.times) - 1, _TICKS).astype(int).tolist()
    return {place + 1: rows.stamps[clock.times[clock.order[place]]].decode() for place in places}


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
    _warn_of_few_cutoffs(rows, cut.asked, cut)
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


def _warn_of_few_cutoffs(rows: Rows, asked: Sizes, cut: Cut) -> None:
    lost = asked.calibration - len(cut.calibration)
    if (
        rows.cutoffs is None
        or lost <= _NOTABLE * asked.calibration
        or not np.ptp(cut.clock.horizons)
    ):
        return
    said = (
        f"{lost:,} of the {asked.calibration:,} calibration rows are dropped, since their true "
        "values came after the first test cutoff. They are mostly the far horizons, so coverage in "
        "time order may be low even if nothing has changed. Use a backtest with more cutoffs."
    )
    first = rows.cutoffs[cut.test[0]]
    later = int((rows.cutoffs > first).sum())
    if later and rows.groups is None and (rows.cutoffs >= first).sum() > asked.test:
        flag = f"--test {later}" if asked.train else f"--calibration {len(rows) - later}"
        said += f" The split also runs through one cutoff, which {flag} avoids."
    warn(said, FEW_CUTOFFS)
