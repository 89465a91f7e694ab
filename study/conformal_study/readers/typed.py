"""Columns of a DataFrame or a Parquet file, whose type says what they hold."""

from datetime import date

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_scalar

from ..core.arrays import Floats

# pandas 3 calls it "str". In pandas 2, that name would turn a missing cell into the text nan.
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def standard(column: pd.Series) -> pd.Series:
    """Numbers, times and categories in pandas' own types for them, and bytes as text."""
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind not in "biuf":
        import pyarrow

        column = pyarrow.array(column).to_pandas()
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if column.dtype != object:
        return column
    kind = infer_dtype(column)
    if kind == "date" and holds_days(column):  # pandas 2 would not reach a date such as 9999-12-31
        return column.astype("datetime64[s]").dt.tz_localize("UTC")
    if kind in ("date", "datetime"):
        return pd.to_datetime(column, utc=True)
    if kind in ("decimal", "floating", "mixed-integer-float"):
        numbers = pd.to_numeric(column)
        if kind == "decimal" and (numbers.abs() >= 2**53).any():  # ids, which floats would merge
            return column.map("{:f}".format, na_action="ignore").astype(TEXT)
        return numbers
    return column.map(_as_cell)


def _as_cell(value: object) -> object:
    """A tuple, such as ("north", 2), names a category."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value) if isinstance(value, tuple) else value


def holds_days(column: pd.Series) -> bool:
    """Dates without a time of day, and so without a zone, though `standard` gives them one."""
    return str(column.dtype).startswith(("date32", "date64")) or (
        column.dtype == object and all(type(cell) is date for cell in column.dropna())
    )


def is_categorical(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def is_time(column: pd.Series) -> bool:
    """Whether it holds dates or durations."""
    return column.dtype.kind in "mM"


def holds_lists(column: pd.Series) -> bool:
    return column.dtype == object and not all(map(is_scalar, column))


def seconds(times: pd.Series) -> Floats:
    """A duration's length, or a date's distance from 1970."""
    if times.dtype.kind == "M":
        times = pd.to_datetime(times, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    return times.dt.total_seconds().to_numpy()
