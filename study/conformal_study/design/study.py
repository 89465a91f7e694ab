"""The frozen, validated description of a study."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import unquote

from annotated_types import Ge, Lt

from ..core.claims import read_requirement
from ..core.errors import InputError, unknown
from ..core.levels import LEVELS
from ..core.parameters import Count, Names, as_list, checked
from ..core.rank_rule import check_alpha
from ..core.rows import SUBGROUPS, WEIGHTS
from ..readers.files import as_names
from ..store.columns import check_names
from ..store.manifest import MAX_REPLICATIONS
from ..tasks.experiment import FINISHED
from ..tasks.task import Task
from ..usercode.fingerprint import fingerprint
from ..usercode.reference import is_builtin
from . import data as data_table
from .aims import aimed
from .entries import (
    Entry,
    as_default,
    build_method,
    build_metric,
    build_model,
    expanded,
    read_entries,
)
from .grid import Data, Setting, check_where, expand
from .splitting import open_split, with_yardsticks
from .studyfile import located, read_settings

_SCALARS: dict[str, Any] = {
    "question": str,
    "seeds": Annotated[int, Ge(1)],
    "max_seeds": Annotated[int, Ge(1)],
    "root_seed": Annotated[Count, Lt(2**63)],
    "tolerance": Annotated[float, Ge(0), Lt(1)],
    "headline": str,
    "aim": str,
    "task": str,
}
_LISTS = ("alpha", "by", "methods", "models", "metrics", "require")


@dataclass(frozen=True)
class Design:
    """What validation has worked out, so that nothing after it needs to."""

    task: Task
    cells: tuple[Setting, ...]  # with their defaults filled in
    asked: tuple[Setting, ...]  # the same without yardsticks, and before any column was heeded
    given: frozenset[str]  # the keys that the user has set


@dataclass(frozen=True, init=False, eq=False)
class Study:
    """A study, from the keys of a study file given as keywords. Every key has a default.

    Objects may stand where a file has names: functions, estimators, arrays and DataFrames.

    >>> Study(seeds=2000, methods=["lac", "aps"], grid={"data.sigma": [0.5, 0.8]}).alpha
    (0.05,)

    question    The title of the report.
    task        One of "classification", "regression", "decisions", "losses" and "experiment".
                The data usually implies it.
    seeds       How often the experiment is repeated, or "auto" to go on until all is decided.
    max_seeds   The number of seeds at which "auto" gives up.
    root_seed   The origin of all random numbers. Another value gives an independent study.
    alpha       The share of rows that may be missed, such as 0.05, or a list of such shares.
    aim         For scores, the only aim to study: "recall", "false-alarms", "fdr" or "precision".
    tolerance   How far a method may fall short of its target and still hold.
    methods     What is compared: built-in names such as "lac", your functions, or entries.
    models      What is fitted in each seed. For saved outputs, some of those in `compare`.
    metrics     Further numbers to measure and show, such as "worst_slab" or your function.
    by          The columns whose values are judged as subgroups. "store:each" keeps every
                number apart, and "age:4" cuts them into four ranges.
    require     Conditions that a recommended method must meet, such as "avgC<=3".
    truth       For an experiment on estimators: the true value, or its key, as in "data.effect".
    headline    The name of the figure that leads the report.
    data        A dict that says where the rows come from, or a list of dicts with a `name` each.
    split       A dict that says how the rows are dealt into training, calibration and test rows.
    grid        The values to try for keys of those two, such as {"split.calibration": [50, 500]}.

    An entry is a dict with the `name` of a method, model or metric, its parameters, and these:

    label       What tables and figures call it.
    latex       A label that they set as mathematics.
    sweep       For a method: the values to try, such as {"penalty": [0.01, 0.1]}.
    promise     For your own method: what it is judged on, such as "exact" or
                {"quantity": "SSC", "at_least": 0.8}. Its `where` limits it to some cells.
    score       In place of a method's name: your own score, which is calibrated for you.
    form        How that score is calibrated, such as "classwise-pac", or your own online form.
    better      For a metric: "lower", "higher" or "zero".

    `data` has one of the first seven keys, and those of the others that go with it:

    source          A built-in data set or your generator. If that returns a DataFrame, keys such
                    as `label` name its columns. Further keys are its parameters.
    table           Features with a label, on which the models are fitted.
    probabilities   A classifier's saved probabilities.
    predictions     A regression model's saved predictions.
    scores          Saved scores, by which rows are to be flagged.
    losses          Each row's loss under each choice of a threshold.
    results         A finished simulation, with a row for each repetition, method and scenario.
    label           The column, file or array of the true labels.
    header          False if a text file does not start with the names of its columns.
    features        The features or embeddings of saved outputs: columns, a file or an array.
    weights         How much more common each row is where the model will be used.
    test_file       A second file, whose rows are the test rows.
    columns         The columns of the probabilities, in order.
    logits          True if those are logits.
    point           The column of the predictions.
    lower, upper    The columns of their two quantiles, or of a simulation's intervals.
    spread          The column of their predicted error.
    level, value    In long form, the columns of each row's quantile level or class, and its value.
    compare         The column that names the model or the estimator, if the file has several.
    floor, ceiling  The least and the greatest label that is possible. Intervals end there.
    regression      True if the label of a table or generator is a number.
    distribution    For your generator, a function from its features to the true class
                    probabilities, or to a SciPy distribution of the numeric labels.
    drop            The columns that are left out.
    raw             True if your own models are to get the table as a DataFrame.
    score           The column of the scores.
    positive        The label of the rows that should be flagged.
    sizes           What each choice costs, in a table like that of the losses.
    estimate, se    The columns of a simulation's estimates, and of their standard errors.
    repetition      The column that numbers its repetitions. `by` names those of its scenarios.
    truth           Its true value, or the column that holds that.

    `split` has these keys. `resample` cannot go with `time`, `leakage` or a `test_file`.

    calibration   The calibration rows, as a count or a share.
    test          The test rows, as a count or a share.
    group         The column of an id whose rows stay together. By default, one that looks like
                  a repeated id; False if the rows are independent after all.
    time          The column by which the rows are sorted, so that the latest are tested. By
                  default, dates in whose order coverage falls short; False ignores them.
    time_format   How its times are written, such as "%d/%m/%y".
    cutoff        The column that says when each forecast was made.
    horizon       Or else, how many time stamps before its time that was.
    resample      Whether all held-out rows are tested, and calibration rows drawn from them.
    leakage       True trains on the calibration rows too, as a deliberate mistake.
    """

    question: str
    seeds: int | Literal["auto"]
    max_seeds: int
    root_seed: int
    alpha: tuple[float, ...]
    tolerance: float | None  # None where it depends on each claim's level
    headline: str | None
    by: tuple[str, ...]
    methods: tuple[Entry, ...]
    models: tuple[Entry, ...]
    metrics: tuple[Entry, ...]
    data: Data
    split: Mapping[str, Any]
    grid: Mapping[str, list[Any]]
    task: str | None  # None where the data implies it
    require: tuple[str, ...]
    truth: float | str | None
    aim: str | None

    # A slot, so that `Study(**vars(study))` sees the keys alone.
    __slots__ = ("__dict__", "_design")

    def __init__(self, **settings: Any) -> None:
        keys = [item.name for item in fields(self)]
        for key in settings:
            if key in (*data_table.ORIGINS, "label"):
                raise InputError(f"'{key}' belongs under [data], or in Python in data={{...}}.")
            if key not in keys:
                raise unknown("key", key, keys)
        given = located({k: v for k, v in settings.items() if v is not None}, Path.cwd())
        design = _design(given)
        values = {key: _scalar(key, given, design.task) for key in _SCALARS}
        values |= {key: given[key] for key in ("data", "split", "grid")}
        values["truth"] = checked(str | float | None, given.get("truth"), "truth")
        values["by"] = tuple(as_names(checked(Names, given.get("by"), "by")))
        methods = (
            given["methods"]
            if "methods" in given
            else default_methods(design, {SUBGROUPS} if values["by"] else ())
        )
        models = _models(design, as_list(given["models"]) if "models" in given else None)
        values["alpha"] = _alphas(as_list(given.get("alpha", 0.05)))
        if "max_seeds" not in given:
            usual = design.task.defaults.most_seeds(values["alpha"], values["tolerance"])
            values["max_seeds"] = usual
        values["methods"] = aimed(
            design.task, values["aim"], read_entries("method", as_list(methods))
        )
        if "seeds" not in given and any(not (m.is_builtin or m.form) for m in values["methods"]):
            values["seeds"] = "auto"  # no fixed number is safe against a rare, total failure
        values["models"] = read_entries("model", models)
        values["metrics"] = read_entries("metric", as_list(given.get("metrics", [])))
        values["require"] = tuple(
            dict.fromkeys(str(read_requirement(text)) for text in as_list(given.get("require", [])))
        )
        vars(self).update(values)
        object.__setattr__(self, "_design", design)
        _check(self, design)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Study) and _equal(vars(self), vars(other))

    def __hash__(self) -> int:
        labels = tuple(entry.label for entry in (*self.methods, *self.models))
        return hash((self.seeds, self.root_seed, self.alpha, labels))

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (vars(self),)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> "Study":
        """Read a TOML study file. Its paths and modules are looked up from its own folder.

        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = Path(folder, "study.toml").write_text("seeds = 200")
        ...     Study.from_file(Path(folder, "study.toml")).seeds
        200
        """
        return cls(**read_settings(Path(path)))


def design_of(study: Study) -> Design:
    return study._design  # type: ignore[attr-defined]


def redesigned(study: Study, cells: Sequence[Setting], **values: Any) -> Study:
    """A copy with these cells, and these values of its keys, which are not checked again."""
    copy = object.__new__(Study)
    vars(copy).update(vars(study) | values)
    design = replace(design_of(study), cells=tuple(cells))
    object.__setattr__(copy, "_design", replace(design, given=design.given.union(values)))
    return copy


def named_rivals(study: Study) -> tuple[str, ...]:
    """In a study of saved outputs, a model's or an estimator's name chooses among a file's."""
    if not all(data_table.is_saved(cell.data) for cell in design_of(study).cells):
        return ()
    if design_of(study).task is FINISHED:
        return tuple(unquote(own.name) for own in study.methods if not own.optional)
    return tuple(own.name for own in study.models if own.is_builtin and own.name != "saved")


