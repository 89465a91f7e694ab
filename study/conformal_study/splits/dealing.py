"""Deal a source's rows as a sampling design says. Every way to do so stands here."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Ints
from ..core.claims import GROUP_LEAKAGE, GROUPED, LEAKAGE, SECOND_FILE, TIME_ORDER
from ..core.draw import Clock, Draw, Sizes, Timeline
from ..core.errors import InputError
from ..core.method import Caveat
from ..core.rank_rule import as_typed
from ..core.rows import GROUP, SAVED, Rows
from ..core.sampling import ALL, SECOND, UNDIVIDED, Sampling
from ..core.source import Source
from ..core.streams import Streams, generators
from .time_order import Cut, check_cut, cut_in_time, overlap, periods, timeline

Seeds = Sequence[Streams]
Sizing = Callable[[int], Sizes]  # from the number of rows or groups
Leakage = bool | str  # true, or "groups"
_STREAM = "split"
_TRAIN, _CALIBRATION, _TEST, _UNUSED = range(4)
_SHARED = 4  # so many test rows that all seeds share count as one row of work


@dataclass(frozen=True)
class Dealer:
    """A sampling design, set up for one source."""

    sampling: Sampling
    sizes: Sizes
    deal: Callable[[Rows, Seeds], Draw]
    breaches: frozenset[str] = frozenset()
    many_seeds: bool = False  # whether one draw can hold several seeds
    periods: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # first and last times
    timeline: Timeline | None = None
    caveat: Caveat | None = None  # it stands in the way of every method
    cut: Callable[[Rows], Cut] | None = None  # in time order

    @property
    def rows_of_a_seed(self) -> int:
        """About how much work one is. Test rows that all seeds share cost little."""
        shared = _SHARED if self.sampling.tested == ALL else 1
        return max(1, self.sizes.calibration + self.sizes.test // shared)


def dealer(source: Source, sampling: Sampling, sizing: Sizing, leakage: Leakage = False) -> Dealer:
    """With `leakage`, the model also trains on the calibration rows, or on their groups."""
    sizes, by_row = sizing(source.count), sampling.unit != GROUP
    found = Dealer(
        sampling=sampling,
        sizes=sizes,
        deal=partial(_deal, sampling, sizing, sizes, leakage),
        breaches=breaches(source, sampling, leakage),
        many_seeds=source.fixed is not None and by_row and sampling.is_random and not sizes.train,
    )
    if sampling.is_random or not sampling.in_time:
        return found
    rows = source.example or source.make(sizes, Streams(0, 0))
    cut = cut_in_time(rows, sizes)
    check_cut(rows, cut)
    return replace(
        found,
        sizes=cut.sizes,
        periods=periods(rows, cut),
        timeline=timeline(rows, cut),
        caveat=overlap(rows, cut),
        cut=partial(cut_in_time, sizes=sizes),
    )


def undivided(source: Source) -> Dealer:
    """For the data of an experiment. Saved ones hold all seeds at once."""
    saved = SAVED in source.offers
    return Dealer(Sampling(tested=UNDIVIDED), Sizes(0, 0, 0), _whole, many_seeds=saved)


def breaches(source: Source, sampling: Sampling, leakage: Leakage = False) -> frozenset[str]:
    """Why the calibration rows and the test rows are not exchangeable, if they are not.

    A file is one series, which may have changed in any way. A generator says if it has.
    """
    single_rows = source.fixed is not None and len(source.fixed) == source.count
    broken = {
        GROUPED: sampling.unit == GROUP and not single_rows,
        TIME_ORDER: sampling.in_time and source.fixed is not None and not sampling.shuffled,
        SECOND_FILE: sampling.tested == SECOND and not sampling.shuffled,
        GROUP_LEAKAGE if leakage == "groups" else LEAKAGE: leakage,
    }
    return source.breaches.union(breach for breach in broken if broken[breach])


def shuffled(count: int, streams: Streams) -> Ints:
    return streams(_STREAM).permutation(count)


def _deal(
    sampling: Sampling, sizing: Sizing, sizes: Sizes, leakage: Leakage, rows: Rows, seeds: Seeds
) -> Draw:
    if rows.groups is not None:  # a generator may draw more of them in one seed than in another
        sizes = sizing(int(rows.groups.max()) + 1)
    if sampling.tested == ALL:
        return _resampled(sizes, rows, seeds)
    if sampling.shuffled:
        return _yardstick(sampling, sizes, leakage, rows, seeds)
    if sampling.in_time:
        cut = cut_in_time(rows, sizes)
        draw = _drawn(rows, cut.train, cut.calibration, cut.test, leakage, seeds)
        return replace(draw, clock=cut.clock, given=sampling.tested == SECOND, in_own_order=True)
    if sampling.tested == SECOND:
        return _two_files(sizes, leakage, rows, seeds)
    return _at_random(sizes, leakage, rows, seeds)


def _drawn(
    rows: Rows, train: Ints, calibration: Ints, test: Ints, leakage: Leakage, seeds: Seeds
) -> Draw:
    """Saved outputs stay in place, so that all seeds and designs share their predictions."""
    if not len(train):
        return Draw(rows.take(slice(0)), rows, calibration[None], test[None], seeds)
    dealt = rows.take(np.concatenate([train, calibration, test]))
    return Draw.in_order(dealt, len(train), len(calibration), leakage is True, seeds)


def _whole(rows: Rows, seeds: Seeds) -> Draw:
    none = np.empty((1, 0), int)
    return Draw(rows, rows, none, none, seeds)


def _at_random(sizes: Sizes, leakage: Leakage, rows: Rows, seeds: Seeds) -> Draw:
    if rows.groups is not None:
        return _groups_at_random(sizes, leakage, rows, rows.groups, seeds)
    if sizes.train:
        dealt = rows if rows.in_random_order else rows.take(shuffled(len(rows), seeds[0]))
        return Draw.in_order(dealt, sizes.train, sizes.calibration, bool(leakage), seeds)
    calibration = np.empty((len(seeds), sizes.calibration), dtype=np.intp)
    test = np.empty((len(seeds), sizes.test), dtype=np.intp)
    for index, rng in enumerate(generators(seeds, _STREAM)):
        order = rng.permutation(len(rows))
        calibration[index], test[index] = order[: sizes.calibration], order[-sizes.test :]
    return Draw(rows.take(slice(0)), rows, calibration, test, seeds)


def _groups_at_random(
    sizes: Sizes, leakage: Leakage, rows: Rows, groups: Ints, seeds: Seeds
) -> Draw:
    """With `leakage = "groups"`, only the test groups stay whole."""
    rng, shares = seeds[0](_STREAM), [sizes.train, sizes.calibration, sizes.test]
    unused = groups.max() + 1 - sum(shares)
    part_of_group = rng.permutation(np.repeat(np.arange(_UNUSED + 1), [*shares, unused]))
    order = rng.permutation(len(rows))  # a model may need its rows in random order
    parts = part_of_group[groups[order]]
    train, calibration, test = (order[parts == part] for part in (_TRAIN, _CALIBRATION, _TEST))
    if leakage == "groups":
        seen = order[parts < _TEST]
        calibrating = max(1, len(seen) * sizes.calibration // (sizes.train + sizes.calibration))
        calibration, train = np.split(seen, [calibrating])
    return _drawn(rows, train, calibration, test, leakage, seeds)


def _two_files(sizes: Sizes, leakage: Leakage, rows: Rows, seeds: Seeds) -> Draw:
    """The first file trains and calibrates, and every row of the second is tested."""
    places, in_first = np.arange(len(rows)), sizes.train + sizes.calibration
    units = places if rows.groups is None else rows.groups
    first, second = np.split(places, [np.count_nonzero(units < in_first)])
    trains = shuffled(in_first, seeds[0])[units[first]] < sizes.train
    train = seeds[0]("order of training rows").permutation(first[trains])
    return replace(_drawn(rows, train, first[~trains], second, leakage, seeds), given=True)


def _yardstick(
    sampling: Sampling, sizes: Sizes, leakage: Leakage, rows: Rows, seeds: Seeds
) -> Draw:
    """Shuffled rows are revealed at their series' pace, but without cutoffs."""
    if sampling.tested == SECOND and rows.weights is not None:
        rows = rows.once(_weighing_the_same)
    draw = _at_random(sizes, leakage, rows, seeds)
    if rows.times is None:
        return draw
    n, m = draw.calibration.shape[1], draw.test.shape[1]
    return replace(draw, clock=Clock.one_step_ahead(rows.once(_rising_times)[-(n + m) :], n))


