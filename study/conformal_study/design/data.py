"""The [data] and [split] tables of one cell."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.draw import Split
from ..core.errors import InputError, unknown
from ..core.parameters import checked, keywords_of, plain, with_defaults
from ..core.rows import GROUP, SHUFFLED, TIME
from ..core.source import NOTHING_MORE, Request, Source
from ..readers.files import check_file, is_path, names_file
from ..readers.probabilities import FOR_REGRESSION
from ..sources.custom import DEFAULT_ROWS
from ..splits.choose import split_with_training, split_without_training
from ..tasks import TASKS
from ..tasks.classification import CLASSIFICATION
from ..tasks.regression import REGRESSION
from ..tasks.task import Task
from ..usercode.reference import Reference, find_reference, is_builtin
from .grid import Setting

# The keys that say where the rows come from. The files other than a table hold saved outputs.
FILES = tuple(dict.fromkeys(key for task in TASKS.values() for key in task.sources.files))
ORIGINS = ("source", *FILES)
ROW_KEYS = (*FILES, "label")  # their values may be the data itself
Section = Mapping[str, Any]


def task_of(data: Section) -> Task:
    """A built-in source tells its task; for other data `regression` does."""
    source, flag = data.get("source"), data.get("regression")
    asked = REGRESSION if checked(bool | None, flag, "data.regression") else CLASSIFICATION
    if "predictions" in files_in(data):
        if flag is False:
            raise InputError("Saved predictions are of a regression. Leave out data.regression.")
        asked = REGRESSION
    if asked is REGRESSION and "probabilities" in files_in(data):
        raise InputError(f"A regression has no probabilities. {FOR_REGRESSION}")
    for task in TASKS.values():
        if is_builtin(source) and source in task.sources.builtin:
            if flag is not None and task is not asked:
                raise InputError(f"Source '{source}' is for {task.name}, not {asked.name}.")
            return task
    return asked


def files_in(data: Section) -> list[str]:
    """The keys that give a file. Beside a user's generator, any key is one of its parameters."""
    own = "source" in data and not is_builtin(data["source"])
    return [] if own else [key for key in FILES if key in data]


def is_file(data: Section, key: str, value: Any) -> bool:
    """Whether `key = value` names a file in this [data] table."""
    if key == "label":
        return names_file(value)
    return key in files_in({**data, key: value}) and is_path(value)


def is_saved(data: Section) -> bool:
    """Whether the rows are a model's saved outputs, so that nothing is trained."""
    return any(key != "table" for key in files_in(data))


def forms_for(task: Task, cell: Setting) -> tuple[str, ...]:
    """The forms that are made for the cell's rows, where a plain score promises nothing."""
    if cell.order:
        return ("rolling", "decay", "aci", "tracking")
    grouped = cell.split["group"] or GROUP in _generator_offers(task, cell.data)
    return ("hierarchical",) if grouped else ()


def _generator_offers(task: Task, data: Section) -> frozenset[str]:
    builtin = is_builtin(data.get("source"))
    return open_source(task, data, NOTHING_MORE)[0].offers if builtin else frozenset()


def completed(task: Task, cell: Setting) -> Setting:
    """The cell with its defaults filled in, and its keys and values checked."""
    given = {key: value for key, value in cell.data.items() if key != "regression"}
    data = _complete_data(task, given) | ({"regression": True} if task is REGRESSION else {})
    split = with_defaults(_splitter(cell), {k: plain(v) for k, v in cell.split.items()}, "[split]")
    if split["group"] and split["time"]:
        raise InputError(
            "--group and --time cannot go together: one deals whole groups at random, and the "
            "other cuts all rows at one time. Ask about new groups, or about the future."
        )
    if split["time_format"] is not None and split["time"] is None:
        raise InputError("--time-format says how the column of --time is written. Name that too.")
    in_time = split["time"] or TIME in _generator_offers(task, data)
    return replace(cell, data=data, split=split, order=TIME if in_time else "")


def with_yardsticks(cells: list[Setting]) -> list[Setting]:
    """A file is one series, so its rows are also studied in random order: the factor `order`."""
    if not any(cell.split["time"] for cell in cells):
        return cells
    return [
        replace(cell, factors=cell.factors | {"order": order or SHUFFLED}, order=order)
        for cell in cells
        for order in ((TIME, SHUFFLED) if cell.split["time"] else (cell.order,))
    ]


def _complete_data(task: Task, given: dict[str, Any]) -> dict[str, Any]:
    origins = ["source", *files_in(given)] if "source" in given else files_in(given)
    if len(origins) > 1:
        raise InputError(f"[data] takes one of {' and '.join(origins)}, not several.")
    if origins and origins != ["source"]:
        for key, value in given.items():
            if is_file(given, key, value):
                check_file(Path(value))
        return with_defaults(task.sources.files[origins[0]], given, "[data]", ["regression"])
    if not origins:
        readers = (reader for task in TASKS.values() for reader in task.sources.files.values())
        for key in given.keys() & {key for reader in readers for key in keywords_of(reader)}:
            raise InputError(
                f"data.{key} describes a file: give --table, --probabilities or --predictions too."
            )
    source = given.pop("source", next(iter(task.sources.builtin)))
    if not is_builtin(source):
        if not (isinstance(source, str) or callable(source)):
            raise InputError(f"data.source must be a name or a function, not {source!r}.")
        return {"source": source, "rows": DEFAULT_ROWS, **given}
    if source not in task.sources.builtin:
        raise unknown("source", source, (s for t in TASKS.values() for s in t.sources.builtin))
    definition = task.sources.builtin[source]
    return {"source": source, **with_defaults(definition, given, f"source '{source}'", ORIGINS)}


def open_source(task: Task, data: Section, request: Request) -> tuple[Source, Reference | None]:
    """`data` is complete. The reference is to the user's generator, if it is one."""
    parameters = {key: value for key, value in data.items() if key not in ("source", "regression")}
    if "source" not in data:
        (origin,) = data.keys() & FILES
        return task.sources.files[origin](request, **parameters), None
    for flag, given in (("--group", request.group), ("--time", request.time), ("--by", request.by)):
        if given:
            raise InputError(
                f"{flag} names a column, so it needs --table, --probabilities or --predictions."
            )
    if is_builtin(data["source"]):
        return task.sources.builtin[data["source"]](**parameters), None
    reference = find_reference(data["source"])
    return task.sources.users(reference, parameters), reference


def request_of(cell: Setting, by: tuple[str, ...], frame: bool = False) -> Request:
    group, time = (
        "" if cell.split[key] is None else str(cell.split[key]) for key in ("group", "time")
    )
    return Request(group, time, by, frame, cell.split["time_format"] or "")


def open_split(source: Source, cell: Setting) -> Split:
    return _splitter(cell)(source, cell.order, **cell.split)


def _splitter(cell: Setting) -> Callable[..., Split]:
    return split_without_training if is_saved(cell.data) else split_with_training