def _rebuilt(settings: dict[str, Any]) -> Study:
    return Study(**settings)


def _scalar(key: str, given: Mapping[str, Any], task: Task) -> Any:
    if key not in given:
        default = {**vars(task.defaults), "root_seed": 0}.get(key)
        return None if callable(default) else default
    if key == "seeds" and isinstance(seeds := given[key], str):
        if seeds != "auto":
            raise InputError(f'seeds cannot be {seeds!r}: give a whole number, or "auto".')
        return seeds
    return checked(_SCALARS[key], given[key], key)


def _design(given: Mapping[str, Any]) -> Design:
    data, split = given["data"], given["split"]
    for table in (*([data] if isinstance(data, Mapping) else data), split):
        for key in table.keys() & {*_SCALARS, *_LISTS}:
            if is_builtin(table.get("source", "")):  # or it is a parameter of the user's generator
                raise InputError(
                    f"'{key}' belongs at the top of the file, above any [table], or in Python "
                    "among the keywords of the Study."
                )
    cells = expand(given["grid"], data, split)
    name, truth = checked(str | None, given.get("task"), "task"), given.get("truth")
    task, *others = dict.fromkeys(
        data_table.task_of(cell.data, name, truth is not None) for cell in cells
    )
    if others:
        first, second = sorted([task.key, others[0].key])
        raise InputError(f"One study cannot mix {first} and {second}.")
    cells = [data_table.completed(task, cell, truth) for cell in cells]
    return Design(task, tuple(with_yardsticks(cells)), tuple(cells), frozenset(given))


