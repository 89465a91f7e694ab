"""Columns that suggest a mistake in a study: row ids, and structure that the split ignores."""

import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..core.arrays import Floats, Ints
from ..core.draw import horizons
from ..core.errors import CUTOFFS, DATES, REPEATED_ID, InputError, warn
from ..core.groupings import count_distinct, group_alike
from ..core.rows import CUTOFF, GROUP, TIME
from ..core.source import Request
from . import typed
from .names import distinct_ids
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
    r"|(issued?|made|predicted).?(at|on|date|time)"
)
_CODE = re.compile(r"[a-z]+[-_ ]?\d{3,}|[0-9a-f-]{12,}")  # such as C0412, or a hash
_FEWEST_GROUPS = 20  # a column with fewer values is an ordinary category
_HORIZON = re.compile(r".*(horizon|ahead).*|f?h|(forecast.?)?(steps?|lead(.?time)?)")
_SERIES = re.compile(r"(series|ts|item|sku|product|sensor|station|meter|site).?(id|no|nr|code)?")
_NO_FORECAST = re.compile(r"cutoff|horizon|h|.*-(lo|hi)-[\d.]+")
_LEAST_FILLED = 0.1  # of all pairs of a series and a time, the share that a panel has
_FEWEST_ROWS = 50  # of a series, on average


@dataclass(frozen=True)
class Hints:
    """What the columns say that a study does not ask for."""

    repeated_id: str = ""
    could_split_by: dict[str, str] = field(default_factory=dict)  # columns, by key of [split]
    series: str = ""  # a column that tells the series of a panel apart


def look_for_hints(
    sheet: Sheet,
    request: Request,
    unused: list[str],
    by: Collection[str],
    group: SheetColumn | None,
    timing: TimeColumns | None,
) -> Hints:
    """Warn of each. Dropping a column does not make rows independent, so dropped ones count."""
    ids = "" if group else repeated_id(sheet, unused)
    if timing:  # the latest rows are the mix of new and known ids that the future will bring
        cutoff = "" if timing.cutoff else _suggest_cutoffs(sheet, timing, request, [*unused, *by])
        return Hints(ids, {CUTOFF: cutoff} if cutoff else {}, _series_column(sheet, unused))
    if request.test_file is not None:  # the user has said which rows are tested
        return Hints(ids)
    dates = next((c for c in sorted(unused, key=_names_cutoffs) if _is_date(sheet, c)), "")
    found = {
        GROUP: ids and _suggest_group(SheetColumn(sheet, ids)),
        TIME: dates and _suggest_time(SheetColumn(sheet, dates), group),
    }
    return Hints(ids, {key: column for key, column in found.items() if column})


def repeated_id(sheet: Sheet, unused: list[str]) -> str:
    return next((column for column in unused if _is_group(sheet, column)), "")


def _suggest_group(column: SheetColumn) -> str:
    """Returns the column's name, if --group would accept it."""
    ids = distinct_ids(column.cells)
    complete = bool((ids.codes >= 0).all())
    warn(
        f"Column '{column.name}' looks like a repeated id: {len(ids.names):,} values in "
        f"{len(ids.codes):,} rows. A split by row puts the same one among the training, "
        "calibration and test rows, and can hide that new ones fare worse."
        + ("" if complete else " Some rows have none, which a split by group would need."),
        REPEATED_ID,
    )
    return column.name if complete else ""


def _suggest_time(column: SheetColumn, group: SheetColumn | None) -> str:
    """Returns the column's name, if --time would accept it and then test on later rows."""
    found, remedy = _quietly(TimeColumns(column, None, np.ones(len(column.cells), bool))), ""
    if not found:
        remedy = " To test on those, first give every row its date, written like 2024-01-31."
    elif group and _start_together(found.times, distinct_ids(group.cells).codes):
        remedy = (
            " Most groups start at the same time, so to test on those, run a second study in time "
            "order, without the groups."
        )
    warn(
        f"Column '{column.name}' looks like a date. A split at random mixes past and future, and "
        f"can hide that later rows fare worse.{remedy}",
        DATES,
    )
    return "" if remedy else column.name


def _start_together(times: Ints, groups: Ints) -> bool:
    starts = pd.Series(times).groupby(groups).min()
    return bool(starts.median() == starts.min())


def _suggest_cutoffs(sheet: Sheet, timing: TimeColumns, request: Request, unused: list[str]) -> str:
    """Warn of a column of cutoffs that is not used. Returns it, if it would change the study."""
    dated = (c for c in unused if _names_cutoffs(c) or looks_like_dates(sheet.frame[c]))
    for column in sorted(dated, key=lambda column: not _names_cutoffs(column)):
        every = np.ones(len(sheet.frame), bool)
        tried = replace(timing, cutoff=SheetColumn(sheet, column), kept=every)
        furthest = stamps = 0
        if (found := _quietly(tried, request.time_format)) and found.cutoffs is not None:
            furthest, stamps = int(horizons(found.times, found.cutoffs).max()), len(found.stamps)
        # A date of birth lies before every time too, but far before.
        if not (_names_cutoffs(column) or 0 < furthest <= stamps / 2):
            continue
        said = f"Column '{column}' looks like a cutoff, the time at which a forecast was made."
        if request.horizon:
            if furthest > request.horizon:
                ahead = f"It gives horizons of up to {furthest:,}, so --horizon {request.horizon}"
                remedy = f'Pass --cutoff "{column}" in its place.'
                warn(f"{said} {ahead} uses true values too early. {remedy}", CUTOFFS)
            return ""
        warn(
            f'{said} If it is, pass --cutoff "{column}". Without that, each threshold uses all '
            "true values up to the previous time stamp, which may not have been known by then.",
            "" if furthest == 1 else CUTOFFS,
        )
        return column if furthest > 1 else ""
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


def is_series_or_horizon(column: SheetColumn, found: Times) -> bool:
    """Each value of such a column is a subgroup, however many there are."""
    values = pd.factorize(column.cells, use_na_sentinel=False)[0]
    moment = [found.times]
    if found.cutoffs is not None:
        moment.append(horizons(found.times, found.cutoffs))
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
    return looks_like_dates(sheet.frame[column]) or name_key(column) in ("date", "timestamp")


def is_id_name(column: str) -> bool:
    return bool(_GROUP_NAME.fullmatch(name_key(re.sub(r"(?<=[a-z])(?=I[dD]$)", " ", column))))


def _names_cutoffs(column: str) -> bool:
    return bool(_CUTOFF.fullmatch(name_key(column)))


def _is_group(sheet: Sheet, column: str) -> bool:
    cells = sheet.frame[column]
    sample = [name_key(cell) for cell in cells.iloc[:20]]
    if is_id_name(column):
        plausible = not any(re.search(r"\d[.,]\d*[1-9]", cell) for cell in sample)
    else:
        plausible = all(_CODE.fullmatch(cell) for cell in sample)
    if not plausible or typed.holds_lists(cells):
        return False
    return bool(_FEWEST_GROUPS <= cells.nunique() < 0.95 * len(cells))
