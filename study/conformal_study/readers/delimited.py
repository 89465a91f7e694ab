"""Columns of text: find the separator and the header, and keep each row's line number."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import pandas as pd

from ..core.errors import InputError
from .sheet import Sheet, column_names, name_key
from .totals import refuse_totals

Row = tuple[int, list[str]]  # its line and its cells
_SAMPLE = 100
_NUMBER = re.compile(r"\s*[+-]?[\d.,]*\d(e[+-]?\d+)?\s*", re.IGNORECASE)
_FRACTION = re.compile(r"\s*[+-]?\d*[.,]\d+(e[+-]?\d+)?\s*", re.IGNORECASE)


def read_delimited(
    text: str, name: str, header: bool, expected: Sequence[str], one_column: bool
) -> Sheet:
    # Under a separator that is only being tried, a whole row is one cell.
    usual_limit = csv.field_size_limit(max(len(text), csv.field_size_limit()))
    try:
        separator = _separator(text, one_column)
        rows = list(_rows(text, separator, strict=True))
    except csv.Error as error:
        raise InputError(f"{name}, {error}. Check the quotation marks.") from None
    finally:
        csv.field_size_limit(usual_limit)
    if rows:
        rows = rows[_first_row(rows[:_SAMPLE], header, expected) :]
    if len(rows) <= header:
        raise InputError(f"There are no rows in {name}.")
    first_line, first = rows[0]
    if header and all(_FRACTION.fullmatch(cell) for cell in first):
        raise InputError(
            f"{name}, line {first_line} holds numbers, not column names. Pass --no-header."
        )

    body, width = _body(rows, header, name), len(first)
    frame = pd.DataFrame(
        [cells[:width] for _, cells in body], [line for line, _ in body], dtype="str"
    )
    refuse_totals(frame, name, "line")
    # Spreadsheets pad with columns that hold nothing, not even a name.
    used = [i for i in frame if (header and first[i].strip()) or frame[i].str.strip().any()]
    names = column_names(first, name) if header else [str(i + 1) for i in range(width)]
    return Sheet(
        frame[used].set_axis([names[i] for i in used], axis=1), name, "line", header, separator
    )


def _body(rows: list[Row], header: bool, name: str) -> list[Row]:
    """The rows of data, each as wide as the first of `rows`."""
    first_line, first = rows[0]
    # Files that were joined repeat their header.
    body = [row for row in rows if row[1] != first] if header else rows
    if not body:
        raise InputError(f"There are no rows in {name}.")
    for line, cells in body:
        if any(map(str.strip, first[len(cells) :] + cells[len(first) :])):
            raise InputError(
                f"{name}, line {line} has {len(cells)} cells where line {first_line} has "
                f"{len(first)}. Remove notes and totals, and quote cells that hold the separator."
            )
    return body


def _rows(text: str, separator: str, strict: bool = False) -> Iterator[Row]:
    lines = io.StringIO(text).readlines()
    if separator == " ":
        lines = [f"{line.strip()}\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            own = lines[line - 1 : reader.line_num]
            if strict and len(own) > 1 and _swallows_rows(own, cells, separator):
                raise csv.Error("a quoted cell runs on over other rows")
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from None


def _swallows_rows(lines: list[str], cells: list[str], separator: str) -> bool:
    """Whether a row of several lines comes from a stray quote, and not from a cell with newlines.

    A stray one is never closed as the format demands. If a second one closes it by chance, each
    line is still a whole row, with numbers in the same columns.
    """
    trimmed = [re.sub(rf'" +(?={re.escape(separator)}|$)', '"', line) for line in lines]
    try:
        list(csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    numeric = [place for place, cell in enumerate(cells) if _NUMBER.fullmatch(cell)]
    return bool(numeric) and all(
        len(row) == len(cells) and all(_NUMBER.fullmatch(row[place]) for place in numeric)
        for row in (line.split(separator) for line in lines)
    )


def _separator(text: str, one_column: bool) -> str:
    """The one that splits most rows alike. The comma comes last, as it may be a decimal mark.

    Spaces also stand within cells, so they separate only where nothing else does.
    """

    def regularity(separator: str) -> float:
        widths = [len(cells) for _, cells in islice(_rows(text[: 10**6], separator), _SAMPLE)]
        common = Counter(width for width in widths if width > 1).most_common(1)
        return common[0][1] / len(widths) if common else 0

    shares = {separator: regularity(separator) for separator in "\t;|,"}
    best = max(shares, key=shares.__getitem__)
    if shares[best] >= 0.5:
        return best
    spaced = not one_column and " " in text.lstrip().partition("\n")[0].strip()
    return " " if spaced and regularity(" ") >= 0.5 else "\t"


def _first_row(rows: list[Row], header: bool, expected: Sequence[str]) -> int:
    """Where the table starts, below any title."""
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in rows]
    usual = Counter(filled[::-1]).most_common(1)[0][0]
    # A title fills few cells; a header may leave that of an index column empty.
    wide = [i for i, count in enumerate(filled) if count >= min(usual, max(usual - 1, 2))]
    if header and (wanted := set(map(name_key, expected))):
        for i in wide:
            if wanted <= set(map(name_key, rows[i][1])) and (
                i == wide[0] or not _has_data(rows[:i])
            ):
                return i
    if header:
        return wide[0]
    width = Counter(len(cells) for _, cells in rows[::-1]).most_common(1)[0][0]
    return next(
        i
        for i, (_, cells) in enumerate(rows)
        if (len(cells) == width and filled[i] >= min(usual, 2))
        or all(map(_FRACTION.fullmatch, cells))  # a short row of numbers is no title
    )


def _has_data(rows: list[Row]) -> bool:
    return len(rows) > 10 or any(_FRACTION.fullmatch(cell) for _, cells in rows for cell in cells)