def _weighing_the_same(rows: Rows) -> Rows:
    """Once two files are shuffled together, no row is more common among the test rows."""
    return replace(rows, weights=np.ones((len(rows), 1)))


def _rising_times(rows: Rows) -> Ints:
    assert rows.times is not None
    return np.sort(rows.times)  # two files may overlap


def _resampled(sizes: Sizes, rows: Rows, seeds: Seeds) -> Draw:
    """The rows that do not train are all tested, and the calibration rows are drawn from them.

    They are then the population that the calibration rows come from. So a seed's figures are the
    true ones of its threshold, where a test sample would only estimate them.
    """
    train, held = rows.take(slice(0)), rows
    if sizes.train:
        draw = _at_random(Sizes(sizes.train, 0, sizes.test), False, rows, seeds)
        train, held = draw.train, draw.held
        if held.groups is None:  # a generator may have drawn calibration rows of their own
            held = held.take(slice(sizes.test))
    drawn = np.stack(
        [own("resample").integers(sizes.test, size=sizes.calibration) for own in seeds]
    )
    test = np.broadcast_to(np.arange(len(held)), (len(seeds), len(held)))
    if held.groups is None:
        return Draw(train, held, drawn, test, seeds)
    members = held.once(_rows_of_each_group)
    chosen = [members[group] for group in drawn[0].tolist()]
    copies = np.repeat(np.arange(len(chosen)), list(map(len, chosen)))
    return Draw(train, held, np.concatenate(chosen)[None], test, seeds, copies=copies)


