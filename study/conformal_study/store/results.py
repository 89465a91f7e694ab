"""The files under results/. Each is named for its seeds and the digest of its bytes."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..core.arrays import Bools
from ..core.errors import InputError, RunError, warn
from . import migrations, outputs, parquet
from .batch import Batch
from .manifest import Manifest

MOST_FILES = 4  # of a finished study; a damaged one then costs a quarter of the seeds
_CHUNK_BYTES = 4 * 10**6  # of rows at once; sorting and writing them takes several times that


def write_batch(folder: Path, batch: Batch, manifest: Manifest) -> None:
    sink = pa.BufferOutputStream()
    pq.write_table(parquet.as_table(batch, manifest), sink, compression="zstd")
    content = sink.getvalue().to_pybytes()
    seeds = range(batch.seed.min(), batch.seed.max() + 1)
    try:
        outputs.write_atomically(_path(folder, seeds, hashlib.sha256(content).hexdigest()), content)
    except OSError as error:
        raise RunError(f"Results could not be written to {folder}: {error.strerror}.") from None


def read_batches(
    folder: Path, manifest: Manifest, seeds: range, repair: bool = False
) -> Iterator[Batch]:
    """The study's results for `seeds`, and maybe more. With `repair`, damaged files are removed."""
    files = _usable(folder, manifest, seeds, repair)
    try:
        if manifest.format_version == 1:
            yield from (migrations.as_batch(f.read(use_threads=False), manifest) for _, f in files)
        else:
            for table in _chunks(file for _, file in files):
                yield from parquet.as_batches(table, manifest)
    except outputs.MALFORMED as error:
        raise InputError(
            f"The results in {folder} are damaged. Run the study again with --overwrite."
        ) from error


def stored_seeds(folder: Path) -> range:
    return range(max(_seeds(path).stop for path in outputs.batch_files(folder)))


def compact(folder: Path, manifest: Manifest) -> None:
    """Merge the files into a few, which divide the seeds among them."""
    try:
        if len(outputs.batch_files(folder)) > MOST_FILES:
            rewrite(folder, manifest, {})
    except OSError as error:
        warn(f"The results are complete, but their files could not be merged: {error.strerror}.")


def rewrite(folder: Path, manifest: Manifest, without: Mapping[str, Bools]) -> None:
    """Merge the files, leaving out the seeds that `without` marks for each arm.

    The new files are safely on disk before any old one is removed, and a reader takes each arm and
    seed once. So the process may be killed at any moment.
    """
    schemas = {path: file.schema_arrow for path, file in _usable(folder, manifest, None, True)}
    if len(schemas) <= MOST_FILES and not without:
        return
    schema = pa.unify_schemas(schemas.values(), promote_options="permissive")
    stop = max(_seeds(path).stop for path in schemas)
    step, merged = -(-stop // MOST_FILES), set()
    for start in range(0, stop, step):
        seeds = range(start, min(stop, start + step))
        paths = [path for path in schemas if _overlap(_seeds(path), seeds)]
        settled = {arm: marks[start : seeds.stop].copy() for arm, marks in without.items()}
        merged.add(_merge(folder, paths, seeds, schema, settled))
    outputs.sync_folder(folder / "results")
    for path in schemas.keys() - merged:
        path.unlink()


def _merge(
    folder: Path, paths: list[Path], seeds: range, schema: pa.Schema, written: dict[str, Bools]
) -> Path:
    """`written` marks for each arm the seeds that are no longer to be written."""
    partial = folder / "results" / f".merged{outputs.PARTIAL}"
    try:
        with partial.open("w+b") as file:
            with pq.ParquetWriter(file, schema, compression="zstd") as writer:
                for table in _chunks(map(pq.ParquetFile, paths), schema):
                    seed = pc.field("seed")
                    table = table.filter((seed >= seeds.start) & (seed < seeds.stop))
                    if len(table):
                        writer.write_table(table.filter(_unwritten(table, seeds, written)))
            file.flush()
            os.fsync(file.fileno())
            file.seek(0)
            path = _path(folder, seeds, hashlib.file_digest(file, "sha256").hexdigest())
        return partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _unwritten(table: pa.Table, seeds: range, written: dict[str, np.ndarray]) -> np.ndarray:
    """Which rows are new, which are then marked as written. A killed merge leaves some twice."""
    (arms, codes), places = parquet.codes_of(table, "arm"), table["seed"].to_numpy() - seeds.start
    new = np.empty(len(table), bool)
    for rows in np.split(np.arange(len(table)), np.flatnonzero(np.diff(codes)) + 1):
        marks = written.setdefault(arms[codes[rows[0]]], np.zeros(len(seeds), bool))
        new[rows], marks[places[rows]] = ~marks[places[rows]], True
    return new


def _chunks(files: Iterable[pq.ParquetFile], schema: pa.Schema | None = None) -> Iterator[pa.Table]:
    """The rows of many small files or a few large ones, in tables of a moderate size."""
    start = [] if schema is None else [schema.empty_table()]
    tables, size = [], 0
    for file in files:
        for group in range(file.num_row_groups):
            tables.append(file.read_row_group(group, use_threads=False))
            if (size := size + tables[-1].get_total_buffer_size()) >= _CHUNK_BYTES:
                yield parquet.in_order(start + tables)
                tables, size = [], 0
    if any(map(len, tables)):
        yield parquet.in_order(start + tables)


def _usable(
    folder: Path, manifest: Manifest, seeds: range | None, repair: bool
) -> Iterator[tuple[Path, pq.ParquetFile]]:
    """The files that are intact and belong to the study. Any other is named in a warning."""
    for path, content in _contents(folder, seeds):
        if not path.stem.endswith(hashlib.sha256(content).hexdigest()[:16]):
            fate = "are recomputed" if repair else "are left out until the study is run again"
            warn(f"{path} is damaged; seeds {_seeds(path)[0]} to {_seeds(path)[-1]} {fate}.")
            if repair:
                path.unlink()
        elif _belongs(file := pq.ParquetFile(pa.BufferReader(content)), manifest):
            yield path, file
        else:
            warn(f"{path} holds the results of another study and is left out. Move it away.")


def _contents(folder: Path, seeds: range | None) -> Iterator[tuple[Path, bytes]]:
    """If another process merges the files meanwhile, the merged ones are read as well."""
    seen: set[Path] = set()
    vanished = True
    while vanished:
        vanished = False
        for path in outputs.batch_files(folder):
            if path not in seen and (seeds is None or _overlap(_seeds(path), seeds)):
                seen.add(path)
                try:
                    yield path, path.read_bytes()
                except FileNotFoundError:
                    vanished = True


def _belongs(file: pq.ParquetFile, manifest: Manifest) -> bool:
    if manifest.format_version == 1:
        return migrations.belongs(file, manifest)
    if "arm" not in file.schema_arrow.names:
        return False
    chunks = file.read(["arm"], use_threads=False)["arm"].chunks
    return all(manifest.owns(arm) for chunk in chunks for arm in chunk.dictionary.to_pylist())


def _path(folder: Path, seeds: range, digest: str) -> Path:
    return folder / "results" / f"seeds{seeds[0]:07}-{seeds[-1]:07}-{digest[:16]}.parquet"


def _seeds(path: Path) -> range:
    first, last = outputs.BATCH.findall(path.name)[0]
    return range(int(first), int(last) + 1)


def _overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop
