"""The commands that store one method's thresholds, and apply them."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..core.errors import InputError
from ..store.paths import as_argument
from .flags import Flags, with_study_flags

Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace --out even if this command did not write it.")
]


@with_study_flags
def calibrate(
    flags: Flags,
    out: Annotated[
        Path | None, Option(metavar="FILE.json", help="By default <method>.json.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Calibrate one built-in method on all saved outputs, and store its thresholds.

    Give the flags of `run`, a study file or a study's folder. Choose with --method and --alpha
    where that has several. Seeds and the sizes of the split play no part.
    """
    from ..production import calibrating
    from .study_from_flags import build_study

    top = dict(flags.top)
    methods, alphas = top.pop("methods", [None]), top.pop("alpha", [None])
    if len(methods) > 1 or len(alphas) > 1:
        raise InputError("A calibration has one --method and one --alpha. Make one for each.")
    if out:
        _json_file(out, flags.file)  # before the data is read
    study = build_study(replace(flags, top=top))
    calibration = calibrating.calibrate(study, methods[0], alpha=alphas[0])
    out = out or Path(f"{calibrating.the_entry(study, methods[0]).name}.json")
    target = _json_file(out, flags.file)
    did = "Replaced" if target.exists() else "Wrote"
    calibration.save(target, overwrite=overwrite)
    said = f"{calibration!r}\n\n{did} {out}."
    if "column" not in calibration.thresholds:  # a chosen column is the whole answer
        command = f"apply {shlex.quote(as_argument(out))} NEW.csv --out RESULT.csv"
        said += f" To use it on new outputs, run:\nconformal-study {command}"
    typer.echo(said)


def apply(
    calibration: Annotated[Path, Argument(metavar="FILE.json", help="From `calibrate`.")],
    outputs: Annotated[Path, Argument(help="The model's new outputs; they need no labels.")],
    out: Annotated[Path, Option(metavar="FILE.csv", help="Where to write; CSV or Parquet.")],
    seed: Annotated[
        int | None, Option(metavar="N", min=0, help="Makes a randomised score repeat its sets.")
    ] = None,
    no_header: Annotated[bool, Option("--no-header", help="The first line is data.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Turn a model's new outputs into sets, intervals or flags."""
    from ..production import files
    from ..production.calibration import Applier
    from ..readers.files import PARQUET, check_file
    from ..readers.new_rows import open_like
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
    sheet = open_like(outputs, schema)
    answers = files.answered(applier, sheet, schema, seed)
    table = files.beside_their_rows(answers, sheet, schema, outputs)
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target, files.encoded(table, out.suffix))
    noun = TASKS[record.task].words.noun
    typer.echo(f"Wrote the {noun} of {record.method} for {len(table):,} rows to {out}.")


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
