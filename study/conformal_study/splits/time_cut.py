"""Where rows in time order are cut, and what a user must know of that cut."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Ints
from ..core.clock import Clock
from ..core.draw import Sizes
from ..core.errors import FEW_CUTOFFS, InputError, listing, warn
from ..core.rows import Rows

_NOTABLE = 0.2  # the share of the calibration rows whose loss can decide a study


@dataclass(frozen=True)
class Cut:
    """The positions of each part's rows. If the parts do not take all, the earliest are unused."""

    unused: Ints
    train: Ints
    calibration: Ints
    test: Ints
    clock: Clock

    @property
    def sizes(self) -> Sizes:
        return Sizes(len(self.train), len(self.calibration), len(self.test))


def cut_in_time(rows: Rows, sizes: Sizes) -> Cut:
    """`rows` are sorted by time. With cutoffs, they are cut in the order of those."""
    times, cutoffs = rows.times, rows.cutoffs
    assert times is not None
    order = np.arange(len(rows)) if cutoffs is None else np.argsort(cutoffs, kind="stable")
    edges = len(rows) - np.cumsum([sizes.test, sizes.calibration, sizes.train])[::-1]
    parts: list[Ints] = np.split(order, edges)
    unused, train, calibration, test = parts
    if cutoffs is None:
        clock = Clock.one_step_ahead(times[edges[1] :], sizes.calibration)
        return Cut(unused, train, calibration, test, clock)

    def known_before(part: Ints, following: Ints) -> Ints:
        known = part[times[part] <= cutoffs[following[0]]] if len(following) else part
        return known[np.argsort(times[known], kind="stable")]

    train, calibration = known_before(train, calibration), known_before(calibration, test)
    clock = Clock(times[calibration], times[test], cutoffs[test])
    return Cut(unused, train, calibration, test, clock)


def check_cut(rows: Rows, asked: Sizes, cut: Cut) -> None:
    _refuse_an_empty_part(asked, cut.sizes)
    _warn_of_few_cutoffs(rows, asked, cut)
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
    if later and (rows.cutoffs >= first).sum() > asked.test:
        flag = f"--test {later}" if asked.train else f"--calibration {len(rows) - later}"
        said += f" The split also runs through one cutoff, which {flag} avoids."
    warn(said, FEW_CUTOFFS)
