"""Columns of text: find the separator and the header, and keep each row's line number.

Files are paired by position, so no row may vanish. A row of empty cells is one of missing values,
and so is an empty line in a file of one column. Other empty lines are no rows.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from ..core.errors import InputError, NoRows
from .numerals import MISSING
from .sheet import Sheet, column_names, name_key
from .totals import refuse_totals
from .typed import TEXT

Row = tuple[int, list[str]]  # its line and its cells
_SAMPLE, _LARGE = 100, 10**6  # rows, and characters
_NUMBER = re.compile(r"\s*[+-]?[\d.,]*\d(e[+-]?\d+)?\s*", re.IGNORECASE)
_FRACTION = re.compile(r"\s*[+-]?\d*[.,]\d+(e[+-]?\d+)?\s*", re.IGNORECASE)
_PADDED_QUOTE = re.compile(' +"')


def read_delimited(
    text: str,
    name: str,
    header: bool | None,
    expected: Sequence[str],
    separators: str,
    check_width: Callable[[int], None],
) -> Sheet:
    """If `header` is None, the first row of the sheet may be one, which the caller decides."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n")  # as Python's csv module may write on Windows
    # Under a separator that is only being tried, a whole row is one cell.
    usual_limit = csv.field_size_limit(max(len(text), csv.field_size_limit()))
    try:
        separator = _separator(text, separators)
        padded = separator == " " or _pads_quotes(text, separator)
        if not (sample := _sample(text, separator, padded)):
            raise NoRows(name)
        check_width(max(len(cells) for _, cells in sample))
        line, first = _first_row(sample, header, expected)
        if not header and (line, first) == sample[0]:  # without a title, empty rows are data too
            line = next(n for n, c in _rows(text[:_LARGE], separator, padded) if _is_row(c, first))
        if header and _is_data(first, expected):
            raise InputError(
                f"{name}, line {line} holds numbers, not column names. Pass --no-header."
            )
        is_plain = len(text) > _LARGE and not padded
        frame = _in_bulk(text, separator, line, first) if is_plain else None
        if frame is None:
            frame = _row_by_row(_rows(text, separator, padded, strict=True), line, first, name)
    except csv.Error as error:
        raise InputError(f"{name}, {error}. Check the quotation marks.") from None
    finally:
        csv.field_size_limit(usual_limit)
    if (frame := without_repeats(frame.iloc[1:], first) if header else frame).empty:
        raise NoRows(name)
    refuse_totals(frame, name, "line")
    # Spreadsheets pad with columns that hold nothing, not even a name.
    used = [i for i in frame if (header and first[i].strip()) or frame[i].str.strip().any()]
    names = column_names(first, name) if header else [str(i + 1) for i in range(len(first))]
    frame = frame[used := used or list(frame)].set_axis([names[i] for i in used], axis=1)
    titles = tuple(first[i] for i in used) if header else ()
    return Sheet(frame, name, "line", bool(header), separator, titles=titles)


def _empty_end(text: str) -> int:
    """How many characters follow the last row, whose last cell keeps its spaces."""
    tail = text[-_LARGE:]  # a large text is slow to copy
    return len(tail[len(tail.rstrip(" \r\n")) :].lstrip(" "))


def _row_by_row(rows: Iterator[Row], start: int, first: list[str], name: str) -> pd.DataFrame:
    """The cells by their line, from the table's `first` row, which is in line `start`."""
    kept, width = {}, len(first)
    for line, cells in rows:
        if line < start or not _is_row(cells, first):
            continue
        if len(cells) != width and _filled(cells) and _filled(first[len(cells) :] + cells[width:]):
            raise InputError(
                f"{name}, line {line} has {len(cells)} cells where line {start} has {width}. "
                "Remove notes and totals, and quote cells that hold the separator."
            )
        kept[line] = cells[:width] + [""] * (width - len(cells))
    return pd.DataFrame(list(kept.values()), list(kept), dtype=TEXT)


def _in_bulk(text: str, separator: str, start: int, first: list[str]) -> pd.DataFrame | None:
    """The same many times faster, if every line is one whole row as a program would write it."""
    from pyarrow import ArrowInvalid, BufferReader, large_string
    from pyarrow import csv as arrow

    end, names = _empty_end(text), [str(place) for place in range(len(first))]
    data = memoryview(text.encode())[: -end or None]
    try:
        table = arrow.read_csv(
            BufferReader(data),
            arrow.ReadOptions(column_names=names, skip_rows=start - 1),
            arrow.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow.ConvertOptions(column_types=dict.fromkeys(names, large_string())),
        )
    except ArrowInvalid:
        return None
    if start + len(table) - 2 != text.count("\n", 0, len(text) - end):
        return None
    frame = table.to_pandas(types_mapper=lambda _: TEXT).set_axis(range(len(first)), axis=1)
    frame.index += start
    if len(first) == 1 or not (frame[0] == "").any():
        return frame
    characters = np.frombuffer(data, np.uint8)  # Arrow gives an empty line as a row of empty cells
    begins = np.append(0, np.flatnonzero(characters == ord("\n")) + 1)[start - 1 :]
    return frame[~np.isin(characters[begins], list(b"\r\n"))]


