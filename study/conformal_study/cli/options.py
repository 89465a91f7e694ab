"""The flags that describe a study, which `run` and `calibrate` share."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .values import amount, columns_or_file, each, only, seed_count

# These may be repeated, so that every value is seen and none is dropped in silence.
Columns = list[str] | None
Files = list[Path] | None


@dataclass(frozen=True)
class Flags:
    """By key of a study file. Those that were not given are None."""

    file: Path | None
    top: dict[str, Any]
    data: dict[str, Any]
    split: dict[str, Any]


def with_study_flags(command: Callable[..., None]) -> Callable[..., None]:
    """A command that has these flags before its own, and gets them as its first argument."""
    shared, own = signature(read_flags).parameters, list(signature(command).parameters.values())[1:]

    def both(**given: Any) -> None:
        command(read_flags(**{name: given.pop(name) for name in shared}), **given)

    both.__name__, both.__doc__ = command.__name__, command.__doc__
    both.__signature__ = Signature([*shared.values(), *own])  # type: ignore[attr-defined]
    return both


def read_flags(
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
        list[float] | None, Option(metavar="A", help="The error rate allowed; repeatable.")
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
    features: Annotated[
        Columns,
        Option(metavar="COLUMN_OR_FILE", help="Features of saved outputs; repeat it for columns."),
    ] = None,
    table: Annotated[
        Files, Option(metavar="FILE", help="A table of features: CSV, Parquet; repeatable.")
    ] = None,
    scores: Annotated[
        Files, Option(metavar="FILE", help="Scores, by which rows are to be flagged; repeatable.")
    ] = None,
    score: Annotated[
        Columns, Option(metavar="COLUMN", help="Their column, higher for a positive; repeatable.")
    ] = None,
    positive: Annotated[
        Columns, Option(metavar="LABEL", help="The label of the rows that should be flagged.")
    ] = None,
    losses: Annotated[
        Files, Option(metavar="FILE", help="Each row's loss under each choice; repeatable.")
    ] = None,
    sizes: Annotated[
        Columns, Option(metavar="FILE", help="What each choice costs, in a table like that.")
    ] = None,
    resample: Annotated[
        bool | None,
        Option("--resample/--no-resample", help="For scores and losses: test on all rows, or not."),
    ] = None,
    test_file: Annotated[
        Files, Option(metavar="FILE", help="Calibrate on the first file, and test on this one.")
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
    cutoff: Annotated[
        Columns, Option(metavar="COLUMN", help="With --time: when each forecast was made.")
    ] = None,
    horizon: Annotated[
        int | None, Option(metavar="N", help="Or: each was made N time stamps before its time.")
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
) -> Flags:
    names = only("--columns", columns)
    return Flags(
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
            "features": columns_or_file("--features", features),
            "scores": each(scores),
            "score": each(score),
            "positive": only("--positive", positive),
            "losses": each(losses),
            "sizes": only("--sizes", sizes),
            "test_file": each(test_file),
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
            "cutoff": only("--cutoff", cutoff),
            "horizon": horizon,
            "resample": resample,
        },
    )
