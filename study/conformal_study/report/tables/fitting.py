"""How a table comes to fit its column. Widths are in points, for Computer Modern at 8 pt.

That font is wider than Times and most others that papers are set in.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..phrases import Name
from .layout import Arrangement, Printed, Section, Title

# Some styles have less than a column of 3.25 inches and a page of 6.75. A table takes the whole of
# such a page only if it would otherwise have to be divided.
_COLUMN, _PAGE, _WHOLE_PAGE = 218, 450, 486
_LETTERS = {
    **dict.fromkeys("ijl.,:;'!|[]", 2.6),
    **dict.fromkeys("fIrst()- ", 3.4),
    **dict.fromkeys("0123456789acegoz/*–", 4.3),
    **dict.fromkeys("bdhknpquvxy†‡§", 4.8),
    **dict.fromkeys("mwM%", 7.9),
    **dict.fromkeys("W∞", 8.8),
}
_OTHER_LETTER, _BOLD, _SUPERSCRIPT, _PLUS_MINUS = 6.8, 1.16, 0.85, 9.6
_GAPS = {False: 6.0, True: 7.5}  # between columns; an error below a mean juts out to its left
_WIDEST_GAP = 12.0
_NAME_ROOM, _HEADING_ROOM = 56.0, 36.0  # to which a longer one may be wrapped
_PAGE_LINES = 62  # of 9.5 pt, which is the unit of all heights
_CAPTION_LETTERS = {False: 30, True: 65}  # that take the height of one, in one column and in both


@dataclass(frozen=True)
class Fit:
    """One `tabular`."""

    columns: Sequence[int]  # of the arrangement
    widths: Sequence[float]
    name_width: float
    gap: float
    stacked: bool  # each error stands below its mean

    def width_of(self, columns: Sequence[int]) -> float:
        return sum(self.widths[self.columns.index(at)] + self.gap for at in columns) - self.gap

    @property
    def width(self) -> float:
        return self.name_width + self.gap + self.width_of(self.columns)


def text_width(text: str) -> float:
    return sum(_LETTERS.get(letter, _OTHER_LETTER) for letter in text)


def name_width(name: Name) -> float:
    """A command counts as one wide letter, and mathematics leaves space around its signs."""
    if not name.latex:
        return text_width(name.plain)
    letters = re.sub(r"[${}^_]", "", re.sub(r"\\[a-zA-Z]+|\\.", "W", name.latex))
    spaced = re.sub(r"[-+=<>]", r" \g<0> ", letters)
    return 1.1 * text_width(spaced) + text_width(name.before + name.after)


def title_width(title: Title) -> float:
    """In italics."""
    return 1.1 * (sum(map(name_width, title)) + (len(title) - 1) * text_width(", "))


def marked_width(name: Name, marks: str) -> float:
    return name_width(name) + _SUPERSCRIPT * text_width(marks)


def fitted(table: Arrangement, wide: bool) -> tuple[list[Fit], bool]:
    """With whether it spans both columns, as it must if its groups cannot share one."""
    found = _fits(table, _COLUMN)
    if not (wide or (len(found) > 1 and len(table.groups) > 1)):
        return found, False
    return min(_fits(table, _PAGE), _fits(table, _WHOLE_PAGE), key=len), True


def _fits(table: Arrangement, room: float) -> list[Fit]:
    """Errors go below their means, then names are wrapped, and lastly columns go on below."""
    every = range(len(table.groups) * len(table.metrics))
    rows = [row for section in table.sections for row in section.rows]
    names = max(text_width("Method"), *(marked_width(row.name, row.marks) for row in rows))
    wrapped = min(names, _NAME_ROOM)
    for stacked, heading_room, least in (
        (False, room, names),
        (True, room, wrapped),
        (True, _HEADING_ROOM, wrapped),
    ):
        widths = [_column_width(table, at, stacked, heading_room) for at in every]
        if least + sum(widths) + len(widths) * _GAPS[stacked] <= room:
            break
    found = []
    for columns in _parts(widths, len(table.metrics), _GAPS[stacked], room - least):
        own = [widths[at] for at in columns]
        name = min(names, room - sum(own) - len(own) * _GAPS[stacked])
        gap = min(_WIDEST_GAP, (room - name - sum(own)) / (len(own) or 1))
        found.append(Fit(columns, own, name, gap, stacked))
    return found


def _column_width(table: Arrangement, at: int, stacked: bool, heading_room: float) -> float:
    cells = (row.estimates[at] for section in table.sections for row in section.rows)
    heading = table.metrics[at % len(table.metrics)]
    own = name_width(heading) if heading.latex else min(name_width(heading), heading_room, 100)
    group = ", ".join(map(str, table.groups[at // len(table.metrics)]))
    words = re.split(r"(?<=[ _/])", group) if stacked else [group]  # no word of it is broken
    share = min(max(title_width((Name(word),)) for word in words), 100) / len(table.metrics)
    return max(own, share, *(_cell_width(cell, stacked) for cell in cells))


def _cell_width(cell: Printed, stacked: bool) -> float:
    mean, error = cell.texts
    beside = _PLUS_MINUS + text_width(error) if error and not stacked else 0
    own = (text_width(mean) + beside) * (_BOLD if cell.bold else 1)
    return own + _SUPERSCRIPT * text_width(cell.marks)


def _parts(widths: Sequence[float], size: int, gap: float, room: float) -> Iterator[list[int]]:
    """The columns of each `tabular`. A group of `size` is divided only if it cannot fit whole."""

    def needs(columns: Sequence[int]) -> float:
        return sum(widths[at] + gap for at in columns)

    part: list[int] = []
    starts = range(0, len(widths), size or 1)  # an experiment may have measured nothing
    for group in (list(range(start, start + size)) for start in starts):
        for unit in [group] if needs(group) <= room else [[at] for at in group]:
            if part and needs(part + unit) > room:
                yield part
                part = []
            part += unit
    yield part


def pages(
    table: Arrangement, fits: Sequence[Fit], caption: str, wide: bool
) -> list[list[tuple[Fit, list[Section]]]]:
    """The tabulars of each float, since LaTeX does not break one that is taller than the page."""
    found: list[list[tuple[Fit, list[Section]]]] = [[]]
    lines, most = 0.0, max(_PAGE_LINES / 2, _PAGE_LINES - len(caption) / _CAPTION_LETTERS[wide])
    for fit in fits:
        for section in (piece for whole in table.sections for piece in _pieces(whole, fit, most)):
            height = _height(section, fit)
            if found[-1] and lines + height > most:
                found.append([])
                lines = 0
            if not found[-1] or found[-1][-1][0] is not fit:
                found[-1].append((fit, []))
                lines += 4  # for its headings
            found[-1][-1][1].append(section)
            lines += height
    return found


def _pieces(section: Section, fit: Fit, most: float) -> Iterator[Section]:
    """A section that is taller than a page repeats its title on the next."""
    count = int(_height(section, fit) // (most - 4)) + 1
    step = -(-len(section.rows) // count)
    for start in range(0, len(section.rows), step):
        yield Section(section.title, section.rows[start : start + step])


def _height(section: Section, fit: Fit) -> float:
    names = (-(-marked_width(row.name, row.marks) // fit.name_width) for row in section.rows)
    return 1.6 + sum(max(lines, 2 if fit.stacked else 1) for lines in names)