def _rows_of_each_group(rows: Rows) -> list[Ints]:
    assert rows.groups is not None
    order = np.argsort(rows.groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(rows.groups[order])) + 1)


_MOST_DRAWN = 10**7


def sizes_of(count: int, *, sampling: Sampling, trains: bool, test: Any, calibration: Any) -> Sizes:
    """For `count` rows or groups, from the keys `test` and `calibration`.

    With training, `test` is taken from all and `calibration` from the rest, and what remains
    trains. Without it, `calibration` is taken from all, and the rest is tested, up to `test`.

    >>> sizes_of(1000, sampling=Sampling(), trains=True, test=0.1, calibration=0.2)
    Sizes(train=720, calibration=180, test=100)
    """
    unit, tests_all = sampling.unit, sampling.tested == ALL
    if trains:
        tested = _amount("test", test, count, unit)
        if tested >= count:
            raise _none_left("test", test, "calibration or training", count, unit)
        calibrating = _amount("calibration", calibration, count - tested, unit)
        if calibrating >= count - tested:
            raise _none_left("calibration", calibration, "training", count - tested, unit)
        return Sizes(count - tested - calibrating, calibrating, tested + tests_all * calibrating)
    calibrating = _amount("calibration", calibration, count, unit)
    if tests_all:  # so more than there are may calibrate
        if calibrating > max(count, _MOST_DRAWN):
            raise InputError(f"split.calibration can be at most {max(count, _MOST_DRAWN):,}.")
        return Sizes(0, calibrating, count)
    if calibrating >= count:
        raise _none_left("calibration", calibration, "test", count, unit)
    most = count if test is None else _amount("test", test, count, unit)
    return Sizes(0, calibrating, min(count - calibrating, most))


def _amount(part: str, value: Any, count: int, unit: str) -> int:
    is_count = type(value) is int and value >= 0
    if not (is_count or (type(value) is float and 0 <= value < 1)):
        raise InputError(
            f"split.{part} cannot be {value!r}: give a whole number of {unit}s, such as 500, "
            "or a share between 0 and 1, such as 0.2."
        )
    amount = value if is_count else math.floor(as_typed(value) * count)
    if amount == 0:
        raise _none_left(part, value, part, count, unit)
    return amount


def _none_left(part: str, value: Any, lacking: str, count: int, unit: str) -> InputError:
    return InputError(
        f"split.{part} = {value} leaves no {lacking} {unit}s: there are {count:,} {unit}s to take "
        "it from."
    )
