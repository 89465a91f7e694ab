"""The commands that store one method's thresholds, and apply them."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..core.errors import InputError
from ..store.paths import as_argument
from .options import Flags, with_study_flags


@with_study_flags
def calibrate(
    flags: Flags,
    out: Annotated[
        Path | None, Option(metavar="FILE.json", help="By default <method>.json.")
    ] = None,
) -> None:
    """Calibrate one built-in method on all saved outputs, and store its thresholds.

    Give the flags of `run`, a study file or a study's folder. Choose with --method and --alpha
    where that has several. Seeds and the sizes of the split play no part.
    """
    from ..production import calibrating, choosing
    from ..store.outputs import MANIFEST
    from .flags import build_study

    top = dict(flags.top)
    methods, alphas = top.pop("methods") or [None], top.pop("alpha") or [None]
    if len(methods) > 1 or len(alphas) > 1:
        raise InputError("A calibration has one --method and one --alpha. Make one for each.")
    if out and (out.suffix.lower() != ".json" or out.name == MANIFEST):
        raise InputError(f"--out must name a file of its own that ends in .json, not {out}.")
    study = build_study(flags.file, top, flags.data, flags.split)
    calibration = calibrating.calibrate(study, methods[0], alpha=alphas[0])
    out = out or Path(f"{choosing.the_entry(study, methods[0]).name}.json")
    did = "Replaced" if out.exists() else "Wrote"
    calibration.save(out)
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
) -> None:
    """Turn a model's new outputs into sets, intervals or flags."""
    from ..production.applying import Applier
    from ..readers.files import PARQUET, check_file
    from ..readers.later import open_like
    from ..store.calibration_file import read_calibration
    from ..store.outputs import write_atomically
    from ..store.spreadsheet import as_long_csv
    from ..tasks import TASKS

    record = read_calibration(calibration)
    check_file(outputs)
    if out.suffix.lower() not in (".csv", *PARQUET):
        raise InputError(f"--out must end in .csv or .parquet, not {out.name}.")
    if out.exists() and out.samefile(outputs):
        raise InputError(f"--out would replace {outputs}, which is the input. Name another file.")
    schema = replace(record.reading, header=False) if no_header else record.reading
    table = Applier(record).beside_their_rows(open_like(outputs, schema), seed)
    out.parent.mkdir(parents=True, exist_ok=True)
    is_csv = out.suffix.lower() == ".csv"
    write_atomically(out, as_long_csv(table) if is_csv else table.to_parquet(index=False))
    noun = TASKS[record.task].words.noun
    typer.echo(f"Wrote the {noun} of {record.method} for {len(table):,} rows to {out}.")
