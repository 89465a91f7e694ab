"""What a monitor knows after its batches so far, and what one more batch adds to that."""

import hashlib
import itertools
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np

from ..core.arrays import Bools, Floats, packed, unpacked
from ..core.claims import CLASS, OVERALL, SUBGROUP
from ..core.rows import Column
from ..readers.batches import NewBatch
from ..readers.subgroups import subgroups_like
from ..store.calibration_file import CalibrationRecord
from ..store.history import History, StoredBatch
from ..tasks.serving import Seen
from . import drift
from .alarms import RunningEvidence, SequentialTests
from .repeats import chance_of, repeated, with_corrections
from .tallies import COST, Grouping, first_of_each, tallied

_OUTPUTS_ERROR = 0.01  # as a part of the monitor's error
_UNLIKELY = 1e-3  # for a batch to equal an earlier one by chance
_LATEST = ("returning", "judged", "infinite")


@dataclass(frozen=True)
class Outputs:
    """The watch on them. Its alarm keeps what it saw."""

    waiting: Mapping[str, str] = field(default_factory=dict)  # the values of a window, packed
    rows: int = 0  # that have come since the last whole window
    since: int = 0  # the batch in which those began
    windows: int = 0
    distance: float | None = None  # of the latest
    raised: int = 0  # in that batch
    name: str = ""  # of the output that raised it
    median: float = 0
    is_constant: bool = False


@dataclass(frozen=True, eq=False)
class Watch:
    record: CalibrationRecord
    error: float
    tests: SequentialTests
    evidence: RunningEvidence
    outputs: Outputs = field(default_factory=Outputs)
    returning: float = 0  # the share of the latest labelled rows whose group had been counted
    judged: int = 0  # the latest batch that added to the evidence
    infinite: float = 0  # the share of such intervals in the latest batch

    @classmethod
    def of(cls, record: CalibrationRecord, error: float, state: dict[str, Any] | None) -> "Watch":
        claims = record.baseline.claims
        tests = SequentialTests.of(
            claims, record.alpha, error, unpacked(state["floors"]) if state else None
        )
        if not state:
            return cls(record, error, tests, RunningEvidence.none(len(claims)))
        evidence = RunningEvidence.from_data(state["evidence"], len(claims))
        outputs = Outputs(**state["outputs"])
        return cls(record, error, tests, evidence, outputs, **{key: state[key] for key in _LATEST})

    def as_data(self) -> dict[str, Any]:
        return {
            "identity": self.record.identity,
            "calibration": f"{self.record.method} on {self.record.source}",
            "error": self.error,
            "floors": packed(self.tests.floors),
            "evidence": self.evidence.as_data(),
            "outputs": asdict(self.outputs),
            **{key: getattr(self, key) for key in _LATEST},
        }

    @property
    def broken(self) -> Bools:
        return (self.evidence.raised > 0) & self.tests.promised

    @property
    def alarm(self) -> bool:
        return bool(self.broken.any() or self.outputs.raised)


