"""An arrangement as LaTeX floats, which need no package but booktabs."""

import math
import re
from collections.abc import Iterator, Sequence

from ...inference.findings import grouped
from ..phrases import Name
from . import fitting
from .escaping import as_latex
from .fitting import Fit
from .layout import Arrangement, Line, Printed, Section, Title

# Where a word that is too long may be broken, from the best place to the worst.
_BREAKS = r"(?=\()", r"(?<=[_:=/,])", r"(?<=[^\W_]{3})(?=[^\W_]{2})"


def as_floats(table: Arrangement, caption: str, below: str, label: str, wide: bool) -> str:
    """`below` is a note under the table. One that is too tall goes on in further floats."""
    fits, wide = fitting.fitted(table, wide)
    pages = fitting.pages(table, fits, caption + below, wide)
    environment, lines = "table*" if wide else "table", []
    for page in pages:
        lines += [rf"\begin{{{environment}}}", r"\centering"]
        if page is pages[0]:
            lines.append(rf"\caption{{{_prose(caption)}}}")
            lines += [rf"\label{{{label}}}"] if label else []
        else:
            lines.append(r"\caption{The previous table, continued.}")
        for fit, sections in page:
            lines += [r"\smallskip" if fit is page[0][0] else r"\par\medskip"]
            lines += _tabular(table, fit, sections)
        if below and page is pages[-1]:
            lines.append(rf"\par\smallskip {_prose(below)}")
        lines.append(rf"\end{{{environment}}}")
    return "\n".join([*lines, ""])


def _prose(text: str) -> str:
    """A mark stays on the line of the note that explains it."""
    return re.sub(r"(\\(?:d?dag|S|P)\{\}|\{\*\}) ", r"\1~", as_latex(text))


def _tabular(table: Arrangement, fit: Fit, sections: Sequence[Section]) -> Iterator[str]:
    yield r"\fontsize{8}{9.5}\selectfont"  # what \footnotesize is depends on the document
    yield rf"\setlength{{\tabcolsep}}{{{fit.gap / 2:.1f}pt}}"
    yield rf"\begin{{tabular}}{{@{{}}l{'r' * len(fit.columns)}@{{}}}}"
    yield r"\toprule"
    yield from _group_headings(table, fit) if any(table.groups) else ()
    metrics = (table.metrics[at % len(table.metrics)] for at in fit.columns)
    yield _line("Method", *map(_heading, metrics, fit.widths))
    for section in sections:
        yield r"\midrule"
        if section.title:
            title = _title(section.title, fit.width, "raggedright")
            yield _line(
                rf"\multicolumn{{{1 + len(fit.columns)}}}{{@{{}}l@{{}}}}{{\textit{{{title}}}}}"
            )
        for row in section.rows:
            if fit.stacked and row is not section.rows[0]:
                yield r"\addlinespace[2.5pt]"
            yield _line(_method(row, fit), *(_cell(row.estimates[at], fit) for at in fit.columns))
    yield from (r"\bottomrule", r"\end{tabular}")


def _group_headings(table: Arrangement, fit: Fit) -> Iterator[str]:
    headings, rules, start = [], [], 2
    for group, own in grouped(fit.columns, lambda at: at // len(table.metrics)).items():
        title = _title(table.groups[group], fit.width_of(own), "centering")
        last = own[-1] == fit.columns[-1]
        headings.append(rf"\multicolumn{{{len(own)}}}{{{'c@{}' if last else 'c'}}}{{{title}}}")
        rules.append(rf"\cmidrule({'l' if last else 'lr'}){{{start}-{start + len(own) - 1}}}")
        start += len(own)
    yield from (_line("", *headings), "".join(rules))


def _line(*cells: str) -> str:
    return " & ".join(cells) + r" \\"


def _heading(name: Name, room: float) -> str:
    if fitting.name_width(name) <= room:
        return _name(name)
    return _wrapped(_name(name, room), room, "b", "raggedleft")


def _title(title: Title, room: float, alignment: str) -> str:
    if fitting.title_width(title) <= room:
        return ", ".join(map(_name, title))
    return _wrapped(", ".join(_name(name, room / 1.1) for name in title), room, "b", alignment)


def _method(row: Line, fit: Fit) -> str:
    if fitting.marked_width(row.name, row.marks) <= fit.name_width:
        return _name(row.name) + _marks(row.marks)
    room = fit.name_width - fitting.marked_width(Name(""), row.marks)
    return _wrapped(_name(row.name, room) + _marks(row.marks), fit.name_width, "t", "raggedright")


def _wrapped(latex: str, width: float, line: str, alignment: str) -> str:
    return rf"\parbox[{line}]{{{width:.1f}pt}}{{\{alignment}\strut {latex}\strut}}"


def _name(name: Name, room: float = math.inf) -> str:
    """With `room`, it can be broken into lines of that width."""
    if not name.latex:
        return _breakable(name.plain, room)
    own = re.sub(r"[^\x00-\x7f]+", lambda found: rf"\mbox{{{as_latex(found[0])}}}", name.latex)
    own = f"{{{own}}}" if own[0] in "[*" else own  # or else the \\ before it would take that
    return _breakable(name.before, room) + own + _breakable(name.after, room)


def _breakable(text: str, room: float) -> str:
    """LaTeX breaks a line only at a space or a hyphen."""
    return "".join(_word(word, room, _BREAKS) for word in re.split(r"(?<=[ -])(?![ -])", text))


def _word(word: str, room: float, breaks: Sequence[str]) -> str:
    if not breaks or fitting.text_width(word) <= room:
        return as_latex(word)
    pieces = filter(None, re.split(breaks[0], word))
    return r"\allowbreak{}".join(_word(piece, room, breaks[1:]) for piece in pieces)


def _marks(marks: str) -> str:
    return rf"\textsuperscript{{{as_latex(marks)}}}" if marks else ""


def _cell(cell: Printed, fit: Fit) -> str:
    """Marks come first, so that the digits of a column stay below each other."""
    mean, error = map(as_latex, cell.texts)
    if error and not fit.stacked:
        mean += rf"\,$\pm$\,{error}"
    said = _marks(cell.marks) + (rf"\textbf{{{mean}}}" if cell.bold else mean)
    if error and fit.stacked:
        said += rf"\llap{{\raisebox{{-8pt}}{{\scriptsize$\pm${error}}}}}"
    return said
