"""The rows with which a spreadsheet or a pivot table closes, and which are no data."""

import re

import pandas as pd

from ..core.errors import InputError

_SUMMARY = re.compile(
    r"((grand|sub|overall|column)[ -]?)?(totals?|sum|average|avg|mean)( *\(.*\))?"
    r"|all|overall|median|count|std\.?( ?dev\.?)?|stdev|standard deviation"
)
_MAY_FOLLOW = re.compile(r"(min|max)(imum)?|n|sd|(25|50|75)%")  # alone, Max may be a name
_MOST_CLOSING_ROWS = 12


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
            if text.iloc[:, place].map(_word).eq(words[place]).sum() == 1:
                found = f"{unit} {cells.index[-back]} looks like a row of totals ('{row[place]}')"
        note = cells.shape[1] > 2 and sum(map(_is_filled, cells.iloc[-back])) == 1
        if not (totals or note or any(map(_MAY_FOLLOW.fullmatch, words))):
            break
    if found:
        raise InputError(
            f"{name}, {found}. Remove it and any like it below. If it is data, move it up."
        )


def _word(cell: object) -> str:
    return cell.strip().removesuffix(":").casefold() if isinstance(cell, str) else ""


def _is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else pd.isna(cell) is not True
