"""Open a data file or a Python object as an array or as a sheet of named columns.

A file's size is checked before anything is loaded.
"""

import gzip
import math
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import IO, Any

import pandas as pd
from numpy.lib import format as npy

from ..core.arrays import Array, unmasked
from ..core.errors import InputError, NoRows, listing
from ..core.parameters import Names
from ..core.rows import MAX_CLASSES, check_classes, check_size
from .delimited import read_delimited
from .sheet import Sheet

ARRAYS = {".npy", ".npz"}
PARQUET = {".parquet", ".pq"}
WORKBOOK = {".xlsx", ".xlsm"}
TEXT = {".csv", ".tsv", ".txt", ".tab", ".dat", ".data"}
GZIP = ".gz"
UNSUPPORTED = {".xls", ".xlsb", ".ods", ".pkl", ".pickle", ".joblib", ".pt", ".json"}
UNSUPPORTED |= {".dta", ".rds", ".rda", ".rdata"}
UNSUPPORTED |= {".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst"}
MAX_TEXT_BYTES = 500 * 10**6
_BESIDE_CLASSES = 100  # columns, such as those of the label and of ids
MAX_BINARY_BYTES = 4 * 10**9


def as_names(given: Names) -> list[str]:
    return [] if given is None else list(map(str, given if isinstance(given, list) else [given]))


def is_path(value: object) -> bool:
    return isinstance(value, str | Path)


def names_file(label: object) -> bool:
    """Whether a label names a file rather than a column."""
    suffixes = ARRAYS | PARQUET | WORKBOOK | TEXT | {GZIP}
    return isinstance(label, Path) or (
        isinstance(label, str) and Path(label).suffix.lower() in suffixes
    )


def names_columns(features: object) -> bool:
    """Whether `features` names columns, rather than a file or the values themselves."""
    if isinstance(features, list | tuple | pd.Index):
        return len(features) > 0 and all(isinstance(name, str | int) for name in features)
    return isinstance(features, str | int) and not names_file(features)


def name_of(given: Any) -> str:
    if isinstance(given, Sheet):
        return given.name
    return Path(given).name if is_path(given) else f"the {type(given).__name__}"


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} is a folder." if path.is_dir() else f"No such file: {path}")
    suffix, size = path.suffix.lower(), path.stat().st_size
    content = Path(path.stem).suffix.lower() if suffix == GZIP else suffix
    if content == ".arff":
        raise InputError(
            f"{path.name} is an ARFF file, which cannot be read. Convert it in Python with "
            f"pandas.DataFrame(scipy.io.arff.loadarff({str(path)!r})[0])"
            ".to_parquet('data.parquet'). Do not save that as CSV, which would spell cat as b'cat'."
        )
    if content in UNSUPPORTED:
        raise InputError(f"{path.name} cannot be read. Save it as CSV, Parquet, .xlsx or .npy.")
    if suffix == GZIP and content in ARRAYS | PARQUET | WORKBOOK:
        raise InputError(f"{path.name} must be unpacked first: only text is read from .gz.")
    _check_bytes(
        size, MAX_BINARY_BYTES if suffix in ARRAYS | PARQUET else MAX_TEXT_BYTES, path.name
    )


