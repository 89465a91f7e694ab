"""The flags that describe a study, which `run` and `calibrate` share. Each is one line of FLAGS."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..core.errors import InputError, listing

Command = Callable[..., None]


@dataclass(frozen=True)
class Flags:
    """Those that were given, by key of a study file."""

    file: Path | None
    top: dict[str, Any]
    data: dict[str, Any]
    split: dict[str, Any]


class Several(tuple[Any, ...]):
    """The values of a repeated flag, which become a factor of the grid."""


def _as_given(flag: str, value: Any) -> Any:
    return value


def _each(flag: str, values: list[Any]) -> Any:
    """For a flag that names a file or a column, of which a study may compare several."""
    distinct = Several(dict.fromkeys(values))
    return distinct if len(distinct) > 1 else distinct[0]


def _only(flag: str, values: list[str]) -> str:
    """For such a flag whose values could be paired with those of others in several ways."""
    if isinstance(found := _each(flag, values), Several):
        raise InputError(
            f"{flag} is given more than once ({listing(found)}), but takes one value. To compare "
            "several, list them in a study file, under [grid] or with one [[data]] for each."
        )
    return found


def _single(flag: str, values: list[str]) -> str:
    if len(set(values)) > 1:
        raise InputError(f"{flag} takes one value, not {listing(values)}. Leave it out to get all.")
    return values[0]


def _comma_separated(flag: str, values: list[str]) -> list[str]:
    return [name.strip() for name in _only(flag, values).split(",")]


def _columns_or_file(flag: str, values: list[str]) -> str | list[str]:
    from ..readers.files import names_file  # it is slow to import, and most commands can wait

    if not any(map(names_file, values)):
        return values
    if len(set(values)) > 1:
        raise InputError(f"{flag} takes one file, or else columns; not {listing(values)}.")
    return values[0]


def _number(flag: str, text: str) -> int | float | str:
    """As a study file would hold it. Any other text is left for the study to accept or refuse."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


@dataclass(frozen=True)
class _Kind:
    metavar: str | None
    parsed: Any  # by Typer. A list shows every value of a repeated flag, so none is dropped unseen.
    read: Callable[[str, Any], Any] = _as_given  # from the flag and that to its key's value


_COUNT, _AMOUNT, _LIMIT = _Kind("N", int), _Kind("X", str, _number), _Kind("X", float)
_NAMES, _COLUMNS = _Kind("M", list[str]), _Kind("COLUMN", list[str])
_COLUMN, _EACH_COLUMN = _Kind("COLUMN", list[str], _only), _Kind("COLUMN", list[str], _each)
_FILE, _EACH_FILE = _Kind("FILE", list[str], _only), _Kind("FILE", list[Path], _each)
_SWITCH, _OFF = _Kind(None, bool), _Kind(None, bool, lambda flag, given: False)
_SEEDS, _ALPHAS = _Kind("N|auto", str, _number), _Kind("A", list[float])
_AIM = _Kind("NAME", list[str], _single)
_CONDITIONS, _FORMAT = _Kind('"avgC<=3"', list[str]), _Kind("FORMAT", str)
_LABELS, _LABEL = _Kind("COLUMN_OR_FILE", list[str], _only), _Kind("LABEL", list[str], _only)
_FEATURES = _Kind("COLUMN_OR_FILE", list[str], _columns_or_file)
_COMMAS, _FUNCTION = _Kind("A,B,C", list[str], _comma_separated), _Kind("MODULE:NAME", str)

