"""Folders of earlier formats, read as today's by one step for each format. No file changes."""

import itertools
import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..core.claims import (
    AT_LEAST,
    CLASS,
    COVERAGE,
    EVERY_SEED,
    MEAN,
    OVERALL,
    nominal,
    read_requirement,
)
from ..core.errors import DATES, REPEATED_ID, warn
from ..core.rank_rule import rank
from ..core.sampling import ALL, HELD_OUT, LATEST, SECOND, UNDIVIDED
from ..tasks import TASKS
from . import outputs
from .batch import Batch, Note
from .columns import FIRST_SEED, reserved
from .manifest import Manifest, Record
from .parquet import flat, quantities_in

Content = dict[str, Any]  # of a manifest, as its JSON has it

_ID_NOTICE = re.compile(r"Column '(.*)' looks like a repeated id: ([\d,]+) values")
_TESTED_UNDER = {
    **dict.fromkeys(("row", "group"), HELD_OUT),
    **dict.fromkeys(("time", "shuffled"), LATEST),
    **dict.fromkeys(("given", "pooled"), SECOND),
    "resampled": ALL,
    "undivided": UNDIVIDED,
}
_METRICS_OF_FORMAT_1 = {
    "classification": "accuracy coverage oneC avgC SSC empty shortfall relative_avgC tied",
    "regression": "rmse coverage width interval_score SSC empty shortfall tied",
}


class _CellOfFormat1(Record):
    n_calibration: int
    breach: str
    promises: dict[str, Literal["exact", "at least", "none"]]


def upgraded(content: Content, folder: Path) -> Manifest:
    """A new format adds its step here."""
    version = content["format_version"]
    for step in (_from_format_1, _from_format_2, _from_format_3)[version - 1 :]:
        content = step(content)
    manifest = Manifest(**content)
    return _with_free_names(manifest, folder) if version <= 3 else manifest


def _from_format_1(content: Content) -> Content:
    """Arms went by their position: cell by cell, then model, method and alpha."""
    study = content["study"]
    written = (entry["name"] if isinstance(entry, dict) else entry for entry in study["methods"])
    names = dict(zip(content["methods"], written, strict=True))
    arms: list[dict[str, Any]] = []
    for number, given in enumerate(content["cells"]):
        cell = _CellOfFormat1(**given)
        given["breaches"] = [cell.breach] if cell.breach else []
        for model, method, alpha in itertools.product(content["models"], names, study["alpha"]):
            name, promise = names[method], cell.promises[method]
            black_box, promised = ":" in name or name.startswith("<"), promise != "none"
            k = rank(cell.n_calibration, alpha) if promise == "exact" else None
            claims = [
                {"grouping": OVERALL, "target": nominal(alpha), "promised": promised, "rank": k}
            ]
            if content["task"] == "classification":
                promised &= name.endswith("-classwise") and not black_box
                claims += [{"grouping": CLASS, "target": nominal(alpha), "promised": promised}]
            keys = {"cell": number, "model": model, "method": method, "alpha": alpha}
            arms.append({"key": str(len(arms)), "black_box": black_box, "claims": claims, **keys})
    metrics = _METRICS_OF_FORMAT_1[content["task"]].split()
    return {"digests": {}, **content, "arms": arms, "parts": [], "metrics": metrics}


def _from_format_2(content: Content) -> Content:
    """Every claim was one about coverage, and only a notice's text told of a repeated id."""
    study = content["study"]
    implied = {"quantity": COVERAGE, "side": AT_LEAST, "tolerance": study["tolerance"]}
    for arm in content["arms"]:
        for claim in arm["claims"]:
            claim |= implied | {"sense": EVERY_SEED if claim.get("long_run") else MEAN}
    promising = {arm["method"] for arm in content["arms"] if arm["claims"][0]["promised"]}
    for arm in content["arms"]:
        arm["promises_if_shuffled"] = bool(arm.get("score")) or arm["method"] in promising
    ids = next(filter(None, map(_ID_NOTICE.match, content["notices"])), None)
    for cell in content["cells"]:
        if ids and cell["fixed"]:
            size = cell["n_train"] + cell["n_calibration"] + cell["n_test"]
            units = min(size, int(ids[2].replace(",", "")))
            cell["sample"] = {"size": size, "units": units, "id_column": ids[1]}
        cell["split"] = cell.get("order") or cell.get("unit", "row")
    # Version 0.2 wrote `raw = false` where a study left it out. Today that forces the matrix.
    data = study.get("data", {})
    for table in data if isinstance(data, list) else [data]:
        if "source" not in table and table.get("raw") is False:
            del table["raw"]
    return content | {"notices": list(map(_notice, content["notices"]))}


def _notice(text: str) -> dict[str, str]:
    kinds = {'pass --group "': REPEATED_ID, 'pass --time "': DATES}
    return {"text": text, "kind": next((kinds[hint] for hint in kinds if hint in text), "")}


def _from_format_3(content: Content) -> Content:
    """Each way to deal rows had a name, and only its claims told of a cell's weights.

    The summary judged an online form by its long-run bound.
    """
    for arm in content["arms"]:
        arm["claims"].sort(key=lambda claim: claim["sense"] == EVERY_SEED)
    weighted = {arm["cell"] for arm in content["arms"] for c in arm["claims"] if c.get("pooled")}
    for place, cell in enumerate(content["cells"]):
        cell["sampling"] = {
            "unit": cell.get("unit", "row"),
            "tested": _TESTED_UNDER[cell["split"]],
            "in_time": _TESTED_UNDER[cell["split"]] == LATEST,
            "weighted": place in weighted,
            "shuffled": cell["split"] in ("shuffled", "pooled"),
        }
    return content


