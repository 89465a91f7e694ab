"""The columns by which a table of forecasts is known: its series, horizons and cutoffs."""

import re
import warnings

import numpy as np
import pandas as pd

from ..core.clock import horizons
from ..core.errors import CUTOFFS, InputError, warn
from ..core.groupings import count_distinct, group_alike
from ..core.rows import CUTOFF
from .hints import is_id_name, names_cutoffs
from .labels import LabelColumn
from .sheet import Sheet, name_key
from .times import looks_like_dates
from .timing import Times, Timing
from .typed import holds_lists

_HORIZON = re.compile(r".*(horizon|ahead).*|f?h|(forecast.?)?(steps?|lead(.?time)?)")
_SERIES = re.compile(r"(series|ts|item|sku|product|sensor|station|meter|site).?(id|no|nr|code)?")
_NO_FORECAST = re.compile(r"cutoff|horizon|h|.*-(lo|hi)-[\d.]+")
_LEAST_FILLED = 0.1  # of all pairs of a series and a time, the share that a panel has
_FEWEST_ROWS = 50  # of a series, on average


def is_no_forecast(column: str) -> bool:
    """Whether its name leaves no doubt. One such as week_ahead may well hold forecasts."""
    return is_id_name(column) or bool(_NO_FORECAST.fullmatch(name_key(column)))


def _names_series(column: str) -> bool:
    return is_id_name(column) or bool(_SERIES.fullmatch(name_key(column)))


def is_series_or_horizon(side: LabelColumn, found: Times) -> bool:
    """Each value of such a column is a subgroup, however many there are."""
    values = pd.factorize(side.sheet.cells(side.column), use_na_sentinel=False)[0]
    moment = [found.times]
    if found.cutoffs is not None:
        moment.append(horizons(found.times, found.cutoffs))
        if group_alike(values, moment[1]):
            return True
    numbers = side.sheet.numbers_unless_codes(side.column)
    if numbers is not None and np.any(np.nan_to_num(numbers) % 1):
        return False
    if _names_series(side.column) or _HORIZON.fullmatch(name_key(side.column)):
        return True
    # In a panel, the series tells apart the many rows of one moment.
    rows, moments = len(values), count_distinct(*moment)
    filled = rows >= max(2, _LEAST_FILLED * count_distinct(values)) * moments
    return filled and count_distinct(values, *moment) >= 0.99 * rows


def series_column(sheet: Sheet, unused: list[str]) -> str:
    """One whose values each have enough rows to be looked at."""
    named = (c for c in unused if _names_series(c) and not holds_lists(sheet.frame[c]))
    most = len(sheet.frame) / _FEWEST_ROWS
    return next((column for column in named if 1 < sheet.frame[column].nunique() <= most), "")


def suggest_bounds(point: str, others: list[str]) -> None:
    """Nixtla writes a model's own intervals beside it, as in AutoETS-lo-90 and AutoETS-hi-90."""
    for lower in (column for column in others if column.startswith(f"{point}-lo-")):
        if (upper := lower.replace(f"{point}-lo-", f"{point}-hi-")) in others:
            warn(
                f'To judge the intervals of {point} too, pass --lower "{lower}" --upper "{upper}".'
            )
            return


def suggest_cutoffs(sheet: Sheet, timing: Timing, unused: list[str]) -> dict[str, str]:
    """Warn of a column of cutoffs that is not used. Returns the key of [split] to add, if any."""
    dated = (c for c in unused if names_cutoffs(c) or looks_like_dates(sheet.frame[c]))
    for column in sorted(dated, key=lambda column: not names_cutoffs(column)):
        furthest, stamps = _furthest_horizon(timing, LabelColumn(sheet, column))
        # A date of birth lies before every time too, but far before.
        if not (names_cutoffs(column) or 0 < furthest <= stamps / 2):
            continue
        said = f"Column '{column}' looks like a cutoff, the time at which a forecast was made."
        if timing.horizon:
            if furthest > timing.horizon:
                ahead = f"It gives horizons of up to {furthest:,}, so --horizon {timing.horizon}"
                remedy = f'Pass --cutoff "{column}" in its place.'
                warn(f"{said} {ahead} uses true values too early. {remedy}", CUTOFFS)
            return {}
        warn(
            f'{said} If it is, pass --cutoff "{column}". Without that, each threshold uses all '
            "true values up to the previous time stamp, which may not have been known by then.",
            "" if furthest == 1 else CUTOFFS,
        )
        return {CUTOFF: column} if furthest > 1 else {}
    return {}


def _furthest_horizon(timing: Timing, cutoff: LabelColumn) -> tuple[int, int]:
    """With the number of time stamps. Both are 0 if these cannot be the cutoffs."""
    try:
        with warnings.catch_warnings(action="ignore"):
            every = np.ones(len(cutoff.sheet.frame), bool)
            found = Timing(timing.time, timing.time_format, cutoff).read(every)
    except InputError:
        return 0, 0
    assert found.cutoffs is not None
    return int(horizons(found.times, found.cutoffs).max()), len(found.stamps)