def _models(design: Design, given: list[Any] | None) -> list[Any]:
    """Saved outputs have the model "saved", also beside other [[data]] that fit the given ones."""
    if not design.task.models:
        if given:
            raise InputError(f'The task "{design.task.name}" has no models. Leave them out.')
        return []
    if given == []:
        raise InputError("'models' cannot be empty.")
    saved = {data_table.is_saved(cell.data) for cell in design.cells}
    if given is None:
        given = [design.task.models.default] if False in saved else ["saved"]
    added = as_default("saved")
    given = [model for model in given if not (isinstance(model, Entry) and model == added)]
    listed = any(getattr(model, "name", model) == "saved" for model in given)
    return [*given, added] if len(saved) > 1 and not listed else given


def default_methods(design: Design, offers: Collection[str]) -> list[Entry]:
    """The task's usual methods, and the forms that are made for this study's rows."""
    methods, forms = design.task.methods, design.cells[0].sampling.forms
    if design.task is FINISHED:  # they are known once the file has been read
        return []
    if not methods.defaults:
        raise InputError(f'The task "{design.task.name}" needs your functions under `methods`.')
    if SUBGROUPS in offers:
        forms += (
            "mondrian",
            *(f"{form}-mondrian" for form in ("aci", "tracking") if form in forms),
        )
    files = [cell.data for cell in design.cells if data_table.files_in(cell.data)]
    given = {key for data in files for key, value in data.items() if value is not None}
    if any(cell.data.get(WEIGHTS) is not None for cell in design.cells):
        forms += ("weighted",)
    names = [*methods.defaults, *methods.in_forms(methods.formed, methods.default_forms(forms))]
    if (as_given := methods.as_given) and LEVELS in offers:
        repairs = methods.runnable(as_given.repairs, offers)
        formed = methods.in_forms(repairs[:1], _for_levels(forms, as_given.forms))
        names = [as_given.method, *repairs, *formed, *(names if "point" in given else ())]
    elif as_given and as_given.keys <= given:
        names.append(as_given.method)
    return [as_default(name) for name in dict.fromkeys(names)]


