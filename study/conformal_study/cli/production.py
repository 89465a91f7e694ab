"""The commands that store one method's thresholds, apply them, watch them and move them."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..core.errors import InputError, printable
from ..core.process import end_quickly, importing
from ..store.paths import as_argument
from .flags import Flags, with_study_flags

CalibrationFile = Annotated[Path, Argument(metavar="FILE.json", help="From `calibrate`.")]
# They are accepted, so that a command of `run` can be reused, but change no calibration.
_NOT_FOR_CALIBRATING = (
    *("seeds", "max_seeds", "metric", "require", "aim", "calibration", "test", "resample"),
    *("table", "raw", "regression", "distribution"),
    *("results", "truth", "estimate", "se", "repetition"),
)
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace --out even if this command did not write it.")
]


@with_study_flags(
    **dict.fromkeys(_NOT_FOR_CALIBRATING),
    alpha="The error rate allowed. Intervals may have several.",
    method="The built-in method, such as lac.",
    model="One of the models in the column of --compare.",
    by="The subgroups of a form such as -mondrian; repeatable.",
    test_file="Later rows, through which an online form goes on.",
    group="The id of rows that belong together.",
    no_group="The rows are independent, even if a column looks like a repeated id.",
    time="The column by which the rows are sorted.",
    no_time="Ignore the dates.",
)
def calibrate(
    flags: Flags,
    out: Annotated[
        Path | None, Option(metavar="FILE.json", help="By default <method>.json.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Calibrate one built-in method on all saved outputs, and store its thresholds.

    Give a study's folder, a study file, or the flags that name your file. Choose with --method,
    --model and --alpha where the study has several.
    """
    from ..production import calibrating
    from ..production.calibration import at_present
    from .study_from_flags import build_study

    top = dict(flags.top)
    methods, models = top.pop("methods", [None]), top.pop("models", [None])
    if len(methods) > 1 or len(models) > 1:
        raise InputError("A calibration has one --method and one --model. Make one for each.")
    alphas = top.pop("alpha", None)
    if out:
        _json_file(out, flags.file)  # before the data is read
    study = build_study(replace(flags, top=top))
    calibration = calibrating.calibrate(study, methods[0], alphas, model=models[0])
    out = out or Path(f"{calibrating.the_entry(study, methods[0]).name}.json")
    target = _json_file(out, flags.file)
    did = "Replaced" if target.exists() else "Wrote"
    calibration.save(target, overwrite=overwrite)
    file, (record, deployed) = shlex.quote(as_argument(out)), at_present(calibration)
    typer.echo(f"{calibration!r}\n\n{did} {out}.")
    if deployed.columns:  # a chosen column is the whole answer
        typer.echo(f"To use it, run:\nconformal-study apply {file} NEW.csv --out RESULT.csv")
    if record.settled is not None:
        typer.echo(f"As true values arrive, run:\nconformal-study update {file} LABELLED.csv")
    typer.echo(f"To watch it, run for each batch:\nconformal-study monitor {file} BATCH.csv")


