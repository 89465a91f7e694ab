"""What a column seems to be, by its name and its values: an id, a date, a code or a horizon."""

import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..core.arrays import Bools, Floats, Ints
from ..core.errors import CUTOFFS, InputError, warn
from ..core.groupings import count_distinct, group_alike
from ..core.rows import FEWEST_GROUPS
from ..core.schema import Hints
from ..core.source import Request
from . import typed
from .numerals import MISSING
from .sheet import Sheet, SheetColumn, name_key
from .times import TimeColumns, Times, looks_like_dates, read_times

_ROW_ID = re.compile(r"(^|[^a-z])(id|index|idx|row|rownames|key|unnamed|column \d+)($|[^a-z])")
_WHO = (
    "subject|patient|customer|cust|user|person|individual|participant|respondent|client|account"
    "|household|family|employee|student|speaker|author|device|animal|firm|company|member|session"
    "|hospital|clinic|school|store|driver"
)
_GROUP_NAME = re.compile(
    rf"(.*[^a-z])?(id|uuid|guid)|id[^a-z].*|({_WHO})[^a-z]?(id|no|nr|num|number|code|key|name)?"
)
_CUTOFF = re.compile(
    r"(.*[^a-z])?cut.?off.*|(forecast.?origin|origin.?(date|time)|as.?of).*"
    r"|(reference|forecast).?date"
    r"|(issued?|made|predicted).?(at|on|date|time)"
)
_CODE = re.compile(r"[a-z]+[-_ ]?\d{3,}|[0-9a-f-]{12,}")  # such as C0412, or a hash
_CODE_NAME = re.compile(r"(.*[^a-z])?(code|zip|sku|branch|shop|site|no|nr)|(zip|post|postal).?code")
_DATE_NAME = re.compile(r"(.*[^a-z])?(date|datetime|timestamp)")  # even if it holds numbers
_BIRTH = re.compile(r".*(birth|born).*|dob")
_YES_OR_NO = {"0", "1", "0.0", "1.0", "true", "false", "yes", "no", "y", "n"}
_HORIZON = re.compile(r".*(horizon|ahead).*|f?h|(forecast.?)?(steps?|lead(.?time)?)")
_SERIES = re.compile(r"(series|ts|item|sku|product|sensor|station|meter|site).?(id|no|nr|code)?")
_NO_FORECAST = re.compile(r"cutoff|horizon|h|.*-(lo|hi)-[\d.]+")
_LEAST_FILLED = 0.1  # of all pairs of a series and a time, the share that a panel has
_FEWEST_ROWS = 50  # of a series, on average


def look_for_hints(
    sheet: Sheet,
    request: Request,
    unused: list[str],
    by: Collection[str],
    timing: TimeColumns | None,
) -> Hints:
    """Dropping a column does not make rows independent, so dropped ones count."""
    if timing:  # the latest rows are the mix of new and known ids that the future will bring
        cutoff = "" if timing.cutoff else _find_cutoffs(sheet, timing, request, [*unused, *by])
        return Hints(cutoff=cutoff, series=_series_column(sheet, unused))
    ids = {column: count for column in unused if (count := _repeated_ids(sheet, column))}
    column = min(ids, key=lambda column: ids[column] < FEWEST_GROUPS, default="")
    dates = [column for column in unused if _is_date(sheet, column)]
    dates = [column for column in dates if not _names_cutoffs(column)] or dates
    return Hints(repeated_id=column, id_values=ids.get(column, 0), dates=tuple(dates))


def _find_cutoffs(sheet: Sheet, timing: TimeColumns, request: Request, unused: list[str]) -> str:
    """A column that is sure to hold them, if it would change the study. Others get a warning."""
    dated = (c for c in unused if _names_cutoffs(c) or looks_like_dates(sheet.frame[c]))
    for column in sorted(dated, key=lambda column: not _names_cutoffs(column)):
        every = np.ones(len(sheet.frame), bool)
        tried = replace(timing, cutoff=SheetColumn(sheet, column), kept=every)
        furthest = stamps = 0
        found = _quietly(tried, request.time_format)
        if found and found.cutoffs is not None and np.ptp(found.cutoffs):
            furthest, stamps = int((found.times - np.floor(found.cutoffs)).max()), len(found.stamps)
        # A date of birth lies before every time too, but far before.
        earlier = found and not found.timing.delay and 0 < furthest <= stamps / 2
        if not (_names_cutoffs(column) or earlier):
            continue
        if 0 < furthest <= (request.horizon or 1):
            return ""
        if furthest and _names_cutoffs(column) and not request.horizon:
            return column
        warn(
            f"Column '{column}' looks like a cutoff, the time at which a forecast was made. If it "
            f'is, pass --cutoff "{column}"{" in place of --horizon" * bool(request.horizon)}. '
            "Without that, thresholds use true values that may not have been known by then.",
            CUTOFFS,
        )
        return ""
    return ""