def _with_free_names(manifest: Manifest, folder: Path) -> Manifest:
    """A user's quantity could have a name that is now reserved.

    It gains `_user`. If it is also that of a quantity of ours, which then ended in `_`, ours
    gets the name back.
    """
    task, content = TASKS[manifest.task], manifest.model_dump()
    study, claimed = content["study"], {claim.quantity for claim in manifest.claims}
    entries = {
        label: entry if isinstance(entry, dict) else {"name": entry}
        for label, entry in zip(manifest.asked_metrics, study.get("metrics", ()), strict=False)
    }
    users = {label for label, entry in entries.items() if entry["name"] != label}
    if not task.quantities:
        users = {*manifest.metrics, *_stored_quantities(folder)}
    new: dict[str, str] = {}
    for name in reserved(task, sorted(users), claimed):
        new[name] = f"{name}_user"
        while new[name] in users:
            new[name] += "_user"
        text = f"The name '{name}' is now reserved, so your quantity is shown as '{new[name]}'."
        content["notices"].append({"text": text})
        warn(text)
        if task.quantities:
            study["metrics"][list(entries).index(name)] = entries[name] | {"label": new[name]}
        if name in (own.name for own in task.quantities):
            ours = (own for own in manifest.metrics if own not in users)
            new |= {own: name for own in ours if own.rstrip("_") == name}
    if not new:
        return manifest

    def by_new_name(table: dict[str, Any]) -> dict[str, Any]:
        return {new.get(name, name): value for name, value in table.items()}

    for key in ("metrics", "asked_metrics"):
        content[key] = [new.get(name, name) for name in content[key]]
    content["better"] = by_new_name(content["better"])
    content["latex"]["metric"] = by_new_name(content["latex"].get("metric", {}))
    for claim in (claim for arm in content["arms"] for claim in arm["claims"]):
        claim["quantity"] = new.get(claim["quantity"], claim["quantity"])
    for place, own in enumerate(map(read_requirement, study.get("require", ()))):
        study["require"][place] = str(replace(own, metric=new.get(own.metric, own.metric)))
    return Manifest(**content, renamed=new)


def _stored_quantities(folder: Path) -> set[str]:
    names: set[str] = set()
    for path in outputs.batch_files(folder):
        with suppress(OSError, pa.ArrowException):  # it is reported when its results are read
            names.update(quantities_in(pq.read_schema(path)))
    return names


_DETAILS = b"conformal-study"


def belongs(file: pq.ParquetFile, manifest: Manifest) -> bool:
    """All that can be checked is that the file names the manifest's arms, in their order."""
    if _DETAILS not in (file.schema_arrow.metadata or {}):
        return False
    table = file.read(["cell", "seed", "model", "method", "alpha"], use_threads=False)
    seeds = table["seed"].to_numpy()
    named = table.slice(0, np.count_nonzero(seeds == seeds[0])).drop_columns("seed").to_pylist()
    arms = [arm for arm in manifest.arms if arm.cell == named[0]["cell"]]
    return named == [arm.model_dump(include=set(named[0])) for arm in arms]


def as_batch(table: pa.Table, manifest: Manifest) -> Batch:
    details, cell = json.loads(table.schema.metadata[_DETAILS]), table["cell"][0].as_py()
    keys = tuple(arm.key for arm in manifest.arms if arm.cell == cell)
    first, seeds = table["seed"][0].as_py(), len(table) // len(keys)
    by_arm = np.arange(len(table)).reshape(seeds, -1).T.ravel()

    def counts(name: str) -> np.ndarray:
        if name not in table.column_names:
            return np.zeros((len(table), 0, 2), np.int32)
        return flat(table, name).reshape(len(table), -1, 2)[by_arm]

    notes: dict[int, list[Note]] = {}
    for note in details["notes"]:
        for arm in range(*note["arms"]):
            own = notes.setdefault(arm * seeds + note["seed"] - first, [])
            own.append(Note(note["kind"], note["message"], note["traceback"]))
    first_seed: dict[int, dict[str, np.ndarray]] = {}
    for name in (name for name in table.column_names if name.startswith(FIRST_SEED)):
        for arm, values in enumerate(flat(table, name).reshape(len(keys), -1)):
            if not np.isnan(values).all():
                first_seed.setdefault(arm * seeds, {})[name.removeprefix(FIRST_SEED)] = values
    # The calibration rows of a class were not stored. Its share of the test rows stands in.
    by_class, sizes = counts("missed_covered_by_class"), manifest.cells[cell]
    calibrating = by_class.sum(axis=-1, keepdims=True) * (sizes.n_calibration / sizes.n_test)
    return Batch(
        arms=keys,
        arm=by_arm % len(keys),
        seed=first + by_arm // len(keys),
        metrics={name: table[name].to_numpy()[by_arm] for name in details["metrics"]},
        by_size=counts("missed_covered_by_size"),
        groups=tuple((CLASS, name) for name in details["classes"]),
        by_group=np.concatenate([by_class, calibrating.round().astype(np.int32)], axis=-1),
        notes=notes,
        first_seed=first_seed,
        draws=np.zeros(len(table), np.int64),
    )
