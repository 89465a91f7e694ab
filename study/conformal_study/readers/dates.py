"""The ways in which text could be meant as dates. pandas does the parsing, one format at a time."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ..core.arrays import Array
from ..core.errors import InputError
from .typed import TEXT

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_FIELD = r"[qw]?\d+(?!\d)|[a-z]+(?![a-z])"
_DATE_AND_CLOCK = rf"(?i)^((?:{_FIELD})(?:[./\- ,]*(?:{_FIELD})){{1,2}})(?:[ t,:]+(.+))?$"
# With a month's name and a whole year, a date means the same in any arrangement.
_IN_WORDS = rf"(?=.*(?<![+\d])[12]\d{{3}}(?!\d))(?=.*(?<![a-z]){_MONTH})[a-z\d ,.:/+-]{{7,45}}"

# The fields of a date, whatever separates them.
_LAYOUTS = (
    *("%d %m %Y", "%m %d %Y", "%Y %m %d", "%m %Y"),
    *("%d %m %y", "%m %d %y", "%y %m %d"),
    *("%d %b %y", "%d %B %y", "%b %d %y", "%B %d %y"),
    *("%Y Q%m", "Q%m %Y", "%G W%V", "%G W%V %u"),
)
_SHAPES = (
    r"\d{1,2}[./-]\d{1,2}[./-](\d{4}|\d{2})([ t,].*)?",
    r"\d{4}[./-]\d{1,2}[./-]\d{1,2}([ t].*)?",
    r"\d{4}[/-]\d{1,2}|\d{1,2}[/-]\d{4}",
    rf"(\d{{1,2}}[ ./-]?{_MONTH}[a-z]*|{_MONTH}[a-z]*[ ./-]\d{{1,2}},?)[ ./-]?\d{{2}}([ ,:].*)?",
    r"\d{4}[ ./-]?(q[1-4]|w\d{1,2}(-\d)?)|q[1-4][ ./-]?\d{4}",
    _IN_WORDS,
)
_DATE = re.compile("|".join(_SHAPES), re.IGNORECASE)

# Dates that are numbers too, but sort in another order as such.
_YEAR = r"(?:1[6-9]|2[01])\d\d"
_NUMBER_SHAPES = {
    "%d%m%Y": rf"\d{{3,4}}{_YEAR}",
    "%m%d%Y": rf"\d{{3,4}}{_YEAR}",
    "%m%Y": rf"\d{{1,2}}{_YEAR}",
    "%d%m%y": r"\d{5,6}",
    "%m%d%y": r"\d{5,6}",
    "%y%m%d": r"\d{5,6}",
    "%m.%Y": r"\d{1,2}\.(?:1[6-9]|2[01]?)\d{0,2}",  # a number has lost the zeros that end a year
    "%Y.%m": rf"{_YEAR}\.(?:[1-9]|1[0-2])",
}
_YEAR_FIRST = {"%Y%m%d": r"[01]\d[0-3]\d", "%Y%m": r"[01]\d", "%G%V": r"[0-5]\d"}  # after the year
# Hours ahead of UTC, for the names that tell summer time from winter time. pandas knows none.
_ZONES = {"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "AEST": 10}
_ZONES |= {"AEDT": 11, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6}
_ZONES |= {"PST": -8, "PDT": -7}
_NAMED_ZONE = re.compile(rf"(?<=[\dM]) ({'|'.join(_ZONES)})$")


@dataclass(frozen=True)
class Reading:
    format: str  # as in strptime
    times: Array  # NaT where the text does not fit

    @property
    def whole(self) -> bool:
        return not pd.isna(self.times).any()

    @property
    def takes_days_for_years(self) -> bool:
        """Two digits that run from exactly 01 to 31 are the days of a month."""
        return "%y" in self.format and self._years[[0, -1]].tolist() == [2001, 2031]

    @property
    def century_in_doubt(self) -> bool:
        """strptime takes 68 for 2068 and 69 for 1969. That fits if the widest gap is there."""
        if "%y" not in self.format:
            return False
        return bool(np.diff(self._years).max(initial=0) >= 100 - np.ptp(self._years))

    @property
    def unevenness(self) -> float:
        """Months that are taken for the days of January leave a gap in every year."""
        gaps = np.diff(np.unique(self.times)).astype(float)
        return float(gaps.max() / gaps.mean()) if len(gaps) else 1.0

    @property
    def _years(self) -> Array:
        return np.unique(pd.DatetimeIndex(self.times).year)


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(plain_zones(text)))


def stated_reading(text: pd.Series, form: str) -> Reading:
    try:
        return Reading(form, _parsed(_with_lost_zeros(text, form), form))
    except (ValueError, re.error) as error:
        raise InputError(f"The time format '{form}' cannot be used: {error}.") from None


def date_readings(text: pd.Series) -> list[Reading]:
    """Every reading that fits any of the dates, whole or not."""
    if (iso := _unambiguous(text)).whole:
        return [iso]
    text = text.map(plain_zones)
    words = text.where(text.map(re.compile(_IN_WORDS, re.IGNORECASE).fullmatch).notna())
    parts = text.str.extract(_DATE_AND_CLOCK)
    rows, dates = pd.factorize(parts[0].fillna(""))
    fields = pd.Series([" ".join(re.findall(_FIELD, date.lower())) for date in dates], dtype=TEXT)
    midnight = "2000-01-01"
    clocks = _parsed(f"{midnight} " + parts[1].fillna(""), "mixed") - np.datetime64(midnight)
    readings = [
        Reading(_as_written(layout, *parts.iloc[0]), _parsed(fields, layout)[rows] + clocks)
        for layout in _LAYOUTS
    ]
    if any(reading.whole for reading in readings):
        return readings
    known = _unambiguous(text).times
    return [Reading("", np.where(pd.isna(known), _parsed(words, "mixed"), known)), *readings]


def year_first_reading(text: pd.Series) -> Reading | None:
    """Numbers such as 202412 are in order as they are, but 202501 is only a month later."""
    fits = (f for f, rest in _YEAR_FIRST.items() if text.str.fullmatch(rf"(19|20)\d\d{rest}").all())
    return next((reading for form in fits if (reading := stated_reading(text, form)).whole), None)


def number_readings(text: pd.Series) -> list[Reading]:
    """The ways in which all of these numbers are dates too."""
    forms = [form for form, shape in _NUMBER_SHAPES.items() if text.str.fullmatch(shape).all()]
    return [reading for form in forms if (reading := stated_reading(text, form)).whole]


def _unambiguous(text: pd.Series) -> Reading:
    return Reading("", _parsed(text.where(text.str.match(r"\d")), "ISO8601"))  # but not "now"


def _parsed(text: pd.Series, form: str) -> Array:
    """In the unit that pandas chooses. Nanoseconds would reach only from 1677 to 2262."""
    if re.search("%[UVW]", form) and not re.search("%[aAuw]", form):
        text, form = text + " 1", f"{form} %u"  # strptime heeds a week only with a day in it
    times = pd.to_datetime(text, format=form, utc=True, errors="coerce")
    found = times.dt.tz_localize(None).to_numpy()
    if "q%m" in form.lower():  # strptime has no quarters, so it has read them as months
        months, years = found.astype("M8[M]"), found.astype("M8[Y]")
        return (years + 3 * (months - years)).astype(found.dtype)
    return found


def plain_zones(text: str) -> str:
    """GMT+0200 becomes +0200. pandas would follow POSIX, and take it for two hours behind."""
    text = _NAMED_ZONE.sub(lambda m: f" {_ZONES[m[1]]:+03}:00", text)
    return re.sub(r"(?i)(?:GMT|UTC) ?([+-][\d:]+)(?: \(.*\))?", r"\1", text)


def _with_lost_zeros(text: pd.Series, form: str) -> pd.Series:
    """As a number, 01022012 has lost its first zero, and 10.2010 its last."""
    if form == "%m.%Y":
        return text.str.replace(r"(?<=\.)\d{1,3}$", lambda m: m[0].ljust(4, "0"), regex=True)
    example = pd.Timestamp("2000-10-10 10:10:10").strftime(form)
    return text.str.zfill(len(example)) if example.isdigit() else text


def _as_written(layout: str, date: object, clock: object) -> str:
    """The format of a date with these separators and this time of day, to suggest to the user."""
    fields = iter(layout.split())
    form = re.sub(_FIELD, lambda _: next(fields, ""), str(date).lower())
    if not isinstance(clock, str):
        return form
    guess = guess_datetime_format(f"2000-01-01 {clock}") or "%Y-%m-%d %H:%M"
    return form + guess.removeprefix("%Y-%m-%d")
