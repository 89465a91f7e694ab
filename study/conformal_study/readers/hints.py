"""Columns that suggest a mistake in a study: row ids, and structure that the split ignores."""

import re
import warnings

import numpy as np

from ..core.arrays import Floats
from ..core.errors import DATES, REPEATED_ID, InputError, warn
from ..core.source import Request
from . import typed
from .labels import LabelColumn
from .names import distinct_ids
from .sheet import Sheet, name_key
from .times import looks_like_dates, read_times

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


def repeated_id(sheet: Sheet, request: Request, unused: list[str]) -> str:
    """Dropping such a column does not make the rows independent, so dropped ones count too."""
    return "" if request.group else next((c for c in unused if _is_group(sheet, c)), "")


def suggest_group(sheet: Sheet, request: Request, column: str) -> bool:
    """Warn of a repeated id. Returns whether --group would accept it."""
    if not column or request.time:
        return False
    ids = distinct_ids(sheet.cells(column))
    complete = bool((ids.codes >= 0).all())
    warn(
        f"Column '{column}' looks like a repeated id: {len(ids.names):,} values in "
        f"{len(ids.codes):,} rows. A split by row puts the same one among the training, "
        "calibration and test rows, and can hide that new ones are covered less."
        + ("" if complete else " Some rows have none, which a split by group would need."),
        REPEATED_ID,
    )
    return complete


def date_column(sheet: Sheet, request: Request, unused: list[str]) -> str:
    dated = (column for column in sorted(unused, key=names_cutoffs) if _is_date(sheet, column))
    return "" if request.time else next(dated, "")


def suggest_time(sheet: Sheet, request: Request, column: str) -> bool:
    """Warn of a column of dates. Returns whether --time would accept it."""
    if not column:
        return False
    accepted = not request.group and _gives_an_order(sheet, column)
    said = (
        f"Column '{column}' looks like a date. A split at random mixes past and future, and can "
        "hide that later rows are covered less."
    )
    if request.group:
        said += " To test on those, run a second study in time order, without the groups."
    elif not accepted:
        said += " To test on those, first give every row its date, written like 2024-01-31."
    warn(said, DATES)
    return accepted


def _gives_an_order(sheet: Sheet, column: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(read_times(LabelColumn(sheet, column), "")[0].any())
    except InputError:
        return False


def _is_date(sheet: Sheet, column: str) -> bool:
    return looks_like_dates(sheet.frame[column]) or name_key(column) in ("date", "timestamp")


def is_id_name(column: str) -> bool:
    return bool(_GROUP_NAME.fullmatch(name_key(re.sub(r"(?<=[a-z])(?=I[dD]$)", " ", column))))


def names_cutoffs(column: str) -> bool:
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
