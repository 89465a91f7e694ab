"""The commands that run a study and read its folder."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ..core.errors import InputError, RunError, printable

if TYPE_CHECKING:
    from ..inference.analysis import Analysis

# These may be repeated, so that `run` sees every value and none is dropped in silence.
Columns = list[str] | None
Files = list[Path] | None
Folder = Annotated[Path, Argument(metavar="DIR", help="The folder of a study.")]


def run(
    study: Annotated[
        Path | None,
        Argument(metavar="[STUDY.toml|DIR]", help="A study file, or the folder of a stored study."),
    ] = None,
    seeds: Annotated[
        str | None, Option(metavar="N|auto", help="Replications; auto runs until decided.")
    ] = None,
    max_seeds: Annotated[
        int | None, Option(metavar="N", help="Where auto gives up; usually 20,000.")
    ] = None,
    alpha: Annotated[
        list[float] | None, Option(metavar="A", help="Miscoverage; repeatable.")
    ] = None,
    method: Annotated[
        list[str] | None, Option(metavar="M", help="A name or module:function; repeatable.")
    ] = None,
    model: Annotated[
        list[str] | None, Option(metavar="M", help="A name or module:factory; repeatable.")
    ] = None,
    metric: Annotated[
        list[str] | None,
        Option(metavar="M", help="worst_slab, ERT_under or module:function; repeatable."),
    ] = None,
    require: Annotated[
        list[str] | None,
        Option(metavar='"avgC<=3"', help="Exit 1 unless a method meets it; repeatable."),
    ] = None,
    calibration: Annotated[
        str | None, Option(metavar="X", help="Calibration rows: count or share.")
    ] = None,
    test: Annotated[str | None, Option(metavar="X", help="Test rows: count or share.")] = None,
    probabilities: Annotated[
        Files,
        Option(metavar="FILE", help="Saved probabilities: npy, npz, CSV, Parquet; repeatable."),
    ] = None,
    predictions: Annotated[
        Files, Option(metavar="FILE", help="A regression model's saved predictions; repeatable.")
    ] = None,
    point: Annotated[
        Columns, Option(metavar="COLUMN", help="Their point prediction; repeatable.")
    ] = None,
    lower: Annotated[Columns, Option(metavar="COLUMN", help="Their lower quantile.")] = None,
    upper: Annotated[Columns, Option(metavar="COLUMN", help="Their upper quantile.")] = None,
    spread: Annotated[Columns, Option(metavar="COLUMN", help="Their predicted spread.")] = None,
    table: Annotated[
        Files, Option(metavar="FILE", help="A table of features: CSV, Parquet; repeatable.")
    ] = None,
    label: Annotated[
        Columns, Option(metavar="COLUMN_OR_FILE", help="Where the labels are.")
    ] = None,
    columns: Annotated[
        Columns, Option(metavar="A,B,C", help="The columns of probabilities, in order.")
    ] = None,
    logits: Annotated[bool, Option("--logits", help="The saved values are logits.")] = False,
    drop: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Leave a column out; repeatable.")
    ] = None,
    group: Annotated[
        Columns, Option(metavar="COLUMN", help="Keep the rows of one id together in the split.")
    ] = None,
    time: Annotated[
        Columns, Option(metavar="COLUMN", help="Sort the rows by it, and test on the latest.")
    ] = None,
    time_format: Annotated[
        str | None, Option(metavar="FORMAT", help="How its times are written, such as %d/%m/%y.")
    ] = None,
    by: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Judge each of its values; repeatable.")
    ] = None,
    weights: Annotated[
        Columns, Option(metavar="COLUMN", help="How much more common each row is in real use.")
    ] = None,
    raw: Annotated[
        bool | None,
        Option("--raw/--no-raw", help="Your own models get the DataFrame, or the prepared matrix."),
    ] = None,
    no_header: Annotated[bool, Option("--no-header", help="Columns are numbered from 1.")] = False,
    regression: Annotated[
        bool, Option("--regression", help="Intervals for a numeric label.")
    ] = False,
    jobs: Annotated[int, Option(metavar="N", help="Processes; -1 is all cores.")] = -1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on a Dask cluster.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default reports/<name>.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the results in DIR.")] = False,
    no_report: Annotated[bool, Option("--no-report", help="Draw no page or figures.")] = False,
    check: Annotated[
        bool, Option("--check", help="Exit 1 if a promise is broken, or its seeds fail.")
    ] = False,
) -> None:
    """Run a study, or continue it. Flags override the file.

    Given a folder, it goes on with the study stored there. --method, --model, --alpha, --metric
    and --by then add to what that has.
    """
    from ..api import execute
    from ..inference.standing import Status
    from ..report.words.reasons import unmet
    from .flags import amount, build_study, each, only, seed_count

    names = only("--columns", columns)
    design = build_study(
        study,
        {
            "seeds": seed_count(seeds),
            "max_seeds": max_seeds,
            "alpha": alpha or None,
            "methods": method or None,
            "models": model or None,
            "metrics": metric or None,
            "by": by or None,
            "require": require or None,
        },
        {
            "probabilities": each(probabilities),
            "table": each(table),
            "predictions": each(predictions),
            "point": each(point),
            "lower": only("--lower", lower),
            "upper": only("--upper", upper),
            "spread": only("--spread", spread),
            "raw": raw,
            "weights": each(weights),
            "label": only("--label", label),
            "columns": [name.strip() for name in names.split(",")] if names else None,
            "logits": logits or None,
            "regression": regression or None,
            "drop": drop or None,
            "header": False if no_header else None,
        },
        {
            "calibration": amount("--calibration", calibration),
            "test": amount("--test", test),
            "group": only("--group", group),
            "time": only("--time", time),
            "time_format": time_format,
        },
    )
    named = next(iter(probabilities or predictions or table or ()), study)
    out = out or _default_folder(named)
    resume = f"Finished seeds are kept in {out}. To continue, run the same command"
    resume += " without --overwrite." if overwrite else " again."
    try:
        analysis = execute(design, out, jobs, scheduler, overwrite, report=not no_report)
    except KeyboardInterrupt:
        typer.echo(f"\nInterrupted. {resume}", err=True)
        raise typer.Exit(130) from None
    except RunError as error:
        raise RunError(f"{error} {resume}") from None
    _show(analysis, out / ("summary.csv" if no_report else "index.html"))
    for choice in analysis.unmet:
        typer.echo(printable(unmet(analysis, choice)), err=True)
    if analysis.unmet or any(
        row.status is Status.FAILED or (check and not row.passes_check) for row in analysis.rows
    ):
        raise typer.Exit(1)


def _default_folder(named: Path | None) -> Path:
    if named is None:
        return Path("reports", "default")
    return named if named.is_dir() else Path("reports", named.stem)


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Figures are made of many small objects, which Python would keep searching for garbage."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000, 2)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_collecting_seldom()
def report(folder: Folder) -> None:
    """Draw the report from saved results, finished or not, unless it is up to date.

    On a folder of studies, write one page over them all.
    """
    from ..inference.analysis import read_analysis
    from ..report.tables.spreadsheets import write_tables
    from ..store.outputs import MANIFEST, PAGE, has_report

    inner = sorted(path.parent for path in folder.glob(f"*/{MANIFEST}"))
    if inner and not (folder / MANIFEST).exists():
        from ..report.pages.overview import write_overview

        page = write_overview({place: read_analysis(place) for place in inner}, folder)
        typer.echo(f"Wrote {page}")
        return
    analysis = read_analysis(folder)
    if has_report(folder, analysis.stamp):
        write_tables(analysis, folder)
        _show(analysis, folder / PAGE, "Up to date:")
    else:
        from ..report.pages.page import draw_report

        _show(analysis, draw_report(analysis, folder))


def init(file: Annotated[Path, Argument(help="Where to write it.")] = Path("study.toml")) -> None:
    """Write a commented study file."""
    if file.exists():
        raise InputError(f"{file} exists already. Name another file.")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(files(__package__).joinpath("starter.toml").read_bytes())
    typer.echo(f"Wrote {file}. Run it with: conformal-study run {file}")


def _show(analysis: "Analysis", written: Path, lead: str = "Wrote") -> None:
    from ..report.pages.terminal import plain_console, show

    show(analysis, plain_console())
    typer.echo(f"\n{lead} {written}")