# By the table of a study file that has their keys, and in the order of the help.
FLAGS = {
    "top": {
        "--seeds": (_SEEDS, "Replications; auto runs until decided."),
        "--max-seeds": (_COUNT, "Where auto gives up; usually 20,000."),
        "--alpha": (_ALPHAS, "The error rate allowed; repeatable."),
        "--aim": (_AIM, "For scores: only recall, false-alarms, fdr or precision."),
        "--method": (_NAMES, "A name or module:function; repeatable."),
        "--model": (_NAMES, "A name, module:factory, or one of --compare; repeatable."),
        "--metric": (_NAMES, "worst_slab, ERT_under or module:function; repeatable."),
        "--require": (_CONDITIONS, "Exit 1 unless a method meets it; repeatable."),
        "--by": (_COLUMNS, "Judge each of its values; also store:each or age:4; repeatable."),
    },
    "data": {
        "--probabilities": (_EACH_FILE, "Saved probabilities: npy, npz, CSV, Parquet."),
        "--predictions": (_EACH_FILE, "A regression model's saved predictions."),
        "--point": (_EACH_COLUMN, "Their point prediction."),
        "--lower": (_COLUMN, "Their lower quantile, or where an interval starts."),
        "--upper": (_COLUMN, "Their upper quantile, or where an interval ends."),
        "--spread": (_COLUMN, "Their predicted spread."),
        "--level": (_COLUMN, "In long form: each row's quantile level, or its class."),
        "--value": (_COLUMN, "In long form: each row's quantile or probability."),
        "--compare": (_COLUMN, "Each row's model or estimator, if the file has several."),
        "--floor": (_LIMIT, "The least label that is possible, such as 0."),
        "--ceiling": (_LIMIT, "The greatest label that is possible."),
        "--features": (_FEATURES, "Features of saved outputs; repeat it for columns."),
        "--table": (_EACH_FILE, "A table of features: CSV, Parquet."),
        "--scores": (_EACH_FILE, "Scores, by which rows are to be flagged."),
        "--score": (_EACH_COLUMN, "Their column, higher for a positive."),
        "--positive": (_LABEL, "The label of the rows that should be flagged."),
        "--losses": (_EACH_FILE, "Each row's loss under each choice."),
        "--sizes": (_FILE, "What each choice costs, in a table like that."),
        "--results": (_EACH_FILE, "A finished simulation; --by names its scenarios."),
        "--truth": (_AMOUNT, "The value that is estimated, or its column."),
        "--estimate": (_COLUMN, "The estimates of that simulation."),
        "--se": (_COLUMN, "Their standard errors."),
        "--repetition": (_COLUMN, "The number of each row's repetition."),
        "--test-file": (_EACH_FILE, "Calibrate on the first file, and test on this one."),
        "--weights": (_EACH_COLUMN, "How much more common each row is in real use."),
        "--label": (_LABELS, "Where the labels are."),
        "--columns": (_COMMAS, "The columns of probabilities, in order."),
        "--logits": (_SWITCH, "The saved values are logits."),
        "--drop": (_COLUMNS, "Leave a column out; repeatable."),
        "--raw/--no-raw": (_SWITCH, "Your own models get the DataFrame, or the prepared matrix."),
        "--no-header": (_OFF, "Columns are numbered from 1."),
        "--regression": (_SWITCH, "Intervals for a numeric label."),
        "--distribution": (_FUNCTION, "The true distribution of your generator's labels."),
    },
    "split": {
        "--calibration": (_AMOUNT, "Calibration rows: count or share."),
        "--test": (_AMOUNT, "Test rows: count or share."),
        "--resample/--no-resample": (
            _SWITCH,
            "Test all held-out rows, and draw the calibration rows from them with replacement. "
            "Not with --time or --test-file.",
        ),
        "--group": (_COLUMN, "Keep the rows of one id together in the split."),
        "--no-group": (_OFF, "Deal single rows, even if a column looks like a repeated id."),
        "--time": (_COLUMN, "Sort the rows by it, and test the latest or the test file in order."),
        "--no-time": (_OFF, "Deal the rows at random, whatever their dates show."),
        "--time-format": (_FORMAT, "How its times are written, such as %d/%m/%y."),
        "--cutoff": (_COLUMN, "With --time: when each prediction was made."),
        "--horizon": (_COUNT, "Or: each was made N time stamps before its time."),
    },
}
_OTHER_KEYS = {"method": "methods", "model": "models", "metric": "metrics"}
_STUDY = Argument(metavar="[STUDY.toml|DIR]", help="A study file, or the folder of a stored study.")


def with_study_flags(**helps: str | None) -> Callable[[Command], Command]:
    """For a command that has these flags before its own, and gets them as its first argument.

    `helps` say what some of them mean to it, and None leaves one out of its --help.
    """

    def option(flag: str, kind: _Kind, text: str) -> Any:
        said = helps.get(_name(flag), text)
        parsed = Option(flag, metavar=kind.metavar, help=said, hidden=not said)
        return Annotated[kind.parsed | None, parsed]

    declared = {"study": Annotated[Path | None, _STUDY]} | {
        _name(flag): option(flag, *about) for own in FLAGS.values() for flag, about in own.items()
    }
    shared = [
        Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=None, annotation=annotation)
        for name, annotation in declared.items()
    ]

    def extended(command: Command) -> Command:
        def both(**given: Any) -> None:
            tables = {table: _taken_from(given, table) for table in FLAGS}
            command(Flags(file=given.pop("study"), **tables), **given)

        own = list(signature(command).parameters.values())[1:]
        both.__name__, both.__doc__ = command.__name__, command.__doc__
        both.__signature__ = Signature([*shared, *own])  # type: ignore[attr-defined]
        return both

    return extended


def _name(flag: str) -> str:
    return flag.partition("/")[0].removeprefix("--").replace("-", "_")


def _taken_from(given: dict[str, Any], table: str) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for flag, (kind, _) in FLAGS[table].items():
        if (value := given.pop(name := _name(flag))) not in (None, []):
            if (key := _OTHER_KEYS.get(name, name.removeprefix("no_"))) in keys:
                raise InputError(f"--{key} and {flag} contradict each other. Leave one out.")
            keys[key] = kind.read(flag, value)
    return keys
