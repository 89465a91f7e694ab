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
from .typed import TEXT

Row = tuple[int, list[str]]  # its line and its cells
_SAMPLE, _LARGE = 100, 10**6  # rows, and characters
_NUMBER = re.compile(r"\s*[+-]?[\d.,]*\d(e[+-]?\d+)?\s*", re.IGNORECASE)
_FRACTION = re.compile(r"\s*[+-]?\d*[.,]\d+(e[+-]?\d+)?\s*", re.IGNORECASE)


def read_delimited(
    text: str, name: str, header: bool, expected: Sequence[str], one_column: bool
) -> Sheet:
    # Under a separator that is only being tried, a whole row is one cell.
    usual_limit = csv.field_size_limit(max(len(text), csv.field_size_limit()))
    try:
        separator = _separator(text, one_column)
        regular = _in_bulk(text, separator, header, expected) if len(text) > _LARGE else None
        first, frame = regular or _row_by_row(text, separator, header, expected, name)
    except csv.Error as error:
        raise InputError(f"{name}, {error}. Check the quotation marks.") from None
    finally:
        csv.field_size_limit(usual_limit)
    refuse_totals(frame, name, "line")
    # Spreadsheets pad with columns that hold nothing, not even a name.
    used = [i for i in frame if (header and first[i].strip()) or frame[i].str.strip().any()]
    names = column_names(first, name) if header else [str(i + 1) for i in range(len(first))]
    return Sheet(
        frame[used].set_axis([names[i] for i in used], axis=1), name, "line", header, separator
    )


def _row_by_row(
    text: str, separator: str, header: bool, expected: Sequence[str], name: str
) -> tuple[list[str], pd.DataFrame]:
    """The cells of the table's first row, and those of the data by their line."""
    if rows := list(_rows(text, separator, strict=True)):
        rows = rows[_first_row(rows[:_SAMPLE], header, expected) :]
    if len(rows) <= header:
        raise InputError(f"There are no rows in {name}.")
    first_line, first = rows[0]
    if header and _holds_numbers(first):
        raise InputError(
            f"{name}, line {first_line} holds numbers, not column names. Pass --no-header."
        )
    body = _body(rows, header, name)
    cells = [cells[: len(first)] for _, cells in body]
    return first, pd.DataFrame(cells, [line for line, _ in body], dtype=TEXT)


def _in_bulk(
    text: str, separator: str, header: bool, expected: Sequence[str]
) -> tuple[list[str], pd.DataFrame] | None:
    """The same many times faster, if every line is one whole row as a program would write it."""
    from pyarrow import ArrowInvalid, large_string
    from pyarrow import csv as arrow

    start = list(islice(_rows(text[:_LARGE], separator), _SAMPLE))
    if separator == " " or len(start) < 3 or start[_first_row(start, header, expected)][0] != 1:
        return None
    first = start[0][1]
    names = [str(place) for place in range(len(first))]
    try:
        table = arrow.read_csv(
            io.BytesIO(text.encode()),
            arrow.ReadOptions(column_names=names),
            arrow.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow.ConvertOptions(column_types=dict.fromkeys(names, large_string())),
        )
    except ArrowInvalid:
        return None
    frame = table.to_pandas().set_axis(range(len(first)), axis=1)
    frame.index += 1
    whole_lines = len(frame) == text.count("\n") + (not text.endswith("\n"))
    if not whole_lines or any(frame[i].str.startswith(" ").any() for i in frame):
        return None
    frame = frame.iloc[int(header) :]
    doubtful = frame[frame[0].str.strip().isin(["", first[0].strip()])].to_numpy().tolist()
    if any(not "".join(cells).strip() or (header and cells == first) for cells in doubtful):
        return None
    return None if header and _holds_numbers(first) else (first, frame)


def _holds_numbers(cells: list[str]) -> bool:
    return all(_FRACTION.fullmatch(cell) for cell in cells)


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
        widths = [len(cells) for _, cells in islice(_rows(text[:_LARGE], separator), _SAMPLE)]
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
        or _holds_numbers(cells)  # a short row of numbers is no title
    )


def _has_data(rows: list[Row]) -> bool:
    return len(rows) > 10 or any(_FRACTION.fullmatch(cell) for _, cells in rows for cell in cells)
