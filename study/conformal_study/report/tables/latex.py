"""An arrangement as LaTeX floats, which need no package but booktabs.

Counts of characters and lines choose the form. LaTeX itself scales down what is still too wide.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...inference.findings import grouped
from ..phrases import Name
from .escaping import as_latex
from .layout import Arrangement, Line, Printed, Section, Title

# Characters of 8 pt in a column of 3.25 inches, on a page of one column, and in two columns.
_COLUMN, _PAGE, _WIDE_PAGE = 50, 92, 104
_GAP = 1.5  # characters between two columns of a table
_PAGE_LINES = 56  # of 9.5 pt, on a page as low as that of the class article
_CAPTION_CHARACTERS = 30  # that take the height of one such line, in one column
_SETTINGS_IN_A_LINE = 4  # of a section's title
_TYPE = (
    r"\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{3pt}",
    r"\providecommand{\resizebox}[3]{#3} % load graphicx to shrink a table that is too wide",
)
_AT_MOST_THE_LINE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def as_floats(table: Arrangement, caption: str, below: str, label: str, wide: bool) -> str:
    """`below` is a note under the table. One that is taller than a page goes on in more floats."""
    every = range(len(table.groups) * len(table.metrics))
    characters = _characters(table, every, stacked=False)
    titles = (len(_plain(line)) for own in table.sections for line in _title_lines(own))
    room = _WIDE_PAGE if wide else _PAGE
    wide = wide or max([characters, *titles]) > _COLUMN
    stacked = characters > room  # then each error stands below its mean
    parts = _parts(table, room, stacked)
    lines = _PAGE_LINES - len(caption + below) / _CAPTION_CHARACTERS / (1.5 if wide else 1)
    pages = _pages(table.sections, max(lines, _PAGE_LINES / 2) / len(parts) - 4, stacked)
    environment, said = "table*" if wide else "table", []
    for page in pages:
        said += [rf"\begin{{{environment}}}", r"\centering"]
        if page is pages[0]:
            said.append(rf"\caption{{{_prose(caption)}}}")
            said += [rf"\label{{{label}}}"] if label else []
        else:
            said.append(r"\caption{The previous table, continued.}")
        said += _TYPE
        for columns in parts:
            said += [r"\par\smallskip", *_tabular(table, page, columns, stacked)]
        if below and page is pages[-1]:
            said.append(rf"\par\smallskip {_prose(below)}")
        said.append(rf"\end{{{environment}}}")
    return "\n".join([*said, ""])


def _characters(table: Arrangement, columns: Sequence[int], stacked: bool) -> float:
    """In the longest line of these columns."""
    rows = [row for section in table.sections for row in section.rows]
    count: float = max(len("Method"), *(len(row.name.plain + row.marks) for row in rows))
    for group, own in _by_group(table, columns).items():
        under_it = 0.0
        for at in own:
            cells = [row.estimates[at] for row in rows]
            texts = [c.marks + (c.texts[0] if stacked else c.text.replace(" ", "")) for c in cells]
            under_it += _GAP + max(map(len, [_metric(table, at).plain, *texts]))
        count += max(under_it, _GAP + len(_plain(table.groups[group])))
    return count


def _parts(table: Arrangement, room: int, stacked: bool) -> list[list[int]]:
    """The columns of each `tabular`. A group of them is divided only if it is too wide itself."""
    room = max(room, math.ceil(_characters(table, [], stacked)) + _COLUMN)  # beside long names
    parts: list[list[int]] = [[]]
    for group in _by_group(table, range(len(table.groups) * len(table.metrics))).values():
        whole = _characters(table, group, stacked) <= room
        for columns in [group] if whole else [[at] for at in group]:
            if parts[-1] and _characters(table, parts[-1] + columns, stacked) > room:
                parts.append([])
            parts[-1] += columns
    return parts


def _pages(sections: Sequence[Section], lines: float, stacked: bool) -> list[list[Section]]:
    """A section is divided only if it is taller than a page, and then repeats its title."""
    pages: list[list[Section]] = [[]]
    used, of_a_row = 0.0, 2.2 if stacked else 1
    for section in sections:
        of_title = 0.55 + len(_title_lines(section))  # with the rule above it
        most = max(1, math.floor((lines - of_title) / of_a_row))
        for start in range(0, len(section.rows), most):
            rows = section.rows[start : start + most]
            used += (height := of_title + of_a_row * len(rows))
            if used > lines and pages[-1]:
                pages.append([])
                used = height
            pages[-1].append(replace(section, rows=rows))
    return pages


def _tabular(
    table: Arrangement, sections: Sequence[Section], columns: Sequence[int], stacked: bool
) -> Iterator[str]:
    yield _AT_MOST_THE_LINE
    yield from (rf"\begin{{tabular}}{{@{{}}l{'r' * len(columns)}@{{}}}}", r"\toprule")
    yield from _group_headings(table, columns) if any(table.groups) else ()
    yield _line("Method", *(_name(_metric(table, at)) for at in columns))
    for section in sections:
        yield r"\midrule"
        for title in map(_title, _title_lines(section)):
            yield _line(rf"\multicolumn{{{1 + len(columns)}}}{{@{{}}l@{{}}}}{{\textit{{{title}}}}}")
        for row in section.rows:
            yield from _row(row, [row.estimates[at] for at in columns], stacked)
    yield from (r"\bottomrule", r"\end{tabular}}")


def _group_headings(table: Arrangement, columns: Sequence[int]) -> Iterator[str]:
    headings, rules, start = [], [], 2
    for group, own in _by_group(table, columns).items():
        title, last = _title(table.groups[group]), own[-1] == columns[-1]
        headings.append(rf"\multicolumn{{{len(own)}}}{{{'c@{}' if last else 'c'}}}{{{title}}}")
        rules.append(rf"\cmidrule({'l' if last else 'lr'}){{{start}-{start + len(own) - 1}}}")
        start += len(own)
    yield from (_line("", *headings), "".join(rules))


def _row(row: Line, cells: Sequence[Printed], stacked: bool) -> Iterator[str]:
    name, means = _name(row.name) + _marks(row.marks), list(map(_mean, cells))
    errors = [
        cell.texts[1] and rf"{{\scriptsize\,$\pm${as_latex(cell.texts[1])}}}" for cell in cells
    ]
    if stacked and any(errors):
        yield from (_line(name, *means), _line("", *errors) + "[2pt]")
    else:
        yield _line(name, *(mean + error for mean, error in zip(means, errors, strict=True)))


def _mean(cell: Printed) -> str:
    """Marks come first, so that the digits of a column stay below each other."""
    mean = as_latex(cell.texts[0])
    return _marks(cell.marks) + (rf"\textbf{{{mean}}}" if cell.bold else mean)


def _by_group(table: Arrangement, columns: Sequence[int]) -> dict[int, list[int]]:
    return grouped(columns, lambda at: at // len(table.metrics))


def _metric(table: Arrangement, column: int) -> Name:
    return table.metrics[column % len(table.metrics)]


def _title_lines(section: Section) -> list[Title]:
    starts = range(0, len(section.title), _SETTINGS_IN_A_LINE)
    return [section.title[start : start + _SETTINGS_IN_A_LINE] for start in starts]


def _plain(title: Title) -> str:
    return ", ".join(map(str, title))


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
