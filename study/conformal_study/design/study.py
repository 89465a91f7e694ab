"""The frozen, validated description of a study."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Ge, Lt

from ..errors import InputError, unknown
from ..inference.verdict import TOLERANCE
from ..methods.rank_rule import check_alpha
from ..parameters import Count, checked
from ..tasks import Task
from ..text import read_text
from ..usercode.fingerprint import fingerprint
from ..usercode.reference import is_builtin, locate
from . import data as data_table
from .entries import Entry, build_method, build_model, read_entries
from .grid import Setting, as_list, expand, read_grid

MAX_REPLICATIONS = 50_000_000  # cells × models × methods × alphas × seeds

_SCALARS: dict[str, tuple[Any, Any]] = {
    "question": (str, "Is the promise of coverage kept?"),
    "seeds": (Annotated[int, Ge(1)], 1000),
    "root_seed": (Annotated[Count, Lt(2**63)], 0),
    "tolerance": (Annotated[float, Ge(0), Lt(1)], TOLERANCE),
    "headline": (str | None, None),
}


@dataclass(frozen=True, init=False, eq=False)
class Study:
    """A study, from the keys of a study file given as keywords. Every key has a default.

    Objects may stand where a file has names: functions, estimators, arrays and DataFrames.

    >>> Study(seeds=2000, methods=["lac", "aps"], grid={"data.sigma": [0.5, 0.8]}).alpha
    (0.05,)
    """

    question: str
    seeds: int
    root_seed: int
    alpha: tuple[float, ...]
    tolerance: float
    headline: str | None
    methods: tuple[Entry, ...]
    models: tuple[Entry, ...]
    data: Mapping[str, Any]
    split: Mapping[str, Any]
    grid: Mapping[str, list[Any]]

    def __init__(self, **settings: Any) -> None:
        keys = [item.name for item in fields(self)]
        for key in settings:
            if key in (*data_table.ORIGINS, "label"):
                raise InputError(f"'{key}' belongs under [data], or in Python in data={{...}}.")
            if key not in keys:
                raise unknown("key", key, keys)
        given = located({k: v for k, v in settings.items() if v is not None}, Path.cwd())
        values = {
            key: checked(annotation, given.get(key, default), key)
            for key, (annotation, default) in _SCALARS.items()
        }
        values |= {key: given[key] for key in ("data", "split", "grid")}
        first = expand(given["grid"], given["data"], given["split"])[0].data
        task = data_table.task_of(first)
        default_model = "saved" if "probabilities" in first else task.default_model
        values["alpha"] = _alphas(as_list(given.get("alpha", 0.05)))
        values["methods"] = read_entries(
            "method", as_list(given.get("methods", task.default_methods))
        )
        values["models"] = read_entries("model", as_list(given.get("models", default_model)))
        vars(self).update(values)
        _check(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Study) and _equal(vars(self), vars(other))

    def __hash__(self) -> int:
        labels = tuple(entry.label for entry in (*self.methods, *self.models))
        return hash((self.seeds, self.root_seed, self.alpha, labels))

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> "Study":
        """Read a TOML study file. Its paths and modules are looked up from its own folder."""
        return cls(**read_settings(Path(path)))


def read_settings(path: Path) -> dict[str, Any]:
    if path.is_dir() or path.suffix.lower() in (".csv", ".tsv", ".npy", ".npz", ".parquet"):
        raise InputError(f"{path} is no study file. Data goes after --table or --probabilities.")
    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path.name} is not valid TOML: {error}. Text needs straight quotes, decimals a "
            "point, and a path forward slashes."
        ) from None
    return located(settings, path.absolute().parent)


def located(settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The settings with every path and module name tied to `folder`."""

    def datum(key: str, value: Any) -> Any:
        if data_table.is_file(key, value):
            return str(folder / Path(value).expanduser())
        return locate(value, folder) if key == "source" else value

    def entry(item: Any) -> Any:
        if isinstance(item, Mapping) and "name" in item:
            return {**item, "name": locate(item["name"], folder)}
        return locate(item, folder)

    found = dict(settings)
    for key in ("data", "split", "grid"):
        if not isinstance(found.setdefault(key, {}), Mapping):
            raise InputError(f"'{key}' must be a table, [{key}], or in Python a dict.")
    found["split"] = dict(found["split"])
    found["data"] = {key: datum(key, value) for key, value in found["data"].items()}
    found["grid"] = {
        factor: [datum(factor.removeprefix("data."), value) for value in values]
        for factor, values in read_grid(found["grid"]).items()
    }
    for key in found.keys() & {"methods", "models"}:
        found[key] = [entry(item) for item in as_list(found[key])]
    return found


def task_of(study: Study) -> Task:
    tasks = [data_table.task_of(cell.data) for cell in expand(study.grid, study.data, study.split)]
    if any(task is not tasks[0] for task in tasks):
        raise InputError("One grid cannot mix classification and regression.")
    return tasks[0]


def settings_of(study: Study) -> list[Setting]:
    """The cells, with their defaults filled in."""
    task = task_of(study)
    return [
        Setting(
            cell.factors,
            data_table.complete_data(task, cell.data),
            data_table.complete_split(cell.data, cell.split),
        )
        for cell in expand(study.grid, study.data, study.split)
    ]


def _equal(one: Any, other: Any) -> bool:
    """`==`, except that arrays and frames, which answer it cell by cell, are compared whole."""
    if isinstance(one, Entry) and isinstance(other, Entry):
        return _equal(vars(one), vars(other))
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


def _check(study: Study) -> None:
    """Refuse all that can be refused without reading the user's files or running their code."""
    for key in ("alpha", "methods", "models"):
        if not getattr(study, key):
            raise InputError(f"'{key}' cannot be empty.")
    for table in (study.data, study.split):
        for key in table.keys() & {*_SCALARS, "alpha", "methods", "models"}:
            if not data_table.needs_reading(study.data) or "source" not in table:
                raise InputError(f"'{key}' belongs at the top of the file, above any [table].")
    task, cells = task_of(study), settings_of(study)
    rows = len(cells) * len(study.models) * len(study.methods) * len(study.alpha)
    if rows * study.seeds > MAX_REPLICATIONS:
        raise InputError(
            f"{rows:,} summary rows × {study.seeds:,} seeds are past the limit of "
            f"{MAX_REPLICATIONS:,}. Use fewer seeds or cells."
        )
    if study.headline not in (None, *task.figures):
        raise unknown("figure", study.headline, task.figures)
    for cell in cells:
        if not data_table.needs_reading(cell.data):
            data_table.sizes_of(data_table.open_source(task, cell.data), cell.data, cell.split)
    for entries, build in ((study.methods, build_method), (study.models, build_model)):
        for entry in entries:
            if is_builtin(entry.name):
                build(task, entry)
