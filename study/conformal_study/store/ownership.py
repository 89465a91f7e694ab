"""Which files this tool wrote, so that it never replaces or removes any other.

A folder's record lists the digest of each file of a report. One that was edited since is its
editor's. Any other file, and a report of an earlier version, is told by a mark in its content.
"""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..core.claims import CLASS
from ..core.errors import InputError
from ..tasks import TASKS
from . import outputs
from .manifest import PRODUCT, Manifest
from .outputs import AUDIT, MANIFEST, PAGE, RECORD
from .paths import files_named

CALIBRATION = f"{PRODUCT} calibration"
_GENERATOR = f'<meta name="generator" content="{PRODUCT}'
_REPORT_MARKS = {
    PAGE: _GENERATOR,
    **dict.fromkeys(outputs.TABLES, r"\A.*\bmethod,(alpha,(.*seeds,|cell,|claim,)|other,metric,)"),
    outputs.PAPER_TABLE: r"\A\\begin\{table\*?\}\s+\\centering.*\s+\\caption\{Means over ",
    "figures/*.pdf": r"(?s)\A(?!.*/CreationDate).*/Creator \(Matplotlib",
    "numbers.json": '"first_p_values"',
    "replay.py": rf"\A# A counterexample from {PRODUCT}",
}
# These hold for a damaged file too, since the remedy for that is to write it again.
_MARKS = {
    MANIFEST: f'"product": "{PRODUCT}"',
    CALIBRATION: rf'\A\Z|"kind":\s*"{CALIBRATION}"',
    AUDIT: r'\A\{\s+"name": .*\s+"alpha": .*\s+"passed": .*\s+"findings": ',
    "figures/*.png": "Software\0Matplotlib",
    **_REPORT_MARKS,
}
_SEARCHED_BYTES = 200 * 10**6
_FIGURE = re.compile(rb'<figure id="([\w-]+)"')


def has_mark(path: Path, kind: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.search(_MARKS[kind].encode(), file.read(_SEARCHED_BYTES)))


def holds_study(folder: Path) -> bool:
    """Even one whose manifest is damaged."""
    path = folder / MANIFEST
    return has_mark(path, MANIFEST) or (path.is_file() and bool(outputs.batch_files(folder)))


def has_report(folder: Path, stamp: str) -> bool:
    """Whether this version has drawn the page of these results, and all its figures are there."""
    if not is_page(folder / PAGE, f"report {stamp}"):
        return False
    page = (folder / PAGE).read_bytes()
    figures = outputs.figure_files(map(bytes.decode, _FIGURE.findall(page)))
    return page.endswith(outputs.signature().encode()) and all(
        (folder / own).is_file() for own in figures
    )


def write(folder: Path, name: str, content: bytes) -> None:
    """The record comes first, so that a kill leaves no file that it lacks."""
    refuse_strangers(folder, [name])
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    with _kept_record(folder).open("a", encoding="utf-8") as record:
        record.write(f"\n{_digest(content)} {name}")
    outputs.write_atomically(folder / name, content)


def remove(folder: Path, names: Iterable[str]) -> None:
    record = _kept_record(folder)
    for name in _own(folder, names):
        (folder / name).unlink()
    listed = [line.partition(" ")[2] for line in _record(folder)]
    if not any((folder / name).is_file() for name in (MANIFEST, *listed)):
        record.unlink()


def refuse_strangers(folder: Path, names: Iterable[str], kind: str = "") -> None:
    """A page is a stranger unless it is of this `kind`."""
    there = [name for name in names if os.path.lexists(folder / name)]
    own = _own(folder, there)
    for name in there:
        if name not in own or (name == PAGE and not is_page(folder / name, kind)):
            raise InputError(
                f"{folder / name} is in the way: it was edited, or is not part of this output. "
                "Move it away, or use another folder."
            )


def check_report(folder: Path, manifest: Manifest, page: bool) -> None:
    """Refuse if the study's tables, or with `page` all its report, would cost a user's file."""
    names = {outputs.PAPER_TABLE, *outputs.TABLES}
    if len(manifest.methods) == 1:
        names.remove("comparisons.csv")
    if all(claim.grouping != CLASS for claim in manifest.claims):
        names.remove("classes.csv")
    if page:
        names |= {PAGE, *outputs.figure_files(TASKS[manifest.task].figures)}
    inputs, own = files_named(manifest.study), _own(folder, outputs.report_files())
    at_stake = [folder / name for name in sorted({MANIFEST, *names, *own})]
    for path in filter(Path.is_file, [*at_stake, *outputs.batch_files(folder)]):
        # A parameter that is a Path is known only by its file's digest.
        held = manifest.from_objects and _digest(path.read_bytes()) in str(manifest.digests)
        if held or any(map(path.samefile, inputs)):
            raise refusal_of_input(path)
    refuse_strangers(folder, sorted(names), "report")


def refusal_of_input(path: Path) -> InputError:
    return InputError(f"{path} is an input, and would be replaced. Choose another folder.")


def _own(folder: Path, names: Iterable[str]) -> list[str]:
    there = [name for name in names if (folder / name).is_file()]
    record = _record(folder) if there else []
    return [name for name in there if _entry(folder, folder / name) in record]


def _kept_record(folder: Path) -> Path:
    if not (folder / RECORD).exists():
        outputs.write_atomically(folder / RECORD, "\n".join(_record(folder)).encode(), durable=True)
    return folder / RECORD


def _record(folder: Path) -> list[str]:
    if (folder / RECORD).exists():
        return (folder / RECORD).read_text("utf-8", "replace").splitlines()
    if not any((folder / name).exists() for name in (MANIFEST, PAGE, "replay.py")):
        return []
    found = [p for kind in _REPORT_MARKS for p in folder.glob(kind) if has_mark(p, kind)]
    pictures = [path.with_suffix(".png") for path in found if path.suffix == ".pdf"]
    found += [path for path in pictures if has_mark(path, "figures/*.png")]
    if folder / "replay.py" in found:
        found += folder.glob("counterexample.npz")
    return [_entry(folder, path) for path in found]


def is_page(path: Path, kind: str) -> bool:
    """Whether the page's generator tag goes on with `kind`."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return f"{_GENERATOR} {kind}".encode() in file.read(500)


def _entry(folder: Path, path: Path) -> str:
    return f"{_digest(path.read_bytes())} {path.relative_to(folder).as_posix()}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
