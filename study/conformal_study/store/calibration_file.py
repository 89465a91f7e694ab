"""The JSON file of a calibration. Like a study's folder, it must open in every later release."""

import json
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError

from ..core.errors import InputError
from ..core.schema import Schema
from ..readers.files import read_text
from ..tasks import TASKS
from ..tasks.serving import Calibrated, Threshold
from .manifest import PRODUCT, Record, digest_of
from .outputs import write_atomically
from .ownership import CALIBRATION, has_mark

FORMAT_VERSION = 1
_LARGEST = 200 * 10**6  # bytes
_OF_SOME_TASKS = ("instruction", "column", "scores")


class CalibrationRecord(Record):
    """A `Calibrated`, with where it came from."""

    # JSON has no infinite number, so it is written as text that any parser accepts.
    model_config = ConfigDict(ser_json_inf_nan="strings")

    kind: str = CALIBRATION
    format_version: int = FORMAT_VERSION
    task: str
    method: str
    parameters: dict[str, Any]
    alpha: float = Field(gt=0, lt=1)
    promise: str
    conditions: tuple[str, ...]
    source: str  # what the calibration rows were
    rows: int
    groups: int | None  # of those rows, under --group
    root_seed: int
    version: str  # of the product
    reading: Schema
    thresholds: tuple[Threshold, ...]
    instruction: str = ""
    column: str = ""
    scores: tuple[float, ...] = ()

    @property
    def calibrated(self) -> Calibrated:
        return Calibrated(**{field.name: getattr(self, field.name) for field in fields(Calibrated)})


def write_calibration(record: CalibrationRecord, path: Path, overwrite: bool) -> None:
    path = path.resolve()  # so that a link stays one
    if path.exists() and not overwrite and not has_mark(path, CALIBRATION):
        raise InputError(
            f"{path.name} exists and is no calibration. Name another file, or replace it with "
            "--overwrite, or in Python with overwrite=True."
        )
    unused = {name for name in _OF_SOME_TASKS if not getattr(record, name)}
    content = json.loads(record.model_dump_json(exclude=unused))
    text = json.dumps(content | {"seal": digest_of(content)}, indent=2, ensure_ascii=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, f"{text}\n".encode(), durable=True)


def read_calibration(path: Path) -> CalibrationRecord:
    content = _content(path)
    version = content.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path.name} has format {version}, from a newer version of {PRODUCT}. This one reads "
            f"up to format {FORMAT_VERSION}. Upgrade it, or calibrate again."
        )
    seal = content.pop("seal", None)
    try:
        record = CalibrationRecord.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        raise _damaged(path, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    if seal != digest_of(content):
        raise _damaged(path, "its content does not match its seal")
    if not _is_known(record):
        raise InputError(
            f"{path.name} holds the method '{record.method}', which this version does not have. "
            f"Upgrade {PRODUCT} to {record.version}, which wrote the file."
        )
    return record.model_copy(update={"reading": _in_order(record.reading)})


def _is_known(record: CalibrationRecord) -> bool:
    builtin = TASKS[record.task].methods.builtin if record.task in TASKS else None
    try:
        return bool(builtin and builtin(record.method, {}).fixed)
    except InputError:
        return False


def _in_order(schema: Schema) -> Schema:
    """The keys of a JSON object have no order, and a program may well have sorted them."""
    keys = [key for key in schema.classes or sorted(schema.outputs) if key in schema.outputs]
    return replace(schema, outputs={key: schema.outputs[key] for key in keys})


def _content(path: Path) -> dict[str, Any]:
    foreign = InputError(f"{path} is no calibration. Make one with `{PRODUCT} calibrate`.")
    if path.is_dir() or (path.is_file() and path.stat().st_size > _LARGEST):
        raise foreign
    text = read_text(path)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        if path.suffix.lower() != ".json":
            raise foreign from None
        raise _damaged(path, f"it is not valid JSON: {error}") from None
    if not isinstance(content, dict) or content.get("kind") != CALIBRATION:
        raise foreign
    return content


def _damaged(path: Path, fault: str) -> InputError:
    return InputError(
        f"{path.name} is damaged or was edited ({fault}). Restore it, or calibrate again."
    )
