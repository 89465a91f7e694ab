"""In earlier folders, a user's quantity could have a name that is now reserved."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..core.errors import warn
from ..core.requirement import read_requirement
from ..tasks import TASKS
from . import outputs
from .columns import reserved
from .manifest import Manifest
from .parquet import quantities_in


def with_free_names(manifest: Manifest, folder: Path) -> Manifest:
    """Such a quantity gains `_user`, and ours, which had gained a `_`, gets its name back."""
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
