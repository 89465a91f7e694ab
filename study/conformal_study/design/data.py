"""The [data] table of one cell."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Ge, Le

from ..core.errors import InputError, listing, unknown
from ..core.estimates import RESULTS, TRUTH
from ..core.levels import NO_LIMITS, Limits
from ..core.parameters import checked, keywords_of, with_defaults
from ..core.rows import CUTOFF, FEATURES, GROUP, HORIZON, TEST_FILE, TIME, WEIGHTS
from ..core.sampling import SECOND, UNDIVIDED
from ..core.source import NOTHING_MORE, Request, Source
from ..readers.files import check_file, is_path, names_columns, names_file
from ..readers.labels import FOR_REGRESSION
from ..sources.user_generators import DEFAULT_ROWS
from ..tasks import TASKS
from ..tasks.experiment import ESTIMATORS, FINISHED
from ..tasks.task import Task
from ..usercode.reference import Reference, find_reference, is_builtin, is_users
from .grid import Setting, without
from .splitting import with_sampling

# The keys that say where the rows come from. The files other than a table hold saved outputs.
FILES = tuple(dict.fromkeys(key for task in TASKS.values() for key in task.sources.files))
ORIGINS = ("source", *FILES)
_BESIDE = tuple(key for task in TASKS.values() for key in task.sources.beside)
ROW_KEYS = (*FILES, *_BESIDE, "label")  # their values may be the data itself
# The values of `task` under which `data.distribution` names code. Elsewhere it is a parameter.
WITH_DISTRIBUTION = (None, *(name for name, task in TASKS.items() if task.models))
_LIMITS = "floor", "ceiling"
Section = Mapping[str, Any]


def task_of(data: Section, name: str | None, has_truth: bool) -> Task:
    """The one that the study names, or else `data.regression`, a source or a file implies."""
    names = dict.fromkeys(task.name for task in TASKS.values())
    if name is not None and name not in names:
        raise unknown("task", name, names)
    if has_truth and name not in (None, ESTIMATORS.name):
        raise InputError(f'`truth` is for experiments, and not for the task "{name}".')
    if RESULTS in files_in(data) and name in (None, FINISHED.name):
        return FINISHED
    if has_truth:
        for key in files_in(data):
            raise InputError(f"--truth is for --results, and not for --{key}.")
        name = ESTIMATORS.key
    asked = TASKS.get(name or "")
    if data.get("regression") is not None:
        if asked and asked.sources.regression is None:
            raise InputError(
                f'data.regression is a reserved key, for which the task "{asked.name}" has no use. '
                "If it is a parameter of your function, give that another name."
            )
        flag = checked(bool, data["regression"], "data.regression")
        if asked and asked.sources.regression is not flag:
            raise InputError(f'data.regression contradicts task = "{name}". Leave one of them out.')
        asked = next(task for task in TASKS.values() if task.sources.regression is flag)
    source, files = data.get("source"), set(files_in(data))
    implied = [
        task
        for task in TASKS.values()
        if (is_builtin(source) and source in task.sources.builtin)
        or (files and files <= task.sources.files.keys())
    ]
    if asked and implied and asked not in implied:
        if asked.sources.regression and "probabilities" in files:
            raise InputError(f"A regression has no probabilities. {FOR_REGRESSION}")
        given = f"data.{min(files)}" if files else f"Source '{source}'"
        raise InputError(f"{given} is for {implied[0].name}, not {asked.name}.")
    return asked or [*implied, *TASKS.values()][0]


def files_in(data: Section) -> list[str]:
    """The keys that give a file. Beside a user's generator, they are among its parameters."""
    own = "source" in data and not is_builtin(data["source"])
    return [] if own else [key for key in FILES if key in data]


def keys_of_rows(data: Section) -> list[str]:
    """Those whose values may be the data itself, however plain a list that is."""
    files = files_in(data)
    features = [] if names_columns(data.get(FEATURES)) else [FEATURES]
    return ["label", *files, WEIGHTS, *features, *_beside(files)] if files else ["label"]


def _beside(files: Collection[str]) -> list[str]:
    """The keys that may name a further file beside these."""
    tasks = [task for task in TASKS.values() if task.sources.files.keys() & files]
    return [TEST_FILE, *(key for task in tasks for key in task.sources.beside)] if files else []


