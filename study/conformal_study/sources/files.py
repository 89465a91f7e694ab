"""Open a data file or a Python object as an array or as a sheet of named columns."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import InputError, listing
from .delimited import read_delimited
from .sheet import Sheet
from .source import check_size

ARRAYS = {".npy", ".npz"}
PARQUET = {".parquet", ".pq"}
TEXT = {".csv", ".tsv", ".txt", ".tab", ".dat", ".data"}
UNSUPPORTED = {".xls", ".xlsx", ".ods", ".pkl", ".pickle", ".joblib", ".pt", ".json", ".gz", ".zip"}
MAX_TEXT_BYTES = 500 * 10**6
MAX_BINARY_BYTES = 4 * 10**9


Names = str | int | list[str | int] | None


def as_names(given: Names) -> list[str]:
    return [] if given is None else list(map(str, given if isinstance(given, list) else [given]))


def is_path(value: object) -> bool:
    return isinstance(value, str | Path)


def names_file(label: object) -> bool:
    """Whether a label names a file rather than a column."""
    suffixes = ARRAYS | PARQUET | TEXT
    return isinstance(label, Path) or (
        isinstance(label, str) and Path(label).suffix.lower() in suffixes
    )


def name_of(given: Any) -> str:
    return Path(given).name if is_path(given) else f"the {type(given).__name__}"


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} is a folder." if path.is_dir() else f"No such file: {path}")
    suffix, size = path.suffix.lower(), path.stat().st_size
    if suffix in UNSUPPORTED:
        raise InputError(f"{path.name} cannot be read. Save it as CSV, Parquet, .npy or .npz.")
    limit = MAX_BINARY_BYTES if suffix in ARRAYS | PARQUET else MAX_TEXT_BYTES
    if size > limit:
        raise InputError(
            f"{path.name} has {size / 1e6:,.0f} MB, past the limit of {limit / 1e6:,.0f} MB for "
            "its format. Use a sample of the rows, or a binary format in place of text."
        )


def open_data(given: Any, header: bool, expected: Sequence[str] = ()) -> Sheet | dict[str, Array]:
    """A sheet, or arrays by name; a lone array's name is empty.

    `expected` holds column names, by which a header is recognised below a title.
    """
    if isinstance(given, pd.DataFrame):
        return Sheet.of(given, name_of(given))
    if not is_path(given):
        try:
            return {"": np.asarray(given)}
        except ValueError:
            raise InputError(f"The rows of {name_of(given)} differ in length.") from None
    path = Path(given)
    if path.suffix.lower() in ARRAYS:
        return _read_arrays(path)
    if path.suffix.lower() in PARQUET:
        return _read_parquet(path)
    return read_delimited(path, header, expected)


def only_matrix(arrays: dict[str, Array], name: str) -> Array:
    """The array that holds the data, once the labels are taken out."""
    matrices = [array for array in arrays.values() if array.ndim == 2 or len(arrays) == 1]
    if len(matrices) != 1:
        raise InputError(
            f"{name} should hold one two-dimensional array beside the labels; "
            f"it holds: {listing(arrays) or 'none'}."
        )
    if matrices[0].ndim not in (1, 2) or matrices[0].size == 0:
        raise InputError(f"{name} must have shape (rows, columns), not {matrices[0].shape}.")
    check_size(matrices[0].size, 1)
    return matrices[0].reshape(len(matrices[0]), -1)


def _read_arrays(path: Path) -> dict[str, Array]:
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            return {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile):
        raise InputError(
            f"{path.name} is damaged, is no NumPy file, or holds pickled Python objects, which "
            "are never loaded. Save numbers or text, such as np.save(file, labels.astype(str))."
        ) from None


def _read_parquet(path: Path) -> Sheet:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            check_size(file.metadata.num_rows, file.metadata.num_columns)
            return Sheet.of(file.read().to_pandas(), path.name)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path.name} is not a readable Parquet file: {error}") from None
