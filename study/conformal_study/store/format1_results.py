"""The files of results of format 1, read as today's batches. Later formats share one layout."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..core.claims import CLASS
from .batch import Batch, Note
from .columns import FIRST_SEED
from .manifest import Manifest
from .parquet import flat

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
