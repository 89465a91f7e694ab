"""Open a study's folder, and claim it for a run."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import filelock
from pydantic import Field

from ..core.errors import InputError, RunError, listing
from ..tasks import TASKS
from . import format1, format2, outputs, written
from .changes import conflicts, grown
from .manifest import FORMAT_VERSION, PRODUCT, Manifest, Record, seal_of

_REMEDY = "Pass --overwrite to start afresh, or choose another --out."
# What file managers, notebooks and git leave in a folder that its owner sees as empty.
_LITTER = re.compile(
    r"\.DS_Store|\._.*|\.localized|Icon\r|(eh)?thumbs\.db|desktop\.ini|\.directory"
    r"|\.ipynb_checkpoints|\.gitkeep|\.gitignore",
    re.IGNORECASE,
)


class NewerFormat(InputError):
    """Not even --overwrite can tell which files such a folder's release wrote."""


class _Reported(Record, strict=True):
    """The keys of a study that a report reads."""

    question: str
    seeds: Annotated[int, Field(ge=1)] | Literal["auto"]
    root_seed: int
    alpha: list[float]
    grid: dict[str, list[Any]]


def read_manifest(folder: Path) -> Manifest:
    path = folder / outputs.MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} holds no study: it has no {outputs.MANIFEST}.")
    unreadable = InputError(f"{path} is damaged, or is not the manifest of a study.")
    try:
        content = json.loads(path.read_bytes())
        newer = content["product"] == PRODUCT and content["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        raise unreadable from None
    if newer:
        raise NewerFormat(
            f"{folder} has the newer format version {content['format_version']}, and this release "
            f"reads up to {FORMAT_VERSION}. Upgrade conformal-study, or use another folder."
        )
    version = content.get("format_version")
    sealed = version == 1 or content.get("seal") == seal_of(content)
    try:
        _Reported(**content["study"])
        if version == 1:
            content = format2.upgraded(format1.upgraded(content))
        elif version == 2:
            content = format2.upgraded(content) | {"format_version": FORMAT_VERSION}
        manifest = Manifest(**content)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise unreadable from None
    if manifest.product != PRODUCT or manifest.task not in TASKS or not manifest.arms:
        raise unreadable
    if not sealed:
        raise InputError(
            f"{path} was edited or is damaged, so it may no longer describe the results beside it. "
            "Undo the edit, and change the study file instead."
        )
    return manifest


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system releases the lock when its process dies, however that happens."""
    lock = filelock.FileLock(folder / outputs.LOCK)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(
            f"{folder} is in use by another process. Wait for it, or choose another --out."
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def claimed(folder: Path, manifest: Manifest, overwrite: bool, page: bool) -> Iterator[Manifest]:
    """Hold `folder` for this study, with the results that it has so far. Yields its manifest."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder. Choose another --out.")
    if not _is_ours(folder):
        if not overwrite and (strangers := _strangers(folder)):
            raise InputError(
                f"{folder} holds other files ({listing(strangers, 3)}). Choose another --out, or "
                "pass --overwrite to write beside them."
            )
        written.refuse_strangers(folder, [outputs.MANIFEST, *outputs.report_files()], "report")
    written.check_report(folder, manifest, page)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        stored = _continued(folder, manifest, overwrite)
        stale = outputs.partial_files(folder)
        if stored is None:
            stale += outputs.batch_files(folder)
        else:
            manifest = grown(stored, manifest)
        for path in stale:
            path.unlink(missing_ok=True)  # macOS removes a file's ._ companion with it
        content = manifest.sealed()
        if stored is None or stored.sealed() != content:
            outputs.write_atomically(folder / outputs.MANIFEST, content, durable=True)
        if stored is None:
            written.remove(folder, outputs.report_files())
        (folder / "results").mkdir(exist_ok=True)
        try:
            yield manifest
        except (KeyboardInterrupt, RunError) as error:
            how = "without --overwrite" if overwrite else "again"
            error.add_note(
                f"Finished seeds are kept in {folder}. To continue, run the same command {how}."
            )
            raise


def _is_ours(folder: Path) -> bool:
    """Whether it is the folder of a study, even one whose manifest is damaged."""
    path, mark = folder / outputs.MANIFEST, f'"product": "{PRODUCT}"'.encode()
    return path.is_file() and (mark in path.read_bytes() or bool(outputs.batch_files(folder)))


def _strangers(folder: Path) -> list[str]:
    own = {folder / outputs.LOCK, folder / outputs.RECORD, *outputs.partial_files(folder)}
    names = (path.name for path in folder.glob("*") if path not in own)
    return sorted(name for name in names if not _LITTER.fullmatch(name))


def _continued(folder: Path, manifest: Manifest, overwrite: bool) -> Manifest | None:
    """The stored manifest, if the run goes on from its results."""
    if not (folder / outputs.MANIFEST).exists():
        return None
    try:
        stored = read_manifest(folder)
    except NewerFormat:
        raise
    except InputError as error:
        if overwrite:
            return None
        raise InputError(f"{error} {_REMEDY}") from None
    if overwrite:
        return None
    if changes := conflicts(stored, manifest):
        raise InputError(
            f"{folder} holds results that were made from other inputs: {'; '.join(changes[:6])}. "
            f"{_REMEDY} The stored results still open with `report` and `load`."
        )
    return stored
