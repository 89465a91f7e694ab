"""Open a study's folder, and claim it for a run."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import filelock
from pydantic import Field

from ..core.errors import InputError, RunError, listing
from ..tasks import TASKS
from . import migrations, outputs, ownership
from .changes import conflicts, grown, same_study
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
    except outputs.MALFORMED:
        raise unreadable from None
    if newer:
        raise NewerFormat(
            f"{folder} has the newer format version {content['format_version']}, and this release "
            f"reads up to {FORMAT_VERSION}. Upgrade conformal-study, or use another folder."
        )
    try:
        sealed = content["format_version"] == 1 or content.get("seal") == seal_of(content)
        _Reported(**content["study"])
        manifest = migrations.upgraded(content, folder)
        manifest.model_dump_json()  # fails for what is nested too deeply to have been written
    except outputs.MALFORMED:
        raise unreadable from None
    if manifest.product != PRODUCT or manifest.task not in TASKS or not manifest.arms:
        raise unreadable
    if not sealed:
        raise InputError(
            f"{path} was edited or is damaged, so it may no longer describe the results beside it. "
            "Undo the edit, and change the study file instead."
        )
    return manifest


def locked(folder: Path) -> AbstractContextManager[object]:
    """The system releases the lock when its process dies, however that happens."""
    try:
        return filelock.FileLock(folder / outputs.LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(
            f"{folder} is in use by another process. Wait for it, or choose another --out."
        ) from None


@contextmanager
def claimed(
    folder: Path, manifest: Manifest, overwrite: bool, page: bool
) -> Iterator[tuple[Manifest, Path]]:
    """Hold `folder` for this study. Yields its manifest, and the folder of its results so far.

    That is a successor inside `folder`, for as long as the results that it overwrites are kept.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder. Choose another --out.")
    if not ownership.holds_study(folder):
        if not overwrite and (strangers := _strangers(folder)):
            raise InputError(
                f"{folder} holds other files ({listing(strangers, 3)}). Choose another --out, or "
                "pass --overwrite to write beside them."
            )
        ownership.refuse_strangers(folder, [outputs.MANIFEST, *outputs.report_files()], "report")
    ownership.check_report(folder, manifest, page)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        if outputs.is_succeeded(folder):
            _take_over_results(folder)
        place = _place(folder, manifest, overwrite)
        stored = _continued(place, manifest, overwrite)
        if place == folder:
            _discard_successor(folder)
        if stored is None and ownership.holds_study(folder) and outputs.batch_files(folder):
            place = folder / outputs.SUCCESSOR
            place.mkdir(exist_ok=True)
        stale = outputs.partial_files(place)
        if stored is None:
            stale += outputs.batch_files(place)
        else:
            manifest = grown(stored, manifest)
        for path in stale:
            path.unlink(missing_ok=True)  # macOS removes a file's ._ companion with it
        content = manifest.sealed()
        if stored is None or stored.sealed() != content:
            outputs.write_atomically(place / outputs.MANIFEST, content, durable=True)
        if stored is None:
            ownership.remove(place, outputs.report_files())
        (place / "results").mkdir(exist_ok=True)
        try:
            yield manifest, place
        except (KeyboardInterrupt, RunError) as error:
            how = "without --overwrite" if overwrite else "again"
            if not hasattr(error, "__notes__"):  # or it has its own advice
                error.add_note(
                    f"Finished seeds are kept in {folder}. To continue, run the same command {how}."
                )
            raise


def replace_study(folder: Path, failure: str) -> None:
    """By its successor, in one step, unless that has nothing to show but a `failure`."""
    if failure:
        _discard_successor(folder)
        error = RunError(f"Every seed failed, so {folder} keeps its earlier study.")
        error.add_note(f"With another --out you get a report of the failures, such as {failure}")
        raise error
    ownership.remove(folder, outputs.report_files())
    (folder / outputs.SUCCESSOR / outputs.MANIFEST).replace(folder / outputs.MANIFEST)
    _take_over_results(folder)


def _take_over_results(folder: Path) -> None:
    """Readers use the successor's files until all are copied, so this can always start again."""
    outputs.sync_folder(folder)
    (folder / "results").mkdir(exist_ok=True)
    for path in outputs.batches_under(folder):
        path.unlink()
    for path in outputs.batch_files(folder):
        outputs.write_atomically(folder / "results" / path.name, path.read_bytes(), durable=True)
    outputs.sync_folder(folder / "results")
    _discard_successor(folder)


def _discard_successor(folder: Path) -> None:
    """It is renamed first, since half a successor would pass for a whole one."""
    spent = folder / f"{outputs.SUCCESSOR}{outputs.PARTIAL}"
    shutil.rmtree(spent, ignore_errors=True)
    with suppress(FileNotFoundError):
        shutil.rmtree((folder / outputs.SUCCESSOR).rename(spent), ignore_errors=True)


def _place(folder: Path, manifest: Manifest, overwrite: bool) -> Path:
    """Where a run looks for its results: an interrupted successor goes on with the same study."""
    with suppress(InputError):
        if not overwrite and same_study(read_manifest(folder / outputs.SUCCESSOR), manifest):
            return folder / outputs.SUCCESSOR
    return folder


def _strangers(folder: Path) -> list[str]:
    own = {folder / name for name in (outputs.LOCK, outputs.RECORD, outputs.SUCCESSOR)}
    own.update(outputs.partial_files(folder))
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
            f"{folder} cannot be continued, because its results were made in another way: "
            f"{'; '.join(changes[:6])}. {_REMEDY} They still open with `report` and `load`."
        )
    return stored
