"""A batch as the bytes of one Parquet file, with a row per seed and arm."""

import json
from dataclasses import asdict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..arrays import Array
from ..engine.batch import Batch, Note
from .manifest import Manifest

_COUNTS, _PORTRAIT, _DETAILS = "missed_covered_by_", "first_seed_", b"conformal-study"


def encode(batch: Batch, manifest: Manifest) -> bytes:
    seeds, arms = len(batch.seeds), manifest.arms
    rows, arm = seeds * len(arms), np.tile(np.arange(len(arms)), seeds)
    columns = {"cell": np.full(rows, batch.cell), "seed": np.repeat(batch.seeds, len(arms))}
    for name, values in zip(("model", "method", "alpha"), zip(*arms, strict=True), strict=True):
        columns[name] = pa.array(values).take(arm)
    columns |= {name: values.ravel() for name, values in batch.metrics.items()}
    columns |= {
        _COUNTS + name: _lists(c.reshape(rows, -1), rows) for name, c in batch.counts.items()
    }
    columns |= {_PORTRAIT + name: _lists(values, rows) for name, values in batch.portrait.items()}
    details = {
        "metrics": list(batch.metrics),
        "classes": batch.classes,
        "notes": [asdict(note) for note in batch.notes],
    }
    sink = pa.BufferOutputStream()
    table = pa.table(columns, metadata={_DETAILS: json.dumps(details)})
    pq.write_table(table, sink, compression="zstd")
    return sink.getvalue().to_pybytes()


def decode(content: bytes) -> Batch:
    table = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    details = json.loads(table.schema.metadata[_DETAILS])
    seeds = range(table["seed"][0].as_py(), table["seed"][-1].as_py() + 1)
    shape = len(seeds), len(table) // len(seeds)

    def lists(prefix: str, *leading: int) -> dict[str, Array]:
        return {
            name.removeprefix(prefix): table[name]
            .combine_chunks()
            .flatten()
            .to_numpy()
            .reshape(leading)
            for name in table.column_names
            if name.startswith(prefix)
        }

    return Batch(
        table["cell"][0].as_py(),
        seeds,
        {name: table[name].to_numpy().reshape(shape) for name in details["metrics"]},
        lists(_COUNTS, *shape, -1, 2),
        tuple(details["classes"]),
        tuple(Note(**note | {"arms": tuple(note["arms"])}) for note in details["notes"]),
        lists(_PORTRAIT, shape[1], -1),
    )


def _lists(values: Array, rows: int) -> pa.Array:
    """A list per row of `values`, and empty lists for the remaining `rows`."""
    offsets = np.minimum(np.arange(rows + 1), len(values)) * values.shape[1]
    return pa.ListArray.from_arrays(offsets.astype(np.int32), values.ravel())