def is_file(data: Section, key: str, value: Any) -> bool:
    """Whether `key = value` names a file in this [data] table."""
    if key == "label" or (key == FEATURES and files_in(data)):
        return names_file(value)
    return key in (*files_in({**data, key: value}), *_beside(files_in(data))) and is_path(value)


def paths_in(data: Section) -> list[Path]:
    return [Path(value) for key, value in data.items() if is_file(data, key, value)]


def is_saved(data: Section) -> bool:
    """Whether the rows are a model's saved outputs, so that nothing is trained."""
    return any(key != "table" for key in files_in(data))


def completed(task: Task, cell: Setting, truth: Any) -> Setting:
    """The cell with its defaults filled in, its keys and values checked, and its split chosen."""
    if truth is not None and task is FINISHED:
        cell = replace(cell, data={TRUTH: truth} | cell.data)
    elif truth is not None:
        cell = replace(cell, truth=_truth_in(cell, truth))
    data = _complete_data(task, without(cell.data, *_own_keys(task)))
    if task.sources.regression:
        limits = vars(_limits(cell.data)).items()
        data |= {"regression": True} | {key: own for key, own in limits if math.isfinite(own)}
    offers = {key for key in (WEIGHTS, TEST_FILE) if data.get(key) is not None}
    if is_builtin(data.get("source")):
        offers = {GROUP, TIME} & open_source(task, data, NOTHING_MORE)[0].offers
    trains = bool(task.models) and not is_saved(data)
    return with_sampling(task, replace(cell, data=data), trains, offers)


def _truth_in(cell: Setting, truth: Any) -> float:
    what, values = "truth", cell.values
    if isinstance(truth, str):
        if truth not in values:
            keys = listing(key for key in values if key not in ("data", "data.source")) or "none"
            raise InputError(
                f'truth is a number, or a key of [data] such as "data.effect"; not {truth!r}. The '
                f"study has {keys}."
            )
        what, truth = f"The truth, {truth},", values[truth]
    return checked(Annotated[float, Ge(-1e100), Le(1e100)], truth, what)


def _own_keys(task: Task) -> tuple[str, ...]:
    """Of [data]: those that are no parameters of a source."""
    return "regression", *(_LIMITS if task.sources.regression else ())


def _limits(data: Section) -> Limits:
    given = {key: data[key] for key in _LIMITS if data.get(key) is not None}
    found = Limits(**{key: checked(float, own, f"data.{key}") for key, own in given.items()})
    if not found.floor < found.ceiling:
        raise InputError("data.floor and data.ceiling must be numbers, and the floor the lower.")
    return found


def _complete_data(task: Task, given: dict[str, Any]) -> dict[str, Any]:
    origins = ["source", *files_in(given)] if "source" in given else files_in(given)
    if len(origins) > 1:
        raise InputError(f"[data] takes one of {' and '.join(origins)}, not several.")
    if given.keys() & {*_LIMITS} and is_builtin(given.get("source", "")):
        raise InputError(f"A floor or a ceiling limits a numeric label. {FOR_REGRESSION}")
    if "distribution" in given and is_builtin(given.get("source", "")):
        raise InputError(
            "data.distribution describes a generator of your own, so name that under [data], as "
            'in source = "mine:draw". The distribution of a built-in one needs no key.'
        )
    if origins and origins != ["source"]:
        for path in paths_in(given):
            check_file(path)
        if origins == ["table"] and FEATURES in given:
            raise InputError(
                "--features is for saved outputs. Every column of a table is a feature, unless "
                "you leave it out with --drop."
            )
        return with_defaults(task.sources.files[origins[0]], given, "[data]", ["regression"])
    if not task.sources.builtin and is_builtin(given.get("source", "")):
        raise InputError(
            f'The task "{task.name}" needs your function that draws the data. Name it under '
            '[data], as in source = "mine:draw".'
        )
    if not origins:
        for key in given:
            readers = (pair for other in TASKS.values() for pair in other.sources.files.items())
            if files := [name for name, reader in readers if key in keywords_of(reader)]:
                raise InputError(f"data.{key} describes a file: give {_flags(files)} too.")
    source = given.pop("source", next(iter(task.sources.builtin), None))
    if not is_builtin(source):
        if not (isinstance(source, str) or callable(source)):
            raise InputError(f"data.source must be a name or a function, not {source!r}.")
        rows = {} if task.tested == UNDIVIDED else {"rows": DEFAULT_ROWS}
        return {"source": source, **rows, **given}
    if source not in task.sources.builtin:
        raise unknown("source", source, (s for t in TASKS.values() for s in t.sources.builtin))
    definition = task.sources.builtin[source]
    return {"source": source, **with_defaults(definition, given, f"source '{source}'", ORIGINS)}


