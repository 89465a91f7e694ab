"""A study file's keys, with its paths and modules tied to its folder."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.estimates import REPETITIONS
from ..core.parameters import as_list
from ..readers.files import read_text
from ..store.manifest import Manifest
from ..tasks import TASKS
from ..usercode.reference import locate
from .data import WITH_DISTRIBUTION, is_file
from .grid import read_grid

_DEEPEST = 100  # a manifest can hold about 250 levels
_TOO_DEEP = f"The study has lists or tables that are nested more than {_DEEPEST} levels deep."
_EARLIER_TOLERANCE = 0.005  # formats up to 3 stored this default, too lax for a small α


def read_settings(path: Path) -> dict[str, Any]:
    if path.is_dir() or path.suffix.lower() in (".csv", ".tsv", ".npy", ".npz", ".parquet"):
        raise InputError(
            f"{path} is no study file. Data goes after --table, --probabilities or --results."
        )
    text = read_text(path)
    try:
        settings = tomllib.loads(text)
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except ValueError as error:  # not only TOMLDecodeError, as for a number with too many digits
        raise InputError(
            f"{path.name} is not valid TOML: {error}. Text needs straight quotes, decimals a "
            "point, and a path forward slashes."
        ) from None
    return located(settings, path.absolute().parent)


def located(settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The settings with every path and module name tied to `folder`."""

    def datum(table: Mapping[str, Any], key: str, value: Any) -> Any:
        if is_file(table, key, value):
            return str(folder / Path(value).expanduser())
        is_truth = key == "distribution" and settings.get("task") in WITH_DISTRIBUTION
        return locate(value, folder) if key == "source" or is_truth else value

    def entry(item: Any) -> Any:
        if isinstance(item, Mapping) and (key := "name" if "name" in item else "score") in item:
            code = ("score", "form") if key == "score" else ("name",)
            return {k: locate(value, folder) if k in code else value for k, value in item.items()}
        return locate(item, folder)

    _check_depth(found := dict(settings))
    several = isinstance(found.setdefault("data", {}), list | tuple)
    tables = list(found["data"]) if several else [found["data"]]
    others = [(key, found.setdefault(key, {})) for key in ("split", "grid")]
    for key, table in (*(("data", table) for table in tables), *others):
        if not isinstance(table, Mapping):
            raise InputError(f"'{key}' must be a table, [{key}], or in Python a dict.")
    found["split"] = dict(found["split"])
    grid = read_grid(found["grid"])
    varied = {factor.removeprefix("data."): values[0] for factor, values in grid.items()}
    tables = [{k: datum({**table, **varied}, k, v) for k, v in table.items()} for table in tables]
    found["data"] = tables if several else tables[0]
    first_cell = {**tables[0], **varied} if tables else varied
    found["grid"] = {
        factor: [datum(first_cell, factor.removeprefix("data."), value) for value in values]
        for factor, values in grid.items()
    }
    for key in found.keys() & {"methods", "models", "metrics"}:
        found[key] = [entry(item) for item in as_list(found[key])]
    return found


def _check_depth(settings: dict[str, Any]) -> None:
    level: list[Any] = [settings]
    for _ in range(_DEEPEST + 1):
        items = (item for own in level for item in (own.values() if isinstance(own, dict) else own))
        level = list({id(i): i for i in items if isinstance(i, dict | list | tuple)}.values())
    if level:
        raise InputError(_TOO_DEEP)


def stored_settings(manifest: Manifest, folder: Path | None) -> dict[str, Any]:
    """Those of the study in a folder."""
    if manifest.from_objects:
        raise InputError(f"{folder} holds a study of Python objects. Continue it from Python.")
    settings, defaults = located(manifest.study, Path.cwd()), TASKS[manifest.task].defaults
    if REPETITIONS in manifest.cells[0].facts:  # the file says these, and may have grown since
        del settings["seeds"]
        settings["methods"] = [] if manifest.default_methods else settings["methods"]
    if manifest.format_version <= 3 and settings.get("tolerance") == _EARLIER_TOLERANCE:
        del settings["tolerance"]
    if settings.get("max_seeds") == defaults.most_seeds(manifest.alphas, settings.get("tolerance")):
        del settings["max_seeds"]  # a smaller alpha may need more
    return settings
