"""An arrangement as LaTeX floats, which need no package but booktabs.

Counts of characters and lines choose the form. LaTeX itself scales down what is still too wide.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..phrases import Name
from .escaping import as_latex
from .layout import Arrangement, Line, Printed, Section, Title

# Characters of 8 pt in a column of 3.25 inches, on a page of one column, and in two columns.
_COLUMN, _PAGE, _WIDE_PAGE = 50, 92, 104
_FEW_ROWS = 20  # with more, errors below their means would call for a second float
_GAP = 1.5  # characters between two columns of a table
_PAGE_LINES = 56  # of 9.5 pt, on a page as low as that of the class article
_HEADING_LINES, _TITLE_LINES = 4, 1.55  # with their rules
_CAPTION_CHARACTERS = 30  # that take the height of one such line, in one column
_TYPE = (
    r"\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{3pt}",
    r"\providecommand{\resizebox}[3]{#3} % load graphicx to shrink a table that is too wide",
)
_AT_MOST_THE_LINE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def as_floats(table: Arrangement, caption: str, below: str, label: str, wide: bool) -> str:
    """`below` is a note under the table. One that is taller than a page goes on in more floats."""
    is_long = sum(len(own.rows) + 1 for own in table.sections) > _FEW_ROWS
    characters, room = _characters(table, stacked=False), _WIDE_PAGE if wide or is_long else _PAGE
    stacked = characters > room  # then each error stands below its mean
    parts = math.ceil(_characters(table, stacked) / room)
    wide = wide or max(characters, *(_length(own.title) for own in table.sections)) > _COLUMN
    lines = _PAGE_LINES - len(caption + below) / _CAPTION_CHARACTERS / (1.5 if wide else 1)
    lines = max(lines, _PAGE_LINES / 2) / len(_divided(table, parts)) - _HEADING_LINES
    pages = _pages(table.sections, lines, stacked)
    environment, said = "table*" if wide else "table", []
    for page in pages:
        said += [rf"\begin{{{environment}}}", r"\centering"]
        if page is pages[0]:
            said.append(rf"\caption{{{_prose(caption)}}}")
            said += [rf"\label{{{label}}}"] if label else []
        else:
            said.append(r"\caption{The previous table, continued.}")
        said += _TYPE
        for part in _divided(replace(table, sections=tuple(page)), parts):
            said += [r"\par\smallskip", _AT_MOST_THE_LINE, *_tabular(part, stacked)]
        if below and page is pages[-1]:
            said.append(rf"\par\smallskip {_prose(below)}")
        said.append(rf"\end{{{environment}}}")
    return "\n".join([*said, ""])


def _characters(table: Arrangement, stacked: bool) -> float:
    """In its longest line."""
    rows = [row for section in table.sections for row in section.rows]
    count: float = max(len("Method"), *(len(row.name.plain + row.marks) for row in rows))
    for at, metric in enumerate(table.metrics * len(table.groups)):
        cells = [row.estimates[at] for row in rows]
        texts = [c.marks + (c.texts[0] if stacked else c.text.replace(" ", "")) for c in cells]
        of_group = _length(table.groups[at // len(table.metrics)]) / len(table.metrics)
        count += _GAP + max(of_group, len(metric.plain), *map(len, texts))
    return count


def _length(title: Title) -> int:
    return len(", ".join(map(str, title)))


def _divided(table: Arrangement, parts: int) -> list[Arrangement]:
    """Settings that cannot all stand side by side go on below."""
    found, size, step = [], len(table.metrics), max(1, len(table.groups) // parts)
    for start in range(0, len(table.groups), step):
        columns = slice(start * size, (start + step) * size)
        sections = tuple(
            Section(own.title, tuple(replace(r, estimates=r.estimates[columns]) for r in own.rows))
            for own in table.sections
        )
        found.append(replace(table, groups=table.groups[start : start + step], sections=sections))
    return found


def _pages(sections: Sequence[Section], lines: float, stacked: bool) -> list[list[Section]]:
    """A section is divided only if it is taller than a page, and then repeats its title."""
    pages: list[list[Section]] = [[]]
    used, of_a_row = 0.0, 2.2 if stacked else 1
    most = max(1, int((lines - _TITLE_LINES) / of_a_row))
    for section in sections:
        for rows in (section.rows[at : at + most] for at in range(0, len(section.rows), most)):
            used += (height := _TITLE_LINES + of_a_row * len(rows))
            if used > lines and pages[-1]:
                pages.append([])
                used = height
            pages[-1].append(Section(section.title, rows))
    return pages


def _tabular(table: Arrangement, stacked: bool) -> Iterator[str]:
    size, metrics = len(table.metrics), table.metrics * len(table.groups)
    yield from (rf"\begin{{tabular}}{{@{{}}l{'r' * len(metrics)}@{{}}}}", r"\toprule")
    if metrics and any(table.groups):
        yield _line("", *(rf"\multicolumn{{{size}}}{{c}}{{{_title(own)}}}" for own in table.groups))
        starts = range(2, 2 + len(metrics), size)
        yield "".join(rf"\cmidrule(l){{{start}-{start + size - 1}}}" for start in starts)
    yield _line("Method", *map(_name, metrics))
    for section in table.sections:
        yield r"\midrule"
        if title := _title(section.title):
            yield _line(rf"\multicolumn{{{1 + len(metrics)}}}{{@{{}}l@{{}}}}{{\textit{{{title}}}}}")
        for row in section.rows:
            yield from _row(row, stacked)
    yield from (r"\bottomrule", r"\end{tabular}}")


def _row(row: Line, stacked: bool) -> Iterator[str]:
    name, means = _name(row.name) + _marks(row.marks), list(map(_mean, row.estimates))
    texts = (as_latex(cell.texts[1]) for cell in row.estimates)
    errors = [own and rf"{{\scriptsize\,$\pm${own}}}" for own in texts]
    if stacked and any(errors):
        yield from (_line(name, *means), _line("", *errors) + "[2pt]")
    else:
        yield _line(name, *(mean + error for mean, error in zip(means, errors, strict=True)))


def _mean(cell: Printed) -> str:
    """Marks come first, so that the digits of a column stay below each other."""
    mean = as_latex(cell.texts[0])
    return _marks(cell.marks) + (rf"\textbf{{{mean}}}" if cell.bold else mean)


def _title(title: Title) -> str:
    return ", ".join(map(_name, title))


def _name(name: Name) -> str:
    if not name.latex:
        return as_latex(name.plain)
    own = re.sub(r"[^\x00-\x7f]+", lambda found: rf"\mbox{{{as_latex(found[0])}}}", name.latex)
    own = f"{{{own}}}" if own[0] in "[*" else own  # or else the \\ before it would take that
    return as_latex(name.before) + own + as_latex(name.after)


def _line(*cells: str) -> str:
    return " & ".join(cells) + r" \\"


def _marks(marks: str) -> str:
    return rf"\textsuperscript{{{as_latex(marks)}}}" if marks else ""


def _prose(text: str) -> str:
    """A mark stays on the line of the note that explains it."""
    return re.sub(r"(\\(?:d?dag|S|P)\{\}|\{\*\}) ", r"\1~", as_latex(text))