def _flags(keys: Iterable[str]) -> str:
    *first, last = (f"--{key}" for key in dict.fromkeys(keys))
    return f"{', '.join(first)} or {last}" if first else last


def open_source(task: Task, data: Section, request: Request) -> tuple[Source, list[Reference]]:
    """`data` is complete. The references are to a user's generator and to its distribution."""
    limits = _limits(data) if task.sources.regression else NO_LIMITS
    source, codes = _open_source(task, data, replace(request, limits=limits))
    return source.within(limits) if limits else source, codes


def _open_source(task: Task, data: Section, request: Request) -> tuple[Source, list[Reference]]:
    parameters = without(data, "source", *_own_keys(task))
    if "source" not in data:
        (origin,) = data.keys() & FILES
        return task.sources.files[origin](request, **parameters), []
    if not is_builtin(data["source"]):
        generator = find_reference(data["source"])
        for key in filter(generator.takes, data.keys() & {*_LIMITS} - parameters.keys()):
            raise InputError(
                f"'{key}' is a reserved key of [data], so it is never passed to {generator.name}. "
                "Give that parameter another name."
            )
        if not (truth := _distribution(task, generator, data)):
            return task.sources.users(generator, parameters, request), [generator]
        parameters, request = (
            without(parameters, "distribution"),
            replace(request, distribution=truth),
        )
        return task.sources.users(generator, parameters, request), [generator, truth]
    for key in (key for key in (GROUP, TIME, CUTOFF, "by") if getattr(request, key)):
        raise InputError(
            f"--{key} names a column, so it needs {_flags(task.sources.files)}, or a generator of "
            "your own that returns a DataFrame."
        )
    source = task.sources.builtin[data["source"]](**parameters)
    return source.predicted_ahead(request.horizon) if request.horizon else source, []


def _distribution(task: Task, generator: Reference, data: Section) -> Reference | None:
    """A value that names no function, such as "normal", is a parameter like any other."""
    if task.name in WITH_DISTRIBUTION and is_users(data.get("distribution")):
        if generator.takes("distribution"):
            raise InputError(
                "A function under data.distribution gives the true distribution of the labels, so "
                f"it is never passed to {generator.name}. Give that parameter another name."
            )
        return find_reference(data["distribution"])
    if "distribution" in data and not generator.accepts("distribution"):
        raise InputError(
            "data.distribution is for classification and regression, and names a function, as in "
            'distribution = "mine:probabilities".'
        )
    return None


def request_of(cell: Setting, by: tuple[str, ...], alpha: float, frame: bool = False) -> Request:
    given = {key: own for key, own in cell.split.items() if own is not None and own is not False}
    named: dict[str, Any] = {
        key: str(given.get(key, "")) for key in (GROUP, TIME, "time_format", CUTOFF)
    }
    if by:  # elsewhere, cells of all sizes share what was read
        named |= {"alpha": alpha, "calibrating": _calibrating(cell)}
    named[TRUTH] = cell.truth
    horizon, guessed, probing = given.get(HORIZON, 0), cell.guessed, cell.probing
    return Request(by=by, frame=frame, horizon=horizon, guessed=guessed, probing=probing, **named)


def _calibrating(cell: Setting) -> float:
    """Of the first file. An amount that makes no sense is refused when the rows are dealt."""
    calibration, test = (cell.split.get(key) for key in ("calibration", "test"))
    if cell.sampling.tested == SECOND and not cell.trains:
        return 1.0
    if not (isinstance(calibration, int | float) and calibration > 0):
        return 1.0
    of_the_rest = cell.trains and isinstance(calibration, float) and isinstance(test, float)
    return calibration * (1 - test) if of_the_rest and test and test < 1 else calibration
