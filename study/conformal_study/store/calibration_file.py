"""The JSON file of a calibration. Like a study's folder, it must open in every later release."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError

from ..core.claims import TIME_ORDER
from ..core.errors import InputError
from ..core.schema import Schema, Subgrouping
from ..readers.files import read_text
from ..tasks import TASKS
from ..tasks.serving import Calibrated, Threshold, Watched
from .manifest import PRODUCT, Record, digest_of
from .outputs import write_atomically
from .ownership import CALIBRATION, has_mark

FORMAT_VERSION = 2
_LARGEST = 200 * 10**6  # bytes
# Of the state of a file's only threshold, these keys stand where a user's program finds them.
_AT_THE_TOP = "column", "positives", "scores", "smallest_batch"
_POSITIVES = re.compile(r"(?s)of which ([\d,]+) are of positives \(“(.*)”\)")


@dataclass(frozen=True)
class Usual:
    """How one of the model's outputs, or the cost, was spread among the calibration rows."""

    median: float
    units: int = 0  # the independent ones behind the next three
    sd: float = 0
    values: str = ""  # evenly spaced quantiles, packed
    gaps: str = ""  # the same of the distance between two units
    # In time order, the least and the greatest size and spread in any window of rows, packed.
    ranges: str = ""


@dataclass(frozen=True)
class Baseline:
    """What a monitor compares new rows with."""

    claims: tuple[Watched, ...]
    by: tuple[Subgrouping, ...] = ()  # also those that the thresholds do not need
    outputs: Mapping[str, Usual] = field(default_factory=dict)
    approximate: bool = False  # no theorem bounds its false alarms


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
    key: int | None = None
    settled: float | None = None
    newcomer: dict[str, Any] = Field(default_factory=dict)
    alphas: tuple[float, ...] = ()
    baseline: Baseline = Baseline(())
    identity: str = ""  # `update` leaves it as it is

    @property
    def at_alpha(self) -> str:
        return f"{len(self.alphas)} levels" if self.alphas[1:] else f"α = {self.alpha:g}"

    @property
    def calibrated(self) -> Calibrated:
        return Calibrated(**{own.name: getattr(self, own.name) for own in fields(Calibrated)})


def write_calibration(record: CalibrationRecord, path: Path, overwrite: bool) -> None:
    path = path.resolve()  # so that a link stays one
    if path.exists() and not overwrite and not has_mark(path, CALIBRATION):
        raise InputError(
            f"{path.name} exists and is no calibration. Name another file, or replace it with "
            "--overwrite, or in Python with overwrite=True."
        )
    content = json.loads(record.model_dump_json())
    if _has_keys_at_the_top(record):
        state = content["thresholds"][0]["state"]
        content |= {key: state.pop(key) for key in _AT_THE_TOP if key in state}
    text = json.dumps(content | {"seal": digest_of(content)}, indent=2, ensure_ascii=False)
    if len(text) > _LARGEST:
        raise InputError(
            f"The calibration is past the limit of {_LARGEST / 1e6:,.0f} MB. Calibrate on fewer "
            "rows, or give an online form a smaller `window`."
        )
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
    record = record.model_copy(update={"reading": _in_order(record.reading)})
    if _has_keys_at_the_top(record):
        record = _with_state(record, {key: content[key] for key in _AT_THE_TOP if key in content})
    return _from_format_1(record, seal) if version == 1 else record


def _has_keys_at_the_top(record: CalibrationRecord) -> bool:
    return record.task in ("decisions", "losses") and not record.reading.by


def _with_state(record: CalibrationRecord, more: Mapping[str, Any]) -> CalibrationRecord:
    thresholds = tuple(replace(own, state={**own.state, **more}) for own in record.thresholds)
    return record.model_copy(update={"thresholds": thresholds})


def _from_format_1(record: CalibrationRecord, seal: str) -> CalibrationRecord:
    """It kept nothing of the outputs, and its words alone tell of positives and of time order."""
    serving, found = TASKS[record.task].serving, _POSITIVES.search(record.source)
    assert serving
    if "score" in record.reading.outputs:
        reading = replace(record.reading, positive=found[2] if found else "1")
        positives = int(found[1].replace(",", "")) if found else 0
        record = _with_state(
            record.model_copy(update={"reading": reading}), {"positives": positives}
        )
    # Without the columns of groups and times, a row counts for a cautious part of a unit.
    in_time = TIME_ORDER in record.promise
    units = min(record.groups or record.rows, 10 / record.alpha if in_time else record.rows)
    claims = serving.deployed(record.calibrated).claims()
    if approximate := (worth := units / record.rows) < 1:
        scaled = ((own, own.errors and 1 + (own.errors - 1) * worth) for own in claims)
        claims = [
            replace(own, errors=errors, others=own.others * worth, exact=False, worth=worth)
            for own, errors in scaled
        ]
    baseline = Baseline(tuple(claims), record.reading.by, approximate=approximate)
    update = {"format_version": FORMAT_VERSION, "baseline": baseline, "identity": seal}
    return record.model_copy(update=update)


def _is_known(record: CalibrationRecord) -> bool:
    builtin = TASKS[record.task].methods.builtin if record.task in TASKS else None
    try:
        return bool(builtin and builtin(record.method, {}).storable)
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
