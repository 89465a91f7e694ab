"""A study's table as LaTeX or Markdown. Whatever a user has named stays text in both."""

import re
from dataclasses import dataclass

from ...core.errors import printable
from .latex import as_latex
from .layout import Layout, Printed


@dataclass(frozen=True)
class Table:
    """From `results.table`. It shows itself in a notebook, and prints as Markdown."""

    _layout: Layout

    def to_latex(self) -> str:
        """A `table` environment, which needs the package booktabs.

        >>> import conformal_study as cs
        >>> results = cs.run(cs.Study(seeds=2, methods="lac", models="oracle"), jobs=1)
        >>> "Method & avgC" in results.table("avgC").to_latex()
        True
        """
        layout = self._layout
        columns = 1 + len(layout.metrics)
        gap = 5 if columns <= 5 else 2.5  # so that five metrics still fit an article's text width
        lines = [" & ".join(map(as_latex, ("Method", *layout.metrics))) + r" \\"]
        for block in layout.blocks:
            lines.append(r"\midrule")
            if block.title:
                lines.append(
                    rf"\multicolumn{{{columns}}}{{@{{}}l}}{{\textit{{{as_latex(block.title)}}}}} \\"
                )
            for line in block.lines:
                marks = rf"\textsuperscript{{{as_latex(line.marks)}}}" if line.marks else ""
                cells = [as_latex(line.method) + marks, *map(_latex_estimate, line.estimates)]
                lines.append(" & ".join(cells) + r" \\")
        notes = (f"{mark} {note}" for mark, note in layout.notes.items())
        return "\n".join(
            [
                r"\begin{table}",
                rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{gap}pt}}",
                rf"\caption{{{as_latex(' '.join([layout.caption, *notes]))}}}",
                r"\smallskip",
                rf"\begin{{tabular}}{{@{{}}l{'r' * len(layout.metrics)}@{{}}}}",
                *(r"\toprule", *lines, r"\bottomrule"),
                *(r"\end{tabular}", r"\end{table}", ""),
            ]
        )

    def to_markdown(self) -> str:
        """The same table and its caption in Markdown.

        >>> import conformal_study as cs
        >>> results = cs.run(cs.Study(seeds=2, methods="lac", models="oracle"), jobs=1)
        >>> results.table("avgC").to_markdown().splitlines()[0]
        '| method | avgC |'
        """
        layout = self._layout
        titled = any(block.title for block in layout.blocks)
        names = ["setting", "method"] if titled else ["method"]
        rows = [
            [*names, *map(_markdown, layout.metrics)],
            ["---"] * len(names) + ["--:"] * len(layout.metrics),
        ]
        for block in layout.blocks:
            for line in block.lines:
                method = _markdown(f"{line.method} {line.marks}".strip())
                cells = [f"**{e.text}**" if e.bold else e.text for e in line.estimates]
                title = [_markdown(block.title)] if titled else []
                rows.append([*title, method, *cells])
        notes = (f"{mark} {note}" for mark, note in layout.notes.items())
        table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
        return f"{table}\n{_markdown(' '.join([layout.caption, *notes]))}\n"

    def __repr__(self) -> str:
        return self.to_markdown()

    def _repr_html_(self) -> str:
        from ..html import render  # it loads the plotting stack

        return render("table.html", layout=self._layout)


def _latex_estimate(estimate: Printed) -> str:
    text = as_latex(estimate.text).replace(r" $\pm$ ", r"\,$\pm$\,")
    return rf"\textbf{{{text}}}" if estimate.bold else text


def _markdown(text: str) -> str:
    """An underscore inside a word is plain text already."""
    line = printable(text).replace("\n", " ")
    return re.sub(r"[\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", line)
