"""Open, claim and fill a study's folder."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from ..engine.batch import Batch
from ..errors import InputError, RunError, listing, warn
from ..tasks import TASKS
from . import outputs, parquet
from .manifest import FORMAT_VERSION, PRODUCT, Manifest, differences

_REMEDY = "Pass --overwrite to start afresh, or choose another --out."
# What file managers, notebooks and git leave in a folder that its owner sees as empty.
_LITTER = re.compile(
    r"\.DS_Store|\._.*|\.localized|Icon\r|(eh)?thumbs\.db|desktop\.ini|\.directory"
    r"|\.ipynb_checkpoints|\.gitkeep|\.gitignore",
    re.IGNORECASE,
)


class NewerFormat(InputError):
    """Not even --overwrite can tell which files such a folder's release wrote."""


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
    try:
        manifest = Manifest.model_validate(content)
        whole = manifest.seeds and manifest.arms and manifest.task in TASKS
    except (ValueError, KeyError):
        raise unreadable from None
    if not whole:
        raise unreadable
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
def claimed(folder: Path, manifest: Manifest, overwrite: bool) -> Iterator[None]:
    """Hold `folder` for this study: empty, or with the results that it has so far."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder. Choose another --out.")
    if not _is_ours(folder):
        if not overwrite and (strangers := _strangers(folder)):
            raise InputError(
                f"{folder} holds other files ({listing(strangers, 3)}). Choose another --out, or "
                "pass --overwrite to write beside them."
            )
        if not outputs.is_our_page(folder / outputs.PAGE, "report"):
            outputs.refuse_to_replace([folder / outputs.MANIFEST, *outputs.report_files(folder)])
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        stored = _continued(folder, manifest, overwrite)
        stale = outputs.partial_files(folder)
        if stored is None:
            stale += outputs.batch_files(folder) + outputs.report_files(folder)
        for path in stale:
            path.unlink(missing_ok=True)  # macOS removes a file's ._ companion with it
        if stored != manifest:
            content = manifest.model_dump_json(indent=2).encode()
            outputs.write_atomically(folder / outputs.MANIFEST, content, durable=True)
        (folder / "results").mkdir(exist_ok=True)
        yield


def _is_ours(folder: Path) -> bool:
    """Whether it is the folder of a study, even one whose manifest is damaged."""
    manifest = folder / outputs.MANIFEST
    return manifest.is_file() and (
        PRODUCT.encode() in manifest.read_bytes() or bool(outputs.batch_files(folder))
    )


def _strangers(folder: Path) -> list[str]:
    own = {folder / outputs.LOCK, *outputs.partial_files(folder)}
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
    if changes := list(differences(stored, manifest)):
        raise InputError(f"{folder} holds another study: {'; '.join(changes[:6])}. {_REMEDY}")
    return stored


def write_batch(folder: Path, batch: Batch, manifest: Manifest) -> None:
    content = parquet.encode(batch, manifest)
    name = f"cell{batch.cell:03}-seeds{batch.seeds[0]:07}-{batch.seeds[-1]:07}-{_digest(content)}"
    try:
        outputs.write_atomically(folder / "results" / f"{name}.parquet", content)
    except OSError as error:
        raise RunError(f"Results could not be written to {folder}: {error.strerror}.") from None


def read_batches(folder: Path, seeds: range, repair: bool = False) -> Iterator[Batch]:
    """The intact batches that hold any of `seeds`. With `repair`, damaged files are removed."""
    for path in outputs.batch_files(folder):
        _, first, last, digest = outputs.BATCH.findall(path.name)[0]
        if int(first) >= seeds.stop or int(last) < seeds.start:
            continue
        content = path.read_bytes()
        if _digest(content) == digest:
            yield parquet.decode(content)
            continue
        fate = "are recomputed" if repair else "are left out until the study is run again"
        warn(f"{path} is damaged; seeds {int(first)} to {int(last)} {fate}.")
        if repair:
            path.unlink()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