def _for_levels(called_for: Sequence[str], usual: Collection[str]) -> list[str]:
    """Each runs once for every level, so an online form runs only in its subgroups, if any."""
    forms = [form for form in called_for if form in usual]
    return [form for form in forms if f"{form}-mondrian" not in forms]


def _equal(one: Any, other: Any) -> bool:
    """`==`, except that arrays and frames, which answer it cell by cell, are compared whole."""
    if isinstance(one, Entry) and isinstance(other, Entry):
        return _equal(one.as_written(), other.as_written())
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_equal, one, other))
    if getattr(one, "shape", ()) or getattr(other, "shape", ()):
        return one is other or fingerprint(one) == fingerprint(other)
    return one is other or bool(one == other)


def _alphas(given: list[Any]) -> tuple[float, ...]:
    alphas = sorted(map(check_alpha, given))
    if len(set(alphas)) < len(alphas):
        raise InputError("Duplicate alpha: list each value once.")
    return tuple(alphas)


def _check(study: Study, design: Design) -> None:
    """Refuse all that can be refused without reading the user's files or running their code."""
    task, finished = design.task, design.task is FINISHED
    for key in ("alpha",) if finished else ("alpha", "methods"):
        if not getattr(study, key):
            raise InputError(f"'{key}' cannot be empty.")
    _check_labels(study, task)
    for entry in study.methods:
        check_where(entry.label, task.methods.promises(entry.promise), design.cells)
    if finished and not all(own.is_builtin for own in study.methods):
        raise InputError("The methods of a finished simulation have run, so none takes your code.")
    methods = _builtin("method", study.methods)
    check_replications(study, len(methods) + sum(not own.is_builtin for own in study.methods))
    if study.headline not in (None, *task.figures):
        raise unknown("figure", study.headline, task.figures)
    for cell in design.cells:
        if is_builtin(cell.data.get("source")):
            request = data_table.request_of(cell, study.by, study.alpha[0])
            open_split(data_table.open_source(task, cell.data, request)[0], cell)
    for entries, build in (
        (methods, build_method),
        (() if named_rivals(study) else _builtin("model", study.models), build_model),
        (_builtin("metric", study.metrics), build_metric),
    ):
        for entry in entries:
            build(task, entry)


def _builtin(kind: str, entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
    return expanded(kind, (entry for entry in entries if entry.is_builtin))


def check_replications(study: Study, methods: int, models: int = 1) -> None:
    rows = len(design_of(study).cells) * max(models, len(study.models)) * methods * len(study.alpha)
    seeds = study.max_seeds if study.seeds == "auto" else study.seeds
    if rows * seeds > MAX_REPLICATIONS:
        raise InputError(
            f"{rows:,} summary rows × {seeds:,} seeds are past the limit of "
            f"{MAX_REPLICATIONS:,}. Use fewer cells, or lower --seeds or --max-seeds."
        )


def _check_labels(study: Study, task: Task) -> None:
    claimed = [own.quantity for m in study.methods for own in task.methods.promises(m.promise)]
    users = [entry.label for entry in study.metrics if not entry.is_builtin]
    if not task.quantities:  # its methods name their own
        users = [*(entry.label for entry in study.metrics), *claimed]
    check_names(task, users, claimed)
