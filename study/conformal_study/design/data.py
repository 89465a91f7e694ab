"""The [data] and [split] tables of one cell."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError, unknown
from ..parameters import checked, plain, with_defaults
from ..sources.custom import DEFAULT_ROWS, user_source
from ..sources.files import check_file, is_path, names_file
from ..sources.saved import FOR_REGRESSION, saved_probabilities
from ..sources.source import Source
from ..sources.split import Sizes, split_with_training, split_without_training
from ..sources.tables import class_targets, number_targets, table_source
from ..tasks import CLASSIFICATION, REGRESSION, TASKS, Task
from ..usercode.reference import is_builtin

ORIGINS = ("source", "probabilities", "table")
Table = Mapping[str, Any]


def task_of(data: Table) -> Task:
    """A built-in source tells its task; for other data `regression` does."""
    source, flag = data.get("source"), data.get("regression")
    asked = REGRESSION if checked(bool | None, flag, "data.regression") else CLASSIFICATION
    if asked is REGRESSION and "probabilities" in data:
        raise InputError(f"A regression has no probabilities. {FOR_REGRESSION}")
    for task in TASKS.values():
        if is_builtin(source) and source in task.sources:
            if flag is not None and task is not asked:
                raise InputError(f"Source '{source}' is for {task.name}, not {asked.name}.")
            return task
    return asked


def is_file(key: str, value: Any) -> bool:
    """Whether `data.<key> = value` names a file."""
    return names_file(value) if key == "label" else key in ORIGINS[1:] and is_path(value)


def complete_data(task: Task, data: Table) -> dict[str, Any]:
    """The table with its defaults filled in, its keys and values checked."""
    given = {key: value for key, value in data.items() if key != "regression"}
    return _complete(task, given) | ({"regression": True} if task is REGRESSION else {})


def _complete(task: Task, given: dict[str, Any]) -> dict[str, Any]:
    origins = [key for key in ORIGINS if key in given]
    if len(origins) > 1:
        raise InputError(f"[data] takes one of {' and '.join(origins)}, not several.")
    if not origins:
        for key in given.keys() & {"label", "columns", "logits", "drop", "header"}:
            raise InputError(f"data.{key} describes a file: give --probabilities or --table too.")
    if origins in ([], ["source"]):
        source = given.pop("source", next(iter(task.sources)))
        if not is_builtin(source):
            if not (isinstance(source, str) or callable(source)):
                raise InputError(f"data.source must be a name or a function, not {source!r}.")
            return {"source": source, "rows": DEFAULT_ROWS, **given}
        if source not in task.sources:
            raise unknown("source", source, (s for task in TASKS.values() for s in task.sources))
        definition = task.sources[source]
        return {"source": source, **with_defaults(definition, given, f"source '{source}'", ORIGINS)}
    for key, value in given.items():
        if is_file(key, value):
            check_file(Path(value))
    return with_defaults(_reader(task, given), given, "[data]", ["regression"])


def needs_reading(data: Table) -> bool:
    """Whether opening the source reads a file or runs the user's code."""
    return not is_builtin(data.get("source"))


def open_source(task: Task, data: Table) -> Source:
    """`data` is complete."""
    parameters = {key: value for key, value in data.items() if key not in ("source", "regression")}
    if "source" not in data:
        return _reader(task, data)(**parameters)
    if is_builtin(data["source"]):
        return task.sources[data["source"]](**parameters)
    return user_source(data["source"], parameters, task.encode)


def _reader(task: Task, data: Table) -> Callable[..., Source]:
    return saved_probabilities if "probabilities" in data else _TABLES[task.name]


_TABLES = {
    CLASSIFICATION.name: partial(table_source, class_targets),
    REGRESSION.name: partial(table_source, number_targets),
}


def complete_split(data: Table, split: Table) -> dict[str, Any]:
    given = {key: plain(value) for key, value in split.items()}
    return with_defaults(_splitter(data), given, "[split]")


def sizes_of(source: Source, data: Table, split: Table) -> Sizes:
    return _splitter(data)(source.rows, **split)


def _splitter(data: Table) -> Callable[..., Sizes]:
    return split_without_training if "probabilities" in data else split_with_training