def apply(
    calibration: CalibrationFile,
    outputs: Annotated[Path, Argument(help="The model's new outputs; they need no labels.")],
    out: Annotated[Path, Option(metavar="FILE.csv", help="Where to write; CSV or Parquet.")],
    seed: Annotated[
        int | None, Option(metavar="N", min=0, help="For a randomised score in a file of format 1.")
    ] = None,
    no_header: Annotated[bool, Option("--no-header", help="The first line is data.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Turn a model's new outputs into sets, intervals or flags."""
    from ..production import files
    from ..production.calibration import Applier
    from ..readers.files import PARQUET, check_file
    from ..readers.new_rows import open_like
    from ..report.phrases import counted
    from ..store.calibration_file import read_calibration
    from ..store.outputs import write_atomically
    from ..tasks import TASKS

    record = read_calibration(calibration)
    check_file(outputs)
    if out.suffix.lower() not in (".csv", *PARQUET):
        raise InputError(f"--out must end in .csv or .parquet, not {out.name}.")
    applier, target = Applier(record), _no_input(out, calibration, outputs)
    schema = replace(record.reading, header=False) if no_header else record.reading
    is_free = overwrite or not target.exists() or not target.stat().st_size
    if not (is_free or files.is_earlier_output(target, applier, schema)):
        raise InputError(
            f"{out} exists, and is no earlier result of such a calibration. Name another file, or "
            "replace it with --overwrite."
        )
    sheet = open_like(outputs, schema, applier.deployed.needed)
    answers = files.answered(applier, sheet, schema, seed)
    # Sets take the place of the probabilities, unless `update` will need those.
    replaced = schema.outputs.values() if schema.classes and record.settled is None else ()
    table = files.beside_their_rows(answers, sheet, replaced, outputs)
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target, files.encoded(table, out.suffix))
    noun = TASKS[record.task].words.noun
    typer.echo(f"Wrote the {noun} of {record.method} for {counted(len(table), 'row')} to {out}.")


def monitor(
    calibration: CalibrationFile,
    batch: Annotated[
        Path | None, Argument(help="New outputs, with their labels if those are known.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default reports/<FILE>-monitor.")
    ] = None,
    error: Annotated[
        float, Option(metavar="P", help="The chance of ever raising a false alarm.")
    ] = 0.01,
    restart: Annotated[
        bool, Option("--restart", help="Start afresh, and keep the old history in DIR/earlier.")
    ] = False,
) -> None:
    """Add a batch to a calibration's history, and say whether all is well. Exit 1 if it is not."""
    end_quickly()
    with importing():
        from ..production.calibration import load_calibration
        from ..production.monitoring import Monitor
        from ..store.outputs import PAGE

    out = out or Path("reports", f"{calibration.stem}-monitor")
    watcher = Monitor(load_calibration(calibration), out, error, shipped=calibration)
    for remark in watcher.run(batch, restart):
        typer.echo(printable(remark), err=True)
    typer.echo(f"{watcher.answer}\n\nWrote {out / PAGE}")
    if watcher.alarm:
        raise typer.Exit(1)


def update(
    calibration: CalibrationFile,
    rows: Annotated[Path, Argument(help="Rows as `apply` wrote them, with their labels.")],
) -> None:
    """Tell an online form the true values that have arrived, so that its threshold moves."""
    from ..production.calibration import Applier, updated
    from ..readers.files import check_file
    from ..report.phrases import counted
    from ..store.calibration_file import read_calibration, write_calibration
    from ..store.outputs import taking_turns

    check_file(rows)
    read_calibration(calibration)  # before a lock is put beside it
    with taking_turns(calibration.resolve()):
        before = read_calibration(calibration)
        after, count = updated(before, Applier(before), rows)
        if not count:
            typer.echo(f"{rows} has no new true value, so {calibration} is unchanged.")
            return
        write_calibration(after, calibration, overwrite=False)
    said = f"{after.method} has learnt from {counted(count, 'new row')}."
    if len(after.thresholds) == 1:
        old, new = (f"{own.thresholds[0].threshold:.6g}" for own in (before, after))
        change = "is still" if old == new else f"has gone from {old} to"
        said += f" Its threshold {change} {new}."
    typer.echo(f"{said} Replaced {calibration}.")


def _json_file(out: Path, study_file: Path | None) -> Path:
    from ..store.outputs import MANIFEST

    target = _no_input(out, study_file)
    if target.suffix.lower() != ".json" or target.name == MANIFEST:  # so it is no file of data
        raise InputError(f"--out must name a file of its own that ends in .json, not {out}.")
    return target


def _no_input(out: Path, *inputs: Path | None) -> Path:
    """The file that `out` leads to, by way of any links and of folders that do not exist yet."""
    target = out.resolve()
    if target.is_dir():
        raise InputError(f"--out must name a file, and {out} is a folder.")
    for given in filter(None, inputs):
        if target.exists() and target.samefile(given):
            raise InputError(f"--out would replace {given}, which is an input. Name another file.")
    return target
