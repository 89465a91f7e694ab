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
    found: dict[str, str] = {}
    for reference in plan.references:
        found |= reference.snapshot.digests()
    for path in dict.fromkeys(_files(study)):
        name = f"file {path.name}"
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        found[name] = f"{found[name]} {digest}" if name in found else digest
    objects: list[Any] = []
    _jsonable(_resolved(study), objects)
    for number, value in enumerate(objects, 1):
        found[f"object {number} ({short_name(value)})"] = fingerprint(value)
    return found


def _files(study: Study) -> Iterator[Path]:
    entries = [entry for entry in (*study.methods, *study.models) if not is_builtin(entry.name)]
    handed_on = [value for entry in entries for value in entry.parameters.values()]
    for setting in settings_of(study):
        yield from (Path(value) for key, value in setting.data.items() if is_file(key, value))
        if not is_builtin(setting.data.get("source", "")):
            handed_on += setting.data.values()
    # A parameter of the user's code that names a file is most likely read by it.
    yield from (Path(value) for value in handed_on if is_path(value) and os.path.isfile(value))  # noqa: PTH113 - never raises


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
