"""The rows with which a spreadsheet or a pivot table closes, and which are no data."""

import re

import numpy as np
import pandas as pd

from ..core.errors import InputError
from .typed import TEXT

_TOTAL = re.compile(r"((grand|sub|overall|column)[ -]?)?(totals?|sum)( *\(.*\))?")
# These name categories too, so the row's numbers must be what the word says of those above.
_STATISTICS = {
    r"all|overall": ["sum", "mean"],
    r"((grand|sub|overall|column)[ -]?)?(average|avg|mean)( *\(.*\))?": ["mean"],
    r"median": ["median"],
    r"count": ["count"],
    r"std\.?( ?dev\.?)?|stdev|standard deviation": ["std"],
}
_SUMMARY = re.compile("|".join([_TOTAL.pattern, *_STATISTICS]))
_MAY_FOLLOW = re.compile(r"(min|max)(imum)?|n|sd|(25|50|75)%")  # alone, Max may be a name
_MOST_CLOSING_ROWS, _FEWEST_ROWS = 12, 3


def refuse_totals(cells: pd.DataFrame, name: str, unit: str) -> None:
    """A word such as Total, in a closing row and nowhere else in its column, gives them away."""
    if len(cells) < 2:
        return
    text = cells.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz", "timedelta"])
    last, found = text.iloc[-_MOST_CLOSING_ROWS:].to_numpy(), ""
    for back, row in enumerate(last[::-1], 1):
        words = [_word(cell) for cell in row]
        totals = [place for place, word in enumerate(words) if _SUMMARY.fullmatch(word)]
        for place in totals:
            names = text.iloc[:, place].map(_word)
            if names.eq(words[place]).sum() == 1 and (
                _TOTAL.fullmatch(words[place])
                or _sums_up(words[place], cells.iloc[: len(cells) - back + 1], names.is_unique)
            ):
                found = f"{unit} {cells.index[-back]} looks like a row of totals ('{row[place]}')"
        filled = sum(map(_is_filled, cells.iloc[-back]))
        note = not filled or (cells.shape[1] > 2 and filled == 1)
        if not (totals or note or any(map(_MAY_FOLLOW.fullmatch, words))):
            break
    if found:
        raise InputError(
            f"{name}, {found}. Remove it and any like it below. If it is data, move it up."
        )


def _sums_up(word: str, cells: pd.DataFrame, pivoted: bool) -> bool:
    """Whether the last row does, in any column. A constant one tells only in a pivot table."""
    statistics = next(own for words, own in _STATISTICS.items() if re.fullmatch(words, word))
    for _, column in cells.items() if len(cells) > _FEWEST_ROWS else ():
        numbers = pd.to_numeric(column.astype(TEXT).str.replace(",", "."), errors="coerce")
        above, last = numbers.iloc[:-1], numbers.iloc[-1]
        if above.count() and (pivoted or above.nunique() > 1):
            rounding = 0.02 * above.std()
            if np.isclose(above.agg(statistics), last, atol=rounding).any():
                return True
    return False


def _word(cell: object) -> str:
    return cell.strip().removesuffix(":").casefold() if isinstance(cell, str) else ""


def _is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else pd.isna(cell) is not True
