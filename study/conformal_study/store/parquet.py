"""Batches as Arrow tables, with one row for each arm and seed."""

import json
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, Ints
from .batch import Batch, Note
from .columns import BY_GROUP, BY_SIZE, DRAWS, FIRST_SEED
from .manifest import Manifest


def as_table(batch: Batch, manifest: Manifest) -> pa.Table:
    """`arm` identifies a row's results. The next four columns repeat it for people."""
    arms, rows = [manifest.arm_of[key] for key in batch.arms], len(batch.seed)
    described = {
        "factors": [json.dumps(manifest.cells[arm.cell].factors) for arm in arms],
        **{name: [getattr(arm, name) for arm in arms] for name in ("model", "method", "alpha")},
    }
    notes = {row: json.dumps(list(map(asdict, own))) for row, own in batch.notes.items()}
    columns = {
        "arm": _coded(batch.arm, list(batch.arms)),
        **{name: pa.array(values).take(batch.arm) for name, values in described.items()},
        "seed": batch.seed,
        **batch.metrics,
        BY_SIZE: _lists(batch.by_size, np.full(rows, batch.by_size[0].size)),
        "groups": _coded(np.zeros(rows), [json.dumps(batch.groups)]),
        BY_GROUP: _lists(batch.by_group, np.full(rows, batch.by_group[0].size)),
        "notes": pa.array(map(notes.get, range(rows)), pa.string(), size=rows),
    }
    if batch.draws.any():
        columns[DRAWS] = batch.draws
    for name in dict.fromkeys(name for seen in batch.first_seed.values() for name in seen):
        own = {row: seen[name] for row, seen in sorted(batch.first_seed.items()) if name in seen}
        lengths = np.zeros(rows, int)
        lengths[list(own)] = list(map(len, own.values()))
        columns[FIRST_SEED + name] = _lists(np.concatenate(list(own.values())), lengths)
    return pa.table(columns)


def as_batches(table: pa.Table, manifest: Manifest) -> Iterator[Batch]:
    """One batch for the rows that share their groups and strata. `table` is `in_order`."""
    strata = pc.list_value_length(table[BY_SIZE]).to_numpy()
    layouts = codes_of(table, "groups")[1].astype(np.int64) * (strata.max() + 1) + strata
    for layout in (kinds := np.unique(layouts)):
        own = table if len(kinds) == 1 else table.filter(layouts == layout)
        yield _as_batch(own, manifest.renamed)


def in_order(tables: list[pa.Table]) -> pa.Table:
    """The rows of all tables, arm by arm and seed by seed, each pair of them once."""
    table = pa.concat_tables(tables, promote_options="permissive").unify_dictionaries()
    table = table.combine_chunks()
    seeds = table["seed"].to_numpy()
    records = codes_of(table, "arm")[1].astype(np.int64) * (seeds.max() + 1) + seeds
    return table.take(np.unique(records, return_index=True)[1])


def codes_of(table: pa.Table, name: str) -> tuple[list[str], Ints]:
    """The texts of a dictionary column, and each row's position among them."""
    column = table[name].combine_chunks()
    return column.dictionary.to_pylist(), column.indices.to_numpy()


def quantities_in(schema: pa.Schema) -> list[str]:
    return [field.name for field in schema if field.type == pa.float64() and field.name != "alpha"]


def _as_batch(table: pa.Table, renamed: dict[str, str]) -> Batch:
    arms, arm = codes_of(table, "arm")
    groups, rows = json.loads(table["groups"][0].as_py()), len(table)
    noted = np.flatnonzero(table["notes"].is_valid())
    first_seed: dict[int, dict[str, Array]] = {}
    for name in (name for name in table.column_names if name.startswith(FIRST_SEED)):
        for row in np.flatnonzero(pc.list_value_length(table[name]).fill_null(0)).tolist():
            values = table[name][row].values.to_numpy()
            first_seed.setdefault(row, {})[name.removeprefix(FIRST_SEED)] = values
    by_size, drawn = flat(table, BY_SIZE), DRAWS in table.column_names
    return Batch(
        arms=tuple(arms),
        arm=arm,
        seed=table["seed"].to_numpy(),
        metrics={
            renamed.get(name, name): table[name].to_numpy() for name in quantities_in(table.schema)
        },
        by_size=by_size.reshape(rows, len(by_size) // rows // 2, 2),
        groups=tuple((grouping, name) for grouping, name in groups),
        by_group=flat(table, BY_GROUP).reshape(rows, len(groups), 3),
        notes={
            row: [Note(**note) for note in json.loads(text)]
            for row, text in zip(
                noted.tolist(), table["notes"].take(noted).to_pylist(), strict=True
            )
        },
        first_seed=first_seed,
        draws=table[DRAWS].fill_null(0).to_numpy() if drawn else np.zeros(rows, np.int64),
    )


def flat(table: pa.Table, name: str) -> Array:
    """The values of a column of lists, one list after another."""
    return table[name].combine_chunks().flatten().to_numpy()


def _coded(codes: Array, texts: list[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32), texts)


def _lists(values: Array, lengths: Ints) -> pa.Array:
    offsets = np.append(0, np.cumsum(lengths)).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, values.ravel())
