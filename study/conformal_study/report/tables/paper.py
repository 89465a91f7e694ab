"""A study's table as LaTeX or Markdown. What a user has named stays text, but for a `latex`."""

import re
from dataclasses import dataclass

from ...core.errors import InputError
from ...core.parameters import checked
from ..phrases import Name
from .escaping import as_markdown
from .latex import as_floats
from .layout import Bold, Layout, Printed, Title, arrange

_SIGNS = {"|": r"\vert ", r"\|": r"\Vert ", "<": r"\lt ", ">": r"\gt ", "*": r"\ast ", "`": "'"}


@dataclass(frozen=True)
class Table:
    """From `results.table`. It shows itself in a notebook, and prints as Markdown."""

    _layout: Layout

    def to_latex(
        self,
        *,
        caption: str | None = None,
        label: str | None = None,
        wide: bool = False,
        decimals: int | None = None,
        columns: str | None = None,
        bold: Bold = "ties",
    ) -> str:
        """A float that needs the package booktabs. With graphicx, it shrinks if it is too wide.

        It is a `table*` if one column of a two-column paper cannot hold it, or with `wide`.
        `caption` is plain text, and `label` is the key for LaTeX's references. `decimals` rounds
        all numbers alike, and `columns="data"` puts the data sets side by side. `bold` marks the
        best value and its "ties", only the "best", or "none".

        >>> import conformal_study as cs
        >>> results = cs.run(cs.Study(seeds=2, methods="lac", models="oracle"), jobs=1)
        >>> "Method & avgC" in results.table("avgC").to_latex(label="tab:sizes", decimals=2)
        True
        """
        if not re.fullmatch(r"[\w:./+ -]*", checked(str | None, label, "label") or "", re.ASCII):
            raise InputError(
                f"label cannot be {label!r}: use letters, digits and _ : . - as in tab:results."
            )
        table, wide = arrange(self._layout, decimals, columns, bold), checked(bool, wide, "wide")
        if checked(str | None, caption, "caption") is None:
            return as_floats(table, self._said(None, table.notes, bold), "", label or "", wide)
        return as_floats(table, caption or "", " ".join(table.notes), label or "", wide)

    def to_markdown(
        self,
        *,
        caption: str | None = None,
        decimals: int | None = None,
        columns: str | None = None,
        bold: Bold = "ties",
    ) -> str:
        """The same table and its caption in Markdown.

        >>> import conformal_study as cs
        >>> results = cs.run(cs.Study(seeds=2, methods="lac", models="oracle"), jobs=1)
        >>> results.table("avgC").to_markdown().splitlines()[0]
        '| method | avgC |'
        """
        table = arrange(self._layout, decimals, columns, bold)
        titled = any(section.title for section in table.sections)
        names = ["setting", "method"] if titled else ["method"]
        headings = [
            f"{_title(group)}: {_name(metric)}" if group else _name(metric)
            for group in table.groups
            for metric in table.metrics
        ]
        rows = [[*names, *headings], ["---"] * len(names) + ["--:"] * len(headings)]
        for section in table.sections:
            title = [_title(section.title)] if titled else []
            for row in section.rows:
                name = _marked(_name(row.name), row.marks)
                rows.append([*title, name, *map(_cell, row.estimates)])
        lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
        said = self._said(checked(str | None, caption, "caption"), table.notes, bold)
        return f"{lines}\n{as_markdown(said)}\n"

    def _said(self, caption: str | None, notes: tuple[str, ...], bold: Bold) -> str:
        return " ".join([self._layout.caption_with(bold) if caption is None else caption, *notes])

    def __repr__(self) -> str:
        return self.to_markdown()

    def _repr_html_(self) -> str:
        from ..html import render  # it loads the plotting stack

        return render("table.html", layout=self._layout)


def _cell(cell: Printed) -> str:
    return _marked(f"**{cell.text}**" if cell.bold else cell.text, cell.marks)


def _marked(text: str, marks: str) -> str:
    return f"{text} {as_markdown(marks)}".strip()


def _title(title: Title) -> str:
    return ", ".join(map(_name, title))


def _name(name: Name) -> str:
    """In mathematics, the signs that mean something to Markdown are spelt as commands."""
    pieces = name.pieces or [name.plain]
    formulas = (re.sub(r"\\?\||[<>*`]", lambda sign: _SIGNS[sign[0]], own) for own in pieces[1::2])
    pieces[::2], pieces[1::2] = map(as_markdown, pieces[::2]), [f"${own}$" for own in formulas]
    return "".join(pieces)
