"""NumPy, Arrow and Excel data. A file's size is checked before anything is loaded."""

import math
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import IO, Any

import pandas as pd
from numpy.lib import format as npy

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.rows import check_classes, check_size

MAX_BINARY_BYTES = 4 * 10**9


def read_arrays(path: Path, column_per_class: bool) -> dict[str, Array]:
    """Arrays by name; that of a .npy file is empty."""
    remedy = (
        "is damaged, is no NumPy file, or holds pickled Python objects, which are never loaded. "
        "Save numbers or text, such as np.save(file, labels.astype(str))."
    )
    with path.open("rb") as file, _refusing(path.name, remedy):
        if file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
            return _load({"": file}, path.name, column_per_class)
        with zipfile.ZipFile(file) as archive:
            members = {name.removesuffix(".npy"): archive.open(name) for name in archive.namelist()}
            return _load(members, path.name, column_per_class)


def _load(files: dict[str, IO[bytes]], name: str, column_per_class: bool) -> dict[str, Array]:
    unpacked = 0
    for file in files.values():
        file.seek(0)
        first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        check_size(math.prod(shape[:1]), math.prod(shape[1:]))
        if column_per_class and len(shape) == 2:
            check_classes(shape[1], name)
        unpacked += math.prod(shape) * dtype.itemsize
        file.seek(0)
    _check_unpacked(unpacked, MAX_BINARY_BYTES, name)
    return {key: npy.read_array(file, allow_pickle=False) for key, file in files.items()}


def _check_unpacked(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise InputError(
            f"{name} unpacks to {size / 1e6:,.0f} MB, past the limit of {limit / 1e6:,.0f} MB. "
            "Use a sample of the rows."
        )


def read_parquet(path: Path, check_width: Callable[[int], None] = lambda columns: None) -> Any:
    """As an Arrow table."""
    from pyarrow.parquet import ParquetFile

    remedy = "is not a readable Parquet file: {}"
    with _refusing(path.name, remedy), ParquetFile(path) as file:
        about = file.metadata
        check_width(about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        # Counted by value, since one column may hold a list in each row.
        values = sum(g.column(i).num_values for g in groups for i in range(about.num_columns))
        check_size(about.num_rows, values // max(about.num_rows, 1))
        return file.read()


def read_workbook(path: Path, limit: int) -> str:
    """Its first sheet, as text with tabs between the cells."""
    with _refusing(path.name, "is not a readable Excel workbook: {}"):
        with zipfile.ZipFile(path) as archive:
            _check_unpacked(sum(part.file_size for part in archive.infolist()), limit, path.name)
        # With a filter, pandas would take the text NA for a missing cell.
        sheet = pd.read_excel(path, header=None, dtype=object, na_filter=False, engine="openpyxl")
    cells = sheet.map(lambda v: str(v).removesuffix(" 00:00:00") if isinstance(v, date) else v)
    return cells.to_csv(sep="\t", header=False, index=False, lineterminator="\r\n")


def read_arrow(frame: Any, name: str) -> pd.DataFrame:
    """An Arrow table, a frame of Polars, or one of any library that exports Arrow data."""
    import pyarrow

    with _refusing(name, "has a column that cannot be converted: {}"):
        return _as_frame(pyarrow.table(frame))


def _as_frame(table: Any) -> pd.DataFrame:
    from pyarrow.types import is_integer, is_nested

    # pandas cannot parse the name under which it saves a type of lists.
    frame = table.to_pandas(types_mapper=lambda t: pd.ArrowDtype(t) if is_nested(t) else None)
    # Beside a null, pandas makes floats of whole numbers, and long ids would then collide.
    for name, cells in zip(table.column_names, table.columns, strict=True):
        is_lossy = is_integer(cells.type) and cells.null_count and name in frame
        if is_lossy and (frame[name].abs() >= 2**53).any():
            frame[name] = pd.arrays.ArrowExtensionArray(cells)
    # Parquet itself keeps categories only if they are text.
    saved = (table.schema.pandas_metadata or {}).get("columns", [])
    categorical = {column["name"] for column in saved if column["pandas_type"] == "categorical"}
    return frame.astype({name: "category" for name in frame if str(name) in categorical})


@contextmanager
def _refusing(name: str, remedy: str) -> Iterator[None]:
    """Damage surfaces as almost any exception, from zlib's to the tokenizer's."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{name} does not fit in memory. Use a sample of the rows.") from None
    except Exception as error:
        raise InputError(f"{name} {remedy.format(error)}") from None
