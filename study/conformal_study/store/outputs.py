"""The names of the files in an output folder, and how to write one safely."""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager
from importlib.metadata import version
from pathlib import Path

import filelock

from ..tasks import TASKS

MANIFEST = "manifest.json"
LOCK = ".lock"
RECORD = ".written"
SUCCESSOR = ".overwriting"  # the folder of a study that is to replace the one around it
PAGE = "index.html"
TABLES = ("summary.csv", "comparisons.csv", "classes.csv", "claims.csv", "distributions.csv")
PAPER_TABLE = "table.tex"
AUDIT = "audit.json"
BATCH = re.compile(r"(?:cell\d+-)?seeds(\d+)-(\d+)-[0-9a-f]{16}\.parquet")  # format 1 has cells
PARTIAL = ".partial"
MALFORMED = (ValueError, KeyError, TypeError, AttributeError, RecursionError)  # raised by bad JSON


def write_atomically(path: Path, content: bytes, durable: bool = False) -> None:
    """A reader, or a run after a crash, finds the whole file or none."""
    partial = path.with_name(f".{path.name}{PARTIAL}")
    try:
        with partial.open("wb") as file:
            if path.exists():  # before the content, which may be private
                shutil.copymode(path, partial)
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def taking_turns(path: Path) -> AbstractContextManager[object]:
    """Waits until no other process works on this file. A lock ends with its process."""
    return filelock.FileLock(path.with_name(f".{path.name}{LOCK}"))


def sync_folder(folder: Path) -> None:
    """Put a folder's new file names on disk, so that a power cut cannot lose them."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def figure_files(names: Iterable[str]) -> list[str]:
    return [f"figures/{name}.{kind}" for name in names for kind in ("png", "pdf")]


def report_files() -> list[str]:
    """All that the report of any study may have."""
    figures = {name for task in TASKS.values() for name in task.figures}
    return [PAGE, PAPER_TABLE, *TABLES, *figure_files(sorted(figures))]


def is_succeeded(folder: Path) -> bool:
    """Whether its manifest is already its successor's, whose results have yet to follow."""
    successor = folder / SUCCESSOR
    return (successor / "results").is_dir() and not (successor / MANIFEST).exists()


def batch_files(folder: Path) -> list[Path]:
    return batches_under(folder / SUCCESSOR if is_succeeded(folder) else folder)


def batches_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("results/*") if BATCH.fullmatch(path.name))


def partial_files(folder: Path) -> list[Path]:
    names = MANIFEST, RECORD, PAGE, PAPER_TABLE, *TABLES
    patterns = *(f".{name}" for name in names), "results/.*.parquet", "results/.merged"
    return [path for pattern in patterns for path in folder.glob(pattern + PARTIAL)]


def signature() -> str:
    """The last line of a page. Another version may draw the same results differently."""
    return f"\n<!-- drawn by conformal-study {version('conformal-study')} -->\n"
