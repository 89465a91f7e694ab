"""The unit in which forecasts look ahead, and how far each one does."""

import numpy as np

from ..core.arrays import Array, Floats, Ints
from ..core.schema import Lead, Timing

_HOUR, _DAY = 3600, 86_400
_SECONDS = {"week": 7 * _DAY, "day": _DAY, "hour": _HOUR, "minute": 60, "second": 1}
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_BUSINESS_DAY, _FINEST = "business day", "millisecond"
_EPOCH = np.datetime64("1970-01-01")
_ROUNDING = 0.04  # of a unit; 2020.083 stands for a month of a year


def natural_unit(times: Array, cutoffs: Array) -> tuple[str, float]:
    """As the `unit` and `step` of a `Lead`, from each row's two dates or numbers.

    >>> days = np.array(["2024-01-31", "2024-02-29", "2024-03-31"], "datetime64[D]")
    >>> natural_unit(days[1:], days[:-1])
    ('month', 1)
    """
    stamps = np.unique(times)
    if times.dtype.kind != "M":
        whole = not (np.any(stamps % 1) and len(stamps) > 1)
        return "", 1 if whole else float(np.median(np.diff(stamps)))
    apart, ahead = np.diff(_seconds(stamps)), np.unique(_seconds(times) - _seconds(cutoffs))
    if _are_monthly(times, cutoffs, apart, ahead):
        months = np.append(np.diff(_months(stamps)), _months(times) - _months(cutoffs))
        return next(unit for unit, size in _MONTHS.items() if not np.any(months % size)), 1
    if _are_whole(np.append(apart, ahead), "week"):
        return "week", 1
    days = _days(np.union1d(stamps, cutoffs))
    if _are_whole(apart, "day") and np.is_busday(days).all() and len({*days.astype(int) % 7}) == 5:
        return _BUSINESS_DAY, 1
    fitting = (u for u in list(_SECONDS)[1:] if _are_whole(apart, u) or _are_whole(ahead, u))
    return next(fitting, _FINEST), 1


def _are_monthly(times: Array, cutoffs: Array, apart: Floats, ahead: Floats) -> bool:
    """Each month has one time, or else each row's two dates are the same day of their months."""
    stamps = np.unique(times)
    if len(np.unique(_months(stamps))) == len(stamps) > 1 and apart.min() >= 25 * _DAY:
        return not _are_whole(np.append(apart, ahead), "week")
    days = [(_days(own) - _days(own).astype("M8[M]")).astype(int) for own in (times, cutoffs)]
    same_day = np.array_equal(*np.minimum(days, 27))  # the ends of all months are alike
    return bool(same_day and ahead.any() and np.abs(ahead[ahead != 0]).min() >= 27 * _DAY)


def _are_whole(seconds: Floats, unit: str) -> bool:
    """A day has an hour more or less when summer time begins or ends."""
    count = np.rint(seconds / _SECONDS[unit])
    slack = np.where(count != 0, _summer_time(unit), 0) + 1e-4
    return bool(count.any() and np.all(np.abs(seconds - count * _SECONDS[unit]) <= slack))


def _summer_time(unit: str) -> int:
    return _HOUR if _SECONDS.get(unit, 0) >= _DAY else 0


def _seconds(stamps: Array) -> Floats:
    return (stamps - _EPOCH) / np.timedelta64(1, "s")


def _days(stamps: Array) -> Array:
    """The nearest, since a zone's midnight lies up to half a day from that of UTC."""
    return (stamps + np.timedelta64(12, "h")).astype("M8[D]")


def _months(stamps: Array) -> Ints:
    return _days(stamps).astype("M8[M]").astype(int)


def in_units(stamps: Array, lead: Lead) -> Floats:
    """Since some fixed moment."""
    if lead.unit in _MONTHS:
        return _months(stamps) / _MONTHS[lead.unit]
    if lead.unit == _BUSINESS_DAY:
        return np.busday_count(_EPOCH, _days(stamps) + 1).astype(float)  # a weekend is its Friday
    return _seconds(stamps) / _SECONDS.get(lead.unit, 0.001) if lead.unit else stamps / lead.step


def moments(stamps: Array, timing: Timing) -> Floats:
    """As plain numbers. Where truths arrive late, they count the units of that delay."""
    if timing.delay:
        return in_units(stamps, timing.lead)
    return _seconds(stamps) if stamps.dtype.kind == "M" else stamps.astype(float)


def slack_of(lead: Lead) -> float:
    """By so much of a unit, a distance may exceed a whole number and still count as that."""
    return _summer_time(lead.unit) / _SECONDS.get(lead.unit, 1) + 1e-3 if lead.unit else _ROUNDING


def distances(starts: Array, ends: Array, lead: Lead) -> Ints:
    """In whole units. One that has begun counts, as for a forecast that is made at noon."""
    return np.ceil(in_units(ends, lead) - in_units(starts, lead) - slack_of(lead)).astype(int)