def without_repeats(body: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """Files that were joined repeat their header. One of numbers may well be a row too."""
    alike = body[body.iloc[:, 0] == header[0]]
    if alike.empty or _holds_numbers(header):
        return body
    return body.drop(alike.index[(alike.to_numpy() == header).all(axis=1)])


def _is_row(cells: list[str], first: list[str]) -> bool:
    return len(cells) > 1 or len(first) == 1 or bool(cells[0].strip())


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _holds_numbers(cells: list[str]) -> bool:
    """And nothing else, though some may be missing."""
    return all(_NUMBER.fullmatch(cell) or name_key(cell) in MISSING for cell in cells)


def _is_data(first: list[str], expected: Sequence[str]) -> bool:
    """Whole numbers may name columns: pandas counts them from 0, and classes are numbered."""
    cells = list(map(name_key, _filled(first)))
    if not _holds_numbers(cells) or set(cells) <= set(map(name_key, expected)):
        return False
    if len(cells) == 1:
        return cells[0] not in ("0", "1")
    return cells == ["1", "0"] or not all(cell.lstrip("-").isdigit() for cell in cells)


def _pads_quotes(text: str, separator: str) -> bool:
    """As in `a, "b, c"`. Only then are the spaces before a cell no part of it."""
    may_pad = '"' in text and ' "' in text  # one character is found many times faster than two
    rows = _rows(text, separator, padded=False) if may_pad else ()
    return any(_PADDED_QUOTE.match(cell) for _, cells in rows for cell in cells)


def _rows(text: str, separator: str, padded: bool, strict: bool = False) -> Iterator[Row]:
    lines = io.StringIO(text[: len(text) - _empty_end(text)], newline="").readlines()
    if separator == " ":
        lines = [f"{line.strip()}\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded)
    line = 1
    try:
        for cells in reader:
            own = lines[line - 1 : reader.line_num]
            if strict and len(own) > 1 and _swallows_rows(own, cells, separator):
                raise csv.Error("a quoted cell runs on over other rows")
            yield line, cells or [""]
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from None


def _swallows_rows(lines: list[str], cells: list[str], separator: str) -> bool:
    """Whether a row of several lines comes from a stray quote, and not from a cell with newlines.

    A stray one is never closed as the format demands. If a second one closes it by chance, each
    line is still a whole row, with numbers in the same columns.
    """
    trimmed = [re.sub(rf'" +(?={re.escape(separator)}|\r?$)', '"', line) for line in lines]
    try:
        list(csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    numeric = [place for place, cell in enumerate(cells) if _NUMBER.fullmatch(cell)]
    return bool(numeric) and all(
        len(row) == len(cells) and all(_NUMBER.fullmatch(row[place]) for place in numeric)
        for row in (line.split(separator) for line in lines)
    )


def _sample(text: str, separator: str, padded: bool = True) -> list[Row]:
    rows = _rows(text[:_LARGE], separator, padded)
    return list(islice((row for row in rows if _filled(row[1])), _SAMPLE))


def _separator(text: str, allowed: str) -> str:
    """The one that splits most rows alike. The comma comes last, as it may be a decimal mark.

    Spaces also stand within cells, so they separate only where nothing else does.
    """

    def regularity(separator: str) -> float:
        widths = [len(cells) for _, cells in _sample(text, separator)]
        common = Counter(width for width in widths if width > 1).most_common(1)
        return common[0][1] / len(widths) if common else 0

    shares = {separator: regularity(separator) for separator in allowed.strip(" ")}
    best = max(shares, key=shares.__getitem__)
    if shares[best] >= 0.5:
        return best
    spaced = " " in allowed and " " in "".join(text[:_LARGE].lstrip().splitlines()[:1]).strip()
    return " " if spaced and regularity(" ") >= 0.5 else allowed[0]


def _first_row(rows: list[Row], header: bool | None, expected: Sequence[str]) -> Row:
    """Where the table starts, below any title. A title fills few cells."""
    filled = [len(_filled(cells)) for _, cells in rows]
    usual = Counter(filled[::-1]).most_common(1)[0][0]
    if not header:
        width = Counter(len(cells) for _, cells in rows[::-1]).most_common(1)[0][0]
        return next(
            (line, cells)
            for (line, cells), count in zip(rows, filled, strict=True)
            if _holds_numbers(cells)
            or (len(cells) == width and (header is False or count >= min(usual, 2) or cells[-1]))
        )
    # A header may leave the cell of an index column empty.
    wide = [i for i, count in enumerate(filled) if count >= min(usual, max(usual - 1, 2))]
    if wide[0] and _names_last_column(rows[wide[0] - 1][1], rows[wide[0]][1]):
        wide.insert(0, wide[0] - 1)
    wanted = set(map(name_key, expected))
    for i in wide:
        if wanted <= set(map(name_key, rows[i][1])) and (i == wide[0] or not _has_data(rows[:i])):
            return rows[i]
    return rows[wide[0]]


def _names_last_column(above: list[str], below: list[str]) -> bool:
    """As `,guess` does above `0,5.5`, where pandas has saved one column with its index."""
    return len(above) == len(below) and bool(above[-1].strip()) and _holds_numbers(below[-1:])


def _has_data(rows: list[Row]) -> bool:
    return len(rows) > 10 or any(_FRACTION.fullmatch(cell) for _, cells in rows for cell in cells)
