"""Numbers as people and spreadsheets write them. What could be read two ways is refused."""

import unicodedata
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd

from ..core.arrays import Floats
from ..core.errors import InputError, warn
from .typed import TEXT

Where = Callable[[int], str]

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "?")
_MISSING_NUMBER = (*MISSING, "none", "-", "--", "–", "—", ".", "n.a.", "missing")
MOSTLY = 0.8  # a column with this share of numbers is numeric, and any text in it a mistake


class StrayText(InputError):
    """Text in a column that should hold numbers."""


def _numeral(decimal: str, group: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)"
    return rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?%?|[+-]?inf(?:inity)?"


_NUMERALS = {".": _numeral(".", ","), ",": _numeral(",", ".")}
# Such as 40.3 mm, 12 m2, <5 or usd 4.50, but not a date or a code such as b12.
_WITH_UNIT = r"[<>≤≥~ ]*[+-]?\d[\d., ]*(?:[^\d.,:+\- ]\D{0,15}\d?)?|\D{1,4}\d+[.,]\d+"


def decimal_mark(frame: pd.DataFrame) -> str | None:
    """The mark that the first rows show beyond doubt, if they show just one."""
    text = frame.head(200).select_dtypes(include=["object", "string"])
    cells = _cleaned(pd.Series(text.to_numpy().ravel()))
    point, comma = (cells.str.fullmatch(_NUMERALS[mark]) for mark in ".,")
    shown = [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
    return shown[0] if len(shown) == 1 else None


def read_numbers(
    column: pd.Series, file_mark: str | None, where: Where, required: bool = False
) -> Floats | None:
    if file_mark == ".":  # only for speed
        with suppress(ValueError):
            return column.astype(TEXT).astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
    cells = _cleaned(column)
    present = ~cells.isin(_MISSING_NUMBER).to_numpy()
    fits = {mark: cells.str.fullmatch(form).to_numpy() for mark, form in _NUMERALS.items()}
    stray = present & ~fits["."] & ~fits[","]
    if stray.any():
        first = int(stray.argmax())
        found = f"{where(first)}: '{column.iloc[first]}' is not a number"
        share = 1 - stray.sum() / present.sum()
        if required or share >= MOSTLY:
            others = "or remove the row" if required else "empty it, or leave the column out"
            raise StrayText(f"{found}. Correct it, {others}.")
        return None

    marks = [mark for mark, fit in fits.items() if fit[present].all()]
    if not marks:
        first = max(int((present & ~fit).argmax()) for fit in fits.values())
        raise InputError(
            f"{where(first)}: '{column.iloc[first]}' has another decimal mark than the rows "
            "above it. Use points throughout, or commas."
        )
    commas = cells.str.contains(",", regex=False).to_numpy()
    if len(marks) == 2 and file_mark is None and commas.any():
        first = int(commas.argmax())
        raise InputError(
            f"{where(first)}: the comma in '{column.iloc[first]}' may mark decimals or thousands. "
            "Save the numbers with a decimal point and no thousands separator."
        )
    if len(marks) == 2 and file_mark == "," and cells[present].str.contains(".", regex=False).any():
        warn(f"{where(0)}: the file has decimal commas, so points here are read as thousands.")
    mark = marks[0] if len(marks) == 1 else file_mark or "."
    digits = cells.where(present, "nan").str.replace(rf"[^0-9a-z+\-{mark}]", "", regex=True)
    percent = cells.str.endswith("%").to_numpy()
    values = digits.str.replace(",", ".").to_numpy(dtype=object).astype(float)
    return np.where(percent, values / 100, values)


def warn_of_text(column: pd.Series, where: Where) -> None:
    """For a column that is read as text, though it may be meant as numbers."""
    cells = _cleaned(column)
    present = ~cells.isin(_MISSING_NUMBER).to_numpy()
    numbers = cells.str.fullmatch("|".join(_NUMERALS.values())).to_numpy()
    if (numbers | cells.str.fullmatch(_WITH_UNIT).to_numpy()).sum() >= present.sum() / 2:
        first = int((present & ~numbers).argmax())
        warn(
            f"{where(first)}: '{column.iloc[first]}' is not a number, so the whole column is read "
            "as text. If it holds quantities, remove units and notes from its cells."
        )


def warn_of_points(column: pd.Series, where: Where) -> None:
    """For a file in which nothing shows the decimal mark, but semicolons suggest a comma."""
    cells = _cleaned(column)
    pointed = cells.str.contains(".", regex=False).to_numpy()
    if pointed.any() and cells[pointed].str.fullmatch(_NUMERALS[","]).all():
        first = int(pointed.argmax())
        warn(
            f"{where(first)}: '{column.iloc[first]}' is read with a decimal point. If the point "
            "marks thousands, save the file without them."
        )


def _cleaned(column: pd.Series) -> pd.Series:
    """Lower-case text without currency signs, with plain digits, spaces and minus signs."""
    cells = column.astype(TEXT).fillna("")
    if cells.str.contains("[^ -~]").any():
        cells = cells.str.translate({ord(c): _plain(c) for c in set(cells.str.cat())})
    cells = cells.str.lower().str.replace("[$€£¥]", "", regex=True)
    return cells.str.replace(" %", "%").str.strip()


def _plain(character: str) -> str:
    """Not NFKC throughout, which would make 102 of 10²."""
    if character.isdecimal():
        return str(int(character))
    if unicodedata.decomposition(character).startswith("<wide>") or character.isspace():
        return unicodedata.normalize("NFKC", character)
    return "-" if character == "−" else character
