"""The table command."""

from enum import StrEnum
from typing import Annotated, Any

import typer
from typer import Option

from .studies import Folder


class Format(StrEnum):
    LATEX = "latex"
    MARKDOWN = "markdown"


def table(
    folder: Folder,
    metric: Annotated[list[str] | None, Option(metavar="M", help="A column; repeatable.")] = None,
    alpha: Annotated[float | None, Option(metavar="A", help="Only this alpha.")] = None,
    model: Annotated[str | None, Option(metavar="M", help="Only this model.")] = None,
    versus: Annotated[
        str | None, Option(metavar="METHOD", help="Show paired differences from this method.")
    ] = None,
    format: Annotated[Format, Option(help="LaTeX needs the package booktabs.")] = Format.LATEX,
    caption: Annotated[
        str | None, Option(metavar="TEXT", help="Your own caption, as plain text.")
    ] = None,
    label: Annotated[
        str | None, Option(metavar="KEY", help="For LaTeX's references, such as tab:results.")
    ] = None,
    wide: Annotated[
        bool, Option("--wide", help="Span both columns of a two-column paper.")
    ] = False,
    decimals: Annotated[
        int | None, Option(metavar="N", help="By default, the standard error decides.")
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="data", help="Put the data sets side by side.")
    ] = None,
) -> None:
    """Print a stored study's table for a paper."""
    from ..api import load

    found = load(folder).table(metric or None, alpha=alpha, model=model, versus=versus)
    shared: dict[str, Any] = {"caption": caption, "decimals": decimals, "columns": columns}
    if format is Format.LATEX:
        typer.echo(found.to_latex(label=label, wide=wide, **shared), nl=False)
    else:
        typer.echo(found.to_markdown(**shared), nl=False)