def added(
    watch: Watch, history: History, batch: NewBatch, seen: Seen, name: str
) -> tuple[Watch, list[str]]:
    """Store a batch. With a remark if it, or a part of it, has come before."""
    number, labelled = len(history) + 1, ~np.isnan(seen.labels)
    keys, outputs = (
        batch.row_keys(seen.outputs, own) for own in (seen.labels, np.zeros(len(labelled)))
    )
    digest = hashlib.sha256(np.array([keys, *batch.other_columns()]).tobytes()).hexdigest()
    known_rows, known_outputs = history.remembered("rows"), history.remembered("outputs")
    if earlier := history.number_of(digest):
        chance = min(chance_of(keys[labelled], known_rows), chance_of(outputs, known_outputs))
        if number * chance < _UNLIKELY:
            return watch, [
                f"{batch.sheet.name} has the same rows as batch {earlier:,}, so it counts once."
            ]

    counted, unseen = labelled.copy(), ~repeated(outputs, known_outputs)
    again = repeated(keys[labelled], known_rows)
    again = with_corrections(again, outputs[labelled], history.remembered("outputs with labels"))
    counted[labelled] = ~again
    history.remember("rows", number, keys[counted])
    history.remember("outputs with labels", number, outputs[counted])
    history.remember("outputs", number, outputs[unseen])
    rows, groups = np.flatnonzero(unseen), batch.groups() if batch.schema.group else None
    if groups is not None:
        new = _of_new_groups(history, "labelled groups", groups, counted)
        returning = 1 - new.sum() / counted.sum() if counted.any() else watch.returning
        watch, counted = replace(watch, returning=float(returning)), new
    if groups is not None and not batch.schema.timing:
        rows = np.flatnonzero(_of_new_groups(history, "groups", groups, unseen))
        rows = rows[first_of_each(groups[rows], len(rows))]

    tallies = _tallies(watch.record, batch, counted, groups, seen)
    evidence = watch.evidence.after(watch.tests, number, *tallies)
    values = {**seen.watched, **({} if seen.costs is None else {COST: seen.costs})}
    window = {own: values[own][rows] for own in watch.record.baseline.outputs}
    costs = np.empty(0) if seen.costs is None else seen.costs
    finite = costs[np.isfinite(costs)]
    watch = replace(
        watch,
        evidence=evidence,
        outputs=_watched(watch, number, window, int(unseen.sum())),
        judged=number if tallies[0, 0] else watch.judged,
        infinite=float(np.isinf(costs).sum() / len(keys)),
    )
    entry = StoredBatch(
        batch=number,
        file=name,
        received=datetime.now().astimezone().isoformat(" ", "seconds"),
        rows=len(keys),
        cost=float(finite.mean()) if len(finite) else None,
        distance=watch.outputs.distance,
        alarm=watch.alarm,
        totals=np.array([evidence.units, evidence.losses, evidence.level]),
    )
    history.add(entry, digest)
    history.set_state(watch.as_data())
    said = f"Labelled rows that had come before are left out: {again.sum():,}."
    return watch, [said] if again.any() else []


def _of_new_groups(history: History, kind: str, groups: Floats, among: Bools) -> Bools:
    new = among & ~np.isin(groups, history.remembered(kind))
    history.remember(kind, len(history) + 1, np.unique(groups[among]))
    return new


def _tallies(
    record: CalibrationRecord, batch: NewBatch, counted: Bools, groups: Floats | None, seen: Seen
) -> Floats:
    """(3, claims), as `tallied` gives them. A column that no threshold needs may be lacking."""
    sheet, classes = batch.sheet, batch.schema.classes
    columns: dict[Grouping, Column] = {
        (OVERALL, ""): Column(np.zeros(len(counted), np.intp), ("",))
    }
    if classes:
        columns[CLASS, ""] = Column(np.nan_to_num(seen.labels).astype(np.intp), classes)
    for how in record.baseline.by:
        if sheet.has([how.column]) or (how.lead and sheet.has([how.lead.time, how.lead.cutoff])):
            columns[SUBGROUP, how.column] = subgroups_like(sheet, how)
    claims, found = record.baseline.claims, dict[object, Floats]()
    for alpha, (grouping, column) in itertools.product({c.alpha for c in claims}, columns.items()):
        each = tallied(column, np.where(counted, seen.at(alpha).losses, np.nan), groups, seen).T
        found |= {(alpha, *grouping, n): own for n, own in zip(column.names, each, strict=True)}
    keys = ((own.alpha, own.grouping, own.column, own.name) for own in claims)
    return np.array([found.get(key, np.zeros(3)) for key in keys]).T


def _watched(watch: Watch, number: int, values: Mapping[str, Floats], rows: int) -> Outputs:
    """The `values` stand for so many `rows`. A batch that fills a window is judged alone."""
    before, first = watch.outputs, number
    if rows < drift.WINDOW and before.rows:
        values = {own: np.append(unpacked(before.waiting[own]), values[own]) for own in values}
        first, rows = before.since, rows + before.rows
    after = replace(before, waiting={}, rows=0, since=before.since if before.raised else first)
    if rows < drift.WINDOW:
        return replace(after, waiting={own: packed(values[own]) for own in values}, rows=rows)
    t = before.windows + 1
    error = _OUTPUTS_ERROR * watch.error / (t * (t + 1))
    if found := drift.distances(values, watch.record.baseline.outputs, error):
        after = replace(after, windows=t, distance=max(found.values()))
    # An output says more of the cause than the cost that follows from it, and so comes first.
    if before.raised or not (name := next((own for own in found if found[own] >= 1), "")):
        return after
    own = values[name][~np.isnan(values[name])]
    is_constant, median = bool(np.all(own == own[0])), float(np.median(own))
    return replace(after, raised=number, name=name, median=median, is_constant=is_constant)