def _quietly(columns: TimeColumns, time_format: str = "") -> Times | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return read_times([columns], time_format)
    except InputError:
        return None


def _series_column(sheet: Sheet, unused: list[str]) -> str:
    """One whose values each have enough rows to be looked at."""
    named = (c for c in unused if _names_series(c) and not typed.holds_lists(sheet.frame[c]))
    most = len(sheet.frame) / _FEWEST_ROWS
    return next((column for column in named if 1 < sheet.frame[column].nunique() <= most), "")


def one_series(
    sheets: Sequence[Sheet], columns: Sequence[str], times: Ints, among: Bools
) -> tuple[Bools, list[str]]:
    """Some of the rows `among`, such that few share a time, and the values that single them out."""
    found, names = among.copy(), []
    for column in (column for column in columns if all(own.has([column]) for own in sheets)):
        cells = pd.concat([own.frame[own.find(column)].astype(str) for own in sheets])
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        counts = np.bincount(codes[found])
        divides = count_distinct(times[found], codes[found]) > count_distinct(times[found])
        if divides and counts.max() >= count_distinct(times[found]) / 2:
            found &= codes == counts.argmax()
            names.append(f"{column} = {values[counts.argmax()]}")
    return found, names


def is_row_id(sheet: Sheet, column: str, numbers: Floats | None) -> bool:
    """Whether nearly every row has a value of its own, which is no measurement."""
    cells = sheet.cells(column)
    if typed.is_time(cells) or looks_like_dates(cells) or cells.nunique() < 0.95 * len(cells):
        return False
    if numbers is None:
        return True
    if np.any(np.nan_to_num(numbers) % 1):
        return False
    in_order, dense = np.all(np.diff(numbers) > 0), np.ptp(numbers) < 1.1 * len(numbers)
    return bool(in_order or dense or names_row_ids(column))


def names_row_ids(column: str) -> bool:
    return bool(_ROW_ID.search(name_key(column)))


def is_no_forecast(column: str) -> bool:
    """Whether its name leaves no doubt. One such as week_ahead may well hold forecasts."""
    return is_id_name(column) or bool(_NO_FORECAST.fullmatch(name_key(column)))


def _names_series(column: str) -> bool:
    return is_id_name(column) or bool(_SERIES.fullmatch(name_key(column)))


def names_codes(column: str) -> bool:
    return _names_series(column) or bool(_CODE_NAME.fullmatch(name_key(column)))


def is_series_or_horizon(column: SheetColumn, found: Times) -> bool:
    """Each value of such a column is a subgroup, however many there are."""
    values = pd.factorize(column.cells, use_na_sentinel=False)[0]
    moment = [found.times]
    if found.horizons is not None:
        moment.append(found.horizons - found.horizons.min())
        if group_alike(values, moment[1]):
            return True
    numbers = column.sheet.numbers_unless_codes(column.name)
    if numbers is not None and np.any(np.nan_to_num(numbers) % 1):
        return False
    if _names_series(column.name) or _HORIZON.fullmatch(name_key(column.name)):
        return True
    # In a panel, the series tells apart the many rows of one moment.
    rows, moments = len(values), count_distinct(*moment)
    filled = rows >= max(2, _LEAST_FILLED * count_distinct(values)) * moments
    return filled and count_distinct(values, *moment) >= 0.99 * rows


def _is_date(sheet: Sheet, column: str) -> bool:
    """One that may say when the row arose, as a date of birth does not."""
    dated = looks_like_dates(sheet.frame[column]) or _DATE_NAME.fullmatch(name_key(column))
    if not dated or _BIRTH.fullmatch(name_key(column)) or typed.holds_lists(sheet.frame[column]):
        return False
    return bool(sheet.frame[column].nunique() > 1)


def is_id_name(column: str) -> bool:
    return bool(_GROUP_NAME.fullmatch(name_key(re.sub(r"(?<=[a-z])(?=I[dD]$)", " ", column))))


def _names_cutoffs(column: str) -> bool:
    return bool(_CUTOFF.fullmatch(name_key(column)))


def _repeated_ids(sheet: Sheet, column: str) -> int:
    """How many it has, or 0 if it does not look like such a column."""
    cells = sheet.frame[column]
    sample = [name_key(cell) for cell in cells.iloc[:20]]
    if is_id_name(column):
        plausible = not any(re.search(r"\d[.,]\d*[1-9]", cell) for cell in sample)
    else:
        plausible = all(_CODE.fullmatch(cell) for cell in sample)
    if not plausible or typed.holds_lists(cells):
        return 0
    values = {name_key(value) for value in cells.dropna().unique()} - {*MISSING}
    return len(values) if 1 < len(values) < 0.95 * len(cells) and values - _YES_OR_NO else 0
