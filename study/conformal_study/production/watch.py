"""What a monitor knows after its batches so far, and what one more batch adds to that."""

import hashlib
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
from .tallies import COST, Grouping, first_of_each, repeated, tallied

_OUTPUTS_ERROR = 0.01  # as a part of the monitor's error
_UNLIKELY = 1e-3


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
        return cls(record, error, tests, evidence, outputs, state["returning"], state["judged"])

    def as_data(self) -> dict[str, Any]:
        return {
            "identity": self.record.identity,
            "calibration": f"{self.record.method} on {self.record.source}",
            "error": self.error,
            "floors": packed(self.tests.floors),
            "evidence": self.evidence.as_data(),
            "outputs": asdict(self.outputs),
            "returning": self.returning,
            "judged": self.judged,
        }

    @property
    def broken(self) -> Bools:
        return (self.evidence.raised > 0) & self.tests.promised

    @property
    def alarm(self) -> bool:
        return bool(self.broken.any() or self.outputs.raised)


def added(
    watch: Watch, history: History, batch: NewBatch, seen: Seen, name: str
) -> tuple[Watch, int]:
    """Store a batch. With its number, which is an earlier one if it has come before."""
    number, labelled = len(history) + 1, ~np.isnan(seen.labels)
    keys = batch.row_keys(seen.outputs, seen.labels)
    digest = hashlib.sha256(np.array([keys, *batch.other_columns()]).tobytes()).hexdigest()
    # A few rows of rounded values may well equal an earlier batch by chance.
    may_recur = number * watch.record.baseline.coincidence ** len(keys) > _UNLIKELY
    if (earlier := history.number_of(digest)) and not (may_recur and len(keys) < 10):
        return watch, earlier

    def fresh(kind: str, keys: Floats, among: Bools, are_ids: bool = False) -> Bools:
        known, new = history.remembered(kind), among.copy()
        new[among] = ~(np.isin if are_ids else repeated)(keys[among], known)
        history.remember(kind, number, np.unique(keys[among]) if are_ids else keys[new])
        return new

    every, groups = np.ones(len(keys), bool), batch.groups() if batch.schema.group else None
    counted = fresh("labelled rows", keys, labelled)
    unseen = fresh("rows", batch.row_keys(seen.outputs, np.zeros(len(keys))), every)
    if groups is not None:
        of_new_groups = fresh("labelled groups", groups, counted, are_ids=True)
        returning = 1 - of_new_groups.sum() / counted.sum() if counted.any() else watch.returning
        watch, counted = replace(watch, returning=float(returning)), of_new_groups
    rows = np.flatnonzero(unseen)
    if groups is not None and not batch.schema.timing:
        rows = np.flatnonzero(fresh("groups", groups, unseen, are_ids=True))
        rows = rows[first_of_each(groups[rows], len(rows))]

    tallies = _tallies(watch.record, batch, np.where(counted, seen.losses, np.nan), groups, seen)
    evidence = watch.evidence.after(watch.tests, number, *tallies)
    values = {**seen.watched, **({} if seen.costs is None else {COST: seen.costs})}
    window = {own: values[own][rows] for own in watch.record.baseline.outputs}
    outputs = _watched(watch, number, window, int(unseen.sum()))
    judged = number if tallies[0, 0] else watch.judged
    watch = replace(watch, evidence=evidence, outputs=outputs, judged=judged)
    finite = np.empty(0) if seen.costs is None else seen.costs[np.isfinite(seen.costs)]
    entry = StoredBatch(
        number=number,
        name=name,
        received=datetime.now().astimezone().isoformat(" ", "seconds"),
        rows=len(keys),
        cost=float(finite.mean()) if len(finite) else None,
        distance=outputs.distance,
        alarm=watch.alarm,
        totals=np.array([evidence.units, evidence.losses, evidence.level]),
    )
    history.add(entry, digest)
    history.set_state(watch.as_data())
    return watch, number


def _tallies(
    record: CalibrationRecord, batch: NewBatch, losses: Floats, groups: Floats | None, seen: Seen
) -> Floats:
    """(3, claims), as `tallied` gives them. A column that no threshold needs may be lacking."""
    sheet, classes = batch.sheet, batch.schema.classes
    columns: dict[Grouping, Column] = {(OVERALL, ""): Column(np.zeros(len(losses), np.intp), ("",))}
    if classes:
        columns[CLASS, ""] = Column(np.nan_to_num(seen.labels).astype(np.intp), classes)
    for how in record.baseline.by:
        if sheet.has([how.column]) or (how.lead and sheet.has([how.lead.time, how.lead.cutoff])):
            columns[SUBGROUP, how.column] = subgroups_like(sheet, how)
    found = {
        (*grouping, name): tally
        for grouping, column in columns.items()
        for name, tally in zip(
            column.names, tallied(column, losses, groups, seen.tied).T, strict=True
        )
    }
    claims = record.baseline.claims
    return np.array([found.get((c.grouping, c.column, c.name), np.zeros(3)) for c in claims]).T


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
