"""The table command."""

from enum import StrEnum
from typing import Annotated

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
) -> None:
    """Print a stored study's table for a paper."""
    from ..api import load

    found = load(folder).table(metric or None, alpha=alpha, model=model, versus=versus)
    typer.echo(found.to_latex() if format is Format.LATEX else found.to_markdown(), nl=False)
