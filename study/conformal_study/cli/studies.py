"""The commands that run a study and read its folder."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from ..core.errors import ANSWERED, InputError, printable
from ..core.process import collecting_seldom, end_quickly, importing
from .flags import Flags, with_study_flags

if TYPE_CHECKING:
    from ..inference.analysis import Analysis

Folder = Annotated[Path, Argument(metavar="DIR", help="The folder of a study.")]


@with_study_flags()
def run(
    flags: Flags,
    jobs: Annotated[int, Option(metavar="N", help="Processes; -1 is all cores.")] = -1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on a Dask cluster.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default reports/<name>.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the results in DIR.")] = False,
    no_report: Annotated[bool, Option("--no-report", help="Draw no page or figures.")] = False,
    check: Annotated[
        bool, Option("--check", help="Exit 1 if a promise or every method fails; 3 if none could.")
    ] = False,
) -> None:
    """Run a study, or continue it. Flags override the file.

    To compare several files, or several columns of --point or --score, repeat their flag.

    Given a folder, it goes on with the study stored there. --method, --model, --alpha, --metric
    and --by then add to what that has.
    """
    from ..engine.processes import process_count
    from ..outputs import painters

    if process_count(jobs) > 1:  # otherwise a user's code runs here, and may leave files open
        end_quickly()
    with painters(jobs, wanted=not no_report) as share:
        with importing():
            from ..api import execute
            from ..inference import checking
            from ..report.words.checking import on_the_check
            from ..report.words.reasons import unmet
            from .study_from_flags import additions, build_study

        design, out = build_study(flags), out or _default_folder(flags)
        added = additions(flags, None if overwrite else out)
        with _left_to_the_answer():
            analysis = execute(design, out, jobs, scheduler, overwrite, share, _show, added)
    typer.echo(f"\nWrote {out / ('summary.csv' if no_report else 'index.html')}")
    for choice in analysis.unmet:
        typer.echo(printable(unmet(analysis, choice)), err=True)
    checked = checking.check(analysis) if check else checking.Checked(checking.PASSED)
    if checked.rows:
        typer.echo(printable(on_the_check(analysis, checked)), err=True)
    if status := checking.FAILED if checking.has_failed(analysis) else checked.status:
        raise typer.Exit(status)


@contextmanager
def _left_to_the_answer() -> Iterator[None]:
    """The warnings that the answer would repeat are shown only if there is none."""
    show, held = warnings.showwarning, []

    def hold(message: Any, *where: Any) -> None:
        if getattr(message, "kind", "") in ANSWERED:
            held.append((message, *where))
        else:
            show(message, *where)

    with warnings.catch_warnings():
        warnings.showwarning = hold  # type: ignore[assignment]
        try:
            yield
        except InputError:
            for warning in held:
                show(*warning)
            raise


def _default_folder(flags: Flags) -> Path:
    """The check on a second file has a folder of its own, beside that of the study."""
    from ..design.data import FILES

    def first(key: str) -> Path | None:
        return given[0] if isinstance(given := flags.data.get(key), tuple) else given

    named = next(filter(None, map(first, FILES)), flags.file)
    folder = Path("reports", named.stem if named else "default")
    if named and named.is_dir():
        folder = named
    if second := first("test_file"):
        return folder.parent / f"{folder.resolve().name}-on-{second.stem}"
    return folder


@collecting_seldom()
def report(folder: Folder) -> None:
    """Draw the report from saved results, finished or not, unless it is up to date.

    On a folder of studies, write one page over them all.
    """
    from ..outputs import painters, write_outputs

    end_quickly()
    with painters(-1) as share:
        from ..inference.analysis import read_analysis
        from ..store.outputs import MANIFEST, PAGE

        inner = sorted(path.parent for path in folder.glob(f"*/{MANIFEST}"))
        if inner and not (folder / MANIFEST).exists():
            from ..report.pages.page import write_overview

            page = write_overview({place: read_analysis(place) for place in inner}, folder)
            typer.echo(f"Wrote {page}")
            return
        current = write_outputs(read_analysis(folder), folder, _show, share)
    typer.echo(f"\n{'Up to date:' if current else 'Wrote'} {folder / PAGE}")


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
    bold: Annotated[
        str, Option(metavar="ties|best|none", help="With ties, also what may equal the best.")
    ] = "ties",
) -> None:
    """Print a stored study's table for a paper."""
    from ..api import load

    found = load(folder).table(metric or None, alpha=alpha, model=model, versus=versus)
    shared: dict[str, Any] = {"caption": caption, "decimals": decimals, "columns": columns}
    shared["bold"] = bold
    if format is Format.LATEX:
        typer.echo(found.to_latex(label=label, wide=wide, **shared), nl=False)
    else:
        typer.echo(found.to_markdown(**shared), nl=False)


def replay(
    folder: Folder,
    seed: Annotated[int, Option(metavar="N", min=0, help="The seed, from 0.")],
    cell: Annotated[int, Option(metavar="I", min=0, help="The cell of the grid, from 0.")] = 0,
) -> None:
    """Run one seed again in this process, and compare it with the stored results."""
    from .replay import replay_seed

    if not replay_seed(folder, cell, seed):
        raise typer.Exit(1)


def init(file: Annotated[Path, Argument(help="Where to write it.")] = Path("study.toml")) -> None:
    """Write a commented study file."""
    if file.exists():
        raise InputError(f"{file} exists already. Name another file.")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(files(__package__).joinpath("starter.toml").read_bytes())
    typer.echo(f"Wrote {file}. Run it with: conformal-study run {file}")


def _show(analysis: "Analysis") -> None:
    from ..report.pages.terminal import plain_console, show

    # A reader such as `head` may stop early, upon which Rich exits. The page is still wanted.
    with suppress(BrokenPipeError, SystemExit):
        show(analysis, plain_console())