def _check_bytes(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise InputError(
            f"{name} holds more than the limit of {limit / 1e6:,.0f} MB for its format, once "
            "unpacked. Use a sample of the rows, or a binary format in place of text."
        )


def open_data(
    given: Any,
    header: bool | None,
    expected: Sequence[str] = (),
    *,
    one_column: bool = False,
    column_per_class: bool = False,
) -> Sheet | dict[str, Array]:
    """A sheet, or arrays by name; a lone array's name is empty.

    `expected` holds column names, by which a header is recognised below a title. In a file of
    `one_column`, spaces separate nothing. With a `column_per_class`, the limit on classes applies.
    """
    name, suffix = name_of(given), Path(given).suffix.lower() if is_path(given) else ""

    def check_width(columns: int) -> None:
        if column_per_class and columns > MAX_CLASSES + _BESIDE_CLASSES:
            raise InputError(
                f"{name} has {columns:,} columns, and the limit is {MAX_CLASSES:,} classes. If "
                "fewer of them are classes, list those with --columns."
            )

    if isinstance(given, Sheet):
        return given
    if suffix in ARRAYS:
        return read_arrays(Path(given), column_per_class)
    if is_frame := hasattr(given, "__arrow_c_stream__") and hasattr(given, "columns"):
        check_width(len(given.columns))
    if isinstance(given, pd.DataFrame):
        return Sheet.of(given, name)
    if suffix in PARQUET or is_frame:
        table = read_parquet(Path(given), check_width) if suffix else given
        with _refusing(name, "has a column that cannot be converted: {}"):
            return Sheet.of(_from_arrow(table), name)
    if not is_path(given):
        return {"": _as_array(given)}
    if suffix in WORKBOOK:
        text, separators = read_workbook(Path(given)), "\t"
    else:
        text = _unpacked(Path(given)) if suffix == GZIP else read_text(Path(given), newline="")
        separators = "\t;|," if one_column else "\t;|, "
    return read_delimited(text, name, header, expected, separators, check_width)


def _as_array(given: Any) -> Array:
    try:
        array = unmasked(given)
    except ValueError:
        raise InputError(f"The rows of {name_of(given)} differ in length.") from None
    if array.ndim == 0 and array.dtype == object:
        raise InputError(
            f"Give a file, an array or a DataFrame in place of {name_of(given)}. If it is sparse "
            "or lazy, call its .toarray() or .collect()."
        )
    return array.astype(object) if array.dtype.kind == "T" else array  # pandas lacks StringDType


def refuse_stacks(arrays: dict[str, Array], name: str) -> None:
    """Its first axis may be no rows at all, so this comes before any check of the labels."""
    if not any(array.ndim == 2 for array in arrays.values()):
        for array in arrays.values():
            if array.ndim > 2:
                raise InputError(
                    f"{name} has {array.ndim} dimensions, but must have shape (rows, columns), "
                    f"not {array.shape}. If it stacks several models or runs, pass one of them or "
                    "their mean. If each row is an image, flatten it."
                )


def only_matrix(arrays: dict[str, Array], name: str) -> Array:
    """The array that holds the data, once the labels are taken out."""
    refuse_stacks(arrays, name)
    matrices = [array for array in arrays.values() if array.ndim == 2 or len(arrays) == 1]
    if len(matrices) != 1:
        raise InputError(
            f"{name} should hold one two-dimensional array beside the labels; "
            f"it holds: {listing(arrays) or 'none'}."
        )
    if matrices[0].shape[:1] == (0,):
        raise NoRows(name)
    if matrices[0].ndim == 0 or matrices[0].size == 0:
        raise InputError(f"{name} must have shape (rows, columns), not {matrices[0].shape}.")
    if matrices[0].dtype.kind == "V":
        raise InputError(f"{name} holds records. Pass pd.DataFrame(array), or save that as CSV.")
    check_size(len(matrices[0]), matrices[0][:1].size)
    return matrices[0].reshape(len(matrices[0]), -1)


def _unpacked(path: Path) -> str:
    with gzip.open(path) as file, _refusing(path.name, "is damaged, or is no gzip file."):
        size = file.seek(MAX_TEXT_BYTES + 1)  # seeking keeps nothing
    _check_bytes(size, MAX_TEXT_BYTES, path.name)
    return read_text(path, gzip.open, newline="")


def read_text(path: Path, opener: Callable[..., Any] = open, newline: str | None = None) -> str:
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline=newline) as file:
            text: str = file.read()
    except FileNotFoundError:
        raise InputError(f"No such file: {path}") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path.name} is not UTF-8 text. Save it again with the UTF-8 encoding.")
    return text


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
    _check_bytes(unpacked, MAX_BINARY_BYTES, name)
    return {key: npy.read_array(file, allow_pickle=False) for key, file in files.items()}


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


def read_workbook(path: Path) -> str:
    """Its first sheet, as text with tabs between the cells."""
    with _refusing(path.name, "is not a readable Excel workbook: {}"):
        with zipfile.ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist())
        _check_bytes(size, MAX_TEXT_BYTES, path.name)
        # With a filter, pandas would take the text NA for a missing cell.
        sheet = pd.read_excel(path, header=None, dtype=object, na_filter=False, engine="openpyxl")
    cells = sheet.map(lambda v: str(v).removesuffix(" 00:00:00") if isinstance(v, date) else v)
    return cells.to_csv(sep="\t", header=False, index=False, lineterminator="\r\n")


def _from_arrow(given: Any) -> pd.DataFrame:
    """An Arrow table, a frame of Polars, or one of any library that exports Arrow data."""
    import pyarrow
    from pyarrow.types import is_integer, is_nested

    table = pyarrow.table(given)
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
