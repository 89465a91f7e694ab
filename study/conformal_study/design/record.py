"""The manifest of a study."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..engine.libraries import library_versions
from ..engine.plan import Plan
from ..parameters import plain
from ..sources.files import is_path
from ..store.manifest import CellRecord, Manifest, without_folders
from ..usercode.fingerprint import fingerprint
from ..usercode.reference import is_builtin, short_name
from .data import is_file
from .study import Study, settings_of


def make_manifest(study: Study, plan: Plan, notices: list[str]) -> Manifest:
    objects: list[Any] = []
    cells = [
        CellRecord(
            factors={k: _factor(v) for k, v in _jsonable(setting.factors, []).items()},
            description=cell.source.description,
            n_train=cell.sizes.train,
            n_calibration=cell.sizes.calibration,
            n_test=cell.sizes.test,
            fixed=cell.source.fixed,
            breach=cell.breach,
            promises={label: m.promise_under(cell.breach) for label, m in plan.methods.items()},
        )
        for setting, cell in zip(settings_of(study), plan.cells, strict=True)
    ]
    return Manifest(
        task=plan.task.name,
        study=_jsonable(_resolved(study), objects),
        from_objects=bool(objects),
        models=list(plan.models),
        methods=list(plan.methods),
        cells=cells,
        notices=notices,
        libraries=library_versions(),
    )


def digests(study: Study, plan: Plan) -> dict[str, str]:
    """Of the input files, the user's code and any Python objects in the study."""
    uses = [use for reference in plan.references for use in reference.snapshot.digests().items()]
    paths = list(_paths(study))
    of_path = {path: _path_digest(path) for path in set(paths)}
    uses += [of_path[path] for path in paths]
    # Names carry no folder, so that a study may move. Namesakes are told apart by their order.
    namesakes: dict[str, list[str]] = {}
    for name, digest in uses:
        namesakes.setdefault(name, []).append(digest)
    found = {
        name: " ".join(each) if len(set(each)) > 1 else each[0] for name, each in namesakes.items()
    }
    objects: list[Any] = []
    _jsonable(_resolved(study), objects)
    for number, value in enumerate(objects, 1):
        found[f"object {number} ({short_name(value)})"] = fingerprint(value)
    return found


def _path_digest(path: Path) -> tuple[str, str]:
    """Of a file's content; anything else, such as a folder, is known only by its place."""
    if not os.path.isfile(path):  # noqa: PTH113 - never raises
        return f"path {path.name}", hashlib.sha256(os.fsencode(path)).hexdigest()
    with path.open("rb") as file:
        return f"file {path.name}", hashlib.file_digest(file, "sha256").hexdigest()


def _paths(study: Study) -> Iterator[Path]:
    entries = [entry for entry in (*study.methods, *study.models) if not is_builtin(entry.name)]
    handed_on = [entry.parameters for entry in entries]
    for setting in settings_of(study):
        yield from (Path(value) for key, value in setting.data.items() if is_file(key, value))
        if not is_builtin(setting.data.get("source", "")):
            handed_on.append({k: v for k, v in setting.data.items() if k != "source"})
    yield from _paths_in(handed_on)


def _paths_in(parameter: Any) -> Iterator[Path]:
    """A parameter of the user's code that names a file or a folder is most likely read by it."""
    if isinstance(parameter, Mapping | list | tuple):
        for item in parameter.values() if isinstance(parameter, Mapping) else parameter:
            yield from _paths_in(item)
    elif is_path(parameter) and (Path(parameter).is_absolute() or os.path.isfile(parameter)):  # noqa: PTH113 - never raises
        yield Path(parameter)


def _resolved(study: Study) -> dict[str, Any]:
    """The study with the defaults that all its cells share written out."""
    cells = settings_of(study)

    def shared(section: str) -> dict[str, Any]:
        first, *others = (getattr(cell, section) for cell in cells)
        return {
            key: value
            for key, value in first.items()
            if value is not None
            and f"{section}.{key}" not in study.grid
            and all(repr(other.get(key)) == repr(value) for other in others)
        }

    return {key: value for key, value in vars(study).items() if value is not None} | {
        "methods": [entry.as_written() for entry in study.methods],
        "models": [entry.as_written() for entry in study.models],
        "data": shared("data"),
        "split": shared("split"),
    }


def _jsonable(value: Any, objects: list[Any], data: bool = False) -> Any:
    """`value` as JSON holds it; what JSON cannot hold is named, and added to `objects`."""
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        rows = ("probabilities", "table", "label")
        return {key: _jsonable(item, objects, key in rows) for key, item in value.items()}
    if isinstance(value, list | tuple) and not data:
        return [_jsonable(item, objects) for item in value]
    if value is None or isinstance(value, str | int | float) or getattr(value, "shape", 1) == ():
        return plain(value)
    objects.append(value)
    return f"<{short_name(value)}>"


def _factor(value: Any) -> Any:
    """One value that a table's cell can hold."""
    value = without_folders(value)
    return json.dumps(value) if isinstance(value, list | dict) or value is None else value
